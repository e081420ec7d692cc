#include "launcher/save.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/base/file.h"
#include "core/base/text.h"

static bool cannot_write(const char *path, struct error *error)
{
	return error_set(error, "cannot write %s: %s", path, strerror(errno));
}

static bool fill(int descriptor, const char *bytes, size_t length, mode_t mode)
{
	while (length) {
		ssize_t written = write(descriptor, bytes, length);

		if (written < 0)
			return false;
		bytes += written;
		length -= (size_t)written;
	}
	return fchmod(descriptor, mode) == 0 && fsync(descriptor) == 0;
}

/* Writes a file beside `path`, and gives it that name with `publish`. */
static bool save(struct arena *arena, const char *path, const char *bytes, size_t length,
		 mode_t mode, int (*publish)(const char *, const char *), struct error *error)
{
	char *draft = arena_strdup(arena, path_beside(arena, path, ".smoe-XXXXXX"));
	int descriptor = mkstemp(draft);

	if (descriptor < 0)
		return cannot_write(path, error);
	bool ok = (fill(descriptor, bytes, length, mode) && publish(draft, path) == 0) ||
		  cannot_write(path, error);
	close(descriptor);
	unlink(draft);
	return ok;
}

bool save_new(struct arena *arena, const char *path, const char *bytes, size_t length,
	      struct error *error)
{
	mode_t mask = umask(0);

	umask(mask);
	if (mkdir(path_directory(arena, path), ACCESSPERMS) != 0 && errno != EEXIST)
		return cannot_write(path, error);
	/* Unlike rename(), link() never replaces; and unlike RENAME_NOREPLACE it works on NFS. */
	return save(arena, path, bytes, length, DEFFILEMODE & ~mask, link, error);
}

bool save_over(struct arena *arena, const char *path, const char *bytes, size_t length,
	       struct error *error)
{
	char target[PATH_MAX];
	struct stat status;

	if (!realpath(path, target) || stat(target, &status) != 0 || access(target, W_OK) != 0)
		return cannot_write(path, error);
	return save(arena, target, bytes, length, status.st_mode & ACCESSPERMS, rename, error);
}
