#include "core/plan/fit.h"

#include "core/base/number.h"
#include "core/plan/memory.h"
#include "core/plan/segment.h"
#include "tests/unit/support.h"

static struct fitting fitted(const char *name, const char *set, const char *gpu, long gpus)
{
	struct job job = job_of(recipe_with(name, set), gpus);

	return fit_find(arena, &job, gpu_find(gpu), 5);
}

static const char *set_of(const struct fit *fit)
{
	return words_join(arena, &fit->pairs, ",");
}

/* Starts again from the text that a user would paste. */
static void assert_whole(const char *name, const struct fit *fit)
{
	const struct recipe *before = recipe_with(name, "");
	const struct recipe *after = recipe_with(name, set_of(fit));
	struct job job = job_of(after, fit->verdict.plan.gpus);
	struct verdict verdict = verdict_of(&job);

	if (findings_refuse(&verdict.findings) || findings_get(&verdict.findings, "memory-floor"))
		fail_msg("%s --gpus %ld --set '%s' does not pass", name, job.request.world,
			 set_of(fit));
	for (enum key_id id = 0; id < KEY_COUNT; id++)
		if (keys[id].section == SECTION_MODEL || id == KEY_GBS || id == KEY_SEQ)
			assert_true(text_equal(before->values[id].text, after->values[id].text));
}

TEST(every_layout_of_every_recipe_passes_and_keeps_the_model_and_batch)
{
	static const char *const gpus[] = { NULL, "h100", "gb300", NULL, "b200", "gb200", NULL };
	static const long eighths[] = { 4, 16, 6, 10, 3 };
	struct catalog catalog = shipped_catalog();
	struct words names = catalog_names(arena, &catalog, CATALOG_RECIPES);
	size_t layouts = 0;

	for (size_t i = 0; i < names.count; i++) {
		long own = recipe_number(recipe_with(names.items[i], ""), KEY_GPUS);
		long count = own * eighths[i % COUNT_OF(eighths)] / 8;
		struct fitting fitting =
			fitted(names.items[i], "", gpus[i % COUNT_OF(gpus)], count);
		struct fits fits = fitting.layouts.count ? fitting.layouts : fitting.other_counts;

		assert_true(fits.count > 0);
		layouts += fitting.layouts.count;
		for (size_t j = 0; j < fits.count; j++) {
			assert_int_equal(fits.items[j].verdict.plan.gpus == count,
					 fitting.layouts.count > 0);
			assert_whole(names.items[i], &fits.items[j]);
		}
	}
	assert_true(layouts > 2 * names.count);
}

TEST(every_recipe_leads_its_own_list_unchanged)
{
	struct catalog catalog = shipped_catalog();
	struct words names = catalog_names(arena, &catalog, CATALOG_RECIPES);

	for (size_t i = 0; i < names.count; i++)
		assert_string_equal(set_of(&fitted(names.items[i], "", NULL, 0).layouts.items[0]),
				    "");
}

TEST(finds_a_layout_wherever_plain_sizes_give_one)
{
	static const char name[] = "qwen3-30b-gb200-8-bf16";

	for (long gpus = 4; gpus <= 200; gpus += 4) {
		bool exists = false;

		for (long i = 0; i < 4L * 48 * 5 && !exists; i++) {
			long pp = 1 + i / 20;
			if (!divides(pp, 48) || !divides(pp, gpus))
				continue;
			struct job job = job_of(
				recipe_with(name, text_format(arena, "mbs=1,pp=%ld,tp=%d,ep=%d", pp,
							      1 << i % 4, 1 << i / 4 % 5)),
				gpus);
			struct verdict verdict = verdict_of(&job);
			exists = !findings_refuse(&verdict.findings) &&
				 !findings_get(&verdict.findings, "memory-floor");
		}
		if (exists && !fitted(name, "", NULL, gpus).layouts.count)
			fail_msg("nothing found for %ld GPUs", gpus);
	}
}

