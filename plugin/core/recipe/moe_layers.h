/* Megatron's --moe-layer-freq: a period, or a Python list expression such as [0]*3+[1]*58. */
#ifndef SMOE_MOE_LAYERS_H
#define SMOE_MOE_LAYERS_H

#include "core/base/error.h"

struct moe_layers {
	long period;	   /* every period-th layer has experts, from the first; 0 for a list */
	const char *flags; /* a list: '1' or '0' for each layer */
	long count;
};

const struct moe_layers *moe_layers_parse(struct arena *arena, const char *text,
					  struct error *error);

bool moe_layers_has_experts(const struct moe_layers *layers, long layer);

#endif
