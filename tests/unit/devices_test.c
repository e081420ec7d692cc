#include "core/bind/devices.h"
#include "tests/unit/support.h"

#define ALLOW(...) ((const bool[]){ __VA_ARGS__ })
#define VIEW(seen, granted, allowed, rank, ranks) \
	((struct device_view){ .visible = (seen), \
			       .step_gpus = (granted), \
			       .permitted = (allowed), \
			       .local_rank = (rank), \
			       .local_ranks = (ranks) })

/* "own GPU of all the GPUs that share the node" */
static const char *chosen(struct device_view view)
{
	struct machine_gpu gpus[] = { { .uuid = "GPU-aa", .minor = 0 },
				      { .uuid = "GPU-bb", .minor = 1 },
				      { .uuid = "GPU-cc", .minor = 2 },
				      { .uuid = "GPU-dd", .minor = 3 } };
	struct devices devices =
		devices_choose(arena, &(struct machine){ .gpus = gpus, .gpu_count = 4 }, &view);
	struct text text = { .arena = arena };

	text_add(&text, "%ld of", devices.gpus.items[devices.own]);
	for (size_t i = 0; i < devices.gpus.count; i++)
		text_add(&text, " %ld", devices.gpus.items[i]);
	return text.data;
}

TEST(follows_the_order_of_visible_devices)
{
	assert_string_equal(chosen(VIEW(NULL, NULL, NULL, 2, 4)), "2 of 0 1 2 3");
	assert_string_equal(chosen(VIEW("3,1", "1,3", NULL, 0, 2)), "3 of 3 1");
	assert_string_equal(chosen(VIEW("GPU-CC,GPU-a", NULL, NULL, 0, 2)), "2 of 2 0");
}

TEST(undoes_the_renumbering_of_a_device_cgroup)
{
	assert_string_equal(chosen(VIEW("0,1", "2,3", NULL, 1, 2)), "3 of 2 3");
	assert_string_equal(chosen(VIEW("0,1", "1,2", NULL, 0, 2)), "1 of 1 2");
}

TEST(trusts_the_device_files_over_slurms_numbers_which_may_follow_the_minors)
{
	const bool *second_and_last = ALLOW(false, true, false, true);

	assert_string_equal(chosen(VIEW("0,1", "0,1", second_and_last, 1, 2)), "3 of 1 3");
}

TEST(finds_the_one_gpu_of_a_task_that_sees_only_device_0)
{
	struct device_view view = VIEW("0", "0", ALLOW(false, false, true, false), 1, 4);

	assert_string_equal(chosen(view), "2 of 0 1 2 3");
}

TEST(does_not_guess_a_gpu_that_it_cannot_find)
{
	assert_string_equal(chosen(VIEW("MIG-x,7", NULL, NULL, 0, 2)), "-1 of -1 -1");
	assert_string_equal(chosen(VIEW("0,1", NULL, NULL, 2, 3)), "-1 of 0 1 -1");
}

TEST(hidden_tasks_are_those_of_the_step_and_not_a_neighbours)
{
	struct device_view view = VIEW("0", "0", ALLOW(false, false, true, false), 1, 2);

	view.whole_step_gpus = "1,2";
	assert_string_equal(chosen(view), "2 of 1 2");
	/* A list without this task's GPU is in another numbering. */
	view.whole_step_gpus = "0,1";
	assert_string_equal(chosen(view), "2 of 0 1 2 3");
}

TEST_MAIN(CASE(follows_the_order_of_visible_devices),
	  CASE(undoes_the_renumbering_of_a_device_cgroup),
	  CASE(trusts_the_device_files_over_slurms_numbers_which_may_follow_the_minors),
	  CASE(finds_the_one_gpu_of_a_task_that_sees_only_device_0),
	  CASE(does_not_guess_a_gpu_that_it_cannot_find),
	  CASE(hidden_tasks_are_those_of_the_step_and_not_a_neighbours))
