/* The estimate beside what real GPUs measured. docs/evidence.md has the figures that this prints.
 */
#include <stdlib.h>

#include "core/base/number.h"
#include "core/job/amend.h"
#include "core/memory/floor.h"
#include "launcher/import/import.h"
#include "tests/unit/support.h"

#define MAX_ROWS 512

static struct verdict judged(const char *set, const char *line)
{
	struct words words = words_split(arena, line, " ");
	struct recipe *recipe = import_flags(arena, &words, NULL).run.flags.recipe;
	struct job job = job_of(recipe, 0);
	struct error error;

	if (!amend_recipe_texts(arena, NULL, recipe, &(struct words){ &set, 1 }, &error))
		fail_msg("%s", error.message);
	return verdict_of(&job);
}

static struct verdict judged_row(const struct sheet *sheet, size_t row)
{
	return judged(text_format(arena, "gpu=%s,gpus=%s,gpus_per_node=%s",
				  sheet_cell(sheet, row, "gpu"), sheet_cell(sheet, row, "gpus"),
				  sheet_cell(sheet, row, "gpus_per_node")),
		      sheet_cell(sheet, row, "flags"));
}

struct errors {
	double items[MAX_ROWS];
	size_t count;
};

static int ascending(const void *a, const void *b)
{
	return (*(const double *)a > *(const double *)b) -
	       (*(const double *)a < *(const double *)b);
}

static void assert_within(struct errors *errors, const char *rows, double median, double ninetieth)
{
	qsort(errors->items, errors->count, sizeof(double), ascending);
	double middle =
		(errors->items[(errors->count - 1) / 2] + errors->items[errors->count / 2]) / 2;
	double high = errors->items[quotient_up(9 * (long)errors->count, 10) - 1];

	print_message("# %zu %s: median %.1f%%, 90th percentile %.1f%%\n", errors->count, rows,
		      middle, high);
	assert_true(errors->count > 30 && middle <= median && high <= ninetieth);
}

TEST(comes_near_the_measured_peaks_and_keeps_the_floor_below_them)
{
	struct sheet sheet = sheet_read(source_path("tests/fixtures/memory/peaks.tsv"));
	struct errors all = { .count = 0 };
	struct errors large = all;
	struct errors explained = all;
	double highest = 0;

	for (size_t row = 0; row < sheet.count; row++) {
		double measured = strtod(sheet_cell(&sheet, row, "peak_bytes"), NULL);
		long rank = number_or(sheet_cell(&sheet, row, "rank"), 0, LIMIT_GPUS, -1);

		if (!text_after(sheet_cell(&sheet, row, "quality"), "good") || measured <= 0)
			continue;
		struct verdict verdict = judged_row(&sheet, row);
		const struct peak *peak = &verdict.peak;
		long stage = rank < 0 ? peak->heaviest : rank * peak->count / verdict.plan.gpus;
		double ratio = peak->ranks[stage].total / measured;
		double error = 100 * larger(ratio - 1, 1 - ratio);
		struct floor floor;

		assert_true(floor_find(&verdict.plan, FLOOR_OPTIMIZER, &floor));
		assert_true(floor.rank != stage || floor_total(&floor) < measured);
		all.items[all.count++] = error;
		if (measured <= 10 * GIB)
			continue;
		highest = larger(highest, ratio);
		large.items[large.count++] = error;
		if (!text_equal(sheet_cell(&sheet, row, "family"), "dsv3-proxy-stages"))
			explained.items[explained.count++] = error;
	}
	assert_within(&all, "runs", 2.5, 8);
	assert_within(&large, "above 10 GiB", 4, 20);
	assert_within(&explained, "of those without dsv3-proxy-stages", 4, 15);
	print_message("# above 10 GiB: at most %.2f times the measured peak\n", highest);
	assert_true(highest < USABLE_SHARE * HOPELESS_SHARE);
}

