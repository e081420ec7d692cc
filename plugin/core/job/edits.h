/* The single changes that the search builds layouts from: the values worth trying for each knob. */
#ifndef SMOE_EDITS_H
#define SMOE_EDITS_H

#include "core/plan/plan.h"
#include "core/rules/rule.h"

#define MAX_EDIT_SETTINGS 4
_Static_assert(MAX_CURE_SETTINGS <= MAX_EDIT_SETTINGS, "a cure is one edit");

struct setting {
	enum key_id id;
	struct value value;
};

struct edit {
	enum knob knob;
	long gpus; /* the new world size, or 0 to keep it */
	struct setting settings[MAX_EDIT_SETTINGS];
	size_t count;
	double distance; /* how large a change it is, as a ratio: at least 1 */
};

struct edits {
	struct edit *items;
	size_t count;
};

/* The edits of one knob that might satisfy `rule`. `per_node` is a full node's GPUs, or 0. */
struct edits edits_for(struct arena *arena, const struct plan *plan, const struct rule *rule,
		       enum knob knob, long per_node);

#endif
