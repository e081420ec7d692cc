/* Telling the controller's log, the user and the job's AdminComment of a decision. */
#ifndef SMOE_JOB_SUBMIT_REPORT_H
#define SMOE_JOB_SUBMIT_REPORT_H

#include "job_submit/admission.h"
#include "job_submit/tables.h"

/* Calls slurm.FUNCTION("smoe: %s", line): users' text is never the format. */
void report_line(lua_State *lua, const char *function, const char *line);

/* For a new job that is admitted, this writes the comment too. */
void report_decision(const struct call *call, const struct association *association,
		     const struct decision *decision);

#endif
