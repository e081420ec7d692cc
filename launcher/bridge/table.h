/* One release's table of recipes, options and presets. etc/bridge/README.md explains its rows. */
#ifndef SMOE_BRIDGE_TABLE_H
#define SMOE_BRIDGE_TABLE_H

#include "core/flags/release.h"
#include "core/run/fields.h"

struct bridge_table {
	unsigned release; /* the Megatron-LM under it, as bridge_release_find() gives it */
	const char *path;
	struct words names;
	struct words rows; /* what follows each name, up to a line's end and not a NUL */
};

/* Each release's, which is read when it is first needed. */
struct bridge_tables {
	const char *data_dir;
	struct bridge_table items[NEWEST_MINOR - OLDEST_MINOR + 1];
};

struct bridge_tables *bridge_tables_in(struct arena *arena, const char *data_dir);

/* Has no rows if the file cannot be read. */
const struct bridge_table *bridge_table(struct arena *arena, struct bridge_tables *tables,
					unsigned release);

/* Puts the row's fields into `fields`. False if there is no such row. */
bool bridge_table_row(struct arena *arena, const struct bridge_table *table, const char *name,
		      struct variables *fields);

/* The names of the rows that match a shell-style pattern. */
struct words bridge_table_names(struct arena *arena, const struct bridge_table *table,
				const char *pattern);

#endif
