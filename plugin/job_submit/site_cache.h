/*
 * The site file and its recipes, kept between jobs by a process that lives for months. Each look
 * costs a stat() of the files involved, and they are read again only after an edit.
 */
#ifndef SMOE_SITE_CACHE_H
#define SMOE_SITE_CACHE_H

#include <stdint.h>

#include "core/site/site.h"

/* What was read from some files, and how those files looked. */
struct cached_files {
	struct arena arena;
	struct words paths;
	uint64_t fingerprint;
	bool settled; /* no file was so fresh that another edit could leave it looking the same */
};

/* Zero it, then fill in the first three members. The strings must outlive it. */
struct site_cache {
	const char *site_file;
	const char *data_dir;
	struct trust trust;

	const struct site *site; /* the last good one; NULL if there has been none */
	struct cached_files site_reading;
	struct error fault; /* why the file is not in force; empty if it is */
	struct cached_recipe *recipes;
	struct cached_files
		unfinished; /* here, so that running out of memory while reading leaks nothing */
};

enum site_cache_state {
	SITE_UNCHANGED,
	SITE_LOADED,
	SITE_BROKEN /* said once for each new fault */
};

/* Brings `site` up to date. Whatever came from the cache before may be gone afterwards. */
enum site_cache_state site_cache_refresh(struct site_cache *cache);

struct catalog site_cache_catalog(const struct site_cache *cache);

/* A site or built-in recipe, by name and never by path. It lasts until the cache is next used. */
const struct recipe *site_cache_recipe(struct site_cache *cache, const char *name,
				       struct error *error);

void site_cache_release(struct site_cache *cache);

#endif
