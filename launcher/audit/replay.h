/*
 * Checking recorded jobs against a site's policies, and counting the outcome. A job is one
 * submission, as it is to the controller, so an array or a heterogeneous job counts once.
 */
#ifndef SMOE_AUDIT_REPLAY_H
#define SMOE_AUDIT_REPLAY_H

#include "core/base/number.h"
#include "core/rules/rule.h"
#include "core/site/site.h"
#include "launcher/audit/records.h"

#define MAX_EXAMPLES 3

struct rule_tally {
	const char *rule;
	long refused;
};

struct user_tally {
	const char *user;
	long refused;
	long unsure; /* the outcome depends on something that Slurm did not keep */
	long most_gpus;
	struct rule_tally *rules;
	size_t rule_count;
	struct numbers examples; /* the newest refused jobs */
	struct numbers unsure_examples;
};

struct policy_tally {
	const struct policy *policy;
	long matched;
	long refused;
	long unsure;
	struct user_tally *users; /* those with a refused or unsure job, the most refused first */
	size_t user_count;
};

struct replay {
	struct policy_tally *policies; /* one for each of the site's */
	long jobs;
	long refused; /* by any policy */
	long unsure;  /* refused by none for certain */
	long unsized; /* their GPUs are unknown, and a policy covers them */
	long from_submit_line;
	/* Refused for lack of a recipe, but older than any record of the controller's check. */
	long unrecorded;
	long first_recorded; /* the id of the oldest job with such a record; 0 if there is none */
};

/* Sorts the records. The outcome is the same under `mode: warn`. */
struct replay replay_run(struct arena *arena, const struct site *site, const char *data_dir,
			 struct audited_jobs *records);

#endif
