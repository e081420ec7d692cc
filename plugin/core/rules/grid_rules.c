/* The world is factored twice, for attention and for experts, and the batch must follow. */
#include "core/base/number.h"
#include "core/rules/plan_rules.h"

static bool off_grid(const struct plan *plan, long grid, const char *const names[3],
		     const long sizes[3], struct text *why)
{
	const char *times = "";

	if (divides(grid, plan->gpus))
		return false;
	if (!why)
		return true;
	if (plan->nodes) {
		long nodes = plan->gpus / plan->gpus_per_node;
		text_add(why, "%ld node%s x %ld GPU%s = ", nodes, plural(nodes),
			 plan->gpus_per_node, plural(plan->gpus_per_node));
	}
	text_add(why, "%ld rank%s, not a multiple of ", plan->gpus, plural(plan->gpus));
	for (int i = 0; i < 3; i++) {
		if (sizes[i] > 1) {
			text_add(why, "%s%s %ld", times, names[i], sizes[i]);
			times = " x ";
		}
	}
	if (grid != number_max(sizes[0], number_max(sizes[1], sizes[2])))
		text_add(why, " = %ld", grid);
	return true;
}

bool breaks_world_dense_grid(const struct plan *plan, struct text *why)
{
	const char *first = plan_has(plan, KEY_WEIGHT_SHARDS) ? "weight_shards" : "TP";

	return off_grid(plan, plan->dense_grid, (const char *[]){ first, "CP", "PP" },
			(long[]){ plan->dense_grid / (plan->cp * plan->pp), plan->cp, plan->pp },
			why);
}

static bool is_off_expert_grid(const struct plan *plan, struct text *why)
{
	const char *first =
		plan_has(plan, KEY_EXPERT_WEIGHT_SHARDS) ? "expert_weight_shards" : "ETP";
	long shards = exact_quotient(plan->expert_grid, plan->ep * plan->pp);

	/* Without EP this grid usually lies inside the other, and fails only because that does. */
	if (plan->ep == 1 && divides(plan->expert_grid, plan->dense_grid) &&
	    !divides(plan->dense_grid, plan->gpus))
		return false;
	return off_grid(plan, plan->expert_grid, (const char *[]){ first, "EP", "PP" },
			(long[]){ shards, plan->ep, plan->pp }, why) &&
	       because(why, "%s",
		       shards > 1 && !plan_has(plan, KEY_ETP) ? " (ETP defaults to TP)" : "");
}

/* Whether the grid would fit with ETP 1, and does not only because ETP follows TP. */
static bool fails_by_tp(const struct plan *plan)
{
	return !plan_has(plan, KEY_ETP) && !plan_has(plan, KEY_EXPERT_WEIGHT_SHARDS) &&
	       divides(plan->ep * plan->pp, plan->gpus);
}

bool breaks_world_expert_grid(const struct plan *plan, struct text *why)
{
	return !fails_by_tp(plan) && is_off_expert_grid(plan, why);
}

bool breaks_world_expert_grid_by_tp(const struct plan *plan, struct text *why)
{
	return fails_by_tp(plan) && is_off_expert_grid(plan, why);
}

bool breaks_weight_shards(const struct plan *plan, struct text *why)
{
	long dense = plan_number(plan, KEY_WEIGHT_SHARDS);
	long expert = plan_number(plan, KEY_EXPERT_WEIGHT_SHARDS);

	if (!divides(plan->tp, dense))
		return because(why, "weight_shards %ld is not a multiple of TP %ld", dense,
			       plan->tp);
	return !divides(plan->etp, expert) &&
	       because(why, "expert_weight_shards %ld is not a multiple of ETP %ld", expert,
		       plan->etp);
}

bool breaks_gbs_divisible(const struct plan *plan, struct text *why)
{
	long gbs = plan_number(plan, KEY_GBS);
	long mbs = plan_number(plan, KEY_MBS);
	long step = mbs * plan->dp;

	if (!step || divides(step, gbs) || (gbs > step && plan_decreases_batch(plan)))
		return false;
	if (!why)
		return true;
	text_add(why, "global batch %ld is not a multiple of MBS %ld x DP %ld = %ld; the nearest ",
		 gbs, mbs, plan->dp, step);
	if (gbs < step)
		return because(why, "is %ld", step);
	return because(why, "are %ld and %ld", gbs / step * step, (gbs / step + 1) * step);
}

