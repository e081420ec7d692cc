#include "core/step/task.h"
#include "tests/unit/support.h"

#define ARGV(...) words_from(arena, (const char *const[]){ __VA_ARGS__, NULL })
#define BASH(text) ARGV("bash", "-c", text)
#define TP "--tensor-model-parallel-size"
#define WHOLE_COMMAND \
	"python pretrain_gpt.py --num-layers 8 --hidden-size 1024 --num-attention-heads 16 " \
	"--micro-batch-size 1 --seq-length 8192 --max-position-embeddings 8192 "

static struct step_verdict ultra_step(long nodes, long tasks, struct words argv)
{
	struct frozen *frozen = arena_alloc(arena, 1, sizeof(*frozen));

	*frozen = (struct frozen){ .recipe = recipe_with("nemotron3-ultra-256", ""), .nodes = 64 };
	return step_judge(arena, &(struct step){ .frozen = frozen,
						 .site = site_from(""),
						 .size = { nodes, tasks, 4, false },
						 .invocation = command_inspect(arena, &argv) });
}

/* "warnings/errors" for Ultra's 256 ranks. */
static const char *found(struct words argv)
{
	struct findings findings = ultra_step(64, 256, argv).findings;

	return text_format(arena, "%s/%s", rules_found(&findings, SEVERITY_WARNING),
			   rules_found(&findings, SEVERITY_ERROR));
}

TEST(tells_ranks_from_launchers_and_helpers)
{
	assert_int_equal(step_classify((struct step_size){ 2, 8, 4, false }), STEP_RANKS);
	assert_int_equal(step_classify((struct step_size){ 2, 2, 1, false }), STEP_RANKS);
	assert_int_equal(step_classify((struct step_size){ 2, 2, 4, false }), STEP_LAUNCHER);
	assert_int_equal(step_classify((struct step_size){ 2, 4, 4, false }), STEP_HELPER);
	assert_int_equal(step_classify((struct step_size){ 2, 8, 4, true }), STEP_HELPER);
}

TEST(warns_of_another_size_in_every_spelling)
{
	assert_string_equal(found(ARGV("x", TP, "2")), "command-differs/");
	assert_string_equal(found(ARGV("x", TP "=2")), "command-differs/");
	assert_string_equal(found(ARGV("x", "--tensor_model_parallel_size", "2")),
			    "command-differs/");
	assert_string_equal(found(ARGV("x", "model.tensor_model_parallel_size=2")),
			    "command-differs/");
	assert_string_equal(found(ARGV("python", "run_script.py", "-ep", "32")),
			    "command-differs/");
	assert_string_equal(found(ARGV("x", "train.global_batch_size=512")), "command-differs/");
}

TEST(reads_inside_shell_strings)
{
	assert_string_equal(found(BASH("cd /x && python a.py \\\n " TP " '2' 2>&1 | tee log")),
			    "command-differs/");
	assert_string_equal(
		found(ARGV("numactl", "/bin/sh", "-ec", "bash -c \"x --seq-length 2048\"")),
		"command-differs/");
	assert_string_equal(found(ARGV("bash", "-c", "exec \"$@\"", "-", "x", TP, "2")),
			    "command-differs/");
	assert_string_equal(found(BASH("x " TP " 4 # " TP " 3")), "/");
}

TEST(says_nothing_when_the_command_agrees_or_does_not_say)
{
	assert_string_equal(found(ARGV("x", TP, "8", TP, "4")), "/");
	assert_string_equal(found(ARGV("java", "-cp", "3")), "/");
	assert_string_equal(found(ARGV("python", "-c", "print('" TP " 3')")), "/");
}

TEST(never_guesses_at_a_variable)
{
	assert_string_equal(found(BASH("x " TP " $TP")), "/");
	assert_string_equal(found(BASH("x " TP " ${TP:-3} --expert-model-parallel-size=$(nproc)")),
			    "/");
	assert_string_equal(found(BASH("x " TP " `echo 3`")), "/");
	assert_string_equal(found(BASH("x --pipeline-model-parallel-size 8 $STAGES")),
			    "command-differs/");
}

TEST(refuses_a_layout_that_no_hidden_value_could_save)
{
	assert_contains(found(ARGV("x", TP, "3")), "command-differs/world-dense-grid");
	assert_contains(found(BASH("x " TP " $TP --pipeline-model-parallel-size 3")),
			"/world-dense-grid");
	assert_string_equal(found(ARGV("x", "model.pipeline_model_parallel_size=8")),
			    "command-differs/hybrid-layers-pp");
}

TEST(judges_a_whole_megatron_command_by_megatrons_defaults)
{
	assert_string_equal(found(BASH(WHOLE_COMMAND)), "command-differs/");
	assert_string_equal(found(BASH(WHOLE_COMMAND "--expert-model-parallel-size 16")),
			    "command-differs/ep-needs-experts");
}

