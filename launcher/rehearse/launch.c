#include "launcher/rehearse/launch.h"

#include <string.h>

#include "core/base/file.h"
#include "core/command/entry_script.h"
#include "core/command/program.h"
#include "core/rules/operand.h"

#define LOCAL_DIRECTORIES "/tmp /var/tmp /dev/shm"
#define SHARED_PATH_FLAGS \
	"--save,--load,--data-cache-path,--output_dir,checkpoint.save,checkpoint.load," \
	"dataset.path_to_cache"

static long count_of(const struct start *start, const char *name)
{
	return number_or(variables_value(&start->variables, name), 1, LIMIT_GPUS, 0);
}

struct launch launch_of(const struct start *start, const struct size *allocated)
{
	const char *processes = variables_value(&start->variables, CONTEXT_NPROC);
	struct launch launch = { .in_step =
					 variables_value(&start->variables, CONTEXT_STEP) != NULL,
				 .by_torchrun = processes != NULL,
				 .step_nodes = count_of(start, CONTEXT_NODES),
				 .step_tasks = count_of(start, CONTEXT_TASKS) };

	if (variables_value(&start->variables, CONTEXT_SPAWNER))
		return (struct launch){ 0 };
	if (launch.by_torchrun) {
		launch.nodes = count_of(start, CONTEXT_NNODES);
		launch.ranks_per_node = comma_list_has("gpu,auto", processes)
						? allocated->gpus_per_node
						: count_of(start, CONTEXT_NPROC);
	}
	launch.one_rank_per_task = launch.in_step && !launch.by_torchrun &&
				   (program_is_python(start->words.items[0]) ||
				    text_ends_with(start->words.items[0], ".py"));
	/* With one task on each node, a script of the user's may start the other ranks itself. */
	if ((launch.one_rank_per_task &&
	     (launch.step_tasks != launch.step_nodes || allocated->gpus_per_node == 1 ||
	      entry_script_is_one_rank(&start->words))) ||
	    (launch.ranks_per_node == 1 && launch.nodes == launch.step_tasks)) {
		launch.nodes = launch.step_nodes;
		launch.ranks_per_node = exact_quotient(launch.step_tasks, launch.step_nodes);
	}
	return launch;
}

struct trial {
	const struct start *start;
	const struct launch_setting *setting;
	struct launch launch;
	struct findings *findings;
};

static void warn(struct finding *finding)
{
	finding->severity = SEVERITY_WARNING;
}

static void judge_nodes(const struct trial *trial)
{
	const struct launch *launch = &trial->launch;
	long wanted = count_of(trial->start, CONTEXT_NNODES);
	long allocated = trial->setting->allocated->nodes;
	long copies = launch->step_tasks;

	if (!launch->in_step && wanted > 1 && allocated)
		warn(findings_add(trial->findings, RULE_TORCHRUN_SIZE,
				  "torchrun waits for %ld nodes, but without srun it starts on the "
				  "first alone; put `srun --ntasks-per-node=1` before it",
				  wanted));
	else if (!launch->in_step && wanted == 1 && allocated > 1)
		warn(findings_add(trial->findings, RULE_TORCHRUN_SIZE,
				  "torchrun trains on one of the job's %ld nodes; ask for one, or "
				  "start it on each with srun and --nnodes=%ld",
				  allocated, allocated));
	if (!wanted || !copies || wanted == copies ||
	    wanted + trial->setting->spare_nodes == copies)
		return;
	/* A loop may give each node a step of its own. */
	if (wanted == allocated && copies < wanted && trial->setting->starts > 1)
		return;
	struct finding *finding =
		findings_add(trial->findings, RULE_TORCHRUN_SIZE,
			     "torchrun has --nnodes=%ld, but the step starts it on %ld, so %s; use "
			     "--nnodes=$SLURM_NNODES, or --nodes=%ld for the job",
			     wanted, copies,
			     wanted > copies ? "it would wait for the others in vain"
					     : "they do not all train together",
			     wanted);
	/* Extra nodes may be spares or train alone, and missing ones may be in other steps. */
	if (wanted < copies || launch->step_nodes != allocated)
		warn(finding);
}

