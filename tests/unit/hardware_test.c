/* Partitions of unlike nodes, and jobs whose nodes a client cannot know. */
#include "core/job/slurm_options.h"
#include "core/recipe/overrides.h"
#include "core/site/node_types.h"
#include "tests/unit/support.h"

#define GB200 "qwen3-30b-gb200-8-bf16"
#define SITE \
	"default_partition: mixed\n" \
	"partitions:\n" \
	"  mixed: {node_types: {gb200: {gpus_per_node: 4, gres_type: nv_gb200}, h100: " \
	"{gpus_per_node: 8, feature: hopper}}}\n" \
	"  old: {gpu: h100, gpus_per_node: 8, mem: 900G}\n" \
	"policies: [{when: {partition: [old]}, max_gpus: 0}]"

static const char *get_option(const struct slurm_options *options, const char *name)
{
	return variables_value(options->source, name);
}

/* The errors, or else the options that are filled in, for a user's "NAME=VALUE ..." options. */
static const char *outcome(const char *recipe, const char *set, const char *typed)
{
	struct words words = words_split(arena, typed, " ");
	struct variables given = { 0 };
	struct slurm_options options = { arena, get_option, &given };
	struct text filled = { .arena = arena };

	for (size_t i = 0; i < words.count; i++)
		variables_set(arena, &given, text_before_equals(arena, words.items[i]),
			      strchr(words.items[i], '=') + 1);
	struct job job = { .recipe = recipe_with(recipe, set),
			   .site = site_from(SITE),
			   .partitions = get_option(&options, "partition"),
			   .identity.reservation = get_option(&options, "reservation"),
			   .request = slurm_options_request(&options) };
	struct verdict verdict = verdict_of(&job);
	if (findings_refuse(&verdict.findings))
		return rules_found(&verdict.findings, SEVERITY_ERROR);
	struct variables missing = slurm_options_missing(&options, &verdict);
	for (size_t i = 0; i < missing.count; i++)
		text_add(&filled, "%s=%s ", missing.items[i].name, missing.items[i].value);
	return filled.data;
}

TEST(asks_for_the_recipes_gpu_by_type_or_by_feature)
{
	const char *hopper = "gpus=8,gpus_per_node=8,gpu=h100";

	assert_contains(outcome(GB200, "", ""), "gpus-per-node=nv_gb200:4 ");
	assert_contains(outcome(GB200, "", "gres=nic:1,gpu:4"), "gres=nic:1,gpu:nv_gb200:4 ");
	assert_contains(outcome(GB200, "", "gpus=8"), "gpus=nv_gb200:8 ");
	assert_contains(outcome(NULL, hopper, ""), "gpus-per-node=8 constraint=hopper ");
	assert_contains(outcome(NULL, hopper, "constraint=a|b prefer=c"),
			"constraint=a|b&hopper prefer=c&hopper ");
	assert_null(strstr(outcome(NULL, hopper, "constraint=hopper"), "constraint"));
}

TEST(refuses_a_recipe_whose_gpu_the_request_cannot_get)
{
	assert_string_equal(outcome(GB200, "", "constraint=hopper"), "gpu-type");
	assert_string_equal(outcome(NULL, "gpus=8,gpu=b200", ""), "gpu-type");
}

TEST(leaves_a_reservations_or_another_clusters_nodes_to_the_controller)
{
	assert_contains(outcome(NULL, "gpus=8,gpu=b200", "reservation=ours"), "gpus-per-node=8 ");
	assert_string_equal(outcome(GB200, "", "partition=old reservation=ours"),
			    "gpu-type,policy-max-gpus");
	assert_contains(outcome(GB200, "", "partition=old clusters=other"), "gpus-per-node=4 ");
}

TEST(names_the_type_in_every_spelling_of_a_list)
{
	const struct node_type type = { .gres_type = "t" };

	assert_string_equal(node_type_gres(arena, &type, "gres:gpu:4,gres:nic:1", false),
			    "gres:gpu:t:4,gres:nic:1");
	assert_string_equal(node_type_gres(arena, &type, "cpu=2,gres/gpu=1", false),
			    "cpu=2,gres/gpu:t=1");
	assert_string_equal(node_type_gres(arena, &type, "gpu", false), "gpu:t");
	assert_string_equal(node_type_gres(arena, &type, "gpu:a:1,gpumem:4,gres", false),
			    "gpu:a:1,gpumem:4,gres");
	assert_string_equal(node_type_gres(arena, &type, "gpu:2080ti:1", false), "gpu:2080ti:1");
	assert_string_equal(node_type_gres(arena, &type, "2080ti:1", true), "2080ti:1");
}

TEST_MAIN(CASE(asks_for_the_recipes_gpu_by_type_or_by_feature),
	  CASE(refuses_a_recipe_whose_gpu_the_request_cannot_get),
	  CASE(leaves_a_reservations_or_another_clusters_nodes_to_the_controller),
	  CASE(names_the_type_in_every_spelling_of_a_list))
