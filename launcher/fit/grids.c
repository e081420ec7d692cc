#include "launcher/fit/grids.h"

#include <stdlib.h>
#include <string.h>

#include "core/base/limits.h"
#include "core/job/segment.h"
#include "launcher/fit/cost.h"
#include "launcher/fit/setting.h"

/* Beyond these, only what the recipe has itself is tried. */
#define MAX_TP 64
#define MAX_CP 16
#define MAX_PP 128
#define MAX_EP 4096
#define MAX_ETP 8

#define MAX_GRIDS 200000
#define COUNTS_KEPT 512

/* The divisors of `cut` up to `max`; powers of two if the recipe does not give it. */
static struct numbers sizes_dividing(struct arena *arena, long cut, long max, long own)
{
	struct numbers sizes = { 0 };

	for (long size = 1; size <= max; size += cut ? 1 : size)
		if (divides(size, cut) && size != own)
			numbers_add(arena, &sizes, size);
	numbers_add(arena, &sizes, own);
	return sizes;
}

static void pin(struct arena *arena, const struct recipe *bare, enum key_id id,
		struct numbers *sizes)
{
	if (!bare || !recipe_has(bare, id))
		return;
	*sizes = (struct numbers){ 0 };
	numbers_add(arena, sizes, recipe_number(bare, id));
}

struct choices grids_choose_sizes(struct arena *arena, const struct plan *plan,
				  const struct recipe *bare)
{
	bool dense = plan_is_dense(plan);
	long experts = dense ? 1 : plan_number(plan, KEY_EXPERTS);
	struct choices choices = {
		.tp = sizes_dividing(arena, plan_number(plan, KEY_HEADS), MAX_TP, plan->tp),
		.cp = sizes_dividing(arena, plan_number(plan, KEY_SEQ) / 2, MAX_CP, plan->cp),
		.ep = sizes_dividing(arena, experts, MAX_EP, plan->ep),
		.etp = sizes_dividing(arena, dense, MAX_ETP, plan->etp),
		.by_cost = bare != NULL,
	};

	if (!plan->layers)
		choices.pp = sizes_dividing(arena, 0, MAX_PP, plan->pp);
	for (long pp = 1; plan->layers && pp <= number_max(MAX_PP, plan->pp); pp++)
		if (pp == plan->pp || pp <= number_min(plan->layers + 2, MAX_PP))
			numbers_add(arena, &choices.pp, pp);
	pin(arena, bare, KEY_TP, &choices.tp);
	pin(arena, bare, KEY_CP, &choices.cp);
	pin(arena, bare, KEY_PP, &choices.pp);
	pin(arena, bare, KEY_EP, &choices.ep);
	pin(arena, bare, KEY_ETP, &choices.etp);
	return choices;
}

/* The plan with other parallel sizes. Its split of layers into stages is not updated. */
static struct plan resized(const struct plan *from, const struct sizes *sizes)
{
	struct plan plan = *from;

	plan.tp = sizes->tp;
	plan.cp = sizes->cp;
	plan.pp = sizes->pp;
	plan.ep = sizes->ep;
	plan.etp = sizes->etp;
	plan.dp = plan.gpus / (plan.tp * plan.cp * plan.pp);
	plan.microbatches = plan_number(from, KEY_GBS) / (plan.dp * sizes->mbs);
	plan.vpp = setting_interleaving(&plan);
	return plan;
}

static double distance_between(const struct plan *from, const struct sizes *sizes)
{
	long usual_etp = plan_has(from, KEY_ETP) ? from->etp : sizes->tp;
	double unusual = number_ratio(sizes->cp, from->cp) * number_ratio(sizes->etp, usual_etp);

	return number_ratio(sizes->mbs, number_max(plan_number(from, KEY_MBS), 1)) *
	       number_ratio(sizes->tp, from->tp) * number_ratio(sizes->pp, from->pp) *
	       number_ratio(sizes->ep, from->ep) * unusual * unusual;
}

static void add_grid(struct arena *arena, const struct choices *choices, const struct plan *from,
		     struct grid grid, struct grids *all)
{
	const struct sizes *sizes = &grid.sizes;

