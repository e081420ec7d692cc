/* Finds the config.json of the model that a command names, in a directory or in a hub's cache. */
#ifndef SMOE_MODEL_PATH_H
#define SMOE_MODEL_PATH_H

#include "core/base/words.h"

struct model_name {
	const char *flag; /* as it is written; NULL if the command names no model */
	const char *name; /* a directory, or OWNER/NAME */
	const char *revision;
	const char *use_hf; /* the value of ms-swift's --use_hf */
	bool by_swift;
};

struct model_name model_name_in(struct arena *arena, const struct words *command);

/* NULL if there is no such file. `directory` may be NULL if it is not known. */
const char *model_path_find(struct arena *arena, const struct model_name *model,
			    const char *directory, const char *const *environment);

#endif
