/*
 * What each variable should be, given the GPU, the layout and the features. The values are those
 * of Megatron-Bridge's recipes and performance launcher; docs/recipes.md lists the rules.
 */
#include "core/base/number.h"
#include "core/base/text.h"
#include "core/env/env.h"

const struct variable env_determinism_set[] = {
	{ "CUBLAS_WORKSPACE_CONFIG", ":4096:8", NULL },
	{ "NCCL_ALGO", "Ring", NULL },
	{ "NVTE_ALLOW_NONDETERMINISTIC_ALGO", "0", NULL },
	{ "MAMBA_DETERMINISTIC", "1", NULL },
	{ "CAUSAL_CONV1D_DETERMINISTIC", "1", NULL },
	{ "NCCL_EP_HT_EM_AG_SCAN_MODE", "1", NULL },
	{ 0 },
};

struct derivation {
	struct arena *arena;
	const struct plan *plan;
	struct variables variables;
};

static void set(struct derivation *to, const char *name, const char *value)
{
	variables_put(to->arena, &to->variables, (struct variable){ name, value, NULL });
}

static bool uses_flex(const struct plan *plan)
{
	return plan_is(plan, KEY_DISPATCHER, "deepep") ||
	       plan_is(plan, KEY_DISPATCHER, "hybridep") || plan_is(plan, KEY_DISPATCHER, "ncclep");
}

static bool on_gpu(const struct plan *plan, const char *name)
{
	return plan->gpu && text_equal(plan->gpu->name, name);
}

const char *env_connections(const struct plan *plan)
{
	if (!plan->gpu)
		return NULL;
	if (plan->gpu->blackwell)
		return "32";
	if ((plan->tp > 1 || plan->cp > 1) && !plan_on(plan, KEY_EP_OVERLAP) &&
	    !plan_on(plan, KEY_FSDP))
		return "1";
	return uses_flex(plan) ? "32" : "8";
}

static void derive_communication(struct derivation *to)
{
	const struct plan *plan = to->plan;
	bool whole_graph = plan_is(plan, KEY_CUDA_GRAPH, "full_iteration");

	if (plan->gpu)
		set(to, CONNECTIONS, env_connections(plan));
	if (plan_on(plan, KEY_NCCL_UB)) {
		set(to, "NCCL_NVLS_ENABLE", "1");
		set(to, "NCCL_CTA_POLICY", "1");
	} else {
		set(to, "NCCL_NVLS_ENABLE", "0");
		set(to, GRAPH_REGISTER, "0");
		set(to, ALLOCATOR,
		    whole_graph ? "expandable_segments:True,graph_capture_record_stream_reuse:True"
				: "expandable_segments:True");
	}
	set(to, "TORCH_NCCL_HIGH_PRIORITY", "1");
	set(to, "TORCH_NCCL_AVOID_RECORD_STREAMS", whole_graph ? "0" : "1");
	if (on_gpu(plan, "b300"))
		set(to, "NCCL_IGNORE_CPU_AFFINITY", "1");
	if (on_gpu(plan, "gb200")) {
		set(to, "NCCL_NET_GDR_LEVEL", "PHB");
		set(to, "NCCL_NET_GDR_C2C", "1");
	}
}

static void derive_kernels(struct derivation *to)
{
	const struct plan *plan = to->plan;
	const char *margin = uses_flex(plan) ? "20" : "16";
	bool dsv3 = plan_is(plan, KEY_MODEL, "dsv3");
	bool mxfp8_on_gb = plan_is(plan, KEY_PRECISION, "mxfp8") && plan->gpu && plan->gpu->nvl72;

	set(to, "NVTE_FWD_LAYERNORM_SM_MARGIN", margin);
	set(to, "NVTE_BWD_LAYERNORM_SM_MARGIN", margin);
	if (plan_has(plan, KEY_OFFLOAD))
		set(to, OFFLOAD_V1, "1");
	if (plan_is(plan, KEY_CUDA_GRAPH, "full_iteration") ||
	    comma_list_has(recipe_text(plan->recipe, KEY_OFFLOAD), "fused_group_mlp")) {
		set(to, "NVTE_CUTEDSL_FUSED_GROUPED_MLP", "1");
		if (plan_on(plan, KEY_EP_OVERLAP))
			set(to, "CUDNNFE_CLUSTER_OVERLAP_MARGIN", "8");
	}
	if (plan_is(plan, KEY_MODEL, "nemotron3-nano") ||
	    (mxfp8_on_gb && (dsv3 || plan_is(plan, KEY_MODEL, "kimi-k2")))) {
		set(to, "NVTE_NORM_FWD_USE_CUDNN", "1");
		set(to, "NVTE_NORM_BWD_USE_CUDNN", "1");
	}
	if (plan_is(plan, KEY_PRECISION, "nvfp4"))
		set(to, "NVTE_USE_FAST_MATH", "1");
	if (dsv3 && plan_is(plan, KEY_ROUTING, "forced-balance"))
		set(to, "NVTE_ALLOW_NONDETERMINISTIC_ALGO", "0");
}

static void derive_hybridep(struct derivation *to)
{
	const struct plan *plan = to->plan;
	const struct gpu *gpu = plan->gpu;

	set(to, "NUM_OF_TOKENS_PER_CHUNK_COMBINE_API", "128");
	if (!gpu)
		return;
	/* No source gives a count for a group beyond one rack; the library then detects it. */
	if (!gpu->nvl72 || plan->ep <= gpu->domain_gpus)
		set(to, HYBRIDEP_RANKS,
		    text_format(to->arena, "%ld", number_min(plan->ep, gpu->domain_gpus)));
	set(to, "NVLINK_DOMAIN_SIZE", text_format(to->arena, "%ld", gpu->domain_gpus));
	set(to, "USE_MNNVL", gpu->nvl72 ? "1" : "0");
}

struct variables env_derive(struct arena *arena, const struct plan *plan)
{
	struct derivation to = { .arena = arena, .plan = plan };

	derive_communication(&to);
	derive_kernels(&to);
	if (plan_is(plan, KEY_DISPATCHER, "hybridep"))
		derive_hybridep(&to);
	if (plan_is(plan, KEY_DISPATCHER, "ncclep"))
		set(&to, "NCCL_EP_HT_EM_PULL_PUSH", "1");
	for (const struct variable *row = env_determinism_set;
	     row->name && plan_on(plan, KEY_DETERMINISTIC); row++)
		set(&to, row->name, row->value);
	return to.variables;
}
