/*
 * Which flags of a command an imported recipe stores, so that smoe writes the same command again.
 */
#ifndef SMOE_IMPORT_STORED_H
#define SMOE_IMPORT_STORED_H

#include "core/run/run.h"

/* Sorts the flags into `args` and `model_args`. False if any was left out; the notes say which. */
bool stored_flags_sort(struct arena *arena, const struct run *run);

/*
 * Makes it a recipe for the whole command, which gains no flag that the command lacks. Its notes
 * name any flag that smoe would still write in another way.
 */
void stored_flags_seal(struct arena *arena, const struct run *run);

/*
 * Before the recipe is printed: takes out what may be private, and notes what its user must know.
 */
void stored_flags_publish(struct arena *arena, struct recipe *recipe);

#endif
