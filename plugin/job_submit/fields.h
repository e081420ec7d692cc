/* From the fields of Slurm's request and record to a job or an update, and from a decision back. */
#ifndef SMOE_FIELDS_H
#define SMOE_FIELDS_H

#include "job_submit/admission.h"
#include "job_submit/tables.h"

/* These two leave the identities to association_identify(). The job keeps `call`. */
struct job_desc fields_job_desc(const struct call *call, uid_t submitter);
struct update fields_update(const struct call *call);

void fields_amend(const struct call *call, const struct amendments *amendments);

#endif
