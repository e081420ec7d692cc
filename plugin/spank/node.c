/*
 * slurmstepd. node_user_init() can still regain root, so it reads only the admin's files, once for
 * the step. node_task_init() runs in each task after privileges are gone for good: only there is
 * the plan parsed, and only there may we fail, since that drains no node. By then a container
 * plugin may have replaced the task's files and variables, so it works from what was kept.
 */
#include <slurm/slurm.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "core/base/hostlist.h"
#include "core/base/limits.h"
#include "core/step/task.h"
#include "spank/landing.h"
#include "spank/plugin.h"
#include "topology/binder.h"

static struct {
	bool active;
	const char *const *environment; /* as the user's step had it */
	const char *orders;		/* STEP_VARIABLE; NULL for a batch script */
	struct site site;
	const char *site_problem;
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

static bool ordered(const char *word)
{
	return comma_list_has(node.orders, word);
}

static const char *const *copy_environment(struct arena *arena, const char *const *environment)
{
	struct words copy = { 0 };

	for (; *environment; environment++)
		words_add(arena, &copy, arena_strdup(arena, *environment));
	words_add(arena, &copy, NULL);
	return copy.items;
}

void node_user_init(spank_t spank, struct plugin *plugin)
{
	struct arena *arena = &plugin->arena;
	const char *const *environment = job_environment(spank);
	bool batch = item(spank, S_JOB_STEPID) == SLURM_BATCH_SCRIPT;
	struct error error;

	node.active = environ_get(environment, FROZEN_VARIABLE) ||
		      (!batch && environ_get(environment, STEP_VARIABLE));
	if (!node.active)
		return;
	node.environment = copy_environment(arena, environment);
	node.orders = batch ? NULL : environ_get(node.environment, STEP_VARIABLE);
	if (!plugin_load_site(plugin, &node.site, &error))
		node.site_problem = arena_strdup(arena, error.message);
	if (ordered("ranks") && (ordered("cpus") || ordered("memory")))
		node.binder = binder_open(arena, plugin_install(plugin).module_dir,
					  plugin->topology_argument);
}

void node_exit(void)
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
	va_list args;

	va_start(args, format);
	text_addv(&line, format, args);
	va_end(args);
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
	spank_unsetenv(spank, STEP_VARIABLE);
}

static void bind_rank(spank_t spank, struct arena *arena, enum bind_mode mode, struct task *task)
{
	struct bind_request request = { .mode = mode,
					.cpus = ordered("cpus"),
					.memory = ordered("memory"),
					.slurm_task = true,
					.rank = task->rank,
					.local_rank = task->local_rank,
					.local_ranks = (long)item(spank, S_JOB_LOCAL_TASK_COUNT),
					.environment = job_environment(spank) };
	const char *name = environ_get(request.environment, "SLURMD_NODENAME");
	const char *where = name ? name : "this node";
	struct findings findings = findings_for(arena, NULL);
	struct bound bound = binder_apply(&node.binder, &request, &findings);

	for (size_t i = 0; i < findings.count; i++)
		say(arena, "%s: rank %ld on %s: %s", severity_names[findings.items[i].severity],
		    task->rank, where, finding_line(arena, &findings.items[i]));
	if (ordered("verbose"))
		say(arena, "rank %ld on %s: GPU %s, CPUs %s, memory nodes %s", task->rank, where,
		    bound.gpu ? bound.gpu : "unknown", bound.cpus ? bound.cpus : "unchanged",
		    bound.memory_nodes ? bound.memory_nodes : "unchanged");
	task->cpus = bound.cpus;
	if (devices_are_per_task(&(struct device_view){
		    .visible = environ_get(request.environment, "CUDA_VISIBLE_DEVICES"),
		    .local_ranks = request.local_ranks }))
		task->local_rank = 0;
}

static struct task describe_task(spank_t spank)
{
	struct task task = { .rank = (long)item(spank, S_TASK_GLOBAL_ID),
			     .ranks = (long)item(spank, S_JOB_TOTAL_TASK_COUNT),
			     .local_rank = (long)item(spank, S_TASK_ID),
			     .nodes = (long)item(spank, S_JOB_NNODES),
			     .node_list = kept("SLURM_STEP_NODELIST"),
			     .job_id = item(spank, S_JOB_ID),
			     .step_id = item(spank, S_JOB_STEPID) };

	for (enum step_kind kind = 0; kind < STEP_KIND_COUNT; kind++)
		if (ordered(step_kind_names[kind]))
			task.kind = kind;
	return task;
}

