#include <stdlib.h>

#include "core/recipe/recipe_file.h"
#include "launcher/import/recipe_write.h"
#include "tests/unit/megatron_support.h"

static struct flags flags_of(const char *command)
{
	struct words words = words_split(arena, command, " ");

	return flags_read(arena, &words);
}

static struct imported import_of(const char *command)
{
	struct words words = words_split(arena, command, " ");

	return import_flags(arena, &words, NULL);
}

/* "key=value ..." for every key that is set, in the table's order. */
static const char *keys_of(const struct recipe *recipe)
{
	struct text text = { .arena = arena };

	for (enum key_id id = 0; id < KEY_COUNT; id++) {
		if (recipe->values[id].state != VALUE_UNSET) {
			text_separate(&text, " ");
			text_add(&text, "%s=%s", keys[id].name, recipe->values[id].text);
		}
	}
	return text_string(&text);
}

static const char *errors_of(const struct recipe *recipe, long gpus)
{
	struct job job = job_of(recipe, gpus);
	struct verdict verdict = verdict_of(&job);

	return rules_found(&verdict.findings, SEVERITY_ERROR);
}

/* Why a configuration cannot be used, whether the file or one of its values is at fault. */
static const char *problem_of(const char *yaml)
{
	struct config config;
	struct error error;

	if (!config_try(yaml, NULL, &config, &error))
		return arena_strdup(arena, error.message);
	enum key_id id = import_unsettled(&config.runs[0].imported);
	return id == KEY_COUNT ? "" : config.runs[0].imported.problems[id];
}

#define assert_reads(command, expected) \
	assert_string_equal(keys_of(flags_of(command).recipe), expected)

TEST(reads_both_spellings_of_a_value_and_the_last_repeat)
{
	assert_reads("--num-layers=4 --context-parallel-size 2 --num-layers 8", "layers=8 cp=2");
	assert_reads("--hybrid-override-pattern -M*- --sequence-parallel",
		     "hybrid_pattern=-M*- sp=yes");
	assert_reads("--hierarchical-context-parallel-sizes 2 4 --lr 1", "cp_hierarchy=2,4");
	assert_reads("--num-experts 0", "experts=none");
}

TEST(passes_over_other_peoples_words)
{
	struct flags flags = flags_of("torchrun --standalone train.py -tp 4 x=1 a.b=2 -- - --lr");

	assert_string_equal(keys_of(flags.recipe), "");
	assert_false(flags.megatron || flags.other);
	assert_reads("--unknown-switch --seq-length 8 data.txt", "seq=8");
}

TEST(keeps_the_text_of_what_is_not_a_value)
{
	struct flags flags =
		flags_of("--num-layers 4 --num-layers $L --seq-length 4x --micro-batch-size");

	assert_string_equal(keys_of(flags.recipe), "");
	assert_string_equal(flags.unreadable[KEY_LAYERS], "$L");
	assert_string_equal(flags.unreadable[KEY_SEQ], "4x");
	assert_string_equal(flags.unreadable[KEY_MBS], "");
}

TEST(reads_the_keys_that_take_several_flags)
{
	assert_reads("--bf16 --fp8-format hybrid", "precision=fp8ds");
	assert_reads("--bf16 --fp8-format e4m3 --fp8-recipe custom", "precision=unspecified");
	assert_reads("--bf16 --fp8-recipe mxfp8", "precision=bf16");
	assert_reads("--moe-token-dispatcher-type flex", "dispatcher=deepep");
	assert_reads("--moe-token-dispatcher-type alltoall --moe-flex-dispatcher-backend hybridep",
		     "dispatcher=alltoall");
	assert_reads("--recompute-granularity selective --recompute-modules mlp moe",
		     "recompute=selective:mlp,moe");
	assert_reads("--enable-cuda-graph", "cuda_graph=local");
}

