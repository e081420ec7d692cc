/* Telling apart the files that users bring, and reading each that is not a recipe. */
#ifndef SMOE_BROUGHT_H
#define SMOE_BROUGHT_H

#include "launcher/import/import.h"

enum brought_kind {
	BROUGHT_RECIPE, /* or a YAML file that was most likely meant as one; nothing is read */
	BROUGHT_CONFIG, /* of a Megatron-LM test, or of ModelZoo */
	BROUGHT_MODEL,
	BROUGHT_LOG, /* or a checkpoint of Megatron-LM's, which has the same settings */
	BROUGHT_RUN_CONFIG
};

struct brought {
	enum brought_kind kind;
	struct imported imported;
	long gpus_per_node; /* if the file fixes how many ranks start on each node; else 0 */
	const struct resolved *resolved; /* of a run_config.yaml; else NULL */
};

/* `environment` fills in a configuration's variables. Fails for a file of any other kind. */
bool brought_read(struct arena *arena, const char *path, const char *const *environment,
		  struct brought *brought, struct error *error);

/* For settings as settings.h takes them. `brought` must have its kind. */
void brought_from_settings(struct arena *arena, const char *path, const struct variables *settings,
			   struct brought *brought);

/* Whether it is a directory of checkpoints, or that of one step. */
bool brought_is_checkpoint(struct arena *arena, const char *path);

#endif
