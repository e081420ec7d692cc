#include "core/base/process.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "core/base/text.h"

#define KILLED_BY_SIGNAL 128

/* A file in memory cannot fill up and block as a pipe does, and leaves nothing behind. */
static int file_holding(const char *text)
{
	int file = memfd_create("smoe", MFD_CLOEXEC);
	size_t length = strlen(text);

	if (file >= 0 && pwrite(file, text, length, 0) != (ssize_t)length) {
		close(file);
		return -1;
	}
	return file;
}

static void direct(posix_spawn_file_actions_t *actions, int descriptor, enum stream stream,
		   int channel)
{
	if (stream == STREAM_CAPTURED)
		posix_spawn_file_actions_adddup2(actions, channel, descriptor);
	else if (stream == STREAM_DISCARDED)
		posix_spawn_file_actions_addopen(actions, descriptor, "/dev/null", O_WRONLY, 0);
}

/* Returns 0 or an error number. */
static int start(struct arena *arena, const struct process *process, int channel, pid_t *child)
{
	struct words argv = words_copy(arena, &process->argv);
	int input = file_holding(text_or_else(process->input, ""));
	posix_spawn_file_actions_t actions;

	if (input < 0)
		return errno;
	words_add(arena, &argv, NULL);
	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_adddup2(&actions, input, STDIN_FILENO);
	direct(&actions, STDOUT_FILENO, process->output, channel);
	direct(&actions, STDERR_FILENO, process->errors, channel);
	int failure = posix_spawnp(child, argv.items[0], &actions, NULL, (char *const *)argv.items,
				   (char *const *)process->environment);
	posix_spawn_file_actions_destroy(&actions);
	close(input);
	return failure;
}

long process_milliseconds(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

bool process_read_to_end(int channel, long milliseconds, struct text *text)
{
	struct pollfd waiting = { .fd = channel, .events = POLLIN };
	long deadline = process_milliseconds() + milliseconds;
	char buffer[4096];

	for (;;) {
		long left = milliseconds ? deadline - process_milliseconds() : -1;

		if (milliseconds && left <= 0)
			return false;
		if (poll(&waiting, 1, (int)left) <= 0)
			continue;
		ssize_t got = TEMP_FAILURE_RETRY(read(channel, buffer, sizeof(buffer)));
		if (got <= 0)
			return true;
		text_append(text, buffer, (size_t)got);
	}
}

int process_exit_status(int status)
{
	if (WIFEXITED(status))
		return WEXITSTATUS(status);
	return KILLED_BY_SIGNAL + WTERMSIG(status);
}

int process_run(struct arena *arena, const struct process *process, const char **captured,
		struct error *error)
{
	const char *name = process->argv.items[0];
	struct text text = { .arena = arena };
	int channel[2] = { -1, -1 };
	pid_t child = 0;
	int status = 0;

	if (pipe2(channel, O_CLOEXEC) != 0) {
		error_format(error, "cannot run %s: %s", name, strerror(errno));
		return -1;
	}
	int failure = start(arena, process, channel[1], &child);
	close(channel[1]);
	bool ended = !failure &&
		     process_read_to_end(channel[0], process->timeout_seconds * 1000L, &text);
	close(channel[0]);
	if (failure) {
		error_format(error, "cannot run %s: %s", name, strerror(failure));
		return -1;
	}
	if (!ended)
		kill(child, SIGKILL);
	if (TEMP_FAILURE_RETRY(waitpid(child, &status, 0)) < 0) {
		error_format(error, "cannot wait for %s: %s", name, strerror(errno));
		return -1;
	}
	if (!ended) {
		error_format(error, "%s gave no answer in %d seconds", name,
			     process->timeout_seconds);
		return -1;
	}
	if (captured)
		*captured = text_string(&text);
	return process_exit_status(status);
}
