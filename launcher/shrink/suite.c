#include "launcher/shrink/suite.h"

#include <ctype.h>
#include <string.h>

#include "core/base/text.h"

#define PRODUCTS "products"
#define MAX_NAME_BYTES 240 /* leaves room for a suffix in a file name */

static const char *tier_of(const char *scope)
{
	static const char *const tiers[][2] = {
		{ SCOPE_GITHUB_SLIM, "L0" },
		{ SCOPE_GITHUB, "L1" },
		{ "nightly", "L2" },
		{ "weekly", "L3" },
	};

	for (size_t i = 0; i < COUNT_OF(tiers); i++)
		if (text_equal(tiers[i][0], scope))
			return tiers[i][1];
	return scope;
}

bool suite_case_has_scope(const struct suite_case *test, const char *scope)
{
	for (size_t i = 0; i < test->scopes.count; i++)
		if (text_equal(tier_of(test->scopes.items[i]), tier_of(scope)))
			return true;
	return false;
}

bool suite_name_is_plain(const char *name)
{
	size_t length = 0;

	while (isalnum((unsigned char)name[length]) ||
	       (length && name[length] && strchr("_.+-", name[length])))
		length++;
	return length && length <= MAX_NAME_BYTES && !name[length];
}

const struct suite_case *suite_find(const struct suite *suite, const char *name)
{
	for (size_t i = 0; i < suite->count; i++)
		if (text_equal(suite->cases[i].name, name))
			return &suite->cases[i];
	return NULL;
}

static struct suite_case *case_named(struct arena *arena, struct suite *suite, const char *name)
{
	const struct suite_case *found = suite_find(suite, name);

	if (found)
		return &suite->cases[found - suite->cases];
	APPEND(arena, suite->cases, suite->count, (struct suite_case){ .name = name });
	return &suite->cases[suite->count - 1];
}

static bool is_list(const struct entry *entry, struct error *error)
{
	return !entry->key || entry->value->kind == NODE_LIST || node_is_null(entry->value) ||
	       entry_error(entry, error, "expected a list, with a - before each item");
}

/* As in Megatron-LM's own parser, an entry counts only with products, and for its first case. */
static bool read_entry(struct arena *arena, const struct node *node, struct suite *suite,
		       struct error *error)
{
	struct entry name = node_entry(node, "test_case");
	struct entry products = node_entry(node, PRODUCTS);
	struct words names = { 0 };

	if (!products.key)
		return true;
	if (!is_list(&products, error) || (name.key && !entry_words(arena, &name, &names, error)))
		return false;
	if (!names.count)
		return entry_error(&products, error, "no test_case stands beside these");
	struct suite_case *test = case_named(arena, suite, names.items[0]);
	for (size_t i = 0; i < products.value->count; i++) {
		struct entry scope = node_entry(products.value->entries[i].value, "scope");
		struct words scopes = { 0 };

		if (scope.key && !entry_words(arena, &scope, &scopes, error))
			return false;
		for (size_t j = 0; j < scopes.count; j++)
			words_add(arena, &test->scopes, scopes.items[j]);
	}
	return true;
}

bool suite_from_source(struct arena *arena, const struct source *source, struct suite *suite,
		       struct error *error)
{
	struct entry model = node_entry(node_entry(source->root, "spec").value, "model");
	struct entry products = node_entry(source->root, PRODUCTS);

	*suite = (struct suite){ .source = *source };
	if (source->root->kind != NODE_MAP)
		return error_set(error, "%s: expected a map with spec and products",
				 source->root->path);
	if ((model.key && !entry_text(&model, &suite->model, error)) || !is_list(&products, error))
		return false;
	for (size_t i = 0; products.key && i < products.value->count; i++)
		if (!read_entry(arena, products.value->entries[i].value, suite, error))
			return false;
	return true;
}

static bool set_in_spec(struct arena *arena, struct source *source, const char *key, long number,
			struct error *error)
{
	struct entry entry = node_entry(node_entry(source->root, "spec").value, key);

	if (!entry.key)
		return error_set(error, "%s: its spec has no %s to change for one node; add it",
				 source->root->path, key);
	return source_set(arena, source, &entry, text_format(arena, "%ld", number), error);
}

bool suite_to_one_node(struct arena *arena, struct suite *suite, struct error *error)
{
	struct source source = suite->source;

	if (!set_in_spec(arena, &source, "nodes", 1, error) ||
	    !set_in_spec(arena, &source, "gpus", ONE_NODE_GPUS, error))
		return false;
	struct entry products = node_entry(source.root, PRODUCTS);
	if (products.key && !source_remove(arena, &source, &products, error))
		return false;
	products = node_entry(source.root, PRODUCTS);
	if (products.key)
		return entry_error(&products, error, "duplicate key; keep one of them");
	return suite_from_source(arena, &source, suite, error);
}

bool suite_add(struct arena *arena, struct suite *suite, const struct suite_case *cases,
	       size_t count, struct error *error)
{
	struct source source = suite->source;
	size_t expected = suite->count + count;
	struct words lines = { 0 };

	for (size_t i = 0; i < count; i++) {
		words_add(arena, &lines, text_format(arena, "- test_case: [%s]", cases[i].name));
		words_add(arena, &lines, "  products:");
		words_add(arena, &lines, "    - environment: [dev]");
		words_add(arena, &lines,
			  text_format(arena, "      scope: [%s]",
				      words_join(arena, &cases[i].scopes, ", ")));
		words_add(arena, &lines, "      platforms: [dgx_gb200]");
	}
	if (!source_append(arena, &source, PRODUCTS, &lines, error) ||
	    !suite_from_source(arena, &source, suite, error))
		return false;
	return suite->count == expected ||
	       error_set(error, "%s: cannot add to its products; write them as a plain block list",
			 source.root->path);
}
