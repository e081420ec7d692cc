#include "launcher/doctor/capture.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "core/base/text.h"
#include "core/base/words.h"

#define PATIENCE_SECONDS 20

/* Variables such as SINFO_PARTITION would narrow the answer. */
static const char **plain_environment(struct arena *arena)
{
	struct words kept = { 0 };

	for (char **variable = environ; *variable; variable++)
		if (!text_after(*variable, "SINFO_") && !text_after(*variable, "SCONTROL_"))
			words_add(arena, &kept, *variable);
	words_add(arena, &kept, NULL);
	return kept.items;
}

static int start(struct arena *arena, const char *const *argv, int output, pid_t *child)
{
	posix_spawn_file_actions_t actions;

	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
	posix_spawn_file_actions_adddup2(&actions, output, STDERR_FILENO);
	int failure = posix_spawnp(child, argv[0], &actions, NULL, (char *const *)argv,
				   (char *const *)plain_environment(arena));
	posix_spawn_file_actions_destroy(&actions);
	return failure;
}

/* False if the program falls silent without ending. */
static bool read_to_end(int input, struct text *text)
{
	struct pollfd waiting = { .fd = input, .events = POLLIN };
	char buffer[16384];

	while (poll(&waiting, 1, PATIENCE_SECONDS * 1000) > 0) {
		ssize_t got = read(input, buffer, sizeof(buffer));
		if (got <= 0)
			return true;
		text_append(text, buffer, (size_t)got);
	}
	return false;
}

const char *capture_output(struct arena *arena, const char *const *argv, struct error *error)
{
	struct text text = { .arena = arena };
	pid_t child = 0;
	int status = 0;
	int ends[2];

	if (pipe2(ends, O_CLOEXEC) != 0) {
		error_format(error, "cannot run %s: %s", argv[0], strerror(errno));
		return NULL;
	}
	int failure = start(arena, argv, ends[1], &child);
	close(ends[1]);
	bool ended = !failure && read_to_end(ends[0], &text);
	close(ends[0]);
	if (failure) {
		error_format(error, "cannot run %s: %s", argv[0], strerror(failure));
		return NULL;
	}
	if (!ended)
		kill(child, SIGKILL);
	if (waitpid(child, &status, 0) == child && status == 0)
		return text_string(&text);
	struct words lines = words_split(arena, text_string(&text), "\n");
	error_format(error, "%s %s: %s", argv[0], argv[1],
		     !ended	   ? "no answer"
		     : lines.count ? lines.items[lines.count - 1]
				   : "it failed");
	return NULL;
}
