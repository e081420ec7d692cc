#include "core/env/alloc_conf.h"
#include "core/env/saved_env.h"
#include "tests/unit/support.h"
#include "core/job/amend.h"

#define ULTRA "nemotron3-ultra-256"
#define EXPANDABLE "expandable_segments:True"
#define SHELL(...) ((const char *const[]){ __VA_ARGS__, NULL })

static struct verdict in_shell(const struct recipe *recipe, const char *site,
			       const char *const *shell)
{
	struct job job = job_of(recipe, 0);

	job.site = site_from(site);
	job.environment = shell;
	return verdict_of(&job);
}

static const char *shown(const struct verdict *verdict, const char *name)
{
	return env_value(&verdict->env, name) ? env_value(&verdict->env, name) : "unset";
}

static const char *derived(const char *set, const char *name)
{
	struct verdict verdict = in_shell(recipe_with(NULL, set), "", NULL);

	return shown(&verdict, name);
}

static const char *errors_for(const char *set, const char *variable)
{
	struct verdict verdict = in_shell(recipe_with(NULL, set), "", SHELL(variable));

	return rules_found(&verdict.findings, SEVERITY_ERROR);
}

/* A recipe whose file stores one variable, before any of `later` is applied. */
static struct recipe *storing(const char *set, const char *name, const char *value,
			      const char *later)
{
	struct recipe *recipe = recipe_with(NULL, set);
	struct error error;

	variables_put(arena, &recipe->env, (struct variable){ name, value, NULL });
	struct words texts = words_split(arena, later, " ");
	for (size_t i = 0; i < texts.count; i++)
		assert_true(amend_recipe_texts(arena, NULL, recipe,
					       &(struct words){ &texts.items[i], 1 }, &error));
	return recipe;
}

TEST(work_queues_follow_the_gpu_the_layout_and_the_features)
{
	assert_string_equal(derived("gpu=b200,tp=2", CONNECTIONS), "32");
	assert_string_equal(derived("gpu=h100,tp=2", CONNECTIONS), "1");
	assert_string_equal(derived("gpu=h100,cp=2,dispatcher=deepep", CONNECTIONS), "1");
	assert_string_equal(derived("gpu=h100,tp=2,ep_overlap=on", CONNECTIONS), "8");
	assert_string_equal(derived("gpu=h100,tp=2,fsdp=on", CONNECTIONS), "8");
	assert_string_equal(derived("gpu=h100,dispatcher=hybridep", CONNECTIONS), "32");
	assert_string_equal(derived("tp=2", CONNECTIONS), "unset");
}

TEST(hybridep_variables_follow_ep_and_the_nvlink_domain)
{
	struct verdict moved = in_shell(recipe_with(ULTRA, "ep=32"), "", NULL);

	assert_string_equal(shown(&moved, HYBRIDEP_RANKS), "32");
	assert_string_equal(derived("gpu=b300,dispatcher=hybridep,ep=32", HYBRIDEP_RANKS), "8");
	assert_string_equal(derived("gpu=h100,dispatcher=hybridep,ep=4", HYBRIDEP_RANKS), "4");
	assert_string_equal(derived("gpu=gb300,dispatcher=hybridep", "NVLINK_DOMAIN_SIZE"), "72");
	assert_string_equal(derived("gpu=b200,dispatcher=hybridep", "USE_MNNVL"), "0");
	assert_string_equal(derived("gpu=gb200,dispatcher=alltoall", "USE_MNNVL"), "unset");
}

TEST(user_buffers_get_no_expandable_segments)
{
	assert_string_equal(derived("nccl_ub=yes", ALLOC_CONF), "unset");
	assert_string_equal(derived("nccl_ub=yes", GRAPH_REGISTER), "unset");
	assert_string_equal(derived("nccl_ub=yes", "NCCL_NVLS_ENABLE"), "1");
	assert_string_equal(derived("nccl_ub=yes", "NCCL_CTA_POLICY"), "1");
}

