/*
 * The model_config.yaml of Megatron-LM's functional tests, or a model's file in
 * Megatron-MoE-ModelZoo, each read as its own runner reads it.
 */
#ifndef SMOE_CONFIG_H
#define SMOE_CONFIG_H

#include "launcher/import/import.h"
#include "launcher/import/source.h"

#define CONFIG_FILE "model_config.yaml"
#define CONFIG_ENV "ENV_VARS"
#define CONFIG_ARGUMENTS "MODEL_ARGS"
#define CONFIG_MAX_RUNS 32

/* One start of the trainer: MODEL_ARGS, or MODEL_ARGS_2 and so on for a test that restarts. */
struct config_run {
	const char *name;
	const struct node *arguments;
	long gpus_per_node;	  /* if MODEL_ENV_VARS fixes it; else 0 */
	struct imported imported; /* its recipe has ENV_VARS as `env` */
};

struct config {
	struct source source;
	const char *const *environment;
	struct config_run *runs; /* MODEL_ARGS first */
	size_t count;
};

/* Whether a document is meant as a configuration rather than as a recipe. */
bool config_recognised(const struct node *root);

/*
 * `environment` gives the values of ${VAR}, and may be NULL. A value that smoe cannot take is no
 * error yet, since an override may replace it: see import_unsettled().
 */
bool config_from_source(struct arena *arena, const struct source *source,
			const char *const *environment, struct config *config, struct error *error);

#endif
