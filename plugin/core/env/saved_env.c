#include "core/env/saved_env.h"

#include <string.h>

#include "core/base/limits.h"
#include "core/base/text.h"

/* Linux refuses to start a program that has one variable longer than 128 KiB. */
#define MAX_SAVED_BYTES 100000

static const char *fingerprint(struct arena *arena, const char *value)
{
	if (!value)
		return "-";
	return text_format(arena, "%08x", (unsigned)text_hash(value, strlen(value)));
}

struct saved_env saved_env_read(struct arena *arena, const char *const *environment)
{
	struct words entries =
		words_split(arena, environ_get(environment, SAVED_ENV_VARIABLE), ",");
	struct saved_env saved = { .environment = environment };

	for (size_t i = 0; i < entries.count && i < 8 * (size_t)LIMIT_VARIABLES; i++) {
		char *rest = arena_strdup(arena, entries.items[i]);
		const char *name = strsep(&rest, ":");
		const char *hash = strsep(&rest, ":");

		if (!variable_name_is_valid(name))
			continue;
		const char *value = environ_get(environment, name);
		const char *users = rest ? text_decode(arena, rest) : NULL;
		if (text_equal(hash, fingerprint(arena, value)))
			variables_set(arena, &saved.ours, name, users);
		else if (!value)
			words_add(arena, &saved.unset, name);
	}
	return saved;
}

const char *saved_env_user_value(const struct saved_env *saved, const char *name)
{
	const struct variable *ours = variables_find(&saved->ours, name);

	if (ours)
		return ours->value;
	return environ_get(saved->environment, name);
}

struct variables saved_env_changes(struct arena *arena, const struct saved_env *saved,
				   const struct variables *wanted)
{
	struct variables changes = variables_copy(arena, &saved->ours);
	struct text text = { .arena = arena };

	for (size_t i = 0; i < wanted->count; i++) {
		const struct variable *variable = &wanted->items[i];
		const char *users = saved_env_user_value(saved, variable->name);

		variables_put(arena, &changes, *variable);
		if (text_equal(users, variable->value))
			continue;
		text_separate(&text, ",");
		text_add(&text, "%s:%s", variable->name, fingerprint(arena, variable->value));
		if (!users)
			continue;
		const char *encoded = text_encode(arena, users);
		if (text.length + strlen(encoded) < MAX_SAVED_BYTES / 2)
			text_add(&text, ":%s", encoded);
	}
	bool fits = text.length && text.length < MAX_SAVED_BYTES;
	variables_set(arena, &changes, SAVED_ENV_VARIABLE, fits ? text.data : NULL);
	return changes;
}
