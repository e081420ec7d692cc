/*
 * Where the installed files are, and opening the modules among them. An installation may be moved
 * as a whole: each program finds the rest from its own place, and falls back on the paths that
 * configure chose.
 */
#ifndef SMOE_INSTALL_H
#define SMOE_INSTALL_H

#include "core/base/file.h"

/* The modules that spank_smoe.so opens. */
#define CLIENT_MODULE "client.so"
#define NODE_MODULE "node.so"

/* All three hold the same string that starts so. `smoe doctor` looks for it in the files. */
#define PLUGIN_BUILD_PREFIX "smoe build "

struct install {
	const char *data_dir;	/* holds recipes/, models/, bridge/ and job_submit.lua */
	const char *module_dir; /* holds the modules */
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

/* Looks from `path`, which is that part of some installation. */
struct install install_around(struct arena *arena, enum install_part part, const char *path);

/* A module exports one structure, whose first member is a `const char *` with its version. */
struct module_kind {
	const char *file;
	const char *symbol;
	const char *version;
};

struct opened_module {
	const void *exported; /* NULL on failure */
	bool unsafe;	      /* it failed because other users could replace the file */
};

/*
 * Opens a module of exactly that version, and never closes it. `trust` is NULL where any owner will
 * do. The error names the file, the cause and the fix.
 */
struct opened_module install_open_module(struct arena *arena, const char *module_dir,
					 const struct module_kind *kind, const struct trust *trust,
					 struct error *error);

/* Whether it is only the start of an ELF file, as while it is copied. dlopen() would die on that.
 */
bool install_module_is_cut_short(const char *path);

#endif
