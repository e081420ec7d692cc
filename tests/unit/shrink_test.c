#include "launcher/shrink/shrink.h"
#include "launcher/shrink/suite.h"
#include "tests/unit/megatron_support.h"

#define EXPERTS "  --num-experts: 24\n"

static bool try_shrink(const char *yaml, long gpus, struct shrunk *shrunk, struct error *error)
{
	struct config config = config_of(yaml);

	return shrink_config(arena, &config, &(struct shrink_target){ .gpus = gpus }, shrunk,
			     error);
}

static struct shrunk shrunk_of(const char *yaml, long gpus)
{
	struct shrunk shrunk;
	struct error error;

	if (!try_shrink(yaml, gpus, &shrunk, &error))
		fail_msg("%s", error.message);
	return shrunk;
}

static const char *adapted(const char *yaml, long gpus)
{
	struct shrunk shrunk = shrunk_of(yaml, gpus);

	if (shrunk.outcome != SHRINK_ADAPTATION)
		fail_msg("%s: %s", shrink_outcome_names[shrunk.outcome], shrunk.reason);
	return shrunk.config.source.bytes;
}

static const char *why_impossible(const char *yaml, long gpus)
{
	struct shrunk shrunk = shrunk_of(yaml, gpus);

	assert_int_equal(shrunk.outcome, SHRINK_IMPOSSIBLE);
	assert_int_equal(shrunk.changes.count, 0);
	return shrunk.reason;
}

TEST(copies_what_fits)
{
	const char *yaml = ARGS TP "2\n" PP "2\n" VPP "2\n";
	struct shrunk shrunk = shrunk_of(yaml, 4);

	assert_int_equal(shrunk.outcome, SHRINK_COPY);
	assert_string_equal(shrunk.config.source.bytes, yaml);
}

TEST(halves_pp_before_ep_and_no_further_than_needed)
{
	assert_string_equal(adapted(ARGS PP "8\n" VPP "2\n", 4), ARGS PP "4\n" VPP "2\n");
	assert_string_equal(adapted(ARGS PP "4\n" EP "2\n" EXPERTS, 4),
			    ARGS PP "2\n" EP "2\n" EXPERTS);
	assert_string_equal(adapted(ARGS PP "2\n" EP "4\n" EXPERTS, 4),
			    ARGS PP "1\n" EP "4\n" EXPERTS);
	assert_string_equal(adapted(ARGS PP "2\n" EP "8\n" EXPERTS, 4),
			    ARGS PP "1\n" EP "4\n" EXPERTS);
	assert_string_equal(adapted(ARGS PP "4\n" EP "8\n" EXPERTS, 1),
			    ARGS PP "1\n" EP "1\n" EXPERTS);
}

TEST(keeps_pp_where_halving_it_does_not_help)
{
#define SMALL_BATCH "  --micro-batch-size: 1\n  --global-batch-size: 2\n"
	assert_string_equal(adapted(ARGS PP "2\n" EP "3\n" EXPERTS, 4),
			    ARGS PP "2\n" EP "1\n" EXPERTS);
	/* With PP 1, DP would be 4, which the batch cannot feed. */
	assert_string_equal(adapted(ARGS PP "2\n" EP "4\n" EXPERTS SMALL_BATCH, 4),
			    ARGS PP "2\n" EP "2\n" EXPERTS SMALL_BATCH);
}

TEST(takes_any_divisor_where_a_size_is_no_power_of_two)
{
	assert_string_equal(adapted(ARGS PP "6\n", 4), ARGS PP "2\n");
	assert_string_equal(adapted(ARGS EP "12\n" EXPERTS, 3), ARGS EP "3\n" EXPERTS);
}

