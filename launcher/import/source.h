/* A YAML file's bytes beside its tree, and changes to it that leave every other byte alone. */
#ifndef SMOE_SOURCE_H
#define SMOE_SOURCE_H

#include "core/base/document.h"

/* Duplicate keys are kept, as Megatron-LM's own tools accept them. */
struct source {
	const char *bytes; /* with a NUL after them */
	size_t length;
	const struct node *root;
};

bool source_parse(struct arena *arena, const char *path, const char *bytes, size_t length,
		  struct source *source, struct error *error);
bool source_read(struct arena *arena, const char *path, struct source *source, struct error *error);

/* YAML may also be UTF-16, which can be read but not edited. */
bool source_is_utf8(const struct source *source);

/* The last entry with exactly this key; zeroed if there is none or `map` is not a map. */
struct entry node_entry(const struct node *map, const char *key);

/*
 * Each of these edits the text and parses it again, so that nodes from before are stale. An edit
 * is made where the entry is written, and so reaches every map that merges it.
 */

/* Keeps the quotes. `text` must need no escapes, nor more quoting than the value it replaces. */
bool source_set(struct arena *arena, struct source *source, const struct entry *entry,
		const char *text, struct error *error);

/* Takes the entry's lines with it, if it has them to itself. */
bool source_remove(struct arena *arena, struct source *source, const struct entry *entry,
		   struct error *error);

/* Adds lines, the first starting with "- ", to a list at the top level, which may be missing. */
bool source_append(struct arena *arena, struct source *source, const char *key,
		   const struct words *lines, struct error *error);

#endif
