#include "core/step/site_source.h"

#include "core/base/text.h"

struct site_source site_source_open(struct arena *arena, const char *path,
				    const struct trust *trust)
{
	struct site_source source = { .path = path };
	struct error error;

	if (site_load_optional(arena, path, trust, &source.site, &error))
		return source;
	return (struct site_source){ .path = path, .problem = arena_strdup(arena, error.message) };
}

static struct words trusted_among(struct arena *arena, const struct words *paths,
				  const struct trust *trust)
{
	struct words trusted = { 0 };
	struct error error;

	for (size_t i = 0; i < paths->count; i++)
		if (file_is_trusted(paths->items[i], trust, &error))
			words_add(arena, &trusted, paths->items[i]);
	return trusted;
}

void site_source_fall_back(struct site_source *source, const char *copy, const struct trust *trust,
			   struct findings *findings)
{
	struct arena *arena = findings->arena;
	const char *how = "without the site's variables, since it carries no copy of them";
	struct site_copy carried;

	if (source->site.path)
		return;
	bool has_copy = site_copy_read(arena, copy, &carried);
	if (!source->problem && has_copy && text_equal(carried.site.path, source->path))
		source->problem = text_format(arena, "%s no longer exists", source->path);
	if (!source->problem)
		return;
	if (has_copy) {
		source->site = carried.site;
		how = "with the site's variables as they were";
	}
	if (has_copy && carried.partial)
		how = "with the site's variables as they were, as far as they fitted into the job";
	if (trust)
		source->site.recipe_dirs = trusted_among(arena, &source->site.recipe_dirs, trust);
	findings_add(findings, RULE_SITE_UNUSABLE,
		     "the job runs on %s; the site file cannot be used, so tell your admin: %s",
		     how, source->problem);
}
