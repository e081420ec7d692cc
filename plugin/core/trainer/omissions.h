/*
 * The flags of a built-in recipe that only make it faster or smaller, and that a plan has to do
 * without. A user's own flags are never left out: the rules judge those as they are.
 */
#ifndef SMOE_OMISSIONS_H
#define SMOE_OMISSIONS_H

#include "core/flags/flag_list.h"
#include "core/plan/plan.h"

/* Drops them from the plan's `args`, and returns their names. */
struct words omissions_apply(struct arena *arena, const struct plan *plan, struct flag_list *args);

#endif
