#include "core/command/command_rules.h"

#include <string.h>

#include "core/base/limits.h"
#include "core/recipe/recipe_args.h"
#include "core/rules/env_rules.h"
#include "core/rules/operand.h"
#include "core/rules/plan_rules.h"

/* Each copies the plan's flags. */
#define MAX_EXPANSIONS 4

bool command_rules_read(const char *variable)
{
	static const char *const prefixes[] = {
		"CUDA_",    "CUBLAS_", "NCCL_",	  "NVTE_",
		"PYTORCH_", "MAMBA_",  "CAUSAL_", "NUM_OF_HYBRID_"
	};

	for (size_t i = 0; i < COUNT_OF(prefixes); i++)
		if (text_after(variable, prefixes[i]))
			return true;
	return false;
}

static bool is_variable(const char *word, const char *name)
{
	const char *braced = text_after(word, "${");
	const char *rest = *word == '$' ? text_after(braced ? braced : word + 1, name) : NULL;

	return text_equal(rest, braced ? "}" : "");
}

bool command_holds_plan(const struct invocation *invocation)
{
	for (size_t i = 0; i < invocation->start_count; i++)
		for (size_t j = 0; j < invocation->starts[i].arguments.count; j++)
			if (is_variable(invocation->starts[i].arguments.items[j],
					"SMOE_MEGATRON_ARGS"))
				return true;
	return false;
}

static void put(struct arena *arena, struct env *env, struct env_variable variable, bool replace)
{
	const struct env_variable *known = env_find(env, variable.name);

	if (known && replace)
		env->items[known - env->items] = variable;
	else if (!known && env->count < 2 * (size_t)LIMIT_VARIABLES)
		APPEND(arena, env->items, env->count, variable);
}

static void put_all(struct arena *arena, struct env *env, const struct variables *variables,
		    enum env_source source)
{
	for (size_t i = 0; i < variables->count; i++)
		put(arena, env,
		    (struct env_variable){ .name = variables->items[i].name,
					   .value = variables->items[i].value,
					   .source = source },
		    true);
}

struct env command_setting_env(struct arena *arena, const struct command_setting *setting)
{
	struct env env = { 0 };

	for (size_t i = 0; setting->env && i < setting->env->count; i++)
		APPEND(arena, env.items, env.count, setting->env->items[i]);
	for (const char *const *entry = setting->environment; entry && *entry; entry++) {
		const char *value = strchr(*entry, '=');

		if (value && command_rules_read(*entry))
			put(arena, &env,
			    (struct env_variable){
				    .name = arena_strndup(arena, *entry, (size_t)(value - *entry)),
				    .value = value + 1,
				    .source = FROM_USER },
			    false);
	}
	if (!setting->env) {
		put_all(arena, &env, &setting->plan->recipe->env, FROM_RECIPE);
		put_all(arena, &env, &setting->plan->recipe->set_env, FROM_OVERRIDE);
	}
	return env;
}

/* A variable that no flag takes as its one value may hold any flags. */
static bool is_open(struct arena *arena, const struct words *words)
{
	struct arguments arguments = arguments_parse(arena, words, NEWEST_RELEASE);

	for (size_t at = 0; at < arguments.count; at++) {
		const struct argument *argument = &arguments.items[at];

		if (argument->spelling && word_is_unexpanded(argument->spelling))
			return true;
		for (size_t i = 0; i < argument->values.count; i++) {
			const char *value = argument->values.items[i];
			bool is_value = argument->id != FLAG_COUNT && !i &&
					!strcasestr(value, "ARGS") && !strchr(value, '@');

			if (word_is_unexpanded(value) && !is_value && !argument->attached)
				return true;
		}
	}
	return false;
}

bool command_is_whole(struct arena *arena, const struct invocation *invocation)
{
	const struct command_start *start = invocation->starts;

	return invocation->start_count && !start->wrapped && !is_open(arena, &start->arguments) &&
	       flag_rules_is_whole(arena, &start->arguments);
}