TEST(each_layer_beats_all_the_weaker_ones)
{
	const char *name = "NCCL_NVLS_ENABLE";
	const char *site = "env: {NCCL_NVLS_ENABLE: site}";
	const char *const *shell = SHELL("NCCL_NVLS_ENABLE=shell");
	const struct recipe *stored = storing("", name, "recipe", "");
	const struct recipe *set = storing("", name, "recipe", "env.NCCL_NVLS_ENABLE=set");
	const struct verdict steps[] = {
		in_shell(recipe_with(NULL, ""), "", NULL),
		in_shell(stored, "", NULL),
		in_shell(stored, site, NULL),
		in_shell(stored, site, shell),
		in_shell(set, site, shell),
		in_shell(set, "locked_env: {NCCL_NVLS_ENABLE: locked}", shell),
	};
	const char *const values[] = { "0", "recipe", "site", "shell", "set", "locked" };

	for (enum env_source source = 0; source < ENV_SOURCE_COUNT; source++) {
		assert_string_equal(shown(&steps[source], name), values[source]);
		assert_int_equal(env_find(&steps[source].env, name)->source, source);
		assert_string_equal(rules_found(&steps[source].findings, SEVERITY_WARNING),
				    source == FROM_USER	    ? "env-differs"
				    : source == FROM_LOCKED ? "env-locked"
							    : "");
	}
	assert_contains(steps[FROM_USER].findings.items[0].message, "=shell");
	assert_contains(steps[FROM_USER].findings.items[0].message, "in place of site");
}

TEST(an_equal_value_or_an_unrelated_variable_draws_nothing)
{
	struct verdict verdict =
		in_shell(recipe_with(ULTRA, ""), "", SHELL(CONNECTIONS "=32", "HOME=/home/a"));

	assert_string_equal(rules_found(&verdict.findings, SEVERITY_WARNING), "");
	assert_null(env_find(&verdict.env, "HOME"));
}

TEST(an_override_drops_even_the_users_value_but_a_recipe_does_not)
{
	const char *const *shell = SHELL("NCCL_NVLS_ENABLE=1");
	struct verdict by_set = in_shell(recipe_with(ULTRA, "env.NCCL_NVLS_ENABLE="), "", shell);
	struct verdict by_file = in_shell(storing("", "NCCL_NVLS_ENABLE", NULL, ""), "", shell);

	assert_non_null(env_find(&by_set.env, "NCCL_NVLS_ENABLE"));
	assert_string_equal(shown(&by_set, "NCCL_NVLS_ENABLE"), "unset");
	assert_string_equal(shown(&by_file, "NCCL_NVLS_ENABLE"), "1");
}

TEST(allocator_options_merge_one_by_one_and_not_inside_brackets)
{
	assert_string_equal(alloc_conf_merge(arena, "a:1,b:[64:8,>:1]", " c : 2 ,a:3,"),
			    "a:3,b:[64:8,>:1],c:2");
	assert_string_equal(alloc_conf_merge(arena, "b:[1:2,3:4]", "b:[5:6]"), "b:[5:6]");
	assert_string_equal(alloc_conf_merge(arena, NULL, "a:[1,b:2"), "a:[1,b:2");
	assert_false(alloc_conf_conflicts(arena, "a:1", "a:1,b:2"));
	assert_true(alloc_conf_conflicts(arena, "a:1,b:2", "b:3"));
}

TEST(thousands_of_allocator_options_all_survive)
{
	struct text options = { .arena = arena };

	for (int i = 0; i < 5000; i++)
		text_add(&options, "%so%d:%d", i ? "," : "", i, i);
	assert_string_equal(alloc_conf_merge(arena, NULL, options.data), options.data);
}

TEST(the_newer_allocator_name_is_set_only_if_the_user_has_it)
{
	const struct recipe *recipe = recipe_with(ULTRA, "");
	struct verdict older = in_shell(recipe, "", SHELL(ALLOC_CONF "=max_split_size_mb:64"));
	struct verdict newer = in_shell(recipe, "", SHELL(ALLOC_CONF_NEWER "=a:1"));
	struct verdict both =
		in_shell(recipe, "", SHELL(ALLOC_CONF "=a:2", ALLOC_CONF_NEWER "=a:1,b:1"));
	struct verdict off = in_shell(recipe, "", SHELL(ALLOC_CONF "=expandable_segments:False"));

	assert_string_equal(shown(&older, ALLOC_CONF), EXPANDABLE ",max_split_size_mb:64");
	assert_null(env_find(&older.env, ALLOC_CONF_NEWER));
	assert_string_equal(rules_found(&older.findings, SEVERITY_WARNING), "");
	assert_string_equal(shown(&newer, ALLOC_CONF), EXPANDABLE ",a:1");
	assert_string_equal(shown(&newer, ALLOC_CONF_NEWER), EXPANDABLE ",a:1");
	assert_string_equal(shown(&both, ALLOC_CONF_NEWER), EXPANDABLE ",a:2,b:1");
	assert_string_equal(shown(&off, ALLOC_CONF), "expandable_segments:False");
	assert_string_equal(rules_found(&off.findings, SEVERITY_WARNING), "env-differs");
}

