/*
 * node.so, for slurmstepd. node_user_init() can still regain root, so it reads only the admin's
 * files, once for the step. node_task_init() runs in each task after privileges are gone for good:
 * only there are the plan and the job's copy of the site parsed, and only there may we fail, since
 * that drains no node. By then a container plugin may have replaced the task's files and variables,
 * so it works from what was kept.
 */
#include <slurm/slurm.h>
#include <stdio.h>
#include <unistd.h>

#include "core/base/hostlist.h"
#include "core/step/job_record.h"
#include "spank/explain.h"
#include "spank/locate.h"
#include "spank/open_site.h"
#include "task/setup.h"

static struct {
	const char *const *environment; /* as the user's step had it */
	struct step_config config;
	struct site_source source;
	struct binder binder;
} node;

static const char *const *job_environment(spank_t spank)
{
	char **environment = NULL;

	spank_get_item(spank, S_JOB_ENV, &environment);
	return (const char *const *)environment;
}

static unsigned long item(spank_t spank, spank_item_t which)
{
	uint32_t value = 0;

	spank_get_item(spank, which, &value);
	return value;
}

static const char *const *copy_environment(struct arena *arena, const char *const *environment)
{
	struct words copy = { 0 };

	for (; *environment; environment++)
		words_add(arena, &copy, arena_strdup(arena, *environment));
	words_add(arena, &copy, NULL);
	return copy.items;
}

static void node_user_init(spank_t spank, struct plugin *plugin)
{
	struct arena *arena = &plugin->arena;
	bool batch = item(spank, S_JOB_STEPID) == SLURM_BATCH_SCRIPT;

	node.environment = copy_environment(arena, job_environment(spank));
	if (!batch)
		node.config = step_config_read(arena,
					       environ_get(node.environment, STEP_CONFIG_VARIABLE));
	node.source = plugin_open_site(plugin);
	if (node.config.kind == STEP_HELPER)
		return;
	node.binder = binder_open_trusted(arena, plugin->install.module_dir,
					  plugin->topology_argument, &plugin->trust);
	explain("read %zu CPUs and %zu GPUs from %s", node.binder.machine.cpu_count,
		node.binder.machine.gpu_count,
		text_or_else(plugin->topology_argument, "this machine"));
}

static void node_exit(void)
{
	binder_close(&node.binder);
}

static const char *kept(const char *name)
{
	return environ_get(node.environment, name);
}

static void say(struct arena *arena, const char *format, ...) PRINTF_LIKE(2, 3);

static void say(struct arena *arena, const char *format, ...)
{
	struct text line = { .arena = arena };

	TEXT_ADD_ARGUMENTS(&line, format);
	dprintf(STDERR_FILENO, "smoe: %s\n", text_printable(arena, text_string(&line)));
}

/* Every task says why: the first to exit may end the others before they could. */
static _Noreturn void fail_task(struct arena *arena, const char *message)
{
	say(arena, "error: %s", message);
	_exit(1);
}

static void change_environment(spank_t spank, const struct variables *changes)
{
	for (size_t i = 0; i < changes->count; i++) {
		if (changes->items[i].value)
			spank_setenv(spank, changes->items[i].name, changes->items[i].value, 1);
		else
			spank_unsetenv(spank, changes->items[i].name);
	}
	spank_unsetenv(spank, STEP_CONFIG_VARIABLE);
}

static void report_binding(spank_t spank, struct arena *arena, const struct task *task,
			   const struct task_setup *setup)
{
	const struct findings *findings = &setup->findings;
	const struct bound *bound = &setup->bound;
	const char *name = environ_get(job_environment(spank), "SLURMD_NODENAME");
	const char *where = text_or_else(name, "this node");

	for (size_t i = 0; i < findings->count; i++)
		say(arena, "%s: rank %ld on %s: %s", severity_names[findings->items[i].severity],
		    task->rank, where, finding_line(arena, &findings->items[i]));
	if (node.config.verbose && (bound->cpus || bound->memory_nodes))
		say(arena, "rank %ld on %s: GPU %s, CPUs %s, memory nodes %s", task->rank, where,
		    text_or_else(bound->gpu, "unknown"), text_or_else(bound->cpus, "unchanged"),
		    text_or_else(bound->memory_nodes, "unchanged"));
}

static struct task describe_task(spank_t spank)
{
	return (struct task){ .rank = (long)item(spank, S_TASK_GLOBAL_ID),
			      .ranks = (long)item(spank, S_JOB_TOTAL_TASK_COUNT),
			      .local_rank = (long)item(spank, S_TASK_ID),
			      .local_ranks = (long)item(spank, S_JOB_LOCAL_TASK_COUNT),
			      .nodes = (long)item(spank, S_JOB_NNODES),
			      .node_list = kept("SLURM_STEP_NODELIST"),
			      .job_id = item(spank, S_JOB_ID),
			      .step_id = item(spank, S_JOB_STEPID) };
}

