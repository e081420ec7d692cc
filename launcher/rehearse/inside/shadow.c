#include "launcher/rehearse/inside/shadow.h"

#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/base/file.h"
#include "core/base/limits.h"
#include "launcher/rehearse/inside/events.h"

#define MAX_LINKS 40
#define MAX_ENTRIES 20000

/* Each change is made here and then moved into place, since the script goes on meanwhile. */
#define SPARE OWN "/spare"

/* Empty if it is no link. */
static const char *link_target(struct arena *arena, const char *path)
{
	char target[PATH_MAX];
	ssize_t length = readlink(path, target, sizeof(target));

	if (length <= 0)
		return "";
	return arena_strndup(arena, target, (size_t)length);
}

bool shadow_is_link(const char *path)
{
	char start[sizeof(HOST "/")] = "";

	return readlink(path, start, sizeof(start) - 1) > 0 && text_equal(start, HOST "/");
}

/* The user's own links are copied as they are, so that they too lead through memory. */
static void add_entry(struct arena *arena, const char *real, const char *name, bool may_be_link,
		      int directory)
{
	const char *entry = text_format(arena, "%s/%s", real, name);
	const char *target = "";

	if (may_be_link)
		target = link_target(arena, entry);
	if (!*target)
		target = entry;
	if (symlinkat(target, directory, name) != 0)
		return;
}

/* `wanted` is an entry that a listing may lack, as under an automounter. */
static void expand(struct arena *arena, const char *path, const char *wanted)
{
	const char *real = link_target(arena, path);
	struct stat status;

	if (!text_after(real, HOST "/") || stat(real, &status) != 0 || !S_ISDIR(status.st_mode) ||
	    mkdir(SPARE, 0755) != 0)
		return;
	int directory = open(SPARE, O_PATH | O_CLOEXEC);
	DIR *listing = opendir(real);
	long count = 0;

	for (struct dirent *entry; listing && count++ < MAX_ENTRIES && (entry = readdir(listing));)
		add_entry(arena, real, entry->d_name,
			  entry->d_type == DT_LNK || entry->d_type == DT_UNKNOWN, directory);
	if (count > MAX_ENTRIES)
		event_add("guessed", path);
	if (*wanted && lstat(text_format(arena, "%s/%s", real, wanted), &status) == 0)
		add_entry(arena, real, wanted, true, directory);
	if (listing)
		closedir(listing);
	close(directory);
	renameat2(AT_FDCWD, SPARE, AT_FDCWD, path, RENAME_EXCHANGE);
	unlink(SPARE);
}

void shadow_directory(struct arena *arena, const char *path)
{
	expand(arena, path, "");
}

static const char *take_name(struct arena *arena, const char **rest)
{
	const char *start = *rest + strspn(*rest, "/");
	size_t length = strcspn(start, "/");

	*rest = start + length + strspn(start + length, "/");
	return arena_strndup(arena, start, length);
}

const char *shadow_reach(struct arena *arena, const char *path, unsigned ways)
{
	static const char *const unshadowed[] = { "/proc", "/dev", HOST, NULL };
	const char *done = "";
	int links = 0;

	for (const char *rest = path; *rest;) {
		const char *name = take_name(arena, &rest);

		if (text_equal(name, "..") && *done)
			done = arena_strndup(arena, done, (size_t)(strrchr(done, '/') - done));
		if (!*name || text_equal(name, ".") || text_equal(name, ".."))
			continue;
		const char *next = text_format(arena, "%s/%s", done, name);
		if (is_one_of(next, unshadowed) || links > MAX_LINKS)
			return NULL;
		expand(arena, done, name);
		if (ways & SHADOW_CREATE)
			mkdir(done, 0755);
		const char *target = link_target(arena, next);
		if (!*target || text_after(target, HOST "/") ||
		    (!*rest && !(ways & SHADOW_FOLLOW))) {
			done = next;
			continue;
		}
		links++;
		rest = text_format(arena, "%s/%s", target, rest);
		if (*target == '/')
			done = "";
	}
	if (!*done)
		return "/";
	return done;
}

void shadow_file(const char *path, bool keeps_content)
{
	struct stat status;

	if (!shadow_is_link(path) || stat(path, &status) != 0 || S_ISDIR(status.st_mode))
		return;
	int copy = open(SPARE, O_WRONLY | O_CREAT | O_CLOEXEC, status.st_mode | S_IRUSR | S_IWUSR);
	/* A larger file is taken for a log that is only appended to, so its copy starts empty. */
	if (keeps_content && S_ISREG(status.st_mode) && status.st_size <= LIMIT_FILE_BYTES) {
		int real = open(path, O_RDONLY | O_CLOEXEC);

		sendfile(copy, real, NULL, LIMIT_FILE_BYTES);
		close(real);
	}
	close(copy);
	if (rename(SPARE, path) != 0)
		unlink(SPARE);
}

void shadow_replace(struct arena *arena, const char *path, const char *target)
{
	const char *reached = shadow_reach(arena, path, SHADOW_CREATE);

	if (reached && symlink(target, SPARE) == 0 && rename(SPARE, reached) != 0)
		unlink(SPARE);
}
