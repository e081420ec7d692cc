#include "core/base/limits.h"
#include "tests/unit/support.h"

#define ULTRA "nemotron3-ultra-256"
#define ASK(...) ((struct request){ __VA_ARGS__ })

static struct verdict asking(const char *name, const char *set, const char *site,
			     struct request request)
{
	struct job job = job_of(recipe_with(name, set), 0);

	job.site = site_from(site);
	job.request = request;
	return verdict_of(&job);
}

/* "NODES x GPUS / TASKS" on each node, or the rules that refuse. */
static const char *outcome(struct verdict verdict)
{
	if (findings_refuse(&verdict.findings))
		return rules_found(&verdict.findings, SEVERITY_ERROR);
	return text_format(arena, "%ld x %ld / %ld", verdict.size.nodes, verdict.size.gpus_per_node,
			   verdict.size.tasks_per_node);
}

static const char *ultra(struct request request)
{
	return outcome(asking(ULTRA, "", "", request));
}

static const char *first_message(struct verdict verdict)
{
	assert_true(verdict.findings.count);
	return verdict.findings.items[0].message;
}

TEST(every_way_of_asking_for_the_same_ranks_comes_to_the_same_size)
{
	const struct request ways[] = {
		{ .nodes = 32 },
		{ .nodes = 32, .max_nodes = 32, .exclusive = true },
		{ .nodes = 32, .gpus_per_node = 4, .gpu_type = "NVIDIA_GB200" },
		{ .nodes = 32, .gpus = 128 },
		{ .nodes = 32, .tasks = 128 },
		{ .nodes = 32, .gpus_per_task = 1 },
		{ .nodes = 32, .tasks_per_node = 4, .gpus_per_task = 1 },
		{ .listed_nodes = 32 },
		{ .tasks = 128 },
		{ .tasks = 128, .tasks_per_node = 4 },
		{ .tasks = 128, .gpus_per_task = 1 },
		{ .tasks = 128, .gpus_per_node = 4 },
		{ .tasks = 128, .tasks_per_gpu = 1 },
		{ .gpus = 128 },
		{ .gpus = 128, .gpus_per_node = 4 },
		{ .gpus = 128, .tasks_per_gpu = 1 },
		{ .world = 128 },
	};

	for (size_t i = 0; i < COUNT_OF(ways); i++)
		if (!text_equal(ultra(ways[i]), "32 x 4 / 4"))
			fail_msg("way %zu: %s", i, ultra(ways[i]));
}

TEST(one_task_on_each_node_is_for_torchrun)
{
	assert_string_equal(ultra(ASK(.tasks_per_node = 1)), "64 x 4 / 1");
	assert_string_equal(ultra(ASK(.nodes = 32, .tasks = 32)), "32 x 4 / 1");
	assert_string_equal(ultra(ASK(.tasks = 32, .tasks_per_node = 1)), "32 x 4 / 1");
	assert_string_equal(ultra(ASK(.tasks = 32, .gpus_per_task = 4)), "32 x 4 / 1");
	assert_string_equal(ultra(ASK(.tasks = 32, .gpus = 128)), "32 x 4 / 1");
}

TEST(the_recipe_supplies_what_is_not_asked_for)
{
	assert_string_equal(ultra(ASK(0)), "64 x 4 / 4");
	assert_string_equal(ultra(ASK(.exclusive = true)), "64 x 4 / 4");
	assert_string_equal(ultra(ASK(.gpus_per_node = 2)), "128 x 2 / 2");
	assert_string_equal(outcome(asking(ULTRA, "spare_nodes=4", "", ASK(0))), "68 x 4 / 4");
	assert_int_equal(asking(ULTRA, "spare_nodes=4", "", ASK(.nodes = 36)).plan.gpus, 128);
}

TEST(the_partition_or_the_gpus_usual_node_supplies_what_the_recipe_does_not)
{
	const char *site = "partitions: {default: {gpu: h100, gpus_per_node: 4}}";

	assert_string_equal(outcome(asking(NULL, "tp=2", site, ASK(.nodes = 2))), "2 x 4 / 4");
	assert_string_equal(outcome(asking("qwen3-30b-h100-16", "", site, ASK(0))), "4 x 4 / 4");
	assert_string_equal(outcome(asking(NULL, "gpu=h100,gpus=16", "", ASK(0))), "2 x 8 / 8");
	assert_string_equal(outcome(asking(NULL, "gpu=h100,gpus=2", "", ASK(0))), "1 x 2 / 2");
	assert_string_equal(outcome(asking(NULL, "tp=2", "", ASK(.nodes = 2))), "size-unknown");
}

TEST(a_wrong_count_is_refused_however_it_is_asked_for)
{
	const struct request ways[] = {
		{ .nodes = 63 },	{ .tasks = 252 },
		{ .gpus = 252 },	{ .tasks = 252, .gpus_per_task = 1 },
		{ .listed_nodes = 63 }, { .tasks = 63, .tasks_per_node = 1 },
	};

	for (size_t i = 0; i < COUNT_OF(ways); i++) {
		assert_string_equal(ultra(ways[i]), "world-dense-grid,world-expert-grid");
		assert_string_equal(
			first_message(asking(ULTRA, "", "", ways[i])),
			"63 nodes x 4 GPUs = 252 ranks, not a multiple of TP 4 x PP 4 = 16");
	}
}

