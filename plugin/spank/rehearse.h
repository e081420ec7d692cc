/* Has the smoe command rehearse sbatch's script, or one step that hides its trainer. */
#ifndef SMOE_SPANK_REHEARSE_H
#define SMOE_SPANK_REHEARSE_H

#include "core/step/step.h"
#include "spank/job_script.h"
#include "spank/plugin.h"

/* A zeroed one says nothing, as for salloc and srun. */
struct script_report {
	struct job_script script;
	struct findings findings;
	struct words fixes;
	bool saw_trainer; /* if not, the script's text is all there is to go by */
	bool other_trainer;
	const struct ties *ties; /* may be NULL */
};

/* Adds what the script says to `frozen`. Refuses bad input. */
struct script_report rehearse_script(struct plugin *plugin, const struct site *site,
				     const struct job_script *script, struct frozen *frozen);

/* Prints its findings and fixes, and exits if they refuse the job. */
void rehearse_report(struct arena *arena, const struct script_report *report);

/* step_read_command(), and a rehearsal if that leaves something open. The size must be there. */
void rehearse_step(struct plugin *plugin, struct step *step, const struct words *argv);

/* Has the checkpoint of a trainer's step read, and adds what that shows to the findings. */
void rehearse_checkpoint(struct plugin *plugin, const struct step *step, const struct words *argv,
			 struct findings *findings);

#endif