TEST(reads_the_spellings_of_bridge_nemo_and_swift)
{
	assert_reads("run_script.py -tp 2 +model.context_parallel_size=4", "tp=2 cp=4");
	assert_reads("model.config.num_layers=6 data.micro_batch_size=2 teacher.num_layers=9",
		     "layers=6 mbs=2");
	assert_reads("--tensor_model_parallel_size 2 --sequence_parallel false", "tp=2 sp=no");
	assert_true(flags_of("--tensor_model_parallel_size 2").other);
}

TEST(assumes_megatrons_defaults_and_ignores_what_it_ignores)
{
	assert_string_equal(keys_of(import_of("--hidden-size 1024 --swiglu --num-query-groups 3")
					    .run.flags.recipe),
			    "hidden=1024 ffn=2688 gated_mlp=yes model_args=--num-query-groups 3");
	assert_string_equal(
		keys_of(import_of("--num-experts 4 --group-query-attention").run.flags.recipe),
		"query_groups=1 experts=4 topk=2 router_score=softmax linear_bias=yes "
		"dispatcher=allgather");
	assert_string_equal(
		keys_of(import_of("--num-layers 9 --hybrid-layer-pattern MM").run.flags.recipe),
		"hybrid_pattern=MM");
}

TEST(takes_the_size_from_torchrun_or_nemos_trainer)
{
	assert_string_equal(
		keys_of(import_of("torchrun --nnodes=2 --nproc_per_node 4 x.py").run.flags.recipe),
		"gpus=8 gpus_per_node=4");
	const struct recipe *nemo = recipe_of(ARGS "  trainer.num_nodes: 2\n  trainer.devices: 8\n"
						   "  trainer.strategy.expert_model_parallel_size: "
						   "4\n  trainer.strategy.sequence_parallel: True\n"
						   "  model.config.num_layers: 4\n");
	assert_contains(keys_of(nemo), "gpus=16 gpus_per_node=8 ep=4 sp=yes");
	assert_string_equal(errors_of(nemo, 0), "");
}

TEST(what_only_a_checkpoint_knows_refuses_nothing)
{
	static const char *const cases[][2] = {
		{ "--num-layers 4 --expert-model-parallel-size 2", "ep-needs-experts" },
		{ "--num-layers 2 --pipeline-model-parallel-layout EttmL", "layout-mtp-count" },
		{ "--hidden-size 100 --num-attention-heads 8", "hidden-heads" },
		{ "--num-experts 1", "topk-experts" },
		{ "--num-experts 4 --expert-tensor-parallel-size 2", "moe-bias-etp" },
		{ "--num-experts 4 --disable-bias-linear --ffn-hidden-size 3 "
		  "--expert-tensor-parallel-size 2",
		  "moe-ffn-etp" },
	};

	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		const char *resumed = text_format(arena, "%s --use-checkpoint-args", cases[i][0]);

		assert_string_equal(errors_of(import_of(cases[i][0]).run.flags.recipe, 8),
				    cases[i][1]);
		assert_string_equal(errors_of(import_of(resumed).run.flags.recipe, 8), "");
	}
	assert_string_equal(errors_of(import_of("--use-checkpoint-args --context-parallel-size 3")
					      .run.flags.recipe,
				      8),
			    "world-dense-grid");
}

TEST(a_batch_schedule_leaves_the_batch_open)
{
	const char *piped = ARGS PP "2\n" VPP "2\n  --micro-batch-size: 1\n";

	assert_string_equal(errors_of(recipe_of(piped), 4), "vpp-microbatches-min");
	assert_string_equal(
		errors_of(recipe_of(text_format(
				  arena, "%s  --step-batch-size-schedule: \"0:8 1B:16\"\n", piped)),
			  4),
		"");
}

TEST(only_training_needs_sequence_parallelism_for_experts)
{
#define EXPERTS_UNDER_TP ARGS TP "2\n  --num-experts: 4\n  --disable-bias-linear: true\n"
	assert_string_equal(errors_of(recipe_of(EXPERTS_UNDER_TP), 2), "moe-tp-needs-sp");
	assert_string_equal(errors_of(recipe_of(EXPERTS_UNDER_TP "MODE: inference\n"), 2), "");
}

