/* The bytes that a plan's precision gives each number. */
#ifndef SMOE_MEMORY_FORMATS_H
#define SMOE_MEMORY_FORMATS_H

#include "core/plan/plan.h"

struct formats {
	double plain; /* a weight or an activation that is not quantized */
	bool bf16;
	bool quantized;
	bool scaled_by_tensor; /* and not by block */
	double gemm_input;     /* as it is saved, with its scales; `plain` unless quantized */
	double weight_copies;  /* a weight's quantized copies together; 0 unless quantized */
	long first_quantized;  /* the layers outside these two stay plain */
	long last_quantized;
};

struct formats formats_read(const struct plan *plan);

static inline bool formats_quantize(const struct formats *formats, long layer)
{
	return formats->quantized && formats->first_quantized <= layer &&
	       layer <= formats->last_quantized;
}

#endif
