/* Features that exclude each other, the dispatchers' limits, and the memory floor. */
#include "core/base/number.h"
#include "core/plan/memory.h"
#include "core/rules/rule.h"

#define HYBRIDEP_TOKENS_ACROSS_DOMAINS 21844

static bool ep_overlap_needs_vpp(const struct plan *plan, struct text *why)
{
	return plan_on(plan, KEY_EP_OVERLAP) && plan->pp > 1 && plan->vpp == 1 &&
	       because(why, "ep_overlap with PP %ld needs interleaving (vpp above 1)", plan->pp);
}

static bool ep_overlap_needs_ep(const struct plan *plan, struct text *why)
{
	return plan_on(plan, KEY_EP_OVERLAP) && plan->ep == 1 &&
	       because(why, "ep_overlap needs EP above 1");
}

static bool ep_overlap_dispatcher(const struct plan *plan, struct text *why)
{
	return plan_on(plan, KEY_EP_OVERLAP) && plan_is(plan, KEY_DISPATCHER, "allgather") &&
	       because(why, "ep_overlap does not work with the allgather dispatcher");
}

static bool ep_overlap_options(const struct plan *plan, struct text *why)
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
	else if (recompute && comma_list_has(text_after(recompute, "selective:"), "moe"))
		culprit = "recomputing moe";
	else if (plan_on(plan, KEY_SHARED_EXPERT_OVERLAP))
		culprit = "shared_expert_overlap";
	return culprit && because(why, "ep_overlap cannot go with %s", culprit);
}

static bool tp_overlap_needs_sp(const struct plan *plan, struct text *why)
{
	return plan_on(plan, KEY_TP_OVERLAP) && !plan->sp &&
	       because(why, "tp_overlap needs TP above 1 and sequence parallelism");
}

static bool graph_scopes(const struct plan *plan, struct text *why)
{
	return plan_is(plan, KEY_CUDA_GRAPH, "full_iteration") &&
	       plan_has(plan, KEY_CUDA_GRAPH_SCOPES) &&
	       because(why, "a full-iteration graph captures everything, and takes no "
			    "cuda_graph_scopes");
}

static bool deterministic_options(const struct plan *plan, struct text *why)
{
	return plan_on(plan, KEY_DETERMINISTIC) && plan_on(plan, KEY_CROSS_ENTROPY_FUSION) &&
	       because(why, "deterministic mode cannot go with cross_entropy_fusion");
}

/* Only a warning, since the trainers differ. */
static bool deterministic_tp_overlap(const struct plan *plan, struct text *why)
{
	return plan_on(plan, KEY_DETERMINISTIC) && plan_on(plan, KEY_TP_OVERLAP) &&
	       because(why, "in deterministic mode Megatron-LM 0.20 refuses tp_overlap, and "
			    "Megatron-Bridge turns it off; set tp_overlap=no");
}

static bool deterministic_placement(const struct plan *plan, struct text *why)
{
	return plan_on(plan, KEY_DETERMINISTIC) && plan->gpu && plan->gpu->nvl72 &&
	       plan->nodes > 1 &&
	       because(why,
		       "runs match bit for bit only if their nodes share racks in the same way, "
		       "and with the fused MoE auxiliary loss off; keep the segment, and compare "
		       "the racks in each job's log");
}

static bool forced_routing(const struct plan *plan, struct text *why)
{
	return plan_is(plan, KEY_ROUTING, "forced-balance") &&
	       because(why, "forced-balance routing ignores the router and is for benchmarks only; "
			    "to train, set routing=natural");
}

static bool deepep_needs_ranks(const struct plan *plan, struct text *why)
{
	return plan_expert_group(plan) == 1 && !plan_is_dense(plan) &&
	       (plan_is(plan, KEY_DISPATCHER, "deepep") ||
		plan_is(plan, KEY_DISPATCHER, "ncclep")) &&
	       because(why, "the %s dispatcher needs ETP x EP above 1",
		       recipe_text(plan->recipe, KEY_DISPATCHER));
}

static bool deepep_group_size(const struct plan *plan, struct text *why)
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

