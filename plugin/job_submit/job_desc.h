/* A job as the controller's checks see it. fields.h makes one from Slurm's tables. */
#ifndef SMOE_JOB_DESC_H
#define SMOE_JOB_DESC_H

#include "core/rules/policy.h"
#include "job_submit/slurm_request.h"

/* A partition that the job could run in, as Slurm's configuration has it. 0 is unknown. */
struct slurm_partition {
	const char *partition;
	bool exclusive;
	long min_nodes;
	long max_nodes;
	long total_nodes;
	long total_cpus;
};

/* Where, and as whom, the job would run. */
struct association {
	struct slurm_partition *partitions;
	size_t count;
	struct identity identity; /* defaults filled in */
	bool unsure;		  /* Slurm would not say which account or QOS it is going to use */
	bool place_unsure;	  /* nor which partition */
};

/* The job from inside which another is submitted. Both texts are NULL if there is none. */
struct parent_job {
	const char *frozen_plan;
	const char *admin_comment;
};

struct job_desc {
	struct slurm_request asked;
	struct association association;
	const char *frozen_plan;    /* untrusted; NULL without one */
	const char *overlong_field; /* one that was left unread for its length; else NULL */
	bool heterogeneous;
	long sibling_gpus; /* of the components before this one */

	/* Asked only if the plan differs from its recipe, since it reads the job's whole
	 * environment. */
	struct parent_job (*find_parent)(const void *source); /* may be NULL */
	const void *source;
};

#endif
