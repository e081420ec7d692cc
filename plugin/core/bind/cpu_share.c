#include "core/bind/cpu_share.h"

#include <stdlib.h>

#define FAR_FEWER 4 /* times fewer cores than its share, before a rank is warned */

/* Ranks that draw on the same cores. */
struct pool {
	struct idset cpus;
	long cores;
	struct numbers gpus;  /* in PCI order */
	struct numbers ranks; /* the rank on each of them; -1 keeps room for another step's */
};

struct sharing {
	struct arena *arena;
	const struct machine *machine;
	struct idset usable;
	struct pool *pools;
	size_t count;
	struct cpu_shares shares;
};

/* Counts the cores in `cpus`, and adds those from `first` to before `end` to `share`. */
static long walk_cores(const struct machine *machine, const struct idset *cpus, long first,
		       long end, struct idset *share)
{
	const struct machine_cpu *previous = NULL;
	long cores = 0;

	for (size_t i = 0; i < machine->cpu_count; i++) {
		const struct machine_cpu *cpu = &machine->cpus[i];

		if (!idset_has(cpus, cpu->id))
			continue;
		cores += !previous || previous->core != cpu->core;
		previous = cpu;
		if (cores > first && cores <= end)
			idset_add(share, cpu->id);
	}
	return cores;
}

long cpu_count_cores(const struct machine *machine, const struct idset *cpus)
{
	return walk_cores(machine, cpus, 0, 0, NULL);
}

struct idset cpu_limit_threads(const struct machine *machine, const struct idset *cpus,
			       long threads)
{
	struct idset kept = { 0 };
	long taken = 0;

	for (size_t i = 0; i < machine->cpu_count; i++) {
		if (i && machine->cpus[i].core != machine->cpus[i - 1].core)
			taken = 0;
		if (idset_has(cpus, machine->cpus[i].id) && taken++ < threads)
			idset_add(&kept, machine->cpus[i].id);
	}
	return kept;
}

struct idset cpu_memory_near(const struct machine *machine, const struct idset *cpus)
{
	struct idset nodes = { 0 };

	for (size_t i = 0; i < machine->cpu_count; i++)
		if (idset_has(cpus, machine->cpus[i].id))
			idset_add(&nodes, machine->cpus[i].memory_node);
	return nodes;
}

static void join(struct sharing *sharing, struct pool *pool, long gpu, long rank)
{
	numbers_add(sharing->arena, &pool->gpus, gpu);
	numbers_add(sharing->arena, &pool->ranks, rank);
}

static void join_local_pool(struct sharing *sharing, long gpu, long rank)
{
	struct idset local = gpu < 0 ? sharing->usable : sharing->machine->gpus[gpu].cpus;
	size_t at = 0;

	idset_intersect(&local, &sharing->usable);
	while (at < sharing->count && !idset_equal(&sharing->pools[at].cpus, &local))
		at++;
	if (at == sharing->count)
		sharing->pools[sharing->count++].cpus = local;
	join(sharing, &sharing->pools[at], gpu, rank);
}

static void gather(struct sharing *sharing, const struct numbers *gpus, bool whole_machine)
{
	for (long gpu = 0; gpu < (long)sharing->machine->gpu_count; gpu++) {
		bool used = false;

		for (size_t rank = 0; rank < gpus->count; rank++) {
			if (gpus->items[rank] == gpu) {
				join_local_pool(sharing, gpu, (long)rank);
				used = true;
			}
		}
		/* No cgroup limits this step, so another step may be using the GPU and its cores.
		 */
		if (!used && whole_machine)
			join_local_pool(sharing, gpu, -1);
	}
}

static int by_size(const void *left, const void *right)
{
	const struct pool *a = left;
	const struct pool *b = right;
	long difference = idset_count(&a->cpus) - idset_count(&b->cpus);

	if (difference)
		return (int)difference;
	return (int)(a->gpus.items[0] - b->gpus.items[0]);
}

/* Where one GPU's cores lie within another's, the nearer GPU keeps them. Returns what is left. */
static struct idset make_disjoint(struct sharing *sharing)
{
	struct idset left = sharing->usable;

	qsort(sharing->pools, sharing->count, sizeof(*sharing->pools), by_size);
	for (size_t i = 0; i < sharing->count; i++) {
		struct pool *pool = &sharing->pools[i];

		idset_intersect(&pool->cpus, &left);
		pool->cores = cpu_count_cores(sharing->machine, &pool->cpus);
		for (size_t word = 0; word < COUNT_OF(left.bits); word++)
			left.bits[word] &= ~pool->cpus.bits[word];
	}
	return left;
}

static struct pool *roomiest(struct sharing *sharing)
{
	struct pool *best = &sharing->pools[0];

	for (size_t i = 1; i < sharing->count; i++) {
		struct pool *pool = &sharing->pools[i];

		if (pool->cores * ((long)best->ranks.count + 1) >
		    best->cores * ((long)pool->ranks.count + 1))
			best = pool;
	}
	return best;
}

