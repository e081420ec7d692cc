/*
 * One update of a queued job, with the job as it is before and after.
 *
 * Slurm's Lua record of a job has its node limits, CPUs, features and GPUs, but not its tasks, its
 * node list, its --prefer or whether it is exclusive. What we knew of those at submission is in
 * AdminComment.
 */
#ifndef SMOE_REVIEW_H
#define SMOE_REVIEW_H

#include "job_submit/decision.h"

struct review {
	const struct site *site;
	const struct update *update;
	struct admin_comment comment;
	struct job_desc before; /* but already with the new partition, account and QOS */
	struct job_desc after;
};

struct review review_of(struct arena *arena, const struct site *site, const struct update *update);

/* The request after the first steps of a change: its CPUs, and then all but its GPUs. */
struct slurm_request review_with_new_cpus(struct slurm_request asked,
					  const struct slurm_request *change);
struct slurm_request review_with_new_counts(struct slurm_request asked,
					    const struct slurm_request *change);

bool review_changes_counts(const struct slurm_request *change);
bool review_changes_gpus(const struct slurm_request *change);

/* decision_exposure() for the job in one of its states. */
struct exposure review_exposure(const struct decision *decision, const struct review *review,
				struct job_desc job, struct policy_subject subject);

/* Adds a remark in brackets to the findings from `first` on. */
void review_add_remark(struct findings *findings, size_t first, const char *remark);

/*
 * review_guards.c: refuses an update that passes if it succeeds, but that could break a policy by
 * failing halfway or by changing what the record does not show. `nodes` is the most that the job
 * could get after it.
 */
void review_guard(struct decision *decision, const struct review *review, long nodes);

#endif
