/* Where Megatron puts each rank, and which of its groups then leave an NVLink domain. */
#ifndef SMOE_RANKS_H
#define SMOE_RANKS_H

#include "core/plan/plan.h"
#include "core/site/site.h"
#include "core/step/rank_map.h"

/* A rank's index in each of its groups. */
struct coordinates {
	long tp, cp, dp, pp;
	long etp, ep, edp;
};

/* Both of the plan's grids must divide its world. */
struct coordinates ranks_locate(const struct plan *plan, long rank);

/* What is known about the NVLink domains of a job's nodes. */
enum domains {
	DOMAINS_UNKNOWN,  /* the GPU is not known */
	DOMAINS_NODES,	  /* each node is a domain */
	DOMAINS_SEGMENTS, /* each segment is in one rack, perhaps with others */
	DOMAINS_NAMED,	  /* the site's nvlink_domains hold the nodes */
	DOMAINS_EXAMPLE	  /* racks without a segment: one way in which Slurm may fill them */
};

struct job_map {
	const struct plan *plan;
	enum domains domains;
	long per_node; /* 1 if the plan does not say */
	long nodes;    /* without the spares */
	struct words hosts;
	struct rank_map ranks;
};

/* `hosts` are the job's nodes in rank order, or none. Fails if they do not suit plan or site. */
bool job_map_make(struct arena *arena, const struct plan *plan, const struct partition *partition,
		  const struct words *hosts, struct job_map *map, struct error *error);

#endif
