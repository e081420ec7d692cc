#include "core/command/program.h"

#include <fnmatch.h>
#include <string.h>

#include "core/base/file.h"
#include "core/base/text.h"
#include "core/command/shell.h"

/* Each runs the command that follows its own options. */
static const char *const plain_wrappers[] = { "env",	"exec",	   "time",   "nice",	  "ionice",
					      "chrt",	"nohup",   "setsid", "stdbuf",	  "timeout",
					      "ch-run", "shifter", "smoe",   "smoe-rank", NULL };
/* These wrappers also set the command's CPUs. */
static const char *const binders[] = { "numactl", "taskset", "hwloc-bind", "bindpcie", NULL };
/* These run a command only after a verb, as in `uv run`. */
static const char *const wrappers_with_verbs[] = { "nsys",	  "uv",	    "conda",  "mamba",
						   "micromamba",  "poetry", "pixi",   "apptainer",
						   "singularity", "enroot", "podman", "docker",
						   NULL };
static const char *const wrapper_verbs[] = { "run", "exec", "start", "profile", NULL };

static const char *const node_tools[] = { "hostname", "nvidia-smi", "uname", "date",   "mkdir",
					  "df",	      "free",	    "lscpu", "ibstat", NULL };
static const char *const text_tools[] = {
	"echo",	     "printf", "printenv", "cat",     "head", "tail",  "tee",	  "grep", "sed",
	"awk",	     "wc",     "sort",	   "diff",    "ls",   "cp",    "mv",	  "rm",	  "ln",
	"chmod",     "stat",   "test",	   "[",	      "[[",   "which", "command", "type", "md5sum",
	"sha256sum", "pgrep",  "pkill",	   "killall", "exit", NULL
};
static const char *const shells[] = { "sh", "bash", "dash", "zsh", "ksh", NULL };
static const char *const torchruns[] = { "torchrun", "torch.distributed.run",
					 "torch.distributed.launch", "ft_launcher", NULL };
static const char *const spawners[] = { "deepspeed",  "accelerate", "accelerate.commands.launch",
					"mpirun",     "mpiexec",    "srun",
					"horovodrun", "colossalai", "megatron",
					"swift",      "ray",	    NULL };

static const struct {
	enum program_kind kind;
	const char *const *names;
} known[] = {
	{ PROGRAM_NODE_TOOL, node_tools }, { PROGRAM_TEXT_TOOL, text_tools },
	{ PROGRAM_SHELL, shells },	   { PROGRAM_TORCHRUN, torchruns },
	{ PROGRAM_SPAWNER, spawners },
};

static const char *const trainer_scripts[] = {
	"pretrain*.py",	 "train*.py",	  "finetune*.py",
	"run_script.py", "run_recipe.py", "*_pretrain*.py",
};

enum program_kind program_kind_of(const char *word)
{
	const char *name = path_base(word);

	for (size_t i = 0; i < COUNT_OF(known); i++)
		if (is_one_of(name, known[i].names))
			return known[i].kind;
	for (size_t i = 0; i < COUNT_OF(trainer_scripts); i++)
		if (fnmatch(trainer_scripts[i], name, 0) == 0)
			return PROGRAM_TRAINER;
	if (text_ends_with(name, ".sh"))
		return PROGRAM_SPAWNER;
	return PROGRAM_OTHER;
}

bool program_is_python(const char *word)
{
	const char *version = text_after(path_base(word), "python");

	return version && !version[strspn(version, "0123456789.")];
}

/* The script or module. With -c there is neither, and python itself is the program. */
static struct program python_program(const struct words *command, size_t python)
{
	for (size_t at = python + 1; at < command->count; at++) {
		const char *word = command->items[at];

		if (text_equal(word, "-c"))
			break;
		if (*word != '-')
			return (struct program){ program_kind_of(word), at };
		/* These two options take a value. */
		if (text_equal(word, "-W") || text_equal(word, "-X"))
			at++;
	}
	return (struct program){ PROGRAM_OTHER, python };
}

/* An option, its value, a number, an image, a verb, or the recipe before `--`. */
static bool may_belong_to_wrapper(const struct words *command, size_t at)
{
	const char *word = command->items[at];
	const char *before = command->items[at - 1];
	bool is_value = *before == '-' && !text_equal(before, "--") && !strchr(before, '=');
	bool is_image = text_ends_with(word, ".sif") || text_ends_with(word, ".sqsh");
	bool is_recipe = at + 1 < command->count && text_equal(command->items[at + 1], "--");

	return *word == '-' || is_value || strpbrk(word, "0123456789$:") || is_image ||
	       is_one_of(word, wrapper_verbs) || is_recipe;
}

bool program_is_wrapper(const char *word)
{
	const char *name = path_base(word);

	return is_one_of(name, plain_wrappers) || is_one_of(name, binders) ||
	       is_one_of(name, wrappers_with_verbs);
}

bool program_is_binder(const char *word)
{
	return is_one_of(path_base(word), binders);
}

bool program_is_known(const char *word)
{
	return program_is_python(word) || program_is_wrapper(word) ||
	       program_kind_of(word) != PROGRAM_OTHER;
}

size_t program_wrapped(const struct words *command)
{
	bool needs_verb = is_one_of(path_base(command->items[0]), wrappers_with_verbs);

	for (size_t at = 1; at < command->count; at++) {
		const char *word = command->items[at];

		if (needs_verb && is_one_of(word, wrapper_verbs))
			needs_verb = false;
		else if (program_is_known(word) || !may_belong_to_wrapper(command, at))
			return needs_verb ? command->count : at;
	}
	return command->count;
}

struct program program_find(const struct words *command)
{
	bool wrapped = false;

	if (shell_is_setup(command) && program_kind_of(command->items[0]) == PROGRAM_OTHER)
		return (struct program){ PROGRAM_TEXT_TOOL, 0 };
	for (size_t at = 0; at < command->count; at++) {
		const char *word = command->items[at];
		enum program_kind kind = program_kind_of(word);

		if (shell_is_assignment(word))
			continue;
		if (program_is_python(word))
			return python_program(command, at);
		if (program_is_wrapper(word))
			wrapped = true;
		else if (kind != PROGRAM_OTHER || !wrapped || !may_belong_to_wrapper(command, at))
			return (struct program){ kind, at };
	}
	return (struct program){ PROGRAM_OTHER, 0 };
}

bool program_is_shell_script(struct arena *arena, const char *text)
{
	const char *line = text_after(text, "#!");

	if (!line)
		return true;
	struct words words =
		words_split(arena, arena_strndup(arena, line, strcspn(line, "\n")), " \t");
	for (size_t i = 0; i < words.count; i++)
		if (!text_equal(path_base(words.items[i]), "env") && words.items[i][0] != '-')
			return program_kind_of(words.items[i]) == PROGRAM_SHELL;
	return false;
}
