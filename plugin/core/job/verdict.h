/* The check of a new job, which the plugin, the controller and the launcher share. */
#ifndef SMOE_VERDICT_H
#define SMOE_VERDICT_H

#include "core/command/command.h"
#include "core/env/env.h"
#include "core/job/hardware.h"
#include "core/memory/peak.h"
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
	bool command_alone;		  /* the recipe was read from it */
	bool hides_sizes;		  /* and variables in it hide some of the sizes */
	unsigned unsaid_sizes;		  /* the knobs that its trainer's own recipe sets */
	bool shows_differences;		  /* between the command and the recipe */
	bool other_trainer;		  /* it is not, or may not be, Megatron-LM */
	bool running;			  /* so its user has had the warnings already */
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
};

/* The size and the plan are worked out whichever of these are asked for. */
enum phase {
	PHASE_LAYOUT = 1 << 0, /* the plan's rules, and the segment */
	PHASE_ENV = 1 << 1,
	PHASE_POLICY = 1 << 2,
	PHASE_FLAGS = 1 << 3, /* the trainer's whole list of arguments, and the command */
	PHASE_MEMORY = 1 << 4 /* the estimate of the peak; the floor is among the plan's rules */
};

#define ALL_PHASES (PHASE_LAYOUT | PHASE_ENV | PHASE_POLICY | PHASE_FLAGS | PHASE_MEMORY)

/* True if nothing in those phases refuses the job, on any of its partitions. */
bool verdict_reach_only(struct arena *arena, const struct job *job, unsigned phases,
			struct verdict *verdict);

static inline bool verdict_reach(struct arena *arena, const struct job *job,
				 struct verdict *verdict)
{
	return verdict_reach_only(arena, job, ALL_PHASES, verdict);
}

#endif
