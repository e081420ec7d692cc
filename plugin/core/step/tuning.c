#include "core/step/tuning.h"

#include "core/base/limits.h"
#include "core/base/number.h"
#include "core/base/text.h"
#include "core/command/entry_script.h"
#include "core/env/saved_env.h"

static bool may_be_set(const struct recipe *recipe, const char *name)
{
	for (const struct derived *row = derived_variables; row->name; row++)
		if (text_equal(row->name, name))
			return true;
	return is_one_of(name, rank_variable_names) || variables_find(&recipe->env, name) ||
	       variable_is_judged(name);
}

void tuning_leave_alone(struct arena *arena, struct recipe *recipe, const struct words *names)
{
	for (size_t i = 0; i < names->count && recipe->left_alone.count < LIMIT_VARIABLES; i++)
		if (may_be_set(recipe, names->items[i]) &&
		    !words_contain(&recipe->left_alone, names->items[i]))
			words_add(arena, &recipe->left_alone, names->items[i]);
}

/* Under a named recipe, ${RANK:-0} is how a script asks its launcher for the rank. */
static void leave_defaults(struct arena *arena, struct recipe *recipe, const struct claims *claims)
{
	struct words names = { 0 };

	for (size_t i = 0; i < claims->defaulted.count; i++)
		if (!is_one_of(claims->defaulted.items[i], rank_variable_names))
			words_add(arena, &names, claims->defaulted.items[i]);
	tuning_leave_alone(arena, recipe, &names);
}

/*
 * Under `script` the batch shell gets no variables from smoe, so each step can see what the script
 * set, but not what it unset. Under a named recipe a step can see what the script unset, but not
 * the defaults that smoe's values kept from applying. So record here what a step cannot see.
 */
void tuning_respect_script(struct arena *arena, struct recipe *recipe, const struct sight *script)
{
	recipe->left_alone = (struct words){ 0 };
	if (recipe_is_scripts(recipe))
		tuning_leave_alone(arena, recipe, &script->claims.unset);
	else
		leave_defaults(arena, recipe, &script->claims);
	tuning_leave_alone(arena, recipe, &script->harmful);
}

/*
 * Reads the plan of the step's first trainer, and adds to `disputed` the variables for which
 * another trainer needs a different value. False if some trainer's flags are not known.
 */
static bool read_trainers(struct arena *arena, const struct sight *sight, const struct plan *job,
			  struct tuning *tuning, struct words *disputed)
{
	const struct invocation *invocation = &sight->invocation;
	const struct run_context context = { job, .has_recipe = !recipe_is_scripts(job->recipe) };
	struct variables first = { 0 };
	bool trains_only_megatron = invocation->trains != RUNS_NEVER &&
				    invocation->starts_megatron && !invocation->other_trainer;

	if (sight->doubtful || sight->unseen || !trains_only_megatron)
		return false;
	for (size_t i = 0; i < invocation->command_count; i++) {
		const struct trainer_command *command = &invocation->commands[i];

		if (command->entry == ENTRY_OTHER)
			continue;
		struct run run = run_from_command(arena, command, &context);
		if (!run_is_known(&run) || entry_script_is_hidden(&command->words))
			return false;
		struct variables other = env_needed(arena, &run.plan);
		if (!tuning->own.recipe) {
			tuning->own = run.plan;
			first = other;
		}
		for (size_t j = 0; j < first.count; j++)
			if (!text_equal(first.items[j].value,
					variables_value(&other, first.items[j].name)))
				words_add(arena, disputed, first.items[j].name);
	}
	/* An invocation keeps only its first few commands, and the trainer may come later. */
	return tuning->own.recipe != NULL;
}

static void retune_named(struct arena *arena, const struct plan *job, struct tuning *tuning)
{
	struct variables changes = env_retune(arena, job, &tuning->own);

	for (size_t i = 0; i < changes.count; i++)
		variables_put(arena, &tuning->recipe->env, changes.items[i]);
}

/* The keys that no flag states, which keep the job's values. */
static bool is_the_jobs(enum key_id id)
{
	return keys[id].section == SECTION_HARDWARE || key_is_a_release(id) ||
	       id == KEY_RANK_VARIABLES || id == KEY_FROZEN_WEIGHTS;
}

/* The flags that no key stands for stay out, since they may hold secrets. */
static void describe_trainer(struct arena *arena, struct tuning *tuning)
{
	struct recipe *recipe = tuning->recipe;

	recipe->scope = SCOPE_TRAINER;
	recipe->own_flags = recipe->left_out = (struct flag_set){ 0 };
	for (enum key_id id = 0; id < KEY_COUNT; id++) {
		bool is_stated = tuning->known && id != KEY_ARGS && id != KEY_MODEL_ARGS;

		if (is_the_jobs(id))
			continue;
		if (is_stated)
			recipe_put(arena, recipe, id, tuning->own.recipe->values[id]);
		else
			recipe_put(arena, recipe, id, (struct value){ 0 });
	}
	if (!tuning->known)
		recipe_leave_sizes_open(arena, recipe);
	else if (tuning->own.gpu)
		recipe->env = env_needed(arena, &tuning->own);
}

struct tuning tuning_for(struct arena *arena, const struct sight *sight, const struct plan *job,
			 const char *const *environment)
{
	struct tuning tuning = { .recipe = recipe_copy(arena, job->recipe) };
	struct saved_env saved = saved_env_read(arena, environment);
	struct recipe *recipe = tuning.recipe;
	struct words disputed = { 0 };

	tuning.known = read_trainers(arena, sight, job, &tuning, &disputed);
	if (!recipe_is_scripts(recipe)) {
		if (tuning.known && !disputed.count)
			retune_named(arena, job, &tuning);
		leave_defaults(arena, recipe, &sight->claims);
	} else {
		recipe->scope = SCOPE_SCRIPT;
		recipe->env = (struct variables){ 0 };
		if (sight->invocation.trains == RUNS_NEVER)
			return tuning;
		describe_trainer(arena, &tuning);
		tuning_leave_alone(arena, recipe, &sight->claims.all);
		tuning_leave_alone(arena, recipe, &disputed);
	}
	tuning_leave_alone(arena, recipe, &saved.unset);
	tuning_leave_alone(arena, recipe, &sight->harmful);
	return tuning;
}

bool tuning_needs_task_per_gpu(const struct sight *sight, const struct words *left_alone,
			       const char *const *environment, long gpus)
{
	static const char *const numbers[] = { "RANK", "LOCAL_RANK", "WORLD_SIZE" };
	const char *world = environ_get(environment, "WORLD_SIZE");

	if (!sight->plain_ranks || environ_get(environment, "RANK"))
		return false;
	if (world)
		return number_or(world, 1, LIMIT_GPUS, 0) == gpus;
	for (size_t i = 0; i < COUNT_OF(numbers); i++)
		if (words_contain(&sight->claims.all, numbers[i]) ||
		    words_contain(left_alone, numbers[i]))
			return false;
	return true;
}
