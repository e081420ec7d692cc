/* --moe-recipe=script: a job's recipe, read from the first trainer that its script starts. */
#ifndef SMOE_REHEARSE_SCRIPT_PLAN_H
#define SMOE_REHEARSE_SCRIPT_PLAN_H

#include "launcher/rehearse/rehearsal.h"

/* What Slurm would give the job without smoe, as far as that is known. */
struct size script_plan_size(const struct rehearsal *rehearsal);

/* The first of the largest trainers. NULL if no start says anything that a recipe can hold. */
const struct start *script_plan_start(struct arena *arena, const struct outcome *outcome);

/* Gives the job its recipe, which may be empty. Fails on a bad override or skip. */
bool script_plan_make(struct rehearsal *rehearsal, const struct size *size, struct error *error);

/* After the verdicts: withdraws a plan that would be refused for a fault which is not certain. */
void script_plan_confirm(struct rehearsal *rehearsal);

/* The variables that the rules know and the script itself exports, for a recipe's `env`. */
struct variables script_plan_exports(const struct rehearsal *rehearsal);

#endif
