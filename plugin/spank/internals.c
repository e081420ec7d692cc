#include "spank/internals.h"

#include <dlfcn.h>
#include <slurm/slurm.h>
#include <string.h>

#include "core/base/file.h"

/* A test builds the plugin with a name that no Slurm has. */
#ifndef OPTION_TABLE_SYMBOL
#define OPTION_TABLE_SYMBOL "opt"
#endif

static struct {
	bool searched;
	void *table;
	bool (*is_set)(void *table, const char *name);
	char *(*get)(void *table, const char *name);
	int (*set)(void *table, const char *name, const char *value, bool early);
	void (*release)(void **pointer);
} slurm;

/* ISO C has no cast from dlsym()'s result to a function pointer. */
static void find(void *pointer, const char *name)
{
	void *address = dlsym(RTLD_DEFAULT, name);

	memcpy(pointer, &address, sizeof(address));
}

bool internals_have_options(void)
{
	if (!slurm.searched) {
		slurm.searched = true;
		find(&slurm.table, OPTION_TABLE_SYMBOL);
		find(&slurm.is_set, "slurm_option_isset");
		find(&slurm.get, "slurm_option_get");
		find(&slurm.set, "slurm_option_set");
		find(&slurm.release, "slurm_xfree");
	}
	return slurm.table && slurm.is_set && slurm.get && slurm.set && slurm.release;
}

const char *internals_get(struct arena *arena, const char *name)
{
	/* An unset option reads as some default, different for each. */
	if (!internals_have_options() || !slurm.is_set(slurm.table, name))
		return NULL;
	void *value = slurm.get(slurm.table, name);
	if (!value)
		return "";
	const char *copy = arena_strdup(arena, value);
	slurm.release(&value);
	return copy;
}

bool internals_set(const char *name, const char *value)
{
	return internals_have_options() && slurm.set(slurm.table, name, value, false) == 0;
}

void internals_reset(const char *name)
{
	bool (*reset)(void *table, const char *name) = NULL;

	find(&reset, "slurm_option_reset");
	if (reset && internals_have_options())
		reset(slurm.table, name);
}

bool internals_was_typed(char letter)
{
	bool (*set_by_cli)(void *table, int letter) = NULL;

	find(&set_by_cli, "slurm_option_set_by_cli");
	return set_by_cli && internals_have_options() && set_by_cli(slurm.table, letter);
}

char *internals_string(char *text)
{
	char *(*copy)(const char *text) = NULL;

	find(&copy, "slurm_xstrdup");
	if (!copy)
		return text;
	return copy(text);
}

const char *internals_node_address(struct arena *arena, const char *node)
{
	char *(*get_address)(const char *node) = NULL;

	find(&get_address, "slurm_conf_get_nodeaddr");
	if (!get_address || !internals_have_options())
		return NULL;
	void *address = get_address(node);
	if (!address)
		return NULL;
	const char *copy = arena_strdup(arena, address);
	slurm.release(&address);
	return copy;
}

bool internals_may_have_blocks(struct arena *arena)
{
	const slurm_conf_t *configuration = dlsym(RTLD_DEFAULT, "slurm_conf");

	/* From 25.05, topology.yaml replaces the setting. Without a local file we cannot look. */
	if (!configuration || !configuration->slurm_conf ||
	    strcmp(path_base(configuration->slurm_conf), "slurm.conf") != 0 ||
	    file_exists(path_beside(arena, configuration->slurm_conf, "topology.yaml")))
		return true;
	return configuration->topology_plugin && strstr(configuration->topology_plugin, "block");
}

uid_t internals_slurm_user(void)
{
	const slurm_conf_t *configuration = dlsym(RTLD_DEFAULT, "slurm_conf");

	if (!configuration)
		return 0;
	return configuration->slurm_user_id;
}
