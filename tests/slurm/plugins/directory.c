/*
 * Preloaded into slurmctld, this is a directory server that has put every user into the group
 * `lab`. The file $DIRECTORY_STATE holds its state: h hangs until that changes, d is down, and u
 * has lost its users. Only the controller module's look-ups see it.
 */
#include <dlfcn.h>
#include <errno.h>
#include <grp.h>
#include <pwd.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define EXPORTED __attribute__((visibility("default")))
#define STATE state_for(__builtin_return_address(0))
#define LAB_GID 4242424
#define NOT_OURS 0

static int read_state(void)
{
	const char *path = getenv("DIRECTORY_STATE");
	FILE *file = path ? fopen(path, "r") : NULL;
	int state = file ? fgetc(file) : EOF;

	if (file)
		fclose(file);
	return state;
}

static int state_for(const void *address)
{
	Dl_info caller;

	if (!dladdr(address, &caller) || !strstr(caller.dli_fname, "controller.so"))
		return NOT_OURS;
	while (read_state() == 'h')
		usleep(20000);
	return read_state();
}

static int find_lab(struct group *group, struct group **result)
{
	static char name[] = "lab";

	*group = (struct group){ .gr_name = name, .gr_gid = LAB_GID };
	*result = group;
	return 0;
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): glibc's are reserved names */
EXPORTED int getpwuid_r(uid_t uid, struct passwd *entry, char *buffer, size_t size,
			struct passwd **result)
{
	__typeof__(getpwuid_r) *real = NULL;

	*(void **)&real = dlsym(RTLD_NEXT, "getpwuid_r");
	*result = NULL;
	return STATE == 'u' ? 0 : real(uid, entry, buffer, size, result);
}

/* As glibc's does, it hides that a source is down. */
EXPORTED int getgrouplist(const char *user, gid_t group, gid_t *groups, int *count)
{
	__typeof__(getgrouplist) *real = NULL;
	int state = STATE;

	*(void **)&real = dlsym(RTLD_NEXT, "getgrouplist");
	if (real(user, group, groups, count) < 0)
		return -1;
	if (state != NOT_OURS && state != 'd')
		groups[(*count)++] = LAB_GID;
	return *count;
}

EXPORTED int getgrgid_r(gid_t gid, struct group *group, char *buffer, size_t size,
			struct group **result)
{
	__typeof__(getgrgid_r) *real = NULL;

	*(void **)&real = dlsym(RTLD_NEXT, "getgrgid_r");
	return gid == LAB_GID ? find_lab(group, result) : real(gid, group, buffer, size, result);
}

EXPORTED int getgrnam_r(const char *name, struct group *group, char *buffer, size_t size,
			struct group **result)
{
	__typeof__(getgrnam_r) *real = NULL;

	*(void **)&real = dlsym(RTLD_NEXT, "getgrnam_r");
	if (strcmp(name, "lab") != 0)
		return real(name, group, buffer, size, result);
	*result = NULL;
	return STATE == 'd' ? EIO : find_lab(group, result);
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
