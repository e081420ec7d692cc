/* Keeping in an imported recipe the flags that its keys do not say. */
#ifndef SMOE_CARRY_H
#define SMOE_CARRY_H

#include "core/trainer/flags.h"

/* Fills `args` and `model_args` of flags->recipe. Its notes name what a recipe cannot hold. */
void carry_flags(struct arena *arena, const struct flags *flags);

/* Whether a flag without a key belongs in `model_args`. */
bool carry_describes_model(enum flag_id id);

#endif
