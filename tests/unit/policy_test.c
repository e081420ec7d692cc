#include "tests/unit/support.h"

#define ULTRA "nemotron3-ultra-256"

static struct findings judged(const char *policies, struct policy_subject subject)
{
	struct findings findings = { .arena = arena,
				     .under.skips =
					     subject.recipe ? &subject.recipe->skips : NULL };

	policy_judge(site_from(policies), &subject, &findings);
	return findings;
}

static const char *objections(const char *policy, struct policy_subject subject)
{
	struct findings findings = judged(text_format(arena, "policies: [{%s}]", policy), subject);

	return rules_found(&findings, SEVERITY_ERROR);
}

static struct policy_subject ultra(const char *set)
{
	return (struct policy_subject){ .recipe = recipe_with(ULTRA, set), .gpus = 256 };
}

TEST(applies_only_where_every_condition_holds)
{
	const char *policy = "when: {partition: [gb*], account: [lab], qos: [high], user: [ada], "
			     "min_gpus: 16}, max_gpus: 0";
	const struct policy_subject match = {
		.identity = { .user = "ada", .account = "LAB", .qos = "High" },
		.partition = "gb200",
		.gpus = 16
	};
	struct policy_subject others[] = { match, match, match, match, match };

	others[0].partition = "GB200";
	others[1].identity.account = NULL;
	others[2].identity.qos = "normal";
	others[3].identity.user = "Ada";
	others[4].gpus = 15;
	assert_string_equal(objections(policy, match), "policy-max-gpus");
	for (size_t i = 0; i < COUNT_OF(others); i++)
		assert_string_equal(objections(policy, others[i]), "");
	others[0].any_partition = others[2].any_account = others[3].any_account = true;
	assert_string_equal(objections(policy, others[0]), "policy-max-gpus");
	assert_string_equal(objections(policy, others[2]), "policy-max-gpus");
	assert_string_equal(objections(policy, others[3]), "");
}

TEST(any_one_exemption_lifts_it_if_all_its_conditions_hold)
{
	const char *policy =
		"unless: [{group: [ops], reservation: [maint*]}, {account: [lab]}], max_gpus: 0";
	struct policy_subject subject = { .gpus = 1,
					  .identity = { .user = "ada", .complete = true } };

	assert_string_equal(objections(policy, subject), "policy-max-gpus");
	subject.identity.groups = words_split(arena, "users,ops", ",");
	assert_string_equal(objections(policy, subject), "policy-max-gpus");
	subject.identity.reservation = "maint-1,maint-2";
	assert_string_equal(objections(policy, subject), "");
	subject.identity.reservation = "maint-1,other";
	assert_string_equal(objections(policy, subject), "policy-max-gpus");
	subject.identity.account = "LAB";
	assert_string_equal(objections(policy, subject), "");
	subject.any_account = true;
	assert_string_equal(objections(policy, subject), "policy-max-gpus");
}

TEST(what_a_client_does_not_know_counts_for_the_job)
{
	struct policy_subject subject = { .gpus = 1, .identity = { .user = "ada" } };

	assert_string_equal(
		objections("unless: {account: [lab], qos: [a], partition: [b]}, max_gpus: 0",
			   subject),
		"");
	assert_string_equal(objections("unless: {reservation: [maint]}, max_gpus: 0", subject),
			    "policy-max-gpus");
	assert_string_equal(objections("when: {account: [lab]}, max_gpus: 0", subject), "");
}

TEST(a_job_that_names_several_qos_or_reservations_is_held_to_each)
{
	struct policy_subject subject = {
		.gpus = 1, .identity = { .qos = "low,High", .reservation = "a,b", .complete = true }
	};

	assert_string_equal(
		objections("when: {qos: [high], reservation: [b]}, max_gpus: 0", subject),
		"policy-max-gpus");
	assert_string_equal(objections("unless: {qos: [high]}, max_gpus: 0", subject),
			    "policy-max-gpus");
	assert_string_equal(
		objections("when: {qos: ['h*']}, unless: {qos: [high]}, max_gpus: 0", subject), "");
	assert_string_equal(objections("when: {group: [ops]}, max_gpus: 0", subject), "");
}

