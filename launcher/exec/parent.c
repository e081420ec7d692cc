#include "launcher/exec/parent.h"

#include <stdlib.h>
#include <string.h>

#include "core/base/limits.h"

static long variable(const char *name, long fallback)
{
	return number_or(getenv(name), 0, LIMIT_TOKENS, fallback);
}

/* The GPU options of this step, as Slurm hands them to its tasks. */
static struct request own_request(struct arena *arena, long gpus_per_node)
{
	struct request own = { .gpus_per_node = gpus_per_node };

	if (own.gpus_per_node)
		return own;
	request_read_gpus(arena, getenv("SLURM_GPUS_PER_TASK"), true, &own.gpus_per_task,
			  &own.gpu_type);
	request_read_gpus(arena, getenv("SLURM_GPUS_PER_NODE"), true, &own.gpus_per_node,
			  &own.gpu_type);
	return own;
}

/* In a PyTorch image, pyxis gives every task Slurm's own numbers as RANK and LOCAL_RANK. */
static bool repeats_slurms_numbers(void)
{
	long tasks = variable("SLURM_STEP_NUM_TASKS", 0);

	return tasks && text_equal(getenv("RANK"), getenv("SLURM_PROCID")) &&
	       text_equal(getenv("LOCAL_RANK"), getenv("SLURM_LOCALID")) &&
	       variable("WORLD_SIZE", tasks) == tasks;
}

/* Whether smoe has given this task the rank variable, under whichever name its recipe asks for. */
static bool was_given(struct arena *arena, const struct saved_env *saved, const struct step *step,
		      const char *name)
{
	return variables_find(&saved->ours, task_rank_name(arena, step->frozen->recipe, name)) !=
	       NULL;
}

static bool was_forked(struct arena *arena, const struct saved_env *saved, const struct step *step)
{
	if (!saved_env_user_value(saved, "LOCAL_RANK") &&
	    !was_given(arena, saved, step, "NODE_RANK"))
		return false;
	if (getenv("TORCHELASTIC_RUN_ID"))
		return getenv("LOCAL_RANK") != NULL;
	/* Among several tasks on a node, a LOCAL_RANK is only left over from the user's shell. */
	return saved_env_user_value(saved, "LOCAL_RANK") && step->size.tasks <= step->size.nodes &&
	       step->invocation.torchrun == RUNS_NEVER && !repeats_slurms_numbers();
}

static struct task forked_task(struct step *step)
{
	long world = number_or(getenv("WORLD_SIZE"), 1, LIMIT_GPUS, 0);
	long local_ranks = number_or(getenv("LOCAL_WORLD_SIZE"), 1, LIMIT_GPUS_PER_NODE,
				     step->size.gpus_per_node);

	step->size = (struct step_size){ .nodes = local_ranks ? world / local_ranks : 0,
					 .tasks = world,
					 .gpus_per_node = local_ranks };
	/* The launcher has settled which nodes train. */
	step->job_nodes = 0;
	return (struct task){ .rank = variable("RANK", variable("LOCAL_RANK", 0)),
			      .local_rank = variable("LOCAL_RANK", 0),
			      .local_ranks = local_ranks };
}

static struct task slurm_task(struct arena *arena, const struct step_size *size)
{
	long listed = (long)words_split(arena, getenv("SLURM_GTIDS"), ",").count;
	long local_ranks = first_of(listed, size->tasks / number_max(size->nodes, 1));

	return (struct task){ .rank = variable("SLURM_PROCID", 0),
			      .ranks = size->tasks,
			      .local_rank = variable("SLURM_LOCALID", 0),
			      .local_ranks = number_min(local_ranks, LIMIT_GPUS_PER_NODE),
			      .nodes = size->nodes,
			      .node_list = getenv("SLURM_STEP_NODELIST"),
			      .job_id = (unsigned long)variable("SLURM_JOB_ID", 0),
			      .step_id = (unsigned long)variable("SLURM_STEP_ID", 0) };
}

struct parent parent_find(struct arena *arena, const struct saved_env *saved, long gpus_per_node,
			  struct step *step)
{
	const char *spread = getenv("SLURM_STEP_TASKS_PER_NODE");
	struct request own = own_request(arena, gpus_per_node);
	struct parent parent = { .set_up = was_given(arena, saved, step, "RANK") ||
					   was_given(arena, saved, step, "NODE_RANK") ||
					   variables_find(&saved->ours, "SMOE_CPUS") };

	step->size = (struct step_size){ .nodes = variable("SLURM_STEP_NUM_NODES", 0),
					 .tasks = variable("SLURM_STEP_NUM_TASKS", 0),
					 .irregular = spread && strchr(spread, ',') };
	step->size.gpus_per_node = step_gpus_per_node(step, &own, step->environment);
	step->job_nodes = first_of(step->frozen->nodes, variable("SLURM_JOB_NUM_NODES", 0));
	step->heterogeneous = getenv("SLURM_HET_SIZE") != NULL;
	/*
	 * If smoe has set this task up already, it saw srun's options and ended the tasks on idle
	 * spare nodes.
	 */
	step->own_size = parent.set_up;
	if (parent.set_up)
		step->one_per_node = !was_given(arena, saved, step, "RANK");
	else
		step->one_per_node = variable("SLURM_NTASKS_PER_NODE", 0) == 1;
	if (was_forked(arena, saved, step)) {
		parent.kind = PARENT_LAUNCHER;
		parent.task = forked_task(step);
	} else {
		parent.kind = step->size.tasks ? PARENT_SLURM : PARENT_OTHER;
		parent.task = slurm_task(arena, &step->size);
	}
	return parent;
}

void parent_read_bindings(const struct parent *parent, struct step_config *config)
{
	const char *users = getenv(USER_BOUND_VARIABLE);
	const char *type = getenv("SLURM_CPU_BIND_TYPE");
	const char *memory = getenv("SLURM_MEM_BIND_TYPE");

	config->cpus = !comma_list_has(users, "cpus");
	config->memory = !comma_list_has(users, "memory");
	if (parent->set_up)
		return;
	/* task/affinity reports its own default as mask_cpu, so a user's masks look the same. */
	config->cpus &= !type || !*type || strstr(type, "mask_cpu");
	config->memory &= !memory || !*memory;
}
