/* The floor, the peak, and what the verdict makes of them. */
#include "core/base/limits.h"
#include "core/job/advice.h"
#include "core/job/amend.h"
#include "core/memory/floor.h"
#include "core/memory/model.h"
#include "core/memory/recompute.h"
#include "tests/unit/support.h"

/* Each layer has 4 x 1024^2 parameters of attention, 8 x 1024^2 of MLP, and two norms. */
#define PLAIN "layers=8,hidden=1024,heads=8,ffn=4096,"
#define LAYER (12.0 * 1024 * 1024)
#define BATCHED PLAIN "vocab=32768,mbs=1,seq=2048,gbs=64,"
#define ULTRA "nemotron3-ultra-256"

#define assert_near(figure, expected, share) \
	do { \
		if ((figure) < (expected) * (1 - (share)) || \
		    (figure) > (expected) * (1 + (share))) \
			fail_msg("%s is %g, not %g", #figure, (figure), (double)(expected)); \
	} while (0)
/* But for the norms. */
#define assert_same(figure, expected) assert_near(figure, expected, 1e-3)

static double parameters_of(const char *model)
{
	struct plan plan =
		plan_resolve(recipe_with(NULL, text_format(arena, "model=%s", model)), NULL, 0, 0);

	return model_parameters(&plan);
}

static struct floor floor_of(const char *set, long gpus)
{
	struct plan plan = plan_resolve(recipe_with(NULL, set), NULL, gpus, 0);
	struct floor floor;

	assert_true(floor_find(&plan, FLOOR_OPTIMIZER, &floor));
	return floor;
}

static struct verdict judged(const char *name, const char *set, long gpus)
{
	struct job job = job_of(recipe_with(name, set), gpus);

	return verdict_of(&job);
}

static double activations_of(const char *set, long gpus, long rank)
{
	return judged(NULL, set, gpus).peak.ranks[rank].parts[PART_ACTIVATIONS];
}

static const char *level_of(struct verdict verdict, const char *rule)
{
	const struct finding *finding = findings_get(&verdict.findings, rule);

	return finding ? severity_names[finding->severity] : "none";
}

static const char *floor_level(const char *set, long gpus)
{
	return level_of(judged(NULL, set, gpus), "memory-floor");
}

TEST(counts_parameters_within_two_percent_of_the_published_totals)
{
	assert_near(parameters_of("nemotron3-ultra"), 550e9, 0.02);
	assert_near(parameters_of("nemotron3-super"), 120e9, 0.02);
	assert_near(parameters_of("dsv3"), 671e9, 0.02);
	assert_near(parameters_of("qwen3-235b"), 235e9, 0.02);
	assert_near(parameters_of("qwen3-30b"), 30e9, 0.02);
	assert_near(parameters_of("qwen3-next-80b"), 80e9, 0.02);
}

TEST(takes_two_four_and_twelve_bytes_and_shards_only_the_last_over_dp)
{
	struct floor floor = floor_of(PLAIN "tp=2,pp=2", 16);

	assert_same(floor.weights, 2 * 4 * LAYER / 2);
	assert_same(floor.gradients, 4 * 4 * LAYER / 2);
	assert_same(floor.optimizer, 12 * 4 * LAYER / 8);
	assert_same(floor_of(PLAIN "distributed_optimizer=no", 16).optimizer, 12 * 8 * LAYER);
	assert_same(floor_of(PLAIN "optimizer_instances=2", 16).optimizer, 12 * 8 * LAYER / 8);
}

TEST(flags_shrink_the_gradients_and_the_optimizer)
{
	assert_same(floor_of(PLAIN "args=--grad-reduce-in-bf16", 1).gradients, 2 * 8 * LAYER);
	assert_same(floor_of(PLAIN "precision=fp16", 1).gradients, 2 * 8 * LAYER);
	assert_same(floor_of(PLAIN "args=--use-precision-aware-optimizer --exp-avg-dtype bf16 "
				   "--exp-avg-sq-dtype bf16",
			     1)
			    .optimizer,
		    6 * 8 * LAYER);
	assert_same(floor_of(PLAIN "args=--optimizer muon", 1).optimizer, 8 * 8 * LAYER);
	assert_true(
		floor_of(PLAIN "args=--use-precision-aware-optimizer --optimizer-cpu-offload", 1)
			.optimizer < 1);
}

TEST(fsdp_shards_weights_and_gradients_too)
{
	struct floor floor = floor_of(PLAIN "fsdp=yes", 16);

	assert_same(floor_total(&floor), 18 * 8 * LAYER / 16);
}

TEST(small_formats_may_hold_the_weights)
{
	assert_same(floor_of(PLAIN "precision=fp8cs", 1).weights, 8 * LAYER);
	assert_same(floor_of(PLAIN "precision=nvfp4", 1).weights, 8 * LAYER * 9 / 16);
}

TEST(experts_are_divided_by_ep_and_etp_and_attention_by_tp)
{
	double attention = 4.0 * 1024 * 1024;
	double experts = 16 * 8.0 * 1024 * 1024;

	assert_same(floor_of(PLAIN "experts=16,tp=4,etp=2,ep=8", 16).weights,
		    2 * 8 * (attention / 4 + 16 * 1024 + experts / 16));
}

TEST(finds_the_heaviest_rank_however_the_layers_are_split)
{
	assert_int_equal(floor_of(PLAIN "pp=3,first_stage_layers=1,last_stage_layers=2", 3).rank,
			 1);
	assert_same(floor_of(PLAIN "pp=2,layout=Et|tt|ttt|ttL", 2).weights, 2 * 4 * LAYER);
	assert_int_equal(floor_of(PLAIN "pp=2,mtp_layers=1", 2).rank, 1);
	assert_int_equal(floor_of(PLAIN "pp=3,hybrid_pattern=**|*-|--|*|*|*", 3).rank, 2);
}

TEST(an_earlier_stage_holds_one_more_micro_batch)
{
	double step = activations_of(BATCHED "pp=8", 8, 2) - activations_of(BATCHED "pp=8", 8, 3);

	assert_true(step > 0);
	assert_same(activations_of(BATCHED "pp=8", 8, 1) - activations_of(BATCHED "pp=8", 8, 5),
		    4 * step);
	assert_same(activations_of(BATCHED "pp=8,mbs=2", 8, 2),
		    2 * activations_of(BATCHED "pp=8", 8, 2));
	assert_same(activations_of(BATCHED "pp=8,gbs=2", 8, 1),
		    activations_of(BATCHED "pp=8", 8, 6));
}

TEST(recomputing_and_offloading_each_lower_the_peak)
{
	static const char *const ways[] = { "recompute=selective:mlp",
					    "recompute=full:block:4",
					    "recompute=full:uniform:1",
					    "offload=core_attn",
					    "tp=2,sp=yes",
					    "cp=2" };

	for (size_t i = 0; i < COUNT_OF(ways); i++)
		assert_true(activations_of(text_format(arena, BATCHED "%s", ways[i]), 2, 0) <
			    0.95 * activations_of(BATCHED "pp=1", 2, 0));
}

TEST(more_recomputing_keeps_the_default_module)
{
	struct plan plan =
		plan_resolve(recipe_with(NULL, BATCHED "recompute=selective"), NULL, 8, 0);

	assert_string_equal(recompute_raised(arena, &plan, RECOMPUTE_CHEAP),
			    "selective:core_attn,layernorm");
}

TEST(refuses_only_what_the_job_is_certain_to_hold)
{
	assert_string_equal(floor_level("model=qwen3-235b,gpu=h100", 8), "error");
	assert_string_equal(floor_level("model=qwen3-30b,gpu=h100", 8), "warning");
	assert_string_equal(floor_level("model=qwen3-30b,gpu=h100,frozen_weights=no", 8), "error");
	assert_string_equal(floor_level("model=qwen3-30b,gpu=h100,args=--manual-gc", 8), "error");
	assert_string_equal(floor_level("model=qwen3-30b,gpu=h100,ep=4,args=--manual-gc", 8),
			    "warning");
	assert_string_equal(
		floor_level("model=qwen3-30b,gpu=h100,frozen_weights=yes,args=--manual-gc", 8),
		"none");
	assert_string_equal(floor_level("model=qwen3-30b,gpu=h100,ep=8", 16), "none");
	assert_string_equal(floor_level("model=qwen3-30b,gpu=h100,fsdp=yes", 8), "none");
	assert_string_equal(floor_level("model=qwen3-30b", 1), "none");
	assert_string_equal(floor_level("layers=9000,gpu=h100", 1), "none");
}

TEST(goes_by_the_memory_that_the_gpu_has)
{
	assert_string_equal(floor_level("model=qwen3-30b,gpu=a100,gpu_memory=40", 8), "error");
	assert_string_equal(floor_level("model=qwen3-30b,gpu_memory=40", 8), "error");
	assert_string_equal(floor_level("model=qwen3-30b,gpu=h100,gpu_memory=288", 8), "none");
	/* These weights take 112 GiB, and a GH200 has 96 or 144. */
	assert_string_equal(floor_level("model=qwen3-235b,gpu=gh200,pp=2,ep=2", 4), "warning");
	assert_string_equal(floor_level("model=qwen3-235b,gpu=gh200,gpu_memory=96,pp=2,ep=2", 4),
			    "error");
}

TEST(no_published_recipe_draws_a_warning)
{
	struct catalog catalog = shipped_catalog();
	struct words names = catalog_names(arena, &catalog, CATALOG_RECIPES);

	for (size_t i = 0; i < names.count; i++) {
		struct verdict verdict = judged(names.items[i], "", 0);

		assert_non_null(verdict.peak.ranks);
		if (findings_get(&verdict.findings, "memory-peak") ||
		    findings_get(&verdict.findings, "memory-floor"))
			fail_msg("%s takes %.1f GiB", names.items[i], verdict.peak.total / GIB);
	}
}

/* Each cure as "<GPUS SET>", once it has been tried afresh. */
static const char *cures_for(const char *name, const char *set)
{
	struct job job = job_of(recipe_with(name, set), 0);
	struct verdict verdict = verdict_of(&job);
	struct fixes cures = advice_give(arena, &job, &verdict);
	struct text text = { .arena = arena };

	assert_string_equal(level_of(verdict, "memory-peak"), "warning");
	assert_false(findings_refuse(&verdict.findings));
	for (size_t i = 0; i < cures.count; i++) {
		const char *pairs = words_join(arena, &cures.items[i].pairs, ",");
		struct verdict cured =
			judged(name, text_format(arena, "%s,%s", set, pairs), cures.items[i].gpus);

		assert_false(findings_refuse(&cured.findings));
		assert_true(peak_leaves_room(&cured.peak));
		text_add(&text, "<%ld %s>", cures.items[i].gpus, pairs);
	}
	return text_string(&text);
}

TEST(a_peak_without_room_gets_the_cheapest_cures_first)
{
	const char *cures = cures_for("qwen3-30b-gb200-8-bf16", "mbs=8");

	assert_non_null(text_after(cures, "<8 mbs=4><8 recompute=selective:"));
	assert_contains(cures_for(ULTRA, "mbs=32,gbs=2048"), "<256 mbs=2>");
	assert_contains(cures_for("dsv3-gb200-256", "seq=131072"), "cp=");
	cures = cures_for("qwen3-235b-gb200-128", "pp=2,ep=8,layout=none");
	assert_contains(cures, "ep=16");
	assert_contains(cures, "pp=4");
	assert_contains(cures_for("qwen3-30b-h100-16", "gpus=8,ep=8"), "<16 >");
}

TEST(an_h100_recipe_runs_on_an_h200_with_a_note)
{
	struct job job = job_of(recipe_with("qwen3-30b-h100-16", "mbs=2"), 0);
	struct verdict tuned = verdict_of(&job);

	job.site = site_from("partitions: {default: {gpu: h200, gpus_per_node: 8}}");
	struct verdict verdict = verdict_of(&job);
	assert_false(findings_refuse(&verdict.findings));
	assert_string_equal(level_of(verdict, "gpu-untuned"), "note");
	assert_string_equal(level_of(tuned, "memory-peak"), "warning");
	assert_string_equal(level_of(verdict, "memory-peak"), "none");
	assert_int_equal(verdict.env.count, tuned.env.count);
	job.site = site_from("partitions: {default: {gpu: a100, gpus_per_node: 8}}");
	assert_string_equal(level_of(verdict_of(&job), "gpu-type"), "error");
}

TEST(each_partition_is_held_to_its_own_memory)
{
	struct job job = job_of(recipe_with("qwen3-30b-h100-16", "mbs=2"), 0);

	job.site = site_from("partitions: {new: {gpu: h200, gpus_per_node: 8}, old: {gpu: h100, "
			     "gpus_per_node: 8}}");
	job.partitions = "new,old";
	assert_string_equal(level_of(verdict_of(&job), "memory-peak"), "warning");
}

TEST(the_controllers_phase_makes_no_estimate)
{
	struct job job = job_of(recipe_with(ULTRA, ""), 0);
	struct verdict verdict;

	assert_true(verdict_reach_only(arena, &job, PHASE_LAYOUT, &verdict));
	assert_null(verdict.peak.ranks);
}

TEST(the_largest_shape_still_fits_an_integer)
{
	const char *set = text_format(
		arena, "layers=%d,hidden=%ld,ffn=%ld,experts=%ld,mbs=%ld,seq=%ld", LIMIT_LAYERS,
		LIMIT_SIZE, LIMIT_SIZE, LIMIT_SIZE, LIMIT_SIZE, LIMIT_TOKENS);
	struct verdict verdict = judged(NULL, set, 1);
	struct floor floor = floor_of(set, 1);

	assert_true(floor_total(&floor) < (double)INT64_MAX);
	assert_true(verdict.peak.total > 0 && verdict.peak.total < (double)INT64_MAX);
	assert_true(model_parameters(&verdict.plan) < (double)INT64_MAX);
}

TEST_MAIN(CASE(counts_parameters_within_two_percent_of_the_published_totals),
	  CASE(takes_two_four_and_twelve_bytes_and_shards_only_the_last_over_dp),
	  CASE(flags_shrink_the_gradients_and_the_optimizer),
	  CASE(fsdp_shards_weights_and_gradients_too), CASE(small_formats_may_hold_the_weights),
	  CASE(experts_are_divided_by_ep_and_etp_and_attention_by_tp),
	  CASE(finds_the_heaviest_rank_however_the_layers_are_split),
	  CASE(an_earlier_stage_holds_one_more_micro_batch),
	  CASE(recomputing_and_offloading_each_lower_the_peak),
	  CASE(more_recomputing_keeps_the_default_module),
	  CASE(refuses_only_what_the_job_is_certain_to_hold),
	  CASE(goes_by_the_memory_that_the_gpu_has), CASE(no_published_recipe_draws_a_warning),
	  CASE(a_peak_without_room_gets_the_cheapest_cures_first),
	  CASE(an_h100_recipe_runs_on_an_h200_with_a_note),
	  CASE(each_partition_is_held_to_its_own_memory),
	  CASE(the_controllers_phase_makes_no_estimate),
	  CASE(the_largest_shape_still_fits_an_integer))
