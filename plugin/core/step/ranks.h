/* Where Megatron puts each rank, and which of its groups then leave an NVLink domain. */
#ifndef SMOE_RANKS_H
#define SMOE_RANKS_H

#include "core/plan/plan.h"
#include "core/site/site.h"

/* A rank's index in each of its groups. */
struct coordinates {
	long tp, cp, dp, pp;
	long etp, ep, edp;
};

/* Both of the plan's grids must divide its world. */
struct coordinates ranks_locate(const struct plan *plan, long rank);

/* What is known about the NVLink domains of a job's nodes. */
enum domains {
	DOMAINS_UNKNOWN,  /* nor is the GPU */
	DOMAINS_NODES,	  /* each node is one */
	DOMAINS_SEGMENTS, /* each segment is in one rack, perhaps with others */
	DOMAINS_NAMED,	  /* the site's nvlink_domains hold the nodes */
	DOMAINS_EXAMPLE	  /* racks without a segment: one way in which Slurm may fill them */
};

struct placement {
	const struct plan *plan;
	enum domains domains;
	long per_node; /* 1 if the plan does not say */
	long nodes;    /* without the spares */
	struct words hosts;
	long *host_domains;
	long domain_nodes; /* for domains that are not named: their size, */
	long missing;	   /* and how many nodes the first is short of it */
};

/* `hosts` are the job's nodes in rank order, or none. Fails if they do not suit plan or site. */
bool placement_make(struct arena *arena, const struct plan *plan, const struct partition *partition,
		    const struct words *hosts, struct placement *placement, struct error *error);

long placement_domain(const struct placement *placement, long rank);

/* Whether the group of `size` consecutive ranks that holds `rank` is in more than one domain. */
bool placement_splits(const struct placement *placement, long size, long rank);

long placement_split_count(const struct placement *placement, long size);

#endif
