#include "spank/script_step.h"

#include <stdlib.h>
#include <unistd.h>

#include "core/env/leave.h"
#include "spank/client.h"
#include "spank/explain.h"
#include "spank/internals.h"

/* Each of these settles the task count, whether it was typed or came from the job's variables. */
static const char *const counting_options[] = {
	"ntasks",	   "ntasks-per-node", "ntasks-per-gpu", "ntasks-per-socket",
	"ntasks-per-core", "gpus-per-task",   "multi-prog",	"interactive",
};

static bool has_task_count(struct arena *arena)
{
	for (size_t i = 0; i < COUNT_OF(counting_options); i++)
		if (internals_get(arena, counting_options[i]))
			return true;
	return internals_was_typed('c') || getenv("SLURM_HET_SIZE");
}

static void set_number(struct arena *arena, const char *option, long number)
{
	internals_set(option, text_format(arena, "%ld", number));
}

/* The job's CPUs were counted for one task on each node. */
static void share_cpus(struct arena *arena, long tasks_per_node)
{
	long on_node = number_or(getenv("SLURM_CPUS_ON_NODE"), 1, LIMIT_TOKENS, 1);
	long each = number_max(on_node / tasks_per_node, 1);

	if (number_or(internals_get(arena, "cpus-per-task"), 1, LIMIT_TOKENS, 1) > each)
		set_number(arena, "cpus-per-task", each);
	if (on_node < tasks_per_node)
		internals_set("overcommit", NULL);
}

void script_step_fill_tasks(struct plugin *plugin, const struct frozen *frozen,
			    const struct site *site)
{
	struct arena *arena = &plugin->arena;
	struct slurm_options options = client_options(arena);
	struct request request = slurm_options_request(&options);
	struct words argv = client_operands(arena);
	struct step step = { .frozen = frozen,
			     .site = site,
			     .partition = getenv("SLURM_JOB_PARTITION"),
			     .environment = client_exported_environment(arena),
			     .size = { .nodes = request.nodes, .tasks = request.nodes } };

	if (!request.nodes || has_task_count(arena))
		return;
	if (!internals_was_typed('G'))
		request.gpus = 0;
	long per_node = step_gpus_per_node(&step, &request, (const char *const *)environ);
	if (per_node < 2)
		return;
	step.size.gpus_per_node = per_node;
	rehearse_step(plugin, &step, &argv);
	if (!tuning_needs_task_per_gpu(&step.sight, &frozen->recipe->left_alone, step.environment,
				       request.nodes * per_node))
		return;
	explain("the trainer needs a task for each GPU, and nothing has given it a count");
	set_number(arena, "ntasks", request.nodes * per_node);
	set_number(arena, "ntasks-per-node", per_node);
	share_cpus(arena, per_node);
}

static const char *additions(struct arena *arena, const struct step *step,
			     const struct step_verdict *verdict)
{
	struct env env = env_to_set(arena, &verdict->plan, &verdict->env, step->environment);
	struct text text = { .arena = arena };

	if (!verdict->plan.gpu)
		return "nothing, since it does not know this GPU";
	for (size_t i = 0; i < env.count; i++) {
		if (env.items[i].source != FROM_DERIVED)
			continue;
		text_separate(&text, " ");
		text_add(&text, "%s=%s", env.items[i].name, env.items[i].value);
	}
	return text_or_else(text.data, "nothing");
}

void script_step_report(struct arena *arena, const struct step *step,
			const struct step_verdict *verdict)
{
	const char *tasks = text_format(arena, "a trainer on %ld task%s", step->size.tasks,
					plural(step->size.tasks));

	if (!verdict->tuning.known)
		client_say(arena, SEVERITY_NOTE,
			   text_format(arena,
				       "%s; its flags are not all known, so smoe tunes nothing",
				       tasks));
	else
		client_say(arena, SEVERITY_NOTE,
			   text_format(arena, "%s: %s; smoe adds %s", tasks,
				       plan_describe(arena, &verdict->plan),
				       additions(arena, step, verdict)));
}
