/* Failures that people have reported with other tools, each under its public address. */
#include "core/job/fixes.h"
#include "tests/unit/support.h"

static struct verdict check(const char *name, const char *set, const char *variable)
{
	struct job job = job_of(recipe_with(name, set), 0);

	job.environment = (const char *[]){ variable, NULL };
	return verdict_of(&job);
}

static const char *said(const struct verdict *verdict, enum severity severity, const char *rule)
{
	const struct finding *finding = findings_get(&verdict->findings, rule);

	if (!finding || finding->severity != severity)
		fail_msg("no %s %s", severity_names[severity], rule);
	return finding ? finding->message : "";
}

/* Each fix as "<GPUS SET>". */
static const char *offered(struct verdict *verdict)
{
	struct job job = job_of(verdict->plan.recipe, 0);
	struct fixes fixes = fixes_find(arena, &job, verdict);
	struct text text = { .arena = arena };

	for (size_t i = 0; i < fixes.count; i++)
		text_add(&text, "<%ld %s>", fixes.items[i].gpus,
			 words_join(arena, &fixes.items[i].pairs, ","));
	return text_string(&text);
}

/* NVIDIA-NeMo/Megatron-Bridge#6054 */
TEST(an_expert_grid_four_times_the_job)
{
	struct verdict verdict =
		check(NULL, "gpu=gb200,gpus=64,experts=128,pp=8,ep=32,etp=1", NULL);

	assert_contains(said(&verdict, SEVERITY_ERROR, "world-expert-grid"), "EP 32 x PP 8 = 256");
	assert_string_equal(offered(&verdict), "<256 ><64 ep=8><64 pp=2>");
}

/* NVIDIA-NeMo/Megatron-Bridge#6024 */
TEST(a_batch_left_over_from_a_smaller_job)
{
	struct verdict verdict = check(NULL, "gpu=b200,gpus=256,tp=2,mbs=1,gbs=192", NULL);

	assert_contains(said(&verdict, SEVERITY_ERROR, "gbs-divisible"),
			"DP 128 = 128; the nearest are 128 and 256");
}

/* NVIDIA/Megatron-LM#468 */
TEST(chunks_that_once_dropped_sixteen_layers)
{
	struct verdict verdict =
		check(NULL, "gpus=16,layers=80,pp=16,layers_per_virtual_stage=2", NULL);

	assert_contains(said(&verdict, SEVERITY_ERROR, "vpp-layers-per-stage"), "80 layers");
	assert_contains(offered(&verdict), "<16 pp=8>");
}

/* modelscope/ms-swift#8219 */
TEST(more_tp_than_query_groups_depends_on_the_release)
{
	struct verdict verdict = check(NULL, "gpus=8,heads=32,query_groups=2,tp=8", NULL);

	assert_false(findings_refuse(&verdict.findings));
	assert_contains(said(&verdict, SEVERITY_NOTE, "query-groups-version"), "0.16");
}

/* NVIDIA-NeMo/RL#2937 */
TEST(an_expert_group_that_hung_when_spread_over_two_racks)
{
	struct verdict split = check(NULL, "gpu=gb200,gpus=16,ep=16,segment=2", NULL);

	assert_int_equal(check(NULL, "gpu=gb200,gpus=16,ep=16", NULL).plan.segment, 4);
	assert_contains(said(&split, SEVERITY_ERROR, "segment-splits-group"), "use 4");
}

/* NVIDIA-NeMo/Megatron-Bridge#6043 */
TEST(hybridep_across_b200_nodes)
{
	struct verdict b200 = check("nemotron3-super-b200-64-bf16", "", NULL);
	struct verdict h100 = check("nemotron3-super-h100-64-bf16", "", NULL);
	struct verdict misled = check("nemotron3-super-b200-64-bf16", "", HYBRIDEP_RANKS "=64");

	/* Published H100 recipes cross nodes on purpose, so that alone draws no warning. */
	assert_string_equal(rules_found(&b200.findings, SEVERITY_WARNING), "");
	assert_string_equal(rules_found(&h100.findings, SEVERITY_WARNING), "forced-routing");
	/* HybridEP must be told that only a node's GPUs reach each other over NVLink. */
	assert_string_equal(env_value(&b200.env, HYBRIDEP_RANKS), "8");
	assert_string_equal(env_value(&b200.env, "USE_MNNVL"), "0");
	assert_contains(said(&misled, SEVERITY_WARNING, "env-nvlink-domain"), "use 8");
}

/* deepseek-ai/DeepEP#579 */
TEST(deepep_on_trays_of_four)
{
	struct verdict verdict = check(NULL, "gpu=gb200,gpus=16,ep=16,dispatcher=deepep", NULL);

	assert_contains(said(&verdict, SEVERITY_WARNING, "deepep-node-size"), "hybridep");
}

/* NVIDIA/Megatron-LM#1881 */
TEST(deterministic_runs_that_differed_with_their_racks)
{
	struct verdict verdict = check(NULL, "gpu=gb200,gpus=8,deterministic=yes", NULL);

	assert_contains(said(&verdict, SEVERITY_NOTE, "deterministic-placement"), "racks");
	assert_int_equal(verdict.plan.segment, 2);
}

