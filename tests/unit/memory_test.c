#include "core/base/limits.h"
#include "core/plan/memory.h"
#include "tests/unit/support.h"

/* Each layer has 4 x 1024^2 parameters of attention and 8 x 1024^2 of MLP. */
#define PLAIN "layers=8,hidden=1024,heads=8,ffn=4096,"
#define LAYER (12.0 * 1024 * 1024)
#define LIGHTNING \
	"model=nemotron3-nano,hybrid_pattern=" \
	"MEMEM*EMEMEM*EMEMEM*EMEMEM*EMEMEM*EMEMEMEM*EMEMEMEME/*E/*E,"

#define assert_near(figure, expected, share) \
	do { \
		if ((figure) < (expected) * (1 - (share)) || \
		    (figure) > (expected) * (1 + (share))) \
			fail_msg("%s is %g, not %g", #figure, (figure), (double)(expected)); \
	} while (0)
#define assert_same(figure, expected) assert_near(figure, expected, 1e-9)

static double parameters_of(const char *model)
{
	struct plan plan =
		plan_resolve(recipe_with(NULL, text_format(arena, "model=%s", model)), NULL, 0, 0);

	return memory_parameters(&plan);
}

static struct memory floor_of(const char *set, long gpus)
{
	struct plan plan = plan_resolve(recipe_with(NULL, set), NULL, gpus, 0);
	struct memory memory;

	assert_true(memory_floor(&plan, &memory));
	return memory;
}

static double floor_gib(const char *set, long gpus)
{
	struct memory memory = floor_of(set, gpus);

	return memory_total(&memory) / GIB;
}

static const char *memory_finding(const char *set, long gpus)
{
	struct job job = job_of(recipe_with(NULL, set), gpus);
	struct verdict verdict = verdict_of(&job);
	const struct finding *finding = findings_get(&verdict.findings, "memory-floor");

	return finding ? severity_names[finding->severity] : "none";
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

/* Allocated peaks from Megatron-Bridge's verification cards and Megatron-LM's tests and tracker. */
TEST(stays_under_every_measured_peak)
{
	assert_true(floor_gib("model=nemotron3-super,pp=2,ep=32", 64) < 58.1);
	/* The GPU count is not confirmed; 64 is the fewest, and so has the highest floor. */
	assert_true(floor_gib("model=nemotron3-super,precision=mxfp8,tp=2,etp=1,ep=64", 64) <
		    116.7);
	assert_true(floor_gib(LIGHTNING "ep=8", 8) < 158.2);
	/* EP is not stated; the same model's other runs use 8. */
	assert_true(floor_gib(LIGHTNING "cp=2,ep=8", 16) < 68.5);
	assert_true(
		floor_gib("model=dsv3,layers=14,mtp_layers=0,pp=4,ep=16,layout=Et*3|(t*4|)*2t*3L",
			  64) *
			1024 <
		60154);
}

TEST(takes_two_two_and_twelve_bytes_and_shards_only_the_last_over_dp)
{
	struct memory memory = floor_of(PLAIN "tp=2,pp=2", 16);

	assert_same(memory.weights, 2 * 4 * LAYER / 2);
	assert_same(memory.gradients, 2 * 4 * LAYER / 2);
	assert_same(memory.optimizer, 12 * 4 * LAYER / 8);
	assert_same(floor_of(PLAIN "distributed_optimizer=no", 16).optimizer, 12 * 8 * LAYER);
	assert_same(floor_of(PLAIN "optimizer_instances=2", 16).optimizer, 12 * 8 * LAYER / 8);
}

TEST(fsdp_shards_weights_and_gradients_too)
{
	assert_same(floor_gib(PLAIN "fsdp=yes", 16) * GIB, 16 * 8 * LAYER / 16);
}

TEST(small_formats_may_hold_the_weights)
{
	assert_same(floor_of(PLAIN "precision=fp8block", 1).weights, 8 * LAYER);
	assert_same(floor_of(PLAIN "precision=nvfp4", 1).weights, 8 * LAYER / 2);
}

TEST(experts_are_divided_by_ep_and_etp_and_the_rest_by_tp)
{
	double attention_and_router = 4.0 * 1024 * 1024 + 16 * 1024;
	double experts = 16 * 8.0 * 1024 * 1024;

	assert_same(floor_of(PLAIN "experts=16,tp=4,etp=2,ep=8", 16).weights,
		    2 * 8 * (attention_and_router / 4 + experts / 16));
}

TEST(finds_the_heaviest_rank_however_the_layers_are_split)
{
	assert_int_equal(floor_of(PLAIN "pp=3,first_stage_layers=1,last_stage_layers=2", 3).stage,
			 1);
	assert_int_equal(floor_of(PLAIN "pp=2,layout=Et|tt|ttt|ttL", 2).weights, 2 * 4 * LAYER);
	assert_int_equal(floor_of(PLAIN "pp=2,mtp_layers=1", 2).stage, 1);
	assert_int_equal(floor_of(PLAIN "pp=3,hybrid_pattern=**|*-|--|*|*|*", 3).stage, 2);
}

TEST(refuses_only_if_weights_and_gradients_alone_cannot_fit)
{
	assert_string_equal(memory_finding("model=qwen3-30b,gpu=h100", 8), "error");
	assert_string_equal(memory_finding("model=qwen3-30b,gpu=h100,ep=2", 8), "warning");
	assert_string_equal(memory_finding("model=qwen3-30b,gpu=h100,ep=8", 16), "none");
	assert_string_equal(memory_finding("model=qwen3-30b,gpu=h100,fsdp=yes", 8), "none");
	assert_string_equal(memory_finding("model=qwen3-30b", 1), "none");
	assert_string_equal(memory_finding("layers=9000,gpu=h100", 1), "none");
}

TEST(the_largest_shape_still_fits_an_integer)
{
	const char *set = text_format(arena, "layers=%d,hidden=%ld,ffn=%ld,experts=%ld",
				      LIMIT_LAYERS, LIMIT_SIZE, LIMIT_SIZE, LIMIT_SIZE);
	struct memory memory = floor_of(set, 1);

	assert_true(memory_total(&memory) < (double)INT64_MAX);
	assert_true(memory.parameters < (double)INT64_MAX);
}

TEST_MAIN(CASE(counts_parameters_within_two_percent_of_the_published_totals),
	  CASE(stays_under_every_measured_peak),
	  CASE(takes_two_two_and_twelve_bytes_and_shards_only_the_last_over_dp),
	  CASE(fsdp_shards_weights_and_gradients_too), CASE(small_formats_may_hold_the_weights),
	  CASE(experts_are_divided_by_ep_and_etp_and_the_rest_by_tp),
	  CASE(finds_the_heaviest_rank_however_the_layers_are_split),
	  CASE(refuses_only_if_weights_and_gradients_alone_cannot_fit),
	  CASE(the_largest_shape_still_fits_an_integer))
