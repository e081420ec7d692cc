/* Holding a job to the site's policies. */
#ifndef SMOE_POLICY_H
#define SMOE_POLICY_H

#include "core/rules/rule.h"
#include "core/site/site.h"

/* Who submits a job. policy_identify() starts one. */
struct identity {
	const char *user;
	const char *account;
	const char *qos;	 /* may be a comma-separated list, of which Slurm picks one */
	const char *reservation; /* likewise; NULL for none */
	struct words groups;
	/*
	 * Set by the controller. Elsewhere a NULL user, account, QOS or partition is unknown, and
	 * is taken in the job's favour: it meets no `when`, and any `unless`.
	 */
	bool complete;
};

struct policy_subject {
	const struct recipe *recipe; /* NULL for a job without one */
	struct identity identity;
	const char *partition;
	long gpus; /* the most that the job could get */
	/* Set where `gpus` is high only because the request leaves it open: how to close it. */
	const char *how_to_bound;
	/* Set where the recipe counts as the user's own only because it is not what it claims to
	 * be. */
	const char *plan_difference;
	/* These make a policy match whatever it asks there, and exempt nobody for it. */
	bool any_partition; /* and any reservation */
	bool any_account;   /* and any QOS */
};

/* The user, or this process's for NULL, with their groups if a policy goes by those. */
struct identity policy_identify(struct arena *arena, const struct site *site, const char *user);

/* Whether a policy is about such a job at some size. */
bool policy_covers(const struct policy *policy, const struct policy_subject *subject);

/* Whether it is about this job, at its size. */
bool policy_matches(const struct policy *policy, const struct policy_subject *subject);

/* "refuses", or "would refuse" under `mode: warn`. */
const char *policy_verb(const struct site *site);

/* Adds what a matching policy objects to: errors, or warnings under `mode: warn`. */
void policy_apply(const struct site *site, const struct policy *policy,
		  const struct policy_subject *subject, struct findings *findings);

/* The same for each policy that matches. */
void policy_judge(const struct site *site, const struct policy_subject *subject,
		  struct findings *findings);

/* The most GPUs that a policy leaves a job that it covers; LIMIT_GPUS for any. `recipe` may be
 * NULL. */
long policy_gpu_limit(struct arena *arena, const struct site *site, const struct policy *policy,
		      const struct recipe *recipe);

#endif
