#include "launcher/rehearse/launch.h"

#include <string.h>

#include "core/command/entry_script.h"
#include "core/command/program.h"
#include "launcher/files/local_paths.h"

/* The variables that tell how many ranks start. */
static const char *const size_variables[] = { CONTEXT_NODES,	     CONTEXT_TASKS,
					      CONTEXT_NNODES,	     CONTEXT_NPROC,
					      CONTEXT_SPAWNED_RANKS, CONTEXT_SPAWNED_NODES };

static bool is_by_swift(const struct start *start)
{
	return variables_value(&start->variables, CONTEXT_SWIFT) != NULL;
}

const char *launch_size_doubt(const struct start *start)
{
	const char *doubt = NULL;

	for (size_t i = 0; !doubt && i < COUNT_OF(size_variables); i++)
		doubt = variables_value(&start->doubts.variables, size_variables[i]);
	if (!doubt && is_by_swift(start))
		return start->doubts.environment;
	return doubt;
}

static long count_of(const struct start *start, const char *name)
{
	bool is_default = text_equal(variables_value(&start->variables, CONTEXT_SWIFT), name);

	/* ms-swift reads its size itself, from variables that an absent file may set. */
	if (is_default && (start->doubts.whole || start->doubts.environment))
		return 0;
	return number_or(variables_value(&start->variables, name), 1, LIMIT_GPUS, 0);
}

/* mpirun and its like take the step's place. Without a count of nodes, they fill each in turn. */
static void take_spawners_size(const struct start *start, const struct size *allocated,
			       struct launch *launch)
{
	launch->by_spawner = true;
	launch->in_step = false;
	launch->step_tasks = count_of(start, CONTEXT_SPAWNED_RANKS);
	launch->step_nodes = count_of(start, CONTEXT_SPAWNED_NODES);
	if (!launch->step_nodes && !launch->by_torchrun)
		launch->step_nodes = quotient_up(launch->step_tasks, allocated->gpus_per_node);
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
		take_spawners_size(start, allocated, &launch);
	if (launch.by_torchrun) {
		launch.nodes = count_of(start, CONTEXT_NNODES);
		launch.ranks_per_node = count_of(start, CONTEXT_NPROC);
		if (text_equal(processes, "gpu") || text_equal(processes, "auto"))
			launch.ranks_per_node = allocated->gpus_per_node;
	}
	launch.one_rank_per_task = (launch.in_step || launch.by_spawner) && !launch.by_torchrun &&
				   (program_is_python(start->words.items[0]) ||
				    text_ends_with(start->words.items[0], ".py"));
	/* With one task on each node, a script of the user's may start the other ranks itself. */
	bool tasks_are_ranks =
		launch.one_rank_per_task &&
		(launch.step_tasks != launch.step_nodes || allocated->gpus_per_node == 1 ||
		 entry_script_is_one_rank(&start->words));
	bool each_torchrun_is_a_rank =
		launch.ranks_per_node == 1 && launch.nodes == launch.step_tasks;

	if (tasks_are_ranks || each_torchrun_is_a_rank) {
		launch.nodes = launch.step_nodes;
		launch.ranks_per_node = exact_quotient(launch.step_tasks, launch.step_nodes);
	}
	return launch;
}

/* How the user gives torchrun its options. */
struct spelling {
	const char *nodes;
	const char *processes;
};

static struct spelling spelling_of(const struct start *start)
{
	if (is_by_swift(start))
		return (struct spelling){ "NNODES", "NPROC_PER_NODE" };
	return (struct spelling){ "--nnodes", "--nproc-per-node" };
}

struct trial {
	const struct start *start;
	const struct launch_setting *setting;
	struct launch launch;
	struct findings *findings;
};

/* A fault that rests on the launch's size, and on one more variable if that is not NULL. */
static struct fault fault_of(const struct trial *trial, enum rule_id rule, const char *variable,
			     bool may_be_meant)
{
	struct fault fault = { rule, launch_size_doubt(trial->start), .likely = may_be_meant };

	if (variable && !fault.doubt)
		fault.doubt = variables_value(&trial->start->doubts.variables, variable);
	return fault;
}

