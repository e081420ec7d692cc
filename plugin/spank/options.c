#include <stdlib.h>

#include "core/base/text.h"
#include "spank/plugin.h"

enum option {
	OPTION_RECIPE,
	OPTION_SET,
	OPTION_DETERMINISTIC,
	OPTION_BIND,
	OPTION_SKIP,
	OPTION_COUNT
};

static struct plugin *receiver;

/* Only stores the text: options that follow are not known yet, and on a node this runs as root. */
static int receive(int option, const char *argument, int remote)
{
	struct arena *arena = &receiver->arena;
	struct choices *choices = &receiver->choices;

	if (remote)
		return 0;
	argument = arena_strdup(arena, argument ? argument : "");
	if (option == OPTION_RECIPE)
		choices->recipe = argument;
	else if (option == OPTION_BIND)
		choices->bind = argument;
	else if (option == OPTION_SKIP)
		words_add(arena, &choices->skips, argument);
	else
		words_add(arena, &choices->sets,
			  option == OPTION_SET ? argument : "deterministic=yes");
	return 0;
}

/* Slurm wants these writable. */
static struct {
	char name[24];
	char argument[24];
	char help[96];
} options[OPTION_COUNT] = {
	[OPTION_RECIPE] = { "moe-recipe", "NAME|PATH",
			    "[smoe] check, size and tune the job by this recipe; or none, or "
			    "inherit" },
	[OPTION_SET] = { "moe-set", "KEY=VALUE,...",
			 "[smoe] override keys of the recipe, or env.NAME; repeatable" },
	[OPTION_DETERMINISTIC] = { "moe-deterministic", "",
				   "[smoe] the same as --moe-set=deterministic=yes" },
	[OPTION_BIND] = { "moe-bind", "cores|numa|none",
			  "[smoe] give each rank a share of its GPU's cores, all of them, or any" },
	[OPTION_SKIP] = { "moe-skip", "RULE,...", "[smoe] turn these errors into warnings" },
};

void options_register(spank_t spank, struct plugin *plugin)
{
	spank_context_t context = spank_context();

	if (context != S_CTX_LOCAL && context != S_CTX_ALLOCATOR && context != S_CTX_REMOTE)
		return;
	receiver = plugin;
	for (int i = 0; i < OPTION_COUNT; i++) {
		bool takes_value = options[i].argument[0] != '\0';
		struct spank_option option = { .name = options[i].name,
					       .arginfo = takes_value ? options[i].argument : NULL,
					       .usage = options[i].help,
					       .has_arg = takes_value,
					       .val = i,
					       .cb = receive };
		spank_option_register(spank, &option);
	}
}

bool options_given(const struct choices *choices)
{
	return choices->recipe || choices->bind || choices->sets.count || choices->skips.count;
}

void options_forget_inherited(void)
{
	struct arena scratch = { 0 };

	for (int i = 0; i < OPTION_COUNT; i++) {
		const char *name =
			text_format(&scratch, "SLURM_SPANK__SLURM_SPANK_OPTION_smoe_moe_%s",
				    text_after(options[i].name, "moe-"));
		unsetenv(name);
		unsetenv(text_after(name, "SLURM_SPANK_"));
	}
	arena_release(&scratch);
}
