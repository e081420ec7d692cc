#include "tests/unit/support.h"

static const char *fault_in(const char *yaml)
{
	struct error error;
	struct site site;
	const struct node *root =
		document_parse(arena, "site.yaml", yaml, strlen(yaml), DUPLICATES_REFUSED, &error);

	if (root && site_from_document(arena, root, &site, &error))
		fail_msg("accepted: %s", yaml);
	return arena_strdup(arena, error.message);
}

TEST(reads_every_key_of_the_example)
{
	struct error error;
	struct site site;

	assert_true(site_load(arena, source_path("etc/site.example.yaml"), NULL, &site, &error));
	assert_true(site.warn_only);
	assert_string_equal(site.default_partition, "batch");
	assert_string_equal(variables_find(&site.env, "NCCL_IB_TIMEOUT")->value, "22");
	assert_string_equal(variables_find(&site.locked_env, "NCCL_NVLS_ENABLE")->value, "0");
	assert_int_equal(site_partition(&site, "batch")->nvlink_domains.count, 2);
	assert_int_equal(site.policies[0].when.min_gpus, 16);
	assert_int_equal(site.policies[0].max_gpus, 512);
	assert_true(site.policies[0].require_recipe && site.policies[0].forbid_forced_routing);
}

TEST(an_empty_file_enforces_nothing)
{
	const struct site *site = site_from("# nothing yet\n");

	assert_false(site->warn_only);
	assert_int_equal(site->policy_count, 0);
	assert_int_equal(site_partition(site, "any")->gpus_per_node, 0);
}

TEST(refuses_an_exemption_or_a_node_type_that_says_too_little)
{
	assert_contains(fault_in("policies: [{unless: {}}]"), "expected conditions");
	assert_contains(fault_in("policies: [{unless: [ada]}]"), "expected conditions");
	assert_contains(fault_in("policies: [{unless: {min_gpus: 4}}]"), "belongs under `when`");
	assert_contains(fault_in("policies: [{unless: {groups: [a]}}]"), "did you mean group?");
	assert_contains(fault_in("partitions: {p: {node_types: {h100: {feature: h}}}}"),
			"add gpus_per_node");
	assert_contains(fault_in("partitions: {p: {node_types: {h100: {gpus_per_node: 8}}}}"),
			"add gres_type or feature");
	assert_contains(
		fault_in("partitions: {p: {node_types: {c: {gpus_per_node: 0, feature: a|b}}}}"),
		"is not one name");
	assert_contains(
		fault_in("partitions: {p: {node_types: {c: {gpus_per_node: 0, nodes: 'c[1'}}}}"),
		"is not a node list");
	assert_contains(
		fault_in("partitions: {p: {gpu: h100, node_types: {c: {gpus_per_node: 0}}}}"),
		"takes the place of");
}

TEST(default_serves_only_the_partitions_not_listed)
{
	const struct site *site = site_from(
		"partitions: {default: {gpu: GB200, gpus_per_node: 4}, cpu: {gpus_per_node: 0}}");

	assert_string_equal(site_partition(site, "batch")->gpu, "gb200");
	assert_int_equal(site_partition(site, NULL)->gpus_per_node, 4);
	assert_true(site_partition(site, "cpu")->no_gpus);
	assert_null(site_partition(site, "cpu")->gpu);
}

TEST(an_absent_list_restricts_nothing_and_an_empty_one_allows_nothing)
{
	const struct policy *policy = site_from("policies: [{allow_skip: []}]")->policies;

	assert_true(policy->allow_skip.stated);
	assert_int_equal(policy->allow_skip.patterns.count, 0);
	assert_false(policy->allow_set.stated || policy->forbid_user_recipes);
	assert_string_equal(policy->name, "#1");
}

TEST(a_list_of_recipes_or_keys_shuts_out_users_files_unless_told_otherwise)
{
	assert_true(site_from("policies: [{allow_recipes: [a]}]")->policies->forbid_user_recipes);
	assert_true(site_from("policies: [{allow_set: []}]")->policies->forbid_user_recipes);
	assert_false(site_from("policies: [{allow_user_recipes: yes, allow_set: []}]")
			     ->policies->forbid_user_recipes);
}

TEST(takes_keys_in_any_case_but_variables_as_written)
{
	const struct site *site = site_from(
		"MODE: Warn\nEnv: {my_Var: On}\nPolicies: [{Allow_Set: [GBS, ep-overlap]}]");

	assert_true(site->warn_only);
	assert_string_equal(variables_find(&site->env, "my_Var")->value, "On");
	assert_string_equal(words_join(arena, &site->policies->allow_set.patterns, " "),
			    "gbs ep_overlap");
}

TEST(names_the_line_and_the_cause_of_a_fault)
{
	assert_contains(fault_in("mode: warn\npolices: []"),
			"site.yaml:2: polices: unknown key; did you mean policies?");
	assert_contains(fault_in("mode: audit"), "'audit' is not enforce or warn");
	assert_contains(fault_in("policies:\n- max_gpus: 4x"), "site.yaml:2: max_gpus:");
	assert_contains(fault_in("policies:\n- require_recipe: flase"),
			"site.yaml:2: require_recipe:");
	assert_contains(fault_in("policies: {name: a}"), "expected a list");
	assert_contains(fault_in("policies: [{when: {min_gpu: 8}}]"), "did you mean min_gpus?");
	assert_contains(fault_in("partitions: {a: {nvlink_domains: ['n[1-']}}"),
			"is not a node list");
	assert_contains(fault_in("env: {SLURM_NTASKS: 1}"), "SLURM_NTASKS");
	assert_contains(fault_in("mode: warn\nMode: enforce"), "site.yaml:2");
	assert_contains(fault_in("- a list"), "a site file is a YAML map");
}

TEST(refuses_a_condition_that_would_quietly_match_nobody)
{
	assert_contains(fault_in("policies:\n- when:\n    partition:\n"),
			"site.yaml:3: partition:");
	assert_contains(fault_in("policies:\n- when:\n    partition: batch, debug\n"),
			"[batch, debug]");
	assert_contains(fault_in("policies:\n- allow_set: [gsb]"), "did you mean gbs?");
}

TEST(finds_a_relative_recipe_directory_beside_the_file)
{
	static const char yaml[] = "recipe_dirs: [recipes, /shared]";
	struct error error;
	struct site site;
	const struct node *root = document_parse(arena, "/etc/smoe/site.yaml", yaml, strlen(yaml),
						 DUPLICATES_REFUSED, &error);

	assert_true(site_from_document(arena, root, &site, &error));
	assert_string_equal(words_join(arena, &site.recipe_dirs, " "), "/etc/smoe/recipes /shared");
}

TEST_MAIN(CASE(reads_every_key_of_the_example), CASE(an_empty_file_enforces_nothing),
	  CASE(default_serves_only_the_partitions_not_listed),
	  CASE(an_absent_list_restricts_nothing_and_an_empty_one_allows_nothing),
	  CASE(a_list_of_recipes_or_keys_shuts_out_users_files_unless_told_otherwise),
	  CASE(takes_keys_in_any_case_but_variables_as_written),
	  CASE(names_the_line_and_the_cause_of_a_fault),
	  CASE(refuses_a_condition_that_would_quietly_match_nobody),
	  CASE(refuses_an_exemption_or_a_node_type_that_says_too_little),
	  CASE(finds_a_relative_recipe_directory_beside_the_file))
