/* A recipe file. */
#include "core/recipe/recipe_file.h"
#include "tests/fuzz/support.h"

/* A path would have the fuzzer read whatever this machine keeps there. */
static bool names_a_path(struct arena *arena, const struct node *map)
{
	for (size_t i = 0; map && map->kind == NODE_MAP && i < map->count; i++) {
		const struct entry *entry = &map->entries[i];
		bool is_reference = key_find(entry->key->text) == KEY_MODEL ||
				    text_equal(text_lower(arena, entry->key->text), "extends");

		if ((is_reference && catalog_is_path(text_trim(arena, entry->value->text))) ||
		    names_a_path(arena, entry->value))
			return true;
	}
	return false;
}

void fuzz(struct arena *arena, const char *bytes, size_t length)
{
	struct error error;
	const struct node *root =
		document_parse(arena, "fuzz.yaml", bytes, length, DUPLICATES_REFUSED, &error);

	if (names_a_path(arena, root))
		return;
	struct recipe *recipe =
		root ? recipe_from_document(arena, &fuzz_catalog, root, &error) : NULL;
	if (recipe)
		fuzz_verdict(arena, recipe, (struct request){ 0 });
	else
		fuzz_message(arena, error.message);
}
