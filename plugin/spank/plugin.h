/* What the plugin's contexts share. Slurm calls hooks, so this state lives between them. */
#ifndef SMOE_PLUGIN_H
#define SMOE_PLUGIN_H

#include <slurm/spank.h>

#include "core/base/install.h"
#include "core/step/site_source.h"
#include "core/step/step_config.h"

/* The user's --moe options, as typed. */
struct choices {
	const char *recipe;
	struct words sets; /* --moe-deterministic among them */
	const char *bind;
	const char *rehearse; /* which by itself asks for nothing */
	struct words skips;
};

struct plugin {
	struct arena arena;
	const char *site_argument; /* from plugstack.conf; NULL if not given */
	const char *topology_argument;
	struct choices choices;
	const char *enclosing_site; /* in a client, the site's copy in the job that it runs in */
};

/* options.c: registers the options, whose values then arrive in plugin->choices. */
void options_register(spank_t spank, struct plugin *plugin);
bool options_given(const struct choices *choices);

/* Drops the options that an enclosing job would pass on as if they had been typed again. */
void options_forget_inherited(void);

/* Keeps every option from reaching the job, which then is one without a recipe. */
void options_withdraw(spank_t spank, struct arena *arena);

/* Has sbatch take SBATCH_MOE_RECIPE and SBATCH_MOE_SET as it takes its own variables. */
void options_adopt_variables(struct plugin *plugin);

/*
 * After sbatch has parsed its options. Returns the names of those two variables that count for this
 * job. SBATCH_MOE_SET alone asks for nothing, so a job without a recipe is rid of it.
 */
struct words options_settle_variables(spank_t spank, struct plugin *plugin);

/* plugin.c */
struct install plugin_install(struct plugin *plugin);

/* Who besides root may own the files that the plugin reads. */
struct trust plugin_trust(void);

/* A site file that other users could replace is a problem. A missing one has no settings. */
struct site_source plugin_open_site(struct plugin *plugin);

/* allocator.c: sbatch and salloc. */
void allocator_init(struct plugin *plugin);
void allocator_post_opt(spank_t spank, struct plugin *plugin);

/* srun.c */
void srun_init(struct plugin *plugin);
void srun_post_opt(spank_t spank, struct plugin *plugin);
void srun_before_launch(spank_t spank, struct plugin *plugin);

/* node.c: slurmstepd. */
void node_user_init(spank_t spank, struct plugin *plugin);
void node_task_init(spank_t spank, struct plugin *plugin);
void node_exit(void);

#endif
