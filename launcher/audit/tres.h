/* Counting GPUs in Slurm's lists of trackable resources (TRES). */
#ifndef SMOE_AUDIT_TRES_H
#define SMOE_AUDIT_TRES_H

#include "launcher/cluster/cluster.h"

/* What the cluster's configuration says about the counts that Slurm shows. */
struct tres_setup {
	bool tracks_gpus;   /* of every type */
	bool hides_shares;  /* it has shards or MPS, and does not record them */
	bool shares_spread; /* a job's shares on one node may come from several GPUs */
};

struct tres_setup tres_setup_of(const struct cluster *cluster);

/* The GPUs in a job's totals, such as "cpu=8,gres/gpu=4,gres/gpu:h100=4". `list` may be NULL. */
long tres_gpus(struct arena *arena, const char *list);

/* The shards and MPS shares in such a list, or in a request such as "gres:shard:2". */
long tres_shares(struct arena *arena, const char *list);

/* The most GPUs that so many shares come from, on `nodes` nodes with `whole` GPUs in all. */
long tres_shared_gpus(struct tres_setup setup, long shares, long nodes, long whole);

#endif
