/* The patterns that `smoe why` finds in a log's lines. */
#include <string.h>

#include "launcher/why/pattern.h"
#include "launcher/why/signature.h"
#include "tests/unit/support.h"

static size_t find(const struct matcher *matcher, const char *text, struct match *matches)
{
	return matcher_find(matcher, &(struct log_line){ text, .length = strlen(text) }, matches);
}

TEST(every_signature_is_whole)
{
	for (const struct signature *row = signatures; row < signatures + signature_count; row++) {
		if (!pattern_is_valid(row->pattern))
			fail_msg("not a pattern: %s", row->pattern);
		assert_true(row->role == ROLE_HARMLESS || row->next);
	}
	assert_false(pattern_is_valid("long enough||short"));
	assert_false(pattern_is_valid("long enough {unknown}"));
	assert_false(pattern_is_valid("long enough*{n}"));
}

TEST(finds_a_pattern_wherever_it_starts)
{
	const struct matcher *matcher = matcher_make(arena, (const char *[]){ "seven b" }, 1);
	struct match matches[MAX_MATCHES];

	for (int before = 0; before < 9; before++) {
		assert_int_equal(
			find(matcher, text_format(arena, "%*sseven b", before, ""), matches), 1);
		assert_int_equal(
			find(matcher, text_format(arena, "%*sseven ", before, ""), matches), 0);
	}
}

TEST(takes_the_first_alternative_and_its_values)
{
	const char *patterns[] = { "rank {rank} on {node}*step {n}/{n} failed{rest}||has failed",
				   "it has " };
	const struct matcher *matcher = matcher_make(arena, patterns, 2);
	struct match matches[MAX_MATCHES];

	assert_int_equal(find(matcher,
			      "it has failed: rank x, rank  7 on n-1.a, step 2, step 3/ 4 failed!",
			      matches),
			 2);
	assert_int_equal(matches[0].rank, 7);
	assert_string_equal(matches[0].node, "n-1.a");
	assert_int_equal(matches[0].numbers[0], 3);
	assert_int_equal(matches[0].numbers[1], 4);
	assert_string_equal(matches[0].rest, "!");
	assert_int_equal(matches[1].pattern, 1);
	assert_int_equal(find(matcher, "rank 7 on n1 has failed", matches), 1);
	assert_int_equal(matches[0].rank, UNKNOWN);
}

TEST_MAIN(CASE(every_signature_is_whole), CASE(finds_a_pattern_wherever_it_starts),
	  CASE(takes_the_first_alternative_and_its_values))
