/* A run's speed once it has warmed up, without the steps that follow a save or an evaluation. */
#ifndef SMOE_WHY_STEADY_H
#define SMOE_WHY_STEADY_H

#include "launcher/why/progress.h"

struct steady {
	struct sample *samples; /* those that count, in order */
	size_t count;
	size_t warm_up; /* the lines that were left out as such */
	size_t paused;

	/* Of a step, in seconds: the median, and the 10th and 90th percentiles. 0 without samples.
	 */
	double median;
	double low;
	double high;
	double tflops; /* the median of the trainer's own figure; 0 if it prints none */
	long batch;
};

struct steady steady_find(struct arena *arena, const struct progress *progress);

/* The mean seconds of each of up to `max` equal parts of the run. Returns how many. */
size_t steady_profile(const struct steady *steady, double *seconds, size_t max);

#endif
