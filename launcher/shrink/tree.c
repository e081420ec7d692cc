#include "launcher/shrink/tree.h"

#include "core/base/text.h"
#include "launcher/shrink/suite.h"

#define SUITES "tests/test_utils/recipes/gb200"
#define CASES "tests/functional_tests/test_cases"
#define SUITE_SUFFIX "-1node.yaml"
#define CASE_SUFFIX "_1node"
#define MAX_SLIM 2

static const char *const families[] = { "gpt", "moe" };

struct survey {
	struct arena *arena;
	const struct tree_options *options;
	struct tree *tree;
	struct error *error;
	struct suite *small; /* every one-node suite */
	size_t small_count;
};

static const char *suite_path(const struct survey *survey, const char *name, const char *suffix)
{
	return text_format(survey->arena, "%s/" SUITES "/%s%s", survey->options->root, name,
			   suffix);
}

static const char *case_path(const struct survey *survey, const char *model, const char *name)
{
	return text_format(survey->arena, "%s/" CASES "/%s/%s/" CONFIG_FILE, survey->options->root,
			   model, name);
}

static const char *small_name(const struct survey *survey, const char *name)
{
	return text_format(survey->arena, "%s" CASE_SUFFIX, name);
}

static bool read_suite(const struct survey *survey, const char *path, struct suite *suite)
{
	struct source source;

	return source_read(survey->arena, path, &source, survey->error) &&
	       suite_from_source(survey->arena, &source, suite, survey->error);
}

static bool read_small_suites(struct survey *survey)
{
	struct words names = directory_names(survey->arena, suite_path(survey, "", ""));

	words_sort_unique(&names);
	survey->small = arena_alloc(survey->arena, names.count, sizeof(*survey->small));
	for (size_t i = 0; i < names.count; i++)
		if (text_ends_with(names.items[i], SUITE_SUFFIX) &&
		    !read_suite(survey, suite_path(survey, names.items[i], ""),
				&survey->small[survey->small_count++]))
			return false;
	return true;
}

/* A listing counts in any scope: one that is disabled was disabled on purpose. */
static bool is_covered(const struct survey *survey, const char *model, const char *name)
{
	const char *variant = small_name(survey, name);

	for (size_t i = 0; i < survey->small_count; i++) {
		const struct suite *suite = &survey->small[i];

		if (!suite_find(suite, variant) && !suite_find(suite, name))
			continue;
		bool of_a_namesake = suite->model && !text_equal(suite->model, model) &&
				     file_exists(case_path(survey, suite->model, name));
		if (!of_a_namesake)
			return true;
	}
	return false;
}

static bool is_in_scope(const struct survey *survey, const struct suite_case *test)
{
	for (size_t i = 0; i < survey->options->scopes.count; i++)
		if (suite_case_has_scope(test, survey->options->scopes.items[i]))
			return true;
	return false;
}

static void add_file(const struct survey *survey, struct tree_file file)
{
	struct tree *tree = survey->tree;

	APPEND(survey->arena, tree->files, tree->file_count, file);
}

static bool shrink_case(const struct survey *survey, struct tree_case *test, struct error *error)
{
	struct arena *arena = survey->arena;
	const struct shrink_target target = { ONE_NODE_GPUS, "gb200", survey->options->skips };
	const char *path = case_path(survey, test->model, small_name(survey, test->name));
	struct source source;
	struct config config;

	if (!suite_name_is_plain(test->name))
		return error_set(error, "its name is not a plain directory name");
	test->exists = file_exists(path);
	const char *input = test->exists ? path : case_path(survey, test->model, test->name);

	if (!source_read(arena, input, &source, error) ||
	    !config_from_source(arena, &source, survey->options->environment, &config, error) ||
	    !shrink_config(arena, &config, &target, &test->shrunk, error))
		return false;
	if (test->exists && test->shrunk.outcome != SHRINK_COPY)
		return error_set(error, "%s exists and does not fit; mend or remove it: %s", path,
				 test->shrunk.reason);
	if (!test->exists && test->shrunk.outcome != SHRINK_IMPOSSIBLE)
		add_file(survey, (struct tree_file){ path, test->shrunk.config.source, false });
	return true;
}

static void add_case(const struct survey *survey, const char *model, const char *name)
{
	struct tree_case test = { .model = model, .name = name };
	struct tree *tree = survey->tree;
	struct error error;

	if (!shrink_case(survey, &test, &error))
		test.shrunk =
			(struct shrunk){ .outcome = SHRINK_IMPOSSIBLE,
					 .reason = arena_strdup(survey->arena, error.message) };
	APPEND(survey->arena, tree->cases, tree->count, test);
}

