/* What client.so exports: each hook hands over to the file for its context. */
#include "spank/client.h"

static void init_in_job(struct plugin *plugin)
{
	if (spank_context() == S_CTX_ALLOCATOR)
		allocator_init_in_job(plugin);
	else
		srun_init_in_job(plugin);
}

static void post_opt(spank_t spank, struct plugin *plugin)
{
	if (spank_context() == S_CTX_ALLOCATOR)
		allocator_post_opt(spank, plugin);
	else
		srun_post_opt(spank, plugin);
}

__attribute__((visibility("default"))) const struct client_module smoe_client_module = {
	.build = PLUGIN_BUILD,
	.init_in_job = init_in_job,
	.post_opt = post_opt,
	.before_launch = srun_before_launch,
};
