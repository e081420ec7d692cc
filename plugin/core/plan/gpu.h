/* The GPUs that smoe has tuning rules for (recipe/gpus.def). */
#ifndef SMOE_GPU_H
#define SMOE_GPU_H

#include <stdbool.h>

#define NVL72_GPUS 72
#define NVL72_NODES 18

struct gpu {
	const char *name;
	bool ampere;
	bool blackwell;
	bool nvl72; /* the NVLink domain is a rack, not a node */
	long usual_per_node;
	long domain_gpus;
	long memory_gib;      /* at least what the GPU has, so that a refusal is safe */
	long larger_gib;      /* of a variant with more, which goes by the same name; else 0 */
	const char *tuned_as; /* whose variables it takes, for want of published ones; else NULL */
	bool stands_in;	      /* it runs that GPU's recipes as they are */
	struct {
		const char *name; /* NULL in an unused entry */
		const char *value;
	} variables[2];
};

/* NULL for NULL or any other GPU. */
const struct gpu *gpu_find(const char *name);

/* Whether a site's name for a GPU type, such as nvidia_h100_80gb_hbm3, means the GPU `name`. */
bool gpu_type_is(const char *type, const char *name);

/* The GPU that such a name means, or NULL. */
const struct gpu *gpu_of_type(const char *type);

/* Whether `gpu`, which may be NULL, runs the recipes of the GPU `name` without being one. */
bool gpu_stands_in(const struct gpu *gpu, const char *name);

#endif
