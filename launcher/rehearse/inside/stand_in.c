#include "launcher/rehearse/inside/stand_in.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/base/file.h"
#include "core/base/limits.h"
#include "core/base/number.h"
#include "core/base/process.h"
#include "core/command/command.h"
#include "core/command/program.h"
#include "core/env/saved_env.h"
#include "launcher/bridge/call.h"
#include "launcher/files/local_paths.h"
#include "launcher/model_path.h"
#include "launcher/rehearse/inside/calls.h"
#include "launcher/rehearse/inside/loops.h"
#include "launcher/rehearse/inside/mounts.h"
#include "launcher/rehearse/inside/prior.h"
#include "launcher/rehearse/inside/tools.h"
#include "launcher/rehearse/inside/trail.h"
#include "launcher/rehearse/marks.h"

#define MAX_SLEEPS 32	/* by one shell, before it is taken to wait for something outside */
#define MAX_TRAINERS 64 /* before the script is taken to restart its trainer for ever */
#define PEEKED_BYTES 65536

void stand_in_export(const char *name, const char *value)
{
	if (value)
		setenv(name, value, 1);
	else
		unsetenv(name);
}

void stand_in_export_number(struct stand_in *self, const char *name, long number)
{
	setenv(name, text_format(self->arena, "%ld", number), 1);
}

bool stand_in_is_read(const struct stand_in *self)
{
	struct stat status;

	return fstat(STDOUT_FILENO, &status) == 0 && !S_ISCHR(status.st_mode) &&
	       !(S_ISFIFO(status.st_mode) &&
		 text_equal(records_text(&self->settings, "output"),
			    text_format(self->arena, "%lu", (unsigned long)status.st_ino)));
}

/* Prints a value that only the real job knows. If the script tests it, that counts as a guess. */
static int print_unknown(const char *text)
{
	if (getenv(CONTEXT_TEST))
		event_add("guessed", getenv(CONTEXT_LINE));
	return puts(text) < 0;
}

void stand_in_answer(const struct stand_in *self)
{
	if (!stand_in_is_read(self))
		return;
	event_add("answered", NULL);
	print_unknown(self->take == TAKE_MARKED ? MARK : PLAUSIBLE);
}

/*
 * Whether the launcher's checks need this variable. No other leaves the sandbox, so secrets stay
 * in.
 */
static bool is_judged(const struct stand_in *self, const char *entry)
{
	static const char *const rank_variables[] = { "RANK", "WORLD_SIZE", "MASTER_ADDR", NULL };
	const char *name = text_before_equals(self->arena, entry);
	struct words tuned = records_fields(&self->settings, "tuned");

	if (text_after(name, "SMOE_"))
		return text_after(name, CONTEXT) || text_equal(name, SAVED_ENV_VARIABLE);
	for (size_t i = 0; i < tuned.count; i++)
		if (strncmp(tuned.items[i], entry, strlen(name) + 1) == 0)
			return true;
	return variable_is_judged(name) || is_one_of(name, rank_variables) ||
	       is_one_of(name, shared_path_variables);
}

const char *stand_in_path_outside(struct arena *arena, const char *path)
{
	char real[PATH_MAX];
	struct stat ours;
	struct stat theirs;

	if (!path || !realpath(path, real) || stat(real, &ours) != 0)
		return NULL;
	path = mounts_original_path(arena, real);
	if (stat(text_format(arena, HOST "%s", path), &theirs) != 0)
		return NULL;
	if (!S_ISDIR(ours.st_mode) &&
	    (ours.st_dev != theirs.st_dev || ours.st_ino != theirs.st_ino))
		return NULL;
	return arena_strdup(arena, path);
}

static void export_files(struct arena *arena, const struct words *command)
{
	struct model_name name = model_name_in(arena, command);
	const char *model = model_path_find(arena, &name, ".", (const char *const *)environ);
	const char *directory = NULL;

	if (!file_exists(ASTRAY))
		directory = stand_in_path_outside(arena, ".");
	if (!text_equal(directory, getenv(CONTEXT_ENTERED)))
		unsetenv(CONTEXT_ENTERED);
	stand_in_export(CONTEXT_CWD, directory);
	stand_in_export(CONTEXT_MODEL, stand_in_path_outside(arena, model));
	stand_in_export(CONTEXT_OVERRIDES,
			stand_in_path_outside(arena, bridge_overrides_file(command)));
}

