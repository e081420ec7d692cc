#include "launcher/rehearse/inside/supervisor.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "core/base/file.h"
#include "core/base/limits.h"
#include "core/base/number.h"
#include "core/base/process.h"
#include "launcher/rehearse/inside/calls.h"
#include "launcher/rehearse/inside/events.h"
#include "launcher/rehearse/inside/shadow.h"
#include "launcher/rehearse/inside/tools.h"
#include "launcher/rehearse/inside/usage.h"

#define MAX_PROCESSES 128
#define MAX_RESIDENT_BYTES (512L << 20)
#define MAX_WRITTEN_BYTES (128L << 20)
#define MAX_OUTPUT_BYTES (8L << 20)
#define MAX_EVENT_BYTES (4L << 20)
#define KEPT_OUTPUT_BYTES 65536

#define MEASURE_EVERY_MILLISECONDS 10
#define IDLE_MEASUREMENTS 5 /* in a row, after which nothing more will happen */

enum watched {
	WATCHED_CALLS,
	WATCHED_OUTPUT,
	WATCHED_CHILDREN,
	WATCHED_COUNT
};

struct supervisor {
	struct arena *arena;
	struct records orders;
	struct programs programs;
	struct pollfd watched[WATCHED_COUNT];
	pid_t script;
	int status; /* -1 while the script runs */
	long deadline;
	int idle;
	struct text output;
};

static const char *failed(struct supervisor *supervisor, const char *what)
{
	return text_format(
		supervisor->arena, "failed %s",
		text_encode(supervisor->arena, text_format(supervisor->arena, "cannot %s: %s", what,
							   strerror(errno))));
}

static void furnish(struct supervisor *supervisor)
{
	static const char *const shared[] = { "take",	     "spared", "failing", "gpus",
					      "rank-prefix", "tuned",  "forced" };
	struct arena *arena = supervisor->arena;
	struct words expected = words_split(arena, EXPECTED, ",");
	struct text settings = { .arena = arena };
	const char *path = records_text(&supervisor->orders, "path");
	const char *directory = shadow_reach(arena, records_text(&supervisor->orders, "directory"),
					     SHADOW_FOLLOW | SHADOW_CREATE);

	for (size_t i = 0; i < COUNT_OF(shared); i++) {
		struct words fields = records_fields(&supervisor->orders, shared[i]);

		record_add(&settings, shared[i], &fields);
	}
	append_to(SETTINGS, text_string(&settings));
	mkdir(FIRST_ON_PATH, 0755);
	for (size_t i = 0; i < expected.count; i++)
		if (symlink(STAND_IN, text_format(arena, FIRST_ON_PATH "/%s", expected.items[i])) !=
		    0)
			break;
	if (directory) {
		mkdir(directory, 0755);
		shadow_directory(arena, directory);
	}
	path = shadow_reach(arena, path, SHADOW_CREATE);
	if (path) {
		unlink(path);
		append_to(path, records_text(&supervisor->orders, "script"));
	}
}

/* The script's environment, with the stand-ins on its PATH. */
static struct words environment_of(struct supervisor *supervisor)
{
	struct arena *arena = supervisor->arena;
	struct words given = records_fields(&supervisor->orders, "environment");
	struct words environment = { 0 };

	supervisor->programs.directories = words_split(arena, "/usr/bin:/bin", ":");
	for (size_t i = 0; i < given.count; i++) {
		const char *path = text_after(given.items[i], "PATH=");

		words_add_all(arena, &supervisor->programs.directories,
			      words_split(arena, path, ":"));
		words_add(arena, &environment,
			  path ? text_format(arena, "PATH=" FIRST_ON_PATH ":%s:" LAST_ON_PATH, path)
			       : given.items[i]);
	}
	words_add(arena, &environment, NULL);
	return environment;
}

