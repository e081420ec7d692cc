/*
 * Does to a task what pyxis does, as far as smoe can tell: in task_init it copies an image's
 * variables over the job's and enters a mount namespace without the host's files. Each argument in
 * plugstack.conf is NAME=VALUE, or a path to hide. It acts on steps that set IN_CONTAINER.
 */
#include <sched.h>
#include <stdio.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/stat.h>

#pragma GCC visibility push(default)
#include <slurm/spank.h>

SPANK_PLUGIN(container, 1)
#pragma GCC visibility pop

static int hide(const char *path)
{
	struct stat status;

	if (stat(path, &status) != 0)
		return -1;
	return S_ISDIR(status.st_mode) ? mount("tmpfs", path, "tmpfs", 0, NULL)
				       : mount("/dev/null", path, NULL, MS_BIND, NULL);
}

static int overwrite(spank_t spank, const char *assignment)
{
	int length = (int)strcspn(assignment, "=");
	char name[128];

	snprintf(name, sizeof(name), "%.*s", length, assignment);
	return spank_setenv(spank, name, assignment + length + 1, 1) == ESPANK_SUCCESS ? 0 : -1;
}

/* It takes pyxis's option, and does nothing with it. */
int slurm_spank_init(spank_t spank, __attribute__((unused)) int argc,
		     __attribute__((unused)) char **argv)
{
	static char name[] = "container-image";
	static struct spank_option option = {
		.name = name, .arginfo = name, .usage = name, .has_arg = 1
	};

	return spank_option_register(spank, &option) == ESPANK_SUCCESS ? 0 : -1;
}

int slurm_spank_task_init(spank_t spank, int argc, char **argv)
{
	char wanted[8];

	if (spank_getenv(spank, "IN_CONTAINER", wanted, sizeof(wanted)) != ESPANK_SUCCESS)
		return 0;
	if (unshare(CLONE_NEWNS) != 0 || mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL) != 0) {
		slurm_error("container: cannot make a mount namespace");
		return -1;
	}
	for (int i = 0; i < argc; i++)
		if ((strchr(argv[i], '=') ? overwrite(spank, argv[i]) : hide(argv[i])) != 0)
			return -1;
	return 0;
}
