/* What the tests of Megatron-LM's configurations share. */
#ifndef SMOE_MEGATRON_SUPPORT_H
#define SMOE_MEGATRON_SUPPORT_H

#include "launcher/import/config.h"
#include "tests/unit/support.h"

#define TP "  --tensor-model-parallel-size: "
#define PP "  --pipeline-model-parallel-size: "
#define VPP "  --num-virtual-stages-per-pipeline-rank: "
#define CP "  --context-parallel-size: "
#define EP "  --expert-model-parallel-size: "
#define ARGS "MODEL_ARGS:\n"

/* Reads the text as the file t.yaml. */
bool config_try(const char *yaml, const char *const *environment, struct config *config,
		struct error *error);

/* The same without an environment, failing the test on an error; and its first run's recipe. */
struct config config_of(const char *yaml);
struct recipe *recipe_of(const char *yaml);

#endif