TEST(refuses_a_step_of_the_wrong_size_only_for_a_trainer)
{
	struct step_verdict trainer = ultra_step(3, 12, ARGV("python", "/code/pretrain_mamba.py"));
	struct step_verdict helper = ultra_step(3, 12, ARGV("hostname"));
	struct step_verdict reader = ultra_step(1, 1, ARGV("cat", "train.py"));
	struct step_verdict own = ultra_step(2, 8, BASH(WHOLE_COMMAND TP " 2"));

	assert_contains(rules_found(&trainer.findings, SEVERITY_ERROR), "world-dense-grid");
	assert_int_equal(helper.findings.count + reader.findings.count, 0);
	assert_false(findings_refuse(&own.findings));
}

TEST(refuses_torchrun_once_per_gpu_unless_it_starts_one_rank)
{
	assert_string_equal(found(ARGV("torchrun", "--nproc-per-node=4", "x.py")),
			    "/torchrun-per-gpu");
	assert_string_equal(found(BASH("python -m torch.distributed.run x.py")),
			    "/torchrun-per-gpu");
	assert_string_equal(found(ARGV("torchrun", "--nproc_per_node", "1", "x.py")), "/");
	assert_string_equal(found(ARGV("which", "torchrun")), "/");
	assert_int_equal(
		ultra_step(64, 64, ARGV("torchrun", "--nproc-per-node=4", "x.py")).findings.count,
		0);
}

TEST(sees_torchrun_in_a_job_script)
{
	assert_true(script_starts_torchrun_per_task(arena, "srun -l \\\n torchrun x.py\n"));
	assert_true(script_starts_torchrun_per_task(
		arena,
		"export RUN=\"torchrun --nnodes 2\"\nCMD=\"$RUN x\"\nsrun bash -c \"${CMD}\""));
	assert_false(
		script_starts_torchrun_per_task(arena, "srun --ntasks-per-node=1 torchrun x.py"));
	assert_false(script_starts_torchrun_per_task(arena, "# srun torchrun x\nsrun python x.py"));
	assert_false(script_starts_torchrun_per_task(arena, "srun hostname\ntorchrun x.py"));
}

TEST(gives_nearby_jobs_and_steps_ports_of_their_own)
{
	bool *taken = arena_alloc(arena, 32768, sizeof(*taken));

	for (unsigned long job = 67000000; job < 67000129; job++) {
		for (unsigned long step = 0; step < 131; step++) {
			long port = task_master_port(job, step);

			assert_in_range(port, 1024, 32767);
			assert_false(taken[port]);
			taken[port] = true;
		}
	}
}

TEST(takes_the_master_from_any_shape_of_node_list)
{
	static const char *const lists[][2] = { { "n7", "n7" },
						{ "a,b", "a" },
						{ "gpu[008-010,020],x", "gpu008" },
						{ "r[2-3]n[5,7]-ib", "r2n5-ib" } };
	struct ledger ledger = ledger_read(arena, NULL);

	for (size_t i = 0; i < COUNT_OF(lists); i++) {
		struct variables variables = { 0 };

		task_add_rank_variables(
			arena, &(struct task){ .kind = STEP_RANKS, .node_list = lists[i][0] },
			&ledger, &variables);
		assert_string_equal(variables_find(&variables, "MASTER_ADDR")->value, lists[i][1]);
	}
}

TEST(reads_base_blocks_from_slurms_topology)
{
	struct words blocks =
		racks_from_topology(arena, "BlockName=a BlockIndex=0 Nodes=n[1-18] BlockSize=18\n"
					   "AggregatedBlock=ab BlockIndex=2 Nodes=n[1-36]\n"
					   "SwitchName=s Level=0 Nodes=n1\n"
					   "BlockName=b BlockIndex=1 Nodes=n[19-36]\n");

	assert_string_equal(words_join(arena, &blocks, " "), "n[1-18] n[19-36]");
}

TEST_MAIN(CASE(tells_ranks_from_launchers_and_helpers),
	  CASE(warns_of_another_size_in_every_spelling), CASE(reads_inside_shell_strings),
	  CASE(says_nothing_when_the_command_agrees_or_does_not_say),
	  CASE(never_guesses_at_a_variable), CASE(refuses_a_layout_that_no_hidden_value_could_save),
	  CASE(judges_a_whole_megatron_command_by_megatrons_defaults),
	  CASE(refuses_a_step_of_the_wrong_size_only_for_a_trainer),
	  CASE(refuses_torchrun_once_per_gpu_unless_it_starts_one_rank),
	  CASE(sees_torchrun_in_a_job_script), CASE(gives_nearby_jobs_and_steps_ports_of_their_own),
	  CASE(takes_the_master_from_any_shape_of_node_list),
	  CASE(reads_base_blocks_from_slurms_topology))
