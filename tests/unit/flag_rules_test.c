/* The rules about whole command lines, beside Megatron-LM's own verdicts. */
#include "core/rules/condition.h"
#include "tests/unit/command_support.h"

#define STOCK "python pretrain_gpt.py "
#define MODEL \
	"--num-layers 48 --hidden-size 2048 --num-attention-heads 32 --ffn-hidden-size 6144 " \
	"--seq-length 4096 --max-position-embeddings 4096 --micro-batch-size 1 " \
	"--disable-bias-linear --swiglu --bf16 --mock-data --tokenizer-type NullTokenizer " \
	"--vocab-size 32000 --train-iters 10 --eval-interval 5 --use-distributed-optimizer "
#define DENSE MODEL "--lr 1e-4 "
#define MOE \
	DENSE "--num-experts 32 --moe-ffn-hidden-size 768 --moe-grouped-gemm " \
	      "--expert-model-parallel-size 8 "
#define ALLTOALL MOE "--moe-token-dispatcher-type alltoall "
#define ON_H100 "gpu=h100,gpus=8"

static struct findings judged(const char *set, const char *variables, const char *line)
{
	struct job job = job_of_command(set, variables, line);

	return verdict_of(&job).findings;
}

static const char *said(struct findings findings, enum severity severity, const char *rule)
{
	const struct finding *finding = findings_get(&findings, rule);

	if (!finding || finding->severity != severity)
		fail_msg("no %s %s among errors '%s' and warnings '%s'", severity_names[severity],
			 rule, rules_found(&findings, SEVERITY_ERROR),
			 rules_found(&findings, SEVERITY_WARNING));
	return finding ? finding->message : "";
}

static void assert_clean(struct findings findings)
{
	assert_string_equal(rules_found(&findings, SEVERITY_ERROR), "");
	assert_string_equal(rules_found(&findings, SEVERITY_WARNING), "");
}

/* What the table's method cannot see: memory, and Transformer Engine's own checks. */
static bool is_beyond_the_table(const struct finding *finding)
{
	return finding_is_memory_floor(finding) || finding_is_memory_peak(finding) ||
	       text_equal(finding->rule, "precision-needs-blackwell");
}

static bool objects(const struct findings *findings)
{
	for (size_t i = 0; i < findings->count; i++)
		if (findings->items[i].severity == SEVERITY_ERROR ||
		    findings->items[i].row->kind == RULE_KIND_FAULT)
			return true;
	return false;
}

/* A stated release must agree both ways. Without one, what any release starts must pass. */
static void compare_with_table(bool stated)
{
	struct command_table table = command_table_read();
	size_t wrong = 0;

	for (size_t row = 0; row < table.cases.count; row++) {
		struct command_case known = command_case_at(&table, row, stated);

		if (!known.starts && !stated)
			continue;
		struct findings findings = judged(known.set, known.variables, known.line);
		findings_drop(&findings, is_beyond_the_table);
		if (known.starts ? !findings_refuse(&findings) : objects(&findings))
			continue;
		print_message("case %s with %s: Megatron says %s, smoe '%s'\n", known.id, known.set,
			      sheet_cell(&table.cases, row, "rule"),
			      rules_found(&findings, SEVERITY_ERROR));
		wrong++;
	}
	assert_int_equal(wrong, 0);
}

TEST(agrees_with_each_release_on_every_command)
{
	skip_if_emulated();
	compare_with_table(true);
}

TEST(without_a_release_no_rule_refuses_what_one_starts)
{
	skip_if_emulated();
	compare_with_table(false);
}

static bool is_well_formed(const char *condition)
{
	struct plan plan = plan_resolve(recipe_with(NULL, ""), NULL, 0, 0);
	struct run run = run_from_recipe(arena, &(struct run_context){ .plan = &plan });
	struct situation situation = { .arena = arena, .run = &run };
	struct evaluation evaluation = { &situation, NEWEST_RELEASE, .thorough = true };

	condition_is(&evaluation, condition, true);
	return !evaluation.malformed;
}

TEST(every_row_is_written_in_the_language)
{
	assert_false(is_well_formed("--bf16 and --no-such-flag"));
	assert_false(is_well_formed("--bf16 or no_such_term"));
	for (const struct rule *rule = rules + RULE_FIRST_FLAG_ROW; rule < rules + RULE_COUNT;
	     rule++)
		if (!is_well_formed(rule_flag_row(rule)->when) ||
		    !is_well_formed(rule_flag_row(rule)->what))
			fail_msg("%s: '%s', '%s'", rule->name, rule_flag_row(rule)->when,
				 rule_flag_row(rule)->what);
}

TEST(a_sound_command_draws_nothing)
{
	assert_clean(judged(ON_H100, "", STOCK ALLTOALL));
	assert_clean(judged(ON_H100 ",megatron=0.16", "", STOCK ALLTOALL));
}

TEST(a_message_names_the_flags_and_the_way_out)
{
	assert_string_equal(said(judged(ON_H100, "", STOCK DENSE "--overlap-param-gather"),
				 SEVERITY_ERROR, "param-gather-needs-grad-reduce"),
			    "--overlap-param-gather needs --overlap-grad-reduce; add that, or drop "
			    "--overlap-param-gather");
}

