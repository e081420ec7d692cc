#include "launcher/submit/sbatch.h"

#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "core/base/number.h"
#include "core/base/text.h"

#define FIRST_RELEASE_WITH_SEGMENTS 24
#define KILLED_BY_SIGNAL 128

/* Files in memory cannot fill up and block as pipes do, and leave nothing behind. */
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

static const char *contents_of(struct arena *arena, int file)
{
	struct text text = { .arena = arena };
	char buffer[4096];

	for (ssize_t got = 0; (got = pread(file, buffer, sizeof(buffer), (off_t)text.length)) > 0;)
		text_append(&text, buffer, (size_t)got);
	return text_string(&text);
}

/* `files` replace the three standard descriptors, where they are not negative. Sets errno. */
static int spawn_and_wait(struct arena *arena, const struct words *options, const int files[3])
{
	char **arguments = arena_alloc(arena, options->count + 2, sizeof(*arguments));
	posix_spawn_file_actions_t actions;
	pid_t child = 0;
	int status = 0;

	arguments[0] = arena_strdup(arena, "sbatch");
	for (size_t i = 0; i < options->count; i++)
		arguments[i + 1] = arena_strdup(arena, options->items[i]);
	int failure = posix_spawn_file_actions_init(&actions);
	for (int i = 0; i < 3 && !failure; i++)
		if (files[i] >= 0)
			failure = posix_spawn_file_actions_adddup2(&actions, files[i], i);
	if (!failure)
		failure = posix_spawnp(&child, arguments[0], &actions, NULL, arguments, environ);
	posix_spawn_file_actions_destroy(&actions);
	errno = failure;
	if (failure || TEMP_FAILURE_RETRY(waitpid(child, &status, 0)) < 0)
		return -1;
	return WIFEXITED(status) ? WEXITSTATUS(status) : KILLED_BY_SIGNAL + WTERMSIG(status);
}

static int run(struct arena *arena, const struct words *options, const char *input,
	       const char **output, bool quiet, struct error *error)
{
	int files[3] = { file_holding(input), output ? file_holding("") : -1,
			 quiet ? file_holding("") : -1 };
	int status = files[0] < 0 || (output && files[1] < 0)
			     ? -1
			     : spawn_and_wait(arena, options, files);

	if (status < 0)
		error_format(error, "cannot run sbatch: %s; --dry-run prints the script instead",
			     strerror(errno));
	else if (output)
		*output = contents_of(arena, files[1]);
	for (int i = 0; i < 3; i++)
		if (files[i] >= 0)
			close(files[i]);
	return status;
}

/* Whatever is wrong with sbatch, it says so itself when the job is submitted. */
static const char *answer_to(struct arena *arena, const char *option)
{
	const char *output = NULL;
	struct error error;

	return run(arena, &(struct words){ &option, 1 }, "", &output, true, &error) == 0 ? output
											 : NULL;
}

struct sbatch sbatch_ask(struct arena *arena)
{
	struct sbatch sbatch = { .help = answer_to(arena, "--help") };
	/* The help of 24.11 does not list --segment. The version reads "slurm-wlm 22.05.8". */
	const char *version = sbatch.help ? answer_to(arena, "--version") : NULL;
	const char *digits = version ? strpbrk(version, "0123456789") : NULL;

	sbatch.lacks_segments = digits && number_scan(&digits, FIRST_RELEASE_WITH_SEGMENTS) <
						  FIRST_RELEASE_WITH_SEGMENTS;
	return sbatch;
}

bool sbatch_has(const struct sbatch *sbatch, const char *name)
{
	for (const char *at = sbatch->help; at && (at = strstr(at, "--")); at += 2) {
		const char *rest = text_after(at + 2, name);

		if (rest && strchr("=[ \t\n", *rest))
			return true;
	}
	return false;
}

int sbatch_submit(struct arena *arena, const struct words *options, const char *script,
		  const char **output, struct error *error)
{
	return run(arena, options, script, output, false, error);
}
