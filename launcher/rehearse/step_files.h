/* The checkpoint of a step that is about to start. It may have changed while the job waited. */
#ifndef SMOE_REHEARSE_STEP_FILES_H
#define SMOE_REHEARSE_STEP_FILES_H

#include "core/base/install.h"
#include "core/recipe/recipe.h"
#include "launcher/rehearse/script.h"

/* The script's arguments are srun's. Without `may_rehearse`, only a plain command is checked. */
struct findings step_files_judge(struct arena *arena, const struct install *install,
				 struct script *script, const struct recipe *recipe,
				 bool may_rehearse);

#endif
