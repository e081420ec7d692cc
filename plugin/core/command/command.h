/* What a step's command line shows about the program that it starts. Nothing is run or expanded. */
#ifndef SMOE_COMMAND_H
#define SMOE_COMMAND_H

#include "core/command/shell.h"
#include "core/rules/flag_rules.h"
#include "core/trainer/flags.h"

/* Whether something runs. Only what certainly does may refuse a step. */
enum certainty {
	RUNS_NEVER,
	RUNS_PERHAPS, /* in a branch, or as an argument of a program that we do not know */
	RUNS_CERTAINLY
};

/* One simple command that states sizes. */
struct trainer_run {
	struct flags flags;
	bool open; /* an unexpanded variable may hold more flags */
	bool certain;
	struct words words;
};

/* One simple command that starts Megatron-LM. */
struct command_start {
	enum entry_script entry;
	struct words arguments;
	struct variables assignments; /* that the command line makes before it */
	bool sourced;		      /* a file that is read before it may change any variable */
	bool wrapped;		      /* a script in between may do anything with the arguments */
	bool certain;
};

/* How many nodes torchrun is told to wait for. */
enum torchrun_nodes {
	NODES_OPEN,    /* a range, a variable of the user's, or not said */
	NODES_LITERAL, /* invocation.nodes */
	NODES_OF_STEP, /* $SLURM_NNODES, which each task expands */
	NODES_OF_JOB
};

struct invocation {
	enum certainty program;	 /* anything but the shell's own commands and small tools */
	enum certainty trainer;	 /* torchrun, or a program with a trainer's name or flags */
	enum certainty trains;	 /* and that is no evaluation, conversion or the like */
	bool auxiliary;		 /* it runs a program that is named as those are */
	enum certainty torchrun; /* or another launcher with its options */
	bool harmless;		 /* only looks at the node or prepares it, as hostname does */
	bool may_spawn;		 /* the trainer stands behind something that may fork ranks */
	bool uses_plan;		 /* names $SMOE_MEGATRON_ARGS or $SMOE_BRIDGE_ARGS */
	bool holds_spares;	 /* the trainer itself leaves some ranks waiting */

	/* From torchrun's options. */
	long processes; /* a literal --nproc-per-node, or 0 */
	enum torchrun_nodes nodes_form;
	long nodes;
	bool nodes_hidden; /* by a variable of the user's */
	bool fixed_places; /* --node-rank gives each node its place, so none can wait as a spare */

	struct trainer_run *runs;
	size_t run_count;
	struct trainer_run
		*sizeless_runs; /* commands that state only such things as a dispatcher */
	size_t sizeless_run_count;
	struct command_start *starts;
	size_t start_count;
	struct words trainer_words; /* the simple command of the first run or start */
	bool other_trainer;	    /* starts Megatron-Bridge, NeMo or ms-swift */
	bool has_srun;
	bool resized; /* its trainer may not have all of the job's GPUs */
};

/* flags_read(), with the one flag in `args` that a rule about sizes reads. */
struct flags command_read_flags(struct arena *arena, const struct words *words);

/* Looks inside `bash -c` strings too. */
struct invocation command_inspect(struct arena *arena, const struct words *argv);

/* The same for commands that run one after another. */
struct invocation command_inspect_all(struct arena *arena, const struct shell_commands *commands);

/* The same for the text of a script that cannot be rehearsed. */
struct invocation command_inspect_script(struct arena *arena, const char *script);

/* Whether a variable stands alone, and not as the value of a flag, so that it may hold any flags.
 */
bool command_has_loose_variable(const struct words *command);

/* Whether the flags state a setting that is no size, but that command_compare() goes by. */
bool command_states_a_setting(const struct flags *flags, bool uses_plan);

/*
 * Warns of sizes and settings that differ from the plan, and adds the errors that are certain to
 * stop the command's own layout. False if no size differs, so that the plan speaks for the command.
 */
bool command_compare(const struct invocation *invocation, const struct plan *plan,
		     struct findings *findings);

#endif
