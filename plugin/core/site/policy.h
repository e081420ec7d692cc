/* Holding a job to the site's policies. */
#ifndef SMOE_POLICY_H
#define SMOE_POLICY_H

#include <limits.h>

#include "core/rules/findings.h"
#include "core/site/site.h"

#define GPUS_UNBOUNDED LONG_MAX

/* A NULL is unknown here, and matches no policy that asks about it; the controller knows all. */
struct identity {
	const char *user;
	const char *account;
	const char *qos;
};

struct applicant {
	const struct recipe *recipe; /* NULL for a job without one */
	struct identity identity;
	const char *partition;
	long gpus; /* the most that the job could get, or GPUS_UNBOUNDED */
	/* Set where `gpus` is high only because the request leaves it open: how to close it. */
	const char *how_to_bound;
	bool any_partition; /* these two make a policy match whatever it asks there */
	bool any_account;   /* and any QOS */
};

/* Adds what each matching policy objects to: errors, or warnings under `mode: warn`. */
void policy_judge(const struct site *site, const struct applicant *applicant,
		  struct findings *findings);

/* Whether a policy's `when` holds. An unbounded job could reach any size. */
bool policy_matches(const struct policy *policy, const struct applicant *applicant);

#endif