static bool record_if_trainer(const struct stand_in *self, const struct words *command)
{
	struct invocation invocation = command_inspect(self->arena, command);
	struct text records = { .arena = self->arena };
	struct words variables = { 0 };

	if (invocation.trainer == RUNS_NEVER && !invocation.starts_megatron &&
	    !invocation.other_trainer && !getenv(CONTEXT_NPROC))
		return false;
	if (words_contain(command, "--help") || words_contain(command, "-h"))
		return false;
	export_files(self->arena, command);
	stand_in_export_packages(self->arena, command);
	if (!command_shows_trainer(&invocation))
		stand_in_export(CONTEXT_SIZES, bridge_sizes_in_file(self->arena, command));
	for (char **entry = environ; *entry; entry++)
		if (is_judged(self, *entry))
			words_add(self->arena, &variables, *entry);
	record_add(&records, "start", command);
	record_add(&records, "with", &variables);
	append_to(EVENTS, text_string(&records));
	append_to(STARTS, ".");
	return true;
}

/* 1 if this is the trainer that the launcher wants to fail. Only a step's first task is counted. */
static int trainer_status(const struct stand_in *self)
{
	long failing = number_or(records_text(&self->settings, "failing"), 0, LIMIT_SIZE, 0);

	if (getenv(CONTEXT_LAST))
		return 0;
	long count = append_to(OWN "/first-tasks", ".");

	if (count > MAX_TRAINERS)
		pause();
	return count == failing;
}

/* Prints what an unknown program does, and returns its status. */
static int imitate_unknown(const struct stand_in *self, const struct words *command)
{
	const char *place = text_format(self->arena, "%s %s", path_base(command->items[0]),
					text_or_else(getenv(CONTEXT_LINE), ""));
	const char *hash = text_format(self->arena, "%" PRIx64, text_hash(place, strlen(place)));
	struct words spared = records_fields(&self->settings, "spared");
	enum turn turn = loops_count_turn(self->arena, hash, command);

	if (turn == TURN_LAST)
		return 1;
	stand_in_answer(self);
	if (words_contain(&spared, hash))
		return 0;
	event_add("ran", hash);
	return self->take == TAKE_FAILING && turn == TURN_USUAL;
}

int stand_in_unknown(struct stand_in *self, struct words command)
{
	struct words arguments = words_after(command, 1);
	struct stat input;

	/* A variable such as $PROFILER or $WITH_CONDA is taken to leave the command as it is. */
	if (mark_unset_name(command.items[0]) && (!arguments.count || *arguments.items[0] != '-'))
		return stand_in_pass_on(self, arguments);
	/* The script is running what a stand-in printed. */
	if (text_equal(command.items[0], PLAUSIBLE) || text_after(command.items[0], MARK))
		event_add("guessed", getenv(CONTEXT_LINE));
	append_to(ARGUMENTS,
		  text_format(self->arena, "%s\n", words_join(self->arena, &arguments, "\n")));
	if (record_if_trainer(self, &command))
		return trainer_status(self);
	stand_in_note_changes(&command);
	prior_note_program(self->arena, &command);
	/* The real program would have read its input, and spared its writer a SIGPIPE. */
	if (fstat(STDIN_FILENO, &input) == 0 && S_ISFIFO(input.st_mode) &&
	    poll(&(struct pollfd){ .fd = STDIN_FILENO }, 1, 0) == 0)
		calls_let_others_run();
	return imitate_unknown(self, &command);
}

static bool has_mark(const char *bytes, ssize_t length)
{
	return length > 0 && memmem(bytes, (size_t)length, MARK, strlen(MARK));
}

/* Reads from a pipe, which keeps its data. Returns 0 for any other file. */
static ssize_t peek(int descriptor, char *bytes, size_t room)
{
	int copy[2];

	if (pipe2(copy, O_CLOEXEC) != 0 || tee(descriptor, copy[1], room, 0) <= 0)
		return 0;
	return read(copy[0], bytes, room);
}

/* Whether a pipe, or a file that the script wrote, has the mark. */
static bool reads_mark(int descriptor)
{
	char bytes[PEEKED_BYTES];
	struct stat file;
	struct stat root;

	if (fstat(descriptor, &file) != 0 || stat("/", &root) != 0)
		return false;
	if (S_ISREG(file.st_mode) && file.st_dev == root.st_dev)
		return has_mark(bytes, pread(descriptor, bytes, sizeof(bytes), 0));
	return has_mark(bytes, peek(descriptor, bytes, sizeof(bytes)));
}

static bool filters_mark(const struct words *command)
{
	bool names_file = false;
	struct stat status;

	for (size_t i = 1; i < command->count; i++) {
		if (stat(command->items[i], &status) != 0 || S_ISDIR(status.st_mode))
			continue;
		names_file = true;
		if (reads_mark(open(command->items[i], O_RDONLY | O_CLOEXEC)))
			return true;
	}
	return !names_file && reads_mark(STDIN_FILENO);
}

static bool calculates_with_mark(const struct words *command)
{
	for (size_t i = 1; i < command->count; i++)
		if (strstr(command->items[i], MARK) && !file_exists(command->items[i]))
			return true;
	return false;
}