TEST(a_slip_gets_the_nearest_flag_or_choice)
{
	assert_contains(
		said(judged(ON_H100 ",megatron=0.20", "", STOCK DENSE "--overlap-grad-reduse"),
		     SEVERITY_ERROR, "flag-unknown"),
		"did you mean --overlap-grad-reduce?");
	assert_contains(said(judged(ON_H100, "", STOCK DENSE "--fp8-recipe mxpf8"), SEVERITY_ERROR,
			     "value-choice"),
			"did you mean mxfp8?");
	said(judged(ON_H100, "", STOCK DENSE "--fp8-recipe tensorwise,delayed"), SEVERITY_ERROR,
	     "value-choice");
}

TEST(an_unknown_flag_may_be_a_forks_unless_a_release_is_stated)
{
	said(judged(ON_H100, "", STOCK DENSE "--my-own-flag"), SEVERITY_WARNING, "flag-unknown");
	said(judged(ON_H100 ",megatron=0.18", "", STOCK DENSE "--my-own-flag"), SEVERITY_ERROR,
	     "flag-unknown");
}

TEST(a_rule_of_some_releases_refuses_only_under_those)
{
	const char *line = STOCK DENSE "--cross-entropy-loss-fusion --cross-entropy-fusion-impl te";

	assert_contains(said(judged(ON_H100, "", line), SEVERITY_WARNING, "te-cross-entropy"),
			"0.18 to 0.20");
	said(judged(ON_H100 ",megatron=0.18", "", line), SEVERITY_ERROR, "te-cross-entropy");
	assert_clean(judged(ON_H100 ",megatron=0.17", "", line));
}

TEST(a_script_of_ones_own_may_supply_what_is_missing)
{
	said(judged(ON_H100 ",megatron=0.20", "", STOCK MODEL), SEVERITY_ERROR, "lr-missing");
	said(judged(ON_H100 ",megatron=0.20", "", "python mine.py " MODEL), SEVERITY_WARNING,
	     "lr-missing");
}

TEST(a_variable_may_hold_the_flag_that_another_needs)
{
	struct findings findings = judged(ON_H100, "", STOCK DENSE "--overlap-param-gather $ARGS");

	assert_false(findings_refuse(&findings));
	said(judged(ON_H100, "", STOCK DENSE "--fp16 $ARGS"), SEVERITY_ERROR, "fp16-and-bf16");
}

TEST(a_fault_of_megatrons_own_is_a_warning)
{
	assert_contains(said(judged(ON_H100 ",megatron=0.20", "", STOCK DENSE "--use-sharp"),
			     SEVERITY_WARNING, "sharp-broken"),
			"a fault of Megatron's own");
}

TEST(block_scaled_formats_need_blackwell)
{
	const char *const precisions[] = { "mxfp8", "nvfp4" };

	for (size_t i = 0; i < COUNT_OF(precisions); i++) {
		const char *set = text_format(arena, "gpus=8,precision=%s,gpu=", precisions[i]);
		struct job hopper = job_of(recipe_with(NULL, text_format(arena, "%sh100", set)), 0);
		struct job blackwell =
			job_of(recipe_with(NULL, text_format(arena, "%sb200", set)), 0);

		said(verdict_of(&hopper).findings, SEVERITY_ERROR, "precision-needs-blackwell");
		assert_clean(verdict_of(&blackwell).findings);
	}
}

/* Megatron-LM refuses each of these, which the table does not hold. */
TEST(refusals_beyond_the_table)
{
	static const struct {
		const char *release, *variables, *line, *rule;
	} cases[] = {
		{ "0.20", "", DENSE "--apply-query-key-layer-scaling", "qk-scaling-env" },
		{ "0.20", "NVTE_APPLY_QK_LAYER_SCALING=1", DENSE, "qk-scaling-env" },
		{ "0.20", "", DENSE "--experimental-attention-variant gdn2",
		  "linear-attention-freq" },
		{ "0.20", "CUDA_DEVICE_MAX_CONNECTIONS=1",
		  DENSE "--transformer-impl local --normalization RMSNorm --sequence-parallel "
			"--tensor-model-parallel-size 2",
		  "local-rms-norm" },
		{ "0.20", "", DENSE "--moe-router-group-topk 2 --moe-router-num-groups 4",
		  "router-groups" },
		{ "0.17", "", DENSE "--sharp-enabled-group dp", "sharp-group" },
		{ "0.16", "", DENSE "--moe-ffn-hidden-size 768 --moe-layer-freq 2",
		  "moe-ffn-needs-experts" },
		{ "0.18", "PYTORCH_CUDA_ALLOC_CONF=expandable_segments:True",
		  DENSE "--cuda-graph-impl local", "env-graph-register" },
	};

	for (size_t i = 0; i < COUNT_OF(cases); i++)
		said(judged(text_format(arena, ON_H100 ",megatron=%s", cases[i].release),
			    cases[i].variables, text_format(arena, STOCK "%s", cases[i].line)),
		     SEVERITY_ERROR, cases[i].rule);
}

