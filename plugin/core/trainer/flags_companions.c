/*
 * What a trainer demands beside a setting, and stops at start-up without. Megatron-Bridge gets
 * the fields of Megatron-LM's flags too. It starts from a recipe of its own, so its column clears
 * the fields that would contradict ours.
 */
#include "core/plan/features.h"
#include "core/trainer/flags.h"

struct companion {
	enum key_id key;      /* written in this key's place, whether or not the plan states it */
	unsigned when;	      /* the plan has all of these features, */
	unsigned unless;      /* and none of these */
	const char *megatron; /* words with spaces between, or NULL */
	const char *bridge;
};

static const struct companion companions[] = {
	/* Bridge turns FSDP on if either of two fields is. */
	{ KEY_FSDP, WITH_FSDP, 0, "--ckpt-format fsdp_dtensor", "dist.use_megatron_fsdp=true" },
	{ KEY_FSDP, WITH_FSDP_OFF, 0, NULL, "dist.use_megatron_fsdp=false" },
	{ KEY_OPTIMIZER_INSTANCES, WITH_INSTANCES | WITH_OPTIMIZER_UNSAID, 0,
	  "--use-distributed-optimizer", "optimizer.use_distributed_optimizer=true" },
	{ KEY_PRECISION, WITH_SHARDS | WITH_MXFP8, 0,
	  "--fp8-param-gather --reuse-grad-buf-for-mxfp8-param-ag", NULL },
	{ KEY_PRECISION, WITH_SHARDS | WITH_NVFP4, 0, "--fp4-param-gather", NULL },
	/* Gathering quantized weights needs it too. */
	{ KEY_PRECISION, WITH_SHARDS | WITH_MXFP8 | WITH_OPTIMIZER_UNSAID, WITH_INSTANCES,
	  "--use-distributed-optimizer", NULL },
	{ KEY_PRECISION, WITH_SHARDS | WITH_NVFP4 | WITH_OPTIMIZER_UNSAID, WITH_INSTANCES,
	  "--use-distributed-optimizer", NULL },
	{ KEY_CUDA_GRAPH, WITH_WHOLE_GRAPH, 0, "--no-check-for-nan-in-loss-and-grad", NULL },
	{ KEY_CUDA_GRAPH, WITH_WHOLE_GRAPH, WITH_SCOPES_STATED, NULL,
	  "model.cuda_graph_modules=[] model.cuda_graph_scope=null" },
	{ KEY_CUDA_GRAPH, WITH_GRAPH, 0, NULL, "rng.te_rng_tracker=true" },
	/* Megatron Core refuses the new field beside the old one, which Bridge's recipes set. */
	{ KEY_CUDA_GRAPH_SCOPES, WITH_SCOPES_STATED, 0, NULL, "model.cuda_graph_scope=null" },
	{ KEY_RECOMPUTE, WITH_MOE_ACT_RECOMPUTE, 0, "--moe-grouped-gemm", NULL },
	{ KEY_OFFLOAD, WITH_FUSED_OFFLOAD, 0, "--use-transformer-engine-op-fuser", NULL },
	/* The op fuser takes a gated activation, or else only the fused squared ReLU. */
	{ KEY_OFFLOAD, WITH_FUSED_OFFLOAD, WITH_GATED_MLP, "--use-fused-weighted-squared-relu",
	  NULL },
	/* The bound is that of Bridge's DeepSeek-V3 recipe for this combination. */
	{ KEY_OFFLOAD, WITH_OFFLOAD | WITH_WHOLE_GRAPH, 0,
	  "--fine-grained-offloading-max-inflight-offloads 1", NULL },
	{ KEY_DETERMINISTIC, WITH_DETERMINISM, WITH_LOSS_FUSION_STATED, NULL,
	  "model.cross_entropy_loss_fusion=false" },
	/* The fused router adds up its auxiliary loss in no fixed order. */
	{ KEY_DETERMINISTIC, WITH_DETERMINISM, 0, NULL, "model.moe_router_fusion=false" },
};

struct words flags_companions(struct arena *arena, unsigned features, enum key_id key, bool bridge)
{
	struct words words = { 0 };

	for (size_t i = 0; i < COUNT_OF(companions); i++) {
		const struct companion *row = &companions[i];

		if (row->key != key || !features_match(features, row->when, row->unless))
			continue;
		if (bridge)
			words_add_all(arena, &words, words_split(arena, row->bridge, " "));
		else
			words_add_all(arena, &words, words_split(arena, row->megatron, " "));
	}
	return words;
}
