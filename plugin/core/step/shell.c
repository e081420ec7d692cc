#include "core/step/shell.h"

#include <string.h>

#include "core/base/text.h"

#define BLANKS " \t\r"
#define SEPARATORS ";&|()\n"

void shell_add(struct arena *arena, struct shell_commands *commands, struct words command)
{
	if (!command.count)
		return;
	commands->items = arena_grow(arena, commands->items, commands->count, sizeof(command));
	commands->items[commands->count++] = command;
}

/* The length of the $(...), ${...} or `...` at `at`, or 1 for any other character. */
static size_t piece_length(const char *at)
{
	size_t length = 1;

	if (*at == '`') {
		length += strcspn(at + 1, "`");
		return length + (at[length] != '\0');
	}
	if (*at != '$' || (at[1] != '(' && at[1] != '{'))
		return length;
	char close = at[1] == '(' ? ')' : '}';
	int depth = 0;
	do {
		depth += (at[length] == at[1]) - (at[length] == close);
		length++;
	} while (depth && at[length]);
	return length;
}

static const char *read_word(const char *at, struct text *word)
{
	char quote = '\0';

	while (*at && (quote || !strchr(BLANKS SEPARATORS "<>", *at))) {
		size_t length = quote == '\'' ? 1 : piece_length(at);
		bool escapes = *at == '\\' && at[1] && quote != '\'' &&
			       (!quote || strchr("\"\\$`\n", at[1]));

		if (escapes) {
			text_append(word, at + 1, at[1] != '\n');
			length = 2;
		} else if (*at == quote) {
			quote = '\0';
		} else if (!quote && (*at == '\'' || *at == '"')) {
			quote = *at;
		} else {
			text_append(word, at, length);
		}
		at += length;
	}
	return at;
}

void shell_split(struct arena *arena, const char *script, struct shell_commands *commands)
{
	struct words command = { 0 };
	bool redirected = false;

	for (const char *at = script; *at;) {
		struct text word = { .arena = arena };

		if (strchr(BLANKS, *at) || text_after(at, "\\\n")) {
			at += *at == '\\' ? 2 : 1;
		} else if (*at == '#') {
			at += strcspn(at, "\n");
		} else if (*at == '<' || *at == '>') {
			at += strspn(at, "<>&");
			redirected = true;
		} else if (strchr(SEPARATORS, *at)) {
			shell_add(arena, commands, command);
			command = (struct words){ 0 };
			redirected = false;
			at++;
		} else {
			at = read_word(at, &word);
			if (!redirected)
				words_add(arena, &command, text_string(&word));
			redirected = false;
		}
	}
	shell_add(arena, commands, command);
}