TEST(a_runs_own_flags_beat_merged_ones_and_the_last_duplicate_wins)
{
	struct config config =
		config_of("BASE: &base\n" TP "2\n" PP "2\n"
			  "MODEL_ARGS_2:\n  <<: *base\n" ARGS PP "8\n  <<: *base\n" PP "4\n"
			  "MODEL_ENV_VARS:\n  MODEL_ARGS_2: {GPUS_PER_NODE: 4}\n"
			  "TEST_TYPE: checkpoint-consistency\n");

	assert_int_equal(config.count, 2);
	assert_string_equal(keys_of(config.runs[0].imported.run.flags.recipe), "tp=2 pp=4");
	assert_string_equal(config.runs[0].imported.run.flags.recipe->values[KEY_PP].location,
			    "t.yaml:9");
	assert_string_equal(keys_of(config.runs[1].imported.run.flags.recipe), "tp=2 pp=2");
	assert_int_equal(config.runs[0].gpus_per_node, 0);
	assert_int_equal(config.runs[1].gpus_per_node, 4);
}

TEST(reads_a_list_however_it_is_written)
{
	static const char *const spellings[] = { "2 4", "\"[2 4]\"", "[2 4]", "[2, 4]",
						 "\n    - 2\n    - 4" };

	for (size_t i = 0; i < COUNT_OF(spellings); i++)
		assert_string_equal(
			keys_of(recipe_of(text_format(
				arena, ARGS "  --hierarchical-context-parallel-sizes: %s\n",
				spellings[i]))),
			"cp_hierarchy=2,4");
	assert_string_equal(keys_of(recipe_of(ARGS "  --moe-layer-freq: [0, 1]\n")),
			    "moe_layer_freq=[0,1]");
}

TEST(variables_come_from_the_caller_then_the_file_then_their_default)
{
	struct config config;
	struct error error;

	assert_true(config_try("ENV_VARS: {A: 8, B: 4}\n" ARGS TP "$A\n" PP "${B}\n" CP "${C:-3}\n"
			       "  --num-layers: ${A}${B}\n  --seq-length: ${UNSET}\n",
			       (const char *const[]){ "A=2", NULL }, &config, &error));
	assert_string_equal(keys_of(config.runs[0].imported.run.flags.recipe),
			    "layers=24 tp=2 pp=4 cp=3 seq=unspecified");
	assert_int_equal(import_unsettled(&config.runs[0].imported), KEY_COUNT);
}

TEST(env_vars_are_judged_as_the_recipes_own)
{
	const struct recipe *recipe =
		recipe_of("ENV_VARS:\n  NCCL_ALGO: Ring\n  NCCL_ALGO: Tree\n  HOME_DIR: ${HOME}\n  "
			  "RANK: 0\n" ARGS "  --deterministic-mode: true\n");

	assert_int_equal(recipe->env.count, 1);
	assert_contains(recipe->notes.items[0], "HOME_DIR, RANK");
	assert_string_equal(errors_of(recipe, 1), "env-determinism");
}

