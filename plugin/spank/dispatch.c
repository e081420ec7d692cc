/*
 * The SPANK hooks, each handing over to one file per context. None returns an error: Slurm ignores
 * that from an `optional` plugin, and from most hooks on a node it drains the node. Refusals exit.
 */
#include "core/base/text.h"

#pragma GCC visibility push(default)
#include <slurm/spank.h>

SPANK_PLUGIN(smoe, 1)
#pragma GCC visibility pop

#include "spank/options.h"
#include "spank/stub.h"

static struct plugin plugin;

static void read_arguments(int argc, char **argv)
{
	for (int i = 0; i < argc; i++) {
		const char *site = text_after(argv[i], "site=");
		const char *topology = text_after(argv[i], "topology=");

		if (site)
			plugin.site_argument = site;
		else if (topology)
			plugin.topology_argument = topology;
		else if (spank_context() == S_CTX_SLURMD)
			slurm_error("smoe: ignoring '%s' in plugstack.conf; use site= or topology=",
				    argv[i]);
	}
}

static bool is_client(void)
{
	return spank_context() == S_CTX_ALLOCATOR || spank_context() == S_CTX_LOCAL;
}

int slurm_spank_init(spank_t spank, int argc, char **argv)
{
	/* `smoe doctor` looks for this string in the file. */
	slurm_debug("smoe: built for Slurm " VALUE_OF(SLURM_VERSION_NUMBER));
	read_arguments(argc, argv);
	options_register(spank, &plugin);
	if (is_client())
		stub_client_init(&plugin);
	return 0;
}

#define HOOK(name) \
	int name(spank_t spank, __attribute__((unused)) int argc, \
		 __attribute__((unused)) char **argv)

HOOK(slurm_spank_init_post_opt)
{
	if (is_client())
		stub_client_post_opt(spank, &plugin);
	return 0;
}

HOOK(slurm_spank_local_user_init)
{
	stub_client_before_launch(spank, &plugin);
	return 0;
}

HOOK(slurm_spank_user_init)
{
	stub_node_user_init(spank, &plugin);
	return 0;
}

HOOK(slurm_spank_task_init)
{
	stub_node_task_init(spank, &plugin);
	return 0;
}

HOOK(slurm_spank_exit)
{
	(void)spank;
	/* A client is about to end, and freeing its thousands of objects would only delay that. */
	if (is_client())
		return 0;
	stub_node_exit();
	arena_release(&plugin.arena);
	return 0;
}