static void judge_nodes(const struct trial *trial)
{
	const struct launch *launch = &trial->launch;
	struct fault likely = fault_of(trial, RULE_TORCHRUN_SIZE, NULL, true);
	long wanted = count_of(trial->start, CONTEXT_NNODES);
	long allocated = trial->setting->allocated->nodes;
	long copies = launch->step_tasks;
	const char *option = spelling_of(trial->start).nodes;
	const char *result = "they do not all train together";

	if (!launch->in_step && wanted > 1 && allocated)
		findings_raise(trial->findings, likely,
			       "torchrun waits for %ld nodes, but without srun it starts on the "
			       "first alone; put `srun --ntasks-per-node=1` before it",
			       wanted);
	else if (!launch->in_step && wanted == 1 && allocated > 1)
		findings_raise(trial->findings, likely,
			       "torchrun trains on one of the job's %ld nodes; ask for one, or "
			       "start it on each with srun and %s=%ld",
			       allocated, option, allocated);
	if (!wanted || !copies || wanted == copies ||
	    wanted + trial->setting->spare_nodes == copies)
		return;
	/* A loop may give each node a step of its own. */
	if (wanted == allocated && copies < wanted && trial->setting->starts > 1)
		return;
	/* Extra nodes may be spares or train alone, and missing ones may be in other steps. */
	bool may_be_meant = wanted < copies || launch->step_nodes != allocated;
	if (wanted > copies)
		result = "it would wait for the others in vain";
	findings_raise(trial->findings, fault_of(trial, RULE_TORCHRUN_SIZE, NULL, may_be_meant),
		       "torchrun has %s=%ld, but the step starts it on %ld, so %s; use "
		       "%s=$SLURM_NNODES, or --nodes=%ld for the job",
		       option, wanted, copies, result, option, wanted);
}

static void judge_torchrun(const struct trial *trial)
{
	const struct launch *launch = &trial->launch;
	long processes = count_of(trial->start, CONTEXT_NPROC);
	long gpus = trial->setting->allocated->gpus_per_node;
	long copies = exact_quotient(launch->step_tasks, launch->step_nodes);

	/* A script that starts it on each node's first task alone has no start on the last. */
	if (copies > 1 && processes != 1 && trial->start->last.count) {
		bool fits = processes && processes * copies <= gpus;

		findings_raise(
			trial->findings, fault_of(trial, RULE_TORCHRUN_PER_GPU, NULL, fits),
			"the step starts torchrun %ld times on each node, and each would "
			"start every rank; add --ntasks-per-node=1 to the job or to that srun",
			copies);
		return;
	}
	if (copies <= 1 || processes == 1)
		judge_nodes(trial);
	if (!processes || !gpus || processes == gpus || copies > 1)
		return;
	findings_raise(trial->findings, fault_of(trial, RULE_TORCHRUN_SIZE, NULL, processes < gpus),
		       "torchrun starts %ld rank%s on each node, but the job has %ld GPUs "
		       "there; use %s=%ld, or --gpus-per-node=%ld for the job",
		       processes, plural(processes), gpus, spelling_of(trial->start).processes,
		       gpus, processes);
}

static void judge_tasks(const struct trial *trial)
{
	long ranks = trial->launch.ranks_per_node;
	long gpus = trial->setting->allocated->gpus_per_node;

	if (trial->launch.one_rank_per_task && gpus && ranks > gpus)
		findings_raise(trial->findings, fault_of(trial, RULE_TASKS_PER_NODE, NULL, false),
			       "the step starts %ld ranks on each node of %ld GPUs; use "
			       "--ntasks-per-node=%ld",
			       ranks, gpus, gpus);
}

/* The value that the step's first and last tasks both have, or NULL. */
static const char *shared_value(const struct start *start, const char *name)
{
	const char *value = variables_value(&start->variables, name);

	if (!value || word_is_unexpanded(value) ||
	    !text_equal(value, variables_value(&start->last, name)))
		return NULL;
	return value;
}

/* How ranks find each other: through torchrun's options, or through variables. */
struct meeting {
	const char *rank_variable;
	const char *rank_is;
	const char *rank_cure;
	const char *master_variable;
	const char *master_cure;
};

