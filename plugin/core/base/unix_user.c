#include "core/base/unix_user.h"

#include <errno.h>
#include <grp.h>
#include <pwd.h>

#include "core/base/number.h"

#define PASSWD_BYTES 65536
#define MAX_GROUP_BYTES (4L << 20) /* an entry lists every member */
#define MAX_GROUPS 4096

const char *unix_user_name(struct arena *arena, uid_t uid)
{
	struct passwd entry;
	struct passwd *found = NULL;

	getpwuid_r(uid, &entry, arena_alloc(arena, PASSWD_BYTES, 1), PASSWD_BYTES, &found);
	return found ? found->pw_name : NULL;
}

struct words unix_user_groups(struct arena *arena, const char *user)
{
	size_t size = PASSWD_BYTES;
	char *buffer = arena_alloc(arena, size, 1);
	gid_t *ids = arena_alloc(arena, MAX_GROUPS, sizeof(*ids));
	int count = MAX_GROUPS;
	struct words names = { 0 };
	struct passwd entry;
	struct passwd *found = NULL;

	if (!user || getpwnam_r(user, &entry, buffer, size, &found) != 0 || !found)
		return names;
	getgrouplist(user, entry.pw_gid, ids, &count);
	for (long i = 0; i < number_min(count, MAX_GROUPS); i++) {
		struct group group;
		struct group *known = NULL;

		while (getgrgid_r(ids[i], &group, buffer, size, &known) == ERANGE &&
		       size < MAX_GROUP_BYTES) {
			size *= 4;
			buffer = arena_alloc(arena, size, 1);
		}
		if (known)
			words_add(arena, &names, arena_strdup(arena, known->gr_name));
	}
	return names;
}
