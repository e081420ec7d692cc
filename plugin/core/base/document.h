/*
 * YAML (and so JSON) as a tree of untyped text with line numbers. Aliases and merge keys are
 * resolved; what a scalar means is for the reader's own key table to say.
 */
#ifndef SMOE_DOCUMENT_H
#define SMOE_DOCUMENT_H

#include "core/base/file.h"

enum node_kind {
	NODE_SCALAR,
	NODE_LIST,
	NODE_MAP
};

/* Lines count from 1, columns from 0 and in characters. */
struct position {
	size_t line;
	size_t column;
};

struct entry {
	const struct node *key; /* a scalar; NULL in a list */
	const struct node *value;
};

/* The size of a part of a document once its aliases are expanded. */
struct bulk {
	size_t nodes;
	size_t bytes;
};

/* Adds `more` to `total`, and fails past the limits. The error does not name the place. */
bool bulk_add(struct bulk *total, struct bulk more, struct error *error);

struct node {
	enum node_kind kind;
	const char *path;
	struct position start;
	struct position end;
	const char *text; /* "" unless a scalar */
	bool plain;	  /* a scalar written without quotes */
	bool braced;	  /* a map written as {...} */
	struct entry *entries;
	size_t count;
	struct bulk bulk; /* of this node and all below it */
};

enum duplicate_keys {
	DUPLICATES_REFUSED,
	DUPLICATES_KEPT /* in file order; node_get() finds the last */
};

/* The root, which is an empty map for an empty file. `path` is only for messages. */
const struct node *document_parse(struct arena *arena, const char *path, const char *bytes,
				  size_t length, enum duplicate_keys duplicates,
				  struct error *error);

/* For another program's file: keeps duplicate keys, and passes over tags such as !!set. */
const struct node *document_parse_foreign(struct arena *arena, const char *path, const char *bytes,
					  size_t length, struct error *error);

const struct node *document_read(struct arena *arena, const char *path, const struct trust *trust,
				 enum duplicate_keys duplicates, struct error *error);

/* The value under `key` in any letter case; NULL if there is none or `map` is not a map. */
const struct node *node_get(const struct node *map, const char *key);

/* Whether this is an unquoted null, ~ or nothing at all. */
bool node_is_null(const struct node *node);

/* "FILE:LINE". */
const char *node_location(struct arena *arena, const struct node *node);

/* Fails with "FILE:LINE: KEY: message". The arguments may include the error's own message. */
#define entry_error(...) (entry_error_format(__VA_ARGS__), false)
void entry_error_format(const struct entry *entry, struct error *error, const char *format, ...)
	PRINTF_LIKE(3, 4);

/* Typed values. Each fails as entry_error() does. */
bool entry_text(const struct entry *entry, const char **text, struct error *error);
bool entry_number(const struct entry *entry, long min, long max, long *number, struct error *error);
bool entry_switch(const struct entry *entry, bool *on, struct error *error);

/* A list of scalars, or one scalar standing for a list of one. */
bool entry_words(struct arena *arena, const struct entry *entry, struct words *words,
		 struct error *error);

/* A map, or null standing for an empty one. */
bool entry_is_map(const struct entry *entry, struct error *error);

/* Fails if two keys of a map differ only in letter case. */
bool node_keys_distinct(const struct node *map, struct error *error);

/* The `format` key that recipes and site files share. */
bool entry_format_version(const struct entry *entry, struct error *error);

#endif