TEST(drops_what_pp_1_forbids_and_nothing_else)
{
	static const char *const forbidden[] = {
		VPP "2\n",
		"  --num-layers-per-virtual-pipeline-stage: 2\n",
		"  --pipeline-model-parallel-layout: Ett|tt|tt|ttL # by hand\n",
		"  --pipeline-model-parallel-layout: >\n    Et*4|t*4L\n",
		"  --decoder-first-pipeline-num-layers: 3\n  --decoder-last-pipeline-num-layers: "
		"5\n",
		"  --defer-embedding-wgrad-compute: true\n",
		VPP "2\n  --overlap-p2p-communication-warmup-flush: true\n  "
		    "--overlap-param-gather-with-optimizer-step: true\n",
	};
	const char *rest = "  # stays\n  --num-layers: 8\n  --overlap-param-gather: true\n"
			   "  --overlap-grad-reduce: true\n  --use-distributed-optimizer: true\n";

	for (size_t i = 0; i < COUNT_OF(forbidden); i++)
		assert_string_equal(
			adapted(text_format(arena, ARGS TP "4\n" PP "2\n%s%s", forbidden[i], rest),
				4),
			text_format(arena, ARGS TP "4\n" PP "1\n%s", rest));
}

TEST(a_hybrid_pattern_loses_its_bars_and_keeps_its_layers)
{
	assert_string_equal(adapted(ARGS PP "2\n  --hybrid-override-pattern: '*M|-M/*-'\n", 1),
			    ARGS PP "1\n  --hybrid-override-pattern: '*M-M/*-'\n");
}

TEST(uneven_ends_stay_only_where_they_are_known_to_work)
{
#define FIRST "  --decoder-first-pipeline-num-layers: 1\n"
	assert_string_equal(adapted(ARGS PP "4\n" FIRST "  --num-layers: 7\n", 2),
			    ARGS PP "2\n" FIRST "  --num-layers: 7\n");
	assert_string_equal(adapted(ARGS PP "4\n" FIRST, 2), ARGS PP "1\n");
}

TEST(hybrideps_variable_follows_ep)
{
#define HYBRIDEP(ranks) \
	"ENV_VARS:\n  " HYBRIDEP_RANKS ": " ranks "\n" ARGS EP ranks "\n" EXPERTS \
	"  --moe-token-dispatcher-type: flex\n  --moe-flex-dispatcher-backend: hybridep\n"
	assert_string_equal(adapted(HYBRIDEP("8"), 4), HYBRIDEP("4"));
}

TEST(never_changes_tp_cp_the_model_or_the_batch)
{
	assert_contains(why_impossible(ARGS TP "8\n" PP "2\n", 4), "not a multiple of TP 8");
	assert_contains(why_impossible(ARGS TP "2\n" CP "4\n", 4), "TP 2 x CP 4");
	assert_contains(
		why_impossible(ARGS "  --micro-batch-size: 1\n  --global-batch-size: 8\n", 3),
		"[gbs-divisible]");
	assert_contains(
		why_impossible(ARGS EP "2\n" EXPERTS "  --moe-token-dispatcher-type: flex\n", 1),
		"[deepep-needs-ranks]");
}

TEST(does_not_hide_a_fault_that_no_size_causes)
{
	assert_contains(why_impossible(ARGS PP "8\n  --num-layers: 12\n", 4),
			"refused at any size");
}

TEST(keeps_quotes_comments_line_ends_and_byte_order_mark)
{
	static const char *const cases[][2] = {
		{ ARGS PP "'2'   # was 4\n", ARGS PP "'1'   # was 4\n" },
		{ ARGS PP "2\n" VPP "2", ARGS PP "1\n" },
		{ ARGS PP "&p !!int 2\n", ARGS PP "&p !!int 1\n" },
		{ "N: &n 2\n" ARGS PP "*n # two\n" VPP "*n\n", "N: &n 2\n" ARGS PP "1 # two\n" },
		{ ARGS PP "4\n" VPP "2\n" PP "2\n" VPP "3\n", ARGS PP "1\n" PP "1\n" },
		{ "\xEF\xBB\xBFMODEL_ARGS:\r\n" VPP "2\r\n" PP "2\r\n",
		  "\xEF\xBB\xBFMODEL_ARGS:\r\n" PP "1\r\n" },
		{ "MODEL_ARGS:\r" VPP "2\r" PP "2\r", "MODEL_ARGS:\r" PP "1\r" },
		{ "# a\xE2\x80\xA8# b\n" ARGS PP "2\n", "# a\xE2\x80\xA8# b\n" ARGS PP "1\n" },
		{ "\xEF\xBB\xBFMODEL_ARGS: {--note: é→," VPP "2," PP "2}",
		  "\xEF\xBB\xBFMODEL_ARGS: {--note: é→,  --pipeline-model-parallel-size: 1}" },
	};

	for (size_t i = 0; i < COUNT_OF(cases); i++)
		assert_string_equal(adapted(cases[i][0], 1), cases[i][1]);
}

