#include "launcher/shrink/changes.h"

#include "core/base/text.h"

/* Each edit parses the file again. */
#define MAX_EDITS 64

static const struct change *find(const struct changes *changes, const char *section,
				 const char *name)
{
	for (size_t i = 0; i < changes->count; i++)
		if (text_equal(changes->items[i].section, section) &&
		    text_equal(changes->items[i].name, name))
			return &changes->items[i];
	return NULL;
}

void changes_add(struct arena *arena, struct changes *changes, const struct config *config,
		 const char *section, const char *name, const char *to)
{
	struct entry entry = node_entry(node_entry(config->source.root, section).value, name);

	if (!entry.key || find(changes, section, name))
		return;
	APPEND(arena, changes->items, changes->count,
	       (struct change){ section, name, entry.value->text, to });
}

/* A flag may be repeated, and removing one may uncover another that a merge key brings in. */
static const struct entry *still_to_change(const struct source *source, const struct change *change)
{
	const struct node *map = node_entry(source->root, change->section).value;

	for (size_t i = 0; map && map->kind == NODE_MAP && i < map->count; i++)
		if (text_equal(map->entries[i].key->text, change->name) &&
		    !text_equal(map->entries[i].value->text, change->to))
			return &map->entries[i];
	return NULL;
}

static bool edit(struct arena *arena, const struct changes *changes, struct source *source,
		 struct error *error)
{
	int edits = 0;

	for (size_t i = 0; i < changes->count; i++) {
		const struct change *change = &changes->items[i];

		for (const struct entry *entry = NULL; (entry = still_to_change(source, change));) {
			if (++edits > MAX_EDITS)
				return entry_error(
					entry, error,
					"over the limit of %d edits; write each flag once",
					MAX_EDITS);
			if (change->to && !source_set(arena, source, entry, change->to, error))
				return false;
			if (!change->to && !source_remove(arena, source, entry, error))
				return false;
		}
	}
	return true;
}

static bool section_is_as_meant(const struct changes *changes, const char *section,
				const struct source *original, const struct source *result,
				struct error *error)
{
	const struct node *before = node_entry(original->root, section).value;
	const struct node *after = node_entry(result->root, section).value;

	for (size_t i = 0; before && i < before->count; i++) {
		const char *name = before->entries[i].key->text;
		const struct change *change = find(changes, section, name);
		struct entry was = node_entry(before, name);
		struct entry is = node_entry(after, name);
		const char *actual = is.key ? is.value->text : NULL;
		const char *expected = change ? change->to : was.value->text;

		if (!text_equal(actual, expected))
			return entry_error(&was, error,
					   "in %s this shares its text with a value that must "
					   "change; write each out, without the anchor",
					   section);
	}
	return true;
}

bool changes_apply(struct arena *arena, const struct changes *changes,
		   const struct config *original, struct config *result, struct error *error)
{
	struct source source = original->source;

	if (!edit(arena, changes, &source, error) ||
	    !section_is_as_meant(changes, CONFIG_ENV, &original->source, &source, error))
		return false;
	for (size_t i = 0; i < original->count; i++)
		if (!section_is_as_meant(changes, original->runs[i].name, &original->source,
					 &source, error))
			return false;
	return config_from_source(arena, &source, original->environment, result, error);
}

const char *changes_describe(struct arena *arena, const struct changes *changes)
{
	struct text text = { .arena = arena };

	for (size_t i = 0; i < changes->count; i++) {
		const struct change *change = &changes->items[i];

		text_separate(&text, ", ");
		if (text_after(change->section, CONFIG_ARGUMENTS "_"))
			text_add(&text, "%s ", change->section);
		if (change->to)
			text_add(&text, "%s %s -> %s", change->name,
				 text_excerpt(arena, change->from),
				 text_excerpt(arena, change->to));
		else
			text_add(&text, "%s removed", change->name);
	}
	return text_printable(arena, text_string(&text));
}
