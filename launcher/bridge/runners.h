/* What each of Bridge's two runners does with its arguments, up to the start of training. */
#ifndef SMOE_BRIDGE_RUNNERS_H
#define SMOE_BRIDGE_RUNNERS_H

#include "core/base/document.h"
#include "launcher/bridge/options.h"

/* scripts/training/run_recipe.py. A user's own script may also have a `file` of overrides. */
void recipe_runner_follow(struct bridge_config *config, const struct bridge_options *options,
			  const struct node *file);

/* scripts/performance/run_script.py. */
void perf_runner_follow(struct bridge_config *config, const struct bridge_options *options);

/* Its option that would win over KEY=VALUE, and can say the same; else NULL. */
const char *perf_runner_option(const char *key, const char *value);

/* What the two have in common, from here on. */

/* A benchmark keeps its samples per replica. `base` is the recipe as it was loaded. */
void runner_scale_batch(struct bridge_config *config, const struct bridge_config *base, long gpus);

/* Takes the layout that the recipe lists for its present PP and VPP. False if it lists none. */
bool runner_rebuild_layout(struct bridge_config *config);

/* For --deterministic. */
void runner_make_deterministic(struct bridge_config *config);

#endif