static bool hides_a_value(const struct words *words)
{
	for (size_t i = 1; i < words->count; i++) {
		enum flag_id id = flag_find(words->items[i - 1], NULL);
		bool is_path = id != FLAG_COUNT && flag_table[id].form.kind == KIND_TEXT &&
			       !*form_choices(&flag_table[id].form) &&
			       !strstr(flag_table[id].name, "lay");

		if (word_is_unexpanded(words->items[i]) && !is_path)
			return true;
	}
	return false;
}

enum extent command_extent(struct arena *arena, enum entry_script entry, const struct words *words)
{
	if (is_open(arena, words))
		return EXTENT_OPEN;
	if (!flag_rules_is_whole(arena, words))
		return EXTENT_RECIPE;
	return entry == ENTRY_OWN || hides_a_value(words) ? EXTENT_LIKELY : EXTENT_WHOLE;
}

bool command_expand_plan(struct arena *arena, const struct words *words, const struct plan *plan,
			 struct words *expanded)
{
	int expansions = 0;

	for (size_t i = 0; i < words->count; i++) {
		const char *word = words->items[i];
		bool is_model = is_variable(word, "SMOE_MODEL_ARGS");

		if ((is_model || is_variable(word, "SMOE_MEGATRON_ARGS")) &&
		    expansions++ < MAX_EXPANSIONS)
			words_add_all(arena, expanded,
				      is_model ? flags_write_model(arena, plan)
					       : flags_write_megatron(arena, plan));
		else
			words_add(arena, expanded, word);
	}
	return expansions > 0;
}

/* Fills in the words, and returns whether any came from the plan. */
static bool expand(struct arena *arena, const struct command_start *command,
		   const struct command_setting *setting, struct trainer_start *start)
{
	struct words model = flags_write_model(arena, setting->plan);
	struct words rest = flags_write_megatron(arena, setting->plan);

	words_add_all(arena, &start->planned, model);
	words_add_all(arena, &start->planned, rest);
	/* A few bare flags beside a recipe are meant to be added to it. */
	if (command->entry == ENTRY_UNSAID && !flag_rules_is_whole(arena, &command->arguments)) {
		start->words = words_copy(arena, &start->planned);
		start->first_own = start->words.count;
	}
	return command_expand_plan(arena, &command->arguments, setting->plan, &start->words) ||
	       start->first_own;
}

/* Each flag once and under its own name, which is how a recipe's are looked up. */
static void keep_flags(struct arena *arena, const struct flags *flags)
{
	struct words words = { 0 };

	for (enum flag_id id = 0; id < FLAG_COUNT; id++) {
		const char *value = arguments_value(&flags->arguments, id);

		if (value)
			words_add(arena, &words, flag_table[id].name);
		if (value && *value && !strchr(value, ' '))
			words_add(arena, &words, value);
	}
	for (size_t i = 0; i < flags->arguments.count; i++)
		if (flags->arguments.items[i].id == FLAG_COUNT &&
		    flags->arguments.items[i].spelling)
			words_add(arena, &words, flags->arguments.items[i].spelling);
	recipe_put_args(arena, flags->recipe, KEY_ARGS, &words);
}

static struct plan plan_of(struct arena *arena, const struct command_start *command,
			   const struct words *words, const struct plan *job, bool sized)
{
	/* No flag says these. */
	static const enum key_id inherited[] = { KEY_GPU_MEMORY, KEY_FROZEN_WEIGHTS };
	struct flags flags = flags_read(arena, words);

	flags_assume_defaults(arena, &flags);
	keep_flags(arena, &flags);
	flags.recipe->skips = job->recipe->skips;
	flags.recipe->extent =
		command->wrapped ? EXTENT_OPEN : command_extent(arena, command->entry, words);
	for (size_t i = 0; i < COUNT_OF(inherited); i++)
		flags.recipe->values[inherited[i]] = job->recipe->values[inherited[i]];
	struct plan plan =
		plan_resolve(flags.recipe, job->gpu, sized ? job->gpus : 0, job->gpus_per_node);
	plan.release = job->release;
	return plan;
}

