/* The single changes that a fix is built from: the values worth trying for each knob. */
#ifndef SMOE_MOVES_H
#define SMOE_MOVES_H

#include "core/plan/plan.h"
#include "core/rules/rule.h"

#define MOST_SETTINGS_IN_A_MOVE 4

struct setting {
	enum key_id id;
	struct value value;
};

struct move {
	enum knob knob;
	long gpus; /* the new world size, or 0 to keep it */
	struct setting settings[MOST_SETTINGS_IN_A_MOVE];
	size_t count;
	double distance; /* how large a change it is, as a ratio: at least 1 */
};

struct moves {
	struct move *items;
	size_t count;
};

/* The moves of one knob that might satisfy `rule`. `per_node` is a full node's GPUs, or 0. */
struct moves moves_for(struct arena *arena, const struct plan *plan, const struct rule *rule,
		       enum knob knob, long per_node);

#endif
