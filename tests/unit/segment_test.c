#include "tests/unit/support.h"

#define ULTRA "nemotron3-ultra-256"
#define EP32 "gpu=gb200,ep=32,pp=1"

static struct verdict on_nodes(const char *name, const char *set, struct request request,
			       const char *site)
{
	struct job job = job_of(recipe_with(name, set), 0);

	job.request = request;
	job.site = site_from(site);
	return verdict_of(&job);
}

static long segment_for(const char *set, long nodes, const char *site)
{
	return on_nodes(NULL, set, (struct request){ .nodes = nodes }, site).plan.segment;
}

TEST(fills_the_largest_segment_and_mentions_the_smallest)
{
	struct verdict verdict = on_nodes(ULTRA, "", (struct request){ 0 }, "");

	assert_int_equal(verdict.plan.segment, 16);
	assert_contains(findings_get(&verdict.findings, "segment-choice")->message, "one, 4,");
}

TEST(never_cuts_an_expert_group_as_the_largest_divisor_would)
{
	assert_int_equal(segment_for(EP32, 72, ""), 8);
	assert_int_equal(segment_for(EP32, 40, ""), 8);
	assert_int_equal(segment_for("gpu=gb300,tp=8,etp=1,ep=3", 36, ""), 12);
}

TEST(goes_above_the_cap_only_for_a_group_that_needs_it)
{
	assert_int_equal(segment_for("gpu=gb200,ep=72", 36, ""), 18);
	assert_int_equal(segment_for("gpu=gb200,ep=36", 36, ""), 9);
	assert_int_equal(segment_for(EP32, 32, "partitions: {default: {max_segment: 4}}"), 8);
}

TEST(follows_the_sites_choice)
{
	assert_int_equal(segment_for(EP32, 32, "partitions: {default: {segment: smallest}}"), 8);
	assert_int_equal(segment_for(EP32, 32, "partitions: {default: {segment: none}}"), 0);
	assert_int_equal(
		segment_for("gpu=gb200,ep=8", 36, "partitions: {default: {max_segment: 18}}"), 18);
}

TEST(fills_none_on_nodes_of_eight)
{
	assert_int_equal(segment_for("gpu=h100,ep=32", 8, ""), 0);
}

TEST(fills_none_and_warns_when_no_segment_can_help)
{
	struct verdict wide =
		on_nodes(NULL, "gpu=gb200,ep=128", (struct request){ .nodes = 64 }, "");
	struct verdict spares = on_nodes(ULTRA, "spare_nodes=2", (struct request){ 0 }, "");
	struct verdict listed = on_nodes(ULTRA, "", (struct request){ .listed_nodes = 64 }, "");

	assert_int_equal(wide.plan.segment + spares.plan.segment + listed.plan.segment, 0);
	assert_int_equal(spares.plan.nodes, 66);
	assert_string_equal(rules_found(&wide.findings, SEVERITY_WARNING), "group-exceeds-rack");
	assert_string_equal(rules_found(&spares.findings, SEVERITY_WARNING), "segment-unfilled");
	assert_string_equal(rules_found(&listed.findings, SEVERITY_WARNING), "segment-unfilled");
}

TEST(refuses_a_users_segment_that_cuts_a_group_naming_those_that_work)
{
	struct verdict by_key = on_nodes(ULTRA, "segment=2", (struct request){ 0 }, "");
	struct verdict by_option = on_nodes(ULTRA, "", (struct request){ .segment = 18 }, "");
	struct verdict uneven = on_nodes(ULTRA, "segment=12", (struct request){ 0 }, "");

	assert_string_equal(rules_found(&by_key.findings, SEVERITY_ERROR), "segment-splits-group");
	assert_contains(findings_get(&by_key.findings, "segment-splits-group")->message,
			"4, 8 or 16");
	assert_string_equal(rules_found(&by_option.findings, SEVERITY_ERROR),
			    "segment-splits-group");
	assert_string_equal(rules_found(&uneven.findings, SEVERITY_ERROR), "segment-node-count");
}

TEST(keeps_a_users_segment_that_works)
{
	struct verdict verdict = on_nodes(ULTRA, "", (struct request){ .segment = 4 }, "");

	assert_false(findings_refuse(&verdict.findings));
	assert_int_equal(verdict.plan.segment, 4);
}

TEST_MAIN(CASE(fills_the_largest_segment_and_mentions_the_smallest),
	  CASE(never_cuts_an_expert_group_as_the_largest_divisor_would),
	  CASE(goes_above_the_cap_only_for_a_group_that_needs_it), CASE(follows_the_sites_choice),
	  CASE(fills_none_on_nodes_of_eight), CASE(fills_none_and_warns_when_no_segment_can_help),
	  CASE(refuses_a_users_segment_that_cuts_a_group_naming_those_that_work),
	  CASE(keeps_a_users_segment_that_works))
