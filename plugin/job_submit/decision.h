/* The steps that the decisions on a new job and on an update share. Each adds to the decision. */
#ifndef SMOE_DECISION_H
#define SMOE_DECISION_H

#include "job_submit/admission.h"
#include "job_submit/exposure.h"

/* Reads the job's plan. */
struct decision decision_open(struct arena *arena, const struct job_desc *job);

/* From here on, treats the plan as a user's own recipe and not as the one that it names. */
void decision_disown_plan(struct decision *decision, const char *difference);

/* Checks a plan's layout, and has the job ask for the nodes with its recipe's GPU. */
void decision_judge_layout(struct decision *decision, const struct site *site,
			   struct job_desc *job);

/* The subject, with the decision's recipe. */
struct exposure decision_exposure(const struct decision *decision, const struct site *site,
				  const struct job_desc *job, struct policy_subject subject);

/* Checks the request against the policies, as if the job got `nodes` nodes. */
void decision_judge_policy(struct decision *decision, const struct exposure *exposure, long nodes);

/* The max_nodes nearest to `nodes` that the limit and the partitions' MaxNodes allow. */
long decision_fit_bound(const struct job_desc *job, struct node_limit limit, long fewest,
			long nodes);

/* Tells the user what a policy does to the request: "limits this job to " and `what`. */
void decision_say_bounded(struct decision *decision, const struct site *site,
			  struct node_limit limit, const char *what, const char *way_out);

/* A refusal for what a request leaves open, or under `mode: warn` a warning. */
void decision_refuse_unbounded(struct decision *decision, const struct site *site, const char *why);

#endif
