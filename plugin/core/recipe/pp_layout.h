/* Megatron's pipeline layout strings: E embedding, t decoder layer, m MTP layer, L loss. */
#ifndef SMOE_PP_LAYOUT_H
#define SMOE_PP_LAYOUT_H

#include <stdbool.h>

#include "core/base/arena.h"

struct pp_layout {
	const char *problem; /* why it does not parse; if set, nothing else is */
	const char *symbols; /* expanded, with the bars */
	long stages;
	long embeddings;
	long decoders;
	long mtps;
	long losses;
	char first; /* ignoring bars; NUL if there is no symbol */
	char last;
	long first_mtp_stage;
	long last_mtp_stage;
	bool decoder_after_mtp;
};

/* Never NULL: a malformed string is a finding, not unreadable input. */
const struct pp_layout *pp_layout_parse(struct arena *arena, const char *text);

#endif