/* Megatron-LM starts each of these, which the table does not hold. */
TEST(starts_beyond_the_table)
{
	const char *overlap = ALLTOALL "--overlap-moe-expert-parallel-comm --recompute-granularity "
				       "selective --recompute-modules moe";

	assert_clean(judged(
		ON_H100 ",megatron=0.19", "",
		ALLTOALL
		"--moe-router-load-balancing-type quantile_balancing --moe-aux-loss-coeff 1e-3"));
	assert_clean(judged(ON_H100 ",megatron=0.16", "CUDA_DEVICE_MAX_CONNECTIONS=32", overlap));
	said(judged(ON_H100 ",megatron=0.17", "CUDA_DEVICE_MAX_CONNECTIONS=32", overlap),
	     SEVERITY_ERROR, "ep-overlap-options");
}

/* NVIDIA/Megatron-LM#1971 */
TEST(expert_bias_with_a_softmax_router)
{
	assert_contains(said(judged(ON_H100, "", ALLTOALL "--moe-router-enable-expert-bias"),
			     SEVERITY_ERROR, "expert-bias-score"),
			"sigmoid");
}

/* NVIDIA-NeMo/Megatron-Bridge#4975 */
TEST(expert_overlap_on_a_hybrid_model)
{
	said(judged(ON_H100, "",
		    ALLTOALL "--num-layers 4 --hybrid-layer-pattern *E*E "
			     "--overlap-moe-expert-parallel-comm"),
	     SEVERITY_ERROR, "ep-overlap-hybrid");
}

/* NVIDIA/Megatron-LM#2582 */
TEST(an_offloaded_optimizer_with_mxfp8_parameters)
{
	said(judged("gpu=b200,gpus=8", "",
		    ALLTOALL "--fp8-format e4m3 --fp8-recipe mxfp8 --fp8-param-gather "
			     "--optimizer-cpu-offload --use-precision-aware-optimizer"),
	     SEVERITY_ERROR, "optimizer-offload-fp8-gather");
}

/* NVIDIA/Megatron-LM#756 */
TEST(the_default_dispatcher_under_expert_parallelism)
{
	assert_contains(said(judged(ON_H100, "", MOE), SEVERITY_WARNING, "allgather-slow"),
			"alltoall");
}

/* NVIDIA/Megatron-LM#6019 */
TEST(a_variable_that_contradicts_the_attention_backend)
{
	assert_contains(said(judged(ON_H100, "NVTE_FLASH_ATTN=0 NVTE_FUSED_ATTN=1", ALLTOALL),
			     SEVERITY_ERROR, "attention-backend-env"),
			"NVTE_FLASH_ATTN");
}

/* NVIDIA/Megatron-LM#1719 */
TEST(checkpoint_files_that_share_a_name)
{
	said(judged("gpu=h100,gpus=16", "",
		    ALLTOALL "--expert-tensor-parallel-size 2 --ckpt-format torch --save /ckpt "
			     "--save-interval 5"),
	     SEVERITY_WARNING, "ckpt-torch-etp");
}

TEST(tensor_ranks_that_an_old_release_never_saves)
{
	static const char line[] = ALLTOALL
		"--tensor-model-parallel-size 4 --sequence-parallel --expert-model-parallel-size 2 "
		"--expert-tensor-parallel-size 1 --ckpt-format torch --save c --save-interval 5";
	struct findings later = judged(ON_H100 ",megatron=0.18", "", line);

	said(judged(ON_H100 ",megatron=0.17", "", line), SEVERITY_WARNING, "ckpt-torch-tp");
	assert_null(findings_get(&later, "ckpt-torch-tp"));
}

TEST_MAIN(CASE(agrees_with_each_release_on_every_command),
	  CASE(without_a_release_no_rule_refuses_what_one_starts),
	  CASE(every_row_is_written_in_the_language), CASE(a_sound_command_draws_nothing),
	  CASE(a_message_names_the_flags_and_the_way_out),
	  CASE(a_slip_gets_the_nearest_flag_or_choice),
	  CASE(an_unknown_flag_may_be_a_forks_unless_a_release_is_stated),
	  CASE(a_rule_of_some_releases_refuses_only_under_those),
	  CASE(a_script_of_ones_own_may_supply_what_is_missing),
	  CASE(a_variable_may_hold_the_flag_that_another_needs),
	  CASE(a_fault_of_megatrons_own_is_a_warning), CASE(block_scaled_formats_need_blackwell),
	  CASE(refusals_beyond_the_table), CASE(starts_beyond_the_table),
	  CASE(expert_bias_with_a_softmax_router), CASE(expert_overlap_on_a_hybrid_model),
	  CASE(an_offloaded_optimizer_with_mxfp8_parameters),
	  CASE(the_default_dispatcher_under_expert_parallelism),
	  CASE(a_variable_that_contradicts_the_attention_backend),
	  CASE(checkpoint_files_that_share_a_name),
	  CASE(tensor_ranks_that_an_old_release_never_saves))
