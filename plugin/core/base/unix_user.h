/* What this machine's name service says about a user. Each call may have to ask a server. */
#ifndef SMOE_UNIX_USER_H
#define SMOE_UNIX_USER_H

#include <sys/types.h>

#include "core/base/words.h"

/* NULL if there is no such user. */
const char *unix_user_name(struct arena *arena, uid_t uid);

/* The names of all of the user's groups, or as many as can be found. `user` may be NULL. */
struct words unix_user_groups(struct arena *arena, const char *user);

/*
 * The same for a thread that has no arena. Each returns 0 or an errno, which is ESRCH for an
 * unknown user. The caller frees the result. In a list of groups, each name ends with a newline.
 */
int unix_user_find_name(uid_t uid, char **name);
int unix_user_find_groups(const char *user, char **groups);

/* 0 if the name service can say whether the group exists, else an errno. */
int unix_user_probe_group(const char *group);

#endif
