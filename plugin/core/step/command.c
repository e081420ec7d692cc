#include "core/step/command.h"

#include <fnmatch.h>
#include <string.h>

#include "core/base/file.h"
#include "core/base/limits.h"
#include "core/base/number.h"
#include "core/step/shell.h"

#define SHELLS "sh,bash,dash,zsh,ksh"
#define LAUNCHERS "torchrun,torch.distributed.run,torch.distributed.launch,ft_launcher"
#define HARMLESS "hostname,nvidia-smi,uname,date,mkdir,df,free,lscpu,ibstat"
#define MOST_NESTED_SHELLS 4
#define MOST_RUNS 16

static const char *const trainer_scripts[] = {
	"pretrain*.py",	 "train*.py",	  "finetune*.py",
	"run_script.py", "run_recipe.py", "*_pretrain*.py",
};

/* The command itself, or the commands in the string that it gives to a shell. */
static void flatten(struct arena *arena, struct words command, int depth,
		    struct shell_commands *flat)
{
	bool shell = false;

	for (size_t i = 0; i + 1 < command.count && depth < MOST_NESTED_SHELLS; i++) {
		const char *word = command.items[i];
		struct shell_commands inner = { 0 };

		shell |= comma_list_has(SHELLS, path_base(word));
		if (!shell || word[0] != '-' || word[1] == '-' || !strchr(word, 'c'))
			continue;
		shell_split(arena, command.items[i + 1], &inner);
		for (size_t j = 0; j < inner.count; j++)
			flatten(arena, inner.items[j], depth + 1, flat);
		/* The words after the string may be its "$@"; those before it, a wrapper. */
		shell_add(arena, flat, (struct words){ command.items, i - (i > 0) });
		shell_add(arena, flat,
			  (struct words){ command.items + i + 2, command.count - i - 2 });
		return;
	}
	shell_add(arena, flat, command);
}

/* Whether the command runs a launcher, rather than asking where it is. */
static bool runs_launcher(const struct words *command)
{
	if (comma_list_has("which,command,type,ls,grep,pgrep,pkill", path_base(command->items[0])))
		return false;
	for (size_t i = 0; i < command->count; i++)
		if (comma_list_has(LAUNCHERS, path_base(command->items[i])))
			return true;
	return false;
}

static bool names_trainer(const struct words *command)
{
	if (comma_list_has("ls,cat,cp,head,grep,stat,test,md5sum,sha256sum,pgrep,pkill",
			   path_base(command->items[0])))
		return false;
	for (size_t i = 0; i < command->count; i++)
		for (size_t j = 0; j < COUNT_OF(trainer_scripts); j++)
			if (fnmatch(trainer_scripts[j], path_base(command->items[i]), 0) == 0)
				return true;
	return false;
}

/* A variable that stands alone, and not as the value of the flag before it, may hold any flags. */
static bool has_loose_variable(const struct words *command)
{
	for (size_t i = 0; i < command->count; i++) {
		const char *word = command->items[i];
		const char *before = i ? command->items[i - 1] : "";
		bool is_value = text_after(before, "--") && !strchr(before, '=') &&
				!strcasestr(word, "ARGS") && !strchr(word, '@');

		if (word[0] && strchr("$`", word[0]) && !is_value)
			return true;
	}
	return false;
}

static const char *given(const struct flags *flags, const char *flag)
{
	const struct variable *found = variables_find(&flags->given, flag);

	return found ? found->value : NULL;
}

static void inspect_simple(struct arena *arena, const struct words *command,
			   struct invocation *invocation)
{
	struct flags flags = flags_read(arena, command);
	bool sized = false;

