#include "spank/plugin.h"

#include "spank/internals.h"

struct install plugin_install(struct plugin *plugin)
{
	return install_locate(&plugin->arena, INSTALL_PLUGIN);
}

const char *plugin_site_path(struct plugin *plugin)
{
	return plugin->site_argument ? plugin->site_argument : plugin_install(plugin).site_file;
}

bool plugin_load_site(struct plugin *plugin, struct site *site, struct error *error)
{
	struct trust trust = { internals_slurm_user() };

	return site_load_optional(&plugin->arena, plugin_site_path(plugin), &trust, site, error) ||
	       error_set(error, "the site file cannot be used, so tell your admin: %s",
			 error->message);
}
