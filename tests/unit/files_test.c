/* The readers below the checks of a job's files. tests/launcher/resume.bats has those checks. */
#include <string.h>
#include <unistd.h>

#include "core/base/file.h"
#include "launcher/files/blend.h"
#include "launcher/files/bounded.h"
#include "launcher/files/index.h"
#include "launcher/files/saved_state.h"
#include "tests/unit/support.h"

#define READ(literal) pickle_read(arena, literal, sizeof(literal) - 1)

TEST(reads_pythons_numbers_text_and_lists)
{
	assert_int_equal(READ("\x80\x02J\xfe\xff\xff\xff.")->integer, -2);
	assert_int_equal(READ("\x80\x02\x8a\x05\0\0\0\0\x01.")->integer, 1L << 32);
	assert_int_equal(READ("\x80\x02\x8a\x01\x80.")->integer, -128);
	assert_string_equal(pickle_print(arena, READ("G?\x84z\xe1G\xae\x14{.")), "0.01");
	assert_string_equal(pickle_print(arena, READ("](X\x01\0\0\0xq\0h\0K\x07N\x88"
						     "e.")),
			    "['x', 'x', 7, None, True]");
}

TEST(takes_a_call_for_an_object_and_makes_none)
{
	const struct pickled *call = READ("cos\nsystem\nX\x05\0\0\0touch\x85R.");

	assert_int_equal(call->kind, PICKLE_OBJECT);
	assert_null(pickle_print(arena, call));
}

TEST(ends_on_a_list_that_holds_itself)
{
	const struct pickled *list = READ("]q\0h\0a.");

	assert_ptr_equal(list->items[0], list);
	assert_null(pickle_print(arena, list));
}

TEST(refuses_a_pickle_that_is_damaged_or_beyond_its_limits)
{
	size_t length = PICKLE_MAX_OPCODES + 2;
	char *bytes = arena_alloc(arena, length, 1);

	assert_null(READ("X\xff\xff\xff\x7fx."));
	assert_null(READ("K\x01"));
	assert_null(READ("h\x05."));
	assert_null(READ("K\x01"
			 "e."));
	assert_null(READ("Nr\xff\xff\xff\x7f."));
	memset(bytes, 'N', PICKLE_MAX_DEPTH + 1);
	bytes[PICKLE_MAX_DEPTH + 1] = '.';
	assert_null(pickle_read(arena, bytes, length));
	assert_non_null(pickle_read(arena, bytes + 1, length - 1));
	memset(bytes + 1, '\x85', length - 2);
	bytes[length - 1] = '.';
	assert_null(pickle_read(arena, bytes, length));
	bytes[2] = 'N';
	assert_non_null(pickle_read(arena, bytes + 2, length - 2));
}

TEST(reads_the_arguments_that_megatron_saved)
{
	static const char *const files[] = { "0.18-common.pt", "0.20.distcp" };

	for (size_t i = 0; i < COUNT_OF(files); i++) {
		const char *path =
			source_path(text_format(arena, "tests/fixtures/training/%s", files[i]));
		struct saved_state saved;
		struct error error;
		size_t length = 0;
		const char *bytes = file_read(arena, path, NULL, &length, &error);

		assert_true(saved_state_parse(arena, bytes, length, &saved));
		assert_string_equal(variables_value(&saved.settings, "expert_model_parallel_size"),
				    "2");
		assert_string_equal(variables_value(&saved.settings, "params_dtype"),
				    "torch.bfloat16");
		assert_string_equal(saved.sharding, "dp_reshardable");
		assert_int_equal(pickle_get(saved.schedule, "wd_incr_steps")->integer, 160);
		assert_false(saved_state_parse(arena, bytes, length / 2, &saved));
	}
}

TEST(rounds_a_split_as_python_does)
{
	double bounds[SPLIT_PARTS + 1];

	assert_int_equal(index_boundary(&(struct index){ .documents = 5 }, 0.5), 2);
	assert_int_equal(index_boundary(&(struct index){ .documents = 7 }, 0.5), 4);
	assert_true(split_parse("969, 30, 1", bounds));
	assert_int_equal(index_boundary(&(struct index){ .documents = 1000 }, bounds[2]), 999);
	assert_false(split_parse("1,1,1,1", bounds));
	assert_false(split_parse("0,0", bounds));
}

static void stall(void *context, FILE *out)
{
	fputs(context, out);
	fflush(out);
	pause();
}

static void end(void *context, FILE *out)
{
	fputs(context, out);
}

TEST(gives_up_on_work_that_never_ends)
{
	char said[] = "so far";

	assert_string_equal(bounded_run(arena, 3600000, end, said), said);
	const char *output = bounded_run(arena, 100, stall, said);

	/* On a busy machine the child may not have run at all. */
	assert_true(!*output || text_equal(output, said));
}

TEST_MAIN(CASE(reads_pythons_numbers_text_and_lists),
	  CASE(takes_a_call_for_an_object_and_makes_none), CASE(ends_on_a_list_that_holds_itself),
	  CASE(refuses_a_pickle_that_is_damaged_or_beyond_its_limits),
	  CASE(reads_the_arguments_that_megatron_saved), CASE(rounds_a_split_as_python_does),
	  CASE(gives_up_on_work_that_never_ends))
