/* What the unit tests share. Everything lives in one arena that is released after each test. */
#ifndef SMOE_TEST_SUPPORT_H
#define SMOE_TEST_SUPPORT_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>

#include "core/job/verdict.h"

extern struct arena *const arena;

int release_arena(void **state);

#define TEST(name) static void name(__attribute__((unused)) void **state)
#define CASE(name) cmocka_unit_test_teardown(name, release_arena)
#define TEST_MAIN(...) \
	int main(void) \
	{ \
		const struct CMUnitTest tests[] = { __VA_ARGS__ }; \
		return cmocka_run_group_tests_name(__FILE__, tests, NULL, NULL) != 0; \
	}

/* For a test that takes seconds, and under qemu-user minutes. */
void skip_if_emulated(void);

/* A path below the top of the source tree. */
const char *source_path(const char *path);

/* The recipes and models in etc/. */
struct catalog shipped_catalog(void);

/* A shipped recipe, or an empty one for NULL, with overrides. Fails the test on an error. */
struct recipe *recipe_with(const char *name, const char *set);

const struct site *site_from(const char *yaml);

/* A job without a site, at this world size or for 0 the recipe's own. */
struct job job_of(const struct recipe *recipe, long gpus);

struct verdict verdict_of(const struct job *job);

/* The first finding of the rule with this public name, or NULL. Fails the test if there is no such
 * rule. */
const struct finding *findings_get(const struct findings *findings, const char *rule);

/* The rules of that severity among the findings, comma-separated. */
const char *rules_found(const struct findings *findings, enum severity severity);

/* cmocka 2 deprecates the one name, and cmocka 1 lacks the other. */
#ifdef assert_int_in_range
#undef assert_in_range
#define assert_in_range(value, min, max) \
	assert_int_in_range((intmax_t)(value), (intmax_t)(min), (intmax_t)(max))
#endif

#define assert_contains(text, part) \
	do { \
		if (!strstr((text), (part))) \
			fail_msg("expected '%s' in '%s'", (part), (text)); \
	} while (0)

/* A tab-separated file with a header row. */
struct sheet {
	struct words header;
	struct words *rows;
	size_t count;
};

struct sheet sheet_read(const char *path);

/* Fails the test if there is no such column. */
const char *sheet_cell(const struct sheet *sheet, size_t row, const char *column);

/* A recipe from the columns `first` to `last`, which are named as keys are; - is omitted. */
struct recipe *sheet_recipe(const struct sheet *sheet, size_t row, const char *first,
			    const char *last);

/* A number below `bound`, from a sequence that the first value of *seed decides. */
size_t random_below(uint64_t *seed, size_t bound);

#endif
