/* Whether a plan that names a site or built-in recipe really is that recipe. */
#ifndef SMOE_CLAIM_H
#define SMOE_CLAIM_H

#include "job_submit/job_desc.h"
#include "job_submit/site_cache.h"

/*
 * True if the plan is today's recipe with the overrides that it lists. Also true if it goes on from
 * the plan of the job that submits it, which the controller admitted as that recipe: a chain of
 * jobs outlives edits to the recipe and upgrades of smoe. Else `error` says how it differs.
 */
bool claim_holds(struct arena *arena, struct site_cache *cache, const struct job_desc *job,
		 const struct recipe *claim, struct error *error);

#endif
