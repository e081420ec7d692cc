/* A file of Megatron-LM's tests: a configuration, or a list of cases for its CI. */
#include "launcher/shrink/shrink.h"
#include "launcher/shrink/suite.h"
#include "core/recipe/recipe_file.h"
#include "launcher/import/recipe_write.h"
#include "tests/fuzz/support.h"

static const char *const environment[] = { "TWO=2", "EMPTY=", NULL };

static void import_reads_back(struct arena *arena, const struct recipe *recipe)
{
	const char *yaml = recipe_write(arena, recipe);
	struct error error;
	const struct node *root = document_parse(arena, "imported.yaml", yaml, strlen(yaml),
						 DUPLICATES_REFUSED, &error);

	promise(root);
	const struct recipe *back = recipe_from_document(arena, &fuzz_catalog, root, &error);
	promise(back && !recipe_difference(arena, recipe, back));
}

static void keeps_the_job(const struct recipe *before, const struct recipe *after)
{
	for (enum key_id id = 0; id < KEY_COUNT; id++) {
		bool kept = keys[id].section != SECTION_PARALLEL || id == KEY_TP || id == KEY_CP ||
			    id == KEY_ETP;

		promise(!kept || id == KEY_HYBRID_PATTERN || id == KEY_ARGS ||
			text_equal(before->values[id].text, after->values[id].text));
	}
	promise(!before->hybrid ||
		(after->hybrid && before->hybrid->layers == after->hybrid->layers));
}

static void shrink_to(struct arena *arena, const struct config *config, long gpus)
{
	const struct shrink_target target = { .gpus = gpus };
	struct shrunk shrunk;
	struct shrunk again;
	struct error error;

	if (!shrink_config(arena, config, &target, &shrunk, &error)) {
		fuzz_message(arena, error.message);
		return;
	}
	fuzz_message(arena, shrunk.reason);
	if (shrunk.outcome != SHRINK_ADAPTATION) {
		promise(shrunk.config.source.bytes == config->source.bytes);
		return;
	}
	fuzz_message(arena, changes_describe(arena, &shrunk.changes));
	promise(shrunk.config.count == config->count);
	for (size_t i = 0; i < config->count; i++)
		keeps_the_job(config->runs[i].imported.run.flags.recipe,
			      shrunk.config.runs[i].imported.run.flags.recipe);
	promise(shrink_config(arena, &shrunk.config, &target, &again, &error));
	promise(again.outcome == SHRINK_COPY);
}

static void as_configuration(struct arena *arena, const struct source *source)
{
	struct config config;
	struct error error;

	if (!config_from_source(arena, source, environment, &config, &error)) {
		fuzz_message(arena, error.message);
		return;
	}
	import_reads_back(arena, config.runs[0].imported.run.flags.recipe);
	shrink_to(arena, &config, 1);
	shrink_to(arena, &config, 4);
}

static void add_a_case(struct arena *arena, struct suite suite)
{
	const struct suite_case added = { "added_1node", words_split(arena, SCOPE_GITHUB, ",") };
	const struct suite before = suite;
	struct error error;

	if (!suite_add(arena, &suite, &added, 1, &error)) {
		fuzz_message(arena, error.message);
		return;
	}
	promise(suite_find(&suite, added.name));
	promise(text_equal(before.model, suite.model));
	for (size_t i = 0; i < before.count; i++)
		promise(suite_find(&suite, before.cases[i].name));
}

static void as_suite(struct arena *arena, const struct source *source)
{
	struct suite suite;
	struct error error;

	if (suite_from_source(arena, source, &suite, &error)) {
		add_a_case(arena, suite);
		if (suite_to_one_node(arena, &suite, &error)) {
			promise(!suite.count);
			add_a_case(arena, suite);
			return;
		}
	}
	fuzz_message(arena, error.message);
}

void fuzz(struct arena *arena, const char *bytes, size_t length)
{
	struct source source;
	struct error error;

	if (!source_parse(arena, "fuzz.yaml", bytes, length, &source, &error))
		fuzz_message(arena, error.message);
	else if (config_recognised(source.root))
		as_configuration(arena, &source);
	else
		as_suite(arena, &source);
}