	if (!divides(sizes->etp * sizes->ep * sizes->pp, from->gpus) || all->count == MAX_GRIDS)
		return;
	struct plan plan = resized(from, sizes);
	long domain_nodes = plan.gpu && plan.gpu->nvl72 ? NVL72_NODES : 1;

	if (choices->by_cost)
		grid.distance = cost_of_sizes(&plan);
	else
		grid.distance = distance_between(from, sizes);
	grid.spans_domains = plan.gpu && segment_unit(&plan) > domain_nodes;
	grid.last_resort = grid.spans_domains &&
			   (plan.gpu->nvl72 ||
			    !divides(number_lcm(plan.tp, plan.etp), plan_domain_ranks(&plan)));
	APPEND(arena, all->items, all->count, grid);
}

static void add_expert_grids(struct arena *arena, const struct choices *choices,
			     const struct plan *from, struct sizes sizes, struct grids *all)
{
	long ranks = sizes.tp * sizes.cp * sizes.pp;
	long own_size = number_max(plan_number(from, KEY_MBS), 1);
	long share = exact_quotient(plan_number(from, KEY_GBS), exact_quotient(from->gpus, ranks));

	if (!divides(ranks, from->gpus) || (plan_has(from, KEY_GBS) && !share))
		return;
	sizes.mbs = number_min(own_size, first_of(share, own_size));
	while (!divides(sizes.mbs, share))
		sizes.mbs--;
	struct grid grid = { .sizes = sizes, .dead = arena_alloc(arena, 1, sizeof(bool)) };
	bool etp_follows = !plan_has(from, KEY_ETP);
	for (size_t ep = 0; ep < choices->ep.count; ep++) {
		grid.sizes.ep = choices->ep.items[ep];
		grid.sizes.etp = sizes.tp;
		if (etp_follows)
			add_grid(arena, choices, from, grid, all);
		for (size_t etp = 0; etp < choices->etp.count; etp++) {
			grid.sizes.etp = choices->etp.items[etp];
			if (!etp_follows || (grid.sizes.etp != sizes.tp && !plan_is_dense(from)))
				add_grid(arena, choices, from, grid, all);
		}
	}
}

static int compare(double a, double b)
{
	return (a > b) - (a < b);
}

static int by_distance(const void *left, const void *right)
{
	const struct grid *a = left;
	const struct grid *b = right;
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

struct grids grids_for_count(struct arena *arena, const struct choices *choices,
			     const struct plan *from)
{
	struct grids all = { 0 };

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
	long min;
	long per_node;
	long items[COUNTS_KEPT];
	size_t count;
};

static void note_count(struct gaps *gaps, long gpus)
{
	long gap = (gpus - gaps->from) * gaps->direction;
	size_t at = gaps->count;
	bool is_too_far = at == COUNTS_KEPT && gap > gaps->items[at - 1];
	bool splits_a_node = gpus > gaps->per_node && !divides(gaps->per_node, gpus);

	if (gap <= 0 || is_too_far || gpus < gaps->min || gpus > LIMIT_GPUS || splits_a_node)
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
		long ranks = products.items[i / choices->pp.count] *
			     choices->pp.items[i % choices->pp.count];

		for (size_t dp = 0; dp < replicas.count && ranks <= LIMIT_GPUS; dp++)
			note_count(gaps, ranks * replicas.items[dp]);
	}
}

struct numbers grids_nearby_counts(struct arena *arena, const struct choices *choices,
				   const struct plan *plan, long per_node, long min, bool above)
{
	struct gaps gaps = { .from = plan->gpus,
			     .direction = above ? 1 : -1,
			     .min = min,
			     .per_node = number_max(per_node, 1) };
	long middle = number_max(plan->gpus, min) / gaps.per_node;
	struct numbers counts = { 0 };

	if (plan_has(plan, KEY_GBS))
		note_batched_counts(arena, choices, plan_number(plan, KEY_GBS), &gaps);
	for (long step = 0; !plan_has(plan, KEY_GBS) && step < COUNTS_KEPT; step++) {
		note_count(&gaps, (middle + step * gaps.direction) * gaps.per_node);
		if (step < gaps.per_node)
			note_count(&gaps, step);
	}
	for (size_t i = 0; i < gaps.count; i++)
		numbers_add(arena, &counts, plan->gpus + gaps.items[i] * gaps.direction);
	return counts;
}