TEST(warns_of_most_failures_and_of_no_published_recipe)
{
	struct sheet sheet = sheet_read(source_path("tests/fixtures/memory/fits.tsv"));
	int warned = 0;

	for (size_t row = 0; row < sheet.count; row++) {
		struct verdict verdict = judged_row(&sheet, row);
		bool warns = findings_get(&verdict.findings, "memory-peak") ||
			     findings_get(&verdict.findings, "memory-floor");

		assert_non_null(verdict.peak.ranks);
		if (warns && !text_equal(sheet_cell(&sheet, row, "outcome"), "oom"))
			fail_msg("%s ran", sheet_cell(&sheet, row, "id"));
		warned += warns;
	}
	assert_in_range(warned, 7, 11);
}

#define RUN \
	"--swiglu --normalization RMSNorm --position-embedding-type rope --disable-bias-linear " \
	"--untie-embeddings-and-output-weights --group-query-attention --moe-router-topk 8 " \
	"--moe-grouped-gemm --expert-model-parallel-size 8 --expert-tensor-parallel-size 1 " \
	"--bf16 " \
	"--mock-data --tokenizer-type NullTokenizer --train-iters 10 --lr 1e-4 " \
	"--use-distributed-optimizer --seq-length 4096 --max-position-embeddings 4096 " \
	"--moe-token-dispatcher-type alltoall "
#define QWEN_235B \
	RUN "--num-layers 94 --hidden-size 4096 --num-attention-heads 64 --num-query-groups 4 " \
	    "--kv-channels 128 --vocab-size 151936 --num-experts 128 --moe-ffn-hidden-size 1536 " \
	    "--tensor-model-parallel-size 4 --sequence-parallel --pipeline-model-parallel-size 2 " \
	    "--micro-batch-size 1 --global-batch-size 16 "
#define QWEN_30B \
	RUN "--num-layers 48 --hidden-size 2048 --num-attention-heads 32 --num-query-groups 4 " \
	    "--kv-channels 128 --vocab-size 151936 --num-experts 128 --moe-ffn-hidden-size 768 "
#define QWEN_35B \
	RUN "--num-layers 40 --hidden-size 2048 --num-attention-heads 16 --num-query-groups 2 " \
	    "--kv-channels 256 --vocab-size 248320 --num-experts 256 --moe-ffn-hidden-size 512 " \
	    "--moe-shared-expert-intermediate-size 512 --linear-attention-freq 4 " \
	    "--experimental-attention-variant gated_delta_net --global-batch-size 480 "

static const char *said(struct verdict verdict, const char *rule)
{
	const struct finding *finding = findings_get(&verdict.findings, rule);

	return finding ? text_format(arena, "%s: %s", severity_names[finding->severity],
				     finding->message)
		       : "";
}

/* modelscope/ms-swift#6558 */
TEST(fp32_gradients_that_fill_the_gpu)
{
	assert_contains(said(judged("gpu=a100,gpus=64", QWEN_235B), "memory-floor"),
			"error: weights 28.3 + gradients 56.");
	assert_string_equal(
		said(judged("gpu=a100,gpus=64", QWEN_235B "--lora-rank 8"), "memory-floor"), "");
	assert_contains(said(judged("gpu=a100,gpus=64", QWEN_235B "$MORE"), "memory-floor"),
			"warning");
}

TEST(optimizer_state_is_certain_only_in_a_whole_command)
{
	const char *line = QWEN_235B "--grad-reduce-in-bf16";

	assert_contains(said(judged("gpu=a100,gpus=64", line), "memory-floor"), "error");
	assert_contains(said(judged("gpu=a100,gpus=64",
				    text_format(arena, "%s --exp-avg-dtype $TYPE", line)),
			     "memory-floor"),
			"warning");
}

#define TOO_LARGE QWEN_30B "--global-batch-size 512 --micro-batch-size 16 "

TEST(refuses_above_one_and_a_half_times_the_gpu)
{
	double gib = judged("gpus=8", TOO_LARGE).peak.total / GIB;
	long enough = (long)(gib / 1.5) + 1;

	assert_contains(said(judged(text_format(arena, "gpus=8,gpu_memory=%ld", enough), TOO_LARGE),
			     "memory-peak"),
			"warning");
	assert_contains(
		said(judged(text_format(arena, "gpus=8,gpu_memory=%ld", enough - 1), TOO_LARGE),
		     "memory-peak"),
		"error");
}

