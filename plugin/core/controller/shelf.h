/*
 * The site file and its recipes, kept between jobs by a process that lives for months. Each look
 * costs a stat() of the files involved, and they are read again only after an edit.
 */
#ifndef SMOE_SHELF_H
#define SMOE_SHELF_H

#include <stdint.h>

#include "core/site/site.h"

/* What was read from some files, and how those files looked. */
struct reading_kept {
	struct arena arena;
	struct words paths;
	uint64_t fingerprint;
	bool settled; /* no file was so fresh that another edit could leave it looking the same */
};

/* Zero it, then fill in the first four members. The strings must outlive it. */
struct shelf {
	const char *site_file;
	bool site_optional;
	const char *data_dir;
	struct trust trust;

	const struct site *site; /* the last good one; NULL if there has been none */
	struct reading_kept site_reading;
	struct error fault; /* why the file is not in force; empty if it is */
	struct shelved_recipe *recipes;
};

enum shelf_news {
	SHELF_SAME,
	SHELF_LOADED,
	SHELF_BROKEN /* said once for each new fault */
};

/* Brings `site` up to date. Whatever came from the shelf before may be gone afterwards. */
enum shelf_news shelf_refresh(struct shelf *shelf);

struct catalog shelf_catalog(const struct shelf *shelf);

/* A site or built-in recipe, by name and never by path. It lasts until the shelf is next used. */
const struct recipe *shelf_recipe(struct shelf *shelf, const char *name, struct error *error);

void shelf_release(struct shelf *shelf);

#endif
