#include <stdio.h>

#include "core/base/number.h"
#include "core/job/fixes.h"
#include "core/job/memory_cures.h"
#include "core/plan/stages.h"
#include "tests/unit/support.h"
#include "core/job/amend.h"
#include "core/rules/plan_rules.h"

#define ULTRA "nemotron3-ultra-256"
#define DSV3 "dsv3-gb200-256"

/* No layout can mend these. */
#define SHAPE_RULES "hidden-heads,heads-query-groups,moe-ffn-needs-experts,topk-experts"

static bool passes_with(const struct job *refused, long gpus, const struct words *pairs)
{
	struct arena scratch = { 0 };
	struct catalog catalog = shipped_catalog();
	struct recipe *recipe = recipe_copy(&scratch, refused->recipe);
	const char *set = words_join(&scratch, pairs, ",");
	struct job job = *refused;
	struct verdict verdict;
	struct error error;

	if (!amend_recipe_texts(&scratch, &catalog, recipe, &(struct words){ &set, 1 }, &error))
		fail_msg("%s: %s", set, error.message);
	job.recipe = recipe;
	job.request = (struct request){ .world = gpus };
	bool ok = verdict_reach(&scratch, &job, &verdict);
	/* No fix may make a job that cannot fit out of one that could. */
	if (ok && memory_is_hopeless(&verdict)) {
		verdict_reach(&scratch, refused, &verdict);
		ok = memory_is_hopeless(&verdict);
	}
	arena_release(&scratch);
	return ok;
}

static bool changes_gbs(const struct fix *fix)
{
	return strstr(words_join(arena, &fix->pairs, ","), "gbs=") != NULL;
}

/* By brute force: any other world size, or any one other size. */
static bool one_change_keeps_the_batch(const struct job *job, long gpus)
{
	static const char *const sizes[] = { "tp", "pp", "cp", "ep", "etp", "vpp", "mbs" };

	for (long world = 1; world <= 4 * gpus; world++)
		if (passes_with(job, world, &(struct words){ 0 }))
			return true;
	for (size_t i = 0; i < COUNT_OF(sizes); i++) {
		for (long size = 1; size <= 64; size++) {
			const char *pair = text_format(arena, "%s=%ld", sizes[i], size);
			if (passes_with(job, gpus, &(struct words){ &pair, 1 }))
				return true;
		}
	}
	return false;
}

static void assert_whole_and_spare(const struct job *job, long gpus, const struct fix *fix)
{
	const char *label = text_format(arena, "%ld GPUs: --gpus %ld --set %s", gpus, fix->gpus,
					words_join(arena, &fix->pairs, ","));

	if (!passes_with(job, fix->gpus, &fix->pairs))
		fail_msg("%s does not pass", label);
	if (fix->gpus != gpus && passes_with(job, gpus, &fix->pairs))
		fail_msg("%s need not change the size", label);
	if (changes_gbs(fix) && one_change_keeps_the_batch(job, gpus))
		fail_msg("%s need not change the batch", label);
	for (size_t i = 0; i < fix->pairs.count; i++) {
		enum key_id id = key_find(text_before_equals(arena, fix->pairs.items[i]));
		struct words others = words_copy(arena, &fix->pairs);

		assert_true(id == KEY_COUNT ||
			    (keys[id].section != SECTION_MODEL && id != KEY_SEQ));
		words_remove(&others, fix->pairs.items[i]);
		/* Either end alone may split, but less evenly. */
		if (id != KEY_FIRST_STAGE_LAYERS && id != KEY_LAST_STAGE_LAYERS &&
		    passes_with(job, fix->gpus, &others))
			fail_msg("%s does not need %s", label, fix->pairs.items[i]);
	}
}

struct coverage {
	long refused;
	long fixed;
};

