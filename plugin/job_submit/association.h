/* Where and as whom a job would run, with Slurm's defaults filled in. */
#ifndef SMOE_ASSOCIATION_H
#define SMOE_ASSOCIATION_H

#include "job_submit/job_desc.h"
#include "job_submit/tables.h"

/* For a new job, or for a queued one as the update would leave it. Leaves out the identity. */
struct association association_read(const struct call *call);

/* Fills in the identity, but for the user and the groups. Most jobs do not need these look-ups. */
void association_identify(const struct call *call, struct association *association);

#endif