/* NULL if the start has no others to find. */
static const struct meeting *meeting_of(const struct trial *trial)
{
	static const struct meeting by_torchrun = {
		CONTEXT_NODE_RANK, "node gives torchrun the node rank ",
		"--node-rank=$SLURM_NODEID", CONTEXT_MASTER,
		"give torchrun the first name from `scontrol show hostnames`"
	};
	static const struct meeting by_swift = {
		CONTEXT_NODE_RANK, "node has the NODE_RANK ", "NODE_RANK=$SLURM_NODEID",
		CONTEXT_MASTER, "set MASTER_ADDR to the first name from `scontrol show hostnames`"
	};
	static const struct meeting by_variables = { "RANK", "task has RANK=", "RANK=$SLURM_PROCID",
						     "MASTER_ADDR",
						     "leave MASTER_ADDR unset, and smoe sets it" };

	bool has_nodes = trial->launch.by_torchrun && count_of(trial->start, CONTEXT_NNODES) > 1;

	if (has_nodes && is_by_swift(trial->start))
		return &by_swift;
	if (has_nodes)
		return &by_torchrun;
	if (trial->launch.one_rank_per_task)
		return &by_variables;
	return NULL;
}

/*
 * A Python script may set its variables itself, and a site's wrapper may give torchrun's options.
 */
static bool may_be_replaced(const struct trial *trial, const char *value)
{
	return !trial->launch.by_torchrun || text_ends_with(value, BY_DEFAULT);
}

static void judge_ranks(const struct trial *trial, const struct meeting *meeting)
{
	const char *rank = shared_value(trial->start, meeting->rank_variable);

	/* No rank at all comes of looking up a made-up node name, or of a variable that is unset.
	 */
	if (rank && *rank)
		findings_raise(trial->findings,
			       fault_of(trial, RULE_SAME_RANK, meeting->rank_variable,
					may_be_replaced(trial, rank)),
			       "every %s%s, so they would wait for each other; use %s, in single "
			       "quotes or in a second script, so that each task expands it",
			       meeting->rank_is, text_excerpt(trial->findings->arena, rank),
			       meeting->rank_cure);
}

static bool is_loopback(struct arena *arena, const char *address)
{
	const char *host = arena_strndup(arena, address, strcspn(address, ":"));

	return text_after(host, "127.") || text_equal(host, "localhost") ||
	       text_equal(host, "0.0.0.0") || text_equal(address, "::1");
}

/* Checks the last task's address, since the first node may rightly use loopback to reach itself. */
static void judge_master(const struct trial *trial, const struct meeting *meeting)
{
	struct arena *arena = trial->findings->arena;
	const char *master = variables_value(&trial->start->last, meeting->master_variable);

	if (master && trial->launch.step_nodes > 1 && is_loopback(arena, master))
		findings_raise(
			trial->findings,
			fault_of(trial, RULE_MASTER_LOOPBACK, meeting->master_variable,
				 may_be_replaced(trial, master)),
			"the master's address is %s on all %ld nodes, so each would look for "
			"the others on itself; %s",
			text_excerpt(arena, master), trial->launch.step_nodes,
			meeting->master_cure);
}

static void judge_binder(const struct trial *trial)
{
	const char *binder = variables_value(&trial->start->variables, CONTEXT_BINDER);

	if (!binder || !trial->setting->binds || !trial->launch.one_rank_per_task)
		return;
	const char *remark = "";

	if (shared_value(trial->start, CONTEXT_BINDER) && trial->launch.ranks_per_node > 1)
		remark = ", with the same one for all the ranks of a node";
	findings_add(trial->findings, RULE_BINDING_REPLACED,
		     "`%s` replaces the binding that smoe gives each rank%s; drop it, or add "
		     "--moe-bind=none to keep yours",
		     text_excerpt(trial->findings->arena, binder), remark);
}

static void judge_step(const struct trial *trial)
{
	if (trial->launch.by_torchrun)
		judge_torchrun(trial);
	if (!findings_refuse(trial->findings) && meeting_of(trial)) {
		judge_ranks(trial, meeting_of(trial));
		judge_master(trial, meeting_of(trial));
	}
	judge_binder(trial);
	judge_tasks(trial);
}

void launch_judge(const struct start *start, const struct launch_setting *setting,
		  struct findings *findings)
{
	const struct trial trial = { start, setting, launch_of(start, setting->allocated),
				     findings };

	/* The cures for these faults are srun's options. */
	if (!trial.launch.by_spawner)
		judge_step(&trial);
	local_paths_judge(&(struct local_paths){ &start->words, &start->variables,
						 variables_value(&start->variables, CONTEXT_MOUNTS),
						 setting->directory, trial.launch.nodes },
			  findings);
}