/* NVIDIA/Megatron-LM#925 */
TEST(determinism_undone_by_one_variable)
{
	const char *set = "gpus=16,tp=2,pp=2,deterministic=yes";
	struct verdict unset = check(NULL, set, NULL);
	struct verdict wrong = check(NULL, set, "NVTE_ALLOW_NONDETERMINISTIC_ALGO=1");

	assert_string_equal(env_value(&unset.env, "NVTE_ALLOW_NONDETERMINISTIC_ALGO"), "0");
	assert_string_equal(env_value(&unset.env, "NCCL_ALGO"), "Ring");
	assert_string_equal(env_value(&unset.env, "CUBLAS_WORKSPACE_CONFIG"), ":4096:8");
	assert_contains(said(&wrong, SEVERITY_ERROR, "env-determinism"), "use 0");
}

/* NVIDIA-NeMo/Megatron-Bridge#4587 */
TEST(graph_capture_out_of_memory_for_want_of_the_launchers_variables)
{
	struct env env = check("qwen3-30b-b300-8-mxfp8", "", NULL).env;

	assert_string_equal(env_value(&env, ALLOC_CONF),
			    "expandable_segments:True,graph_capture_record_stream_reuse:True");
	assert_string_equal(env_value(&env, GRAPH_REGISTER), "0");
	assert_string_equal(env_value(&env, "NCCL_NVLS_ENABLE"), "0");
	assert_string_equal(env_value(&env, "TORCH_NCCL_AVOID_RECORD_STREAMS"), "0");
}

/* NVIDIA/Megatron-LM#1656 */
TEST(user_buffers_beside_expandable_segments)
{
	const char *set = "gpu=h100,gpus=16,fsdp=yes,nccl_ub=yes";
	struct verdict clean = check(NULL, set, NULL);
	struct verdict exported = check(NULL, set, ALLOC_CONF "=expandable_segments:True");

	assert_null(env_value(&clean.env, ALLOC_CONF));
	assert_contains(said(&exported, SEVERITY_ERROR, "env-nccl-ub"), "from your environment");
}

/* NVIDIA-NeMo/RL#2471. No key says that a job also serves inference, so the user must drop it. */
TEST(expandable_segments_that_stopped_the_inference_workers)
{
	struct verdict verdict = check("qwen3-30b-h100-16", "env." ALLOC_CONF "=",
				       ALLOC_CONF "=expandable_segments:True");

	assert_false(findings_refuse(&verdict.findings));
	assert_non_null(env_find(&verdict.env, ALLOC_CONF));
	assert_null(env_value(&verdict.env, ALLOC_CONF));
}

/* NVIDIA/Megatron-LM#6311 */
TEST(one_work_queue_that_halved_the_gain_from_overlap)
{
	struct verdict verdict =
		check(NULL, "gpu=h100,gpus=64,pp=4,vpp=2,ep=16,dispatcher=deepep,ep_overlap=yes",
		      CONNECTIONS "=1");

	assert_contains(said(&verdict, SEVERITY_WARNING, "env-connections-overlap"), "use 32");
}

/* NVIDIA/exemplar-performance#5 */
TEST(the_jobs_total_given_as_gpus_per_node)
{
	struct job job = job_of(recipe_with("qwen3-next-80b-h100-128-bf16", ""), 0);

	job.site = site_from("partitions: {default: {gpus_per_node: 8}}");
	job.request = (struct request){ .nodes = 16, .gpus_per_node = 128 };
	struct verdict verdict = verdict_of(&job);
	assert_contains(said(&verdict, SEVERITY_ERROR, "gpus-per-node"), "--gpus-per-node=8");
}

/*
 * NVIDIA-NeMo/Automodel#2546, on a stand-in shape. Its second failure, on 64 GPUs, lies above the
 * floor, where activations decide and smoe cannot tell.
 */
TEST(out_of_memory_at_the_first_optimizer_step)
{
	const char *set = "model=qwen3-235b,layers=96,gpu=h100,ep=8";
	struct verdict small = check(NULL, text_format(arena, "%s,pp=4,gpus=32", set), NULL);
	struct verdict large = check(NULL, text_format(arena, "%s,pp=8,gpus=64", set), NULL);

	assert_contains(said(&small, SEVERITY_WARNING, "memory-floor"), "use more GPUs");
	assert_null(findings_get(&large.findings, "memory-floor"));
}

TEST_MAIN(CASE(an_expert_grid_four_times_the_job), CASE(a_batch_left_over_from_a_smaller_job),
	  CASE(chunks_that_once_dropped_sixteen_layers),
	  CASE(more_tp_than_query_groups_depends_on_the_release),
	  CASE(an_expert_group_that_hung_when_spread_over_two_racks),
	  CASE(hybridep_across_b200_nodes), CASE(deepep_on_trays_of_four),
	  CASE(deterministic_runs_that_differed_with_their_racks),
	  CASE(determinism_undone_by_one_variable),
	  CASE(graph_capture_out_of_memory_for_want_of_the_launchers_variables),
	  CASE(user_buffers_beside_expandable_segments),
	  CASE(expandable_segments_that_stopped_the_inference_workers),
	  CASE(one_work_queue_that_halved_the_gain_from_overlap),
	  CASE(the_jobs_total_given_as_gpus_per_node),
	  CASE(out_of_memory_at_the_first_optimizer_step))
