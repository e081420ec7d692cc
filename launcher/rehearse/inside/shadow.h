/*
 * The sandbox's tree of files, in which everything can be read and writes go to memory.
 *
 * The root is in memory and starts as a link for each real directory: /home -> /.host/home. Before
 * a write to /home/u/log, each link on the way becomes a directory of such links, and the file a
 * copy. An overlay mount would not do: without privileges it cannot copy a directory that another
 * user or group owns, such as a project's.
 */
#ifndef SMOE_REHEARSE_SHADOW_H
#define SMOE_REHEARSE_SHADOW_H

#include <stdbool.h>

#include "core/base/arena.h"

enum shadow_way {
	SHADOW_FOLLOW = 1 << 0, /* a last part that is a symbolic link of the user's */
	SHADOW_CREATE = 1 << 1	/* the directories on the way that do not exist */
};

/*
 * Brings the directories that lead to an absolute path into memory, and returns the path without
 * the user's links. NULL if it leads into /proc, /dev or the real root.
 */
const char *shadow_reach(struct arena *arena, const char *path, unsigned ways);

/* Whether the path is one of our links to something real. */
bool shadow_is_link(const char *path);

/* Each takes a result of shadow_reach(), and does nothing unless that is such a link. */
void shadow_directory(struct arena *arena, const char *path);
void shadow_file(const char *path, bool keeps_content);

/* Puts a link to `target` at `path`, whatever was there. */
void shadow_replace(struct arena *arena, const char *path, const char *target);

#endif
