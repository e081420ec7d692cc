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

struct variables task_plan_variables(struct arena *arena, const struct plan *plan,
				     const struct env *env)
{
	struct words flags = flags_write_megatron(arena, plan);
	struct words model = flags_write_model(arena, plan);
	struct words overrides = flags_write_bridge(arena, plan);
	const char *layout = recipe_text(plan->recipe, KEY_LAYOUT);
	struct variables variables = { 0 };

	for (size_t i = 0; i < env->count; i++)
		variables_set(arena, &variables, env->items[i].name, env->items[i].value);
	variables_set(arena, &variables, "SMOE_RECIPE", recipe_label(plan->recipe));
	variables_set_number(arena, &variables, "SMOE_TP", plan->tp);
	variables_set_number(arena, &variables, "SMOE_PP", plan->pp);
	variables_set_number(arena, &variables, "SMOE_CP", plan->cp);
	variables_set_number(arena, &variables, "SMOE_EP", plan->ep);
	variables_set_number(arena, &variables, "SMOE_ETP", plan->etp);
	variables_set(arena, &variables, "SMOE_DP",
		      plan->dp ? text_format(arena, "%ld", plan->dp) : "");
	variables_set(arena, &variables, "SMOE_PP_LAYOUT", layout ? layout : "");
	variables_set(arena, &variables, "SMOE_MEGATRON_ARGS", words_join(arena, &flags, " "));
	variables_set(arena, &variables, "SMOE_MODEL_ARGS", words_join(arena, &model, " "));
	variables_set(arena, &variables, BRIDGE_VARIABLE, words_join(arena, &overrides, " "));
	variables_set(arena, &variables, "SMOE_CPUS", NULL);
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

	return list && hosts_expand(arena, list, &hosts, &error) ? hosts.items[0] : "localhost";
}

static void put_unless_given(struct arena *arena, struct variables *variables,
			     const struct saved_env *saved, const char *name, const char *value)
{
	const struct variable *planned = variables_find(variables, name);
	const char *users = saved_env_user_value(saved, name);

	if (!planned || !planned->value)
		variables_set(arena, variables, name, users && *users ? users : value);
}

const char *task_rank_prefix(const struct recipe *recipe)
{
	return recipe_off(recipe, KEY_RANK_VARIABLES) ? "SMOE_" : "";
}

const char *task_rank_name(struct arena *arena, const struct recipe *recipe, const char *name)
{
	return text_format(arena, "%s%s", task_rank_prefix(recipe), name);
}

void task_add_rank_variables(struct arena *arena, const struct recipe *recipe,
			     const struct task *task, const struct saved_env *saved,
			     struct variables *variables)
{
	if (task->kind == STEP_HELPER)
		return;
	const char *master = task->master ? task->master : first_host(arena, task->node_list);
	put_unless_given(arena, variables, saved, task_rank_name(arena, recipe, "MASTER_ADDR"),
			 master);
	put_unless_given(arena, variables, saved, task_rank_name(arena, recipe, "MASTER_PORT"),
			 text_format(arena, "%ld", task_master_port(task->job_id, task->step_id)));
	if (task->ranks == task->nodes)
		variables_set_number(arena, variables, task_rank_name(arena, recipe, "NODE_RANK"),
				     task->rank);
	if (task->kind == STEP_LAUNCHER)
		return;
	variables_set_number(arena, variables, task_rank_name(arena, recipe, "RANK"), task->rank);
	variables_set_number(arena, variables, task_rank_name(arena, recipe, "WORLD_SIZE"),
			     task->ranks);
	variables_set_number(arena, variables, task_rank_name(arena, recipe, "LOCAL_RANK"),
			     task->local_rank);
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
		/* Apptainer has a shell evaluate these values, so only plain text may go this way.
		 */
		if (!variable.value || strpbrk(variable.value, "$`\"\\") ||
		    text_after(variable.name, APPTAINER_PREFIX) || variables_find(variables, name))
			continue;
		if (!saved_env_user_value(saved, name) || (tuned && tuned->source == FROM_LOCKED))
			variables_set(arena, variables, name, variable.value);
	}
}
