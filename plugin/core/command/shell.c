#include "core/command/shell.h"

#include <string.h>

#include "core/base/text.h"

#define BLANKS " \t\r"
#define SEPARATORS ";&|()\n"
#define WORD_ENDS BLANKS SEPARATORS "<>"
#define DIGITS "0123456789"
#define NAME_CHARACTERS DIGITS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_"
#define MAX_DEPTH 32

static const char *const setup_commands[] = { "cd",   "source", ".",	 "export", "unset",
					      "set",  "ulimit", "umask", "module", "mkdir",
					      "echo", "true",	NULL };

/* The shell's reserved words. After an opener comes a command; after a header, a list of words. */
static const char *const block_openers[] = { "if", "while", "until", "{", NULL };
static const char *const block_headers[] = { "for", "select", "case", NULL };
static const char *const block_closers[] = { "fi", "done", "esac", "}", NULL };
static const char *const ignored_words[] = { "then", "elif", "else", "do", "!", NULL };

/* An open if, loop, case, { or (. */
struct block {
	bool is_subshell;
	bool was_certain; /* of the command that it stands in */
};

struct reader {
	struct arena *arena;
	struct shell_commands commands;
	struct words words;	 /* of the command being read */
	struct words delimiters; /* of the here-documents that start on the next line */
	struct block blocks[MAX_DEPTH];
	size_t depth;
	size_t doubt_depth; /* of the outermost block that may not run; 0 if there is none */
	bool guarded;	    /* after || or after a && that tests something */
	bool setup_failed;  /* after `cd DIR ||`, where an exit does not make the rest optional */
	bool after_setup;
	bool awaits_command; /* after an operator, where a line break ends nothing */
	bool may_have_ended;
};

size_t shell_operand(const struct words *command, bool *is_string)
{
	size_t at = 1;

	for (; at < command->count && command->items[at][0] == '-'; at++) {
		const char *option = command->items[at];

		*is_string |= option[1] != '-' && strchr(option, 'c');
		at += option[1] != '-' && text_ends_with(option, "o");
	}
	return at;
}

size_t shell_name_length(const char *text)
{
	return strspn(text, NAME_CHARACTERS);
}

bool shell_is_assignment(const char *word)
{
	size_t length = shell_name_length(word);

	return length && word[length] == '=';
}

bool shell_is_setup(const struct words *command)
{
	size_t at = 0;

	while (at < command->count && shell_is_assignment(command->items[at]))
		at++;
	return at == command->count || is_one_of(command->items[at], setup_commands);
}

size_t shell_piece_length(const char *at)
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
		/* As in `cut -d '('`, a bracket that stands alone in quotes is only text. */
		if (strchr("'\"", at[length]) && at[length + 1] == at[1] &&
		    at[length + 2] == at[length])
			length += 2;
		depth += (at[length] == at[1]) - (at[length] == close);
		length++;
	} while (depth && at[length]);
	return length;
}

