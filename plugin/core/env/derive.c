/*
 * The variables that follow from the GPU, the layout and the features, as one table. The values are
 * those of Megatron-Bridge's recipes and performance launcher. What only one model needs is stored
 * in that model's recipes.
 */
#include "core/env/derive.h"

#include "core/base/number.h"
#include "core/base/text.h"

#define COMBINE_CHUNK "NUM_OF_TOKENS_PER_CHUNK_COMBINE_API"

const char *const rank_variable_names[] = { "RANK",	   "WORLD_SIZE",  "LOCAL_RANK", "NODE_RANK",
					    "MASTER_ADDR", "MASTER_PORT", NULL };

long env_connections(const struct plan *plan)
{
	if (!plan->gpu)
		return 0;
	if (plan->gpu->blackwell)
		return 32;
	if ((plan->tp > 1 || plan->cp > 1) && !plan_on(plan, KEY_EP_OVERLAP) &&
	    !plan_on(plan, KEY_FSDP))
		return 1;
	if (plan_features(plan) & WITH_FLEX)
		return 32;
	return 8;
}

long env_hybridep_ranks(const struct plan *plan)
{
	long group = plan_expert_group(plan);
	long ranks = number_min(group, first_of(plan_domain_ranks(plan), group));

	if (plan->gpu && !plan->gpu->nvl72)
		return number_gcd(group, plan_domain_ranks(plan));
	while (!divides(ranks, group))
		ranks--;
	return ranks;
}

/* No source gives a count for a group beyond one rack; the library then detects it. */
static long hybridep_ranks(const struct plan *plan)
{
	if (!plan->gpu || (plan->gpu->nvl72 && !plan_experts_fit_a_domain(plan)))
		return 0;
	return env_hybridep_ranks(plan);
}

const struct derived derived_variables[] = {
	/* Binding finds a rank's GPU by its place on the bus, so CUDA must count them so too. */
	{ "CUDA_DEVICE_ORDER", .value = "PCI_BUS_ID" },
	{ CONNECTIONS, .count = env_connections, .needed = true },
	{ "NCCL_NVLS_ENABLE", .value = "0" },
	{ "NCCL_NVLS_ENABLE", .value = "1", .when = WITH_NCCL_UB },
	{ "NCCL_CTA_POLICY", .value = "1", .when = WITH_NCCL_UB },
	{ GRAPH_REGISTER, .value = "0", .unless = WITH_NCCL_UB, .needed = true },
	{ ALLOC_CONF, .value = "expandable_segments:True", .unless = WITH_NCCL_UB, .needed = true },
	{ ALLOC_CONF, .value = "expandable_segments:True,graph_capture_record_stream_reuse:True",
	  .when = WITH_WHOLE_GRAPH, .unless = WITH_NCCL_UB },
	{ "TORCH_NCCL_HIGH_PRIORITY", .value = "1" },
	{ "TORCH_NCCL_AVOID_RECORD_STREAMS", .value = "1" },
	{ "TORCH_NCCL_AVOID_RECORD_STREAMS", .value = "0", .when = WITH_WHOLE_GRAPH },
	{ "NVTE_FWD_LAYERNORM_SM_MARGIN", .value = "16" },
	{ "NVTE_BWD_LAYERNORM_SM_MARGIN", .value = "16" },
	{ "NVTE_FWD_LAYERNORM_SM_MARGIN", .value = "20", .when = WITH_FLEX },
	{ "NVTE_BWD_LAYERNORM_SM_MARGIN", .value = "20", .when = WITH_FLEX },
	{ OFFLOAD_V1, .value = "1", .when = WITH_OFFLOAD, .needed = true },
	{ "NVTE_CUTEDSL_FUSED_GROUPED_MLP", .value = "1", .when = WITH_FUSED_MLP },
	{ "NVTE_CUTEDSL_FUSED_GROUPED_MLP", .value = "1", .when = WITH_OP_FUSER, .needed = true },
	{ "CUDNNFE_CLUSTER_OVERLAP_MARGIN", .value = "8",
	  .when = WITH_FUSED_MLP | WITH_EP_OVERLAP },
	{ "CUDA_GRAPHS_USE_NODE_PRIORITY", .value = "1",
	  .when = WITH_SHARDS | WITH_GRAPH | ON_BLACKWELL, .needed = true },
	{ "NVTE_USE_FAST_MATH", .value = "1", .when = WITH_NVFP4 },
	{ COMBINE_CHUNK, .value = "128", .when = WITH_HYBRIDEP },
	{ HYBRIDEP_RANKS, .count = hybridep_ranks, .when = WITH_HYBRIDEP, .needed = true },
	{ "NVLINK_DOMAIN_SIZE", .count = plan_domain_ranks, .when = WITH_HYBRIDEP },
	{ "USE_MNNVL", .value = "0", .when = WITH_HYBRIDEP | ON_KNOWN_GPU },
	{ "USE_MNNVL", .value = "1", .when = WITH_HYBRIDEP | ON_NVL72 },
	{ PULL_PUSH, .value = "1", .when = WITH_NCCLEP | IN_ONE_DOMAIN },
	{ "CUBLAS_WORKSPACE_CONFIG", .value = ":4096:8", .when = WITH_DETERMINISM, .needed = true },
	{ "NCCL_ALGO", .value = "Ring", .when = WITH_DETERMINISM, .needed = true },
	{ "NVTE_ALLOW_NONDETERMINISTIC_ALGO", .value = "0", .when = WITH_DETERMINISM,
	  .needed = true },
	{ "MAMBA_DETERMINISTIC", .value = "1", .when = WITH_DETERMINISM, .needed = true },
	{ "CAUSAL_CONV1D_DETERMINISTIC", .value = "1", .when = WITH_DETERMINISM, .needed = true },
	{ "NCCL_EP_HT_EM_AG_SCAN_MODE", .value = "1", .when = WITH_DETERMINISM, .needed = true },
	{ 0 },
};