static bool deepep_node_size(const struct plan *plan, struct text *why)
{
	bool small_nodes = plan->gpus_per_node && plan->gpus_per_node < 8 &&
			   plan_expert_group(plan) > plan->gpus_per_node;

	return plan_is(plan, KEY_DISPATCHER, "deepep") && plan->gpu &&
	       (plan->gpu->nvl72 || small_nodes) &&
	       because(why, "DeepEP expects nodes of 8 GPUs; on these use dispatcher=hybridep or "
			    "dispatcher=alltoall");
}

static bool hybridep_limits(const struct plan *plan, struct text *why)
{
	if (!plan_is(plan, KEY_DISPATCHER, "hybridep") || !plan->gpu)
		return false;
	long group = plan_expert_group(plan);
	long domain = number_min(group, plan->gpu->domain_gpus);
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

static bool weights_do_not_fit(const struct plan *plan, struct text *why)
{
	struct memory memory;

	return plan->gpu && memory_floor(plan, &memory) &&
	       memory.most_without_optimizer > (double)plan->gpu->memory_gib * GIB &&
	       because(why,
		       "weights and gradients alone need at least %.1f GiB per GPU on the heaviest "
		       "stage, and a %s has %ld; raise pp, ep or tp",
		       memory.most_without_optimizer / GIB, plan->gpu->name, plan->gpu->memory_gib);
}

static bool optimizer_does_not_fit(const struct plan *plan, struct text *why)
{
	struct memory memory;

	return plan->gpu && memory_floor(plan, &memory) &&
	       memory_total(&memory) > (double)plan->gpu->memory_gib * GIB &&
	       !weights_do_not_fit(plan, NULL) &&
	       because(why,
		       "with FP32 Adam state the heaviest stage needs at least %.1f GiB per GPU "
		       "before activations, and a %s has %ld; use more GPUs, or an offloaded or "
		       "low-precision optimizer",
		       memory_total(&memory) / GIB, plan->gpu->name, plan->gpu->memory_gib);
}

const struct rule runtime_rules[] = {
	{ "ep-overlap-needs-vpp", SEVERITY_ERROR, ep_overlap_needs_vpp, KNOB_VPP | KNOB_LAYOUT,
	  "ep_overlap=no" },
	{ "ep-overlap-needs-ep", SEVERITY_ERROR, ep_overlap_needs_ep, KNOB_EP, "ep_overlap=no" },
	{ "ep-overlap-dispatcher", SEVERITY_ERROR, ep_overlap_dispatcher, 0,
	  "dispatcher=alltoall" },
	{ "ep-overlap-options", SEVERITY_ERROR, ep_overlap_options, 0, "ep_overlap=no" },
	{ "tp-overlap-needs-sp", SEVERITY_ERROR, tp_overlap_needs_sp, 0, "tp_overlap=no" },
	{ "graph-scopes", SEVERITY_ERROR, graph_scopes, 0, "cuda_graph_scopes=none" },
	{ "deterministic-options", SEVERITY_ERROR, deterministic_options, 0,
	  "cross_entropy_fusion=no" },
	{ "deterministic-tp-overlap", SEVERITY_WARNING, deterministic_tp_overlap, 0, NULL },
	{ "deepep-needs-ranks", SEVERITY_ERROR, deepep_needs_ranks, KNOB_EP,
	  "dispatcher=alltoall" },
	{ "memory-floor", SEVERITY_ERROR, weights_do_not_fit,
	  KNOB_GPUS | KNOB_EP | KNOB_ETP | KNOB_TP | KNOB_PP, NULL },
	{ "memory-floor", SEVERITY_WARNING, optimizer_does_not_fit, 0, NULL },
	{ "deepep-group-size", SEVERITY_WARNING, deepep_group_size, 0, NULL },
	{ "deepep-node-size", SEVERITY_WARNING, deepep_node_size, 0, NULL },
	{ "hybridep-limits", SEVERITY_WARNING, hybridep_limits, 0, NULL },
	{ "forced-routing", SEVERITY_WARNING, forced_routing, 0, NULL },
	{ "deterministic-placement", SEVERITY_NOTE, deterministic_placement, 0, NULL },
	{ 0 },
};