static void cover(struct coverage *coverage, const struct job *job)
{
	struct verdict verdict = verdict_of(job);
	struct fixes fixes = fixes_find(arena, job, &verdict);
	struct words errors =
		words_split(arena, rules_found(&verdict.findings, SEVERITY_ERROR), ",");
	bool mendable = errors.count > 0;

	for (size_t i = 0; i < errors.count; i++)
		mendable &= !comma_list_has(SHAPE_RULES, errors.items[i]);
	assert_true(mendable || !fixes.count);
	coverage->refused += mendable;
	coverage->fixed += fixes.count > 0;
	for (size_t i = 0; i < fixes.count; i++)
		assert_whole_and_spare(job, verdict.plan.gpus, &fixes.items[i]);
}

static void assert_covered(const struct coverage *coverage, long percent)
{
	printf("# %ld of %ld refusals have a fix\n", coverage->fixed, coverage->refused);
	assert_true(coverage->refused > 500);
	assert_true(100 * coverage->fixed >= percent * coverage->refused);
}

TEST(megatrons_refusals_get_fixes_that_pass_and_change_nothing_needlessly)
{
	skip_if_emulated();
	struct sheet sheet = sheet_read(source_path("tests/fixtures/oracle/layouts.tsv"));
	struct coverage coverage = { 0 };

	for (size_t row = 0; row < sheet.count; row++) {
		struct job job =
			job_of(sheet_recipe(&sheet, row, "tp", "ep_overlap"),
			       number_or(sheet_cell(&sheet, row, "world"), 1, 1L << 20, 0));
		cover(&coverage, &job);
	}
	assert_covered(&coverage, 100);
}

TEST(so_do_the_shipped_recipes_under_random_overrides_and_sizes)
{
	skip_if_emulated();
	static const char *const knobs[] = {
		"tp", "pp", "cp", "ep", "etp", "vpp", "mbs", "segment"
	};
	static const long sizes[] = { 1, 2, 3, 4, 5, 6, 8, 12, 16, 24, 32, 64, 128 };
	struct catalog catalog = shipped_catalog();
	struct words names = catalog_names(arena, &catalog, CATALOG_RECIPES);
	struct coverage coverage = { 0 };
	uint64_t seed = 2;

	for (size_t i = 0; i < 8 * names.count; i++) {
		struct text set = { .arena = arena };

		for (size_t count = random_below(&seed, 3); count; count--) {
			text_add(&set, "%s=", knobs[random_below(&seed, COUNT_OF(knobs))]);
			text_add(&set, "%ld,", sizes[random_below(&seed, COUNT_OF(sizes))]);
		}
		struct job job = job_of(recipe_with(names.items[i / 8], text_string(&set)),
					i % 2 ? 4 + 4 * (long)random_below(&seed, 160) : 0);
		cover(&coverage, &job);
	}
	assert_covered(&coverage, 99);
}

/* Each as "GPUS SET", with " | " between. */
static const char *fixes_of(const struct job *job)
{
	struct verdict verdict = verdict_of(job);
	struct fixes fixes = fixes_find(arena, job, &verdict);
	struct text text = { .arena = arena };

	for (size_t i = 0; i < fixes.count; i++) {
		text_separate(&text, " | ");
		text_add(&text, "%ld%s%s", fixes.items[i].gpus,
			 fixes.items[i].pairs.count ? " " : "",
			 words_join(arena, &fixes.items[i].pairs, ","));
	}
	return text_string(&text);
}

static const char *fixes_for(const char *name, const char *set, long gpus)
{
	struct job job = job_of(recipe_with(name, set), gpus);

	return fixes_of(&job);
}

TEST(names_the_nearest_size_on_each_side_and_the_recipes_own)
{
	assert_string_equal(fixes_for(ULTRA, "gpu_memory=288", 252), "256 | 128");
	/* On a GB200, half as many would run short of memory. */
	assert_string_equal(fixes_for(ULTRA, "", 252), "256");
	assert_string_equal(fixes_for(ULTRA, "gpu_memory=288", 4), "64 | 256");
	assert_string_equal(fixes_for("dsv3-h100-1024", "", 100000), "16384 | 1024");
}