static void judge_torchrun(const struct trial *trial)
{
	const struct launch *launch = &trial->launch;
	long processes = count_of(trial->start, CONTEXT_NPROC);
	long gpus = trial->setting->allocated->gpus_per_node;
	long copies = exact_quotient(launch->step_tasks, launch->step_nodes);

	/* A script that starts it on each node's first task alone has no start on the last. */
	if (copies > 1 && processes != 1 && trial->start->last.count) {
		struct finding *finding = findings_add(
			trial->findings, RULE_TORCHRUN_PER_GPU,
			"the step starts torchrun %ld times on each node, and each would start "
			"every rank; add --ntasks-per-node=1 to the job or to that srun",
			copies);
		if (processes && processes * copies <= gpus)
			warn(finding);
		return;
	}
	if (copies <= 1 || processes == 1)
		judge_nodes(trial);
	if (!processes || !gpus || processes == gpus || copies > 1)
		return;
	struct finding *finding =
		findings_add(trial->findings, RULE_TORCHRUN_SIZE,
			     "torchrun starts %ld rank%s on each node, but the job has %ld GPUs "
			     "there; use --nproc-per-node=%ld, or --gpus-per-node=%ld for the job",
			     processes, plural(processes), gpus, gpus, processes);
	if (processes < gpus)
		warn(finding);
}

static void judge_tasks(const struct trial *trial)
{
	long ranks = trial->launch.ranks_per_node;
	long gpus = trial->setting->allocated->gpus_per_node;

	if (trial->launch.one_rank_per_task && gpus && ranks > gpus)
		findings_add(trial->findings, RULE_TASKS_PER_NODE,
			     "the step starts %ld ranks on each node of %ld GPUs; use "
			     "--ntasks-per-node=%ld",
			     ranks, gpus, gpus);
}

/* The value that the step's first and last tasks both have, or NULL. */
static const char *shared_value(const struct start *start, const char *name)
{
	const char *value = variables_value(&start->variables, name);

	return value && !word_is_unexpanded(value) &&
			       text_equal(value, variables_value(&start->last, name))
		       ? value
		       : NULL;
}

static void judge_ranks(const struct trial *trial)
{
	const struct launch *launch = &trial->launch;
	const char *rank =
		shared_value(trial->start, launch->by_torchrun ? CONTEXT_NODE_RANK : "RANK");

	if (!rank || (launch->by_torchrun ? count_of(trial->start, CONTEXT_NNODES) < 2
					  : !launch->one_rank_per_task))
		return;
	struct finding *finding = findings_add(
		trial->findings, RULE_SAME_RANK,
		"every %s%s, so they would wait for each other; use %s, in single quotes or in a "
		"second script, so that each task expands it",
		launch->by_torchrun ? "node gives torchrun the node rank " : "task has RANK=",
		text_excerpt(trial->findings->arena, rank),
		launch->by_torchrun ? "--node-rank=$SLURM_NODEID" : "RANK=$SLURM_PROCID");
	/* The Python script may set its rank itself. */
	if (!launch->by_torchrun || text_ends_with(rank, BY_DEFAULT))
		warn(finding);
}

