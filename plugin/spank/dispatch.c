/*
 * The SPANK hooks, each handing over to one file per context. None returns an error: Slurm ignores
 * that from an `optional` plugin, and from most hooks on a node it drains the node. Refusals exit.
 */
#include "core/base/text.h"

#pragma GCC visibility push(default)
#include <slurm/spank.h>

SPANK_PLUGIN(smoe, 1)
#pragma GCC visibility pop

#include "spank/plugin.h"

#define STRING(text) #text
#define VALUE_OF(macro) STRING(macro)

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

int slurm_spank_init(spank_t spank, int argc, char **argv)
{
	/* `smoe doctor` looks for this string in the file. */
	slurm_debug("smoe: built for Slurm " VALUE_OF(SLURM_VERSION_NUMBER));
	read_arguments(argc, argv);
	options_register(spank, &plugin);
	if (spank_context() == S_CTX_ALLOCATOR)
		allocator_init(&plugin);
	else if (spank_context() == S_CTX_LOCAL)
		srun_init(&plugin);
	return 0;
}

#define HOOK(name) \
	int name(spank_t spank, __attribute__((unused)) int argc, \
		 __attribute__((unused)) char **argv)

HOOK(slurm_spank_init_post_opt)
{
	if (spank_context() == S_CTX_ALLOCATOR)
		allocator_post_opt(spank, &plugin);
	else if (spank_context() == S_CTX_LOCAL)
		srun_post_opt(spank, &plugin);
	return 0;
}

HOOK(slurm_spank_local_user_init)
{
	srun_before_launch(spank, &plugin);
	return 0;
}

HOOK(slurm_spank_user_init)
{
	node_user_init(spank, &plugin);
	return 0;
}

HOOK(slurm_spank_task_init)
{
	node_task_init(spank, &plugin);
	return 0;
}

HOOK(slurm_spank_exit)
{
	(void)spank;
	node_exit();
	arena_release(&plugin.arena);
	return 0;
}
