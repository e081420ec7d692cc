/* What `smoe check` alone says about a job's speed. It is arithmetic, and promises no throughput.
 */
#ifndef SMOE_SPEED_H
#define SMOE_SPEED_H

#include "launcher/rehearse/rehearsal.h"

/* Both add their notes to the job's findings, unless those refuse it. */
void speed_note_job(const struct job *job, const struct bridge_place *place,
		    struct findings *findings);
void speed_note_script(const struct rehearsal *rehearsal, struct findings *findings);

#endif
