/* The check of a new job, which the plugin, the controller and the launcher share. */
#ifndef SMOE_VERDICT_H
#define SMOE_VERDICT_H

#include "core/command/command.h"
#include "core/env/env.h"
#include "core/job/hardware.h"
#include "core/job/ties.h"
#include "core/rules/judge.h"
#include "core/rules/policy.h"

struct job {
	const struct recipe *recipe;
	const struct site *site; /* may be NULL */
	const char *partitions;	 /* as given to -p; NULL for the default */
	struct identity identity;
	struct request request;
	const char *const *environment; /* the user's NAME=VALUE, NULL-terminated; may be NULL */
	const struct catalog *catalog;	/* where advice looks for other recipes; may be NULL */

	const struct invocation *command; /* what the job will run; NULL if that is not known */
	const struct run *run;	 /* the trainer whose keys `recipe` is; NULL for a real recipe */
	unsigned front_ends;	 /* that may take the recipe's flags; 0 stands for Megatron-LM */
	const struct ties *ties; /* to its checkpoint; NULL if that has not been read */
	bool running;		 /* it has been admitted, and its user has had the warnings */
};

/* All but the findings describe the job on its first partition. */
struct verdict {
	const struct partition *partition;
	const struct node_type *node_type; /* to ask for, on any of the partitions; may be NULL */
	struct size size;
	struct plan plan;
	struct env env;
	struct peak peak;
	struct findings findings;
	struct verdict *others; /* on each further partition */
	size_t other_count;
};

/*
 * True if nothing in those phases refuses the job, on any of its partitions. The size and the plan
 * are worked out whichever are asked for.
 */
bool verdict_reach_only(struct arena *arena, const struct job *job, unsigned phases,
			struct verdict *verdict);

/* The same for PHASE_LAYOUT and a job without a command. It links none of the other phases. */
bool verdict_reach_layout(struct arena *arena, const struct job *job, struct verdict *verdict);

static inline bool verdict_reach(struct arena *arena, const struct job *job,
				 struct verdict *verdict)
{
	return verdict_reach_only(arena, job, ALL_PHASES, verdict);
}

#endif
