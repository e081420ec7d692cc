/* The run_config.yaml that Megatron-Bridge saves beside each checkpoint. */
#ifndef SMOE_RUN_CONFIG_H
#define SMOE_RUN_CONFIG_H

#include "core/base/document.h"
#include "core/run/resolved.h"

struct run_config {
	const struct resolved *resolved; /* to judge it as Bridge would */
	struct variables settings;	 /* as settings.h takes them, to make a recipe of it */
	const char *problem;		 /* why those do not describe its model; may be NULL */
};

bool run_config_recognised(const struct node *root);

bool run_config_read(struct arena *arena, const struct node *root, struct run_config *config,
		     struct error *error);

#endif
