/* The rules that Megatron's tables do not reach, each on both sides of its boundary. */
#include "tests/unit/support.h"
#include "core/job/amend.h"

static struct findings findings_of(const char *set)
{
	struct job job = job_of(recipe_with(NULL, set), 0);

	return verdict_of(&job).findings;
}

static const char *errors_of(const char *set)
{
	struct findings findings = findings_of(set);

	return rules_found(&findings, SEVERITY_ERROR);
}

/* `passing` draws nothing of that severity, and with `change` it draws this rule alone. */
struct boundary {
	const char *rule;
	const char *passing;
	const char *change;
};

static void assert_boundaries(const struct boundary *rows, size_t count, enum severity severity)
{
	for (const struct boundary *row = rows; row < rows + count; row++) {
		struct findings before = findings_of(row->passing);
		struct findings after =
			findings_of(text_format(arena, "%s,%s", row->passing, row->change));

		if (findings_refuse(&before) || *rules_found(&before, severity))
			fail_msg("%s: %s", row->passing, before.items[0].message);
		if (!text_equal(rules_found(&after, severity), row->rule))
			fail_msg("%s,%s gives '%s', not %s", row->passing, row->change,
				 rules_found(&after, severity), row->rule);
	}
}

#define CHUNKS "layers=24,pp=4,layers_per_virtual_stage=2"
#define GROUPED "gpus=2,pp=2,vpp=2,mbs=1,gbs=6,microbatch_group=4"
#define MAMBA "hybrid_pattern=M*,mamba_heads=48,mamba_groups=12"
#define OVERLAP "ep=2,ep_overlap=yes"

TEST(refuses_what_megatron_refuses_beyond_the_tables)
{
	static const struct boundary rows[] = {
		{ "vpp-layers-per-stage", CHUNKS, "layers_per_virtual_stage=4" },
		{ "vpp-layers-per-stage", CHUNKS, "loss_in_split=yes" },
		{ "vpp-layers-per-stage", CHUNKS, "first_stage_layers=6" },
		{ "vpp-flags-exclusive", CHUNKS, "vpp=3" },
		{ "vpp-needs-pp", CHUNKS, "pp=1" },
		{ "vpp-no-p2p-overlap", "pp=3,vpp=2,p2p_overlap=no", "pp=2" },
		{ "vpp-microbatches-min", GROUPED, "microbatch_group=7" },
		{ "vpp-microbatches-min", GROUPED, "microbatch_group=1" },
		{ "vpp-microbatches-multiple", GROUPED, "gbs=5" },
		{ "order-dp-last", "gpus=16,tp=2,pp=2,etp=1,ep=2,dp_last=yes", "ep=4" },
		{ "order-dp-last", "gpus=16,ep=4,dp_last=yes", "pp=2" },
		{ "optimizer-instances", "gpus=8,cp=8,ep=4,optimizer_instances=2", "ep=8" },
		{ "optimizer-instances", "gpus=8,tp=4,etp=1,optimizer_instances=2", "tp=8" },
		{ "weight-shards", "tp=2,weight_shards=4", "weight_shards=3" },
		{ "weight-shards", "etp=2,expert_weight_shards=4", "expert_weight_shards=3" },
		{ "world-dense-grid", "gpus=12,tp=2,weight_shards=4", "weight_shards=8" },
		{ "world-expert-grid", "gpus=8,ep=2,expert_weight_shards=4", "ep=4" },
		{ "moe-bias-etp", "experts=8,tp=2,sp=yes,etp=1,linear_bias=yes", "etp=none" },
		{ "top1-pre-softmax", "experts=8,topk=1,router_score=sigmoid",
		  "router_score=softmax" },
		{ "router-groups", "experts=8,router_groups=3", "router_group_topk=1" },
		{ "router-groups", "experts=8,router_groups=4,router_group_topk=4",
		  "router_group_topk=5" },
		{ "moe-layer-freq-length", "layers=14,experts=8,moe_layer_freq=([0]*3+[1]*11)",
		  "layers=15" },
		{ "moe-layer-freq-length", "layers=3,experts=8,dense_layers=3", "layers=2" },
		{ "moe-ffn-needs-experts", "layers=2,moe_ffn=8,moe_layer_freq=[0,1]",
		  "moe_layer_freq=[1,1]" },
		{ "ffn-tp", "layers=4,experts=8,ffn=9,moe_ffn=8,tp=2,sp=yes", "moe_layer_freq=2" },
		{ "ffn-tp", "layers=4,experts=8,ffn=9,moe_ffn=8,tp=2,sp=yes", "dense_layers=1" },
		{ "ffn-tp", "hybrid_pattern=M*,ffn=9,tp=2", "hybrid_pattern=M-" },
		{ "hidden-heads", "hidden=100,heads=8,kv_channels=16", "kv_channels=none" },
		{ "ep-overlap-options", OVERLAP ",precision=fp16", "precision=fp32" },
		{ "ep-overlap-options", OVERLAP ",mtp_layers=1", "mtp_layers=2" },
		{ "ep-overlap-options", OVERLAP ",recompute=selective:moe_act",
		  "recompute=selective:mlp,moe" },
		{ "ep-overlap-options", OVERLAP, "recompute=full:uniform:1" },
		{ "ep-overlap-options", OVERLAP, "shared_expert_overlap=yes" },
		{ "seq-max-positions", "seq=4096,max_positions=4096", "seq=4097" },
		{ "mla-no-gqa", "mla=yes,query_groups=mla", "query_groups=8" },
		{ "mla-no-gqa", "hybrid_pattern=M*,query_groups=8", "hybrid_pattern=M+" },
		{ "tp-overlap-needs-sp", "tp=2,sp=auto,tp_overlap=yes", "sp=no" },
		{ "tp-overlap-needs-sp", "tp=2,sp=yes,tp_overlap=yes", "tp=1" },
		{ "cp-hierarchy", "cp=8,cp_hierarchy=2,4", "cp=4" },
		{ "mamba-split", MAMBA ",tp=4,cp=6,mamba_heads=24", "cp=12" },
		{ "mamba-split", MAMBA, "mamba_groups=32" },
		{ "mamba-split", MAMBA ",tp=4", "tp=8" },
		{ "mamba-split", MAMBA ",tp=4,cp=3", "cp=2" },
		{ "deepep-needs-ranks", "experts=8,dispatcher=hybridep", "dispatcher=ncclep" },
		{ "graph-scopes", "cuda_graph=local,cuda_graph_scopes=attn",
		  "cuda_graph=full_iteration" },
		{ "deterministic-options", "cross_entropy_fusion=yes", "deterministic=yes" },
	};

	assert_boundaries(rows, COUNT_OF(rows), SEVERITY_ERROR);
}

