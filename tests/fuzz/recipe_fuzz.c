/* A recipe file. */
#include "core/recipe/recipe_file.h"
#include "tests/fuzz/support.h"

void fuzz(struct arena *arena, const char *bytes, size_t length)
{
	struct error error;
	const struct node *root =
		document_parse(arena, "fuzz.yaml", bytes, length, DUPLICATES_REFUSED, &error);
	const struct node *parent = node_get(root, "extends");

	/* A path would have the fuzzer read whatever this machine keeps there. */
	if (parent && catalog_is_path(parent->text))
		return;
	struct recipe *recipe =
		root ? recipe_from_document(arena, &fuzz_catalog, root, &error) : NULL;
	if (recipe)
		fuzz_verdict(arena, recipe, (struct request){ 0 });
	else
		fuzz_message(arena, error.message);
}
