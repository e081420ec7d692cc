#include "launcher/why/progress.h"

#include <ctype.h>
#include <string.h>
#include <time.h>

#include "core/base/limits.h"
#include "core/base/number.h"
#include "core/base/text.h"
#include "core/memory/bytes.h"

struct progress progress_new(struct sample *samples)
{
	return (struct progress){ .last_step = UNKNOWN,
				  .nan_since = UNKNOWN,
				  .checkpoint = UNKNOWN,
				  .loading = UNKNOWN,
				  .pause_step = UNKNOWN,
				  .samples = samples,
				  .stride = 1 };
}

/* `form` has a 0 for each digit, and a T for the mark between the date and the time. */
static bool has_form(const char *text, const char *form)
{
	for (; *form; form++, text++) {
		if (*form == '0' && isdigit((unsigned char)*text))
			continue;
		if (*text != *form && !(*form == 'T' && *text == ' '))
			return false;
	}
	return true;
}

static int field_at(const char *text)
{
	return (int)number_scan(&text, 9999);
}

long log_time(const char *text)
{
	for (const char *dash = text; (dash = strchr(dash, '-')); dash++) {
		const char *at = dash - number_min(dash - text, 4);

		if (has_form(at, "0000-00-00T00:00:00"))
			return timegm(&(struct tm){ .tm_year = field_at(at) - 1900,
						    .tm_mon = field_at(at + 5) - 1,
						    .tm_mday = field_at(at + 8),
						    .tm_hour = field_at(at + 11),
						    .tm_min = field_at(at + 14),
						    .tm_sec = field_at(at + 17) });
	}
	return 0;
}

/* A plain decimal after any spaces, or 0. */
static double figure_at(const char *at)
{
	double unit = 1;

	while (*at == ' ')
		at++;
	double figure = (double)number_scan(&at, LIMIT_TOKENS);

	for (at += *at == '.'; isdigit((unsigned char)*at) && unit > 1e-9; at++) {
		unit /= 10;
		figure += unit * (*at - '0');
	}
	return figure;
}

/* The fields of a line, which stand as "| label: value". */
enum field {
	FIELD_MILLISECONDS,
	FIELD_TFLOPS,
	FIELD_BATCH,
	FIELD_LOSS,
	FIELD_LOSS_SCALE,
	FIELD_GRAD_NORM,
	FIELD_NAN_STEPS,
	FIELD_PEAK_MIB,
	FIELD_PEAK_GB,
	FIELD_COUNT
};

static const char *const labels[FIELD_COUNT] = {
	[FIELD_MILLISECONDS] = "elapsed time per iteration (ms):",
	[FIELD_TFLOPS] = "throughput per GPU (TFLOP/s/GPU):",
	[FIELD_BATCH] = "global batch size:",
	[FIELD_LOSS] = "lm loss:",
	[FIELD_LOSS_SCALE] = "loss scale:",
	[FIELD_GRAD_NORM] = "grad norm:",
	[FIELD_NAN_STEPS] = "number of nan iterations:",
	[FIELD_PEAK_MIB] = "max allocated:",
	[FIELD_PEAK_GB] = "mem-max-allocated-gigabytes:",
};

/* A field that is absent gets "". */
static void read_fields(const char *line, const char *values[FIELD_COUNT])
{
	for (enum field field = 0; field < FIELD_COUNT; field++)
		values[field] = "";
	for (const char *bar = strchr(line, '|'); bar && bar[1]; bar = strchr(bar + 1, '|'))
		for (enum field field = 0; field < FIELD_COUNT; field++)
			if (bar[2] == *labels[field] && text_after(bar + 2, labels[field]))
				values[field] = bar + 2 + strlen(labels[field]);
}

static void keep_sample(struct progress *progress, struct sample sample)
{
	if (progress->lines % progress->stride)
		return;
	if (progress->sample_count == MAX_SAMPLES) {
		progress->sample_count /= 2;
		progress->stride *= 2;
		for (size_t i = 0; i < progress->sample_count; i++)
			progress->samples[i] = progress->samples[2 * i];
	}
	progress->samples[progress->sample_count++] = sample;
}

