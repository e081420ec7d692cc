#include "tests/fuzz/support.h"

#include <stdio.h>
#include <stdlib.h>

#include "core/job/advice.h"
#include "core/recipe/frozen.h"
#include "core/recipe/recipe_file.h"
#include "core/job/amend.h"

const struct catalog fuzz_catalog = { .data_dir = SOURCE_DIR "/etc" };

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct arena arena = { 0 };

	fuzz(&arena, memcpy(arena_alloc(&arena, size + 1, 1), data, size), size);
	arena_release(&arena);
	return 0;
}

void promise_broken(const char *condition, const char *file, int line)
{
	fprintf(stderr, "%s:%d: broken promise: %s\n", file, line, condition);
	abort();
}

void fuzz_message(struct arena *arena, const char *message)
{
	promise(*message && text_equal(message, text_printable(arena, message)));
}

void fuzz_findings(const struct findings *findings)
{
	for (size_t i = 0; i < findings->count; i++) {
		promise(rule_find(findings->items[i].rule));
		fuzz_message(findings->arena, findings->items[i].message);
	}
}

static bool apply(struct arena *arena, struct recipe *recipe, const char *set)
{
	struct words pairs = { 0 };
	struct error error;

	/* A path would have the fuzzer read whatever this machine keeps there. */
	overrides_split(arena, set, &pairs, &error);
	for (size_t i = 0; i < pairs.count; i++)
		if (key_find(text_before_equals(arena, pairs.items[i])) == KEY_MODEL &&
		    catalog_is_path(text_trim(arena, pairs.items[i])))
			return false;
	if (amend_recipe_texts(arena, &fuzz_catalog, recipe, &(struct words){ &set, 1 }, &error))
		return true;
	fuzz_message(arena, error.message);
	return false;
}

struct recipe *fuzz_recipe(struct arena *arena, const char *name, const char *set)
{
	struct error error;
	struct recipe *recipe = name ? recipe_load(arena, &fuzz_catalog, name, &error)
				     : arena_alloc(arena, 1, sizeof(*recipe));

	promise(recipe);
	return apply(arena, recipe, set) ? recipe : NULL;
}

/* As a user would: through the text of one more --set. */
static void try_fix(struct arena *arena, struct job job, const struct verdict *refusal,
		    const struct fix *fix)
{
	struct recipe *fixed = recipe_copy(arena, job.recipe);
	struct verdict verdict;

	promise(apply(arena, fixed, words_join(arena, &fix->pairs, ",")));
	for (enum key_id id = 0; id < KEY_COUNT; id++)
		promise(keys[id].section != SECTION_MODEL ||
			text_equal(fixed->values[id].text, job.recipe->values[id].text));
	job.recipe = fixed;
	if (fix->gpus != refusal->plan.gpus)
		job.request = request_resized(&job.request, &refusal->size, fix->gpus);
	promise(verdict_reach(arena, &job, &verdict));
}

void fuzz_job(struct arena *arena, const struct job *job)
{
	struct verdict verdict;
	bool ok = verdict_reach(arena, job, &verdict);
	struct fixes fixes = advice_give(arena, job, &verdict);

	fuzz_findings(&verdict.findings);
	fuzz_message(arena, plan_describe(arena, &verdict.plan));
	promise(!ok || !fixes.count || !peak_leaves_room(&verdict.peak));
	for (size_t i = 0; i < fixes.count; i++)
		try_fix(arena, *job, &verdict, &fixes.items[i]);
}

void fuzz_verdict(struct arena *arena, struct recipe *recipe, struct request request)
{
	struct frozen frozen = { .recipe = recipe };
	struct error error;
	const char *text = frozen_write(arena, &frozen, &error);

	if (text) {
		promise(frozen_read(arena, text, &frozen, &error));
		promise(!recipe_difference(arena, recipe, frozen.recipe));
	}
	fuzz_job(arena, &(struct job){ .recipe = recipe, .request = request });
}