static bool has_unknown_input(const char *name, const struct words *command)
{
	if (tool_is(name, TOOL_CALCULATOR) && calculates_with_mark(command))
		return true;
	return tool_is(name, TOOL_FILTER) && filters_mark(command);
}

/* Under set -e, ADDRESS=$(ip addr | grep inet) must not end the script for want of a real answer.
 */
static bool must_pass_placeholder(const struct stand_in *self, const struct words *command)
{
	static const char *const tests[] = { "if", "elif", "then", "while", "until", "do",
					     "!",  "\\",   "||",   "&&",    NULL };
	const char *place = getenv(CONTEXT_NEEDED);
	char input[sizeof(PLAUSIBLE "\n") + 1] = "";

	if (self->take == TAKE_MARKED || !place || !text_equal(place, getenv(CONTEXT_LINE)))
		return false;
	const char *line = trail_line_at(self->arena, place);
	struct words words = words_split(self->arena, line, " \t;");

	/* Where the script may go by the status, some take must show it a failure. */
	for (size_t i = 0; i < words.count; i++)
		if (is_one_of(words.items[i], tests))
			return false;
	if (strstr(words_join(self->arena, command, " "), " -q") ||
	    (self->take == TAKE_FAILING && !strstr(line, "$(")))
		return false;
	return peek(STDIN_FILENO, input, sizeof(input) - 1) > 0 &&
	       text_equal(input, PLAUSIBLE "\n");
}

void stand_in_become_tool(struct stand_in *self, struct words command)
{
	struct words argv = words_copy(self->arena, &command);

	words_add(self->arena, &argv, NULL);
	execv(text_format(self->arena, REAL_TOOLS "/%s", path_base(command.items[0])),
	      (char *const *)argv.items);
}

/* Only bash reports guesses, so it takes the place of sh. A tool that is a script makes none. */
static struct words as_bash(struct arena *arena, const struct words *command)
{
	struct words words = words_copy(arena, command);

	words.items[0] = "bash";
	if (words.count > 1 && *words.items[1] == '/' &&
	    tool_is(path_base(words.items[1]), TOOL_ANY))
		unsetenv("BASH_ENV");
	return words;
}

static int tool(struct stand_in *self, struct words command)
{
	const char *name = path_base(command.items[0]);

	if (tool_is(name, TOOL_FILES))
		return stand_in_file_tool(self, command);
	if (self->take == TAKE_MARKED && has_unknown_input(name, &command))
		return print_unknown(MARK);
	if (self->take == TAKE_MARKED && text_equal(name, "sh"))
		command = as_bash(self->arena, &command);
	if (tool_is(name, TOOL_PICKER) && must_pass_placeholder(self, &command))
		return print_unknown(PLAUSIBLE);
	if (self->take == TAKE_MARKED && tool_is(name, TOOL_MACHINE)) {
		stand_in_answer(self);
		return 0;
	}
	stand_in_become_tool(self, command);
	return stand_in_unknown(self, command);
}

/* The shell evaluates what a module command prints, so its stand-in prints nothing. */
static int module(struct stand_in *self, struct words command)
{
	if (command.count > 1 && text_equal(command.items[1], "run"))
		return stand_in_wrapper(self, command);
	if (words_contain(&command, "--base"))
		return stand_in_unknown(self, command);
	/* Environment Modules' start-up files go on to export these functions. */
	if (words_contain(&command, "autoinit"))
		return puts("_module_raw() { " FIRST_ON_PATH "/module \"$@\"; }; "
			    "module() { _module_raw \"$@\"; }; ml() { module \"$@\"; }") < 0;
	append_to(MODULES_LOADED, "");
	stand_in_note_activation(self->arena, &command);
	event_add("answered", NULL);
	return 0;
}

static int hostname(struct stand_in *self, struct words command)
{
	static const char *const short_name[] = { "-s", "--short", NULL };
	const char *node = getenv("SLURMD_NODENAME");

	if (!node || (command.count > 1 && !is_one_of(command.items[1], short_name)))
		stand_in_answer(self);
	else
		print_unknown(node);
	return 0;
}

static int whoami(struct stand_in *self, struct words command)
{
	const char *options = words_join(self->arena, &command, " ");

	if (!getenv("USER") ||
	    (text_equal(path_base(command.items[0]), "id") && !strchr(options, 'n')))
		return stand_in_unknown(self, command);
	puts(getenv("USER"));
	return 0;
}

/* One line for each GPU, so that a script which counts them goes on as it would. */
static int nvidia_smi(struct stand_in *self, struct words command)
{
	const char *gpus = records_text(&self->settings, "gpus");
	const char *options = words_join(self->arena, &command, " ");
	bool lists = strstr(options, " -L") || strstr(options, "--list-gpus") ||
		     strstr(options, "--query-gpu");

	if (!lists || self->take == TAKE_MARKED || !stand_in_is_read(self))
		return stand_in_unknown(self, command);
	event_add("answered", NULL);
	for (long left = number_or(gpus, 1, LIMIT_GPUS_PER_NODE, 1); left > 0; left--)
		puts(gpus);
	return 0;
}

