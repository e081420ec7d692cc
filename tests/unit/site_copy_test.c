/* The copy of the site's settings that a job carries. */
#include "core/site/site_copy.h"
#include "tests/unit/support.h"

#define WHOLE_SITE \
	"default_partition: big\n" \
	"recipe_dirs: [/recipes]\n" \
	"env: {ODD: 'a;b=c,%d \"e\"', EMPTY: '', DROPPED: null}\n" \
	"locked_env: {LOCKED: site}\n" \
	"policies: [{max_gpus: 8}]\n" \
	"partitions:\n" \
	"  default: {gpus_per_node: 0}\n" \
	"  big: {gpu: gb200, gpus_per_node: 4, gpu_request: gres, whole_nodes: no, mem: 9G,\n" \
	"        segment: smallest, max_segment: 8, nvlink_domains: ['n[1-2,5]', 'n[3-4]'],\n" \
	"        megatron: '0.19', bridge: '0.6', env: {OWN: big}, locked_env: {LOCKED: big}}\n" \
	"  mixed: {node_types: {h100: {gpus_per_node: 8, gres_type: h, feature: f},\n" \
	"                       cpu: {gpus_per_node: 0}}}\n"

static struct site_copy copy_of(const char *yaml, const char *partitions)
{
	const char *text = site_copy_write(arena, site_from(yaml), partitions);
	struct site_copy copy;

	assert_true(site_copy_read(arena, text, &copy));
	return copy;
}

static const char *value_in(const struct variables *variables, const char *name)
{
	const struct variable *variable = variables_find(variables, name);

	assert_non_null(variable);
	return variable->value;
}

TEST(keeps_every_setting_but_the_policies)
{
	struct site_copy copy = copy_of(WHOLE_SITE, NULL);
	const struct site *site = &copy.site;
	const struct partition *big = site_partition(site, "big");
	const struct partition *mixed = site_partition(site, "mixed");

	assert_false(copy.partial);
	assert_int_equal(site->policy_count, 0);
	assert_string_equal(site->default_partition, "big");
	assert_string_equal(words_join(arena, &site->recipe_dirs, " "), "/recipes");
	assert_string_equal(value_in(&site->env, "ODD"), "a;b=c,%d \"e\"");
	assert_string_equal(value_in(&site->env, "EMPTY"), "");
	assert_null(value_in(&site->env, "DROPPED"));
	assert_string_equal(value_in(&site->locked_env, "LOCKED"), "site");
	assert_true(site_partition(site, "unlisted")->no_gpus);

	assert_string_equal(big->gpu, "gb200");
	assert_int_equal(big->gpus_per_node, 4);
	assert_int_equal(big->gpu_request, GPU_REQUEST_GRES);
	assert_true(big->shared_nodes);
	assert_string_equal(big->mem, "9G");
	assert_int_equal(big->segment, SEGMENT_SMALLEST);
	assert_int_equal(big->max_segment, 8);
	assert_int_equal(big->release, RELEASE(19));
	assert_string_equal(bridge_release_name(big->bridge), "0.6");
	assert_string_equal(words_join(arena, &big->nvlink_domains, " "), "n[1-2,5] n[3-4]");
	assert_string_equal(value_in(&big->env, "OWN"), "big");
	assert_string_equal(value_in(&big->locked_env, "LOCKED"), "big");

	assert_int_equal(mixed->node_type_count, 2);
	assert_int_equal(mixed->node_types[0].gpus_per_node, 8);
	assert_string_equal(mixed->node_types[0].gres_type, "h");
	assert_string_equal(mixed->node_types[0].feature, "f");
	assert_string_equal(mixed->node_types[1].name, "cpu");
}

TEST(prefers_the_jobs_partitions_where_not_all_fit)
{
	struct text yaml = { .arena = arena };

	text_add(&yaml, "locked_env: {LOCKED: site}\npartitions:\n  default: {env: {OTHER: x}}\n");
	for (int i = 0; i < 20; i++)
		text_add(&yaml, "  p%d: {env: {LONG: x%08000d}}\n", i, i);
	struct site_copy copy = copy_of(yaml.data, "p19,p17");

	assert_true(copy.partial);
	assert_string_equal(value_in(&copy.site.locked_env, "LOCKED"), "site");
	assert_contains(value_in(&site_partition(&copy.site, "p19")->env, "LONG"), "019");
	assert_contains(value_in(&site_partition(&copy.site, "p17")->env, "LONG"), "017");
	assert_int_equal(site_partition(&copy.site, "p18")->env.count, 0);
}

TEST(refuses_a_copy_that_is_cut_short_or_damaged)
{
	const char *whole = site_copy_write(arena, site_from(WHOLE_SITE), NULL);
	const char *damaged[] = {
		NULL,
		"env: {A: b}",
		"site1;env.A=%00;whole",
		"site1;env.SLURM_JOB_ID=1;whole",
		"site1;locked.not a name=1;whole",
		text_format(arena, "site1;path=%0*d;whole", SITE_COPY_MAX_BYTES, 0),
	};
	struct site_copy copy;

	for (size_t i = 0; i < COUNT_OF(damaged); i++)
		assert_false(site_copy_read(arena, damaged[i], &copy));
	for (size_t length = 0; length < strlen(whole); length++)
		assert_false(site_copy_read(arena, arena_strndup(arena, whole, length), &copy));
}

TEST(passes_over_what_a_later_release_may_add)
{
	struct site_copy copy;

	assert_true(site_copy_read(
		arena, "site1;new=1;partition=p;newer;type.feature=f;env.A=b;whole", &copy));
	assert_string_equal(value_in(&site_partition(&copy.site, "p")->env, "A"), "b");
}

TEST(makes_no_copy_of_a_site_without_a_file)
{
	assert_null(site_copy_write(arena, &(struct site){ 0 }, NULL));
}

TEST_MAIN(CASE(keeps_every_setting_but_the_policies),
	  CASE(prefers_the_jobs_partitions_where_not_all_fit),
	  CASE(refuses_a_copy_that_is_cut_short_or_damaged),
	  CASE(passes_over_what_a_later_release_may_add),
	  CASE(makes_no_copy_of_a_site_without_a_file))
