/* The controller's decision on a new job, or on a change to a queued one. */
#ifndef SMOE_ADMISSION_H
#define SMOE_ADMISSION_H

#include "core/recipe/frozen.h"
#include "core/controller/demand.h"
#include "core/site/policy.h"
#include "core/controller/shelf.h"

/* Where the site file does not say: the most that common servers hold. */
#define ASSUMED_NODE_GPUS 8

/* A partition that the job could run in, with what Slurm's configuration adds to the request. */
struct placement {
	const char *partition;
	bool exclusive;
	long min_nodes;
};

struct seat {
	struct placement *placements;
	size_t count;
	struct identity identity; /* defaults filled in; the QOS may be a comma-separated list */
	bool unsure;		  /* Slurm would not say which account or QOS it is going to use */
};

struct submission {
	struct demand demand;
	struct seat seat;
	const char *plan; /* frozen, and untrusted; NULL without one */
	bool heterogeneous;
	long sibling_gpus; /* of the components before this one */
};

struct update {
	struct submission job; /* as much as Slurm shows of it */
	const char *comment;   /* its AdminComment; may be NULL */
	struct demand change;  /* only what the update states */
	struct seat new_seat;
	bool limit_follows_tasks; /* this Slurm raises a node limit that it chose itself */
	bool moves;		  /* to another partition, account or QOS */
};

struct decision {
	struct findings findings;    /* errors refuse; warnings are what `mode: warn` lets pass */
	const struct frozen *frozen; /* NULL without a readable plan */
	long gpus;		     /* the most that the job could get */
	const char *stamp;	     /* for AdminComment; may be NULL */
};

/* Whether smoe has a say: the job carries a plan, asks for GPUs or takes whole nodes. */
bool admission_concerns(struct arena *arena, const struct submission *job);

/* The shelf must hold a site. */
struct decision admission_of_job(struct arena *arena, struct shelf *shelf,
				 const struct submission *job);

/* Whether an update could grow or move such a job, or make it one. */
bool admission_concerns_update(struct arena *arena, const struct update *update);

/* Goes by the stored plan alone: a queued job outlives edits to its recipe. */
struct decision admission_of_update(struct arena *arena, const struct site *site,
				    const struct update *update);

/* For admission_update.c. Each adds to the decision, which admission_open() starts. */
struct decision admission_open(struct arena *arena, const struct submission *job);
void admission_judge_layout(const struct site *site, const struct submission *job,
			    struct decision *decision);
void admission_judge_policy(const struct site *site, const struct submission *job,
			    struct applicant applicant, struct decision *decision);

#endif
