/* Where a step's ranks are, against the NVLink domains that its groups need. */
#ifndef SMOE_RACKS_H
#define SMOE_RACKS_H

#include "core/env/env.h"
#include "core/rules/rule.h"
#include "core/step/rank_map.h"

struct racks {
	struct words nodes; /* in Slurm's order */
	long *of_node;	    /* each node's position among the domains, or RACK_UNKNOWN */
	size_t count;	    /* of domains */
};

/* `domains` holds one node list for each rack; one that does not parse matches nothing. */
struct racks racks_locate(struct arena *arena, const struct words *nodes,
			  const struct words *domains);

/* "n[1-16] | n[19-34]": the nodes of each rack. */
const char *racks_describe(struct arena *arena, const struct racks *racks);

/* The node lists of the blocks in the output of `scontrol show topology`. */
struct words racks_from_topology(struct arena *arena, const char *output);

/* Whether any group of this plan depends on which nodes share a domain. */
bool racks_matter(const struct plan *plan);

/* The map's nodes are indexes into racks->nodes. */
void racks_check(const struct plan *plan, const struct env *env, const struct racks *racks,
		 const struct rank_map *map, struct findings *findings);

#endif
