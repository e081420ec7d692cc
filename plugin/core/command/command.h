/* What a step's command line shows about the program that it starts. Nothing is run or expanded. */
#ifndef SMOE_COMMAND_H
#define SMOE_COMMAND_H

#include "core/command/shell.h"
#include "core/run/run.h"

/* Whether something runs. Only what certainly does may refuse a step. */
enum certainty {
	RUNS_NEVER,
	RUNS_PERHAPS, /* in a branch, or as an argument of a program that we do not know */
	RUNS_CERTAINLY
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
	enum certainty trains;	 /* a trainer that is not an evaluation or a conversion */
	bool auxiliary;		 /* it runs a program named like an evaluation or conversion */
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

	/* The simple commands that start a trainer, or state some of its settings. */
	struct trainer_command *commands;
	size_t command_count;
	struct trainer_command first; /* with sizes or for Megatron-LM; without one, the last */
	bool states_sizes;
	bool starts_megatron;
	bool other_trainer; /* starts Megatron-Bridge, NeMo or ms-swift */
	bool has_srun;
	bool resized; /* its trainer may not have all of the job's GPUs */
};

/* Looks inside `bash -c` strings too. */
struct invocation command_inspect(struct arena *arena, const struct words *argv);

/* The same for commands that run one after another. */
struct invocation command_inspect_all(struct arena *arena, const struct shell_commands *commands);

/* The same for the text of a script that cannot be rehearsed. */
struct invocation command_inspect_script(struct arena *arena, const char *script);

/* Whether it has flags that some trainer is known by. */
bool command_shows_trainer(const struct invocation *invocation);

#endif
