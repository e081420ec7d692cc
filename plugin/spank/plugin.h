/*
 * What the stub, spank_smoe.so, shares with its two modules. Slurm loads the stub for every job.
 * The stub opens client.so or node.so only for a job that asks for smoe.
 */
#ifndef SMOE_PLUGIN_H
#define SMOE_PLUGIN_H

#include <slurm/spank.h>

#include "core/base/install.h"

/* Raise this with any change to the structures of this file, or to the layout of an arena. */
#define PLUGIN_INTERFACE 1

#define STRING(text) #text
#define VALUE_OF(macro) STRING(macro)

/* The stub opens only a module that has the same. */
#define PLUGIN_BUILD \
	PLUGIN_BUILD_PREFIX PACKAGE_VERSION " (interface " VALUE_OF( \
		PLUGIN_INTERFACE) ", Slurm " VALUE_OF(SLURM_VERSION_NUMBER) ")"

/* The user's --moe options, as typed. */
struct choices {
	const char *recipe;
	struct words sets; /* --moe-deterministic among them */
	const char *bind;
	const char *rehearse; /* which by itself asks for nothing */
	struct words skips;
};

/* Slurm calls hooks, so this state lives between them. The stub owns it. */
struct plugin {
	struct arena arena;
	const char *site_argument; /* from plugstack.conf; NULL if not given */
	const char *topology_argument;

	/* These two are set when a module is opened. */
	struct install install;
	struct trust trust; /* who besides root may own the files that the plugin reads */

	/* The rest is for the clients. */
	struct choices choices;
	struct words used_variables; /* the SBATCH_MOE_ variables that count for this job */
	int components;		     /* of a heterogeneous job, as far as it has been parsed */

	/* These are gone by the time the options are known, so the stub keeps them. Each may be
	 * NULL. */
	const char *enclosing_plan;   /* of the job that the client runs in */
	const char *enclosing_site;   /* that job's copy of the site */
	const char *piped_script;     /* what a pipe on sbatch's standard input held */
	const char *reported_binding; /* Slurm's, of the task that this srun runs in */
	const char *reported_cpus;
};

/* For sbatch, salloc and srun. */
struct client_module {
	const char *build; /* PLUGIN_BUILD */

	/* Before the options are parsed, and only if there is an enclosing plan. */
	void (*init_in_job)(struct plugin *plugin);
	/* After the options of each component. */
	void (*post_opt)(spank_t spank, struct plugin *plugin);
	/* In srun, once the step exists. */
	void (*before_launch)(spank_t spank, struct plugin *plugin);
};

/* For slurmstepd. */
struct node_module {
	const char *build; /* PLUGIN_BUILD */

	void (*user_init)(spank_t spank, struct plugin *plugin);
	void (*task_init)(spank_t spank, struct plugin *plugin);
	void (*exit)(void);
};

#define CLIENT_SYMBOL "smoe_client_module"
#define NODE_SYMBOL "smoe_node_module"

#endif