/* A bit for each kind of parallelism that the one-node case exercises. */
static unsigned kinds_of(const struct tree_case *test)
{
	static const enum key_id kinds[] = { KEY_TP, KEY_PP, KEY_CP, KEY_EP };
	const struct recipe *recipe = test->shrunk.config.runs[0].imported.run.flags.recipe;
	unsigned bits = 0;

	for (size_t i = 0; i < COUNT_OF(kinds); i++)
		bits |= (unsigned)(recipe_number(recipe, kinds[i]) > 1) << i;
	return bits;
}

/* The maintainers' own mr-slim choice first, then what adds the most kinds of parallelism. */
static void choose_slim(const struct suite *large, const struct suite *small,
			struct tree_case *cases, size_t count)
{
	unsigned exercised = 0;
	size_t taken = 0;

	for (size_t i = 0; i < small->count; i++)
		taken += suite_case_has_scope(&small->cases[i], SCOPE_GITHUB_SLIM);
	for (; taken < MAX_SLIM; taken++) {
		struct tree_case *best = NULL;
		int best_score = taken ? 0 : -1;

		for (struct tree_case *test = cases; test < cases + count; test++) {
			if (test->slim || test->shrunk.outcome == SHRINK_IMPOSSIBLE)
				continue;
			int score =
				__builtin_popcount(kinds_of(test) & ~exercised) +
				8 * suite_case_has_scope(suite_find(large, test->name), "mr-slim");
			if (score > best_score) {
				best = test;
				best_score = score;
			}
		}
		if (!best)
			return;
		best->slim = true;
		exercised |= kinds_of(best);
	}
}

static bool list_cases(const struct survey *survey, const char *family, const struct suite *large,
		       struct tree_case *cases, size_t count)
{
	struct arena *arena = survey->arena;
	struct suite_case *added = arena_alloc(arena, count, sizeof(*added));
	const char *path = suite_path(survey, family, SUITE_SUFFIX);
	bool exists = file_exists(path);
	struct suite small = *large;
	size_t listed = 0;

	if (exists && !read_suite(survey, path, &small))
		return false;
	if (!exists && !suite_to_one_node(arena, &small, survey->error))
		return false;
	choose_slim(large, &small, cases, count);
	for (size_t i = 0; i < count; i++) {
		if (cases[i].shrunk.outcome == SHRINK_IMPOSSIBLE)
			continue;
		struct suite_case *test = &added[listed++];

		test->name = small_name(survey, cases[i].name);
		words_add(arena, &test->scopes, SCOPE_GITHUB);
		if (cases[i].slim)
			words_add(arena, &test->scopes, SCOPE_GITHUB_SLIM);
	}
	if (!listed)
		return true;
	if (!suite_add(arena, &small, added, listed, survey->error))
		return false;
	add_file(survey, (struct tree_file){ path, small.source, exists });
	return true;
}

static bool survey_family(const struct survey *survey, const char *family, const char *path)
{
	struct tree *tree = survey->tree;
	size_t first = tree->count;
	struct suite large;

	if (!read_suite(survey, path, &large))
		return false;
	const char *model = text_or_else(large.model, family);
	if (!suite_name_is_plain(model))
		return error_set(survey->error, "%s: the model '%s' is not a plain directory name",
				 path, text_excerpt(survey->arena, model));
	for (const struct suite_case *test = large.cases; test && test < large.cases + large.count;
	     test++) {
		words_add_all(survey->arena, &tree->scopes, test->scopes);
		if (!is_in_scope(survey, test))
			continue;
		if (is_covered(survey, model, test->name))
			tree->covered++;
		else
			add_case(survey, model, test->name);
	}
	return tree->count == first ||
	       list_cases(survey, family, &large, tree->cases + first, tree->count - first);
}

bool tree_survey(struct arena *arena, const struct tree_options *options, struct tree *tree,
		 struct error *error)
{
	struct survey survey = { .arena = arena, .options = options, .tree = tree, .error = error };
	bool found = false;

	*tree = (struct tree){ 0 };
	if (!read_small_suites(&survey))
		return false;
	for (size_t i = 0; i < COUNT_OF(families); i++) {
		const char *path = suite_path(&survey, families[i], ".yaml");

		if (!file_exists(path))
			continue;
		if (!survey_family(&survey, families[i], path))
			return false;
		found = true;
	}
	words_sort_unique(&tree->scopes);
	return found || error_set(error,
				  "%s has no " SUITES "/gpt.yaml or moe.yaml; give the top of a "
				  "Megatron-LM tree, or one " CONFIG_FILE,
				  options->root);
}
