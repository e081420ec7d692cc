/* Splitting a model's layers into pipeline stages. Stage i runs on pipeline rank i % PP. */
#ifndef SMOE_STAGES_H
#define SMOE_STAGES_H

#include "core/plan/plan.h"

struct stage {
	long layers;
	bool has_mtp;
};

/* The plan's PP x VPP stages in layer order; NULL if the layers are unknown or do not split. */
const struct stage *stages_split(struct arena *arena, const struct plan *plan);

/* The layers of all the stages on one pipeline rank. */
long stages_layers_on_rank(const struct plan *plan, const struct stage *stages, long rank);

/*
 * The most even first and last stage layers for this many layers, PP and VPP. `last` is 0 where
 * it must stay unset. False if there is no such split.
 */
bool stages_balance_ends(long layers, long pp, long vpp, long *first, long *last);

/* An even layout string, in which embedding and loss each weigh one layer. NULL if none fits. */
const char *stages_balance_layout(struct arena *arena, long layers, long mtp_layers, long stages);

#endif
