/*
 * Where the installed files are. An installation may be moved as a whole: each program finds
 * the rest from its own place, and falls back on the paths that configure chose.
 */
#ifndef SMOE_INSTALL_H
#define SMOE_INSTALL_H

#include "core/base/arena.h"

struct install {
	const char *data_dir;	/* holds recipes/, models/ and job_submit.lua */
	const char *module_dir; /* holds the hwloc and Lua modules */
	const char *plugin_dir; /* holds spank_smoe.so */
	const char *bin_dir;
	const char *site_file; /* the default, which need not exist */
};

enum install_part {
	INSTALL_LAUNCHER,
	INSTALL_PLUGIN,
	INSTALL_MODULE
};

/* Looks from the executable or shared object that this code is linked into. */
struct install install_locate(struct arena *arena, enum install_part part);

#endif
