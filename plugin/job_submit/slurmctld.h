/*
 * Two things that Slurm's Lua tables do not tell. slurmctld exports a function for each, alike from
 * 22.05 to 26.05, but does not support them. Where one is missing, the answer is no.
 */
#ifndef SMOE_SLURMCTLD_H
#define SMOE_SLURMCTLD_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

/* Root, Slurm's user, or one whose AdminLevel is Operator or Administrator. */
bool slurmctld_is_operator(uid_t uid);

/* Whether `record` is still that job's. slurm.jobs can point to a freed one for up to a second. */
bool slurmctld_has_job(uint32_t job_id, const void *record);

#endif