bool command_whole_plan(struct arena *arena, const struct invocation *invocation,
			const struct plan *job, struct plan *plan)
{
	const struct command_setting setting = { .plan = job };
	struct trainer_start start = { 0 };

	if (!invocation->start_count || invocation->resized)
		return false;
	expand(arena, invocation->starts, &setting, &start);
	*plan = plan_of(arena, invocation->starts, &start.words, job, true);
	return plan->recipe->extent >= EXTENT_LIKELY && plan_has(plan, KEY_HIDDEN) && plan->layers;
}

bool command_known_plan(struct arena *arena, const struct invocation *invocation, size_t index,
			const struct plan *job, struct plan *plan)
{
	static const enum flag_id elsewhere[] = { FLAG_yaml_cfg,
						  FLAG_use_mp_args_from_checkpoint_args };
	struct invocation one = { .starts = invocation->starts + index, .start_count = 1 };
	struct words words = { 0 };

	if (index >= invocation->start_count || !command_whole_plan(arena, &one, job, plan))
		return false;
	command_expand_plan(arena, &one.starts->arguments, job, &words);
	struct flags flags = flags_read(arena, &words);
	for (enum key_id id = 0; id < KEY_COUNT; id++)
		if (flags.unreadable[id] && keys[id].section != SECTION_BATCH)
			return false;
	for (size_t i = 0; i < COUNT_OF(elsewhere); i++)
		if (arguments_get(&flags.arguments, elsewhere[i]))
			return false;
	return true;
}

/* A whole command can make certain what the plan's memory only made likely. */
static bool is_news(const struct findings *findings, const struct finding *found)
{
	for (size_t i = 0; i < findings->count; i++) {
		const struct finding *known = &findings->items[i];

		if (known->severity != SEVERITY_NOTE && text_equal(known->rule, found->rule) &&
		    !(finding_is(known, RULE_MEMORY_FLOOR_LIKELY) && found->row != known->row))
			return false;
	}
	return true;
}

static bool is_not_about_memory(const struct finding *finding)
{
	return !finding_is_memory_floor(finding);
}

/* The rules about keys and variables, where the words may ask for more than the job's plan does. */
static void judge_as_plan(const struct trainer_start *start, const struct command_setting *setting,
			  bool expanded, struct findings *findings)
{
	struct findings own = findings_like(findings);

	if (!setting->alone && !hides_a_value(&start->words))
		rules_apply(start->plan, &own);
	/* command_compare() has judged a layout of the command's own, but not by all its flags. */
	if (!expanded)
		findings_drop(&own, is_not_about_memory);
	env_judge(start->plan, start->env, &own);
	for (size_t i = 0; i < own.count; i++) {
		struct finding *found = &own.items[i];
		const char *value = found->variable ? env_value(start->env, found->variable) : "";

		if (found->severity != SEVERITY_ERROR && (setting->env || !found->variable))
			continue;
		/* That is about where ranks are placed, which a command alone does not settle. */
		if (setting->alone && finding_is(found, RULE_ENV_HYBRIDEP_DOMAIN))
			found->severity = SEVERITY_WARNING;
		if (value ? word_is_unexpanded(value) : !start->env_is_final)
			found->severity = SEVERITY_WARNING;
		if (is_news(findings, found))
			findings_append(findings, *found);
	}
}

/* The command's step will get the variables that it needs, in place of the plan's. */
static void retune(struct arena *arena, const struct invocation *invocation, size_t index,
		   const struct plan *planned, struct env *env)
{
	struct plan own;

	if (!command_known_plan(arena, invocation, index, planned, &own))
		return;
	struct variables changes = env_retune(arena, planned, &own);
	for (size_t i = 0; i < changes.count; i++) {
		const struct variable *change = &changes.items[i];
		const struct env_variable *known = env_find(env, change->name);

		if (!known || known->source <= FROM_RECIPE)
			put(arena, env,
			    (struct env_variable){ .name = change->name, .value = change->value },
			    true);
	}
}

