/*
 * One of a job's paths on this machine. This is the one place that decides whether what is here,
 * or is not, says anything about the job.
 */
#ifndef SMOE_FILES_SPOT_H
#define SMOE_FILES_SPOT_H

#include "launcher/files/reading.h"

struct spot {
	const char *name;     /* of its flag */
	const char *written;  /* as the job gives it */
	const char *here;     /* absolute */
	bool may_be_in_image; /* no mount of the job's leads to it */
};

/* As the trainer sees it. False if it cannot be looked at, which has then been said. */
bool spot_find(const struct reading *reading, const char *name, const char *written,
	       struct spot *spot);

/* The same for a path that is opened outside any container. */
bool spot_find_outside(const struct reading *reading, const char *name, const char *written,
		       struct spot *spot);

/* "--load ckpt". */
const char *spot_title(struct arena *arena, const struct spot *spot);

/*
 * For a check of `file`, which is the spot's own or lies in it: the reading, with the doubts about
 * what happens to that file until the trainer starts.
 */
struct reading spot_trust(struct reading reading, const struct spot *spot, const char *file);

/*
 * Whether the job will lack `file`, as this machine does. If that is not known, says so. If it is
 * only likely, the reading has the doubt.
 */
bool spot_is_lacking(struct reading *reading, const struct spot *spot, const char *file);

/* "; did you mean X?" for a spot that does not exist, or "". Its files end with `suffix`. */
const char *spot_suggest(struct arena *arena, const struct spot *spot, const char *suffix);

/* Whether the spot with that suffix exists, and can be read. If not, raises what is due. */
bool spot_is_readable(struct reading reading, const struct spot *spot, const char *suffix);

/* Whether the script makes it as a directory, or one in it. */
bool spot_is_made(const struct reading *reading, const struct spot *spot);

/* Why this user can neither write in the directory nor make it; NULL if they can, or may. */
const char *path_why_unwritable(struct arena *arena, const char *directory);

/* What a clone without Git LFS has in place of a large file. */
bool file_is_lfs_pointer(const char *path);
#define LFS_PROBLEM "is only a Git LFS pointer; run `git lfs pull` there"

/* Without links, as far as it exists. */
const char *path_settled(struct arena *arena, const char *path);

#endif
