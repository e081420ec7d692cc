#include "core/memory/schedule.h"

#include "core/base/number.h"
#include "core/memory/bytes.h"

#define MAX_PASSES (1L << 22)

/* The warm-up takes under three groups of micro-batches, and the steady state repeats with each. */
#define GROUPS_REPLAYED 4

struct order {
	long group; /* micro-batches that go through one virtual stage in a row */
	long microbatches;
	long vpp;
};

static struct order order_of(const struct plan *plan)
{
	struct order order = { first_of(plan_number(plan, KEY_MICROBATCH_GROUP), plan->pp), 0,
			       plan->vpp };
	long enough = GROUPS_REPLAYED * number_max(order.group, plan->pp);

	order.microbatches = number_min(first_of(plan->microbatches, enough), enough);
	return order;
}

/* The virtual stage of the Nth forward pass. The Nth backward pass takes its mirror image. */
static long virtual_stage(const struct order *order, long pass)
{
	long before = pass / (order->group * order->vpp) * order->group;

	return (pass - before * order->vpp) /
	       number_min(order->group, order->microbatches - before);
}

static long warm_up_passes(const struct plan *plan, const struct order *order, long rank)
{
	long later_ranks = plan->pp - rank - 1;

	if (plan->vpp == 1)
		return later_ranks;
	return 2 * later_ranks + (plan->vpp - 1) * order->group + plan_on(plan, KEY_EP_OVERLAP);
}

bool schedule_is_replayable(const struct plan *plan)
{
	return order_of(plan).microbatches * plan->vpp <= MAX_PASSES / plan->pp;
}

/*
 * With expert overlap, a forward pass runs layer by layer beside a backward pass, which frees as
 * the other saves. The last stage must finish its forward pass first.
 */
static double added_by(const struct plan *plan, const struct chunk *forward, double saved_beside)
{
	if (!plan_on(plan, KEY_EP_OVERLAP) || plan->microbatches == 1)
		return forward->highest;
	return forward->highest - smaller(forward->saved, saved_beside) + forward->largest_layer;
}

double schedule_highest(const struct plan *plan, const struct chunk *chunks, long rank)
{
	struct order order = order_of(plan);
	long last = plan->pp * plan->vpp - 1;
	long passes = order.microbatches * plan->vpp;
	long warm_up = number_min(warm_up_passes(plan, &order, rank), passes);
	double held = 0;
	double highest = 0;
	double offloaded = 0;

	for (long pass = 0; pass < passes + warm_up; pass++) {
		struct chunk backward = { 0 };

		if (pass >= warm_up)
			backward = chunks[(plan->vpp - 1 - virtual_stage(&order, pass - warm_up)) *
						  plan->pp +
					  rank];
		if (pass < passes) {
			long stage = virtual_stage(&order, pass) * plan->pp + rank;
			const struct chunk *forward = &chunks[stage];
			bool paired = plan->vpp > 1 && stage != last;

			highest = larger(highest, held + added_by(plan, forward,
								  paired ? backward.saved : 0));
			held += forward->saved;
			offloaded = larger(offloaded, forward->offloaded);
		}
		if (pass >= warm_up) {
			held -= backward.saved;
			highest = larger(highest,
					 held + larger(backward.highest, backward.afterwards));
		}
	}
	return highest + offloaded;
}
