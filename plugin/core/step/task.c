#include "core/step/task.h"

#include <string.h>

/* Below Linux's ephemeral ports. Up to 131 steps each, in 129 jobs in a row, never share one. */
#define FIRST_PORT 15000UL
#define PORTS 17000UL
#define PORTS_PER_JOB 131UL

static void put(struct arena *arena, struct variables *variables, const char *name,
		const char *value)
{
	variables_put(arena, variables, (struct variable){ name, value, NULL });
}

static void put_number(struct arena *arena, struct variables *variables, const char *name,
		       long number)
{
	put(arena, variables, name, text_format(arena, "%ld", number));
}

struct variables task_plan_variables(struct arena *arena, const struct plan *plan,
				     const struct env *env)
{
	struct words flags = flags_write_megatron(arena, plan);
	const char *layout = recipe_text(plan->recipe, KEY_LAYOUT);
	struct variables variables = { 0 };

	for (size_t i = 0; i < env->count; i++)
		put(arena, &variables, env->items[i].name, env->items[i].value);
	put(arena, &variables, "SMOE_RECIPE", recipe_label(plan->recipe));
	put_number(arena, &variables, "SMOE_TP", plan->tp);
	put_number(arena, &variables, "SMOE_PP", plan->pp);
	put_number(arena, &variables, "SMOE_CP", plan->cp);
	put_number(arena, &variables, "SMOE_EP", plan->ep);
	put_number(arena, &variables, "SMOE_ETP", plan->etp);
	put(arena, &variables, "SMOE_DP", plan->dp ? text_format(arena, "%ld", plan->dp) : "");
	put(arena, &variables, "SMOE_PP_LAYOUT", layout ? layout : "");
	put(arena, &variables, "SMOE_MEGATRON_ARGS", words_join(arena, &flags, " "));
	put(arena, &variables, "SMOE_CPUS", NULL);
	return variables;
}

long task_master_port(unsigned long job_id, unsigned long step_id)
{
	return (long)(FIRST_PORT + (job_id * PORTS_PER_JOB + step_id) % PORTS);
}

/* Every task needs this one name, so the rest of the list is not expanded. */
static const char *first_host(struct arena *arena, const char *list)
{
	struct text name = { .arena = arena };

	for (const char *at = list; *at && *at != ',';) {
		bool range = *at == '[';
		size_t length = strcspn(at + range, range ? "-,]" : "[,");

		text_append(&name, at + range, length);
		at += range ? strcspn(at, "]") : length;
		at += range && *at;
	}
	return text_string(&name);
}

static void put_unless_given(struct arena *arena, struct variables *variables,
			     const struct ledger *ledger, const char *name, const char *value)
{
	const struct variable *planned = variables_find(variables, name);
	const char *users = ledger_user_value(ledger, name);

	if (!planned || !planned->value)
		put(arena, variables, name, users && *users ? users : value);
}

void task_add_rank_variables(struct arena *arena, const struct task *task,
			     const struct ledger *ledger, struct variables *variables)
{
	if (task->kind == STEP_HELPER)
		return;
	put_unless_given(arena, variables, ledger, "MASTER_ADDR",
			 task->node_list ? first_host(arena, task->node_list) : "localhost");
	put_unless_given(arena, variables, ledger, "MASTER_PORT",
			 text_format(arena, "%ld", task_master_port(task->job_id, task->step_id)));
	if (task->ranks == task->nodes)
		put_number(arena, variables, "NODE_RANK", task->rank);
	if (task->kind != STEP_RANKS)
		return;
	put_number(arena, variables, "RANK", task->rank);
	put_number(arena, variables, "WORLD_SIZE", task->ranks);
	put_number(arena, variables, "LOCAL_RANK", task->local_rank);
	put(arena, variables, "SMOE_CPUS", task->cpus);
}

static const char *changed_variables(struct arena *arena, const struct env *env)
{
	struct text text = { .arena = arena };

	for (size_t i = 0; i < env->count; i++) {
		const struct env_variable *variable = &env->items[i];

		if (text_equal(variable->value, variable->tuned))
			continue;
		text_separate(&text, ", ");
		text_add(&text, "%s%s%s (%s)", variable->name, variable->value ? "=" : " unset",
			 variable->value ? text_shell_word(arena, variable->value) : "",
			 env_source_names[variable->source]);
	}
	return text.length ? text.data : "none";
}

struct words task_record(struct arena *arena, const struct frozen *frozen, const struct plan *plan,
			 const struct env *env, const struct racks *racks)
{
	const struct recipe *recipe = frozen->recipe;
	struct text first = { .arena = arena };
	struct words lines = { 0 };

	text_add(&first, "version " PACKAGE_VERSION ", recipe %s (%s), digest %s",
		 recipe_label(recipe), origin_names[recipe->origin], frozen->digest);
	if (recipe->overrides.count)
		text_add(&first, ", set %s",
			 text_shell_word(arena, words_join(arena, &recipe->overrides, ",")));
	if (recipe->skips.count)
		text_add(&first, ", skip %s", words_join(arena, &recipe->skips, ","));
	words_add(arena, &lines, first.data);
	words_add(arena, &lines,
		  text_format(arena, "layout: %ld GPU%s, %s", plan->gpus,
			      plan->gpus == 1 ? "" : "s", plan_describe(arena, plan)));
	words_add(arena, &lines,
		  text_format(arena, "variables that differ from the recipe: %s",
			      changed_variables(arena, env)));
	if (racks)
		words_add(arena, &lines,
			  text_format(arena, "racks: %s", racks_describe(arena, racks)));
	for (size_t i = 0; i < lines.count; i++)
		lines.items[i] = text_printable(arena, lines.items[i]);
	return lines;
}
