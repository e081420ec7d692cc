/* Opening client.so or node.so, from the installation that the stub belongs to. */
#include <limits.h>
#include <unistd.h>

#include "spank/internals.h"
#include "spank/stub.h"

const void *stub_open_module(struct plugin *plugin, const struct module_kind *kind,
			     struct error *error)
{
	struct arena *arena = &plugin->arena;
	char host[HOST_NAME_MAX + 1] = "this machine";

	plugin->install = install_locate(arena, INSTALL_PLUGIN);
	plugin->trust.slurm_user = internals_slurm_user();
	struct opened_module opened =
		install_open_module(arena, plugin->install.module_dir, kind, &plugin->trust, error);
	if (opened.exported)
		return opened.exported;
	gethostname(host, sizeof(host) - 1);
	error_format(error, "the plugin cannot be used on %s, so tell your admin: %s", host,
		     error->message);
	return NULL;
}
