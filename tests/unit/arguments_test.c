#include "core/flags/arguments.h"
#include "tests/unit/support.h"

static struct arguments parsed(const char *line, unsigned release)
{
	struct words words = words_split(arena, line, " ");

	return arguments_parse(arena, &words, release);
}

TEST(every_flag_is_found_by_its_name)
{
	for (enum flag_id id = 0; id < FLAG_COUNT; id++)
		assert_int_equal(flag_find(flag_table[id].name, NULL), id);
	assert_int_equal(flag_find("--persistent-save-interval", NULL), FLAG_save_interval);
	assert_int_equal(flag_find("--save-inter", NULL), FLAG_COUNT);
}

TEST(a_flag_takes_what_its_release_gives_it)
{
	assert_int_equal(parsed("--lazy-mpu-init true", RELEASE(16)).count, 1);
	assert_int_equal(parsed("--lazy-mpu-init true", RELEASE(17)).count, 2);
	assert_null(strstr(form_choices(flag_form(FLAG_cuda_graph_impl, RELEASE(17))),
			   "full_iteration"));
	assert_contains(form_choices(flag_form(FLAG_cuda_graph_impl, RELEASE(18))),
			"full_iteration");
}

TEST(the_last_repeat_counts_and_a_negative_number_is_a_value)
{
	struct arguments arguments =
		parsed("--lr=1 stray --lr -.5 --offload-modules a b --seed -1e3 "
		       "--rl-partial-rollouts --no-rl-partial-rollouts",
		       NEWEST_RELEASE);

	assert_string_equal(arguments_value(&arguments, FLAG_lr), "-.5");
	assert_null(arguments.items[1].spelling);
	assert_int_equal(arguments_get(&arguments, FLAG_offload_modules)->values.count, 2);
	assert_int_equal(arguments_get(&arguments, FLAG_seed)->values.count, 0);
	assert_null(arguments_get(&arguments, FLAG_rl_partial_rollouts));
}

TEST(names_a_set_of_releases)
{
	assert_string_equal(releases_text(arena, release_find("0.18")), "0.18");
	assert_string_equal(releases_text(arena, UNTIL(17)), "0.16 and 0.17");
	assert_string_equal(releases_text(arena, SINCE(17)), "0.17 to 0.20");
}

TEST_MAIN(CASE(every_flag_is_found_by_its_name), CASE(a_flag_takes_what_its_release_gives_it),
	  CASE(the_last_repeat_counts_and_a_negative_number_is_a_value),
	  CASE(names_a_set_of_releases))
