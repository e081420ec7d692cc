#include "core/bind/placement.h"

#include <stdlib.h>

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
	struct idset *shares;
	struct findings *findings;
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

long placement_cores(const struct machine *machine, const struct idset *cpus)
{
	return walk_cores(machine, cpus, 0, 0, NULL);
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
		/* Nothing fences this step in, so another may be using the GPU and its cores. */
		if (!used && whole_machine)
			join_local_pool(sharing, gpu, -1);
	}
}

static int by_size(const void *left, const void *right)
{
	const struct pool *a = left;
	const struct pool *b = right;
	long difference = idset_count(&a->cpus) - idset_count(&b->cpus);

	return (int)(difference ? difference : a->gpus.items[0] - b->gpus.items[0]);
}

/* Where one GPU's cores lie within another's, the nearer GPU keeps them. Returns what is left. */
static struct idset make_disjoint(struct sharing *sharing)
{
	struct idset left = sharing->usable;

	qsort(sharing->pools, sharing->count, sizeof(*sharing->pools), by_size);
	for (size_t i = 0; i < sharing->count; i++) {
		struct pool *pool = &sharing->pools[i];

		idset_intersect(&pool->cpus, &left);
		pool->cores = placement_cores(sharing->machine, &pool->cpus);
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

/* A rank with none of its own cores goes where it takes least from the others. */
static void house_strays(struct sharing *sharing)
{
	struct idset unclaimed = make_disjoint(sharing);
	struct words strays = { 0 };
	size_t local_pools = sharing->count;

	sharing->pools[sharing->count++] =
		(struct pool){ .cpus = unclaimed,
			       .cores = placement_cores(sharing->machine, &unclaimed) };
	for (size_t i = 0; i < local_pools; i++) {
		const struct pool *pool = &sharing->pools[i];

		for (size_t j = 0; !pool->cores && j < pool->ranks.count; j++) {
			if (pool->ranks.items[j] < 0)
				continue;
			const struct pool *spare = &sharing->pools[local_pools];
			struct pool *home = spare->cores > (long)spare->ranks.count
						    ? &sharing->pools[local_pools]
						    : roomiest(sharing);
			join(sharing, home, pool->gpus.items[j], pool->ranks.items[j]);
			words_add(sharing->arena, &strays,
				  sharing->machine->gpus[pool->gpus.items[j]].address);
		}
	}
	if (strays.count)
		findings_add(
			sharing->findings, "binding",
			"the job may use no CPU next to GPU %s, so distant cores stand in; ask "
			"for --exclusive, or for more CPUs",
			words_alternatives(sharing->arena, &strays));
}

static void deal(struct sharing *sharing, enum bind_mode mode)
{
	bool crowded = false;

	for (size_t i = 0; i < sharing->count; i++) {
		const struct pool *pool = &sharing->pools[i];
		long ranks = (long)pool->ranks.count;
		long own = 0;

		for (long seat = 0; pool->cores && seat < ranks; seat++) {
			long first = seat * pool->cores / ranks;
			long end = number_max((seat + 1) * pool->cores / ranks, first + 1);

			if (pool->ranks.items[seat] < 0)
				continue;
			crowded |= mode == BIND_CORES && ++own > pool->cores;
			walk_cores(sharing->machine, &pool->cpus, mode == BIND_CORES ? first : 0,
				   mode == BIND_CORES ? end : pool->cores,
				   &sharing->shares[pool->ranks.items[seat]]);
		}
	}
	if (crowded)
		findings_add(
			sharing->findings, "binding",
			"there are more ranks than cores near their GPUs, so some share a core; "
			"ask for --exclusive, or for more CPUs");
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

struct idset *placement_share(const struct machine *machine, const struct numbers *gpus,
			      const struct idset *allowed, enum bind_mode mode,
			      struct findings *findings)
{
	struct arena *arena = findings->arena;
	struct sharing sharing = {
		.arena = arena,
		.machine = machine,
		.pools = arena_alloc(arena, machine->gpu_count + 2, sizeof(struct pool)),
		.shares = arena_alloc(arena, gpus->count, sizeof(struct idset)),
		.findings = findings,
	};
	const char *unlocated = why_unlocated(machine, gpus);

	for (size_t i = 0; i < machine->cpu_count; i++)
		if (idset_has(allowed, machine->cpus[i].id))
			idset_add(&sharing.usable, machine->cpus[i].id);
	if (!idset_count(&sharing.usable))
		return NULL;
	for (size_t rank = 0; unlocated && rank < gpus->count; rank++)
		join_local_pool(&sharing, -1, (long)rank);
	if (!unlocated)
		gather(&sharing, gpus, idset_includes(&sharing.usable, &machine->allowed));
	for (size_t rank = 0; !unlocated && rank < gpus->count; rank++)
		if (!machine->gpus[gpus->items[rank]].located)
			unlocated = "the topology does not say which cores are next to which GPU";
	if (unlocated)
		findings_add(findings, "binding-locality",
			     "GPU locality is unknown (%s), so the cores are split evenly",
			     unlocated);
	house_strays(&sharing);
	deal(&sharing, mode);
	return sharing.shares;
}
