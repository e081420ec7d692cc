#include "core/base/install.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "core/base/file.h"
#include "core/base/text.h"

static const struct install configured = {
	.data_dir = SMOE_DATA_DIR,
	.module_dir = SMOE_MODULE_DIR,
	.plugin_dir = SMOE_PLUGIN_DIR,
	.bin_dir = SMOE_BIN_DIR,
	.site_file = SMOE_SITE_FILE,
};

/* The prefix that this part now stands under, or NULL if it was copied out of the tree. */
static const char *present_prefix(struct arena *arena, enum install_part part)
{
	const char *homes[] = { [INSTALL_LAUNCHER] = configured.bin_dir,
				[INSTALL_PLUGIN] = configured.plugin_dir,
				[INSTALL_MODULE] = configured.module_dir };
	const char *below_prefix = text_after(homes[part], SMOE_PREFIX);
	Dl_info self = { .dli_fname = "/proc/self/exe" };
	char resolved[PATH_MAX];

	if (!below_prefix || (part != INSTALL_LAUNCHER && !dladdr(&configured, &self)) ||
	    !realpath(self.dli_fname, resolved))
		return NULL;
	const char *home = path_directory(arena, resolved);
	if (!text_ends_with(home, below_prefix))
		return NULL;
	return arena_strndup(arena, home, strlen(home) - strlen(below_prefix));
}

static const char *moved(struct arena *arena, const char *prefix, const char *path)
{
	const char *below_prefix = text_after(path, SMOE_PREFIX "/");

	return below_prefix ? text_format(arena, "%s/%s", prefix, below_prefix) : path;
}

struct install install_locate(struct arena *arena, enum install_part part)
{
	const char *prefix = present_prefix(arena, part);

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