/* The start-up file of Environment Modules asks for its shell's name: ps -p $$ -ocomm= */
static int ps(struct stand_in *self, struct words command)
{
	struct error error;
	const char *name = NULL;

	if (command.count > 3 && text_equal(command.items[1], "-p") &&
	    text_ends_with(command.items[command.count - 1], "comm="))
		name = file_read(self->arena,
				 text_format(self->arena, "/proc/%s/comm", command.items[2]), NULL,
				 NULL, &error);
	if (!name)
		return stand_in_unknown(self, command);
	return fputs(name, stdout) < 0;
}

/* Scripts find their other files from the top of their checkout. */
static int git(struct stand_in *self, struct words command)
{
	char here[PATH_MAX];
	const char *directory = getcwd(here, sizeof(here));

	if (command.count != 3 || !text_equal(command.items[2], "--show-toplevel"))
		return stand_in_unknown(self, command);
	for (; directory && !text_equal(directory, "/");
	     directory = path_directory(self->arena, directory))
		if (file_exists(text_format(self->arena, "%s/.git", directory)))
			return puts(directory) < 0;
	return stand_in_unknown(self, command);
}

static int skip_sleep(struct stand_in *self, struct words command)
{
	(void)command;
	if (append_to(text_format(self->arena, OWN "/slept-%d", getppid()), ".") > MAX_SLEEPS)
		pause();
	calls_let_others_run();
	return 0;
}

static int smoe(struct stand_in *self, struct words command)
{
	struct words rest = words_after(command, 1);
	const char *asked = words_join(self->arena, &rest, " ");
	const char *flags = NULL;

	if (text_equal(asked, "args"))
		flags = getenv("SMOE_MEGATRON_ARGS");
	if (text_equal(asked, "args --model"))
		flags = getenv("SMOE_MODEL_ARGS");
	if (flags)
		return puts(flags) < 0;
	if (!text_after(asked, "exec ")) {
		stand_in_answer(self);
		return 0;
	}
	while (rest.count && !text_equal(rest.items[0], "--"))
		rest = words_after(rest, 1);
	return stand_in_pass_on(self, words_after(rest, 1));
}

typedef int imitation(struct stand_in *self, struct words command);

/* NULL for a program of which nothing is known. */
static imitation *imitation_of(const char *name)
{
	static const struct {
		const char *name;
		imitation *run;
	} known[] = {
		{ "srun", stand_in_srun },
		{ "sbatch", stand_in_sbatch },
		{ "scontrol", stand_in_scontrol },
		{ "nodeset", stand_in_nodeset },
		{ "hostname", hostname },
		{ "whoami", whoami },
		{ "id", whoami },
		{ "nvidia-smi", nvidia_smi },
		{ "git", git },
		{ "ps", ps },
		{ "sleep", skip_sleep },
		{ "smoe", smoe },
		{ "megatron", stand_in_swift },
	};

	for (size_t i = 0; i < COUNT_OF(known); i++)
		if (text_equal(known[i].name, name))
			return known[i].run;
	if (tool_is_module_command(name))
		return module;
	if (tool_is(name, TOOL_ANY))
		return tool;
	if (program_is_python(name))
		return stand_in_python;
	if (program_is_wrapper(name))
		return stand_in_wrapper;
	return NULL;
}

int stand_in_pass_on(struct stand_in *self, struct words command)
{
	if (!command.count)
		return 0;
	imitation *run = imitation_of(path_base(command.items[0]));
	struct words argv = words_copy(self->arena, &command);

	if (run)
		return run(self, command);
	words_add(self->arena, &argv, NULL);
	fflush(stdout);
	execvp(argv.items[0], (char *const *)argv.items);
	if (errno == ENOENT && (!strchr(argv.items[0], '/') || getenv(CONTEXT_CONTAINER)))
		return stand_in_unknown(self, command);
	fprintf(stderr, "%s: %s\n", argv.items[0], strerror(errno));
	return EXIT_NOT_FOUND;
}

int stand_in_main(struct arena *arena, struct words command)
{
	struct stand_in self = {
		arena,
		records_parse(arena, file_read_rest(arena, open(SETTINGS, O_RDONLY | O_CLOEXEC))),
		TAKE_PLAUSIBLE
	};
	imitation *run = imitation_of(path_base(command.items[0]));

	self.take = (enum take)number_or(records_text(&self.settings, "take"), 0, TAKE_FAILING, 0);
	if (run)
		return run(&self, command);
	return stand_in_unknown(&self, command);
}
