#include "core/base/unix_user.h"

#include <errno.h>
#include <grp.h>
#include <pwd.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MAX_GROUPS 65536 /* Linux's limit */

/* Room for one look-up. Only the pages that it uses cost memory. */
struct room {
	gid_t ids[MAX_GROUPS];
	char entry[16L << 20]; /* a group's lists every member */
};

int unix_user_find_name(uid_t uid, char **name)
{
	struct room *room = malloc(sizeof(*room));
	struct passwd entry;
	struct passwd *found = NULL;

	if (!room)
		return ENOMEM;
	int failure = getpwuid_r(uid, &entry, room->entry, sizeof(room->entry), &found);
	if (found) {
		*name = strdup(found->pw_name);
		failure = 0;
		if (!*name)
			failure = ENOMEM;
	} else if (!failure) {
		failure = ESRCH;
	}
	free(room);
	return failure;
}

static int write_groups(FILE *list, const char *user, struct room *room)
{
	struct passwd entry;
	struct passwd *found = NULL;
	int count = MAX_GROUPS;
	int failure = getpwnam_r(user, &entry, room->entry, sizeof(room->entry), &found);

	if (!found && failure)
		return failure;
	if (!found)
		return ESRCH;
	if (getgrouplist(user, entry.pw_gid, room->ids, &count) < 0)
		return ERANGE;
	for (int i = 0; i < count && !failure; i++) {
		struct group group;
		struct group *named = NULL;

		failure =
			getgrgid_r(room->ids[i], &group, room->entry, sizeof(room->entry), &named);
		if (named && fprintf(list, "%s\n", named->gr_name) < 0)
			failure = ENOMEM;
	}
	return failure;
}

int unix_user_find_groups(const char *user, char **groups)
{
	struct room *room = malloc(sizeof(*room));
	size_t length = 0;
	FILE *list = open_memstream(groups, &length);
	int failure = ENOMEM;

	if (room && list)
		failure = write_groups(list, user, room);

	if (list && fclose(list) != 0)
		failure = ENOMEM;
	free(room);
	return failure;
}

int unix_user_probe_group(const char *group)
{
	struct room *room = malloc(sizeof(*room));
	struct group entry;
	struct group *found = NULL;

	if (!room)
		return ENOMEM;
	int failure = getgrnam_r(group, &entry, room->entry, sizeof(room->entry), &found);
	free(room);
	return failure;
}

const char *unix_user_name(struct arena *arena, uid_t uid)
{
	char *found = NULL;
	const char *name = NULL;

	if (unix_user_find_name(uid, &found) == 0)
		name = arena_strdup(arena, found);

	free(found);
	return name;
}

struct words unix_user_groups(struct arena *arena, const char *user)
{
	char *found = NULL;

	if (user)
		unix_user_find_groups(user, &found);
	struct words names = words_split(arena, found, "\n");
	free(found);
	return names;
}
