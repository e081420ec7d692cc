/* A recipe from a trainer's flags, with a cause and a place for each value that it cannot take. */
#ifndef SMOE_IMPORT_H
#define SMOE_IMPORT_H

#include "core/run/run.h"

struct imported {
	struct run run;
	bool is_complete;		 /* its recipe holds all that the flags say */
	const char *problems[KEY_COUNT]; /* why a key that matters has no value */
};

/* `places` is the YAML map that the words were made from, or NULL for a command line. */
struct imported import_flags(struct arena *arena, const struct words *words,
			     const struct node *places);

/* For a command that is a job of its own: its run, where a key that it cannot give is unknown. */
struct run *import_as_job(struct arena *arena, const struct trainer_command *command);

/* Sets whole_command in the recipe, if it holds all the command's flags and none may be private. */
void import_seal(struct arena *arena, const struct imported *imported);

/* The first key with a problem that no override has settled since, or KEY_COUNT. */
enum key_id import_unsettled(const struct imported *imported);

/* The file's stem, or its directory's name if many files have its name, as those in `usual` do. */
const char *import_name(struct arena *arena, const char *path, const char *const *usual);

#endif