TEST(offers_a_size_before_a_setting_and_one_of_each_kind_before_two_of_one)
{
	assert_string_equal(fixes_for(DSV3, "gpu_memory=288,pp=8", 0),
			    "256 pp=4 | 512 | 256 ep=32");
	assert_string_equal(fixes_for(ULTRA, "gpu_memory=288,pp=8", 0),
			    "256 pp=4 | 256 pp=2 | 256 first_stage_layers=12,last_stage_layers=12");
}

TEST(can_keep_the_users_vpp_by_writing_a_layout_for_it)
{
	assert_string_equal(fixes_for(DSV3, "gpu_memory=288,vpp=2", 0),
			    "256 vpp=none | 256 layout=Et*7|(t*8|)*6t*6mL");
}

TEST(passes_over_fixes_that_would_run_out_of_memory_or_span_racks)
{
	assert_string_equal(fixes_for("qwen3-30b-h100-16", "", 4), "16");
	assert_string_equal(fixes_for(ULTRA, "ep=128", 0), "256 ep=64 | 256 ep=32 | 256 ep=16");
}

TEST(changes_the_batch_when_policy_leaves_nothing_else)
{
	struct recipe *recipe = recipe_with(ULTRA, "");
	struct job job = job_of(recipe, 0);

	recipe_put_number(arena, recipe, KEY_GBS, 7);
	assert_null(strstr(fixes_of(&job), "gbs="));
	job.site = site_from("policies: [{name: p, allow_set: [gbs], max_gpus: 256}]");
	assert_contains(fixes_of(&job), "256 gbs=16");
}

TEST(offers_the_nearest_good_value_of_a_faulty_override_first)
{
	assert_string_equal(fixes_for(ULTRA, "gbs=250", 0), "256 gbs=256 | 256 gbs=240");
	assert_string_equal(fixes_for(DSV3, "gbs=250", 0), "256 gbs=256");
	assert_non_null(text_after(fixes_for(ULTRA, "cp=2,gbs=250", 0), "256 gbs=248"));
	assert_non_null(text_after(fixes_for(ULTRA, "tp=3,gbs=512", 0), "256 tp=4"));
	assert_non_null(text_after(fixes_for(ULTRA, "gbs=250", 252), "256 gbs=256"));
}

TEST(does_not_blame_an_override_for_the_jobs_size_or_where_there_is_no_recipe)
{
	assert_null(strstr(fixes_for(ULTRA, "gbs=512", 192), "gbs="));
	assert_null(strstr(fixes_for(NULL, "mbs=1,gbs=192", 128), "gbs="));
}

TEST(keeps_the_layout_of_a_job_that_resumes)
{
	const char *shape = "gpus_per_node=4,tp=4,pp=4,mbs=1,gbs=64,layers=48";
	static const char *const lifting[] = { "--finetune", "--no-load-optim",
					       "--dist-ckpt-optim-fully-reshardable" };
	const char *fresh = fixes_for(NULL, shape, 8);

	assert_contains(fresh, "tp=");
	assert_string_equal(fixes_for(NULL, text_format(arena, "%s,args=--load /a", shape), 8),
			    "16");
	for (size_t i = 0; i < COUNT_OF(lifting); i++)
		assert_string_equal(
			fixes_for(NULL,
				  text_format(arena, "%s,args=--load /a %s", shape, lifting[i]), 8),
			fresh);
}

TEST(changes_the_layout_of_a_job_that_resumes_if_nothing_else_will_do)
{
	assert_contains(fixes_for(NULL, "heads=16,tp=3,args=--load /a", 12), "tp=");
}

TEST(mends_the_layout_the_segment_and_the_environment_at_once)
{
	struct job job =
		job_of(recipe_with(ULTRA, "gpu_memory=288,deterministic=yes,segment=2"), 252);

	job.environment = (const char *[]){ "NCCL_ALGO=Tree", NULL };
	assert_string_equal(
		fixes_of(&job),
		"256 segment=16,env.NCCL_ALGO=Ring | 128 segment=16,env.NCCL_ALGO=Ring");
}

