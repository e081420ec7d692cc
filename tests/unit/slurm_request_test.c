#include "job_submit/admin_comment.h"
#include "job_submit/slurm_request.h"
#include "tests/unit/support.h"

#define ASKS(scope, list) .gres[GPUS_PER_##scope] = gres_list_read(arena, list)
#define MAX_GPUS(...) max_gpus((struct slurm_request){ __VA_ARGS__ })

/* On nodes of 4 GPUs. */
static long max_gpus(struct slurm_request asked)
{
	long nodes = slurm_request_max_nodes(&asked);

	return slurm_request_max_gpus(&asked, nodes, gpus_times(nodes, 4));
}

TEST(reads_a_gpu_count_however_slurm_would)
{
	const char *const fours[] = { "gres:gpu:4",   "gres/gpu:gb200:4",
				      "gres/gpu=4",   "gres:gpu:+4",
				      "gres:gpu: 4",  "gres/gpu:004",
				      "gresgpu:4",    "gres:gpu,gres:gpu:4",
				      "x/gres:gpu:4", "gres/nic:2,gres/gpu:a:1,gres/gpu:b:3" };

	for (size_t i = 0; i < COUNT_OF(fours); i++)
		assert_int_equal(gres_list_read(arena, fours[i]).gpus, 4);
	assert_int_equal(gres_list_read(arena, "gres/gpu:1kib").gpus, 1024);
	assert_int_equal(gres_list_read(arena, "gres/gpu:1kb").gpus, 1000);
	assert_int_equal(gres_list_read(arena, "gres/gpu:2080ti").gpus, 1);
	assert_int_equal(gres_list_read(arena, "gres/gpumem:4,cpu=8").gpus, 0);
}

TEST(a_list_has_a_type_only_if_all_its_gpus_do)
{
	assert_string_equal(gres_list_read(arena, "gres/nic:x:1,gres/gpu:a:4").type, "a");
	assert_null(gres_list_read(arena, "gres/gpu:a:1,gres/gpu:b:1").type);
	assert_null(gres_list_read(arena, "gres/gpu:1,gres/gpu:a:1").type);
	assert_null(gres_list_read(arena, "gres/gpu:a:1,gres/gpu:b:1,gres/gpu:b:1").type);
}

TEST(counts_the_most_gpus_that_a_request_could_get)
{
	assert_int_equal(MAX_GPUS(.min_nodes = 1, .max_nodes = 8, ASKS(NODE, "gres/gpu:2")), 16);
	assert_int_equal(MAX_GPUS(.max_nodes = 2, .exclusive = true, ASKS(NODE, "gres/gpu:1")), 8);
	assert_int_equal(MAX_GPUS(.tasks = 1000, .exclusive = true), 4000);
	assert_int_equal(MAX_GPUS(.tasks = 8, .tasks_per_node = 4, .exclusive = true), 32);
	assert_int_equal(MAX_GPUS(.cpus = 16, .cpus_per_task = 16, ASKS(NODE, "gres/gpu:1")), 1);
	assert_int_equal(MAX_GPUS(.features = "[a*2&b*4]", .exclusive = true), 24);
	assert_int_equal(MAX_GPUS(.prefer = "gb200*8", ASKS(NODE, "gres/gpu:4")), 32);
	assert_int_equal(MAX_GPUS(.max_nodes = 3, ASKS(TASK, "gres/gpu=1")), 3);
	assert_int_equal(MAX_GPUS(.max_nodes = 3, .tasks_unknown = true, ASKS(TASK, "gres/gpu=1")),
			 12);
	assert_int_equal(
		MAX_GPUS(.max_nodes = 8, .tasks = 8, .tasks_per_node = 4, ASKS(TASK, "gres/gpu=1")),
		32);
	assert_int_equal(
		MAX_GPUS(.max_nodes = 8, .sockets_per_node = 1, ASKS(SOCKET, "gres/gpu:1")), 32);
	assert_int_equal(MAX_GPUS(.max_nodes = 4, .tasks = 12, .tasks_per_gpu = 2), 6);
	assert_int_equal(
		MAX_GPUS(.max_nodes = 2, ASKS(NODE, "gres/gpu:a:1"), ASKS(JOB, "gres/gpu:b:2")), 8);
	assert_int_equal(
		MAX_GPUS(.max_nodes = 3, .tasks = 8, .cpus_per_node = 4, ASKS(TASK, "gres/gpu=1")),
		12);
	assert_int_equal(MAX_GPUS(.max_nodes = 3, .tasks = 3, .cpus = 12, .cpus_per_node = 4,
				  .cpus_per_task = 4, ASKS(TASK, "gres/gpu=1")),
			 3);
	assert_int_equal(MAX_GPUS(.max_nodes = 6, ASKS(JOB, "gres/gpu:4")), 24);
	assert_int_equal(MAX_GPUS(.max_nodes = 64, .tasks = 1000), 0);
}

TEST(shards_and_mps_count_as_the_gpu_that_they_are_parts_of)
{
	assert_int_equal(MAX_GPUS(.max_nodes = 3, ASKS(NODE, "gres:shard:4")), 3);
	assert_int_equal(MAX_GPUS(ASKS(NODE, "gres/mps:50")), 1);
	assert_int_equal(MAX_GPUS(ASKS(NODE, "gres/shardlike:1")), 0);
}

TEST(a_users_text_cannot_write_a_field_of_the_admin_comment)
{
	struct frozen frozen = { .recipe = recipe_with("nemotron3-ultra-256", ""), .digest = "0" };

	frozen.recipe->name = "x;whole_nodes smoe:most_nodes=9;";
	words_add(arena, &frozen.recipe->overrides, text_format(arena, "layout=%09000d", 0));
	const char *comment =
		admin_comment_write(arena, &frozen, (struct admin_comment){ .node_bound = 3 });
	assert_false(admin_comment_read(arena, comment).whole_nodes);
	assert_int_equal(admin_comment_read(arena, comment).node_bound, 3);
	assert_true(strlen(comment) < 1024);
}

TEST_MAIN(CASE(reads_a_gpu_count_however_slurm_would),
	  CASE(a_list_has_a_type_only_if_all_its_gpus_do),
	  CASE(counts_the_most_gpus_that_a_request_could_get),
	  CASE(shards_and_mps_count_as_the_gpu_that_they_are_parts_of),
	  CASE(a_users_text_cannot_write_a_field_of_the_admin_comment))