TEST(refuses_the_values_that_megatron_rejects_and_no_others)
{
	static const char *const cases[][3] = {
		{ "gpu=h100,tp=2", CONNECTIONS "=8", "env-connections-tp" },
		{ "gpu=h100,cp=2,env." CONNECTIONS "=", NULL, "env-connections-tp" },
		{ "gpu=h100,tp=2,ep=2,ep_overlap=yes", CONNECTIONS "=8", "" },
		{ "gpu=b200,tp=2", CONNECTIONS "=8", "" },
		{ "fsdp=yes", CONNECTIONS "=1", "env-connections-fsdp" },
		{ "cuda_graph=transformer_engine", GRAPH_REGISTER "=1", "env-graph-register" },
		{ "cuda_graph=transformer_engine,env." GRAPH_REGISTER "=", NULL,
		  "env-graph-register" },
		{ "cuda_graph=transformer_engine,env." ALLOC_CONF "=", GRAPH_REGISTER "=1", "" },
		{ "cuda_graph=full_iteration", GRAPH_REGISTER "=1", "" },
		{ "offload=mlp_norm", OFFLOAD_V1 "=0", "env-offload" },
		{ "nccl_ub=yes", ALLOC_CONF "=" EXPANDABLE, "env-nccl-ub" },
		{ "nccl_ub=yes", ALLOC_CONF_NEWER "=a:1," EXPANDABLE, "env-nccl-ub" },
		{ "dispatcher=hybridep,ep=16", HYBRIDEP_RANKS "=32", "env-hybridep-domain" },
		{ "dispatcher=hybridep,ep=16", HYBRIDEP_RANKS "=8", "" },
		{ "deterministic=yes", "NCCL_ALGO=Tree", "env-determinism" },
		{ "deterministic=yes", "NCCL_ALGO=ring", "env-determinism" },
		{ "deterministic=yes", "NCCL_ALGO=", "env-determinism" },
		{ "deterministic=yes", "NCCL_ALGO=CollnetChain,^NVLS", "" },
		{ "deterministic=yes", "CUBLAS_WORKSPACE_CONFIG=:16:8", "" },
		{ "deterministic=yes", "CUBLAS_WORKSPACE_CONFIG=:4096:2", "env-determinism" },
		{ "deterministic=yes", "MAMBA_DETERMINISTIC=0", "env-determinism" },
		{ "deterministic=yes", "NCCL_EP_HT_EM_AG_SCAN_MODE=0", "" },
		{ "deterministic=no", "NCCL_ALGO=Tree", "" },
	};

	for (size_t i = 0; i < COUNT_OF(cases); i++)
		if (!text_equal(errors_for(cases[i][0], cases[i][1]), cases[i][2]))
			fail_msg("case %zu, %s: '%s'", i, cases[i][0],
				 errors_for(cases[i][0], cases[i][1]));
}

TEST(a_stored_value_that_an_override_makes_fatal_yields_with_a_note)
{
	struct verdict queues = in_shell(storing("gpu=h100", CONNECTIONS, "32", "tp=2"), "", NULL);
	struct verdict buffers =
		in_shell(storing("", ALLOC_CONF_NEWER, EXPANDABLE, "nccl_ub=yes"), "", NULL);

	assert_string_equal(shown(&queues, CONNECTIONS), "1");
	assert_string_equal(rules_found(&queues.findings, SEVERITY_NOTE), "env-yields");
	assert_string_equal(shown(&buffers, ALLOC_CONF), "unset");
	assert_false(findings_refuse(&queues.findings) || findings_refuse(&buffers.findings));
}