TEST(a_refusal_goes_by_the_largest_gpu_of_the_name)
{
	const char *line = QWEN_30B "--global-batch-size 512 --micro-batch-size 4";

	assert_contains(said(judged("gpu=gh200,gpus=8,gpu_memory=96", line), "memory-peak"),
			"error");
	assert_contains(said(judged("gpu=gh200,gpus=8", line), "memory-peak"), "warning");
}

TEST(only_warns_of_a_feature_that_was_not_measured_or_a_command_that_is_not_whole)
{
	static const char *const doubts[] = {
		"--optimizer muon",
		"--optimizer-cpu-offload --use-precision-aware-optimizer",
		"--cuda-graph-impl full_iteration",
		"--moe-expert-capacity-factor 1",
		"--mlp-chunks-for-training 4",
		"--tensor-parallel-num-weight-shards 2",
		"--experimental-attention-variant gated_delta_net --linear-attention-freq 4",
		"--freeze-all-layers",
		"--exp-avg-dtype $TYPE",
	};

	assert_contains(said(judged("gpu=gb200,gpus=8", TOO_LARGE), "memory-peak"), "error");
	for (size_t i = 0; i < COUNT_OF(doubts); i++) {
		struct verdict verdict =
			judged("gpu=gb200,gpus=8", text_format(arena, TOO_LARGE "%s", doubts[i]));

		if (verdict.peak.total <= 1.5 * verdict.peak.capacity ||
		    !text_after(said(verdict, "memory-peak"), "warning"))
			fail_msg("%s: %s", doubts[i], said(verdict, "memory-peak"));
	}
}

/* NVIDIA-NeMo/Megatron-Bridge#5489 */
TEST(a_micro_batch_one_too_large)
{
	struct verdict verdict = judged("gpu=gb200,gpus=8", QWEN_35B "--micro-batch-size 3");

	assert_contains(said(verdict, "memory-peak"), "warning");
	assert_false(findings_refuse(&verdict.findings));
	assert_string_equal(
		said(judged("gpu=gb200,gpus=8", QWEN_35B "--micro-batch-size 2"), "memory-peak"),
		"");
}

/* NVIDIA-NeMo/Megatron-Bridge#5499, on a GPU of 288 GB. The estimate stops just short of a warning.
 */
TEST(a_micro_batch_twice_too_large)
{
	const char *set = "gpu_memory=268,gpus=8";
	const char *line = QWEN_30B
		"--fp8-format e4m3 --fp8-recipe mxfp8 --global-batch-size 512 --micro-batch-size ";
	struct peak failed = judged(set, text_format(arena, "%s8", line)).peak;
	struct peak ran = judged(set, text_format(arena, "%s4", line)).peak;

	assert_true(failed.total > 0.85 * failed.capacity);
	assert_true(peak_leaves_room(&ran));
}

/* modelscope/ms-swift#5033 */
TEST(an_adapter_on_a_model_that_could_not_be_trained_there)
{
	const char *set = "model=qwen3-235b,gpu=h100,tp=4,ep=8,etp=1,sp=yes,mbs=8,gbs=16,seq=2048";
	struct job job = job_of(recipe_with(NULL, set), 8);
	struct verdict verdict = verdict_of(&job);

	assert_false(findings_refuse(&verdict.findings));
	assert_contains(said(verdict, "memory-floor"), "frozen_weights=yes");
	job.recipe = recipe_with(
		NULL, text_format(arena, "%s,frozen_weights=yes,recompute=full:uniform:1", set));
	verdict = verdict_of(&job);
	assert_false(findings_warn(&verdict.findings));
}

TEST_MAIN(CASE(comes_near_the_measured_peaks_and_keeps_the_floor_below_them),
	  CASE(warns_of_most_failures_and_of_no_published_recipe),
	  CASE(fp32_gradients_that_fill_the_gpu),
	  CASE(optimizer_state_is_certain_only_in_a_whole_command),
	  CASE(refuses_above_one_and_a_half_times_the_gpu),
	  CASE(a_refusal_goes_by_the_largest_gpu_of_the_name),
	  CASE(only_warns_of_a_feature_that_was_not_measured_or_a_command_that_is_not_whole),
	  CASE(a_micro_batch_one_too_large), CASE(a_micro_batch_twice_too_large),
	  CASE(an_adapter_on_a_model_that_could_not_be_trained_there))
