/* A Megatron-LM test configuration for fewer GPUs, with the same model and the same batch. */
#ifndef SMOE_SHRINK_H
#define SMOE_SHRINK_H

#include "launcher/shrink/changes.h"

enum shrink_outcome {
	SHRINK_COPY,
	SHRINK_ADAPTATION,
	SHRINK_IMPOSSIBLE,
	SHRINK_OUTCOME_COUNT
};

extern const char *const shrink_outcome_names[SHRINK_OUTCOME_COUNT];

struct shrink_target {
	long gpus;
	const char *gpu;    /* for the memory floor; may be NULL */
	struct words skips; /* rules that do not count */
};

struct shrunk {
	enum shrink_outcome outcome;
	const char *reason; /* what fits, or what does not; printable, on one line */
	struct changes changes;
	struct config config; /* the result; the original unless it is an adaptation */
};

/*
 * Lowers PP, and EP only as far as that is not enough, until every run passes. False if the
 * configuration has a value that cannot be read, or cannot be rewritten in place.
 */
bool shrink_config(struct arena *arena, const struct config *config,
		   const struct shrink_target *target, struct shrunk *shrunk, struct error *error);

#endif
