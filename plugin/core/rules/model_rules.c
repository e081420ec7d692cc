/* The model's shape, and how tensor and expert parallelism cut it. */
#include <string.h>

#include "core/base/number.h"
#include "core/recipe/overrides.h"
#include "core/rules/plan_rules.h"

/* Unlike a key that is absent, one that is said to be unknown has no default. */
static bool is_unspecified(const struct plan *plan, enum key_id id)
{
	return recipe_unspecified(plan->recipe, id);
}

bool breaks_unspecified_sizes(const struct plan *plan, struct text *why)
{
	bool any = false;

	for (enum key_id id = 0; plan->recipe->from_flags && id < KEY_COUNT; id++)
		if (keys[id].type == TYPE_NUMBER && is_unspecified(plan, id))
			any = because(why, "%s%s", any ? ", " : "the flags do not tell ",
				      keys[id].name);
	return any && because(why, "; give them with --set for the rules that need them");
}

bool breaks_hidden_heads(const struct plan *plan, struct text *why)
{
	long hidden = plan_number(plan, KEY_HIDDEN);
	long heads = plan_number(plan, KEY_HEADS);

	return heads && !plan_has(plan, KEY_KV_CHANNELS) &&
	       !is_unspecified(plan, KEY_KV_CHANNELS) && !divides(heads, hidden) &&
	       because(why, "hidden size %ld is not a multiple of %ld heads; state kv_channels",
		       hidden, heads);
}

bool breaks_heads_tp(const struct plan *plan, struct text *why)
{
	long heads = plan_number(plan, KEY_HEADS);

	return !divides(plan->tp, heads) &&
	       because(why, "%ld attention heads do not split evenly over TP %ld", heads, plan->tp);
}

bool breaks_query_groups_tp(const struct plan *plan, struct text *why)
{
	long groups = plan_number(plan, KEY_QUERY_GROUPS);

	return !divides(plan->tp, groups) && !divides(groups, plan->tp) &&
	       because(why, "neither of %ld query groups and TP %ld divides the other", groups,
		       plan->tp);
}

/* Whoever tuned a site or built-in recipe has settled this, unless an override changes it. */
bool breaks_query_groups_version(const struct plan *plan, struct text *why)
{
	long groups = plan_number(plan, KEY_QUERY_GROUPS);
	bool tuned = plan->recipe->origin != ORIGIN_USER &&
		     !overrides_include(plan->recipe, KEY_TP) &&
		     !overrides_include(plan->recipe, KEY_QUERY_GROUPS);

	return !tuned && groups < plan->tp && divides(groups, plan->tp) &&
	       because(why, "TP %ld above %ld query groups needs Megatron Core 0.16 or later",
		       plan->tp, groups);
}

bool breaks_heads_query_groups(const struct plan *plan, struct text *why)
{
	long heads = plan_number(plan, KEY_HEADS);
	long groups = plan_number(plan, KEY_QUERY_GROUPS);

	return groups && !divides(groups, heads) &&
	       because(why, "%ld attention heads are not a multiple of %ld query groups", heads,
		       groups);
}

bool breaks_qkv_width_tp(const struct plan *plan, struct text *why)
{
	long heads = plan_number(plan, KEY_HEADS);
	long groups = plan_number(plan, KEY_QUERY_GROUPS);
	long size = plan_number(plan, KEY_KV_CHANNELS);

	if (!heads || !divides(groups, plan->tp) || !divides(plan->tp, heads))
		return false;
	if (!size && !is_unspecified(plan, KEY_KV_CHANNELS) &&
	    divides(heads, plan_number(plan, KEY_HIDDEN)))
		size = plan_number(plan, KEY_HIDDEN) / heads;
	return !divides(plan->tp, size * (heads + 2 * groups)) &&
	       because(why,
		       "the QKV width %ld x (%ld heads + 2 x %ld groups) = %ld is not a multiple "
		       "of TP %ld",
		       size, heads, groups, size * (heads + 2 * groups), plan->tp);
}

bool breaks_mla_no_gqa(const struct plan *plan, struct text *why)
{
	return plan_uses_mla(plan) && plan_number(plan, KEY_QUERY_GROUPS) &&
	       because(why, "multi-latent attention cannot go with %ld query groups",
		       plan_number(plan, KEY_QUERY_GROUPS));
}

bool breaks_seq_max_positions(const struct plan *plan, struct text *why)
{
	long seq = plan_number(plan, KEY_SEQ);
	long max = plan_number(plan, KEY_MAX_POSITIONS);

	return max && seq > max &&
	       because(why, "sequence length %ld is above max_positions %ld", seq, max);
}

bool breaks_ffn_tp(const struct plan *plan, struct text *why)
{
	long ffn = plan_number(plan, KEY_FFN);

	return !divides(plan->tp, ffn) && plan_has_dense_mlp(plan) &&
	       because(why, "the dense MLP's width %ld is not a multiple of TP %ld", ffn, plan->tp);
}

