/* The values in a Hugging Face config.json, and those that follow from several of them. */
#ifndef SMOE_HUB_VALUES_H
#define SMOE_HUB_VALUES_H

#include "core/base/document.h"

struct hub_file {
	struct arena *arena;
	const struct node *text;  /* the language model's own map */
	const struct node *outer; /* the whole file, which may be the same */
};

struct hub_value {
	const char *text;	 /* NULL if there is none */
	const struct node *node; /* that it was read from; NULL if it was worked out */
};

/* The first value among the alternatives of a source, as hub_types.def explains them. */
struct hub_value hub_value_of(const struct hub_file *file, const char *source);

#endif
