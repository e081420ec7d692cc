#include "launcher/files/loading.h"

#include <limits.h>
#include <stdlib.h>

#include "core/base/limits.h"
#include "core/base/number.h"
#include "launcher/import/import.h"
#include "launcher/import/settings.h"

bool loading_read_saved(struct arena *arena, const struct run *run, struct loading *loading)
{
	const struct saved_state *saved = &loading->checkpoint->saved;

	if (!settings_get(&saved->settings, "hidden_size"))
		return false;
	struct words all = settings_as_all_flags(arena, &saved->settings, loading->spellings);
	struct words kept = settings_as_flags(arena, &saved->settings);
	struct imported imported = import_flags(arena, &kept, NULL);
	long gpus = loading_number(loading, "world_size");

	run_settle_extent(arena, &imported.run, EXTENT_WHOLE);
	loading->arguments = arguments_parse(arena, &all, NEWEST_RELEASE);
	loading->plan =
		plan_resolve(imported.run.flags.recipe, NULL, number_min(gpus, LIMIT_GPUS), 0);
	loading->by_same_trainer = !saved->arguments == (run->resolved != NULL);
	return true;
}

const char *loading_saved(struct arena *arena, const struct loading *loading, enum flag_id id)
{
	const struct argument *argument = arguments_get(&loading->arguments, id);

	if (argument)
		return words_join(arena, &argument->values, " ");
	return flag_default(id, 0);
}

long loading_number(const struct loading *loading, const char *setting)
{
	return number_or(settings_get(&loading->checkpoint->saved.settings, setting), 0,
			 LONG_MAX / 16, 0);
}

bool values_equal(const char *a, const char *b)
{
	char *a_end = NULL;
	char *b_end = NULL;

	if (!a || !b || text_equal(a, b))
		return a == b || text_equal(a, b);
	double x = strtod(a, &a_end);
	double y = strtod(b, &b_end);

	/* A saved number has been printed with 15 digits. */
	return *a && *b && !*a_end && !*b_end && (x - y) * (x - y) <= 1e-26 * x * x;
}
