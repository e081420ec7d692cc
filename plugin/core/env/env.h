/* The tuned environment: derived from the plan, then overlaid by everyone with a say. */
#ifndef SMOE_ENV_H
#define SMOE_ENV_H

#include "core/plan/plan.h"
#include "core/site/site.h"

/* The variables that more than one file names. */
#define CONNECTIONS "CUDA_DEVICE_MAX_CONNECTIONS"
#define ALLOCATOR "PYTORCH_CUDA_ALLOC_CONF"
#define ALLOCATOR_NEWER "PYTORCH_ALLOC_CONF"
#define GRAPH_REGISTER "NCCL_GRAPH_REGISTER"
#define OFFLOAD_V1 "NVTE_CPU_OFFLOAD_V1"
#define HYBRIDEP_RANKS "NUM_OF_HYBRID_EP_RANKS_PER_NVLINK_DOMAIN"

/* Weakest first. */
enum env_source {
	FROM_DERIVED,
	FROM_RECIPE,
	FROM_SITE,
	FROM_USER,
	FROM_OVERRIDE,
	FROM_LOCKED,
	ENV_SOURCE_COUNT
};

extern const char *const env_source_names[ENV_SOURCE_COUNT];

struct env_variable {
	const char *name;
	const char *value; /* NULL: the task must not have it */
	enum env_source source;
	const char *tuned;     /* what the recipe alone gives; may be NULL */
	const char *displaced; /* a value that the user's replaced, or the user's that a lock did */
};

/* Sorted by name. Holds none of the user's variables that the recipe has nothing to do with. */
struct env {
	struct env_variable *items;
	size_t count;
};

/* `environment` is the user's, and may be NULL. What smoe set in it earlier is seen through. */
struct env env_resolve(struct arena *arena, const struct plan *plan, const struct site *site,
		       const struct partition *partition, const char *const *environment);

const struct env_variable *env_find(const struct env *env, const char *name);
const char *env_value(const struct env *env, const char *name);

/* derive.c */
struct variables env_derive(struct arena *arena, const struct plan *plan);
const char *env_connections(const struct plan *plan); /* NULL if the GPU is unknown */
extern const struct variable env_determinism_set[];   /* ends with a row without a name */

#endif
