#include "launcher/import/log.h"

#include <ctype.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/base/limits.h"
#include "core/base/number.h"
#include "core/base/text.h"
#include "launcher/import/settings.h"

/* Every rank may print its warnings before the table. */
#define BYTES_SEARCHED (64L << 20)
#define MAX_SETTINGS 4096

#define START "--- arguments ---"
#define VOCAB "> padded vocab (size: "
#define END "--- end of arguments ---"

static char *read_top(struct arena *arena, const char *path, size_t *length)
{
	int file = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	struct stat status;
	char *bytes = NULL;

	if (file >= 0 && fstat(file, &status) == 0 && S_ISREG(status.st_mode)) {
		size_t size = (size_t)number_min(status.st_size, BYTES_SEARCHED);

		bytes = arena_alloc(arena, size + 1, 1);
		*length = (size_t)number_max(read(file, bytes, size), 0);
	}
	if (file >= 0)
		close(file);
	return bytes;
}

/*
 * "  name ..... value", after whatever srun or torchrun put before it.
 * Other ranks' lines may come in between, and are no settings.
 */
static void read_line(struct arena *arena, char *line, struct variables *settings)
{
	char *dots = strstr(line, " .");
	char *name = dots;

	while (name && name > line && (isalnum((unsigned char)name[-1]) || name[-1] == '_'))
		name--;
	if (!dots || name == dots || (name > line && name[-1] != ' '))
		return;
	const char *value = dots + 1 + strspn(dots + 1, ".");
	*dots = '\0';
	if (*value == ' ' && strlen(value) <= LIMIT_VALUE_BYTES && settings->count < MAX_SETTINGS &&
	    !variables_find(settings, name))
		variables_set(arena, settings, name, text_trim(arena, value));
}

/* The table comes before the tokenizer is opened, and this line after. */
static void read_vocab(struct arena *arena, const char *rest, size_t length,
		       struct variables *settings)
{
	const char *line = memmem(rest, length, VOCAB, strlen(VOCAB));

	if (!line)
		return;
	const char *digits = line + strlen(VOCAB);
	long size = number_scan(&digits, LIMIT_TOKENS);

	if (size && !settings_get(settings, "vocab_size"))
		variables_set(arena, settings, "vocab_size", text_format(arena, "%ld", size));
}

bool log_parse_settings(struct arena *arena, char *bytes, size_t length, struct variables *settings)
{
	char *start = memmem(bytes, length, START, strlen(START));

	if (!start)
		return true;
	char *end = memmem(start, length - (size_t)(start - bytes), END, strlen(END));

	if (!end)
		return false;
	*end = '\0';
	for (char *line = start; line < end;) {
		size_t size = strcspn(line, "\r\n");

		line[size] = '\0';
		read_line(arena, line, settings);
		line += size + 1;
	}
	if (settings->count)
		read_vocab(arena, end, length - (size_t)(end - bytes), settings);
	return true;
}

bool log_read_settings(struct arena *arena, const char *path, struct variables *settings,
		       struct error *error)
{
	size_t length = 0;
	char *bytes = read_top(arena, path, &length);

	*settings = (struct variables){ 0 };
	if (!bytes || log_parse_settings(arena, bytes, length, settings))
		return true;
	return error_set(error,
			 "%s: the table of arguments is cut short; copy it down to the line "
			 "'end of arguments'",
			 path);
}
