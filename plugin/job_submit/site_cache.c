#include "job_submit/site_cache.h"

#include <stdlib.h>
#include <sys/stat.h>
#include <time.h>

#include "core/base/text.h"
#include "core/recipe/recipe_file.h"

/* Some file systems keep times to the second, so two edits within one can share a time. */
#define SETTLING_SECONDS 2

struct cached_recipe {
	struct cached_files reading; /* its arena holds this struct too */
	const struct recipe *recipe;
	struct cached_recipe *next;
};

/* ctime moves on every write, chmod and rename, and cannot be set back. */
static uint64_t fingerprint(const struct words *paths, bool *settled)
{
	time_t now = time(NULL);
	uint64_t hash = 0;

	*settled = true;
	for (size_t i = 0; i < paths->count; i++) {
		struct stat status;

		if (stat(paths->items[i], &status) != 0)
			status = (struct stat){ 0 };
		uint64_t marks[] = { hash,
				     status.st_dev,
				     status.st_ino,
				     (uint64_t)status.st_size,
				     (uint64_t)status.st_ctim.tv_sec,
				     (uint64_t)status.st_ctim.tv_nsec };
		hash = text_hash((const char *)marks, sizeof(marks));
		*settled &= labs(now - status.st_ctim.tv_sec) > SETTLING_SECONDS;
	}
	return hash;
}

static bool is_current(const struct cached_files *reading)
{
	bool settled = false;

	return reading->settled && fingerprint(&reading->paths, &settled) == reading->fingerprint;
}

/*
 * Call this after reading the files. One that was edited meanwhile has a recent time, which clears
 * `settled` and so has the files read again.
 */
static void note_files(struct cached_files *reading)
{
	reading->fingerprint = fingerprint(&reading->paths, &reading->settled);
}

static struct cached_files *start_reading(struct site_cache *cache)
{
	arena_release(&cache->unfinished.arena);
	cache->unfinished = (struct cached_files){ 0 };
	return &cache->unfinished;
}

static struct cached_files finish_reading(struct site_cache *cache)
{
	struct cached_files reading = cache->unfinished;

	cache->unfinished = (struct cached_files){ 0 };
	return reading;
}

static void drop_recipe(struct cached_recipe **link)
{
	struct arena arena = (*link)->reading.arena;

	*link = (*link)->next;
	arena_release(&arena);
}

void site_cache_release(struct site_cache *cache)
{
	while (cache->recipes)
		drop_recipe(&cache->recipes);
	arena_release(&cache->site_reading.arena);
	arena_release(&cache->unfinished.arena);
	cache->site_reading = (struct cached_files){ 0 };
	cache->site = NULL;
}

static const struct site *read_site(const struct site_cache *cache, struct cached_files *reading,
				    struct error *error)
{
	struct site *site = arena_alloc(&reading->arena, 1, sizeof(*site));
	bool ok = site_load(&reading->arena, cache->site_file, &cache->trust, site, error);

	words_add(&reading->arena, &reading->paths, cache->site_file);
	note_files(reading);
	if (!ok)
		return NULL;
	return site;
}

enum site_cache_state site_cache_refresh(struct site_cache *cache)
{
	bool was_broken = *cache->fault.message;
	struct error error;

	/* A broken file is read again each time, since the fault may be in a directory above it. */
	if (!was_broken && is_current(&cache->site_reading))
		return SITE_UNCHANGED;
	const struct site *site = read_site(cache, start_reading(cache), &error);
	struct cached_files reading = finish_reading(cache);
	if (!site) {
		bool known = text_equal(cache->fault.message, error.message);

		arena_release(&reading.arena);
		cache->fault = error;
		if (known)
			return SITE_UNCHANGED;
		return SITE_BROKEN;
	}
	bool changed = was_broken || !cache->site ||
		       reading.fingerprint != cache->site_reading.fingerprint;
	site_cache_release(cache);
	cache->site = site;
	cache->site_reading = reading;
	*cache->fault.message = '\0';
	if (changed)
		return SITE_LOADED;
	return SITE_UNCHANGED;
}

struct catalog site_cache_catalog(const struct site_cache *cache)
{
	return site_catalog(cache->site, cache->data_dir, &cache->trust);
}

static struct cached_recipe *read_recipe(struct site_cache *cache, const char *name,
					 struct error *error)
{
	struct cached_files *reading = start_reading(cache);
	struct arena *arena = &reading->arena;
	struct catalog catalog = site_cache_catalog(cache);
	const struct recipe *recipe = recipe_load(arena, &catalog, name, error);

	if (!recipe) {
		arena_release(arena);
		return NULL;
	}
	reading->paths = words_copy(arena, &recipe->files);
	/* A new file in one of these would take the place of a file that was read. */
	for (size_t i = 0; i < catalog.site_dirs.count; i++) {
		const char *directory = catalog.site_dirs.items[i];

		words_add(arena, &reading->paths, directory);
		words_add(arena, &reading->paths, text_format(arena, "%s/models", directory));
	}
	note_files(reading);
	struct cached_recipe *cached = arena_alloc(arena, 1, sizeof(*cached));
	*cached = (struct cached_recipe){ finish_reading(cache), recipe, cache->recipes };
	return cached;
}

const struct recipe *site_cache_recipe(struct site_cache *cache, const char *name,
				       struct error *error)
{
	struct cached_recipe **link = &cache->recipes;

	if (catalog_is_path(name)) {
		error_format(error, "'%.80s' is a path, not the name of a recipe", name);
		return NULL;
	}
	while (*link && !text_equal((*link)->recipe->name, name))
		link = &(*link)->next;
	if (*link && is_current(&(*link)->reading))
		return (*link)->recipe;
	if (*link)
		drop_recipe(link);
	struct cached_recipe *cached = read_recipe(cache, name, error);
	if (!cached)
		return NULL;
	cache->recipes = cached;
	return cached->recipe;
}
