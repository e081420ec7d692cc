/* Reading shell text without running or expanding any of it. */
#ifndef SMOE_SHELL_H
#define SMOE_SHELL_H

#include "core/base/text.h"
#include "core/base/words.h"

struct shell_command {
	struct words words; /* never empty */
	bool certain;	    /* no branch, loop, function or earlier exit can keep it from running */
};

struct shell_commands {
	struct shell_command *items;
	size_t count;
};

/*
 * The simple commands of a script, as words with their quotes removed. Comments, redirections,
 * here-documents and words such as `then` are dropped. An expansion stays in its word as written,
 * $ or backquote included.
 */
struct shell_commands shell_split(struct arena *arena, const char *script);

/* The words of one line up to a #, where quotes count and operators do not. */
struct words shell_words(struct arena *arena, const char *line);

/* Adds the word at `at` to `word`, up to an unquoted character of `ends`. Returns that place. */
const char *shell_read_word(const char *at, const char *ends, struct text *word);

/* The length of the $(...), ${...} or `...` at `at`, or 1 for any other character. */
size_t shell_piece_length(const char *at);

/* From the start of a line, passes over one here-document for each delimiter. */
const char *shell_skip_here_documents(const char *at, const struct words *delimiters);

/* For a command that starts with a shell: the position of its -c string, or else of its file. */
size_t shell_operand(const struct words *command, bool *is_string);

/* The length of the variable's name that `text` starts with; 0 if there is none. */
size_t shell_name_length(const char *text);

/* Whether the word has the form NAME=VALUE. */
bool shell_is_assignment(const char *word);

/* Whether the command only prepares the shell, as cd and export do. */
bool shell_is_setup(const struct words *command);

#endif
