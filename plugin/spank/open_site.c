#include "spank/open_site.h"

#include "spank/explain.h"

struct site_source plugin_open_site(struct plugin *plugin)
{
	const char *path = plugin->site_argument;

	if (!path)
		path = plugin->install.site_file;
	struct site_source source = site_source_open(&plugin->arena, path, &plugin->trust);
	if (source.site.path)
		explain("read the site file %s", path);
	else
		explain("going without the site file %s", path);
	return source;
}
