#include "launcher/fit/cost.h"

#include "core/base/number.h"
#include "core/base/text.h"
#include "core/plan/stages.h"
#include "launcher/speed/bubble.h"

/* For each doubling. */
#define TP_COST 0.15
#define CP_COST 0.20
#define ETP_COST 0.20
#define PP_COST 0.03		/* of the traffic between stages */
#define LOCAL_EXPERTS_COST 0.03 /* each one's products get smaller */

#define CROSSING_COST 0.20 /* if every token leaves its NVLink domain */

/* The forward pass is a third of a step, and the MLPs are over half of it. */
#define FULL_RECOMPUTE_COST (1.0 / 3)
#define MLP_RECOMPUTE_COST 0.20
#define CHEAP_RECOMPUTE_COST 0.03

/* Between two powers of two it rises in a straight line. */
static double doublings(long size)
{
	long power = 1;
	int count = 0;

	for (; 2 * power <= size; power *= 2)
		count++;
	return count + (double)(number_max(size, 1) - power) / (double)power;
}

static double crossing_share(const struct plan *plan)
{
	long domain = plan_domain_ranks(plan);
	long group = plan_expert_group(plan);

	if (!domain || group <= domain)
		return 0;
	return 1 - (double)domain / (double)group;
}

double cost_of_sizes(const struct plan *plan)
{
	long etp = plan_is_dense(plan) ? 1 : plan->etp;

	return TP_COST * doublings(plan->tp) + CP_COST * doublings(plan->cp) +
	       ETP_COST * doublings(etp) + PP_COST * doublings(plan->pp) + bubble_overhead(plan) +
	       LOCAL_EXPERTS_COST * doublings(plan_number(plan, KEY_EXPERTS) / plan->ep) +
	       CROSSING_COST * crossing_share(plan);
}

static double recompute_cost(const struct plan *plan)
{
	const char *text = recipe_text(plan->recipe, KEY_RECOMPUTE);

	if (!text)
		return 0;
	if (text_after(text, "full"))
		return FULL_RECOMPUTE_COST;
	const char *modules = recipe_recomputed(plan->recipe);
	if (comma_list_has(modules, "moe") ||
	    (comma_list_has(modules, "mlp") && plan_is_dense(plan)))
		return MLP_RECOMPUTE_COST;
	return CHEAP_RECOMPUTE_COST;
}

/* The embedding and the loss each count as a layer. */
static double imbalance(const struct plan *plan)
{
	struct arena scratch = { 0 };
	const struct stage *stages = stages_split(&scratch, plan);
	double share = (double)(plan->layers + plan->mtp_layers + 2) / (double)plan->pp;
	long most = 0;

	for (long rank = 0; stages && rank < plan->pp; rank++)
		most = number_max(most, stages_layers_on_rank(plan, stages, rank));
	arena_release(&scratch);
	if ((double)most > share)
		return (double)most / share - 1;
	return 0;
}

double cost_of(const struct plan *plan)
{
	return cost_of_sizes(plan) + recompute_cost(plan) + imbalance(plan);
}
