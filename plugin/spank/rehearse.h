/* Has the smoe command rehearse sbatch's script. */
#ifndef SMOE_SPANK_REHEARSE_H
#define SMOE_SPANK_REHEARSE_H

#include "core/recipe/frozen.h"
#include "spank/job_script.h"
#include "spank/plugin.h"

/* A zeroed one says nothing, as for salloc and srun. */
struct script_report {
	struct job_script script;
	struct findings findings;
	struct words fixes;
	bool saw_trainer; /* if not, the script's text is all there is to go by */
	bool other_trainer;
	const char *plan; /* for --moe-recipe=script; NULL if the script gives none */
	long tasks_per_node;
};

/* `frozen` is NULL for --moe-recipe=script. Refuses bad input. */
struct script_report rehearse_script(struct plugin *plugin, const struct site *site,
				     const struct frozen *frozen);

/* Prints its findings and fixes, and exits if they refuse the job. */
void rehearse_report(struct arena *arena, const struct script_report *report);

#endif
