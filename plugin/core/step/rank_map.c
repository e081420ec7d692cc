#include "core/step/rank_map.h"

long rank_map_node(const struct rank_map *map, long rank)
{
	long task = rank / map->ranks_per_task;

	return map->node_of_task ? map->node_of_task[task] : task;
}

long rank_map_rack(const struct rank_map *map, long rank)
{
	long node = rank_map_node(map, rank);

	if (map->rack_of_node)
		return map->rack_of_node[node];
	return (node + map->missing) / map->rack_nodes;
}

bool rank_map_splits(const struct rank_map *map, long size, long rank)
{
	long first = rank - rank % size;
	/* If nodes fill the racks in order, comparing the group's first and last rank is enough. */
	long stride = map->rack_of_node ? map->ranks_per_task : size;
	long seen = rank_map_rack(map, first + size - 1);

	for (long at = first; at < first + size; at += stride) {
		long rack = rank_map_rack(map, at);

		if (seen == RACK_UNKNOWN)
			seen = rack;
		if (rack != RACK_UNKNOWN && rack != seen)
			return true;
	}
	return false;
}

long rank_map_split_count(const struct rank_map *map, long size)
{
	long count = 0;

	for (long rank = 0; rank + size <= map->ranks; rank += size)
		count += rank_map_splits(map, size, rank);
	return count;
}
