#include "core/plan/grids.h"

#include <stdlib.h>
#include <string.h>

#include "core/base/limits.h"
#include "core/plan/segment.h"

/* Beyond these, only what the recipe has itself is tried. */
#define LARGEST_TP 64
#define LARGEST_CP 16
#define LARGEST_PP 128
#define LARGEST_EP 4096
#define LARGEST_ETP 8

#define MOST_CANDIDATES 200000
#define COUNTS_KEPT 512

/* The divisors of `cut` up to `most`; powers of two if the recipe does not give it. */
static struct numbers sizes_dividing(struct arena *arena, long cut, long most, long own)
{
	struct numbers sizes = { 0 };

	for (long size = 1; size <= most; size += cut ? 1 : size)
		if (divides(size, cut) && size != own)
			numbers_add(arena, &sizes, size);
	numbers_add(arena, &sizes, own);
	return sizes;
}

void grids_choose_sizes(struct arena *arena, const struct plan *plan, struct choices *choices)
{
	bool dense = plan_is_dense(plan);

	choices->tp = sizes_dividing(arena, plan_number(plan, KEY_HEADS), LARGEST_TP, plan->tp);
	choices->cp = sizes_dividing(arena, plan_number(plan, KEY_SEQ) / 2, LARGEST_CP, plan->cp);
	choices->ep = sizes_dividing(arena, dense ? 1 : plan_number(plan, KEY_EXPERTS), LARGEST_EP,
				     plan->ep);
	choices->etp = sizes_dividing(arena, dense, LARGEST_ETP, plan->etp);
	if (!plan->layers)
		choices->pp = sizes_dividing(arena, 0, LARGEST_PP, plan->pp);
	for (long pp = 1; plan->layers && pp <= number_max(LARGEST_PP, plan->pp); pp++)
		if (pp == plan->pp || pp <= number_min(plan->layers + 2, LARGEST_PP))
			numbers_add(arena, &choices->pp, pp);
}

static double factor(long a, long b)
{
	return (double)number_max(a, b) / (double)number_min(a, b);
}

static bool spans_domains(const struct plan *from, const struct sizes *sizes)
{
	struct plan plan = *from;

	plan.tp = sizes->tp;
	plan.ep = sizes->ep;
	plan.etp = sizes->etp;
	return plan.gpu && segment_unit(&plan) > (plan.gpu->nvl72 ? NVL72_NODES : 1);
}

static void add_candidate(struct arena *arena, const struct plan *from, struct candidate candidate,
			  struct candidates *all)
{
	const struct sizes *sizes = &candidate.sizes;
	long usual_etp = plan_has(from, KEY_ETP) ? from->etp : sizes->tp;
	double unusual = factor(sizes->cp, from->cp) * factor(sizes->etp, usual_etp);

	if (!divides(sizes->etp * sizes->ep * sizes->pp, from->gpus) ||
	    all->count == MOST_CANDIDATES)
		return;
	candidate.distance *= factor(sizes->tp, from->tp) * factor(sizes->pp, from->pp) *
			      factor(sizes->ep, from->ep) * unusual * unusual;
	candidate.spans_domains = spans_domains(from, sizes);
	all->items = arena_grow(arena, all->items, all->count, sizeof(candidate));
	all->items[all->count++] = candidate;
}

static void add_expert_grids(struct arena *arena, const struct choices *choices,
			     const struct plan *from, struct sizes sizes, struct candidates *all)
{
	long grid = sizes.tp * sizes.cp * sizes.pp;
	long own_size = number_max(plan_number(from, KEY_MBS), 1);
	long size = divides(grid, from->gpus)
			    ? reshape_micro_batch(from, from->gpus / grid, own_size)
			    : 0;

	if (!size)
		return;
	struct candidate candidate = { sizes, factor(size, own_size), false,
				       arena_alloc(arena, 1, sizeof(bool)) };
	bool etp_follows = !plan_has(from, KEY_ETP);
	for (size_t ep = 0; ep < choices->ep.count; ep++) {
		candidate.sizes.ep = choices->ep.items[ep];
		candidate.sizes.etp = sizes.tp;
		if (etp_follows)
			add_candidate(arena, from, candidate, all);
		for (size_t etp = 0; etp < choices->etp.count; etp++) {
			candidate.sizes.etp = choices->etp.items[etp];
			if (!etp_follows ||
			    (candidate.sizes.etp != sizes.tp && !plan_is_dense(from)))
				add_candidate(arena, from, candidate, all);
		}
	}
}

static int compare(double a, double b)
{
	return (a > b) - (a < b);
}

