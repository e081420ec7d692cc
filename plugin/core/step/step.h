/* One srun inside a job: what kind of step it is, and whether it may start. */
#ifndef SMOE_STEP_H
#define SMOE_STEP_H

#include "core/job/verdict.h"
#include "core/recipe/frozen.h"
#include "core/step/racks.h"
#include "core/step/tuning.h"

enum step_kind {
	STEP_HELPER,	/* also the batch script and salloc's shell */
	STEP_LAUNCHER,	/* one task on each node */
	STEP_RANKS,	/* one task for each GPU */
	STEP_FEW_RANKS, /* a trainer on fewer tasks than GPUs, as when debugging */
	STEP_KIND_COUNT
};

extern const char *const step_kind_names[STEP_KIND_COUNT];

struct step_size {
	long nodes;
	long tasks;
	long gpus_per_node; /* 0 if unknown */
	bool irregular;	    /* its tasks are unevenly spread, heterogeneous, or a shell */
};

/* By the size alone, which never gives STEP_FEW_RANKS. */
enum step_kind step_classify(struct step_size size);

struct step {
	const struct frozen *frozen;
	const struct site *site;
	const char *partition;
	const char *const *environment; /* as the tasks would get it */
	struct step_size size;
	struct invocation invocation; /* as written; only this can refuse the step */
	struct sight sight;
	long job_nodes;	  /* spares included; 0 if unknown */
	bool own_options; /* its recipe or overrides have not been checked at submit */
	bool heterogeneous;
	bool own_size;	   /* the user gave this step its nodes or tasks */
	bool one_per_node; /* it has one task on each node because that was asked for */
};

/* Fills in the invocation and the sight. The environment must be there. */
void step_read_command(struct arena *arena, struct step *step, const struct words *argv);

/* request_gpus_per_node() for a step whose GPU options are `own`. */
long step_gpus_per_node(const struct step *step, const struct request *own,
			const char *const *environment);

/* What becomes of the job's spare nodes in a step. */
enum spares {
	SPARES_ABSENT, /* the job has none, or the step is not on all of its nodes */
	SPARES_IDLE,   /* their tasks end at once */
	SPARES_HELD,   /* the command holds them back, or may */
	SPARES_TRAIN
};

enum spares step_spares(const struct step *step);

/* Whether one failed task should end the step, since a trainer's other ranks would wait for it. */
bool step_ends_with_any_task(const struct step *step);

struct step_verdict {
	enum step_kind kind;
	struct tuning tuning; /* its recipe is for the tasks */
	struct plan plan;     /* at the step's own size */
	struct env env;
	struct findings findings;
	bool layout_holds;
	bool is_part; /* its ranks train together with those of other steps */
};

struct step_verdict step_judge(struct arena *arena, const struct step *step);

/* Whether it is worth finding out where the tasks are. */
bool step_needs_racks(const struct step *step, const struct step_verdict *verdict);

/* Adds the check of where the tasks are. `node_of_task` indexes racks->nodes. */
void step_judge_racks(const struct step *step, const struct racks *racks, const long *node_of_task,
		      struct step_verdict *verdict);

#endif
