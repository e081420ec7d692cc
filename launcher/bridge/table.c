#include "launcher/bridge/table.h"

#include <fnmatch.h>
#include <string.h>

#include "core/base/file.h"
#include "core/base/text.h"

/* The file stays mapped. Reading it whole would take as long as all the rest of a check. */
static struct bridge_table read_table(struct arena *arena, const char *data_dir, unsigned release)
{
	struct bridge_table table = { release,
				      .path = text_format(arena, "%s/bridge/%s.tsv", data_dir,
							  bridge_release_name(release)) };
	size_t length = 0;
	const char *line = file_map(table.path, &length);

	for (const char *end; line && (end = memchr(line, '\n', length)); line = end + 1) {
		const char *tab = memchr(line, '\t', (size_t)(end - line));

		length -= (size_t)(end + 1 - line);
		if (!tab)
			continue;
		words_add(arena, &table.names, arena_strndup(arena, line, (size_t)(tab - line)));
		words_add(arena, &table.rows, tab + 1);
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
	const char *row = table->rows.items[place];
	char *rest = arena_strndup(arena, row, (size_t)((const char *)rawmemchr(row, '\n') - row));

	read_row(arena, table, strsep(&rest, "\t"), place, fields);
	while (rest) {
		char *value = strsep(&rest, "\t");
		const char *key = strsep(&value, "=");

		if (value)
			fields_set(arena, fields, key, value);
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
