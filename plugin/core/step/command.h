/* What a step's command line shows about the program that it starts. Nothing is run or expanded. */
#ifndef SMOE_COMMAND_H
#define SMOE_COMMAND_H

#include "core/rules/findings.h"
#include "core/step/flags.h"

/* One simple command that states sizes. */
struct trainer_run {
	struct flags flags;
	bool open; /* an unexpanded variable may hold more flags */
};

struct invocation {
	bool trainer;	   /* recognisably starts training */
	bool harmless;	   /* recognisably does not, as hostname does not */
	bool torchrun;	   /* or another launcher that forks the ranks */
	long processes;	   /* that launcher's literal --nproc-per-node, or 0 */
	bool holds_spares; /* trains on fewer nodes than it is started on */
	struct trainer_run *runs;
	size_t run_count;
};

/* Looks inside `bash -c` strings too. */
struct invocation command_inspect(struct arena *arena, const struct words *argv);

/*
 * Warns of literal sizes that differ from the plan, and adds the errors that are certain to stop
 * the command's own layout. False if nothing differs, so that the plan speaks for the command.
 */
bool command_compare(const struct invocation *invocation, const struct plan *plan,
		     struct findings *findings);

/* Whether a job script seems to start torchrun through an srun that keeps the job's task count. */
bool script_starts_torchrun_per_task(struct arena *arena, const char *script);

#endif