	for (enum key_id id = 0; id < KEY_COUNT; id++)
		sized |= keys[id].section == SECTION_PARALLEL && keys[id].type == TYPE_NUMBER &&
			 (flags.recipe->values[id].state != VALUE_UNSET || flags.unreadable[id]);
	if (runs_launcher(command)) {
		const char *nodes = given(&flags, "--nnodes");

		invocation->trainer = invocation->torchrun = true;
		invocation->processes =
			number_or(given(&flags, "--nproc-per-node"), 1, LIMIT_GPUS_PER_NODE, 0);
		invocation->holds_spares |= !nodes || strpbrk(nodes, ":$`");
	}
	invocation->holds_spares |= given(&flags, "--inprocess-active-world-size") != NULL;
	invocation->trainer |= sized || names_trainer(command);
	if ((!flags.megatron && !flags.other) || invocation->run_count == MOST_RUNS)
		return;
	invocation->runs = arena_grow(arena, invocation->runs, invocation->run_count,
				      sizeof(*invocation->runs));
	invocation->runs[invocation->run_count++] =
		(struct trainer_run){ flags, has_loose_variable(command) };
}

struct invocation command_inspect(struct arena *arena, const struct words *argv)
{
	struct shell_commands flat = { 0 };
	struct invocation invocation = { 0 };

	flatten(arena, *argv, 0, &flat);
	invocation.harmless = flat.count > 0;
	for (size_t i = 0; i < flat.count; i++) {
		const struct words *command = &flat.items[i];
		bool looks_like_one = false;

		invocation.harmless &= comma_list_has(HARMLESS, path_base(command->items[0]));
		for (size_t j = 0; j < command->count; j++)
			looks_like_one |= strpbrk(command->items[j], "-=.") != NULL;
		if (looks_like_one || runs_launcher(command))
			inspect_simple(arena, command, &invocation);
	}
	return invocation;
}

static bool sets_task_count(const struct words *srun)
{
	for (size_t i = 1; i < srun->count; i++)
		if (text_after(srun->items[i], "--ntasks") || text_after(srun->items[i], "-n") ||
		    text_after(srun->items[i], "--tasks-per-node") ||
		    strstr(srun->items[i], "SRUN"))
			return true;
	return false;
}

static bool is_srun(const struct words *command)
{
	size_t at = 0;

	while (at + 1 < command->count &&
	       (strchr(command->items[at], '=') ||
		comma_list_has("exec,time,env,then,do,else,if", command->items[at])))
		at++;
	return text_equal(path_base(command->items[at]), "srun");
}

static bool forks_several_ranks(struct arena *arena, const struct words *command)
{
	struct invocation invocation = command_inspect(arena, command);

	return invocation.torchrun && invocation.processes != 1;
}

/* Whether a word uses one of the variables, as $NAME or ${NAME...}. */
static bool uses_any(const char *word, const struct words *names)
{
	for (const char *at = strchr(word, '$'); at; at = strchr(at + 1, '$'))
		for (size_t i = 0; i < names->count; i++)
			if (text_after(at + 1 + (at[1] == '{'), names->items[i]))
				return true;
	return false;
}

/* Notes the variables that a command gives a value which starts torchrun: LAUNCHER="torchrun ..."
 */
static void note_launchers(struct arena *arena, const struct words *command, struct words *names)
{
	for (size_t i = 0; i < command->count && names->count < MOST_RUNS; i++) {
		const char *word = command->items[i];
		const char *value = strchr(word, '=');
		struct words shell = { (const char *[]){ "sh", "-c", value ? value + 1 : "" }, 3 };

		if (value && value > word && word[0] != '-' &&
		    (uses_any(value, names) || forks_several_ranks(arena, &shell)))
			words_add(arena, names, arena_strndup(arena, word, (size_t)(value - word)));
	}
}

bool script_starts_torchrun_per_task(struct arena *arena, const char *script)
{
	struct shell_commands commands = { 0 };
	struct words launchers = { 0 };

	if (!strstr(script, "torch") && !strstr(script, "ft_launcher"))
		return false;
	shell_split(arena, script, &commands);
	for (size_t i = 0; i < commands.count; i++) {
		const struct words *command = &commands.items[i];

		if (!is_srun(command))
			note_launchers(arena, command, &launchers);
		else if (!sets_task_count(command) &&
			 (forks_several_ranks(arena, command) ||
			  uses_any(words_join(arena, command, " "), &launchers)))
			return true;
	}
	return false;
}