const char *shell_read_word(const char *at, const char *ends, struct text *word)
{
	char quote = '\0';

	while (*at && (quote || !strchr(ends, *at))) {
		size_t length = quote == '\'' ? 1 : shell_piece_length(at);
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

static bool is_certain(const struct reader *reader)
{
	return !reader->doubt_depth && !reader->guarded && !reader->may_have_ended;
}

static void open_block(struct reader *reader, bool is_subshell, bool optional)
{
	if (reader->depth == MAX_DEPTH) {
		reader->may_have_ended = true;
		return;
	}
	reader->blocks[reader->depth++] = (struct block){ is_subshell, !reader->guarded };
	if (!reader->doubt_depth && (optional || reader->guarded))
		reader->doubt_depth = reader->depth;
	reader->guarded = false;
}

static void close_block(struct reader *reader)
{
	if (!reader->depth)
		return;
	if (reader->doubt_depth == reader->depth)
		reader->doubt_depth = 0;
	reader->guarded = !reader->blocks[--reader->depth].was_certain;
	reader->after_setup = false;
}

static void end_command(struct reader *reader)
{
	struct shell_commands *commands = &reader->commands;
	struct words words = reader->words;

	reader->words = (struct words){ 0 };
	if (!words.count)
		return;
	const char *first = words.items[0];
	if (is_one_of(first, block_headers) || text_equal(first, "function"))
		return;
	APPEND(reader->arena, commands->items, commands->count,
	       (struct shell_command){ words, is_certain(reader) });
	reader->after_setup = shell_is_setup(&words);
	if (text_equal(first, "exit") || text_equal(first, "return"))
		reader->may_have_ended |= !reader->setup_failed;
	else if (text_equal(first, "exec"))
		reader->may_have_ended |= words.count > 1;
}

static void add_word(struct reader *reader, const char *word)
{
	reader->awaits_command = false;
	/* The body of `function NAME {` runs only if it is called. */
	if (reader->words.count && text_equal(reader->words.items[0], "function") &&
	    text_equal(word, "{")) {
		reader->words = (struct words){ 0 };
		open_block(reader, false, true);
	} else if (reader->words.count) {
		words_add(reader->arena, &reader->words, word);
	} else if (is_one_of(word, block_openers)) {
		open_block(reader, false, *word != '{');
	} else if (is_one_of(word, block_closers)) {
		close_block(reader);
	} else if (!is_one_of(word, ignored_words)) {
		if (is_one_of(word, block_headers))
			open_block(reader, false, true);
		words_add(reader->arena, &reader->words, word);
	}
}

const char *shell_skip_here_documents(const char *at, const struct words *delimiters)
{
	for (size_t i = 0; i < delimiters->count; i++) {
		for (bool ended = false; *at && !ended;) {
			const char *rest = text_after(at + strspn(at, "\t"), delimiters->items[i]);

			ended = rest && strchr("\r\n", *rest);
			at += strcspn(at, "\n");
			at += *at == '\n';
		}
	}
	return at;
}

static const char *read_redirection(struct reader *reader, const char *at)
{
	struct text target = { .arena = reader->arena };
	size_t length = strspn(at, "<>&");
	bool here_document = length == 2 && text_after(at, "<<");

	at += length;
	at += here_document && *at == '-';
	at = shell_read_word(at + strspn(at, BLANKS), WORD_ENDS, &target);
	if (here_document)
		words_add(reader->arena, &reader->delimiters, text_string(&target));
	return at;
}

static const char *read_separator(struct reader *reader, const char *at)
{
	const char *next = at + 1 + strspn(at + 1, BLANKS);
	bool continues = *at == '\n' && reader->awaits_command;

	/* NAME() starts a function, whose body runs only if it is called. */
	if (*at == '(' && *next == ')' && reader->words.count && at[-1] != '=') {
		reader->words = (struct words){ 0 };
		reader->guarded = reader->awaits_command = true;
		return next + 1;
	}
	/* NAME=(...) lists the words of an array, which is no command. */
	bool array = *at == '(' && reader->words.count;

	end_command(reader);
	reader->awaits_command = continues || *at == '|' || text_after(at, "&&");
	if (text_after(at, "&&") || text_after(at, "||")) {
		reader->setup_failed = *at == '|' && reader->after_setup && !reader->guarded;
		reader->guarded |= *at == '|' || !reader->after_setup;
		return at + 2;
	}
	if (*at == '(') {
		open_block(reader, true, array);
	} else if (*at == ')') {
		/* Otherwise it ends a pattern of a case. */
		if (reader->depth && reader->blocks[reader->depth - 1].is_subshell)
			close_block(reader);
	} else if (*at != '|' && !continues) {
		reader->guarded = reader->setup_failed = false;
	}
	if (*at != '\n')
		return at + 1;
	at = shell_skip_here_documents(at + 1, &reader->delimiters);
	reader->delimiters = (struct words){ 0 };
	return at;
}

struct shell_commands shell_split(struct arena *arena, const char *script)
{
	struct reader reader = { .arena = arena };

	for (const char *at = script; *at;) {
		const char *after_digits = at + strspn(at, DIGITS);
		struct text word = { .arena = arena };

		if (strchr(BLANKS, *at)) {
			at++;
		} else if (text_after(at, "\\\n")) {
			at += 2;
		} else if (*at == '#') {
			at += strcspn(at, "\n");
		} else if (*after_digits == '<' || *after_digits == '>') {
			at = read_redirection(&reader, after_digits);
		} else if (text_after(at, "&>")) {
			at = read_redirection(&reader, at);
		} else if (strchr(SEPARATORS, *at)) {
			at = read_separator(&reader, at);
		} else {
			at = shell_read_word(at, WORD_ENDS, &word);
			add_word(&reader, text_string(&word));
		}
	}
	end_command(&reader);
	return reader.commands;
}

struct words shell_words(struct arena *arena, const char *line)
{
	struct words words = { 0 };

	while (*(line += strspn(line, BLANKS)) && *line != '#') {
		struct text word = { .arena = arena };

		line = shell_read_word(line, BLANKS "#", &word);
		words_add(arena, &words, text_string(&word));
	}
	return words;
}
