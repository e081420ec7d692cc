/* The engine's plumbing: safe text, and the lists of nodes and CPUs. */
#include "core/base/hostlist.h"
#include "core/base/idset.h"
#include "tests/unit/support.h"

static const char *hosts_in(const char *list)
{
	struct words hosts = { 0 };
	struct error error;

	return hosts_expand(arena, list, &hosts, &error) ? words_join(arena, &hosts, " ")
							 : "refused";
}

static const char *compressed(const char *names)
{
	struct words hosts = words_split(arena, names, " ");

	return hosts_compress(arena, &hosts);
}

static const char *cpus_in(const char *list)
{
	struct idset set;
	struct error error;

	return idset_parse(list, &set, &error) ? idset_format(arena, &set) : "refused";
}

TEST(control_characters_and_broken_utf8_are_escaped_and_other_scripts_are_not)
{
	assert_string_equal(text_printable(arena, "\033[2J\n\177"), "\\x1b[2J\\x0a\\x7f");
	assert_string_equal(text_printable(arena, "\302\233"), "\\xc2\\x9b");
	assert_string_equal(text_printable(arena, "\300\257 \355\240\200 \342\202"),
			    "\\xc0\\xaf \\xed\\xa0\\x80 \\xe2\\x82");
	assert_string_equal(text_printable(arena, "Größe 模型 🚀"), "Größe 模型 🚀");
	assert_string_equal(text_valid_utf8(arena, "a\n\377"), "a\n\\xff");
}

TEST(a_long_error_is_cut_between_characters)
{
	struct text path = { .arena = arena };
	struct error error;

	for (int i = 0; i < 2000; i++)
		text_add(&path, "é");
	error_format(&error, "%s", path.data);
	assert_string_equal(error.message, text_printable(arena, error.message));
	assert_true(
		text_ends_with(text_excerpt(arena, text_format(arena, "a%s", path.data)), "é..."));
}

TEST(a_shell_word_is_quoted_only_where_needed)
{
	assert_string_equal(text_shell_word(arena, "tp=2,a/b:c"), "tp=2,a/b:c");
	assert_string_equal(text_shell_word(arena, ""), "''");
	assert_string_equal(text_shell_word(arena, "it's $x"), "'it'\\''s $x'");
}

TEST(only_a_whole_word_is_one_of_a_list)
{
	static const char *const names[] = { "tp", "pp", NULL };

	assert_true(is_one_of("pp", names));
	assert_false(is_one_of("p", names));
	assert_false(is_one_of("tp,pp", names));
	assert_false(is_one_of(NULL, names));
}

TEST(node_lists_expand_as_slurm_writes_them)
{
	assert_string_equal(hosts_in("n[08-10,3],login"), "n08 n09 n10 n3 login");
	assert_string_equal(hosts_in("r[1-2]n[9-10]-ib"), "r1n9-ib r1n10-ib r2n9-ib r2n10-ib");
	assert_string_equal(hosts_in("n[2-1]"), "refused");
	assert_string_equal(hosts_in("n[1"), "refused");
	assert_string_equal(hosts_in("a,,b"), "refused");
	assert_string_equal(hosts_in("[1-999][1-999][1-999]"), "refused");
}

TEST(node_names_compress_in_their_order_and_keep_their_zeros)
{
	assert_string_equal(compressed("n9 n10 n11 n1 login m01 m02 m3"),
			    "n[9-11,1],login,m[01-02,3]");
}

TEST(names_with_very_long_numbers_compress_to_a_list_that_expands)
{
	const char *names = "n23333333333333333338 n23333333333333333339";

	assert_string_equal(hosts_in(compressed(names)), names);
	assert_string_equal(hosts_in(text_format(arena, "%0254d[9-10]", 0)), "refused");
	assert_string_equal(hosts_in("[1][1][1][1][1][1][1][1][1]"), "refused");
}

TEST(cpu_lists_are_read_and_written_as_the_kernel_does)
{
	struct idset masked = { 0 };

	assert_string_equal(cpus_in("72,0-3,4,8191"), "0-4,72,8191");
	assert_string_equal(cpus_in("3-1"), "refused");
	assert_string_equal(cpus_in("8192"), "refused");
	assert_true(idset_add_masks(&masked, "0x3,0x10000000000000000C"));
	assert_string_equal(idset_format(arena, &masked), "0-3,68");
}

TEST_MAIN(CASE(control_characters_and_broken_utf8_are_escaped_and_other_scripts_are_not),
	  CASE(a_long_error_is_cut_between_characters),
	  CASE(a_shell_word_is_quoted_only_where_needed), CASE(only_a_whole_word_is_one_of_a_list),
	  CASE(node_lists_expand_as_slurm_writes_them),
	  CASE(node_names_compress_in_their_order_and_keep_their_zeros),
	  CASE(names_with_very_long_numbers_compress_to_a_list_that_expands),
	  CASE(cpu_lists_are_read_and_written_as_the_kernel_does))
