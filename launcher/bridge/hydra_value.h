/* The value of an override, in Hydra's grammar. */
#ifndef SMOE_BRIDGE_HYDRA_VALUE_H
#define SMOE_BRIDGE_HYDRA_VALUE_H

#include "core/base/variables.h"

struct hydra_value {
	const char *text; /* as fields.h writes it, with a $ if it is unknown; NULL for a dict */
	struct variables dict; /* its entries, written likewise */
	const char *problem;   /* why Hydra refuses it, and the way out; else NULL */
};

struct hydra_value hydra_value_parse(struct arena *arena, const char *text);

#endif
