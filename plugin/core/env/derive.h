/* The variables that a plan calls for by itself, before anyone's own values are laid over them. */
#ifndef SMOE_DERIVE_H
#define SMOE_DERIVE_H

#include "core/plan/features.h"

/* The variables that more than one file names. */
#define CONNECTIONS "CUDA_DEVICE_MAX_CONNECTIONS"
#define ALLOC_CONF "PYTORCH_CUDA_ALLOC_CONF"
#define ALLOC_CONF_NEWER "PYTORCH_ALLOC_CONF"
#define GRAPH_REGISTER "NCCL_GRAPH_REGISTER"
#define OFFLOAD_V1 "NVTE_CPU_OFFLOAD_V1"
#define PULL_PUSH "NCCL_EP_HT_EM_PULL_PUSH"
#define HYBRIDEP_RANKS "NUM_OF_HYBRID_EP_RANKS_PER_NVLINK_DOMAIN"

/* The variables that tell a task its rank and its master. Ends with NULL. */
extern const char *const rank_variable_names[];

struct derived {
	const char *name;
	const char *value;
	long (*count)(const struct plan *plan); /* in place of a value; 0 sets nothing */
	unsigned when;				/* the plan has all of these features, */
	unsigned unless;			/* and none of these */
	bool needed; /* by the flags, or one of the three that every MoE job is advised to set */
};

/* A later row for the same variable wins. The last row has no name. */
extern const struct derived derived_variables[];

struct variables env_derive(struct arena *arena, const struct plan *plan);

/* Only the rows that are `needed`. */
struct variables env_needed(struct arena *arena, const struct plan *plan);

/* What must change for a trainer whose `own` command departs from the plan. NULL drops one. */
struct variables env_retune(struct arena *arena, const struct plan *planned,
			    const struct plan *own);

/* The tuned variables that would break a program with these words. */
struct words env_harmful_to(struct arena *arena, const struct words *command);

/* The number of CUDA work queues; 0 if the GPU is unknown. */
long env_connections(const struct plan *plan);

/* The most ranks of an expert group that always share an NVLink domain and divide the group. */
long env_hybridep_ranks(const struct plan *plan);

#endif
