#include "launcher/bridge/table.h"

#include <fnmatch.h>
#include <string.h>

#include "core/base/file.h"
#include "core/base/text.h"

static struct bridge_table read_table(struct arena *arena, const char *data_dir, unsigned release)
{
	const char *path =
		text_format(arena, "%s/bridge/%s.tsv", data_dir, bridge_release_name(release));
	struct bridge_table table = { .release = release, .path = path };
	struct error error;
	/* The buffer is ours, and a copy of it would cost as much as all the rest. */
	char *rest = (char *)(uintptr_t)file_read(arena, path, NULL, NULL, &error);

	while (rest) {
		char *row = strsep(&rest, "\n");
		const char *name = strsep(&row, "\t");

		if (row)
			words_add(arena, &table.names, name);
	}
	return table;
}

struct bridge_tables *bridge_tables_in(struct arena *arena, const char *data_dir)
{
	struct bridge_tables *tables = arena_alloc(arena, 1, sizeof(*tables));

	tables->data_dir = data_dir;
	return tables;
}

const struct bridge_table *bridge_table(struct arena *arena, struct bridge_tables *tables,
					unsigned release)
{
	struct bridge_table *table = &tables->items[__builtin_ctz(release)];

	if (!table->release)
		*table = read_table(arena, tables->data_dir, release);
	return table;
}

/* Looks only before the row `end`, where a row's parent stands. */
static bool read_row(struct arena *arena, const struct bridge_table *table, const char *name,
		     size_t end, struct variables *fields)
{
	size_t place = 0;

	while (place < end && !text_equal(table->names.items[place], name))
		place++;
	if (place == end)
		return false;
	char *rest = arena_strdup(arena, table->names.items[place] + strlen(name) + 1);

	read_row(arena, table, strsep(&rest, "\t"), place, fields);
	while (rest) {
		char *value = strsep(&rest, "\t");
		const char *key = strsep(&value, "=");

		if (value)
			fields_put(arena, fields, (struct variable){ .name = key, .value = value });
		else if (*key == '~')
			fields_remove(arena, fields, key + 1);
	}
	return true;
}

bool bridge_table_row(struct arena *arena, const struct bridge_table *table, const char *name,
		      struct variables *fields)
{
	struct variables row = { 0 };

	if (!read_row(arena, table, name, table->names.count, &row))
		return false;
	if (!fields->count)
		*fields = row;
	else
		for (size_t i = 0; i < row.count; i++)
			fields_put(arena, fields, row.items[i]);
	return true;
}

struct words bridge_table_names(struct arena *arena, const struct bridge_table *table,
				const char *pattern)
{
	struct words names = { 0 };

	for (size_t i = 0; i < table->names.count; i++)
		if (fnmatch(pattern, table->names.items[i], 0) == 0)
			words_add(arena, &names, table->names.items[i]);
	return names;
}