TEST(names_the_line_and_the_cause_of_what_it_cannot_read)
{
	static const char *const cases[][2] = {
		{ ARGS TP "two\n", "t.yaml:2: --tensor-model-parallel-size: 'two'" },
		{ ARGS TP "\n", "t.yaml:2: --tensor-model-parallel-size: needs a value" },
		{ ARGS TP "${TP}\n",
		  "t.yaml:2: --tensor-model-parallel-size: the layout depends on '${TP}'" },
		{ ARGS TP "{a: 1}\n",
		  "t.yaml:2: --tensor-model-parallel-size: expected one value" },
		{ ARGS "  --tensor-model-paralel-size: 2\n", "write --tensor-model-parallel-size" },
		{ ARGS TP "1\n  --tensor-model-parallel-siZe: 2\n",
		  "t.yaml:3: --tensor-model-parallel-siZe" },
		{ ARGS "  tensor-model-parallel-size: 2\n", "a flag starts with --" },
		{ ARGS "  --sequence-parallel: false\n",
		  "t.yaml:2: --sequence-parallel: Megatron-LM's runner" },
		{ ARGS "  --disable-bias-linear: no\n", "remove the line" },
		{ ARGS "  --moe-token-dispatcher-type: altoall\n", "did you mean alltoall?" },
		{ ARGS "  --use-mp-args-from-checkpoint-args: true\n",
		  "only the checkpoint knows" },
		{ ARGS TP "2\n--num-layers: 2\n",
		  "t.yaml:3: --num-layers: with plain spaces, indent" },
		{ ARGS TP "2\n\xC2\xA0 --num-layers: 2\n", "with plain spaces, indent" },
		{ ARGS "  --num-layers\xC2\xA0: 2\n", "in ASCII" },
		{ ARGS "  --recompute-granularity: selective\n  --recompute-modules: a+b\n",
		  "t.yaml:3: --recompute-modules:" },
		{ ARGS "TEST_TYPE: regular\n", "t.yaml:1: MODEL_ARGS: holds no flags" },
		{ "ENV_VARS: {}\n", "no MODEL_ARGS" },
		{ "ENV_VARS: [A]\n" ARGS TP "2\n", "t.yaml:1: ENV_VARS: expected a map" },
	};

	for (size_t i = 0; i < COUNT_OF(cases); i++)
		assert_contains(problem_of(cases[i][0]), cases[i][1]);
}

static struct recipe *read_back(const struct recipe *recipe)
{
	const char *yaml = recipe_write(arena, recipe);
	struct catalog catalog = shipped_catalog();
	struct error error;
	const struct node *root =
		document_parse(arena, "back.yaml", yaml, strlen(yaml), DUPLICATES_REFUSED, &error);
	struct recipe *back = root ? recipe_from_document(arena, &catalog, root, &error) : NULL;

	if (!back)
		fail_msg("%s in\n%s", error.message, yaml);
	return back;
}

TEST(written_text_stays_text)
{
	static const char *const texts[] = { "",	"null",	      "~",	"a, b",
					     ":4096:8", "*x",	      "# y",	"{z}: '\"",
					     " lead",	"two\nlines", "é\t\x1b" };

	for (size_t i = 0; i < COUNT_OF(texts); i++) {
		struct recipe *recipe = recipe_with(NULL, "hybrid_pattern=*-|M-");

		variables_put(arena, &recipe->env, (struct variable){ "TEXT", texts[i], NULL });
		variables_put(arena, &recipe->env, (struct variable){ "DROPPED", NULL, NULL });
		assert_null(recipe_difference(arena, recipe, read_back(recipe)));
	}
}

TEST(every_shipped_recipe_is_written_so_that_it_reads_back)
{
	struct catalog catalog = shipped_catalog();
	struct words names = catalog_names(arena, &catalog, CATALOG_RECIPES);

	assert_true(names.count >= 120);
	for (size_t i = 0; i < names.count; i++) {
		const struct recipe *recipe = recipe_with(names.items[i], "");
		assert_null(recipe_difference(arena, recipe, read_back(recipe)));
	}
}

static void add_flag(struct words *words, const char *flag, const char *value)
{
	words_add(arena, words, flag);
	if (value)
		words_add(arena, words, value);
}

/* The command that Megatron-LM was given for this row. */
static struct words command_of(const struct sheet *sheet, size_t row)
{
	struct words words = words_split(
		arena, "--bf16 --swiglu --disable-bias-linear --moe-router-pre-softmax", " ");
	const char *dispatcher = sheet_cell(sheet, row, "dispatcher");
	bool flex = text_ends_with(dispatcher, "ep");

