#include "core/controller/demand.h"
#include "core/controller/stamp.h"
#include "tests/unit/support.h"

#define ULTRA "nemotron3-ultra-256"

static struct findings judged(const char *policies, struct applicant applicant)
{
	struct findings findings = findings_for(arena, applicant.recipe);

	policy_judge(site_from(policies), &applicant, &findings);
	return findings;
}

static const char *objections(const char *policy, struct applicant applicant)
{
	struct findings findings =
		judged(text_format(arena, "policies: [{%s}]", policy), applicant);

	return rules_found(&findings, SEVERITY_ERROR);
}

static struct applicant ultra(const char *set)
{
	return (struct applicant){ .recipe = recipe_with(ULTRA, set), .gpus = 256 };
}

TEST(applies_only_where_every_condition_holds)
{
	const char *policy = "when: {partition: [gb*], account: [lab], qos: [high], user: [ada], "
			     "min_gpus: 16}, max_gpus: 0";
	const struct applicant match = { .identity = { "ada", "LAB", "High" },
					 .partition = "gb200",
					 .gpus = 16 };
	struct applicant others[] = { match, match, match, match, match };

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

TEST(every_matching_policy_has_its_say)
{
	struct findings findings =
		judged("policies: [{name: a, max_gpus: 8}, {name: b, require_recipe: yes}]",
		       (struct applicant){ .gpus = 9 });

	assert_int_equal(findings.count, 2);
	assert_contains(findings.items[0].message,
			"policy 'a' refuses this job: it could get 9 GPUs; ask for at most 8");
	assert_contains(findings.items[1].message, "policy 'b'");
}

TEST(warn_mode_only_says_what_it_would_refuse)
{
	struct findings findings =
		judged("{mode: warn, policies: [{max_gpus: 8}]}", (struct applicant){ .gpus = 9 });

	assert_false(findings_refuse(&findings));
	assert_contains(findings.items[0].message, "would refuse");
}

TEST(allows_recipes_by_glob_and_never_a_users_file_by_its_name)
{
	struct applicant own = ultra("");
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
	struct applicant applicant = { .recipe = recipe, .gpus = 256 };

	words_add(arena, &recipe->skips, "policy-max-gpus");
	assert_string_equal(objections("max_gpus: 8", applicant), "policy-max-gpus");
	assert_string_equal(objections("allow_skip: []", applicant), "policy-skip");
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
	struct applicant open = { .gpus = 4000, .how_to_bound = "add --nodes=N" };

	assert_string_equal(objections("max_gpus: 512", open), "policy-unbounded");
	assert_string_equal(objections("when: {min_gpus: 16}, require_recipe: yes", open),
			    "policy-unbounded");
	assert_string_equal(objections("require_recipe: yes", open), "policy-require-recipe");
	assert_string_equal(objections("max_gpus: 4000", open), "");
}

#define MOST_GPUS(...) demand_most_gpus(arena, &(struct demand){ __VA_ARGS__ }, 4)
#define ASKS(scope, list) .resources = { [GPUS_PER_##scope] = (list) }

TEST(reads_a_gpu_count_however_slurm_would)
{
	const char *const fours[] = {
		"gres:gpu:4",  "gres/gpu:gb200:4", "gres/gpu=4",
		"gres:gpu:+4", "gres:gpu: 4",	   "gres/gpu:004",
		"gresgpu:4",   "x/gres:gpu:4",	   "gres/nic:2,gres/gpu:a:1,gres/gpu:b:3"
	};

	for (size_t i = 0; i < COUNT_OF(fours); i++)
		assert_int_equal(demand_count_gpus(arena, fours[i]), 4);
	assert_int_equal(demand_count_gpus(arena, "gres/gpu:1kib"), 1024);
	assert_int_equal(demand_count_gpus(arena, "gres/gpu:1kb"), 1000);
	assert_int_equal(demand_count_gpus(arena, "gres/gpu:2080ti"), 1);
	assert_int_equal(demand_count_gpus(arena, "gres/gpumem:4,cpu=8"), 0);
}

TEST(counts_the_most_gpus_that_a_request_could_get)
{
	assert_int_equal(MOST_GPUS(.min_nodes = 1, .max_nodes = 8, ASKS(NODE, "gres/gpu:2")), 16);
	assert_int_equal(MOST_GPUS(.max_nodes = 2, .exclusive = true, ASKS(NODE, "gres/gpu:1")), 8);
	assert_int_equal(MOST_GPUS(.tasks = 1000, .exclusive = true), 4000);
	assert_int_equal(MOST_GPUS(.tasks = 8, .tasks_per_node = 4, .exclusive = true), 8);
	assert_int_equal(
		MOST_GPUS(.tasks = 8, .tasks_per_node = 4, .spread = true, .exclusive = true), 32);
	assert_int_equal(MOST_GPUS(.cpus = 16, .cpus_per_task = 16, ASKS(NODE, "gres/gpu:1")), 1);
	assert_int_equal(MOST_GPUS(.features = "[a*2&b*4]", .exclusive = true), 24);
	assert_int_equal(MOST_GPUS(.max_nodes = 3, ASKS(TASK, "gres/gpu=1")), 12);
	assert_int_equal(MOST_GPUS(.tasks = 12, .tasks_per_gpu = 2), 6);
	assert_int_equal(MOST_GPUS(.max_nodes = 64, .tasks = 1000), 0);
}

TEST(a_users_text_cannot_write_a_field_of_the_stamp)
{
	struct frozen frozen = { .recipe = recipe_with(ULTRA, ""), .digest = "0" };

	frozen.recipe->name = "x;whole_nodes smoe:most_nodes=9;";
	words_add(arena, &frozen.recipe->overrides, text_format(arena, "layout=%09000d", 0));
	const char *comment = stamp_write(arena, &frozen, (struct stamp){ .most_nodes = 3 });
	assert_false(stamp_read(arena, comment).whole_nodes);
	assert_int_equal(stamp_read(arena, comment).most_nodes, 3);
	assert_true(strlen(comment) < 1024);
}

TEST_MAIN(CASE(applies_only_where_every_condition_holds), CASE(every_matching_policy_has_its_say),
	  CASE(warn_mode_only_says_what_it_would_refuse),
	  CASE(allows_recipes_by_glob_and_never_a_users_file_by_its_name),
	  CASE(allows_listed_overrides_and_always_the_two_safe_ones), CASE(cannot_be_skipped),
	  CASE(asks_for_determinism_and_natural_routing),
	  CASE(asks_for_a_bound_only_where_size_decides),
	  CASE(reads_a_gpu_count_however_slurm_would),
	  CASE(counts_the_most_gpus_that_a_request_could_get),
	  CASE(a_users_text_cannot_write_a_field_of_the_stamp))
