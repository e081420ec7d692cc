/* Features that exclude each other, and the dispatchers' limits. */
#include "core/base/number.h"
#include "core/rules/plan_rules.h"
#include "core/trainer/omissions.h"
#include "core/trainer/spelling.h"

#define HYBRIDEP_TOKENS_ACROSS_DOMAINS 21844

bool breaks_ep_overlap_needs_vpp(const struct plan *plan, struct text *why)
{
	return plan_on(plan, KEY_EP_OVERLAP) && plan->pp > 1 && plan->vpp == 1 &&
	       because(why, "ep_overlap with PP %ld needs interleaving (vpp above 1)", plan->pp);
}

bool breaks_ep_overlap_needs_ep(const struct plan *plan, struct text *why)
{
	return plan_on(plan, KEY_EP_OVERLAP) && plan->ep == 1 &&
	       because(why, "ep_overlap needs EP above 1");
}

bool breaks_ep_overlap_dispatcher(const struct plan *plan, struct text *why)
{
	return plan_on(plan, KEY_EP_OVERLAP) && plan_uses_allgather(plan) &&
	       because(why, "ep_overlap does not work with the allgather dispatcher");
}

bool breaks_ep_overlap_options(const struct plan *plan, struct text *why)
{
	const char *recompute = recipe_text(plan->recipe, KEY_RECOMPUTE);
	const char *culprit = NULL;

	if (!plan_on(plan, KEY_EP_OVERLAP))
		return false;
	if (plan_is(plan, KEY_PRECISION, "fp32"))
		culprit = "FP32";
	else if (plan->mtp_layers > 1)
		culprit = "more than one MTP layer";
	else if (recompute && text_after(recompute, "full"))
		culprit = "full recomputation";
	else if (comma_list_has(recipe_recomputed(plan->recipe), "moe") &&
		 plan->release != RELEASE(16))
		culprit = "recomputing moe";
	else if (plan_on(plan, KEY_SHARED_EXPERT_OVERLAP))
		culprit = "shared_expert_overlap";
	return culprit && because(why, "ep_overlap cannot go with %s", culprit);
}

bool breaks_tp_overlap_needs_sp(const struct plan *plan, struct text *why)
{
	return plan_on(plan, KEY_TP_OVERLAP) && !plan->sp &&
	       because(why, "tp_overlap needs TP above 1 and sequence parallelism");
}

bool breaks_graph_scopes(const struct plan *plan, struct text *why)
{
	return plan_is(plan, KEY_CUDA_GRAPH, "full_iteration") &&
	       plan_has(plan, KEY_CUDA_GRAPH_SCOPES) &&
	       because(why, "a full-iteration graph captures everything, and takes no "
			    "cuda_graph_scopes");
}

bool breaks_deterministic_options(const struct plan *plan, struct text *why)
{
	return plan_on(plan, KEY_DETERMINISTIC) && plan_on(plan, KEY_CROSS_ENTROPY_FUSION) &&
	       because(why, "deterministic mode cannot go with cross_entropy_fusion");
}

bool breaks_deterministic_overlap_refused(const struct plan *plan, struct text *why)
{
	return plan->release & SINCE(19) && plan_on(plan, KEY_DETERMINISTIC) &&
	       plan_on(plan, KEY_TP_OVERLAP) &&
	       because(why,
		       "--deterministic-mode cannot go with --tp-comm-overlap; set tp_overlap=no");
}

/* Only a warning, since the trainers and their releases differ. */
bool breaks_deterministic_tp_overlap(const struct plan *plan, struct text *why)
{
	return plan_on(plan, KEY_DETERMINISTIC) && plan_on(plan, KEY_TP_OVERLAP) &&
	       !breaks_deterministic_overlap_refused(plan, NULL) &&
	       because(why, "in deterministic mode Megatron-LM 0.20 refuses tp_overlap, and "
			    "Megatron-Bridge turns it off; set tp_overlap=no");
}

bool breaks_deterministic_placement(const struct plan *plan, struct text *why)
{
	return plan_on(plan, KEY_DETERMINISTIC) && plan->gpu && plan->gpu->nvl72 &&
	       plan->nodes > 1 &&
	       because(why,
		       "runs match bit for bit only if their nodes share racks in the same way, "
		       "and with the fused MoE auxiliary loss off; keep the segment, and compare "
		       "the racks in each job's log");
}