TEST(shrinks_every_run_and_edits_a_merged_flag_where_it_is_written)
{
#define RUNS "MODEL_ARGS:\n  <<: *base\nMODEL_ARGS_2:\n  <<: *base\n"
	assert_string_equal(adapted("B: &base\n" PP "4\n" VPP "2\n" RUNS PP "2\n" VPP "3\n", 1),
			    "B: &base\n" PP "1\n" RUNS PP "1\n");
}

TEST(a_run_with_a_gpu_count_of_its_own_is_judged_at_that)
{
#define ON(gpus) \
	"TEST_TYPE: checkpoint-consistency\n" \
	"MODEL_ENV_VARS: {MODEL_ARGS: {GPUS_PER_NODE: " gpus "}}\n" ARGS SMALL_BATCH
	assert_int_equal(shrunk_of(ON("2"), 4).outcome, SHRINK_COPY);
	assert_contains(why_impossible(ON("8"), 4), "asks for 8 GPUs");
}

TEST(refuses_an_edit_that_an_anchor_would_carry_to_another_value)
{
	struct shrunk shrunk;
	struct error error;

	assert_false(try_shrink(ARGS PP "&n 2\n  --global-batch-size: *n\n", 1, &shrunk, &error));
	assert_contains(error.message, "t.yaml:3: --global-batch-size: in MODEL_ARGS this shares");
	assert_false(
		try_shrink(ARGS PP "2\n" VPP "&n 2\n  --eval-iters: *n\n", 1, &shrunk, &error));
	assert_contains(error.message, "t.yaml:3: cannot rewrite this in place");
}

static const enum key_id paired_keys[] = {
	KEY_TP, KEY_PP, KEY_EP, KEY_ETP, KEY_CP, KEY_GBS, KEY_MBS
};

static const char *pair_cell(const struct sheet *sheet, size_t row, enum key_id id,
			     const char *side)
{
	const char *cell = sheet_cell(sheet, row, text_format(arena, "%s_%s", keys[id].name, side));

	return text_equal(cell, "-") ? NULL : cell;
}

/* The table has only the sizes; the one other flag that decides a pair is in the case's name. */
static const char *original_of(const struct sheet *sheet, size_t row)
{
	struct text text = { .arena = arena };

	text_add(&text, ARGS "  --sequence-parallel: true\n  --disable-bias-linear: true\n");
	if (text_equal(sheet_cell(sheet, row, "model"), "moe"))
		text_add(&text, EXPERTS);
	if (strstr(sheet_cell(sheet, row, "case"), "multi_dist_optimizer_instances"))
		text_add(&text, "  --num-distributed-optimizer-instances: 2\n");
	for (size_t i = 0; i < COUNT_OF(paired_keys); i++)
		if (pair_cell(sheet, row, paired_keys[i], "before"))
			text_add(&text, "  %s: %s\n", keys[paired_keys[i]].megatron,
				 pair_cell(sheet, row, paired_keys[i], "before"));
	return text_string(&text);
}

TEST(gives_megatrons_own_one_node_sizes_unless_they_change_the_batch)
{
	struct sheet sheet = sheet_read(source_path("tests/fixtures/oracle/shrink-pairs.tsv"));
	int matched = 0;

	for (size_t row = 0; row < sheet.count; row++) {
		struct shrunk shrunk = shrunk_of(original_of(&sheet, row), 4);
		const struct recipe *small = shrunk.config.runs[0].imported.run.flags.recipe;
		bool fits = text_equal(sheet_cell(&sheet, row, "unchanged_on_4"), "ok");

		assert_int_equal(shrunk.outcome, fits ? SHRINK_COPY : SHRINK_ADAPTATION);
		if (!text_equal(sheet_cell(&sheet, row, "gbs_before"),
				sheet_cell(&sheet, row, "gbs_after")))
			continue;
		for (size_t i = 0; i < COUNT_OF(paired_keys); i++)
			if (!text_equal(recipe_text(small, paired_keys[i]),
					pair_cell(&sheet, row, paired_keys[i], "after")))
				fail_msg("%s: %s differs", sheet_cell(&sheet, row, "case"),
					 keys[paired_keys[i]].name);
		matched++;
	}
	assert_int_equal(matched, 58);
}

