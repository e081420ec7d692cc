/* How a trainer's paths relate to this machine's, and what may happen to them before it starts. */
#ifndef SMOE_FILES_FILE_CONTEXT_H
#define SMOE_FILES_FILE_CONTEXT_H

#include "core/base/variables.h"
#include "query/query.h"

enum container_kind {
	CONTAINER_NONE,
	CONTAINER_OPEN,	 /* its runner or the site may mount anything, as Apptainer's sites do */
	CONTAINER_CLOSED /* as a rule it has only the mounts that the job gives it */
};

/* What the job's script does before it starts the trainer. Its paths are absolute. */
struct prior_work {
	struct words changed;	/* the files that it writes, removes or links */
	struct words made;	/* the directories */
	struct words programs;	/* those that were not run, and so may write anything */
	struct words arguments; /* theirs */
};

struct file_context {
	const char *directory; /* where relative paths start; NULL if that is not known */
	const char *script;    /* the trainer's own file; may be NULL */
	const char *home;      /* may be NULL */
	bool may_be_far;       /* from the cluster, so a missing path proves nothing */

	enum container_kind container;
	const char *image;  /* absolute if it is a file; may be NULL */
	const char *mounts; /* SOURCE:TARGET, with commas between; may be NULL */
	const char *container_doubt;
	bool has_workdir; /* a container without one may start in any directory */

	const char *checkpoint; /* a directory that is checked by itself; NULL for the run's own */
	struct prior_work prior;
	const struct variables *options; /* sbatch's; NULL if they are not known */
	const struct query *slurm;	 /* NULL if there is none to ask */
	bool *has_stalled; /* remembers that, so that it is waited for once; may be NULL */
};

/* The file that Python is to run, or NULL. With `by_torchrun` the words start with its operands. */
const char *words_python_script(const struct words *words, bool by_torchrun);

/* Whether a command, or srun with these options, may give its trainer other files than ours. */
bool words_may_hide_files(const struct words *words);

/* The path on the host that one of the mounts puts at `path`; NULL if none does. */
const char *mounts_follow(struct arena *arena, const char *mounts, const char *path);

/* Whether `path` is `directory`, or lies in it. */
bool path_is_under(const char *path, const char *directory);

/* The one of /tmp and its like that has the path, of which each node has its own; else NULL. */
const char *path_local_directory(const char *path);

#endif