static long microbatch_group(const struct plan *plan)
{
	if (plan_has(plan, KEY_MICROBATCH_GROUP))
		return plan_number(plan, KEY_MICROBATCH_GROUP);
	return plan->pp;
}

bool breaks_vpp_microbatches_min(const struct plan *plan, struct text *why)
{
	long group = microbatch_group(plan);

	if (plan->vpp < 2 || plan->pp < 2)
		return false;
	if (group < plan->pp)
		return because(why, "microbatch_group %ld is less than PP %ld", group, plan->pp);
	return plan->microbatches && plan->microbatches < group &&
	       because(why,
		       "interleaving (VPP %ld) needs at least %ld micro-batches, but "
		       "GBS / (MBS %ld x DP %ld) gives %ld%s",
		       plan->vpp, group, plan_number(plan, KEY_MBS), plan->dp, plan->microbatches,
		       plan_has(plan, KEY_GBS) ? "" : " unless you state gbs");
}

bool breaks_vpp_microbatches_multiple(const struct plan *plan, struct text *why)
{
	long group = microbatch_group(plan);
	long left_over = plan->microbatches % group;

	return plan->vpp > 1 && group >= plan->pp && plan->microbatches > group && left_over &&
	       left_over < plan->pp &&
	       because(why,
		       "interleaving (VPP %ld) runs micro-batches in groups of %ld, but %ld of "
		       "them leave %ld over, fewer than PP %ld",
		       plan->vpp, group, plan->microbatches, left_over, plan->pp);
}

/* The copies of a weight, which extra weight shards do not add to. */
static long dense_replicas(const struct plan *plan)
{
	return plan->dp ? plan->gpus / plan->dense_grid : 0;
}

static long expert_replicas(const struct plan *plan)
{
	return plan->edp ? plan->gpus / plan->expert_grid : 0;
}

bool breaks_order_dp_last(const struct plan *plan, struct text *why)
{
	long dp = dense_replicas(plan);
	long edp = expert_replicas(plan);

	return plan_on(plan, KEY_DP_LAST) && plan->pp > 1 && dp && edp && dp != edp &&
	       because(why, "dp_last with PP %ld needs DP %ld to equal EDP %ld", plan->pp, dp, edp);
}

bool breaks_optimizer_instances(const struct plan *plan, struct text *why)
{
	long instances = plan_number(plan, KEY_OPTIMIZER_INSTANCES);
	long dp = dense_replicas(plan);
	long edp = expert_replicas(plan);

	return instances && dp && edp &&
	       (!divides(instances, dp * plan->cp) || !divides(instances, edp)) &&
	       because(why, "%ld optimizer instances must divide both DP x CP = %ld and EDP %ld",
		       instances, dp * plan->cp, edp);
}

bool breaks_seq_cp(const struct plan *plan, struct text *why)
{
	long seq = plan_number(plan, KEY_SEQ);

	return plan->cp > 1 && !divides(2 * plan->cp, seq) &&
	       because(why, "sequence length %ld is not a multiple of 2 x CP %ld", seq, plan->cp);
}

bool breaks_seq_sp(const struct plan *plan, struct text *why)
{
	long seq = plan_number(plan, KEY_SEQ);

	return plan->sp && divides(plan->cp, seq) && !divides(plan->tp, seq / plan->cp) &&
	       because(why,
		       "sequence parallelism cannot split seq %ld / CP %ld = %ld tokens over TP "
		       "%ld",
		       seq, plan->cp, seq / plan->cp, plan->tp);
}

bool breaks_cp_hierarchy(const struct plan *plan, struct text *why)
{
	const char *sizes = recipe_text(plan->recipe, KEY_CP_HIERARCHY);
	long product = 1;

	for (const char *at = sizes; at && *at; at += *at == ',')
		product = number_min(product * number_scan(&at, plan->cp), plan->cp + 1);
	return sizes && product != plan->cp &&
	       because(why, "the sizes in cp_hierarchy, %s, do not multiply to CP %ld",
		       text_excerpt(why->arena, sizes), plan->cp);
}