TEST(a_stored_value_comes_back_when_a_later_override_allows_it)
{
	struct verdict verdict =
		in_shell(storing("gpu=h100", CONNECTIONS, "32", "tp=2 tp=1"), "", NULL);

	assert_string_equal(shown(&verdict, CONNECTIONS), "32");
	assert_int_equal(verdict.findings.count, 0);
}

TEST(a_value_that_is_fatal_in_the_file_itself_is_refused)
{
	struct verdict verdict =
		in_shell(storing("gpu=h100,tp=2", CONNECTIONS, "32", "mbs=2"), "", NULL);

	assert_string_equal(rules_found(&verdict.findings, SEVERITY_ERROR), "env-connections-tp");
}

/* The environment of a task that smoe starts from `before`, for a recipe or for none. */
static const char *const *launched(const char *const *before, const struct recipe *recipe)
{
	struct saved_env saved = saved_env_read(arena, before);
	struct env env = recipe ? in_shell(recipe, "", before).env : (struct env){ 0 };
	struct variables wanted = { 0 };
	struct words after = { 0 };

	for (size_t i = 0; i < env.count; i++)
		variables_put(arena, &wanted,
			      (struct variable){ env.items[i].name, env.items[i].value, NULL });
	struct variables changes = saved_env_changes(arena, &saved, &wanted);
	for (; *before; before++)
		if (!variables_find(&changes, text_before_equals(arena, *before)))
			words_add(arena, &after, *before);
	for (size_t i = 0; i < changes.count; i++)
		if (changes.items[i].value)
			words_add(arena, &after,
				  text_format(arena, "%s=%s", changes.items[i].name,
					      changes.items[i].value));
	words_add(arena, &after, NULL);
	return after.items;
}

TEST(what_smoe_set_for_the_script_is_not_the_users_in_a_step)
{
	const char *const *script = launched(SHELL("HOME=/a"), recipe_with(ULTRA, ""));
	struct verdict step = in_shell(recipe_with(ULTRA, "ep=32"), "", script);
	const char *const *other = launched(script, recipe_with(ULTRA, "dispatcher=alltoall"));

	assert_string_equal(environ_get(script, HYBRIDEP_RANKS), "16");
	assert_string_equal(shown(&step, HYBRIDEP_RANKS), "32");
	assert_string_equal(rules_found(&step.findings, SEVERITY_WARNING), "");
	assert_null(environ_get(other, HYBRIDEP_RANKS));
}

TEST(what_the_script_exports_afterwards_is_the_users)
{
	struct words script = words_from(arena, launched(SHELL("HOME=/a"), recipe_with(ULTRA, "")));

	words_remove(&script, CONNECTIONS "=32");
	words_add(arena, &script, CONNECTIONS "=4");
	words_add(arena, &script, NULL);
	struct verdict step = in_shell(recipe_with(ULTRA, ""), "", script.items);
	assert_string_equal(shown(&step, CONNECTIONS), "4");
	assert_string_equal(rules_found(&step.findings, SEVERITY_WARNING), "env-differs");
}

TEST(a_step_without_a_recipe_gets_the_users_environment_back)
{
	const char *const *shell = SHELL("NCCL_DEBUG=a,b:c %", ALLOC_CONF "=a:[1,2]");
	const struct recipe *recipe = recipe_with(ULTRA, "env.NCCL_DEBUG=");
	const char *const *twice = launched(launched(shell, recipe), recipe);
	struct words restored = words_from(arena, launched(twice, NULL));

	assert_null(environ_get(twice, "NCCL_DEBUG"));
	assert_string_equal(environ_get(twice, ALLOC_CONF), EXPANDABLE ",a:[1,2]");
	words_sort_unique(&restored);
	assert_string_equal(words_join(arena, &restored, ";"),
			    "NCCL_DEBUG=a,b:c %;" ALLOC_CONF "=a:[1,2]");
}

TEST(a_damaged_saved_env_leaves_the_values_to_the_user)
{
	struct saved_env saved =
		saved_env_read(arena, SHELL("A=1", SAVED_ENV_VARIABLE "=A,A:,:,A:0:%,=:-"));

	assert_int_equal(saved.ours.count, 0);
	assert_string_equal(saved_env_user_value(&saved, "A"), "1");
}

