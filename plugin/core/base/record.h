/* Lists of words between smoe's own programs: one percent-encoded line for each list. */
#ifndef SMOE_RECORD_H
#define SMOE_RECORD_H

#include "core/base/text.h"
#include "core/base/words.h"

struct record {
	const char *kind;
	struct words fields;
};

struct records {
	struct record *items;
	size_t count;
};

void record_add(struct text *text, const char *kind, const struct words *fields);

/* A record of one field, or nothing if that is NULL. */
void record_add_text(struct text *text, const char *kind, const char *field);

/* Passes over lines that are damaged or unfinished. */
struct records records_parse(struct arena *arena, const char *text);

/* The fields of the first record of this kind; none if there is no such record. */
struct words records_fields(const struct records *records, const char *kind);

/* The first of those fields, or NULL. */
const char *records_text(const struct records *records, const char *kind);

#endif
