#include "launcher/why/steady.h"

#include <stdlib.h>

#define STILL_WARMING 1.1 /* times the later steps' median */

static int ascending(const void *left, const void *right)
{
	double a = *(const double *)left;
	double b = *(const double *)right;

	return (a > b) - (a < b);
}

static double *sorted(struct arena *arena, const struct sample *samples, size_t count, bool tflops)
{
	double *values = arena_alloc(arena, count, sizeof(*values));

	for (size_t i = 0; i < count; i++)
		values[i] = tflops ? samples[i].tflops : samples[i].milliseconds / 1000;
	qsort(values, count, sizeof(*values), ascending);
	return values;
}

static double quantile(const double *values, size_t count, double share)
{
	double place = share * (double)(count - 1);
	size_t below = (size_t)place;

	if (below + 1 >= count)
		return values[count - 1];
	return values[below] + (place - (double)below) * (values[below + 1] - values[below]);
}

/* Caches and routers may take longer to settle than the first steps. At most half can go. */
static void drop_slow_start(struct arena *arena, struct steady *steady)
{
	size_t half = steady->count / 2;
	size_t later = steady->count - half;
	double usual = quantile(sorted(arena, steady->samples + half, later, false), later, 0.5);

	while (steady->count > later &&
	       steady->samples->milliseconds / 1000 > STILL_WARMING * usual) {
		steady->samples++;
		steady->count--;
		steady->warm_up++;
	}
}

struct steady steady_find(struct arena *arena, const struct progress *progress)
{
	struct steady steady = { .samples = arena_alloc(arena, progress->sample_count,
							sizeof(*steady.samples)) };

	if (progress->sample_count)
		steady.batch = progress->samples[progress->sample_count - 1].batch;
	for (size_t i = 0; i < progress->sample_count; i++) {
		const struct sample *sample = &progress->samples[i];

		/* A batch that is still being ramped up is part of the warm-up. */
		if (sample->is_warm_up || sample->batch != steady.batch)
			steady.warm_up++;
		else if (sample->follows_pause)
			steady.paused++;
		else if (sample->milliseconds > 0)
			steady.samples[steady.count++] = *sample;
	}
	if (!steady.count)
		return steady;
	drop_slow_start(arena, &steady);
	const double *seconds = sorted(arena, steady.samples, steady.count, false);

	steady.median = quantile(seconds, steady.count, 0.5);
	steady.low = quantile(seconds, steady.count, 0.1);
	steady.high = quantile(seconds, steady.count, 0.9);
	steady.tflops =
		quantile(sorted(arena, steady.samples, steady.count, true), steady.count, 0.5);
	return steady;
}

size_t steady_profile(const struct steady *steady, double *seconds, size_t max)
{
	size_t parts = steady->count < max ? steady->count : max;

	for (size_t part = 0; part < parts; part++) {
		size_t start = part * steady->count / parts;
		size_t end = (part + 1) * steady->count / parts;

		seconds[part] = 0;
		for (size_t i = start; i < end; i++)
			seconds[part] +=
				steady->samples[i].milliseconds / 1000 / (double)(end - start);
	}
	return parts;
}
