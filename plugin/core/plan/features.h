/* What a plan has, as bits, so that a table's row can say when it applies. */
#ifndef SMOE_FEATURES_H
#define SMOE_FEATURES_H

#include "core/plan/plan.h"

enum feature {
	ON_KNOWN_GPU = 1 << 0,
	ON_BLACKWELL = 1 << 1,
	ON_NVL72 = 1 << 2,
	IN_ONE_DOMAIN = 1 << 3, /* each expert group fits one NVLink domain */
	WITH_FLEX = 1 << 4,	/* the deepep, hybridep or ncclep dispatcher */
	WITH_HYBRIDEP = 1 << 5,
	WITH_NCCLEP = 1 << 6,
	WITH_NCCL_UB = 1 << 7,
	WITH_GRAPH = 1 << 8,
	WITH_WHOLE_GRAPH = 1 << 9,
	WITH_OFFLOAD = 1 << 10,
	WITH_FUSED_MLP = 1 << 11, /* a full-iteration graph, or the op fuser */
	WITH_EP_OVERLAP = 1 << 12,
	WITH_SHARDS = 1 << 13, /* more weight shards than TP */
	WITH_NVFP4 = 1 << 14,
	WITH_DETERMINISM = 1 << 15,
	WITH_MXFP8 = 1 << 16,
	WITH_FSDP = 1 << 17,
	WITH_FSDP_OFF = 1 << 18,	 /* stated, as opposed to left unsaid */
	WITH_OPTIMIZER_UNSAID = 1 << 19, /* the distributed one, nor implied by FSDP */
	WITH_INSTANCES = 1 << 20,	 /* several of that optimizer */
	WITH_SCOPES_STATED = 1 << 21,
	WITH_LOSS_FUSION_STATED = 1 << 22,
	WITH_MOE_ACT_RECOMPUTE = 1 << 23,
	WITH_FUSED_OFFLOAD = 1 << 24,
	WITH_GATED_MLP = 1 << 25,
	WITH_OP_FUSER = 1 << 26
};

unsigned plan_features(const struct plan *plan);

static inline bool features_match(unsigned features, unsigned all_of, unsigned none_of)
{
	return (features & all_of) == all_of && !(features & none_of);
}

#endif
