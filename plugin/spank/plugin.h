/* What the plugin's contexts share. Slurm calls hooks, so this state lives between them. */
#ifndef SMOE_PLUGIN_H
#define SMOE_PLUGIN_H

#include <slurm/spank.h>

#include "core/base/install.h"
#include "core/site/site.h"

/*
 * How srun tells the nodes what it decided: a step kind, "off" or "refused", then any of
 * "cpus", "memory" and "verbose", with commas between. Only names that start with SLURM_ survive
 * every --export mode. Nodes only look words up in it, so it is safe to read as root.
 */
#define STEP_VARIABLE "SLURM_SMOE_STEP"

/* The user's --moe options, as typed. */
struct choices {
	const char *recipe;
	struct words sets; /* --moe-deterministic among them */
	const char *bind;
	struct words skips;
};

struct plugin {
	struct arena arena;
	const char *site_argument; /* from plugstack.conf; NULL if not given */
	const char *topology_argument;
	struct choices choices;
};

/* options.c: registers the options, whose values then arrive in plugin->choices. */
void options_register(spank_t spank, struct plugin *plugin);
bool options_given(const struct choices *choices);

/* Drops the options that an enclosing job would pass on as if they had been typed again. */
void options_forget_inherited(void);

/* plugin.c */
struct install plugin_install(struct plugin *plugin);
const char *plugin_site_path(struct plugin *plugin);

/* Refuses a site file that other users could replace. A missing one is a site without settings. */
bool plugin_load_site(struct plugin *plugin, struct site *site, struct error *error);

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
