#include "core/step/task.h"

#include <string.h>

#include "core/base/hostlist.h"
#include "core/base/limits.h"

/* Below Linux's ephemeral ports. Up to 131 steps each, in 129 jobs in a row, never share one. */
#define FIRST_PORT 15000UL
#define PORTS 17000UL
#define PORTS_PER_JOB 131UL

#define APPTAINER_PREFIX "APPTAINERENV_"
#define BRIDGE_VARIABLE "SMOE_BRIDGE_ARGS"

struct request task_job_request(const struct frozen *frozen, const char *const *environment)
{
	struct node_facts facts = { .submitted = frozen->gpus_per_node,
				    .environment = environment };

	return (struct request){ .nodes = number_or(environ_get(environment, "SLURM_JOB_NUM_NODES"),
						    1, LIMIT_GPUS, frozen->nodes),
				 .gpus_per_node = request_gpus_per_node(facts) };
}

static void set_size(struct arena *arena, struct variables *variables, const char *name, long size)
{
	variables_set(arena, variables, name, size ? text_format(arena, "%ld", size) : "");
}

static void set_words(struct arena *arena, struct variables *variables, const char *name,
		      struct words words)
{
	variables_set(arena, variables, name, flags_as_text(arena, &words));
}

struct variables task_plan_variables(struct arena *arena, const struct plan *plan,
				     const struct env *env)
{
	const char *layout = recipe_text(plan->recipe, KEY_LAYOUT);
	struct variables variables = { 0 };

	for (size_t i = 0; i < env->count; i++)
		variables_set(arena, &variables, env->items[i].name, env->items[i].value);
	if (plan->recipe->scope == SCOPE_SCRIPT)
		return variables;
	variables_set(arena, &variables, "SMOE_RECIPE", recipe_label(plan->recipe));
	set_size(arena, &variables, "SMOE_TP", plan_known_size(plan, KEY_TP));
	set_size(arena, &variables, "SMOE_PP", plan_known_size(plan, KEY_PP));
	set_size(arena, &variables, "SMOE_CP", plan_known_size(plan, KEY_CP));
	set_size(arena, &variables, "SMOE_EP", plan_known_size(plan, KEY_EP));
	set_size(arena, &variables, "SMOE_ETP", plan_known_size(plan, KEY_ETP));
	set_size(arena, &variables, "SMOE_DP", plan_without_guesses(*plan).dp);
	variables_set(arena, &variables, "SMOE_PP_LAYOUT", text_or_else(layout, ""));
	variables_set(arena, &variables, "SMOE_CPUS", NULL);
	/* A script passes its own flags, and would get ours too if it expands these variables. */
	if (recipe_is_scripts(plan->recipe))
		return variables;
	set_words(arena, &variables, "SMOE_MEGATRON_ARGS", flags_write_megatron(arena, plan));
	set_words(arena, &variables, "SMOE_MODEL_ARGS", flags_write_model(arena, plan));
	set_words(arena, &variables, BRIDGE_VARIABLE, flags_write_bridge(arena, plan));
	return variables;
}

long task_master_port(unsigned long job_id, unsigned long step_id)
{
	return (long)(FIRST_PORT + (job_id * PORTS_PER_JOB + step_id) % PORTS);
}

const char *task_master_port_code(struct arena *arena)
{
	return text_format(arena, "$((%lu + (SLURM_JOB_ID * %lu + SLURM_STEP_ID) %% %lu))",
			   FIRST_PORT, PORTS_PER_JOB, PORTS);
}

static const char *first_host(struct arena *arena, const char *list)
{
	struct words hosts = { 0 };
	struct error error;

	if (!list || !hosts_expand(arena, list, &hosts, &error))
		return "localhost";
	return hosts.items[0];
}

const char *task_rank_prefix(const struct recipe *recipe)
{
	return recipe_off(recipe, KEY_RANK_VARIABLES) ? "SMOE_" : "";
}

const char *task_rank_name(struct arena *arena, const struct recipe *recipe, const char *name)
{
	return text_format(arena, "%s%s", task_rank_prefix(recipe), name);
}

struct ranker {
	struct arena *arena;
	const struct recipe *recipe;
	const struct saved_env *saved;
	struct variables *variables;
};

/* With `replace`, the job's own value is known to be left over from something else. */
static void put(const struct ranker *ranker, const char *plain_name, const char *value,
		bool replace)
{
	const char *name = task_rank_name(ranker->arena, ranker->recipe, plain_name);
	const char *users = saved_env_user_value(ranker->saved, name);

	if (variables_value(ranker->variables, name) ||
	    words_contain(&ranker->recipe->left_alone, name) ||
	    (users && recipe_is_scripts(ranker->recipe)))
		return;
	if (users && *users && !replace)
		value = users;
	variables_set(ranker->arena, ranker->variables, name, value);
}

static void put_number(const struct ranker *ranker, const char *name, long number, bool replace)
{
	put(ranker, name, text_format(ranker->arena, "%ld", number), replace);
}

void task_add_rank_variables(struct arena *arena, const struct recipe *recipe,
			     const struct task *task, const struct saved_env *saved,
			     struct variables *variables)
{
	const struct ranker ranker = { arena, recipe, saved, variables };
	/* A RANK that all tasks inherit is stale, and so are WORLD_SIZE and LOCAL_RANK. */
	bool stale = task->ranks > 1 &&
		     saved_env_user_value(saved, task_rank_name(arena, recipe, "RANK"));

	if (task->kind == STEP_HELPER)
		return;
	const char *master = task->master;
	if (!master)
		master = first_host(arena, task->node_list);
	put(&ranker, "MASTER_ADDR", master, false);
	put_number(&ranker, "MASTER_PORT", task_master_port(task->job_id, task->step_id), false);
	if (task->ranks == task->nodes)
		put_number(&ranker, "NODE_RANK", task->rank, task->nodes > 1);
	if (task->kind == STEP_LAUNCHER)
		return;
	put_number(&ranker, "RANK", task->rank, stale);
	put_number(&ranker, "WORLD_SIZE", task->ranks, stale);
	put_number(&ranker, "LOCAL_RANK", task->local_rank, stale);
	variables_set(arena, variables, "SMOE_CPUS", task->cpus);
}

void task_add_apptainer_variables(struct arena *arena, const struct env *env,
				  const struct saved_env *saved, struct variables *variables)
{
	for (size_t i = 0, count = variables->count; i < count; i++) {
		struct variable variable = variables->items[i];
		const struct env_variable *tuned = env_find(env, variable.name);
		const char *name = text_format(arena, APPTAINER_PREFIX "%s", variable.name);

		/* Hydra needs quotes round a layout, and takes either kind. */
		if (text_equal(variable.name, BRIDGE_VARIABLE) && variable.value)
			variable.value = text_replace(arena, variable.value, "\"", "'");
		/* Apptainer passes these values through a shell, so only plain text is safe. */
		if (!variable.value || strpbrk(variable.value, "$`\"\\") ||
		    text_after(variable.name, APPTAINER_PREFIX) || variables_find(variables, name))
			continue;
		if (!saved_env_user_value(saved, name) || (tuned && tuned->source == FROM_LOCKED))
			variables_set(arena, variables, name, variable.value);
	}
}