	for (size_t column = 0; column < sheet->header.count; column++) {
		enum key_id id = key_find(sheet->header.items[column]);
		const char *cell = sheet->rows[row].items[column];

		if (id == KEY_COUNT || !keys[id].megatron || text_equal(cell, "-"))
			continue;
		if (keys[id].type != TYPE_SWITCH)
			add_flag(&words, keys[id].megatron, cell);
		else if (text_equal(cell, "1"))
			add_flag(&words, keys[id].megatron, NULL);
		if (id == KEY_QUERY_GROUPS)
			add_flag(&words, "--group-query-attention", NULL);
	}
	if (!text_equal(dispatcher, "-"))
		add_flag(&words, "--moe-token-dispatcher-type", flex ? "flex" : dispatcher);
	if (flex)
		add_flag(&words, "--moe-flex-dispatcher-backend", dispatcher);
	return words;
}

static const char *as_configuration(const struct words *words)
{
	struct text text = { .arena = arena };

	text_add(&text, ARGS);
	for (size_t i = 0; i < words->count; i++) {
		bool valued = i + 1 < words->count && !text_after(words->items[i + 1], "--");

		text_add(&text, "  %s: ", words->items[i]);
		text_add(&text, "|-\n    %s\n", valued ? words->items[++i] : "true");
	}
	return text_string(&text);
}

static void assert_agrees(const struct sheet *sheet, size_t row, const struct recipe *recipe)
{
	struct job job = job_of(recipe, strtol(sheet_cell(sheet, row, "world"), NULL, 10));
	struct verdict verdict = verdict_of(&job);
	const char *errors = rules_found(&verdict.findings, SEVERITY_ERROR);
	const struct plan *plan = &verdict.plan;
	bool ok = text_equal(sheet_cell(sheet, row, "verdict"), "ok");

	if (ok ? *errors != '\0' : !comma_list_has(errors, sheet_cell(sheet, row, "rule")))
		fail_msg("row %s: Megatron says '%s', smoe '%s'", sheet_cell(sheet, row, "id"),
			 sheet_cell(sheet, row, "rule"), errors);
	if (ok)
		assert_string_equal(
			text_format(arena, "%ld %ld %ld", plan->dp, plan->edp, plan->microbatches),
			text_format(arena, "%s %s %s", sheet_cell(sheet, row, "dp"),
				    sheet_cell(sheet, row, "edp"),
				    sheet_cell(sheet, row, "microbatches")));
}

TEST(agrees_with_megatron_on_every_layout_as_flags_and_as_a_configuration)
{
	skip_if_emulated();
	struct sheet sheet = sheet_read(source_path("tests/fixtures/oracle/layouts.tsv"));

	assert_true(sheet.count > 1000);
	for (size_t row = 0; row < sheet.count; row++) {
		struct words words = command_of(&sheet, row);

		assert_agrees(&sheet, row, import_flags(arena, &words, NULL).run.flags.recipe);
		assert_agrees(&sheet, row, recipe_of(as_configuration(&words)));
	}
}

TEST_MAIN(CASE(reads_both_spellings_of_a_value_and_the_last_repeat),
	  CASE(passes_over_other_peoples_words), CASE(keeps_the_text_of_what_is_not_a_value),
	  CASE(reads_the_keys_that_take_several_flags),
	  CASE(reads_the_spellings_of_bridge_nemo_and_swift),
	  CASE(assumes_megatrons_defaults_and_ignores_what_it_ignores),
	  CASE(takes_the_size_from_torchrun_or_nemos_trainer),
	  CASE(what_only_a_checkpoint_knows_refuses_nothing),
	  CASE(a_batch_schedule_leaves_the_batch_open),
	  CASE(only_training_needs_sequence_parallelism_for_experts),
	  CASE(a_runs_own_flags_beat_merged_ones_and_the_last_duplicate_wins),
	  CASE(reads_a_list_however_it_is_written),
	  CASE(variables_come_from_the_caller_then_the_file_then_their_default),
	  CASE(env_vars_are_judged_as_the_recipes_own),
	  CASE(names_the_line_and_the_cause_of_what_it_cannot_read), CASE(written_text_stays_text),
	  CASE(every_shipped_recipe_is_written_so_that_it_reads_back),
	  CASE(agrees_with_megatron_on_every_layout_as_flags_and_as_a_configuration))