static void judge_start(const struct invocation *invocation, const struct command_start *command,
			const struct command_setting *setting, struct findings *findings)
{
	struct arena *arena = findings->arena;
	struct env env = command_setting_env(arena, setting);
	struct trainer_start start = { .entry = command->entry,
				       .env = &env,
				       .env_is_final = !setting->env && setting->plan->release };
	bool expanded = false;
	size_t first = findings->count;

	if (setting->env && !setting->alone && !recipe_is_scripts(setting->plan->recipe))
		retune(arena, invocation, (size_t)(command - invocation->starts), setting->plan,
		       &env);
	put_all(arena, &env, &command->assignments, FROM_USER);
	if (setting->alone)
		start.words = command->arguments;
	else
		expanded = expand(arena, command, setting, &start);
	start.open = command->wrapped || is_open(arena, &start.words);
	struct plan plan = setting->alone ? *setting->plan
					  : plan_of(arena, command, &start.words, setting->plan,
						    !invocation->resized);
	start.plan = &plan;
	if (!start.open && (start.first_own || flag_rules_is_whole(arena, &start.words)))
		judge_as_plan(&start, setting, expanded, findings);
	flag_rules_judge(&start, findings);
	for (size_t i = first; i < findings->count; i++) {
		struct finding *found = &findings->items[i];

		if (found->severity == SEVERITY_ERROR && (!command->certain || command->wrapped ||
							  (found->variable && command->sourced)))
			found->severity = SEVERITY_WARNING;
	}
}

void command_judge_flags(const struct invocation *invocation, const struct command_setting *setting,
			 struct findings *findings)
{
	for (size_t i = 0; i < invocation->start_count; i++)
		judge_start(invocation, &invocation->starts[i], setting, findings);
}

static bool saves_forced_training(const struct arguments *arguments)
{
	static const enum flag_id data[] = { FLAG_data_path, FLAG_train_data_path,
					     FLAG_data_args_path, FLAG_per_split_data_args_path };
	const char *save = arguments_value(arguments, FLAG_save);
	bool has_data = false;

	if (!arguments_get(arguments, FLAG_moe_router_force_load_balancing) ||
	    !arguments_get(arguments, FLAG_num_experts))
		return false;
	if (arguments_get(arguments, FLAG_mock_data) || arguments_get(arguments, FLAG_skip_train))
		return false;
	for (size_t i = 0; i < COUNT_OF(data); i++)
		has_data |= arguments_get(arguments, data[i]) != NULL;
	return has_data && save && *save;
}

void command_judge_routing(const struct invocation *invocation, const struct plan *plan, bool alone,
			   struct findings *findings)
{
	struct arena *arena = findings->arena;

	for (size_t i = 0; i < invocation->start_count; i++) {
		const struct command_start *command = &invocation->starts[i];
		struct trainer_start start = { 0 };

		if (!command->certain || command->wrapped)
			continue;
		if (alone)
			start.words = command->arguments;
		else
			expand(arena, command, &(struct command_setting){ .plan = plan }, &start);
		struct arguments arguments = arguments_parse(arena, &start.words, NEWEST_RELEASE);
		if (!saves_forced_training(&arguments))
			continue;
		bool planned = !alone && plan_is(plan, KEY_ROUTING, "forced-balance");
		struct finding *finding = findings_add(
			findings, RULE_FORCED_ROUTING_SAVES,
			"forced routing picks experts at random, so the model that this job trains "
			"on real data and saves is useless; to train, %s; to benchmark, drop "
			"--save "
			"or use --mock-data",
			planned ? "set routing=natural" : "drop --moe-router-force-load-balancing");
		if (planned)
			finding->cure = "routing=natural";
		return;
	}
}
