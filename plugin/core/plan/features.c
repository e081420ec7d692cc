#include "core/plan/features.h"

#include "core/recipe/recipe_args.h"

static bool is_stated(const struct plan *plan, enum key_id id)
{
	return plan_has(plan, id) || recipe_off(plan->recipe, id);
}

unsigned plan_features(const struct plan *plan)
{
	const struct recipe *recipe = plan->recipe;
	bool whole_graph = plan_is(plan, KEY_CUDA_GRAPH, "full_iteration");
	bool fused_offload = comma_list_has(recipe_text(recipe, KEY_OFFLOAD), "fused_group_mlp");
	bool op_fuser = recipe_uses_flag(recipe, FLAG_use_transformer_engine_op_fuser);
	bool hybridep = plan_is(plan, KEY_DISPATCHER, "hybridep");
	bool ncclep = plan_is(plan, KEY_DISPATCHER, "ncclep");
	const struct {
		enum feature feature;
		bool present;
	} all[] = {
		{ ON_KNOWN_GPU, plan->gpu != NULL },
		{ ON_BLACKWELL, plan->gpu && plan->gpu->blackwell },
		{ ON_NVL72, plan->gpu && plan->gpu->nvl72 },
		{ IN_ONE_DOMAIN, plan_experts_fit_a_domain(plan) },
		{ WITH_FLEX, hybridep || ncclep || plan_is(plan, KEY_DISPATCHER, "deepep") },
		{ WITH_HYBRIDEP, hybridep },
		{ WITH_NCCLEP, ncclep },
		{ WITH_NCCL_UB, plan_on(plan, KEY_NCCL_UB) },
		{ WITH_GRAPH, plan_has(plan, KEY_CUDA_GRAPH) },
		{ WITH_WHOLE_GRAPH, whole_graph },
		{ WITH_OFFLOAD,
		  plan_has(plan, KEY_OFFLOAD) ||
			  recipe_uses_flag(recipe, FLAG_fine_grained_activation_offloading) },
		{ WITH_FUSED_MLP, whole_graph || fused_offload || op_fuser },
		{ WITH_OP_FUSER, op_fuser },
		{ WITH_EP_OVERLAP, plan_on(plan, KEY_EP_OVERLAP) },
		{ WITH_SHARDS, plan_number(plan, KEY_WEIGHT_SHARDS) > plan->tp },
		{ WITH_NVFP4, plan_is(plan, KEY_PRECISION, "nvfp4") },
		{ WITH_DETERMINISM, plan_on(plan, KEY_DETERMINISTIC) },
		{ WITH_MXFP8, plan_is(plan, KEY_PRECISION, "mxfp8") },
		{ WITH_FSDP, plan_on(plan, KEY_FSDP) },
		{ WITH_FSDP_OFF, recipe_off(recipe, KEY_FSDP) },
		{ WITH_OPTIMIZER_UNSAID,
		  !is_stated(plan, KEY_DISTRIBUTED_OPTIMIZER) && !plan_on(plan, KEY_FSDP) },
		{ WITH_INSTANCES, plan_number(plan, KEY_OPTIMIZER_INSTANCES) > 1 },
		{ WITH_SCOPES_STATED, is_stated(plan, KEY_CUDA_GRAPH_SCOPES) },
		{ WITH_LOSS_FUSION_STATED, is_stated(plan, KEY_CROSS_ENTROPY_FUSION) },
		{ WITH_MOE_ACT_RECOMPUTE, comma_list_has(recipe_recomputed(recipe), "moe_act") },
		{ WITH_FUSED_OFFLOAD, fused_offload },
		{ WITH_GATED_MLP, plan_on(plan, KEY_GATED_MLP) },
	};
	unsigned features = 0;

	for (size_t i = 0; i < COUNT_OF(all); i++)
		if (all[i].present)
			features |= all[i].feature;
	return features;
}
