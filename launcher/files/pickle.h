/*
 * Reads a Python pickle as plain data. It imports nothing and calls nothing: a class is its name,
 * and an object is what the pickle would have built it from.
 */
#ifndef SMOE_FILES_PICKLE_H
#define SMOE_FILES_PICKLE_H

#include "core/base/words.h"

/* Megatron's arguments take 30 KB and 3,000 opcodes, and each prefix of a blend two more. */
#define PICKLE_MAX_BYTES (16L << 20)
#define PICKLE_MAX_OPCODES 500000
#define PICKLE_MAX_DEPTH 8192 /* of its stack, on which Python puts 1,000 entries at a time */

enum pickle_kind {
	PICKLE_NONE,
	PICKLE_SWITCH,
	PICKLE_INTEGER,
	PICKLE_REAL,
	PICKLE_TEXT,
	PICKLE_NAME, /* of a class or a type, as in torch.bfloat16 */
	PICKLE_LIST, /* or a tuple, or a set */
	PICKLE_MAP,  /* its items are each key and then its value */
	PICKLE_OBJECT
};

/* Values are shared, and may hold themselves. */
struct pickled {
	enum pickle_kind kind;
	long integer; /* also of a switch */
	double real;  /* also of an integer */
	const char *text;
	struct pickled **items; /* an object has its attributes here, as a map */
	size_t count;
};

/* NULL if it is damaged, unfinished, beyond the limits, or has an opcode that is not known here. */
const struct pickled *pickle_read(struct arena *arena, const char *bytes, size_t length);

/* A map's value, or an object's attribute. NULL if `map` is, or has none. */
const struct pickled *pickle_get(const struct pickled *map, const char *key);

/* As Python prints it. NULL for anything but a plain value or a list of those, or if it is long. */
const char *pickle_print(struct arena *arena, const struct pickled *value);

#endif