static void print_record(struct arena *arena, const struct frozen *frozen, const struct plan *plan,
			 const struct env *env)
{
	struct words domains =
		locate_domains(arena, plan, &node.source.site, kept("SLURM_JOB_PARTITION"));
	const char *list = kept("SLURM_JOB_NODELIST");
	struct words nodes = { 0 };
	struct error error;

	if (list)
		hosts_expand(arena, list, &nodes, &error);
	struct racks racks = racks_locate(arena, &nodes, &domains);
	const struct racks *known = NULL;
	if (nodes.count)
		known = &racks;
	struct words lines = job_record(arena, frozen, plan, env, known);
	for (size_t i = 0; i < lines.count; i++)
		say(arena, "%s", lines.items[i]);
}

/* Given --ntasks-per-node alone, sbatch 22.05 exports the count for one node before we fill it. */
static void correct_task_count(spank_t spank, struct arena *arena)
{
	const char *tasks = text_format(arena, "%lu", item(spank, S_JOB_TOTAL_TASK_COUNT));

	spank_setenv(spank, "SLURM_NTASKS", tasks, 1);
	spank_setenv(spank, "SLURM_NPROCS", tasks, 1);
}

/* Each node tells its own log. The user hears it once: from srun, or else from the first task. */
static void fall_back_on_copy(spank_t spank, struct arena *arena)
{
	struct findings findings = { .arena = arena };

	site_source_fall_back(&node.source, kept(SITE_COPY_VARIABLE), NULL, &findings);
	if (!findings.count)
		return;
	const char *line = finding_line(arena, &findings.items[0]);
	if (!item(spank, S_TASK_ID))
		slurm_info("smoe: job %lu: %s", item(spank, S_JOB_ID), line);
	if (!item(spank, S_TASK_GLOBAL_ID) && !node.config.site_warned)
		say(arena, "warning: %s", line);
}

/* The file may have been edited while the job waited, and its steps must not go back on that. */
static void renew_copy(spank_t spank, struct arena *arena, const char *partition)
{
	if (node.source.site.path && !node.source.problem)
		spank_setenv(spank, SITE_COPY_VARIABLE,
			     site_copy_write(arena, &node.source.site, partition), 1);
}

static void node_task_init(spank_t spank, struct plugin *plugin)
{
	struct arena *arena = &plugin->arena;
	struct frozen frozen;
	struct error error;

	if (node.config.refused)
		_exit(1);
	fall_back_on_copy(spank, arena);
	const struct site *site = &node.source.site;
	const char *partition_name = kept("SLURM_JOB_PARTITION");
	const struct partition *partition = site_partition(site, partition_name);
	if (node.config.off || !kept(FROZEN_VARIABLE)) {
		struct variables locked = site_locked_env(arena, site, partition);
		change_environment(spank, &locked);
		spank_unsetenv(spank, SITE_COPY_VARIABLE);
		return;
	}
	if (!frozen_read(arena, kept(FROZEN_VARIABLE), &frozen, &error))
		fail_task(arena, error.message);

	struct task_context context = { .frozen = &frozen,
					.site = site,
					.site_unusable = node.source.problem != NULL,
					.partition = partition_name,
					.config = node.config,
					.task = describe_task(spank),
					.parent = PARENT_SLURM,
					.binder = &node.binder,
					.topology_file = plugin->topology_argument,
					.user_environment = node.environment,
					.environment = job_environment(spank),
					.whole_step_gpus = kept("SLURM_STEP_GPUS") };
	bool batch = context.task.step_id == SLURM_BATCH_SCRIPT;
	if (batch || context.task.step_id == SLURM_INTERACTIVE_STEP)
		context.parent = PARENT_OTHER;
	if (task_is_idle(&context)) {
		explain("task %ld ends at once, since its node is a spare", context.task.rank);
		_exit(0);
	}
	struct task_setup setup = task_set_up(arena, &context);
	explain_task(arena, &context, &setup);
	if (batch) {
		print_record(arena, &frozen, &setup.plan, &setup.env);
		renew_copy(spank, arena, partition_name);
	}
	if (batch && frozen.filled_tasks)
		correct_task_count(spank, arena);
	report_binding(spank, arena, &context.task, &setup);
	change_environment(spank, &setup.changes);
}

__attribute__((visibility("default"))) const struct node_module smoe_node_module = {
	.build = PLUGIN_BUILD,
	.user_init = node_user_init,
	.task_init = node_task_init,
	.exit = node_exit,
};
