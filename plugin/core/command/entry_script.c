#include "core/command/entry_script.h"

#include <fnmatch.h>
#include <string.h>

#include "core/base/file.h"
#include "core/command/program.h"
#include "core/flags/flag.h"

#define STOCK_SCRIPTS "pretrain_gpt.py,pretrain_hybrid.py,pretrain_mamba.py"

static bool names(const struct words *command, const char *variable)
{
	for (size_t i = 0; i < command->count; i++)
		if (command->items[i][0] == '$' && strstr(command->items[i], variable))
			return true;
	return false;
}

/* The first Python file that is no flag's value, else `command->count`. */
static size_t python_script(const struct words *command)
{
	size_t at = 0;

	while (at < command->count && flag_find(command->items[at], NULL) == FLAG_COUNT &&
	       (!text_ends_with(command->items[at], ".py") || command->items[at][0] == '-'))
		at++;
	return at < command->count && command->items[at][0] != '-' ? at : command->count;
}

static bool is_stock(const struct words *command)
{
	size_t script = python_script(command);

	return script < command->count &&
	       comma_list_has(STOCK_SCRIPTS, path_base(command->items[script]));
}

bool entry_script_is_other(const struct words *command, const struct flags *flags)
{
	return !is_stock(command) &&
	       (names(command, "SMOE_BRIDGE_ARGS") || !front_end_is_megatron(flags->front_end));
}

/* The name of the Python script, or else of the program. */
static const char *script_name(const struct words *command)
{
	size_t script = python_script(command);

	return path_base(command->items[script < command->count ? script : 0]);
}

bool entry_script_is_auxiliary(const struct words *command)
{
	static const char *const parts[] = { "eval",	"convert", "export",	"import",
					     "reshard", "merge",   "generat",	"infer",
					     "serve",	"tokeniz", "preprocess" };
	const char *name = script_name(command);

	if (*name == '-' || *name == '$' || strstr(name, "pretrain"))
		return false;
	for (size_t i = 0; i < COUNT_OF(parts); i++)
		if (strstr(name, parts[i]))
			return true;
	return false;
}

bool entry_script_trains(const struct words *command, const struct flags *flags, bool launches,
			 bool sized)
{
	if (entry_script_is_auxiliary(command))
		return false;
	if (sized || program_kind_of(script_name(command)) == PROGRAM_TRAINER ||
	    names(command, "SMOE_MEGATRON_ARGS") || entry_script_is_other(command, flags))
		return true;
	if (arguments_get(&flags->arguments, FLAG_micro_batch_size) &&
	    (arguments_get(&flags->arguments, FLAG_train_iters) ||
	     arguments_get(&flags->arguments, FLAG_train_samples)))
		return true;
	return launches && words_contain(command, "--no-python") &&
	       python_script(command) == command->count;
}

bool entry_script_is_one_rank(const struct words *command)
{
	size_t program = program_find(command).word;
	const char *name = path_base(command->items[program]);

	/* A variable before the script may hold torchrun. */
	for (size_t i = 0; i < program; i++)
		if (command->items[i][0] == '$')
			return false;
	return fnmatch("pretrain_*.py", name, 0) == 0 ||
	       comma_list_has("run_script.py,run_recipe.py", name);
}

/* Any trainer may have a --hidden-size or a --batch-size, but few spell these as Megatron does. */
static bool states_parallelism(const struct flags *flags)
{
	for (enum key_id id = 0; flags->megatron && id < KEY_COUNT; id++)
		if (keys[id].section == SECTION_PARALLEL && flags->stated_by[id])
			return true;
	return false;
}

static size_t first_argument(const struct words *command)
{
	size_t at = python_script(command);

	if (at < command->count)
		return at + 1;
	for (at = 0; at < command->count && flag_find(command->items[at], NULL) == FLAG_COUNT &&
		     !strstr(command->items[at], "SMOE_M");)
		at++;
	return at;
}

bool entry_script_find(struct arena *arena, const struct words *command, const struct flags *flags,
		       struct command_start *start)
{
	bool bare = command->items[0][0] == '-' || text_after(command->items[0], "$SMOE_M");
	size_t first = bare ? 0 : first_argument(command);

	start->arguments = (struct words){ command->items + first, command->count - first };
	start->entry = ENTRY_OWN;
	if (bare || is_stock(command))
		start->entry = bare ? ENTRY_UNSAID : ENTRY_STOCK;
	start->wrapped = !bare && python_script(command) == command->count &&
			 !words_contain(command, "-m") &&
			 program_kind_of(command->items[0]) == PROGRAM_SPAWNER;
	if (entry_script_is_other(command, flags))
		return false;
	return start->entry != ENTRY_OWN || names(command, "SMOE_MEGATRON_ARGS") ||
	       states_parallelism(flags) || flag_rules_is_whole(arena, &start->arguments);
}