TEST(refuses_what_megatron_would_quietly_build_wrong)
{
	static const struct boundary rows[] = {
		{ "uneven-exceeds-layers", "layers=8,pp=4,first_stage_layers=2,last_stage_layers=2",
		  "first_stage_layers=6,last_stage_layers=6" },
		{ "uneven-needs-pp", "layers=8,pp=3,first_stage_layers=2,last_stage_layers=2",
		  "pp=1" },
		{ "layout-vpp", "pp=2,layout=Et|t|t|tL,vpp=2", "vpp=1" },
		{ "hybrid-layer-count", "hybrid_pattern=M*|M*/MM,pp=2,layers=4", "layers=6" },
	};

	assert_boundaries(rows, COUNT_OF(rows), SEVERITY_ERROR);
}

#define HYBRIDEP "dispatcher=hybridep,gpu=gb200,ep=8"

TEST(what_is_not_certain_to_fail_only_warns)
{
	static const struct boundary rows[] = {
		{ "deterministic-tp-overlap", "tp=2,sp=yes,tp_overlap=yes", "deterministic=yes" },
		{ "deepep-group-size", "dispatcher=deepep,ep=8,etp=2", "ep=6" },
		{ "deepep-node-size", "dispatcher=deepep,ep=16,gpu=b200", "gpu=gb200" },
		{ "deepep-node-size", "dispatcher=deepep,ep=16,gpu=h100", "gpus_per_node=4" },
		{ "hybridep-limits", HYBRIDEP ",ep=72", "ep=128" },
		{ "hybridep-limits", HYBRIDEP ",gpu=h100,ep=16", "ep=12" },
		{ "hybridep-limits", HYBRIDEP ",ep=2,experts=8", "experts=6" },
		{ "hybridep-limits", HYBRIDEP ",hidden=2880", "hidden=2888" },
		{ "hybridep-limits", HYBRIDEP ",gpu=h100,ep=16,seq=4096,mbs=5", "mbs=6" },
	};

	assert_boundaries(rows, COUNT_OF(rows), SEVERITY_WARNING);
}

TEST(skips_a_rule_whose_inputs_are_not_stated)
{
	assert_string_equal(errors_of("tp=3,pp=5,cp=7,ep=11,vpp=13"), "");
	assert_string_equal(errors_of("ep=8,layers=4,experts=unspecified"), "");
	assert_string_equal(errors_of("layout=EttmL"), "");
	assert_string_equal(errors_of("gpus=8,pp=4,vpp=2,mbs=1,gbs=unspecified"), "");
	assert_string_equal(errors_of("gpus=8,pp=4,vpp=2,mbs=1"), "vpp-microbatches-min");
}

