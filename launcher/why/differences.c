#include "launcher/why/differences.h"

#include <string.h>

#include "core/recipe/redact.h"
#include "launcher/import/settings.h"

/* Each run has its own of these, whatever it tries. */
static const char *const incidental[] = { "rank",     "local_rank", "save",	    "load",
					  "*_dir",    "wandb_*",    "one_logger_*", "world_size",
					  "MASTER_*", NULL };

struct finder {
	struct arena *arena;
	struct run_log *const *logs;
	size_t count;
	bool has_table;
	struct differences found;
};

/* A list of names and values that a log has. It is empty if the log does not tell. */
typedef struct variables list_of(struct arena *arena, const struct run_log *log);

static struct variables job_of(struct arena *arena, const struct run_log *log)
{
	const struct log_record *record = &log->record;
	struct variables job = { 0 };

	variables_set(arena, &job, "recipe", record->label);
	variables_set(arena, &job, "overrides", record->overrides);
	variables_set(arena, &job, "gpu", record->gpu);
	variables_set(arena, &job, "release", log->release);
	variables_set(arena, &job, "image", record->image);
	variables_set(arena, &job, "nodes", record->node_list);
	return job;
}

/* A fork's own flag may hold a token, unless its value is a number or a switch. */
static const char *shown_value(const struct variable *setting)
{
	static const char *const plain[] = { "True", "False", "None", NULL };
	const char *value = setting->value;

	if (settings_have_flag(setting->name) || is_one_of(value, plain))
		return value;
	if (strlen(value) <= 8 && !value[strspn(value, "0123456789.e-")])
		return value;
	return REDACTED;
}

static struct variables flags_of(struct arena *arena, const struct run_log *log)
{
	struct variables flags = { 0 };

	for (size_t i = 0; i < log->settings.count; i++) {
		struct variable setting = log->settings.items[i];

		/* An object prints with its address. */
		if (!setting.value || strstr(setting.value, " at 0x"))
			continue;
		setting.value = shown_value(&setting);
		APPEND(arena, flags.items, flags.count, setting);
	}
	return flags;
}

static struct variables variables_of(struct arena *arena, const struct run_log *log)
{
	struct variables variables = variables_copy(arena, &log->record.variables);

	/* A record that lists none still tells. */
	if (log->record.step)
		variables_set(arena, &variables, "", NULL);
	return variables;
}

static void compare(struct finder *finder, const char *kind, const char *name,
		    const struct variables *lists)
{
	const char **values = arena_alloc(finder->arena, finder->count, sizeof(*values));
	const char **first = NULL;
	bool differs = false;

	for (size_t i = 0; i < finder->count; i++) {
		values[i] = variables_value(&lists[i], name);
		/* Another release has other flags, and a whole table has all of its own. */
		bool is_foreign = !values[i] && finder->has_table && text_equal(kind, "flag");

		if (!lists[i].count || is_foreign)
			continue;
		if (!first)
			first = &values[i];
		differs |= *first != values[i] && !text_equal(*first, values[i]);
	}
	if (differs)
		APPEND(finder->arena, finder->found.items, finder->found.count,
		       (struct difference){ kind, name, values });
}

static void compare_all(struct finder *finder, const char *kind, list_of *list)
{
	struct arena *arena = finder->arena;
	struct variables *lists = arena_alloc(arena, finder->count, sizeof(*lists));
	struct words passed_over = words_from(arena, incidental);
	struct words names = { 0 };

	for (size_t i = 0; i < finder->count; i++) {
		lists[i] = list(arena, finder->logs[i]);
		for (size_t j = 0; j < lists[i].count; j++)
			words_add(arena, &names, lists[i].items[j].name);
	}
	words_sort_unique(&names);
	for (size_t i = 0; i < names.count; i++)
		if (!words_match(&passed_over, names.items[i]))
			compare(finder, kind, names.items[i], lists);
}

struct differences differences_find(struct arena *arena, struct run_log *const *logs, size_t count)
{
	struct finder finder = { arena, logs, .count = count };

	for (size_t i = 0; i < count; i++)
		finder.has_table |= logs[i]->has_all_settings;
	compare_all(&finder, "job", job_of);
	compare_all(&finder, "flag", flags_of);
	compare_all(&finder, "variable", variables_of);
	return finder.found;
}