static struct variables derive(struct arena *arena, const struct plan *plan, bool only_needed)
{
	unsigned features = plan_features(plan);
	struct variables variables = { 0 };

	for (const struct derived *row = derived_variables; row->name; row++) {
		if (!features_match(features, row->when, row->unless) ||
		    (only_needed && !row->needed))
			continue;
		if (row->value)
			variables_set(arena, &variables, row->name, row->value);
		else if (row->count(plan))
			variables_set_number(arena, &variables, row->name, row->count(plan));
	}
	return variables;
}

struct variables env_derive(struct arena *arena, const struct plan *plan)
{
	const struct gpu *gpu = plan->gpu;
	struct variables variables = derive(arena, plan, false);

	for (size_t i = 0; gpu && i < COUNT_OF(gpu->variables) && gpu->variables[i].name; i++)
		variables_set(arena, &variables, gpu->variables[i].name, gpu->variables[i].value);
	return variables;
}

struct variables env_needed(struct arena *arena, const struct plan *plan)
{
	return derive(arena, plan, true);
}

struct variables env_retune(struct arena *arena, const struct plan *planned, const struct plan *own)
{
	struct variables before = env_needed(arena, planned);
	struct variables after = env_needed(arena, own);
	struct variables changes = { 0 };

	for (size_t i = 0; i < after.count; i++)
		if (!text_equal(after.items[i].value,
				variables_value(&before, after.items[i].name)))
			variables_put(arena, &changes, after.items[i]);
	/* Any other variable that the command does not need does it no harm. */
	if (variables_find(&before, ALLOC_CONF) && !variables_find(&after, ALLOC_CONF))
		variables_set(arena, &changes, ALLOC_CONF, NULL);
	return changes;
}

/* The words of a command beside which a tuned variable fails. */
static const struct {
	const char *name;
	const char *patterns;
} harmful[] = {
	/* HybridEP's fused permutation asserts that its three chunk sizes are equal. */
	{ COMBINE_CHUNK,
	  "--moe?permute?fusion?into?hybridep *.moe_permute_fusion_into_hybridep=[Tt]*" },
	/* Megatron's RL and unified memory use PyTorch pools, which reject expandable segments. */
	{ ALLOC_CONF, "--perform-rl-step --rl-* --*-unified-memory-level*" },
	/* So does vLLM's sleep mode, which the RL frameworks turn on. */
	{ ALLOC_CONF,
	  "vllm vllm.* verl.* --*vllm* *=vllm *sleep?mode* *sleep?level* *run_grpo*.py" },
};

struct words env_harmful_to(struct arena *arena, const struct words *command)
{
	struct words names = { 0 };

	for (size_t i = 0; i < COUNT_OF(harmful); i++) {
		struct words patterns = words_split(arena, harmful[i].patterns, " ");

		for (size_t j = 0; j < command->count; j++)
			if (words_match(&patterns, command->items[j]))
				words_add(arena, &names, harmful[i].name);
	}
	words_sort_unique(&names);
	return names;
}