TEST(rebalances_a_layout_string_when_pp_changes)
{
	const struct plan *plan =
		&fitted("dsv3-gb300-256", "", NULL, 192).layouts.items[0].verdict.plan;

	assert_int_equal(plan->pp, 3);
	assert_int_equal(plan->recipe->layout->stages % 3, 0);
	assert_int_equal(plan->recipe->layout->decoders, 61);
}

TEST(another_gpu_changes_the_node_and_keeps_groups_on_nvlink)
{
	struct fits fits = fitted("dsv3-gb200-256", "", "h100", 1024).layouts;

	assert_int_equal(fits.count, 5);
	for (size_t i = 0; i < fits.count; i++) {
		assert_contains(set_of(&fits.items[i]), "gpu=h100,gpus_per_node=8,precision=bf16");
		assert_int_equal(segment_unit(&fits.items[i].verdict.plan), 1);
	}
	assert_contains(set_of(&fitted("dsv3-h100-1024", "", "gb200", 256).layouts.items[0]),
			"gpus_per_node=4,dispatcher=hybridep");
}

TEST(spans_domains_only_if_nothing_else_fits)
{
	/* Two layers allow no deep pipeline, and eight GPUs cannot hold their experts. */
	static const char wide[] = "gpu=h100,layers=2,hidden=8192,heads=64,ffn=8192,experts=4096,"
				   "topk=2,linear_bias=no,sp=auto,etp=1,ep=8,mbs=1,gbs=1024";
	struct fits fits = fitted(NULL, wide, NULL, 1024).layouts;

	assert_true(fits.count > 0);
	assert_true(fits.items[0].spans_domains);
}

TEST(names_the_nearest_counts_on_both_sides)
{
	struct fitting fitting = fitted("nemotron3-ultra-256", "", NULL, 252);

	assert_int_equal(fitting.layouts.count, 0);
	assert_int_equal(fitting.other_counts.count, 4);
	assert_true(fitting.other_counts.items[1].verdict.plan.gpus < 252);
	assert_int_equal(fitting.other_counts.items[2].verdict.plan.gpus, 256);
	for (long gpus = fitting.other_counts.items[1].verdict.plan.gpus + 4; gpus < 256; gpus += 4)
		assert_int_equal(fitted("nemotron3-ultra-256", "", NULL, gpus).layouts.count, 0);
}

TEST(too_few_gpus_for_the_model_fit_nothing)
{
	struct fitting fitting = fitted("nemotron3-ultra-256", "", NULL, 32);

	assert_int_equal(fitting.layouts.count, 0);
	assert_true(fitting.other_counts.items[0].verdict.plan.gpus > 32);
	assert_true(fitting.other_counts.items[0].floor <= 186 * GIB);
}

TEST(follows_the_partition_and_its_policy)
{
	struct job job = job_of(recipe_with("nemotron3-ultra-256", ""), 256);

	job.site = site_from("partitions: {default: {gpu: b300, gpus_per_node: 8}}\n"
			     "policies: [{name: p, allow_set: [gpu, gpus_per_node, ep]}]\n");
	struct fits fits = fit_find(arena, &job, NULL, 2).layouts;
	assert_int_equal(fits.count, 2);
	assert_string_equal(set_of(&fits.items[0]), "gpu=b300,gpus_per_node=8,ep=8");
	assert_string_equal(set_of(&fits.items[1]), "gpu=b300,gpus_per_node=8,ep=4");
}

TEST_MAIN(CASE(every_layout_of_every_recipe_passes_and_keeps_the_model_and_batch),
	  CASE(every_recipe_leads_its_own_list_unchanged),
	  CASE(finds_a_layout_wherever_plain_sizes_give_one),
	  CASE(rebalances_a_layout_string_when_pp_changes),
	  CASE(another_gpu_changes_the_node_and_keeps_groups_on_nvlink),
	  CASE(spans_domains_only_if_nothing_else_fits),
	  CASE(names_the_nearest_counts_on_both_sides),
	  CASE(too_few_gpus_for_the_model_fit_nothing), CASE(follows_the_partition_and_its_policy))