static struct suite suite_of(const char *yaml)
{
	struct source source;
	struct suite suite = { 0 };
	struct error error;

	if (!source_parse(arena, "s.yaml", yaml, strlen(yaml), &source, &error) ||
	    !suite_from_source(arena, &source, &suite, &error))
		fail_msg("%s", error.message);
	return suite;
}

/* The text with one more case, or the error. */
static const char *with_a_case(const char *yaml)
{
	const struct suite_case added = { "new", words_split(arena, "mr", ",") };
	struct suite suite = suite_of(yaml);
	struct error error;

	return suite_add(arena, &suite, &added, 1, &error) ? suite.source.bytes
							   : arena_strdup(arena, error.message);
}

#define OLD "- {test_case: [old], products: [{scope: [L2]}]}"
#define NEW(indent, end) \
	indent "- test_case: [new]" end indent "  products:" end indent \
	       "    - environment: [dev]" end indent "      scope: [mr]" end indent \
	       "      platforms: [dgx_gb200]" end

TEST(adds_a_case_in_the_style_of_the_list)
{
	static const char *const cases[][2] = {
		{ "products:\n  " OLD "\n  # end\n",
		  "products:\n  " OLD "\n  # end\n" NEW("  ", "\n") },
		{ "products:\r\n" OLD, "products:\r\n" OLD "\r\n" NEW("", "\r\n") },
		{ "products:\n    " OLD "\nspec: {}\n",
		  "products:\n    " OLD "\n" NEW("    ", "\n") "spec: {}\n" },
		{ "products: [] # none\nspec: {}\n",
		  "products: # none\n" NEW("  ", "\n") "spec: {}\n" },
		{ "products:\n", "products:\n" NEW("  ", "\n") },
		{ "spec: {}", "spec: {}\nproducts:\n" NEW("  ", "\n") },
	};

	for (size_t i = 0; i < COUNT_OF(cases); i++)
		assert_string_equal(with_a_case(cases[i][0]), cases[i][1]);
	assert_contains(with_a_case("products: [{test_case: [a]}]\n"), "s.yaml:1: cannot rewrite");
}

TEST(a_tier_is_the_scope_of_its_older_name)
{
	struct suite suite = suite_of("products:\n" OLD "\n");

	assert_true(suite_case_has_scope(suite_find(&suite, "old"), "nightly"));
	assert_false(suite_case_has_scope(suite_find(&suite, "old"), "weekly"));
}

TEST_MAIN(CASE(copies_what_fits), CASE(halves_pp_before_ep_and_no_further_than_needed),
	  CASE(keeps_pp_where_halving_it_does_not_help),
	  CASE(takes_any_divisor_where_a_size_is_no_power_of_two),
	  CASE(drops_what_pp_1_forbids_and_nothing_else),
	  CASE(a_hybrid_pattern_loses_its_bars_and_keeps_its_layers),
	  CASE(uneven_ends_stay_only_where_they_are_known_to_work),
	  CASE(hybrideps_variable_follows_ep), CASE(never_changes_tp_cp_the_model_or_the_batch),
	  CASE(does_not_hide_a_fault_that_no_size_causes),
	  CASE(keeps_quotes_comments_line_ends_and_byte_order_mark),
	  CASE(shrinks_every_run_and_edits_a_merged_flag_where_it_is_written),
	  CASE(a_run_with_a_gpu_count_of_its_own_is_judged_at_that),
	  CASE(refuses_an_edit_that_an_anchor_would_carry_to_another_value),
	  CASE(gives_megatrons_own_one_node_sizes_unless_they_change_the_batch),
	  CASE(adds_a_case_in_the_style_of_the_list), CASE(a_tier_is_the_scope_of_its_older_name))
