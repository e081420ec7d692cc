#include "launcher/picture/ranks.h"

#include "core/base/hostlist.h"
#include "core/base/number.h"
#include "tests/unit/support.h"

static const struct plan *plan_with(const char *name, const char *set, long gpus)
{
	struct verdict *verdict = arena_alloc(arena, 1, sizeof(*verdict));
	struct job job = job_of(recipe_with(name, set), gpus);

	*verdict = verdict_of(&job);
	return &verdict->plan;
}

static const char *located(const struct plan *plan, long rank)
{
	struct coordinates at = ranks_locate(plan, rank);

	return text_format(arena, "tp=%ld,cp=%ld,dp=%ld,pp=%ld,etp=%ld,ep=%ld,edp=%ld", at.tp,
			   at.cp, at.dp, at.pp, at.etp, at.ep, at.edp);
}

/* "tp=4,pp=2", from the columns named so, plus the suffix. */
static const char *cells(const struct sheet *sheet, size_t row, const char *names,
			 const char *suffix)
{
	struct words pairs = words_split(arena, names, ",");

	for (size_t i = 0; i < pairs.count; i++)
		pairs.items[i] = text_format(
			arena, "%s=%s", pairs.items[i],
			sheet_cell(sheet, row, text_format(arena, "%s%s", pairs.items[i], suffix)));
	return words_join(arena, &pairs, ",");
}

static long split_groups(const char *set, const char *nodes)
{
	const struct site *site =
		site_from("partitions: {default: {nvlink_domains: ['a[1-40]', 'b[1-40]']}}");
	const struct plan *plan = plan_with("nemotron3-ultra-256", set, 0);
	struct job_map map;
	struct words hosts = { 0 };
	struct error error;

	assert_true(!nodes || hosts_expand(arena, nodes, &hosts, &error));
	assert_true(job_map_make(arena, plan, site_partition(site, NULL), &hosts, &map, &error));
	return rank_map_split_count(&map.ranks, plan_expert_group(plan));
}

TEST(places_every_rank_as_megatron_does)
{
	struct sheet sheet = sheet_read(source_path("tests/fixtures/oracle/rank-groups.tsv"));

	assert_true(sheet.count > 400);
	for (size_t row = 0; row < sheet.count; row++) {
		const struct plan *plan =
			plan_with(NULL, cells(&sheet, row, "tp,pp,cp,ep,etp", ""),
				  number_or(sheet_cell(&sheet, row, "world"), 1, 1 << 20, 0));

		assert_string_equal(
			located(plan, number_or(sheet_cell(&sheet, row, "rank"), 0, 1 << 20, 0)),
			cells(&sheet, row, "tp,cp,dp,pp,etp,ep,edp", "_rank"));
	}
}

TEST(dp_last_puts_the_pipeline_inside_each_replica)
{
	const struct plan *plan = plan_with(NULL, "tp=2,pp=3,ep=2,etp=1,dp_last=yes", 24);

	assert_string_equal(located(plan, 5), "tp=1,cp=0,dp=0,pp=2,etp=0,ep=1,edp=0");
	assert_string_equal(located(plan, 20), "tp=0,cp=0,dp=3,pp=1,etp=0,ep=0,edp=3");
}

TEST(extra_weight_shards_come_between_tp_and_cp)
{
	const struct plan *plan = plan_with(NULL, "tp=2,weight_shards=4,cp=2", 16);

	assert_contains(located(plan, 2), "tp=0,cp=0,dp=1,");
	assert_contains(located(plan, 12), "tp=0,cp=1,dp=2,");
}

TEST(a_segment_keeps_groups_whole_and_without_one_they_can_split)
{
	assert_int_equal(split_groups("", NULL), 0);
	assert_int_equal(split_groups("segment=none", NULL), 2);
	assert_int_equal(split_groups("segment=2", NULL), 16);
	assert_true(split_groups("segment=none,ep=8", NULL) > 0);
	assert_int_equal(split_groups("segment=none,ep=4", NULL), 0);
}

TEST(named_nodes_follow_the_sites_domains)
{
	assert_int_equal(split_groups("", "a[1-32],b[1-32]"), 0);
	assert_int_equal(split_groups("", "a[1-30],b[1-34]"), 1);
	assert_int_equal(split_groups("", "a1,b40,a[2-31],b[1-32]"), 1);
}

TEST_MAIN(CASE(places_every_rank_as_megatron_does),
	  CASE(dp_last_puts_the_pipeline_inside_each_replica),
	  CASE(extra_weight_shards_come_between_tp_and_cp),
	  CASE(a_segment_keeps_groups_whole_and_without_one_they_can_split),
	  CASE(named_nodes_follow_the_sites_domains))