/* A rank whose GPU has no usable local core joins the pool where it costs the other ranks least. */
static void place_distant_ranks(struct sharing *sharing)
{
	struct idset unclaimed = make_disjoint(sharing);
	size_t local_pools = sharing->count;

	sharing->pools[sharing->count++] =
		(struct pool){ .cpus = unclaimed,
			       .cores = cpu_count_cores(sharing->machine, &unclaimed) };
	for (size_t i = 0; i < local_pools; i++) {
		const struct pool *pool = &sharing->pools[i];

		for (size_t j = 0; !pool->cores && j < pool->ranks.count; j++) {
			if (pool->ranks.items[j] < 0)
				continue;
			struct pool *home = &sharing->pools[local_pools];

			if (home->cores <= (long)home->ranks.count)
				home = roomiest(sharing);
			join(sharing, home, pool->gpus.items[j], pool->ranks.items[j]);
			words_add(sharing->arena, &sharing->shares.distant_gpus,
				  sharing->machine->gpus[pool->gpus.items[j]].address);
		}
	}
}

static void divide_pools(struct sharing *sharing, enum bind_mode mode)
{
	for (size_t i = 0; i < sharing->count; i++) {
		const struct pool *pool = &sharing->pools[i];
		long ranks = (long)pool->ranks.count;
		long own = 0;

		for (long slot = 0; pool->cores && slot < ranks; slot++) {
			long first = slot * pool->cores / ranks;
			long end = number_max((slot + 1) * pool->cores / ranks, first + 1);

			if (pool->ranks.items[slot] < 0)
				continue;
			sharing->shares.crowded |= mode == BIND_CORES && ++own > pool->cores;
			struct idset *share = &sharing->shares.of_rank[pool->ranks.items[slot]];

			if (mode == BIND_CORES)
				walk_cores(sharing->machine, &pool->cpus, first, end, share);
			else
				walk_cores(sharing->machine, &pool->cpus, 0, pool->cores, share);
		}
	}
}

/* The cores that a GPU has when the whole machine is shared out. */
static long fair_cores(const struct machine *machine, const struct machine_gpu *gpu)
{
	long sharers = 0;

	for (size_t i = 0; i < machine->gpu_count; i++)
		sharers += idset_equal(&machine->gpus[i].cpus, &gpu->cpus);
	return cpu_count_cores(machine, &gpu->cpus) / number_max(sharers, 1);
}

static void find_few_cores(struct sharing *sharing, const struct numbers *gpus)
{
	const struct machine *machine = sharing->machine;

	for (size_t rank = 0; rank < gpus->count; rank++) {
		if (gpus->items[rank] < 0)
			continue;
		long fair = fair_cores(machine, &machine->gpus[gpus->items[rank]]);
		long cores = cpu_count_cores(machine, &sharing->shares.of_rank[rank]);

		if (cores * FAR_FEWER <= fair || (cores == 1 && fair > 1)) {
			sharing->shares.few_cores = cores;
			sharing->shares.fair_cores = fair;
			return;
		}
	}
}

static const char *why_unlocated(const struct machine *machine, const struct numbers *gpus)
{
	if (!machine->gpu_count)
		return "the topology shows no GPU";
	for (size_t rank = 0; rank < gpus->count; rank++)
		if (gpus->items[rank] < 0)
			return "a rank's GPU is not in the topology";
	return NULL;
}

struct cpu_shares cpu_share_out(struct arena *arena, const struct machine *machine,
				const struct numbers *gpus, const struct idset *allowed,
				enum bind_mode mode, bool sized)
{
	struct sharing sharing = {
		.arena = arena,
		.machine = machine,
		.pools = arena_alloc(arena, machine->gpu_count + 2, sizeof(struct pool)),
		.shares.of_rank = arena_alloc(arena, gpus->count, sizeof(struct idset)),
	};
	const char *unlocated = why_unlocated(machine, gpus);

	for (size_t i = 0; i < machine->cpu_count; i++)
		if (idset_has(allowed, machine->cpus[i].id))
			idset_add(&sharing.usable, machine->cpus[i].id);
	if (!idset_count(&sharing.usable))
		return (struct cpu_shares){ 0 };
	for (size_t rank = 0; unlocated && rank < gpus->count; rank++)
		join_local_pool(&sharing, -1, (long)rank);
	/* In a cgroup, machine->allowed is the step's own set; only the count of cores shows
	 * whether it is limited. */
	bool whole_machine = cpu_count_cores(machine, &sharing.usable) ==
			     (long)machine->cpus[machine->cpu_count - 1].core;
	if (!unlocated)
		gather(&sharing, gpus, whole_machine && !sized);
	for (size_t rank = 0; !unlocated && rank < gpus->count; rank++)
		if (!machine->gpus[gpus->items[rank]].located)
			unlocated = "the topology does not say which cores are next to which GPU";
	sharing.shares.unlocated = unlocated;
	place_distant_ranks(&sharing);
	divide_pools(&sharing, mode);
	find_few_cores(&sharing, gpus);
	return sharing.shares;
}
