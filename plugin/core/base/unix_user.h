/* What this machine's name service says about a user. Each call may have to ask a server. */
#ifndef SMOE_UNIX_USER_H
#define SMOE_UNIX_USER_H

#include <sys/types.h>

#include "core/base/words.h"

/* NULL if there is no such user. */
const char *unix_user_name(struct arena *arena, uid_t uid);

/* The names of all of the user's groups; none if there is no such user, or `user` is NULL. */
struct words unix_user_groups(struct arena *arena, const char *user);

#endif