bool breaks_forced_routing(const struct plan *plan, struct text *why)
{
	return plan_is(plan, KEY_ROUTING, "forced-balance") &&
	       because(why, "forced-balance routing ignores the router and is for benchmarks only; "
			    "to train, set routing=natural");
}

bool breaks_flags_left_out(const struct plan *plan, struct text *why)
{
	if (!why)
		return false;
	struct words left_out = flag_set_names(why->arena, &plan->recipe->left_out);

	if (plan->release || plan_on(plan, KEY_DETERMINISTIC)) {
		struct flag_list args = spelling_stored(why->arena, plan, KEY_ARGS);

		words_add_all(why->arena, &left_out, omissions_apply(why->arena, plan, &args));
	}
	return left_out.count && because(why,
					 "with these settings Megatron-LM %s cannot use the "
					 "built-in %s, so smoe leaves %s out",
					 releases_text(why->arena, spelling_release(plan)),
					 words_alternatives(why->arena, &left_out),
					 left_out.count == 1 ? "it" : "them");
}

bool breaks_deepep_needs_ranks(const struct plan *plan, struct text *why)
{
	return plan_expert_group(plan) == 1 && !plan_is_dense(plan) &&
	       (plan_is(plan, KEY_DISPATCHER, "deepep") ||
		plan_is(plan, KEY_DISPATCHER, "ncclep")) &&
	       because(why, "the %s dispatcher needs ETP x EP above 1",
		       recipe_text(plan->recipe, KEY_DISPATCHER));
}

bool breaks_deepep_group_size(const struct plan *plan, struct text *why)
{
	static const long sizes[] = { 1, 2, 4, 8, 16, 24, 32, 48, 64, 96, 128, 144, 160 };

	if (!plan_is(plan, KEY_DISPATCHER, "deepep"))
		return false;
	for (size_t i = 0; i < COUNT_OF(sizes); i++)
		if (sizes[i] == plan_expert_group(plan))
			return false;
	return because(
		why,
		"DeepEP has no kernels for a group of ETP x EP = %ld; use 2, 4, 8, 16, 32, 64, "
		"128, 144 or 160",
		plan_expert_group(plan));
}

bool breaks_deepep_node_size(const struct plan *plan, struct text *why)
{
	bool small_nodes = plan->gpus_per_node && plan->gpus_per_node < 8 &&
			   plan_expert_group(plan) > plan->gpus_per_node;

	return plan_is(plan, KEY_DISPATCHER, "deepep") && plan->gpu &&
	       (plan->gpu->nvl72 || small_nodes) &&
	       because(why, "DeepEP expects nodes of 8 GPUs; on these use dispatcher=hybridep or "
			    "dispatcher=alltoall");
}

bool breaks_hybridep_limits(const struct plan *plan, struct text *why)
{
	if (!plan_is(plan, KEY_DISPATCHER, "hybridep") || !plan->gpu)
		return false;
	long group = plan_expert_group(plan);
	long domain = number_min(group, plan_domain_ranks(plan));
	long experts = plan_number(plan, KEY_EXPERTS);
	long tokens = plan_number(plan, KEY_MBS) * plan_number(plan, KEY_SEQ) / plan->cp /
		      (plan->sp ? plan->tp : 1);

	if (plan->gpu->nvl72 && group > domain)
		return because(
			why,
			"an expert group of %ld exceeds the %d GPUs of an NVLink domain, which "
			"needs a HybridEP built for several; lower ep",
			group, NVL72_GPUS);
	if (!divides(domain, group))
		return because(why,
			       "HybridEP needs the expert group, %ld, to be whole domains of %ld",
			       group, domain);
	if (divides(plan->ep, experts) && !divides(4, experts / plan->ep * domain))
		return because(why,
			       "HybridEP needs a multiple of 4 experts in each domain, not %ld",
			       experts / plan->ep * domain);
	if (!divides(16, plan_number(plan, KEY_HIDDEN)))
		return because(why,
			       "HybridEP needs a hidden size that is a multiple of 16, not %ld",
			       plan_number(plan, KEY_HIDDEN));
	return group > domain && tokens > HYBRIDEP_TOKENS_ACROSS_DOMAINS &&
	       because(why,
		       "across domains HybridEP sends at most %d tokens per rank, not %ld; lower "
		       "mbs",
		       HYBRIDEP_TOKENS_ACROSS_DOMAINS, tokens);
}