/* Tells the supervisor its listener's number, or minus an error number. */
static _Noreturn void become_script(struct supervisor *supervisor, const struct words *environment,
				    int output, int report)
{
	struct words argv = records_fields(&supervisor->orders, "argv");
	sigset_t none;

	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
	signal(SIGPIPE, SIG_DFL);
	dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
	dup2(output, STDOUT_FILENO);
	dup2(output, STDERR_FILENO);
	/* These hold between two measurements. */
	setrlimit(RLIMIT_CORE, &(struct rlimit){ 0, 0 });
	setrlimit(RLIMIT_FSIZE, &(struct rlimit){ 2 * MAX_WRITTEN_BYTES, 2 * MAX_WRITTEN_BYTES });
	setrlimit(RLIMIT_NPROC, &(struct rlimit){ 8UL * MAX_PROCESSES, 8UL * MAX_PROCESSES });
	int listener = chdir(records_text(&supervisor->orders, "directory")) == 0
			       ? calls_intercept(supervisor->arena)
			       : -1;
	int answer = listener < 0 ? -errno : listener;

	if (write(report, &answer, sizeof(answer)) > 0 && listener >= 0) {
		words_add(supervisor->arena, &argv, NULL);
		execve(argv.items[0], (char *const *)argv.items, (char *const *)environment->items);
		dprintf(STDERR_FILENO, "%s: %s\n", argv.items[0], strerror(errno));
	}
	_exit(EXIT_NOT_FOUND);
}

/* Returns NULL, or the fields of the record `end`. */
static const char *start_script(struct supervisor *supervisor)
{
	struct words environment = environment_of(supervisor);
	int output[2];
	int report[2];
	int listener = -EIO;
	sigset_t children;

	sigemptyset(&children);
	sigaddset(&children, SIGCHLD);
	signal(SIGCHLD, SIG_DFL);
	sigprocmask(SIG_BLOCK, &children, NULL);
	if (pipe2(output, O_CLOEXEC) != 0 || pipe2(report, O_CLOEXEC) != 0 ||
	    (supervisor->script = fork()) < 0)
		return failed(supervisor, "start a process");
	if (!supervisor->script)
		become_script(supervisor, &environment, output[1], report[1]);
	close(output[1]);
	close(report[1]);
	/* Or the script could write to our answer through /proc. */
	prctl(PR_SET_DUMPABLE, 0);
	if (read(report[0], &listener, sizeof(listener)) <= 0 || listener < 0) {
		errno = -listener;
		return failed(supervisor, "intercept system calls with seccomp");
	}
	listener = (int)syscall(SYS_pidfd_getfd, syscall(SYS_pidfd_open, supervisor->script, 0),
				listener, 0);
	if (listener < 0)
		return failed(supervisor, "look into a child process (Linux 5.6 and "
					  "kernel.yama.ptrace_scope below 2 are needed)");
	calls_hurry(listener);
	supervisor->watched[WATCHED_CALLS].fd = listener;
	supervisor->watched[WATCHED_OUTPUT].fd = output[0];
	supervisor->watched[WATCHED_CHILDREN].fd = signalfd(-1, &children, SFD_CLOEXEC);
	for (enum watched which = 0; which < WATCHED_COUNT; which++)
		supervisor->watched[which].events = POLLIN;
	/* By this a stand-in knows that nothing reads what it prints. */
	struct stat status = { 0 };
	fstat(output[0], &status);
	append_to(SETTINGS,
		  text_format(supervisor->arena, "output %lu\n", (unsigned long)status.st_ino));
	return NULL;
}

static void take_output(struct supervisor *supervisor)
{
	char buffer[KEPT_OUTPUT_BYTES];
	ssize_t got = read(supervisor->watched[WATCHED_OUTPUT].fd, buffer, sizeof(buffer));

	for (ssize_t i = 0; i < got; i++)
		if (!buffer[i])
			buffer[i] = ' ';
	if (got > 0)
		text_append(&supervisor->output, buffer, (size_t)got);
	else
		supervisor->watched[WATCHED_OUTPUT].fd = -1;
}

static void reap(struct supervisor *supervisor)
{
	struct signalfd_siginfo ignored;
	int status = 0;

	if (read(supervisor->watched[WATCHED_CHILDREN].fd, &ignored, sizeof(ignored)) <= 0)
		return;
	for (pid_t child; (child = waitpid(-1, &status, WNOHANG)) > 0;)
		if (child == supervisor->script)
			supervisor->status = process_exit_status(status);
}

