/* The accounts, QOS and users in Slurm's database, as sacctmgr shows them. */
#ifndef SMOE_CLUSTER_ACCOUNTING_H
#define SMOE_CLUSTER_ACCOUNTING_H

#include "launcher/cluster/cluster.h"

/* A value that Slurm leaves empty is "". */
struct cluster_association {
	const char *account;
	const char *user;   /* empty for the account's own */
	const char *parent; /* of the account; empty for a user's */
	const char *qos;    /* a comma-separated list */
	const char *default_qos;
};

struct accounting {
	struct cluster_association *associations; /* of this cluster */
	size_t association_count;
	struct words accounts; /* sorted, as are the users */
	struct words users;
	struct words qos;
};

/* Fails if slurmdbd does not answer, or shows this user only a part. */
bool accounting_survey(const struct cluster *cluster, struct accounting *accounting,
		       struct error *error);

#endif