static int by_distance(const void *left, const void *right)
{
	const struct candidate *a = left;
	const struct candidate *b = right;
	const double order[][2] = {
		{ a->distance, b->distance },
		{ (double)a->sizes.cp, (double)b->sizes.cp },
		{ (double)a->sizes.etp, (double)b->sizes.etp },
		{ (double)a->sizes.tp, (double)b->sizes.tp },
		{ (double)a->sizes.pp, (double)b->sizes.pp },
		{ (double)b->sizes.ep, (double)a->sizes.ep },
	};

	for (size_t i = 0; i < COUNT_OF(order); i++)
		if (compare(order[i][0], order[i][1]))
			return compare(order[i][0], order[i][1]);
	return 0;
}

struct candidates grids_for_count(struct arena *arena, const struct choices *choices,
				  const struct plan *from)
{
	struct candidates all = { 0 };

	for (size_t pp = 0; pp < choices->pp.count; pp++) {
		if (!divides(choices->pp.items[pp], from->gpus))
			continue;
		for (size_t i = 0; i < choices->tp.count * choices->cp.count; i++)
			add_expert_grids(
				arena, choices, from,
				(struct sizes){ .tp = choices->tp.items[i / choices->cp.count],
						.cp = choices->cp.items[i % choices->cp.count],
						.pp = choices->pp.items[pp] },
				&all);
	}
	if (all.count)
		qsort(all.items, all.count, sizeof(*all.items), by_distance);
	return all;
}

/* The gaps from a count to the nearest others on one side of it, ascending. */
struct gaps {
	long from;
	long direction; /* 1 or -1 */
	long least;
	long per_node;
	long items[COUNTS_KEPT];
	size_t count;
};

static void note_count(struct gaps *gaps, long gpus)
{
	long gap = (gpus - gaps->from) * gaps->direction;
	size_t at = gaps->count;

	if (gap <= 0 || (at == COUNTS_KEPT && gap > gaps->items[at - 1]) || gpus < gaps->least ||
	    gpus > LIMIT_GPUS || (gpus > gaps->per_node && !divides(gaps->per_node, gpus)))
		return;
	for (size_t start = 0; start < at;) {
		size_t middle = (start + at) / 2;

		if (gaps->items[middle] < gap)
			start = middle + 1;
		else
			at = middle;
	}
	if (at < gaps->count && gaps->items[at] == gap)
		return;
	gaps->count += gaps->count < COUNTS_KEPT;
	memmove(&gaps->items[at + 1], &gaps->items[at], (gaps->count - 1 - at) * sizeof(long));
	gaps->items[at] = gap;
}

/* Any count that works is a dense grid times a DP that divides the batch. */
static void note_batched_counts(struct arena *arena, const struct choices *choices, long batch,
				struct gaps *gaps)
{
	struct numbers replicas = number_divisors(arena, batch);
	struct numbers products = { 0 };

	for (size_t i = 0; i < choices->tp.count * choices->cp.count; i++) {
		long product = choices->tp.items[i / choices->cp.count] *
			       choices->cp.items[i % choices->cp.count];
		size_t at = 0;

		while (at < products.count && products.items[at] != product)
			at++;
		if (at == products.count && product <= LIMIT_GPUS)
			numbers_add(arena, &products, product);
	}
	for (size_t i = 0; i < products.count * choices->pp.count; i++) {
		long grid = products.items[i / choices->pp.count] *
			    choices->pp.items[i % choices->pp.count];

		for (size_t dp = 0; dp < replicas.count && grid <= LIMIT_GPUS; dp++)
			note_count(gaps, grid * replicas.items[dp]);
	}
}

struct numbers grids_nearby_counts(struct arena *arena, const struct choices *choices,
				   const struct plan *plan, long per_node, long least, bool above)
{
	struct gaps gaps = { .from = plan->gpus,
			     .direction = above ? 1 : -1,
			     .least = least,
			     .per_node = number_max(per_node, 1) };
	long middle = number_max(plan->gpus, least) / gaps.per_node;
	struct numbers counts = { 0 };

	if (plan_has(plan, KEY_GBS))
		note_batched_counts(arena, choices, plan_number(plan, KEY_GBS), &gaps);
	else
		for (long step = 0; step < COUNTS_KEPT; step++)
			note_count(&gaps, (middle + step * gaps.direction) * gaps.per_node);
	for (size_t i = 0; i < gaps.count; i++)
		numbers_add(arena, &counts, plan->gpus + gaps.items[i] * gaps.direction);
	return counts;
}
