/* What a row of `smoe fit` sets besides its sizes, so that it is a whole job. */
#ifndef SMOE_FIT_SETTING_H
#define SMOE_FIT_SETTING_H

#include "core/job/verdict.h"
#include "launcher/fit/grids.h"

/* Whether the recipe's files give a model but no layout to stay near. */
bool setting_is_bare(const struct recipe *recipe);

/*
 * Layouts are for the partition's GPU, so a job whose partition lacks `gpu` goes to the site's
 * first that has it, or else to another cluster. False if the job can stay where it is.
 */
bool setting_move_to_gpu(struct arena *arena, struct job *job, const struct gpu *gpu);

/* The pairs that move the job to `gpu`, or for NULL to the partition's. */
struct words setting_retarget(struct arena *arena, const struct job *job, const struct gpu *gpu);

/* The pairs for what a bare model leaves unsaid, but for its global batch. */
struct words setting_assume(struct arena *arena, const struct recipe *recipe);

/* The global batch of a bare model that gives none. */
long setting_usual_batch(long gpus);

/* The most virtual stages that are worth having; may be 0. */
long setting_max_vpp(const struct plan *plan);

/* The virtual stages for a pipeline that the recipe does not have; 1 if it cannot interleave. */
long setting_interleaving(const struct plan *plan);

/* The recipe of `own` with these sizes, and with the dispatcher and the stages that they need. */
struct recipe setting_for(struct arena *arena, const struct plan *own, const struct sizes *sizes);

#endif
