/*
 * The stub in slurmstepd. The module is opened in user_init, since by task_init a container plugin
 * may have changed the root. A failure is reported in task_init, since only there does it not drain
 * the node. Each step has a new slurmstepd, so an upgrade needs no restart of slurmd.
 */
#include <slurm/slurm.h>
#include <stdio.h>
#include <unistd.h>

#include "core/base/variables.h"
#include "core/recipe/frozen.h"
#include "core/step/step_config.h"
#include "spank/stub.h"

static const struct module_kind kind = { NODE_MODULE, NODE_SYMBOL, PLUGIN_BUILD };

static const struct node_module *module;
static const char *problem; /* why the module could not be opened */

/* A step under --moe-recipe=none has no plan, but still gets the site's locked variables. */
static bool needs_module(spank_t spank)
{
	char **variables = NULL;
	uint32_t step_id = 0;

	spank_get_item(spank, S_JOB_ENV, &variables);
	spank_get_item(spank, S_JOB_STEPID, &step_id);
	const char *const *environment = (const char *const *)variables;
	if (environ_get(environment, FROZEN_VARIABLE))
		return true;
	return step_id != SLURM_BATCH_SCRIPT && environ_get(environment, STEP_CONFIG_VARIABLE);
}

void stub_node_user_init(spank_t spank, struct plugin *plugin)
{
	uint32_t job_id = 0;
	struct error error;

	if (!needs_module(spank))
		return;
	module = stub_open_module(plugin, &kind, &error);
	if (module) {
		module->user_init(spank, plugin);
		return;
	}
	problem = arena_strdup(&plugin->arena, error.message);
	spank_get_item(spank, S_JOB_ID, &job_id);
	slurm_info("smoe: job %u: %s", job_id, problem);
}

void stub_node_task_init(spank_t spank, struct plugin *plugin)
{
	/* Every task says why: the first to exit may end the others before they could. */
	if (problem) {
		dprintf(STDERR_FILENO, "smoe: error: %s\n", problem);
		_exit(1);
	}
	if (module)
		module->task_init(spank, plugin);
}

void stub_node_exit(void)
{
	if (module)
		module->exit();
}
