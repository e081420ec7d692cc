#include "task/setup.h"

#include "core/base/limits.h"
#include "core/env/leave.h"

static long active_tasks(const struct task_context *context)
{
	const struct task *task = &context->task;

	if (!context->config.active_nodes || !task->nodes)
		return task->ranks;
	return task->ranks / task->nodes * number_min(context->config.active_nodes, task->nodes);
}

bool task_is_idle(const struct task_context *context)
{
	return context->config.active_nodes && context->task.rank >= active_tasks(context);
}

/* At the step's own size if its ranks fill the layout, else at the whole job's. */
static struct plan plan_for(const struct task_context *context)
{
	const struct frozen *frozen = context->frozen;
	const struct step_config *config = &context->config;
	const struct gpu *gpu = gpu_of_type(site_partition(context->site, context->partition)->gpu);
	struct plan own = plan_resolve(frozen->recipe, gpu, config->world, config->gpus_per_node);

	if (recipe_is_scripts(frozen->recipe) || (config->kind != STEP_HELPER && own.dp && own.edp))
		return own;
	struct request job = task_job_request(frozen, context->user_environment);
	long per_node = first_of(job.gpus_per_node, config->gpus_per_node);
	long world = (job.nodes - recipe_number(frozen->recipe, KEY_SPARE_NODES)) * per_node;

	if (world < 0 || world > LIMIT_GPUS)
		world = 0;
	return plan_resolve(frozen->recipe, gpu, world, per_node);
}

static struct bind_request bind_request_for(const struct task_context *context)
{
	return (struct bind_request){ .mode = context->frozen->bind,
				      .cpus = context->config.cpus,
				      .memory = context->config.memory,
				      .slurm_task = context->parent == PARENT_SLURM,
				      .rank = context->task.rank,
				      .local_rank = context->task.local_rank,
				      .local_ranks = context->task.local_ranks,
				      .environment = context->environment,
				      .whole_step_gpus = context->whole_step_gpus };
}

bool task_may_fork_ranks(const struct task_context *context)
{
	return context->config.kind == STEP_LAUNCHER ||
	       (context->config.kind == STEP_FEW_RANKS &&
		context->task.ranks == context->task.nodes);
}

static void prepare_launcher(const struct task_context *context, struct variables *wanted,
			     struct findings *findings)
{
	const struct step_config *config = &context->config;
	struct arena *arena = findings->arena;
	struct bind_request request = bind_request_for(context);
	/* Most steps of one task on each node are no launchers, and their cores do not matter. */
	struct findings unsaid = { .arena = arena };
	struct text user_bound = { .arena = arena };

	if (!config->trains)
		findings = &unsaid;
	request.local_ranks = config->gpus_per_node;
	variables_set(arena, wanted, RANK_BINDING_VARIABLE,
		      binder_prepare_launcher(context->binder, &request, findings));
	if (!config->cpus)
		text_add(&user_bound, "cpus");
	if (!config->memory) {
		text_separate(&user_bound, ",");
		text_add(&user_bound, "memory");
	}
	variables_set(arena, wanted, USER_BOUND_VARIABLE, user_bound.data);
	if (context->site->path && !context->site_unusable)
		variables_set(arena, wanted, SITE_VARIABLE, context->site->path);
	if (context->topology_file && !context->binder->unsafe)
		variables_set(arena, wanted, TOPOLOGY_VARIABLE, context->topology_file);
}

/* The launcher's own master address and rank variables stay as they are. */
static void keep_launchers_variables(struct arena *arena, const struct recipe *recipe,
				     const struct saved_env *saved, struct variables *wanted)
{
	struct words names = words_from(arena, rank_variable_names);

	for (size_t i = 0, count = names.count; i < count; i++)
		words_add(arena, &names, task_rank_name(arena, recipe, names.items[i]));
	for (size_t i = 0; i < names.count; i++)
		if (environ_get(saved->environment, names.items[i]))
			variables_set(arena, wanted, names.items[i],
				      environ_get(saved->environment, names.items[i]));
}

/* Trainers and torchrun lines also take their size from Slurm's variables. */
static void hide_spares(struct arena *arena, const struct task *task, struct variables *wanted)
{
	const char *tasks = text_format(arena, "%ld", task->ranks);
	const char *nodes = text_format(arena, "%ld", task->nodes);

	variables_set(arena, wanted, "SLURM_NTASKS", tasks);
	variables_set(arena, wanted, "SLURM_NPROCS", tasks);
	variables_set(arena, wanted, "SLURM_STEP_NUM_TASKS", tasks);
	variables_set(arena, wanted, "SLURM_NNODES", nodes);
	variables_set(arena, wanted, "SLURM_STEP_NUM_NODES", nodes);
}

struct task_setup task_set_up(struct arena *arena, const struct task_context *context)
{
	const struct partition *partition = site_partition(context->site, context->partition);
	struct task_setup setup = { .plan = plan_under(plan_for(context), partition->release),
				    .findings = { .arena = arena } };
	struct saved_env saved = saved_env_read(arena, context->user_environment);
	struct task task = context->task;

	setup.env = env_resolve(arena, &setup.plan, context->site, partition,
				context->user_environment);
	setup.env = env_to_set(arena, &setup.plan, &setup.env, context->user_environment);
	/* Under `script`, what a container's image has set stays too. */
	if (recipe_is_scripts(setup.plan.recipe))
		setup.env = env_to_set(arena, &setup.plan, &setup.env, context->environment);
	struct variables wanted = task_plan_variables(arena, &setup.plan, &setup.env);
	struct variables spares = { 0 };

	if (context->site_unusable)
		variables_set(arena, &wanted, SITE_UNUSABLE_VARIABLE, "1");
	if (context->binder->unsafe)
		variables_set(arena, &wanted, TOPOLOGY_UNSAFE_VARIABLE, context->binder->problem);
	task.kind = context->config.kind;
	task.master = context->config.master;
	if (task_may_fork_ranks(context)) {
		prepare_launcher(context, &wanted, &setup.findings);
	} else if (task.kind != STEP_HELPER) {
		struct bind_request request = bind_request_for(context);

		setup.bound = binder_apply(context->binder, &request, &setup.findings);
		task.local_rank = setup.bound.cuda_device;
		if (setup.bound.cpus)
			task.cpus = setup.bound.cpus;
	}
	if (context->config.active_nodes) {
		task.ranks = active_tasks(context);
		task.nodes = context->config.active_nodes;
		hide_spares(arena, &task, &spares);
	}
	if (context->parent == PARENT_LAUNCHER) {
		keep_launchers_variables(arena, context->frozen->recipe, &saved, &wanted);
		variables_set(arena, &wanted, "SMOE_CPUS", task.cpus);
	} else {
		task_add_rank_variables(arena, context->frozen->recipe, &task, &saved, &wanted);
	}
	/* A batch script goes on to export values of its own, which these would override. */
	if (context->parent != PARENT_OTHER)
		task_add_apptainer_variables(arena, &setup.env, &saved, &wanted);
	setup.changes = saved_env_changes(arena, &saved, &wanted);
	/* These are not in SMOE_LEDGER, so that no later `smoe exec` brings the spares back. */
	for (size_t i = 0; i < spares.count; i++)
		variables_put(arena, &setup.changes, spares.items[i]);
	return setup;
}
