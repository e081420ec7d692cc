/* Reading everyone's jobs on this cluster. Both readers append, and Slurm prints its own errors. */
#ifndef SMOE_AUDIT_SOURCES_H
#define SMOE_AUDIT_SOURCES_H

#include "launcher/audit/records.h"
#include "launcher/cluster/cluster.h"

/* queue.c: the pending and running jobs. */
bool queue_read(const struct cluster *cluster, struct audited_jobs *records, struct error *error);

/* history.c: the jobs in Slurm's database. `start` is a time as sacct takes it. */
bool history_read(const struct cluster *cluster, const char *start, struct audited_jobs *records,
		  struct error *error);

#endif
