#include "core/base/process.h"
#include "tests/unit/support.h"

static struct process shell(const char *code)
{
	static const char *const environment[] = { "PATH=/usr/bin:/bin", "MARK=x", NULL };

	return (struct process){
		.argv = words_from(arena, (const char *const[]){ "sh", "-c", code, NULL }),
		.environment = environment,
		.output = STREAM_CAPTURED,
		.errors = STREAM_DISCARDED,
	};
}

TEST(gives_a_program_its_input_and_returns_its_output_and_status)
{
	struct process process = shell("cat; echo $MARK; echo unwanted >&2; exit 3");
	const char *output = NULL;
	struct error error;

	process.input = "in ";
	assert_int_equal(process_run(arena, &process, &output, &error), 3);
	assert_string_equal(output, "in x\n");
}

TEST(kills_a_program_that_does_not_end_in_time_even_if_it_keeps_printing)
{
	struct process process = shell("while echo; do sleep 0.1; done");
	struct error error;

	process.timeout_seconds = 1;
	assert_int_equal(process_run(arena, &process, NULL, &error), -1);
	assert_contains(error.message, "no answer in 1 second");
}

TEST_MAIN(CASE(gives_a_program_its_input_and_returns_its_output_and_status),
	  CASE(kills_a_program_that_does_not_end_in_time_even_if_it_keeps_printing))