TEST(every_matching_policy_has_its_say)
{
	struct findings findings =
		judged("policies: [{name: a, max_gpus: 8}, {name: b, require_recipe: yes}]",
		       (struct policy_subject){ .gpus = 9 });

	assert_int_equal(findings.count, 2);
	assert_contains(findings.items[0].message,
			"policy 'a' refuses this job: it could get 9 GPUs; ask for at most 8");
	assert_contains(findings.items[1].message, "policy 'b'");
}

TEST(warn_mode_only_says_what_it_would_refuse)
{
	struct findings findings = judged("{mode: warn, policies: [{max_gpus: 8}]}",
					  (struct policy_subject){ .gpus = 9 });

	assert_false(findings_refuse(&findings));
	assert_contains(findings.items[0].message, "would refuse");
}

TEST(allows_recipes_by_glob_and_never_a_users_file_by_its_name)
{
	struct policy_subject own = ultra("");
	struct recipe *copy = recipe_copy(arena, own.recipe);

	assert_string_equal(objections("allow_recipes: ['nemotron3-*']", own), "");
	assert_string_equal(objections("allow_recipes: ['dsv3-*']", own), "policy-recipe");
	copy->origin = ORIGIN_USER;
	own.recipe = copy;
	assert_string_equal(objections("allow_recipes: ['nemotron3-*']", own),
			    "policy-user-recipe");
}

TEST(allows_listed_overrides_and_always_the_two_safe_ones)
{
	assert_string_equal(
		objections("allow_set: [gbs, 'env.NCCL_*']", ultra("GBS=512,env.NCCL_DEBUG=INFO")),
		"");
	assert_string_equal(objections("allow_set: [gbs]", ultra("ep=32")), "policy-set");
	assert_string_equal(objections("allow_set: []", ultra("deterministic=on,routing=natural")),
			    "");
	assert_string_equal(objections("allow_set: []", ultra("deterministic=no")), "policy-set");
}

TEST(cannot_be_skipped)
{
	struct recipe *recipe = recipe_with(ULTRA, "");
	struct policy_subject subject = { .recipe = recipe, .gpus = 256 };

	words_add(arena, &recipe->skips, "policy-max-gpus");
	assert_string_equal(objections("max_gpus: 8", subject), "policy-max-gpus");
	assert_string_equal(objections("allow_skip: []", subject), "policy-skip");
}

TEST(asks_for_determinism_and_natural_routing)
{
	const char *policy = "require_deterministic: yes, allow_forced_routing: no";

	assert_string_equal(objections(policy, ultra("routing=forced-balance")),
			    "policy-deterministic,policy-forced-routing");
	assert_string_equal(objections(policy, ultra("routing=natural,deterministic=yes")), "");
}

TEST(asks_for_a_bound_only_where_size_decides)
{
	struct policy_subject open = { .gpus = 4000, .how_to_bound = "add --nodes=N" };

	assert_string_equal(objections("max_gpus: 512", open), "policy-unbounded");
	assert_string_equal(objections("when: {min_gpus: 16}, require_recipe: yes", open),
			    "policy-unbounded");
	assert_string_equal(objections("require_recipe: yes", open), "policy-require-recipe");
	assert_string_equal(objections("max_gpus: 4000", open), "");
}

TEST_MAIN(CASE(applies_only_where_every_condition_holds),
	  CASE(any_one_exemption_lifts_it_if_all_its_conditions_hold),
	  CASE(what_a_client_does_not_know_counts_for_the_job),
	  CASE(a_job_that_names_several_qos_or_reservations_is_held_to_each),
	  CASE(every_matching_policy_has_its_say), CASE(warn_mode_only_says_what_it_would_refuse),
	  CASE(allows_recipes_by_glob_and_never_a_users_file_by_its_name),
	  CASE(allows_listed_overrides_and_always_the_two_safe_ones), CASE(cannot_be_skipped),
	  CASE(asks_for_determinism_and_natural_routing),
	  CASE(asks_for_a_bound_only_where_size_decides))
