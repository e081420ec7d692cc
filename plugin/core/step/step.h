/* One srun inside a job: what kind of step it is, and whether it may start. */
#ifndef SMOE_STEP_H
#define SMOE_STEP_H

#include "core/plan/verdict.h"
#include "core/recipe/frozen.h"
#include "core/step/command.h"
#include "core/step/racks.h"

enum step_kind {
	STEP_HELPER,   /* also the batch script and salloc's shell */
	STEP_LAUNCHER, /* one task on each node */
	STEP_RANKS,    /* one task for each GPU */
	STEP_KIND_COUNT
};

extern const char *const step_kind_names[STEP_KIND_COUNT];

struct step_size {
	long nodes;
	long tasks;
	long gpus_per_node; /* 0 if unknown */
	bool irregular;	    /* its tasks are unevenly spread, heterogeneous, or a shell */
};

enum step_kind step_classify(struct step_size size);

struct step {
	const struct frozen *frozen;
	const struct site *site;
	const char *partition;
	const char *const *environment; /* as the tasks would get it */
	struct step_size size;
	struct invocation invocation;
	bool own_options; /* its recipe or overrides have not been checked at submit */
};

/*
 * By the step's own GPU options, else as the job was submitted, else as Slurm's variables in
 * `environment`, the site or the recipe have it. 0 if none of them says.
 */
long step_gpus_per_node(const struct step *step, const struct request *own,
			const char *const *environment);

/* The plan at the step's own size. */
struct plan step_plan(const struct step *step);

struct step_verdict {
	enum step_kind kind;
	struct plan plan;
	struct env env;
	struct findings findings;
	bool layout_holds;
};

struct step_verdict step_judge(struct arena *arena, const struct step *step);

/* Adds the check of where the tasks landed. `node_of_task` indexes racks->nodes. */
void step_judge_racks(const struct step *step, const struct racks *racks, const long *node_of_task,
		      struct step_verdict *verdict);

#endif
