#include "core/env/ledger.h"

#include <string.h>

#include "core/base/limits.h"
#include "core/base/text.h"

/* Linux refuses to start a program that has one variable longer than 128 KiB. */
#define LONGEST_LEDGER 100000

static const char *fingerprint(struct arena *arena, const char *value)
{
	if (!value)
		return "-";
	return text_format(arena, "%08x", (unsigned)text_hash(value, strlen(value)));
}

struct ledger ledger_read(struct arena *arena, const char *const *environment)
{
	struct words entries = words_split(arena, environ_get(environment, LEDGER_VARIABLE), ",");
	struct ledger ledger = { .environment = environment };

	for (size_t i = 0; i < entries.count && i < 8 * (size_t)LIMIT_VARIABLES; i++) {
		char *rest = arena_strdup(arena, entries.items[i]);
		const char *name = strsep(&rest, ":");
		const char *hash = strsep(&rest, ":");

		if (variable_name_is_valid(name) &&
		    text_equal(hash, fingerprint(arena, environ_get(environment, name))))
			variables_put(arena, &ledger.ours,
				      (struct variable){
					      name, rest ? text_decode(arena, rest) : NULL, NULL });
	}
	return ledger;
}

const char *ledger_user_value(const struct ledger *ledger, const char *name)
{
	const struct variable *ours = variables_find(&ledger->ours, name);

	return ours ? ours->value : environ_get(ledger->environment, name);
}

struct variables ledger_changes(struct arena *arena, const struct ledger *ledger,
				const struct variables *wanted)
{
	struct variables changes = variables_copy(arena, &ledger->ours);
	struct text text = { .arena = arena };

	for (size_t i = 0; i < wanted->count; i++) {
		const struct variable *variable = &wanted->items[i];
		const char *users = ledger_user_value(ledger, variable->name);

		variables_put(arena, &changes, *variable);
		if (text_equal(users, variable->value))
			continue;
		text_separate(&text, ",");
		text_add(&text, "%s:%s", variable->name, fingerprint(arena, variable->value));
		users = users ? text_encode(arena, users) : NULL;
		if (users && text.length + strlen(users) < LONGEST_LEDGER / 2)
			text_add(&text, ":%s", users);
	}
	bool fits = text.length && text.length < LONGEST_LEDGER;
	variables_put(arena, &changes,
		      (struct variable){ LEDGER_VARIABLE, fits ? text.data : NULL, NULL });
	return changes;
}