TEST(follows_a_recipe_onto_another_gpus_nodes)
{
	assert_string_equal(fixes_for("dsv3-h100-1024", "gpu=gb200", 0), "1024 gpus_per_node=4");
}

TEST(offers_nothing_for_a_job_that_passes_a_wrong_shape_or_a_locked_variable)
{
	struct job locked = job_of(recipe_with(ULTRA, "deterministic=yes"), 0);

	locked.site = site_from("locked_env: {NCCL_ALGO: Tree}");
	assert_string_equal(fixes_for(ULTRA, "", 0), "");
	assert_string_equal(fixes_for(ULTRA, "topk=513", 252), "");
	assert_string_equal(fixes_of(&locked), "");
}

TEST(does_not_offer_to_slip_under_a_policy_that_forbids_the_recipe)
{
	struct job job = job_of(recipe_with(ULTRA, ""), 252);

	job.site =
		site_from("policies: [{name: p, when: {min_gpus: 200}, allow_recipes: [dsv3*]}]");
	assert_string_equal(fixes_of(&job), "");
	job.site = site_from("policies: [{name: p, max_gpus: 200}]");
	assert_string_equal(fixes_of(&job), "128");
}

TEST(every_balanced_split_passes_and_places_each_layer_once)
{
	for (long layers = 1; layers <= 40; layers++) {
		for (long pp = 2; pp <= 9; pp++) {
			long vpp = 1 + (layers + pp) % 3;
			const char *shape = text_format(arena, "layers=%ld,mtp_layers=%ld,pp=%ld",
							layers, layers % 3, pp);
			const char *layout =
				stages_balance_layout(arena, layers, layers % 3, pp * vpp);
			long first = 0;
			long last = 0;
			const char *ways[2] = { layout ? text_format(arena, "layout=%s", layout)
						       : NULL };

			if (stages_balance_ends(layers, pp, vpp, &first, &last))
				ways[1] = text_format(
					arena, "vpp=%ld,first_stage_layers=%ld%s", vpp, first,
					last ? text_format(arena, ",last_stage_layers=%ld", last)
					     : "");
			for (size_t i = 0; i < COUNT_OF(ways); i++) {
				if (!ways[i])
					continue;
				struct plan plan =
					plan_resolve(recipe_with(NULL, text_format(arena, "%s,%s",
										   shape, ways[i])),
						     NULL, 0, 0);
				if (rules_first_error(&plan) || !stages_split(arena, &plan))
					fail_msg("%s,%s fails", shape, ways[i]);
			}
		}
	}
}

TEST_MAIN(CASE(megatrons_refusals_get_fixes_that_pass_and_change_nothing_needlessly),
	  CASE(so_do_the_shipped_recipes_under_random_overrides_and_sizes),
	  CASE(names_the_nearest_size_on_each_side_and_the_recipes_own),
	  CASE(offers_a_size_before_a_setting_and_one_of_each_kind_before_two_of_one),
	  CASE(can_keep_the_users_vpp_by_writing_a_layout_for_it),
	  CASE(passes_over_fixes_that_would_run_out_of_memory_or_span_racks),
	  CASE(changes_the_batch_when_policy_leaves_nothing_else),
	  CASE(offers_the_nearest_good_value_of_a_faulty_override_first),
	  CASE(does_not_blame_an_override_for_the_jobs_size_or_where_there_is_no_recipe),
	  CASE(keeps_the_layout_of_a_job_that_resumes),
	  CASE(changes_the_layout_of_a_job_that_resumes_if_nothing_else_will_do),
	  CASE(mends_the_layout_the_segment_and_the_environment_at_once),
	  CASE(follows_a_recipe_onto_another_gpus_nodes),
	  CASE(offers_nothing_for_a_job_that_passes_a_wrong_shape_or_a_locked_variable),
	  CASE(does_not_offer_to_slip_under_a_policy_that_forbids_the_recipe),
	  CASE(every_balanced_split_passes_and_places_each_layer_once))
