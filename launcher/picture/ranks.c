#include "launcher/picture/ranks.h"

#include "core/base/number.h"
#include "core/base/text.h"
#include "core/job/segment.h"
#include "core/step/racks.h"

/* Takes the fastest-varying index off a rank. */
static long peel(long *rank, long size)
{
	long index = *rank % size;

	*rank /= size;
	return index;
}

/* Returns the replica, and the stage through `stage`, from what the inner groups leave. */
static long outer_indices(const struct plan *plan, long rest, long grid, long *stage)
{
	long replicas = plan->gpus / grid;
	bool dp_last = plan_on(plan, KEY_DP_LAST);

	if (dp_last) {
		*stage = rest % plan->pp;
		return rest / plan->pp;
	}
	*stage = rest / replicas;
	return rest % replicas;
}

/* Extra weight shards come after TP, and after EP, and see different data as replicas do. */
struct coordinates ranks_locate(const struct plan *plan, long rank)
{
	long shards = plan->dense_grid / (plan->tp * plan->cp * plan->pp);
	long expert_shards = plan->expert_grid / (plan->etp * plan->ep * plan->pp);
	struct coordinates at = { 0 };
	long rest = rank;

	at.etp = peel(&rest, plan->etp);
	at.ep = peel(&rest, plan->ep);
	at.edp = peel(&rest, expert_shards);
	at.edp += expert_shards * outer_indices(plan, rest, plan->expert_grid, &at.pp);
	rest = rank;
	at.tp = peel(&rest, plan->tp);
	at.dp = peel(&rest, shards);
	at.cp = peel(&rest, plan->cp);
	at.dp += shards * outer_indices(plan, rest, plan->dense_grid, &at.pp);
	return at;
}

static bool name_domains(struct arena *arena, const struct words *lists, struct job_map *map,
			 struct error *error)
{
	map->domains = DOMAINS_NAMED;
	map->ranks.rack_of_node = racks_locate(arena, &map->hosts, lists).of_node;
	for (long node = 0; node < map->nodes; node++)
		if (map->ranks.rack_of_node[node] == RACK_UNKNOWN)
			return error_set(error,
					 "%s is named twice, or is in none of the partition's "
					 "nvlink_domains",
					 text_excerpt(arena, map->hosts.items[node]));
	return true;
}

/*
 * Slurm fills whole racks, and puts the remaining nodes first. If that would split no group, the
 * example has one node down, to show what could.
 */
static void make_example_racks(struct job_map *map)
{
	const struct plan *plan = map->plan;

	map->domains = DOMAINS_EXAMPLE;
	map->ranks.rack_nodes = NVL72_NODES;
	map->ranks.missing = (NVL72_NODES - map->nodes % NVL72_NODES) % NVL72_NODES;
	if (segment_unit(plan) > 1 && !rank_map_split_count(&map->ranks, plan->tp) &&
	    !rank_map_split_count(&map->ranks, plan_expert_group(plan)))
		map->ranks.missing++;
}

bool job_map_make(struct arena *arena, const struct plan *plan, const struct partition *partition,
		  const struct words *hosts, struct job_map *map, struct error *error)
{
	long per_node = plan->nodes ? plan->gpus_per_node : 1;

	*map = (struct job_map){ .plan = plan,
				 .per_node = per_node,
				 .nodes = plan->gpus / per_node,
				 .hosts = *hosts,
				 .ranks = { plan->gpus, per_node, .rack_nodes = plan->gpus } };
	if (hosts->count && (long)hosts->count != plan->nodes)
		return error_set(error, "%zu nodes are named, but the job takes %ld", hosts->count,
				 plan->nodes);
	if (hosts->count && partition->nvlink_domains.count)
		return name_domains(arena, &partition->nvlink_domains, map, error);
	if (!plan->gpu || !plan->nodes)
		return true;
	if (plan->gpu->nvl72 &&
	    (!plan->segment || number_min(plan->segment, map->nodes) > NVL72_NODES)) {
		make_example_racks(map);
	} else if (plan->gpu->nvl72) {
		map->domains = DOMAINS_SEGMENTS;
		map->ranks.rack_nodes = plan->segment;
	} else {
		map->domains = DOMAINS_NODES;
		map->ranks.rack_nodes = 1;
	}
	return true;
}