TEST(counts_that_contradict_each_other_are_refused)
{
	assert_string_equal(ultra(ASK(.nodes = 63, .gpus = 256)), "gpus-whole-nodes");
	assert_string_equal(ultra(ASK(.tasks_per_node = 2)), "tasks-per-node");
	assert_string_equal(ultra(ASK(.tasks_per_node = 8)), "tasks-per-node");
	assert_string_equal(ultra(ASK(.nodes = 64, .tasks = 255)), "tasks-per-node");
	assert_string_equal(ultra(ASK(.gpus = 256, .tasks_per_gpu = 2)), "tasks-per-node");
	assert_contains(first_message(asking(ULTRA, "", "", ASK(.gpus_per_task = 3))),
			"tasks of 3 GPUs do not fill a node of 4");
	assert_string_equal(ultra(ASK(.nodes = 32, .gpus = 256)), "gpus-per-node");
	assert_string_equal(outcome(asking(ULTRA, "spare_nodes=4", "", ASK(.nodes = 4))),
			    "spare-nodes");
}

TEST(another_gpu_is_refused_but_a_type_that_names_no_model_is_not)
{
	assert_string_equal(ultra(ASK(.gpu_type = "b200")), "gpu-type");
	assert_string_equal(ultra(ASK(.gpu_type = "a100")), "gpu-type");
	assert_string_equal(ultra(ASK(.gpu_type = "nvidia")), "64 x 4 / 4");
	assert_string_equal(outcome(asking(NULL, "gpu=b200", "", ASK(.gpu_type = "gb200"))),
			    "gpu-type");
	assert_string_equal(
		outcome(asking(ULTRA, "", "partitions: {default: {gpu: gb300}}", ASK(0))),
		"gpu-type");
}

TEST(a_range_is_refused_naming_the_counts_in_it_that_work)
{
	assert_string_equal(ultra(ASK(.nodes = 30, .max_nodes = 70)), "node-range");
	assert_contains(first_message(asking(ULTRA, "", "", ASK(.nodes = 30, .max_nodes = 130))),
			"works: 32, 64 or 128");
	assert_contains(first_message(asking(ULTRA, "", "", ASK(.nodes = 33, .max_nodes = 63))),
			"no count in this range works");
}

TEST(a_job_must_pass_on_each_partition_that_it_names)
{
	struct job job = job_of(recipe_with(ULTRA, ""), 0);
	struct text many = { .arena = arena };

	job.site = site_from("partitions: {cpu: {gpus_per_node: 0}, half: {gpus_per_node: 2}}");
	job.partitions = "batch,cpu,half";
	assert_string_equal(outcome(verdict_of(&job)), "partition-no-gpus,gpus-per-node");
	for (int i = 0; i <= LIMIT_PARTITIONS; i++)
		text_add(&many, "p%d,", i);
	job.partitions = many.data;
	assert_string_equal(outcome(verdict_of(&job)), "size-limit");
}

/* The sanitizers judge the arithmetic. */
TEST(no_mix_of_the_largest_counts_gives_a_size_past_the_limit)
{
	static const long counts[] = { 0, 0, 1, 3, LIMIT_GPUS - 1, LIMIT_GPUS };
	const char *set = "mbs=1048576,gbs=1073741824,spare_nodes=1048576";
	const struct recipe *recipes[] = { recipe_with(NULL, set),
					   recipe_with(NULL, "mbs=1048576") };
	uint64_t seed = 3;

	for (int i = 0; i < 3000; i++) {
		struct job job = job_of(recipes[i % 2], 0);
		struct request *ask = &job.request;
		long *fields[] = { &ask->nodes,		 &ask->max_nodes,     &ask->tasks,
				   &ask->tasks_per_node, &ask->tasks_per_gpu, &ask->gpus,
				   &ask->gpus_per_node,	 &ask->gpus_per_task };

		for (size_t field = 0; field < COUNT_OF(fields); field++)
			*fields[field] = counts[random_below(&seed, COUNT_OF(counts))];
		assert_in_range(verdict_of(&job).size.gpus, 0, LIMIT_GPUS);
	}
}

static const char *gpus_in(const char *list, bool bare)
{
	const char *type = "any";
	long count = 0;

	request_read_gpus(arena, list, bare, &count, &type);
	return text_format(arena, "%ld %s", count, type);
}

TEST(reads_gpus_in_each_of_slurms_spellings)
{
	assert_string_equal(gpus_in("gpu", false), "1 any");
	assert_string_equal(gpus_in("gres:gpu:4", false), "4 any");
	assert_string_equal(gpus_in("gres/gpu:gb200:4,gres/nic:2", false), "4 gb200");
	assert_string_equal(gpus_in("cpu=8,gres/gpu=2", false), "2 any");
	assert_string_equal(gpus_in("gpu:h100", false), "1 h100");
	assert_string_equal(gpus_in("gpu:1k", false), "1024 any");
	assert_string_equal(gpus_in("gpu:99999999999999999999p", false), "16777216 any");
	assert_string_equal(gpus_in("gpumem:4,shard:2", false), "0 any");
	assert_string_equal(gpus_in("gb200:4", true), "4 gb200");
	assert_string_equal(gpus_in("4", true), "4 any");
	assert_string_equal(gpus_in(NULL, true), "0 any");
}

TEST_MAIN(CASE(every_way_of_asking_for_the_same_ranks_comes_to_the_same_size),
	  CASE(one_task_on_each_node_is_for_torchrun),
	  CASE(the_recipe_supplies_what_is_not_asked_for),
	  CASE(the_partition_or_the_gpus_usual_node_supplies_what_the_recipe_does_not),
	  CASE(a_wrong_count_is_refused_however_it_is_asked_for),
	  CASE(counts_that_contradict_each_other_are_refused),
	  CASE(another_gpu_is_refused_but_a_type_that_names_no_model_is_not),
	  CASE(a_range_is_refused_naming_the_counts_in_it_that_work),
	  CASE(a_job_must_pass_on_each_partition_that_it_names),
	  CASE(no_mix_of_the_largest_counts_gives_a_size_past_the_limit),
	  CASE(reads_gpus_in_each_of_slurms_spellings))
