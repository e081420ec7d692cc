#include "launcher/speed/bubble.h"

#include "core/base/number.h"
#include "core/job/ties.h"

double bubble_overhead(const struct plan *plan)
{
	return (double)(plan->pp - 1) /
	       ((double)number_max(plan->microbatches, 1) * (double)number_max(plan->vpp, 1));
}

static bool is_known(const struct plan *plan)
{
	enum extent extent = plan->recipe->extent;

	/* A job script may add the batch, and another front end's own recipe may interleave. */
	if (!plan_has(plan, KEY_GBS) && extent < EXTENT_LIKELY)
		return false;
	if (extent == EXTENT_FOREIGN && plan->vpp == 1 && !plan_has(plan, KEY_VPP))
		return false;
	return plan_without_guesses(*plan).microbatches && tie_value(plan, TIE_VPP);
}

double bubble_share(const struct plan *plan)
{
	double overhead = bubble_overhead(plan);

	if (!is_known(plan))
		return 0;
	return overhead / (1 + overhead);
}
