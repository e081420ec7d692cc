/*
 * The layer pattern of a hybrid model: M Mamba, G gated delta net, * attention, + MLA, D sparse
 * attention, - MLP, E MoE. Bars split the pipeline, and each /part is one MTP depth.
 */
#ifndef SMOE_HYBRID_H
#define SMOE_HYBRID_H

#include <stdbool.h>

#include "core/base/arena.h"

struct hybrid {
	const char *main; /* before the first slash, with the bars */
	const char *mtp;  /* the first MTP part, or "" */
	long layers;
	long segments;
	long mtp_depths;
	char stray; /* the first character that is no symbol, or NUL */
	bool main_has_stray;
	bool mixed_attention;
	bool unequal_mtp;
};

/* Never NULL: a malformed pattern is a finding, not unreadable input. */
const struct hybrid *hybrid_parse(struct arena *arena, const char *pattern);

bool hybrid_has(const struct hybrid *hybrid, char symbol);

#endif