/* A loss scale that is too high also gives a NaN, in the gradients alone, and Megatron lowers it.
 */
static bool shows_nan(const char *const values[FIELD_COUNT])
{
	if (figure_at(values[FIELD_NAN_STEPS]) > 0 ||
	    strncasecmp(values[FIELD_LOSS], " nan", 4) == 0)
		return true;
	return text_after(values[FIELD_LOSS_SCALE], " 1.0 ") &&
	       text_after(values[FIELD_GRAD_NORM], " nan");
}

static void note_time(struct progress *progress, const char *line)
{
	progress->last_time = number_max(progress->last_time, log_time(line));
}

/* A step that goes back belongs to another attempt, or follows a restart within the process. */
static void start_again(struct progress *progress)
{
	struct progress again = progress_new(progress->samples);

	again.start = again.checkpoint = progress->checkpoint;
	again.has_saved = progress->has_saved;
	again.peak_bytes = progress->peak_bytes;
	*progress = again;
}

bool progress_step(struct progress *progress, const struct match *match, const char *line)
{
	long step = match->numbers[0];
	const char *values[FIELD_COUNT];

	if (step == progress->last_step)
		return false;
	long time = log_time(line);

	read_fields(line, values);
	if (step < progress->last_step)
		start_again(progress);
	progress_loaded(progress, progress->loading);
	long previous = progress->lines ? progress->last_step : progress->start;
	struct sample sample = {
		.step = step,
		.batch = (long)figure_at(values[FIELD_BATCH]),
		.milliseconds = figure_at(values[FIELD_MILLISECONDS]),
		.tflops = figure_at(values[FIELD_TFLOPS]),
		.is_warm_up = !progress->lines || previous - progress->start < WARM_UP_STEPS,
		.follows_pause = progress->pause_step >= previous && progress->pause_step < step
	};

	if (sample.tflops <= 0)
		sample.tflops = progress->tflops;
	keep_sample(progress, sample);
	if (time && progress->step_time)
		progress->longest_gap =
			number_max(progress->longest_gap, time - progress->step_time);
	if (!shows_nan(values))
		progress->nan_since = UNKNOWN;
	else if (progress->nan_since == UNKNOWN)
		progress->nan_since = step;
	progress->lines++;
	progress->interval = step - previous;
	progress->last_step = step;
	progress->planned_steps = match->numbers[1];
	progress->last_milliseconds = sample.milliseconds;
	progress->step_time = time;
	progress->last_time = number_max(progress->last_time, time);
	progress->has_started = true;
	return true;
}

void progress_mark(struct progress *progress, const char *line)
{
	note_time(progress, line);
	progress_loaded(progress, progress->loading);
	progress->has_started = true;
	if (strcasestr(line, "exiting program"))
		progress->ending = ENDING_PLANNED;
	if (strstr(line, "after training is done") && !progress->ending)
		progress->ending = ENDING_DONE;
}

/* Another rank prints the steps, so the line after the pause may be here already. */
void progress_pause(struct progress *progress, long step, const char *line)
{
	struct sample *after = NULL;

	note_time(progress, line);
	progress->pause_step = step;
	for (size_t i = progress->sample_count; i-- > 0 && progress->samples[i].step > step;)
		after = &progress->samples[i];
	if (after)
		after->follows_pause = true;
}

void progress_saved(struct progress *progress, long step, const char *line)
{
	note_time(progress, line);
	progress->checkpoint = step;
	progress->has_saved = true;
	progress->is_saving = false;
}

/* Weights that are only fine-tuned load as step 0, and are no checkpoint of this run. */
void progress_loaded(struct progress *progress, long step)
{
	progress->loading = UNKNOWN;
	if (step <= 0 || progress->lines)
		return;
	progress->start = progress->checkpoint = step;
}

void progress_memory(struct progress *progress, const char *line)
{
	const char *values[FIELD_COUNT];

	read_fields(line, values);
	double bytes = larger(figure_at(values[FIELD_PEAK_MIB]) * MIB,
			      figure_at(values[FIELD_PEAK_GB]) * 1e9);

	progress->peak_bytes = larger(progress->peak_bytes, bytes);
}