static struct plan plan_at(struct step step, long nodes, long gpus_per_node)
{
	step.size = (struct step_size){ nodes, nodes * gpus_per_node, gpus_per_node, false };
	return step_plan(&step);
}

/* At the step's own size if its ranks fill the layout, else at the whole job's. */
static struct plan plan_for(const struct frozen *frozen, const struct task *task,
			    const char *partition)
{
	const char *stated = node.orders ? strstr(node.orders, "gpus=") : NULL;
	long gpus = number_or(stated ? text_after(stated, "gpus=") : kept("SLURM_GPUS_ON_NODE"), 1,
			      LIMIT_GPUS_PER_NODE, 0);
	struct step step = { .frozen = frozen, .site = &node.site, .partition = partition };
	struct plan own = plan_at(step, task->nodes, gpus);

	if (task->kind != STEP_HELPER && own.dp && own.edp)
		return own;
	return plan_at(step, number_or(kept("SLURM_JOB_NUM_NODES"), 1, LIMIT_GPUS, frozen->nodes),
		       frozen->gpus_per_node ? frozen->gpus_per_node : gpus);
}

static void print_record(struct arena *arena, const struct frozen *frozen, const struct plan *plan,
			 const struct env *env, const struct partition *partition)
{
	struct words domains =
		landing_domains(arena, plan, partition, kept("SLURM_TOPOLOGY_ADDR_PATTERN"));
	const char *list = kept("SLURM_JOB_NODELIST");
	struct words nodes = { 0 };
	struct error error;

	if (list)
		hosts_expand(arena, list, &nodes, &error);
	struct racks racks = racks_locate(arena, &nodes, &domains);
	struct words lines = task_record(arena, frozen, plan, env, nodes.count ? &racks : NULL);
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

/* What `smoe exec` needs in order to treat the ranks that a launcher forks as we would. */
static void add_exec_variables(struct plugin *plugin, struct variables *variables)
{
	const struct variable wanted[] = {
		{ "SMOE_SITE", node.site.path, NULL },
		{ TOPOLOGY_VARIABLE, plugin->topology_argument, NULL },
		{ "SMOE_USER_BOUND",
		  ordered("cpus")     ? ordered("memory") ? NULL : "memory"
		  : ordered("memory") ? "cpus"
				      : "cpus,memory",
		  NULL },
	};

	for (size_t i = 0; i < COUNT_OF(wanted); i++)
		if (wanted[i].value)
			variables_put(&plugin->arena, variables, wanted[i]);
}

static struct variables locked_variables(struct arena *arena, const struct partition *partition)
{
	struct variables locked = variables_copy(arena, &node.site.locked_env);

	for (size_t i = 0; i < partition->locked_env.count; i++)
		variables_put(arena, &locked, partition->locked_env.items[i]);
	return locked;
}

void node_task_init(spank_t spank, struct plugin *plugin)
{
	struct arena *arena = &plugin->arena;
	struct frozen frozen;
	struct error error;

	if (!node.active)
		return;
	if (ordered("refused"))
		_exit(1);
	if (node.site_problem)
		fail_task(arena, node.site_problem);
	const char *partition_name = kept("SLURM_JOB_PARTITION");
	const struct partition *partition = site_partition(&node.site, partition_name);
	if (ordered("off") || !kept(FROZEN_VARIABLE)) {
		struct variables locked = locked_variables(arena, partition);
		change_environment(spank, &locked);
		return;
	}
	if (!frozen_read(arena, kept(FROZEN_VARIABLE), &frozen, &error))
		fail_task(arena, error.message);

	struct task task = describe_task(spank);
	struct plan plan = plan_for(&frozen, &task, partition_name);
	struct env env = env_resolve(arena, &plan, &node.site, partition, node.environment);
	struct ledger ledger = ledger_read(arena, node.environment);
	if (task.step_id == SLURM_BATCH_SCRIPT)
		print_record(arena, &frozen, &plan, &env, partition);
	if (task.step_id == SLURM_BATCH_SCRIPT && frozen.filled_tasks)
		correct_task_count(spank, arena);
	if (task.kind == STEP_RANKS)
		bind_rank(spank, arena, frozen.bind, &task);

	struct variables wanted = task_plan_variables(arena, &plan, &env);
	task_add_rank_variables(arena, &task, &ledger, &wanted);
	if (task.kind == STEP_LAUNCHER)
		add_exec_variables(plugin, &wanted);
	struct variables changes = ledger_changes(arena, &ledger, &wanted);
	change_environment(spank, &changes);
}
