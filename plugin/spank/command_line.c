#include "spank/command_line.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "core/base/file.h"

bool client_is(const char *program)
{
	return strstr(program_invocation_short_name, program) != NULL;
}

struct words client_command_line(struct arena *arena)
{
	struct words words = { 0 };
	struct error error;
	size_t length = 0;
	const char *all = file_read(arena, "/proc/self/cmdline", NULL, &length, &error);

	for (const char *word = all; all && word < all + length; word += strlen(word) + 1)
		words_add(arena, &words, word);
	return words;
}

struct words client_operands(struct arena *arena)
{
	return words_after(client_command_line(arena), (size_t)optind);
}
