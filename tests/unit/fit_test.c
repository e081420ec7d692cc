#include "launcher/fit/fit.h"

#include "core/base/number.h"
#include "tests/unit/support.h"
#include "core/job/memory_cures.h"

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

	if (findings_refuse(&verdict.findings) || memory_is_short(&verdict.findings))
		fail_msg("%s --gpus %ld --set '%s' does not pass", name, job.request.world,
			 set_of(fit));
	for (enum key_id id = 0; id < KEY_COUNT; id++)
		if (keys[id].section == SECTION_MODEL || id == KEY_GBS || id == KEY_SEQ)
			assert_true(text_equal(before->values[id].text, after->values[id].text));
}

TEST(every_layout_of_every_recipe_passes_and_keeps_the_model_and_batch)
{
	skip_if_emulated();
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
	skip_if_emulated();
	struct catalog catalog = shipped_catalog();
	struct words names = catalog_names(arena, &catalog, CATALOG_RECIPES);

	for (size_t i = 0; i < names.count; i++)
		assert_string_equal(set_of(&fitted(names.items[i], "", NULL, 0).layouts.items[0]),
				    "");
}

TEST(finds_a_layout_wherever_plain_sizes_give_one)
{
	skip_if_emulated();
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
				 !memory_is_short(&verdict.findings);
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
	assert_int_equal(plan->recipe->pp_layout->stages % 3, 0);
	assert_int_equal(plan->recipe->pp_layout->decoders, 61);
}

TEST(another_gpu_changes_the_node_and_keeps_tp_on_nvlink)
{
	struct fits fits = fitted("dsv3-gb200-256", "", "h100", 1024).layouts;

	assert_int_equal(fits.count, 5);
	for (size_t i = 0; i < fits.count; i++) {
		assert_contains(set_of(&fits.items[i]), "gpu=h100,gpus_per_node=8,precision=bf16");
		assert_true(divides(fits.items[i].verdict.plan.tp, 8));
	}
	assert_contains(set_of(&fitted("dsv3-h100-1024", "", "gb200", 256).layouts.items[0]),
			"gpus_per_node=4,dispatcher=hybridep");
}

static bool lists(const struct fits *fits, const struct plan *wanted)
{
	for (size_t i = 0; i < fits->count; i++) {
		const struct plan *plan = &fits->items[i].verdict.plan;

		if (plan->tp == wanted->tp && plan->pp == wanted->pp && plan->ep == wanted->ep)
			return true;
	}
	return false;
}

TEST(expert_groups_span_nodes_freely_but_racks_only_if_nothing_else_fits)
{
	/* Two layers allow no deep pipeline, and one rack cannot hold their experts. */
	static const char wide[] = "gpu=gb200,layers=2,hidden=8192,heads=64,ffn=8192,experts=32768,"
				   "topk=2,linear_bias=no,sp=auto,etp=1,mbs=1,gbs=4096";
	struct fits fits = fitted("dsv3-h100-1024", "", NULL, 256).layouts;

	assert_true(lists(&fits, &(struct plan){ .tp = 2, .pp = 8, .ep = 32 }));
	fits = fitted("dsv3-gb200-256", "", NULL, 1024).layouts;
	for (size_t i = 0; i < fits.count; i++)
		assert_false(fits.items[i].spans_domains);
	fits = fitted(NULL, wide, NULL, 4096).layouts;
	assert_true(fits.count > 0 && fits.items[0].spans_domains);
}

TEST(adds_recomputation_where_no_smaller_batch_is_left)
{
	assert_contains(set_of(&fitted("dsv3-gb200-256", "", NULL, 128).layouts.items[0]),
			"recompute=");
	assert_string_equal(
		set_of(&fitted("qwen3-30b-gb200-8-bf16", "mbs=8", NULL, 8).layouts.items[0]),
		"mbs=4");
}

TEST(a_bare_model_gets_the_published_sizes_among_ten_for_three_recipes_in_four)
{
	struct catalog catalog = shipped_catalog();
	struct words names = catalog_names(arena, &catalog, CATALOG_RECIPES);
	size_t found = 0;

	for (size_t i = 0; i < names.count; i++) {
		const struct recipe *recipe = recipe_with(names.items[i], "");
		struct plan plan = plan_resolve(recipe, NULL, recipe_number(recipe, KEY_GPUS), 0);
		const char *set = text_format(
			arena, "model=%s,precision=%s,gbs=%s,seq=%s",
			recipe_text(recipe, KEY_MODEL), recipe_text(recipe, KEY_PRECISION),
			recipe_text(recipe, KEY_GBS), recipe_text(recipe, KEY_SEQ));
		struct job job = job_of(recipe_with(NULL, set), plan.gpus);
		struct arena scratch = { 0 };
		struct fits fits = fit_find(&scratch, &job, plan.gpu, 10).layouts;

		found += lists(&fits, &plan);
		arena_release(&scratch);
	}
	print_message("# %zu of %zu\n", found, names.count);
	assert_true(4 * found >= 3 * names.count);
}

