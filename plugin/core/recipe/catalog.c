#include "core/recipe/catalog.h"

#include <string.h>

#include "core/base/text.h"

static const char *const endings[] = { ".yaml", ".yml" };
static const char *const kind_names[] = {
	[CATALOG_RECIPES] = "recipe", [CATALOG_MODELS] = "model"
};

static size_t ending_length(const char *path)
{
	for (size_t i = 0; i < COUNT_OF(endings); i++)
		if (text_ends_with(path, endings[i]))
			return strlen(endings[i]);
	return 0;
}

bool catalog_is_path(const char *reference)
{
	return strchr(reference, '/') || ending_length(reference);
}

const char *catalog_stem(struct arena *arena, const char *path)
{
	const char *base = path_base(path);
	size_t length = strlen(base) - ending_length(base);

	if (!length)
		return base;
	return arena_strndup(arena, base, length);
}

static const char *directory_at(struct arena *arena, const struct catalog *catalog,
				enum catalog_kind kind, size_t place)
{
	if (place >= catalog->site_dirs.count)
		return text_format(arena, "%s/%ss", catalog->data_dir, kind_names[kind]);
	if (kind == CATALOG_MODELS)
		return text_format(arena, "%s/models", catalog->site_dirs.items[place]);
	return catalog->site_dirs.items[place];
}

const char *catalog_find(struct arena *arena, const struct catalog *catalog, enum catalog_kind kind,
			 const char *name, size_t *place)
{
	if (!*name || *name == '.' || catalog_is_path(name))
		return NULL;
	for (; *place <= catalog->site_dirs.count; ++*place) {
		const char *directory = directory_at(arena, catalog, kind, *place);

		for (size_t i = 0; i < COUNT_OF(endings); i++) {
			const char *path =
				text_format(arena, "%s/%s%s", directory, name, endings[i]);
			if (file_exists(path))
				return path;
		}
	}
	return NULL;
}

struct words catalog_names(struct arena *arena, const struct catalog *catalog,
			   enum catalog_kind kind)
{
	struct words names = { 0 };

	for (size_t place = 0; place <= catalog->site_dirs.count; place++) {
		struct words files =
			directory_names(arena, directory_at(arena, catalog, kind, place));

		for (size_t i = 0; i < files.count; i++)
			if (ending_length(files.items[i]))
				words_add(arena, &names, catalog_stem(arena, files.items[i]));
	}
	words_sort_unique(&names);
	return names;
}

bool catalog_unknown(struct arena *arena, const struct catalog *catalog, enum catalog_kind kind,
		     const char *name, struct error *error)
{
	struct words names = catalog_names(arena, catalog, kind);
	const char *hint = words_suggest(arena, &names, name);

	if (!names.count)
		hint = text_format(arena, "; %s has none, so is smoe installed?",
				   directory_at(arena, catalog, kind, catalog->site_dirs.count));
	else if (!*hint && kind == CATALOG_MODELS)
		hint = text_format(arena, "; use %s", words_alternatives(arena, &names));
	else if (!*hint)
		hint = "; `smoe list` shows them, and a file's path needs a / or .yaml";
	return error_set(error, "no %s is named '%s'%s", kind_names[kind],
			 text_excerpt(arena, name), hint);
}
