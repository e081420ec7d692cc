/*
 * How `smoe doctor` asks the running controller about smoe. It submits a job with --test-only and
 * this comment. job_submit.lua and the module refuse such a job, and tell the user "smoe:
 * NAME=VALUE" for each thing that they know. The script has its own copy of the comment.
 */
#ifndef SMOE_PROBE_H
#define SMOE_PROBE_H

#define PROBE_COMMENT "smoe-doctor-probe"

#endif
