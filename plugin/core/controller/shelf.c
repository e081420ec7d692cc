#include "core/controller/shelf.h"

#include <stdlib.h>
#include <sys/stat.h>
#include <time.h>

#include "core/base/text.h"
#include "core/recipe/recipe_file.h"

/* Some file systems keep times to the second, so two edits within one can share a time. */
#define SETTLING_SECONDS 2

struct shelved_recipe {
	struct reading_kept reading; /* its arena holds this struct too */
	const struct recipe *recipe;
	struct shelved_recipe *next;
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

static bool is_current(const struct reading_kept *reading)
{
	bool settled = false;

	return reading->settled && fingerprint(&reading->paths, &settled) == reading->fingerprint;
}

/* After reading: an edit that came in between is fresh, and so leaves the reading unsettled. */
static void note_files(struct reading_kept *reading)
{
	reading->fingerprint = fingerprint(&reading->paths, &reading->settled);
}

static void drop_recipe(struct shelved_recipe **link)
{
	struct arena arena = (*link)->reading.arena;

	*link = (*link)->next;
	arena_release(&arena);
}

void shelf_release(struct shelf *shelf)
{
	while (shelf->recipes)
		drop_recipe(&shelf->recipes);
	arena_release(&shelf->site_reading.arena);
	shelf->site_reading = (struct reading_kept){ 0 };
	shelf->site = NULL;
}

static const struct site *read_site(const struct shelf *shelf, struct reading_kept *reading,
				    struct error *error)
{
	struct site *site = arena_alloc(&reading->arena, 1, sizeof(*site));
	/* Some editors remove a file before they write it: that must not lift the policy. */
	bool optional = shelf->site_optional && !(shelf->site && shelf->site->path);
	bool ok = (optional ? site_load_optional : site_load)(&reading->arena, shelf->site_file,
							      &shelf->trust, site, error);

	words_add(&reading->arena, &reading->paths, shelf->site_file);
	note_files(reading);
	/* The file may have appeared since it was looked for, or be a link to nowhere. */
	reading->settled &= ok && (site->path || !file_exists(shelf->site_file));
	return ok ? site : NULL;
}

enum shelf_news shelf_refresh(struct shelf *shelf)
{
	struct reading_kept reading = { 0 };
	bool was_broken = *shelf->fault.message;
	struct error error;

	/* A fault may lie in a directory above the file, so it is tried again each time. */
	if (!was_broken && is_current(&shelf->site_reading))
		return SHELF_SAME;
	const struct site *site = read_site(shelf, &reading, &error);
	if (!site) {
		bool known = text_equal(shelf->fault.message, error.message);

		arena_release(&reading.arena);
		shelf->fault = error;
		return known ? SHELF_SAME : SHELF_BROKEN;
	}
	bool changed = was_broken || !shelf->site ||
		       reading.fingerprint != shelf->site_reading.fingerprint;
	shelf_release(shelf);
	shelf->site = site;
	shelf->site_reading = reading;
	*shelf->fault.message = '\0';
	return changed ? SHELF_LOADED : SHELF_SAME;
}

struct catalog shelf_catalog(const struct shelf *shelf)
{
	return site_catalog(shelf->site, shelf->data_dir, &shelf->trust);
}

static struct shelved_recipe *read_recipe(const struct shelf *shelf, const char *name,
					  struct error *error)
{
	struct reading_kept reading = { 0 };
	struct arena *arena = &reading.arena;
	struct catalog catalog = shelf_catalog(shelf);
	const struct recipe *recipe = recipe_load(arena, &catalog, name, error);

	if (!recipe) {
		arena_release(arena);
		return NULL;
	}
	reading.paths = words_copy(arena, &recipe->files);
	/* A new file in one of these would take the place of a file that was read. */
	for (size_t i = 0; i < catalog.site_dirs.count; i++) {
		const char *directory = catalog.site_dirs.items[i];

		words_add(arena, &reading.paths, directory);
		words_add(arena, &reading.paths, text_format(arena, "%s/models", directory));
	}
	note_files(&reading);
	struct shelved_recipe *shelved = arena_alloc(arena, 1, sizeof(*shelved));
	*shelved = (struct shelved_recipe){ reading, recipe, shelf->recipes };
	return shelved;
}

const struct recipe *shelf_recipe(struct shelf *shelf, const char *name, struct error *error)
{
	struct shelved_recipe **link = &shelf->recipes;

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
	struct shelved_recipe *shelved = read_recipe(shelf, name, error);
	if (!shelved)
		return NULL;
	shelf->recipes = shelved;
	return shelved->recipe;
}
