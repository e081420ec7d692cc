#include "spank/options.h"

#include <stdlib.h>

#include "core/base/text.h"
#include "core/env/sbatch_variables.h"

#define ENV_PREFIX "SLURM_SPANK_"

enum option {
#define OPTION(id, ...) OPTION_##id,
#include "spank/options.def"
#undef OPTION
	OPTION_COUNT
};

static struct plugin *receiver;

/* The values of sbatch's two variables; NULL if unset or empty. */
static struct {
	const char *recipe;
	const char *set;
} adopted;

/* Only stores the text: options that follow are not known yet, and on a node this runs as root. */
static int receive(int option, const char *argument, int remote)
{
	struct arena *arena = &receiver->arena;
	struct choices *choices = &receiver->choices;

	if (remote)
		return 0;
	if (!argument)
		argument = "";
	argument = arena_strdup(arena, argument);
	if (option == OPTION_RECIPE)
		choices->recipe = argument;
	else if (option == OPTION_BIND)
		choices->bind = argument;
	else if (option == OPTION_REHEARSE)
		choices->rehearse = argument;
	else if (option == OPTION_SKIP)
		words_add(arena, &choices->skips, argument);
	else if (option == OPTION_SET)
		words_add(arena, &choices->sets, argument);
	else
		words_add(arena, &choices->sets, "deterministic=yes");
	return 0;
}

/* Slurm wants these writable. */
static struct {
	char name[24];
	char argument[24];
	char help[96];
} options[OPTION_COUNT] = {
#define OPTION(id, name, argument, help, manual) { name, argument, "[smoe] " help },
#include "spank/options.def"
#undef OPTION
};

void options_register(spank_t spank, struct plugin *plugin)
{
	spank_context_t context = spank_context();

	if (context != S_CTX_LOCAL && context != S_CTX_ALLOCATOR && context != S_CTX_REMOTE)
		return;
	receiver = plugin;
	for (int i = 0; i < OPTION_COUNT; i++) {
		struct spank_option option = { .name = options[i].name,
					       .usage = options[i].help,
					       .has_arg = options[i].argument[0] != '\0',
					       .val = i,
					       .cb = receive };

		if (option.has_arg)
			option.arginfo = options[i].argument;
		spank_option_register(spank, &option);
	}
}

bool options_given(const struct choices *choices)
{
	return choices->recipe || choices->bind || choices->sets.count || choices->skips.count;
}

/* Slurm passes an option on to the job under this name, and reads it back with ENV_PREFIX. */
static const char *job_variable(struct arena *arena, enum option option)
{
	return text_format(arena, "_SLURM_SPANK_OPTION_smoe_moe_%s",
			   text_after(options[option].name, "moe-"));
}

static const char *client_variable(struct arena *arena, enum option option)
{
	return text_format(arena, ENV_PREFIX "%s", job_variable(arena, option));
}

static void forget(struct arena *arena, enum option option)
{
	unsetenv(client_variable(arena, option));
	unsetenv(job_variable(arena, option));
}

static void withdraw(spank_t spank, struct arena *arena, enum option option)
{
	forget(arena, option);
	spank_job_control_unsetenv(spank, job_variable(arena, option));
}

void options_forget_inherited(void)
{
	struct arena scratch = { 0 };

	for (enum option option = 0; option < OPTION_COUNT; option++)
		forget(&scratch, option);
	arena_release(&scratch);
}

/*
 * sbatch reads the variable that Slurm has for each SPANK option after the #SBATCH lines and before
 * the command line. Ours is taken out of the environment, or it would reach the job and give its
 * recipe to every job that this one submits.
 */
static const char *adopt(struct arena *arena, const char *name, enum option option)
{
	const char *value = getenv(name);

	if (!value || !*value)
		return NULL;
	const char *kept = arena_strdup(arena, value);
	setenv(client_variable(arena, option), kept, 1);
	unsetenv(name);
	return kept;
}

void options_adopt_variables(struct plugin *plugin)
{
	adopted.recipe = adopt(&plugin->arena, SBATCH_RECIPE_VARIABLE, OPTION_RECIPE);
	adopted.set = adopt(&plugin->arena, SBATCH_SET_VARIABLE, OPTION_SET);
}

void options_withdraw(spank_t spank, struct arena *arena)
{
	for (enum option option = 0; option < OPTION_COUNT; option++)
		withdraw(spank, arena, option);
}

struct words options_settle_variables(spank_t spank, struct plugin *plugin)
{
	struct arena *arena = &plugin->arena;
	struct choices *choices = &plugin->choices;
	struct words names = { 0 };

	if (choices->recipe && !text_equal(choices->recipe, "none")) {
		if (text_equal(choices->recipe, adopted.recipe))
			words_add(arena, &names, SBATCH_RECIPE_VARIABLE);
		if (adopted.set)
			words_add(arena, &names, SBATCH_SET_VARIABLE);
	} else if (adopted.set) {
		words_remove(&choices->sets, adopted.set);
		withdraw(spank, arena, OPTION_SET);
	}
	return names;
}
