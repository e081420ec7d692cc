/* The table of the flags that name files (paths.def). */
#ifndef SMOE_FILES_PATH_FLAGS_H
#define SMOE_FILES_PATH_FLAGS_H

#include "core/flags/flag.h"

enum path_kind {
	PATH_INPUT,  /* a file that the trainer reads */
	PATH_OUTPUT, /* a directory that it makes, and writes in */
	/* Each of these has checks of its own. */
	PATH_BLEND,
	PATH_CACHE,
	PATH_CHECKPOINT,
	PATH_TOKENIZER
};

struct path_flag {
	enum flag_id id;
	const char *field; /* NULL if Megatron-Bridge has none */
	enum path_kind kind;
	bool is_shared;
};

/* Ends with FLAG_COUNT. */
extern const struct path_flag path_flags[];

/* That last row for any other flag. */
const struct path_flag *path_flag_of(enum flag_id id);

#endif
