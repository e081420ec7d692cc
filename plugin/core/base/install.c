#include "core/base/install.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <limits.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/base/text.h"

static const struct install configured = {
	.data_dir = SMOE_DATA_DIR,
	.module_dir = SMOE_MODULE_DIR,
	.plugin_dir = SMOE_PLUGIN_DIR,
	.bin_dir = SMOE_BIN_DIR,
	.site_file = SMOE_SITE_FILE,
};

/* The prefix that this part now stands under, or NULL if it was copied out of the tree. */
static const char *present_prefix(struct arena *arena, enum install_part part, const char *path)
{
	const char *homes[] = { [INSTALL_LAUNCHER] = configured.bin_dir,
				[INSTALL_PLUGIN] = configured.plugin_dir,
				[INSTALL_MODULE] = configured.module_dir };
	const char *below_prefix = text_after(homes[part], SMOE_PREFIX);
	char resolved[PATH_MAX];

	if (!below_prefix || !realpath(path, resolved))
		return NULL;
	const char *home = path_directory(arena, resolved);
	if (!text_ends_with(home, below_prefix))
		return NULL;
	return arena_strndup(arena, home, strlen(home) - strlen(below_prefix));
}

static const char *moved(struct arena *arena, const char *prefix, const char *path)
{
	const char *below_prefix = text_after(path, SMOE_PREFIX "/");

	if (!below_prefix)
		return path;
	return text_format(arena, "%s/%s", prefix, below_prefix);
}

struct install install_around(struct arena *arena, enum install_part part, const char *path)
{
	const char *prefix = present_prefix(arena, part, path);

	if (!prefix || !file_exists(moved(arena, prefix, configured.data_dir)))
		return configured;
	return (struct install){
		.data_dir = moved(arena, prefix, configured.data_dir),
		.module_dir = moved(arena, prefix, configured.module_dir),
		.plugin_dir = moved(arena, prefix, configured.plugin_dir),
		.bin_dir = moved(arena, prefix, configured.bin_dir),
		.site_file = moved(arena, prefix, configured.site_file),
	};
}

struct install install_locate(struct arena *arena, enum install_part part)
{
	Dl_info self;

	if (part == INSTALL_LAUNCHER)
		return install_around(arena, part, "/proc/self/exe");
	if (!dladdr(&configured, &self))
		return configured;
	return install_around(arena, part, self.dli_fname);
}

/* The table of sections comes last, so a file that has all of it is whole. */
bool install_module_is_cut_short(const char *path)
{
	int descriptor = open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
	ElfW(Ehdr) header;
	struct stat status;

	if (descriptor < 0)
		return false;
	bool has_header = fstat(descriptor, &status) == 0 &&
			  read(descriptor, &header, sizeof(header)) == sizeof(header);
	close(descriptor);
	if (!has_header || memcmp(header.e_ident, ELFMAG, SELFMAG) != 0)
		return false;
	return header.e_shoff + (size_t)header.e_shnum * header.e_shentsize >
	       (size_t)status.st_size;
}

static const void *load(const char *path, const struct module_kind *kind, struct error *error)
{
	if (install_module_is_cut_short(path)) {
		error_format(error, "%s is incomplete; reinstall smoe", path);
		return NULL;
	}
	void *library = dlopen(path, RTLD_LAZY | RTLD_LOCAL);
	if (!library) {
		error_format(error, "cannot load %s (%s); reinstall smoe", path, dlerror());
		return NULL;
	}
	const char *const *version = dlsym(library, kind->symbol);
	if (!version) {
		error_format(error, "%s is not smoe's %s; reinstall smoe", path, kind->file);
		return NULL;
	}
	if (!text_equal(*version, kind->version)) {
		error_format(error, "%s is from %s, not from %s; reinstall smoe", path, *version,
			     kind->version);
		return NULL;
	}
	return version;
}

struct opened_module install_open_module(struct arena *arena, const char *module_dir,
					 const struct module_kind *kind, const struct trust *trust,
					 struct error *error)
{
	const char *path = text_format(arena, "%s/%s", module_dir, kind->file);
	struct opened_module opened = { 0 };

	if (!file_exists(path))
		error_format(error, "%s is missing; install all of smoe", path);
	else if (trust && !file_is_trusted(path, trust, error))
		opened.unsafe = true;
	else
		opened.exported = load(path, kind, error);
	return opened;
}
