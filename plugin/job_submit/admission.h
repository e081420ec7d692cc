/* The controller's decision on a new job, or on a change to a queued one. */
#ifndef SMOE_ADMISSION_H
#define SMOE_ADMISSION_H

#include "job_submit/admin_comment.h"
#include "job_submit/job_desc.h"
#include "job_submit/site_cache.h"

struct update {
	struct job_desc job;	   /* what Slurm shows, with the new association */
	const char *admin_comment; /* its AdminComment; may be NULL */
	struct slurm_request
		change; /* only what the update states; a lifted max_nodes is LIMIT_GPUS */
	bool changes_association; /* to another partition, account, QOS or reservation */
	bool fails_at_cpus;	  /* Slurm is going to refuse its CPU counts */
	bool fails_after_cpus;	  /* or its CPUs per task, or its node counts */
	bool limit_follows_tasks; /* this Slurm raises a node limit that it chose itself */
	bool list_is_required;	  /* this Slurm gives a job every node of a long node list */
};

/* What to write into the request if it is admitted. 0, false or NULL leaves a field alone. */
struct amendments {
	long max_nodes;
	bool fewest_nodes;
	const char *features;
	const char *prefer;
	const char *gres[GPU_SCOPE_COUNT];
};

struct decision {
	struct findings findings;    /* errors refuse; warnings are what `mode: warn` lets pass */
	const struct frozen *frozen; /* NULL without a readable plan */
	const char *plan_difference; /* how it differs from the recipe that it names; else NULL */
	long gpus;		     /* the most that the job could get */
	struct amendments amendments;
	struct admin_comment comment; /* for a new job */
};

/* Whether smoe has a say: the job carries a plan, asks for GPUs or takes whole nodes. */
bool admission_concerns(const struct job_desc *job);

/* The cache must hold a site. */
struct decision admission_of_job(struct arena *arena, struct site_cache *cache,
				 const struct job_desc *submitted);

/* Whether an update could grow or move such a job, or make it one. */
bool admission_concerns_update(struct arena *arena, const struct update *update);

/* Goes by the stored plan alone: a queued job outlives edits to its recipe. */
struct decision admission_of_update(struct arena *arena, const struct site *site,
				    const struct update *update);

#endif
