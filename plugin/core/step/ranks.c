#include "core/step/ranks.h"

#include "core/base/number.h"
#include "core/base/text.h"
#include "core/plan/segment.h"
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

	*stage = dp_last ? rest % plan->pp : rest / replicas;
	return dp_last ? rest / plan->pp : rest % replicas;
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

static bool name_domains(struct arena *arena, const struct words *lists,
			 struct placement *placement, struct error *error)
{
	placement->domains = DOMAINS_NAMED;
	placement->host_domains = racks_locate(arena, &placement->hosts, lists).of_node;
	for (long node = 0; node < placement->nodes; node++)
		if (placement->host_domains[node] == RACK_UNKNOWN)
			return error_set(error,
					 "%s is named twice, or is in none of the partition's "
					 "nvlink_domains",
					 text_excerpt(arena, placement->hosts.items[node]));
	return true;
}

/* Slurm fills whole racks and puts the rest first. Where that is harmless, one node is down. */
static void imagine_racks(struct placement *placement)
{
	const struct plan *plan = placement->plan;

	placement->domains = DOMAINS_EXAMPLE;
	placement->domain_nodes = NVL72_NODES;
	placement->missing = (NVL72_NODES - placement->nodes % NVL72_NODES) % NVL72_NODES;
	if (segment_unit(plan) > 1 && !placement_split_count(placement, plan->tp) &&
	    !placement_split_count(placement, plan_expert_group(plan)))
		placement->missing++;
}

bool placement_make(struct arena *arena, const struct plan *plan, const struct partition *partition,
		    const struct words *hosts, struct placement *placement, struct error *error)
{
	long per_node = plan->nodes ? plan->gpus_per_node : 1;

	*placement = (struct placement){ .plan = plan,
					 .per_node = per_node,
					 .nodes = plan->gpus / per_node,
					 .hosts = *hosts,
					 .domain_nodes = plan->gpus };
	if (hosts->count && (long)hosts->count != plan->nodes)
		return error_set(error, "%zu nodes are named, but the job takes %ld", hosts->count,
				 plan->nodes);
	if (hosts->count && partition->nvlink_domains.count)
		return name_domains(arena, &partition->nvlink_domains, placement, error);
	if (!plan->gpu || !plan->nodes)
		return true;
	if (plan->gpu->nvl72 &&
	    (!plan->segment || number_min(plan->segment, placement->nodes) > NVL72_NODES)) {
		imagine_racks(placement);
	} else {
		placement->domains = plan->gpu->nvl72 ? DOMAINS_SEGMENTS : DOMAINS_NODES;
		placement->domain_nodes = plan->gpu->nvl72 ? plan->segment : 1;
	}
	return true;
}

long placement_domain(const struct placement *placement, long rank)
{
	long node = rank / placement->per_node;

	return placement->host_domains ? placement->host_domains[node]
				       : (node + placement->missing) / placement->domain_nodes;
}

bool placement_splits(const struct placement *placement, long size, long rank)
{
	long first = rank - rank % size;
	long domain = placement_domain(placement, first + size - 1);

	/* Only named domains can come back to an earlier one. */
	for (long at = first; placement->host_domains && at < first + size;
	     at += placement->per_node)
		if (placement_domain(placement, at) != domain)
			return true;
	return placement_domain(placement, first) != domain;
}

long placement_split_count(const struct placement *placement, long size)
{
	long count = 0;

	for (long rank = 0; rank < placement->plan->gpus; rank += size)
		count += placement_splits(placement, size, rank);
	return count;
}
