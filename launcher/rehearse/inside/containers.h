/* Running a command as in a container. The image counts as empty, but its mounts are followed. */
#ifndef SMOE_REHEARSE_CONTAINERS_H
#define SMOE_REHEARSE_CONTAINERS_H

#include "core/base/variables.h"
#include "core/command/wrapper.h"
#include "launcher/rehearse/inside/stand_in.h"

struct container {
	const char *image; /* this and the next may be NULL */
	const char *workdir;
	struct variables mounts; /* the source of each target */
	struct words variables;	 /* NAME=VALUE */
	struct words all_mounts; /* SOURCE:TARGET, even where the two are the same */
	bool is_closed;		 /* as in CONTAINER_CLOSED */
	bool makes_sources;	 /* a source that does not exist is a new directory, or a volume */
};

/* `list` has commas between its mounts, each SOURCE[:TARGET[:FLAGS]]. It may be NULL. */
void container_add_mounts(struct arena *arena, struct container *container, const char *list);

/* For a later command that names the container. One that was never kept is recalled as empty. */
void container_keep(struct arena *arena, const char *name, const struct container *container);
struct container container_recall(struct arena *arena, const char *name);

/* What this process starts runs in the container. mounts_remove() undoes what others can see. */
void container_enter(struct arena *arena, const struct container *container);

/* The stand-in for Apptainer, Docker, enroot and the like. */
int container_run(struct stand_in *self, const struct wrapped *runner);

#endif
