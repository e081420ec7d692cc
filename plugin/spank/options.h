/* The --moe-* options of options.def, and the variables by which Slurm passes them on. */
#ifndef SMOE_SPANK_OPTIONS_H
#define SMOE_SPANK_OPTIONS_H

#include "spank/plugin.h"

/* The options' values then arrive in plugin->choices. */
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

#endif
