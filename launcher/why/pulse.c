#include "launcher/why/pulse.h"

#include <stdlib.h>

#include "core/base/limits.h"
#include "core/base/number.h"
#include "launcher/import/settings.h"

/* A job has stalled once it is silent for this many of its longest steps, and these seconds more.
 */
#define STALL_GAPS 4
#define STALL_SECONDS 30
#define PAUSE_SECONDS 600 /* more for a save or an evaluation: Megatron's own timeout */

/* A container's clock is often in another zone than Slurm's, and zones differ by these. */
#define ZONE_SECONDS 1800
#define MAX_ZONE_SECONDS (26L * 3600)

/* Whether the steps that the next line would have covered may include one of every `name`. */
static bool is_due(const struct run_log *log, const char *name)
{
	const struct progress *progress = &log->progress;
	long every = settings_number(&log->settings, name, LIMIT_TOKENS, 0);
	long first = progress->last_step;

	if (!every)
		return !log->settings.count;
	return (first + progress->interval) / every > (first - 1) / every;
}

/* Once there has been a save or an evaluation, the longest gap shows how long one takes. */
static bool may_be_pausing(const struct run_log *log)
{
	const struct progress *progress = &log->progress;

	if (progress->ending || progress->last_step >= progress->planned_steps)
		return true;
	if (!progress->has_saved && (progress->is_saving || is_due(log, "save_interval")))
		return true;
	return !progress->has_evaluated && is_due(log, "eval_interval");
}

/* The silence that a healthy run of this job would not reach. 0 if its log does not tell. */
static long stall_seconds(const struct run_log *log)
{
	const struct progress *progress = &log->progress;
	long steps = settings_number(&log->settings, "log_interval", LIMIT_TOKENS, 0);
	double usual = progress->last_milliseconds / 1000 *
		       (double)number_min(number_max(steps, progress->interval), LIMIT_SIZE);
	long gap = number_max(progress->longest_gap, (long)usual);

	if (!progress->step_time || (!steps && progress->lines < 2))
		return 0;
	return STALL_GAPS * gap + STALL_SECONDS + (may_be_pausing(log) ? PAUSE_SECONDS : 0);
}

enum pulse pulse_at(const struct run_log *log, long time)
{
	long limit = stall_seconds(log);
	long silence = time - log->progress.last_time;

	if (!limit || !time)
		return PULSE_UNKNOWN;
	if (labs(silence) <= limit)
		return PULSE_STEADY;
	/* So long a silence, give or take whole zones, is more likely none at all. */
	long usual = (limit - (may_be_pausing(log) ? PAUSE_SECONDS : 0)) / 2;

	if (silence < 0 ||
	    (silence < MAX_ZONE_SECONDS && (silence + STALL_SECONDS / 2) % ZONE_SECONDS <= usual))
		return PULSE_UNKNOWN;
	return PULSE_STALLED;
}

long pulse_now(const struct run_log *log, long now, long written)
{
	long ahead = written - log->progress.last_time;
	long zones = (labs(ahead) + ZONE_SECONDS / 2) / ZONE_SECONDS * ZONE_SECONDS;

	if (ahead < 0)
		zones = -zones;
	if (labs(zones) < MAX_ZONE_SECONDS && labs(ahead - zones) < STALL_SECONDS)
		return now - zones;
	return now;
}
