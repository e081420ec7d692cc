/* Slurm's time limit beside the trainer's ways to save before it. */
#include <string.h>

#include "core/base/limits.h"
#include "core/base/number.h"
#include "launcher/files/checks.h"

#define SECONDS_PER_MINUTE 60
/* A shorter run is taken for a trial, whose result nobody needs. */
#define LONG_RUN_MINUTES 60
#define LONG_RUN_STEPS 1000

/* From M, M:S, H:M:S, D-H, D-H:M or D-H:M:S, rounded up as Slurm does; 0 for no limit. */
static long minutes_in(const char *text)
{
	static const long units[] = { 24L * 3600, 3600, SECONDS_PER_MINUTE, 1 };
	size_t unit = 2;
	long seconds = 0;

	if (strchr(text, '-'))
		unit = 0;
	else if (strchr(text, ':') != strrchr(text, ':'))
		unit = 1;
	for (; unit < COUNT_OF(units) && *text; unit++) {
		seconds += units[unit] * number_scan(&text, LIMIT_TOKENS);
		text += *text == ':' || *text == '-';
	}
	if (*text)
		return 0;
	return quotient_up(seconds, SECONDS_PER_MINUTE);
}

static bool trains_on_real_data(struct reading *reading)
{
	if (reading_flag(reading, FLAG_skip_train))
		return false;
	if (reading->run->resolved)
		return reading_field(reading, "dataset.data_path") ||
		       reading_field(reading, "dataset.blend");
	return arguments_training_data(&reading->run->flags.arguments) != NULL;
}

static bool saves(struct reading *reading)
{
	if (reading->run->resolved)
		return reading_field(reading, "checkpoint.save") != NULL;
	return reading_flag(reading, FLAG_save) || reading_text(reading, FLAG_save);
}

/* Slurm's own signal comes at the limit, and leaves only seconds. */
static bool is_warned_in_time(struct reading *reading)
{
	return variables_value(reading->inspection->context->options, "signal") &&
	       reading_flag(reading, FLAG_exit_signal_handler);
}

static void judge_saves(struct reading reading, long limit)
{
	const char *exit = reading_name(&reading, FLAG_exit_duration_in_mins);
	long steps = reading_steps(&reading);

	if (limit < LONG_RUN_MINUTES || steps < LONG_RUN_STEPS || !trains_on_real_data(&reading))
		return;
	if (!saves(&reading)) {
		reading_warn(&reading, RULE_TIME_NO_SAVE,
			     "the job trains on real data for up to %s steps and %ld minutes, and "
			     "saves nothing; add %s and %s",
			     number_grouped(reading.arena, steps), limit,
			     reading_name(&reading, FLAG_save),
			     reading_name(&reading, FLAG_save_interval));
		return;
	}
	if (reading_flag(&reading, FLAG_exit_duration_in_mins) ||
	    reading_flag(&reading, FLAG_exit_interval) ||
	    reading_flag(&reading, FLAG_non_persistent_save_interval) ||
	    is_warned_in_time(&reading))
		return;
	if (reading_number(&reading, FLAG_save_interval) >= steps)
		reading_warn(&reading, RULE_TIME_NO_SAVE,
			     "the job saves only after its last step, %s, so Slurm's limit of %ld "
			     "minutes would lose all of it; lower %s, or add %s below that limit",
			     number_grouped(reading.arena, steps), limit,
			     reading_name(&reading, FLAG_save_interval), exit);
}

static void judge_exit(struct reading reading, long limit)
{
	if (!reading_flag(&reading, FLAG_exit_duration_in_mins))
		return;
	long minutes = reading_number(&reading, FLAG_exit_duration_in_mins);

	if (minutes < limit || is_warned_in_time(&reading))
		return;
	reading_warn(&reading, saves(&reading) ? RULE_TIME_EXIT : RULE_TIME_EXIT_UNSAVED,
		     "%s is %ld, but Slurm ends the job after %ld minutes, so the trainer is "
		     "killed before it stops by itself; lower it by the time that a start and a "
		     "save take, or raise --time",
		     reading_name(&reading, FLAG_exit_duration_in_mins), minutes, limit);
}

void judge_time(struct reading reading)
{
	const struct variables *options = reading.inspection->context->options;

	if (!options)
		return;
	long limit = minutes_in(text_or_else(variables_value(options, "time"), ""));

	if (!limit)
		return;
	judge_exit(reading, limit);
	judge_saves(reading, limit);
}
