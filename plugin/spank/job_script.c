#include "spank/job_script.h"

#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/base/file.h"
#include "core/base/limits.h"
#include "core/job/rehearsal_protocol.h"
#include "spank/client.h"
#include "spank/internals.h"

#define WRITER_MILLISECONDS 1000

static const char *piped;

/* Whether a recipe is asked for, and sbatch itself will wait for the end of its input. */
static bool is_worth_waiting(struct arena *arena)
{
	struct words words = client_command_line(arena);
	bool asks = false;

	for (size_t i = 1; i < words.count; i++) {
		if (words.items[i][0] != '-' || text_after(words.items[i], "--wrap"))
			return false;
		asks |= text_after(words.items[i], "--moe-recipe") != NULL;
	}
	return asks;
}

/* tee() takes nothing from the pipe, which may be meant for the loop around this sbatch. */
void job_script_keep_input(struct arena *arena)
{
	struct pollfd input = { .fd = STDIN_FILENO };
	struct stat status;
	int copy[2];

	if (fstat(STDIN_FILENO, &status) != 0 || !S_ISFIFO(status.st_mode) ||
	    (poll(&input, 1, 0) <= 0 &&
	     (!is_worth_waiting(arena) || poll(&input, 1, WRITER_MILLISECONDS) <= 0)) ||
	    pipe2(copy, O_CLOEXEC) != 0)
		return;
	bool copied = tee(STDIN_FILENO, copy[1], LIMIT_FILE_BYTES, SPLICE_F_NONBLOCK) > 0;
	close(copy[1]);
	if (copied)
		piped = file_read_rest(arena, copy[0]);
	close(copy[0]);
}

/* sbatch looks here first, and then along PATH. */
static const char *read_named(struct arena *arena, const char *name)
{
	struct words directories =
		words_split(arena, strchr(name, '/') ? NULL : getenv("PATH"), ":");
	struct error error;
	const char *text = file_read(arena, name, NULL, NULL, &error);

	for (size_t i = 0; !text && i < directories.count; i++)
		text = file_read(arena, text_format(arena, "%s/%s", directories.items[i], name),
				 NULL, NULL, &error);
	return text;
}

struct job_script job_script_find(struct arena *arena)
{
	const char *wrapped = internals_get(arena, "wrap");
	struct words rest = client_operands(arena);

	if (wrapped)
		return (struct job_script){ "--wrap",
					    text_format(arena, WRAPPED_SCRIPT, wrapped),
					    { 0 } };
	if (rest.count && !comma_list_has("/dev/stdin,/dev/fd/0", rest.items[0]))
		return (struct job_script){ rest.items[0], read_named(arena, rest.items[0]),
					    words_after(rest, 1) };
	return (struct job_script){ "stdin", piped ? piped : read_named(arena, "/proc/self/fd/0"),
				    words_after(rest, 1) };
}

static const char *hash_of(struct arena *arena, const char *text)
{
	return text_format(arena, "%016" PRIx64, text_hash(text, strlen(text)));
}

struct words job_script_marks(struct arena *arena, const struct job_script *script)
{
	struct words marks = { 0 };
	char path[PATH_MAX];

	if (script->text)
		words_add(arena, &marks, hash_of(arena, script->text));
	if (realpath(script->name, path))
		words_add(arena, &marks, hash_of(arena, path));
	return marks;
}
