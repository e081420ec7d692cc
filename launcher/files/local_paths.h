/* Caches and checkpoints on a disk of which each node has its own. This opens no file. */
#ifndef SMOE_FILES_LOCAL_PATHS_H
#define SMOE_FILES_LOCAL_PATHS_H

#include "core/rules/rule.h"
#include "core/base/variables.h"

/* Each names a directory that every node must see. Ends with NULL. */
extern const char *const shared_path_variables[];

struct local_paths {
	const struct words *command;
	const struct variables *variables;
	const char *mounts;    /* as in struct file_context */
	const char *directory; /* the job's, which every node must see anyway */
	long nodes;
};

void local_paths_judge(const struct local_paths *trainer, struct findings *findings);

#endif