static const char *exceeded_limit(struct supervisor *supervisor)
{
	struct usage usage = usage_measure();
	struct stat events = { 0 };

	supervisor->idle = usage.busy ? 0 : supervisor->idle + 1;
	stat(EVENTS, &events);
	if (usage.processes > MAX_PROCESSES)
		return "processes";
	if (usage.resident_bytes > MAX_RESIDENT_BYTES || usage.written_bytes > MAX_WRITTEN_BYTES)
		return "memory";
	if (supervisor->output.length > MAX_OUTPUT_BYTES || events.st_size > MAX_EVENT_BYTES)
		return "output";
	return process_milliseconds() > supervisor->deadline ? "time" : NULL;
}

/*
 * The last words of a script that fails may still be on their way through a tee. One idle
 * measurement proves nothing, since a process that waits for our answer is idle too.
 */
static bool is_over(const struct supervisor *supervisor)
{
	const struct pollfd *output = &supervisor->watched[WATCHED_OUTPUT];

	if (supervisor->status < 0)
		return false;
	return output->fd < 0 || supervisor->idle > 1 || (!supervisor->status && !output->revents);
}

/* Returns the fields of the record `end`. */
static const char *watch(struct supervisor *supervisor)
{
	struct pollfd *watched = supervisor->watched;
	long measured = process_milliseconds();

	while (!is_over(supervisor)) {
		if (poll(watched, WATCHED_COUNT, MEASURE_EVERY_MILLISECONDS) > 0)
			supervisor->idle = 0;
		if (watched[WATCHED_CALLS].revents & POLLIN)
			calls_answer(watched[WATCHED_CALLS].fd, &supervisor->programs);
		if (watched[WATCHED_OUTPUT].revents)
			take_output(supervisor);
		if (watched[WATCHED_CHILDREN].revents)
			reap(supervisor);
		if (process_milliseconds() - measured < MEASURE_EVERY_MILLISECONDS)
			continue;
		const char *limit = exceeded_limit(supervisor);
		if (limit)
			return text_format(supervisor->arena, "cut %s", limit);
		if (supervisor->idle >= IDLE_MEASUREMENTS)
			return "stuck";
		measured = process_milliseconds();
	}
	return text_format(supervisor->arena, "exited %d", supervisor->status);
}

static void report(struct supervisor *supervisor, const char *end)
{
	struct arena *arena = supervisor->arena;
	const struct text *output = &supervisor->output;
	struct text last = { .arena = arena };
	char *events = arena_alloc(arena, MAX_EVENT_BYTES + 1, 1);
	ssize_t length =
		read(open(EVENTS, O_RDONLY | O_NONBLOCK | O_CLOEXEC), events, MAX_EVENT_BYTES);

	record_add_text(&last, "output",
			text_string(output) + (output->length > KEPT_OUTPUT_BYTES
						       ? output->length - KEPT_OUTPUT_BYTES
						       : 0));
	printf("end %s\n%s%s", end, text_string(&last), length > 0 ? events : "");
}

int supervise(struct arena *arena)
{
	struct supervisor supervisor = { .arena = arena, .status = -1, .output.arena = arena };

	/* Whatever sbatch had open is outside the sandbox. */
	closefrom(STDERR_FILENO + 1);
	supervisor.orders = records_parse(arena, file_read_rest(arena, STDIN_FILENO));
	supervisor.deadline =
		process_milliseconds() +
		number_or(records_text(&supervisor.orders, "milliseconds"), 0, LIMIT_TOKENS, 0);
	supervisor.programs.marked = number_or(records_text(&supervisor.orders, "take"), 0,
					       TAKE_FAILING, 0) == TAKE_MARKED;
	furnish(&supervisor);
	if (records_text(&supervisor.orders, "modules"))
		append_to(MODULES_LOADED, "");
	const char *end = start_script(&supervisor);
	if (!end)
		end = watch(&supervisor);
	kill(-1, SIGKILL);
	report(&supervisor, end);
	return 0;
}
