#include "launcher/rehearse/inside/events.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

long append_to(const char *path, const char *text)
{
	int file = open(path, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0700);
	long size = 0;

	if (file < 0)
		return 0;
	if (write(file, text, strlen(text)) >= 0)
		size = lseek(file, 0, *text ? SEEK_CUR : SEEK_END);
	close(file);
	return size;
}

void event_add(const char *kind, const char *detail)
{
	struct arena scratch = { 0 };
	struct text line = { .arena = &scratch };

	record_add_text(&line, kind, text_or_else(detail, ""));
	append_to(EVENTS, text_string(&line));
	if (text_equal(kind, "guessed") || text_equal(kind, "missed"))
		append_to(GUESSES, ".");
	arena_release(&scratch);
}