TEST(hybridep_counts_the_whole_expert_group_and_the_real_node)
{
	assert_string_equal(derived("gpu=gb200,dispatcher=hybridep,ep=16,etp=2", HYBRIDEP_RANKS),
			    "32");
	assert_string_equal(derived("gpu=gb200,dispatcher=hybridep,ep=64,etp=2", HYBRIDEP_RANKS),
			    "unset");
	assert_string_equal(derived("gpu=h100,dispatcher=hybridep,ep=2,etp=2", HYBRIDEP_RANKS),
			    "4");
	assert_string_equal(derived("gpu=h100,dispatcher=hybridep,ep=12", HYBRIDEP_RANKS), "4");
	assert_string_equal(
		derived("gpu=h100,gpus_per_node=4,dispatcher=hybridep,ep=16", HYBRIDEP_RANKS), "4");
	assert_string_equal(
		derived("gpu=h100,gpus_per_node=4,dispatcher=hybridep,ep=16", "NVLINK_DOMAIN_SIZE"),
		"4");

	struct verdict claimed =
		in_shell(recipe_with("qwen3-30b-h100-16", "dispatcher=hybridep,gpus_per_node=4"),
			 "", SHELL(HYBRIDEP_RANKS "=8"));
	assert_contains(rules_found(&claimed.findings, SEVERITY_WARNING), "env-nvlink-domain");
}

TEST(pull_push_is_on_only_inside_one_domain)
{
	assert_string_equal(derived("gpu=gb200,dispatcher=ncclep,ep=64", PULL_PUSH), "1");
	assert_string_equal(derived("gpu=gb200,dispatcher=ncclep,ep=64,etp=2", PULL_PUSH), "unset");
	assert_string_equal(derived("gpu=b200,dispatcher=ncclep,ep=8", PULL_PUSH), "1");
	assert_string_equal(derived("gpu=b200,dispatcher=ncclep,ep=16", PULL_PUSH), "unset");
	assert_string_equal(derived("gpu=b200,dispatcher=ncclep,ep=6", PULL_PUSH), "unset");
	assert_string_equal(derived("dispatcher=ncclep,ep=8", PULL_PUSH), "unset");
}

TEST(cuda_counts_gpus_as_the_binding_does)
{
	assert_string_equal(derived("", "CUDA_DEVICE_ORDER"), "PCI_BUS_ID");
}

TEST(natural_routing_changes_no_variable)
{
	struct verdict forced =
		in_shell(recipe_with("dsv3-gb200-256", "routing=forced-balance"), "", NULL);
	struct verdict natural =
		in_shell(recipe_with("dsv3-gb200-256", "routing=natural"), "", NULL);

	assert_int_equal(natural.env.count, forced.env.count);
	assert_string_equal(shown(&natural, "NVTE_ALLOW_NONDETERMINISTIC_ALGO"), "0");
}

TEST_MAIN(CASE(work_queues_follow_the_gpu_the_layout_and_the_features),
	  CASE(hybridep_variables_follow_ep_and_the_nvlink_domain),
	  CASE(user_buffers_get_no_expandable_segments), CASE(each_layer_beats_all_the_weaker_ones),
	  CASE(an_equal_value_or_an_unrelated_variable_draws_nothing),
	  CASE(an_override_drops_even_the_users_value_but_a_recipe_does_not),
	  CASE(allocator_options_merge_one_by_one_and_not_inside_brackets),
	  CASE(thousands_of_allocator_options_all_survive),
	  CASE(the_newer_allocator_name_is_set_only_if_the_user_has_it),
	  CASE(refuses_the_values_that_megatron_rejects_and_no_others),
	  CASE(a_stored_value_that_an_override_makes_fatal_yields_with_a_note),
	  CASE(a_stored_value_comes_back_when_a_later_override_allows_it),
	  CASE(a_value_that_is_fatal_in_the_file_itself_is_refused),
	  CASE(what_smoe_set_for_the_script_is_not_the_users_in_a_step),
	  CASE(what_the_script_exports_afterwards_is_the_users),
	  CASE(a_step_without_a_recipe_gets_the_users_environment_back),
	  CASE(a_damaged_saved_env_leaves_the_values_to_the_user),
	  CASE(hybridep_counts_the_whole_expert_group_and_the_real_node),
	  CASE(pull_push_is_on_only_inside_one_domain), CASE(cuda_counts_gpus_as_the_binding_does),
	  CASE(natural_routing_changes_no_variable))
