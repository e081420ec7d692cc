#include "core/command/claims.h"

#include <string.h>

#include "core/base/text.h"
#include "core/command/shell.h"

static const char *const printers[] = { "echo", "printf", NULL };

static const char *name_at(struct arena *arena, const char *text)
{
	return arena_strndup(arena, text, shell_name_length(text));
}

static void claim(struct arena *arena, struct claims *claims, struct words *kind, const char *name)
{
	if (!*name)
		return;
	if (kind)
		words_add(arena, kind, name);
	words_add(arena, &claims->all, name);
}

/*
 * Whether the fallback only suits a single process, as in ${RANK:-0}. Such a script expects its
 * launcher to set the variable. `fallback` starts at the dash.
 */
static bool is_question(const char *name, const char *fallback)
{
	static const char *const questions[][2] = {
		{ "RANK", "-}" },
		{ "RANK", "-0}" },
		{ "NODE_RANK", "-0}" },
		{ "MASTER_ADDR", "-localhost}" },
		{ "MASTER_ADDR", "-127.0.0.1}" },
	};

	for (size_t i = 0; i < COUNT_OF(questions); i++)
		if (text_equal(name, questions[i][0]) && text_after(fallback, questions[i][1]))
			return true;
	return false;
}

/* For ${NAME:-FALLBACK} in a word that does not assign NAME. */
static void add_reading(struct arena *arena, struct claims *claims, const char *name,
			const char *fallback)
{
	if (is_question(name, fallback))
		words_add(arena, &claims->asked, name);
	else if (text_after(name, "MASTER_"))
		words_add(arena, &claims->masters, name);
	else
		claim(arena, claims, NULL, name);
}

/* Returns whether the word reads `assigned` with no fallback, and so passes its value on. */
static bool add_fallbacks(struct arena *arena, struct claims *claims, const char *word,
			  const char *assigned)
{
	bool passes_on = false;

	for (const char *at = word; (at = strchr(at, '$'));) {
		bool braced = *++at == '{';
		const char *name = name_at(arena, at + braced);
		const char *rest = at + braced + strlen(name);
		bool is_assigned = text_equal(name, assigned);

		rest += braced && *rest == ':';
		if (braced && *rest == '-' && !is_assigned)
			add_reading(arena, claims, name, rest);
		else if (braced && (*rest == '-' || *rest == '='))
			claim(arena, claims, &claims->defaulted, name);
		else
			passes_on |= is_assigned;
	}
	return passes_on;
}

void claims_add(struct arena *arena, struct claims *claims, const struct words *command)
{
	const char *first = command->items[0];

	if (is_one_of(first, printers))
		return;
	for (size_t i = 0; i < command->count; i++) {
		const char *word = command->items[i];
		const char *before = i ? command->items[i - 1] : "";
		const char *assigned = shell_is_assignment(word) ? name_at(arena, word) : NULL;
		bool unsets = text_equal(first, "unset") ||
			      (text_equal(before, "-u") && words_contain(command, "env"));

		if (i && unsets)
			claim(arena, claims, &claims->unset, name_at(arena, word));
		if (text_equal(before, "-z"))
			words_add(arena, &claims->defaulted,
				  name_at(arena, word + strspn(word, "${")));
		if (!add_fallbacks(arena, claims, word, assigned) && assigned)
			claim(arena, claims, NULL, assigned);
	}
}
