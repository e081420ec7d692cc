/* Which NVLink domain each rank is in, and so which groups of consecutive ranks are split. */
#ifndef SMOE_RANK_MAP_H
#define SMOE_RANK_MAP_H

#include <stdbool.h>

#define RACK_UNKNOWN (-1)

struct rank_map {
	long ranks;
	long ranks_per_task;
	const long *node_of_task; /* NULL if task i is on node i */
	const long
		*rack_of_node; /* may hold RACK_UNKNOWN; NULL for racks of equal size, in order: */
	long rack_nodes;       /* their size, */
	long missing;	       /* and how many nodes the first is short of it */
};

long rank_map_node(const struct rank_map *map, long rank);
long rank_map_rack(const struct rank_map *map, long rank);

/* Whether the group of `size` ranks that holds `rank` is in more than one known domain. */
bool rank_map_splits(const struct rank_map *map, long size, long rank);

long rank_map_split_count(const struct rank_map *map, long size);

#endif
