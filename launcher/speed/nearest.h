/* The published recipe that is most like a job. */
#ifndef SMOE_SPEED_NEAREST_H
#define SMOE_SPEED_NEAREST_H

#include "core/plan/plan.h"
#include "core/recipe/catalog.h"

/*
 * A built-in one for the same model, by its name or its shape, and for the same GPU if that is
 * known. NULL if there is none.
 */
const struct recipe *nearest_recipe(struct arena *arena, const struct catalog *catalog,
				    const struct plan *plan);

#endif
