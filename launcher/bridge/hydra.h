/* Overrides of a configuration, from Hydra's KEY=VALUE words and from a YAML file. */
#ifndef SMOE_BRIDGE_HYDRA_H
#define SMOE_BRIDGE_HYDRA_H

#include "core/base/document.h"
#include "launcher/bridge/config.h"

/* The key of [+|++|~]KEY=VALUE. */
const char *hydra_key(struct arena *arena, const char *word);

void hydra_apply(struct bridge_config *config, const char *word);

/* For an option that stands for an override. `word` is the option, as it is written. */
void hydra_assign(struct bridge_config *config, const char *key, const char *value,
		  const char *word);

/* Bridge merges a file less strictly: it passes over a key that the recipe lacks. */
void hydra_merge(struct bridge_config *config, const struct node *file);

/* Whether the key is about data, checkpoints, logging or the schedule, on which no size depends. */
bool hydra_key_is_the_jobs(const char *key);

#endif