bool breaks_mamba_split(const struct plan *plan, struct text *why)
{
	long heads = plan_number(plan, KEY_MAMBA_HEADS);
	long groups = plan_number(plan, KEY_MAMBA_GROUPS);

	if (!plan->recipe->hybrid || !hybrid_has(plan->recipe->hybrid, 'M'))
		return false;
	if (!divides(plan->tp * plan->cp, heads))
		return because(why, "%ld Mamba heads do not split evenly over TP %ld x CP %ld",
			       heads, plan->tp, plan->cp);
	if (groups && !divides(groups, heads))
		return because(why, "%ld Mamba heads are not a multiple of %ld groups", heads,
			       groups);
	if (!divides(plan->tp, groups))
		return because(why, "%ld Mamba groups do not split evenly over TP %ld", groups,
			       plan->tp);
	groups /= plan->tp;
	return !divides(plan->cp, groups) && !divides(groups, plan->cp) &&
	       because(why, "neither of %ld Mamba groups per TP rank and CP %ld divides the other",
		       groups, plan->cp);
}

bool breaks_ep_needs_experts(const struct plan *plan, struct text *why)
{
	return plan->ep > 1 && plan_is_dense(plan) &&
	       because(why, "EP is %ld, but the model has no experts; state experts, or use ep=1",
		       plan->ep);
}

bool breaks_experts_ep(const struct plan *plan, struct text *why)
{
	long experts = plan_number(plan, KEY_EXPERTS);

	return !divides(plan->ep, experts) &&
	       because(why, "%ld experts do not split evenly over EP %ld", experts, plan->ep);
}

bool breaks_moe_ffn_needs_experts(const struct plan *plan, struct text *why)
{
	const struct moe_layers *listed = plan->recipe->moe_layers;
	bool every_layer = !plan_number(plan, KEY_DENSE_LAYERS);

	if (listed && listed->period)
		every_layer = listed->period == 1;
	else if (listed)
		every_layer = !strchr(listed->flags, '0');

	return plan_has(plan, KEY_MOE_FFN) && plan_is_dense(plan) && every_layer &&
	       because(why,
		       "moe_ffn is set, but the model has no experts; state experts, or drop it");
}

bool breaks_moe_ffn_etp(const struct plan *plan, struct text *why)
{
	long width = plan_number(plan, plan_has(plan, KEY_MOE_FFN) ? KEY_MOE_FFN : KEY_FFN);

	return plan_has(plan, KEY_EXPERTS) && !is_unspecified(plan, KEY_MOE_FFN) &&
	       !divides(plan->etp, width) &&
	       because(why, "an expert's width %ld is not a multiple of ETP %ld", width, plan->etp);
}

bool breaks_moe_bias_etp(const struct plan *plan, struct text *why)
{
	return plan_has(plan, KEY_EXPERTS) && plan_on(plan, KEY_LINEAR_BIAS) && plan->etp > 1 &&
	       because(why, "experts with a bias need ETP 1, not %ld", plan->etp);
}

bool breaks_moe_tp_needs_sp(const struct plan *plan, struct text *why)
{
	return plan_has(plan, KEY_EXPERTS) && plan->tp > 1 && !plan->sp &&
	       !recipe_unspecified(plan->recipe, KEY_SP) &&
	       because(why, "experts with TP %ld need sequence parallelism", plan->tp);
}

bool breaks_topk_experts(const struct plan *plan, struct text *why)
{
	long experts = plan_number(plan, KEY_EXPERTS);
	long topk = plan_number(plan, KEY_TOPK);

	return experts && topk > experts &&
	       because(why, "topk %ld is more than the %ld experts", topk, experts);
}

bool breaks_top1_pre_softmax(const struct plan *plan, struct text *why)
{
	return plan_has(plan, KEY_EXPERTS) && plan_number(plan, KEY_TOPK) == 1 &&
	       plan_is(plan, KEY_ROUTER_SCORE, "softmax") &&
	       because(why, "with topk 1 a softmax after the choice is always 1; use "
			    "router_score=pre-softmax");
}

bool breaks_router_groups(const struct plan *plan, struct text *why)
{
	long experts = plan_number(plan, KEY_EXPERTS);
	long groups = plan_number(plan, KEY_ROUTER_GROUPS);
	long chosen = plan_number(plan, KEY_ROUTER_GROUP_TOPK);

	if (!chosen || !groups)
		return false;
	if (!divides(groups, experts))
		return because(why, "%ld experts do not split into %ld router groups", experts,
			       groups);
	return chosen > groups &&
	       because(why, "router_group_topk %ld is more than the %ld groups", chosen, groups);
}

bool breaks_moe_layer_freq_length(const struct plan *plan, struct text *why)
{
	const struct moe_layers *listed = plan->recipe->moe_layers;
	long dense = plan_number(plan, KEY_DENSE_LAYERS);

	if (!plan->layers || !plan_has(plan, KEY_EXPERTS) || plan->recipe->hybrid)
		return false;
	if (!listed)
		return dense > plan->layers &&
		       because(why, "dense_layers is %ld, but the model has %ld layers", dense,
			       plan->layers);
	return !listed->period && listed->count != plan->layers &&
	       because(why, "moe_layer_freq lists %ld layers, but the model has %ld", listed->count,
		       plan->layers);
}
