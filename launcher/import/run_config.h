/* The run_config.yaml that Megatron-Bridge saves beside each checkpoint. */
#ifndef SMOE_RUN_CONFIG_H
#define SMOE_RUN_CONFIG_H

#include "core/base/document.h"
#include "core/base/variables.h"

bool run_config_recognised(const struct node *root);

/* As settings.h takes them. Fails for a model that those cannot describe. */
bool run_config_read_settings(struct arena *arena, const struct node *root,
			      struct variables *settings, struct error *error);

#endif
