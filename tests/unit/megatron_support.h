/* What the tests of Megatron-LM's configurations share. */
#ifndef SMOE_MEGATRON_SUPPORT_H
#define SMOE_MEGATRON_SUPPORT_H

#include "core/megatron/config.h"
#include "tests/unit/support.h"

#define TP "  --tensor-model-parallel-size: "
#define PP "  --pipeline-model-parallel-size: "
#define VPP "  --num-virtual-stages-per-pipeline-rank: "
#define CP "  --context-parallel-size: "
#define EP "  --expert-model-parallel-size: "
#define ARGS "MODEL_ARGS:\n"

static inline bool config_try(const char *yaml, const char *const *environment,
			      struct config *config, struct error *error)
{
	struct source source;

	return source_parse(arena, "t.yaml", yaml, strlen(yaml), &source, error) &&
	       config_from_source(arena, &source, environment, config, error);
}

static inline struct config config_of(const char *yaml)
{
	struct config config = { 0 };
	struct error error;

	if (!config_try(yaml, NULL, &config, &error))
		fail_msg("%s", error.message);
	return config;
}

static inline struct recipe *recipe_of(const char *yaml)
{
	return config_of(yaml).runs[0].imported.flags.recipe;
}

#endif
