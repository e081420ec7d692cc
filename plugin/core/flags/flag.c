#include "core/flags/flag.h"

#include <stdlib.h>
#include <string.h>

/* With its own terminator, a text that is too long for its array does not compile. */
#define FORM(kind, arity, choices, fallback, releases) \
	{ \
		KIND_##kind, arity, releases, fallback "\0", choices "\0" \
	}

#define FLAG(id, name, ...) { name "\0", FORM(__VA_ARGS__) },
#define EARLIER(...)
#define ALIAS(...)
#define NEGATION(...)
const struct flag flag_table[FLAG_COUNT] = {
#include "core/flags/flags.def"
};
#undef FLAG
#undef EARLIER

#define FLAG(...)
#define EARLIER(id, ...) { FLAG_##id, FORM(__VA_ARGS__) },
static const struct {
	enum flag_id id;
	struct flag_form form;
} earlier_forms[] = {
#include "core/flags/flags.def"
};
#undef EARLIER
#undef ALIAS
#undef NEGATION

#define EARLIER(...)
#define ALIAS(id, spelling) { spelling, FLAG_##id, false },
#define NEGATION(id, spelling) { spelling, FLAG_##id, true },
static const struct {
	const char *spelling;
	enum flag_id id;
	bool negates;
} aliases[] = {
#include "core/flags/flags.def"
};

static int compare_name(const void *name, const void *flag)
{
	return strcmp(name, ((const struct flag *)flag)->name);
}

enum flag_id flag_find(const char *spelling, bool *negated)
{
	const struct flag *found =
		bsearch(spelling, flag_table, FLAG_COUNT, sizeof(*flag_table), compare_name);
	size_t alias = 0;

	while (!found && alias < COUNT_OF(aliases) &&
	       strcmp(aliases[alias].spelling, spelling) != 0)
		alias++;
	if (negated)
		*negated = !found && alias < COUNT_OF(aliases) && aliases[alias].negates;
	if (found)
		return (enum flag_id)(found - flag_table);
	return alias < COUNT_OF(aliases) ? aliases[alias].id : FLAG_COUNT;
}

const struct flag_form *flag_form(enum flag_id id, unsigned release)
{
	for (size_t i = 0; i < COUNT_OF(earlier_forms); i++)
		if (earlier_forms[i].id == id && earlier_forms[i].form.releases & release)
			return &earlier_forms[i].form;
	return &flag_table[id].form;
}

const char *flag_default(enum flag_id id, unsigned release)
{
	const char *fallback = flag_form(id, release)->fallback;

	return *fallback ? fallback : NULL;
}

double flag_default_number(enum flag_id id)
{
	return strtod(flag_table[id].form.fallback, NULL);
}
