/* Jobs as squeue and sacct show them, reduced to what policy goes by. */
#ifndef SMOE_AUDIT_RECORDS_H
#define SMOE_AUDIT_RECORDS_H

#include "core/base/words.h"

#define GPUS_UNKNOWN (-1)

/*
 * One job on one partition. A submission may have several: for an array's tasks, the components of
 * a heterogeneous job and each partition of a list. A text that Slurm lacks is NULL.
 */
struct audited_job {
	long id; /* of the array or heterogeneous job, if it is part of one */
	long component;
	const char *user;
	bool by_root;
	const char *account;
	const char *qos;
	const char *partition;
	const char *reservation;
	long gpus; /* or GPUS_UNKNOWN */
	const char *admin_comment;
	const char *submit_line;
	/*
	 * From sacct, for a job that has not ended. The queue's record has all but the submit line.
	 */
	bool is_unfinished;
};

struct audited_jobs {
	struct audited_job *items;
	size_t count;
};

#endif