/* The first node may well reach itself that way, so this goes by the last. */
static void judge_master(const struct trial *trial)
{
	const struct launch *launch = &trial->launch;
	const char *master = variables_value(&trial->start->last,
					     launch->by_torchrun ? CONTEXT_MASTER : "MASTER_ADDR");

	if (!master || launch->step_nodes < 2 ||
	    (launch->by_torchrun ? count_of(trial->start, CONTEXT_NNODES) < 2
				 : !launch->one_rank_per_task))
		return;
	if (!text_after(master, "127.") &&
	    !comma_list_has("localhost,0.0.0.0",
			    arena_strndup(trial->findings->arena, master, strcspn(master, ":"))) &&
	    !text_equal(master, "::1"))
		return;
	struct finding *finding = findings_add(
		trial->findings, RULE_MASTER_LOOPBACK,
		"the master's address is %s on all %ld nodes, so each would look for the others on "
		"itself; %s",
		text_excerpt(trial->findings->arena, master), launch->step_nodes,
		launch->by_torchrun ? "give torchrun the first name from `scontrol show hostnames`"
				    : "leave MASTER_ADDR unset, and smoe sets it");
	if (!launch->by_torchrun || text_ends_with(master, BY_DEFAULT))
		warn(finding);
}

static void judge_binder(const struct trial *trial)
{
	const char *binder = variables_value(&trial->start->variables, CONTEXT_BINDER);

	if (!binder || !trial->setting->binds || !trial->launch.one_rank_per_task)
		return;
	bool alike = shared_value(trial->start, CONTEXT_BINDER) && trial->launch.ranks_per_node > 1;
	findings_add(trial->findings, RULE_BINDING_REPLACED,
		     "`%s` replaces the binding that smoe gives each rank%s; drop it, or add "
		     "--moe-bind=none to keep yours",
		     text_excerpt(trial->findings->arena, binder),
		     alike ? ", with the same one for all the ranks of a node" : "");
}

static bool is_under(const char *path, const struct words *directories)
{
	for (size_t i = 0; i < directories->count; i++) {
		const char *rest = text_after(path, directories->items[i]);

		if (rest && (!*rest || *rest == '/'))
			return true;
	}
	return false;
}

static void judge_path(const struct trial *trial, const char *name, const char *path)
{
	struct arena *arena = trial->findings->arena;
	struct words local = words_split(arena, LOCAL_DIRECTORIES, " ");
	struct words shared = words_split(
		arena, variables_value(&trial->start->variables, CONTEXT_CONTAINER), ",");

	if (is_under(trial->setting->directory, &local) &&
	    !words_contain(&local, trial->setting->directory))
		words_add(arena, &shared, trial->setting->directory);
	if (path && is_under(path, &local) && !is_under(path, &shared))
		findings_add(trial->findings, RULE_NODE_LOCAL_PATH,
			     "%s is under %.*s, and each of the %ld nodes has its own, so they "
			     "would not see each other's files; use a shared file system",
			     name,
			     (int)(text_after(path, "/tmp") ? strlen("/tmp") : strlen("/var/tmp")),
			     path, trial->launch.nodes);
}

static void judge_paths(const struct trial *trial)
{
	struct arena *arena = trial->findings->arena;
	const struct words *words = &trial->start->words;
	struct words variables = words_split(arena, SHARED_PATH_VARIABLES, ",");

	for (size_t i = 0; i < words->count; i++) {
		char *value = arena_strdup(arena, words->items[i]);
		const char *name = strsep(&value, "=");

		if (comma_list_has(SHARED_PATH_FLAGS, name) && (value || i + 1 < words->count))
			judge_path(trial, name, value ? value : words->items[i + 1]);
	}
	for (size_t i = 0; i < variables.count; i++)
		judge_path(trial, variables.items[i],
			   variables_value(&trial->start->variables, variables.items[i]));
}

void launch_judge(const struct start *start, const struct launch_setting *setting,
		  struct findings *findings)
{
	const struct trial trial = { start, setting, launch_of(start, setting->allocated),
				     findings };

	if (trial.launch.by_torchrun)
		judge_torchrun(&trial);
	if (!findings_refuse(findings)) {
		judge_ranks(&trial);
		judge_master(&trial);
	}
	judge_binder(&trial);
	judge_tasks(&trial);
	if (trial.launch.nodes > 1)
		judge_paths(&trial);
}