TEST(each_row_for_a_bare_model_is_a_whole_job_and_the_cheapest_comes_first)
{
	struct fits fits = fitted(NULL, "model=dsv3", "gb200", 256).layouts;

	assert_int_equal(fits.count, 5);
	for (size_t i = 0; i < fits.count; i++) {
		struct job job = job_of(recipe_with(NULL, text_format(arena, "model=dsv3,%s",
								      set_of(&fits.items[i]))),
					256);
		struct verdict verdict = verdict_of(&job);

		assert_false(findings_warn(&verdict.findings));
		assert_true(verdict.peak.ranks && plan_has(&verdict.plan, KEY_DISPATCHER));
		assert_true(verdict.plan.pp == 1 || verdict.plan.vpp > 1);
		assert_true(!i || fits.items[i - 1].cost <= fits.items[i].cost);
	}
}

TEST(what_the_user_sets_for_a_bare_model_stays)
{
	struct fits fits =
		fitted(NULL, "model=qwen3-235b,tp=2,mbs=2,dispatcher=alltoall", "b200", 128)
			.layouts;

	assert_int_equal(fits.count, 5);
	for (size_t i = 0; i < fits.count; i++) {
		assert_int_equal(fits.items[i].verdict.plan.tp, 2);
		assert_int_equal(plan_number(&fits.items[i].verdict.plan, KEY_MBS), 2);
		assert_true(plan_is(&fits.items[i].verdict.plan, KEY_DISPATCHER, "alltoall"));
	}
}

TEST(without_a_size_names_the_fewest_gpus)
{
	struct fitting fitting = fitted(NULL, "model=qwen3-235b", "gb200", 0);

	assert_int_equal(fitting.layouts.items[0].verdict.plan.gpus, fitting.fewest_gpus);
	for (long gpus = 4; gpus < fitting.fewest_gpus; gpus += 4)
		assert_int_equal(fitted(NULL, "model=qwen3-235b", "gb200", gpus).layouts.count, 0);
	assert_in_range(fitted(NULL, "model=qwen3-30b", "gb300", 0).fewest_gpus, 2, 4);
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
	assert_true(fitting.other_counts.items[0].verdict.peak.total <= 186 * GIB);
}

TEST(follows_the_partition_and_its_policy)
{
	struct job job = job_of(recipe_with("nemotron3-ultra-256", ""), 256);

	job.site = site_from("partitions: {default: {gpu: b300, gpus_per_node: 8}}\n"
			     "policies: [{name: p, allow_set: [gpu, gpus_per_node, ep]}]\n");
	struct fits fits = fit_find(arena, &job, NULL, 2).layouts;
	assert_int_equal(fits.count, 2);
	assert_string_equal(set_of(&fits.items[0]), "gpu=b300,gpus_per_node=8");
	assert_string_equal(set_of(&fits.items[1]), "gpu=b300,gpus_per_node=8,ep=32");
}

TEST_MAIN(CASE(every_layout_of_every_recipe_passes_and_keeps_the_model_and_batch),
	  CASE(every_recipe_leads_its_own_list_unchanged),
	  CASE(finds_a_layout_wherever_plain_sizes_give_one),
	  CASE(rebalances_a_layout_string_when_pp_changes),
	  CASE(another_gpu_changes_the_node_and_keeps_tp_on_nvlink),
	  CASE(expert_groups_span_nodes_freely_but_racks_only_if_nothing_else_fits),
	  CASE(adds_recomputation_where_no_smaller_batch_is_left),
	  CASE(a_bare_model_gets_the_published_sizes_among_ten_for_three_recipes_in_four),
	  CASE(each_row_for_a_bare_model_is_a_whole_job_and_the_cheapest_comes_first),
	  CASE(what_the_user_sets_for_a_bare_model_stays),
	  CASE(without_a_size_names_the_fewest_gpus), CASE(names_the_nearest_counts_on_both_sides),
	  CASE(too_few_gpus_for_the_model_fit_nothing), CASE(follows_the_partition_and_its_policy))
