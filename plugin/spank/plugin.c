#include "spank/plugin.h"

#include "spank/internals.h"
#include "spank/explain.h"

struct install plugin_install(struct plugin *plugin)
{
	return install_locate(&plugin->arena, INSTALL_PLUGIN);
}

struct trust plugin_trust(void)
{
	return (struct trust){ internals_slurm_user() };
}

struct site_source plugin_open_site(struct plugin *plugin)
{
	struct trust trust = plugin_trust();
	const char *path =
		plugin->site_argument ? plugin->site_argument : plugin_install(plugin).site_file;
	struct site_source source = site_source_open(&plugin->arena, path, &trust);

	explain("%s the site file %s", source.site.path ? "read" : "going without", path);
	return source;
}