TEST(reports_every_broken_rule_but_none_that_only_follows_from_another)
{
	assert_string_equal(errors_of("gpus=8,tp=4,heads=6,cp=2,seq=6,layers=3,ep=2,etp=1"),
			    "seq-cp,heads-tp,ep-needs-experts");
	assert_string_equal(errors_of("gpus=7,tp=2,mbs=3,gbs=5"), "world-dense-grid");
	assert_string_equal(errors_of("layers=7,pp=2,vpp=2"), "layers-pp");
	assert_string_equal(errors_of("layers=9,pp=3,layout=t t"), "layout-syntax");
	assert_string_equal(errors_of("hybrid_pattern=(M*|)*2,pp=3"), "hybrid-symbol");
}

/* Megatron counts the bars before it reads the MTP parts. */
TEST(a_bad_mtp_part_does_not_hide_the_main_patterns_faults)
{
	assert_string_equal(errors_of("hybrid_pattern=M|M|M/M|M,pp=2"),
			    "hybrid-symbol,hybrid-segments-pp");
}

TEST(a_skip_lowers_an_error_to_a_warning_but_not_a_policy)
{
	struct recipe *recipe = recipe_with(NULL, "heads=6,tp=4");
	struct job job = job_of(recipe, 8);
	struct error error;

	assert_true(amend_skips(arena, recipe, "Heads-TP, policy-max-gpus", &error));
	job.site = site_from("policies: [{name: small, max_gpus: 4}]");
	struct verdict verdict = verdict_of(&job);
	assert_string_equal(rules_found(&verdict.findings, SEVERITY_WARNING), "heads-tp");
	assert_string_equal(rules_found(&verdict.findings, SEVERITY_ERROR), "policy-max-gpus");
	assert_false(amend_skips(arena, recipe, "head-tp", &error));
	assert_contains(error.message, "did you mean heads-tp?");
}

TEST(every_cure_is_a_value_that_its_key_takes)
{
	size_t cures = 0;

	for (const struct rule *rule = rules; rule < rules + RULE_COUNT; rule++) {
		for (size_t i = 0; i < MAX_CURE_SETTINGS && *rule->cure[i].value; i++, cures++) {
			struct value value;
			struct error error;

			if (!value_parse(arena, rule->cure[i].id, rule->cure[i].value, &value,
					 &error))
				fail_msg("%s: %s", rule->name, error.message);
			assert_int_not_equal(keys[rule->cure[i].id].section, SECTION_MODEL);
		}
	}
	assert_true(cures > 15);
}

TEST(only_a_tp_that_nobody_tuned_draws_a_note_about_old_releases)
{
	struct job tuned = job_of(recipe_with("nemotron3-ultra-256", ""), 0);
	struct job changed = job_of(recipe_with("nemotron3-ultra-256", "tp=8"), 0);
	struct verdict clean = verdict_of(&tuned);
	struct verdict noted = verdict_of(&changed);

	assert_null(findings_get(&clean.findings, "query-groups-version"));
	assert_non_null(findings_get(&noted.findings, "query-groups-version"));
}

TEST(a_verdict_has_only_the_phases_that_were_asked_for)
{
	struct job job = job_of(recipe_with(NULL, "tp=3,fsdp=yes,env." CONNECTIONS "=1"), 16);
	static const char *const errors[] = { "world-dense-grid", "env-connections-fsdp",
					      "policy-max-gpus" };
	struct verdict verdict;

	job.site = site_from("policies: [{max_gpus: 8}]");
	for (unsigned i = 0; i < COUNT_OF(errors); i++) {
		assert_false(verdict_reach_only(arena, &job, 1U << i, &verdict));
		assert_string_equal(rules_found(&verdict.findings, SEVERITY_ERROR), errors[i]);
	}
}

TEST_MAIN(CASE(refuses_what_megatron_refuses_beyond_the_tables),
	  CASE(refuses_what_megatron_would_quietly_build_wrong),
	  CASE(what_is_not_certain_to_fail_only_warns),
	  CASE(skips_a_rule_whose_inputs_are_not_stated),
	  CASE(reports_every_broken_rule_but_none_that_only_follows_from_another),
	  CASE(a_bad_mtp_part_does_not_hide_the_main_patterns_faults),
	  CASE(a_skip_lowers_an_error_to_a_warning_but_not_a_policy),
	  CASE(every_cure_is_a_value_that_its_key_takes),
	  CASE(only_a_tp_that_nobody_tuned_draws_a_note_about_old_releases),
	  CASE(a_verdict_has_only_the_phases_that_were_asked_for))
