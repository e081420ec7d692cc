/* How far a trainer got, and how fast: its steps, checkpoints, memory and times. */
#ifndef SMOE_WHY_PROGRESS_H
#define SMOE_WHY_PROGRESS_H

#include "launcher/why/pattern.h"

#define MAX_SAMPLES 65536
#define WARM_UP_STEPS 5 /* kernels are compiled, and CUDA graphs captured, within these */

/* One line of progress. */
struct sample {
	long step;
	long batch;
	double milliseconds; /* for each step since the line before; 0 if it does not say */
	double tflops;
	bool is_warm_up;
	bool follows_pause; /* for a save or an evaluation */
};

enum ending {
	ENDING_NONE,
	ENDING_PLANNED, /* to be resumed */
	ENDING_DONE
};

/* Times are seconds on the log's own clock, whatever its zone; 0 where there is none. */
struct progress {
	long lines;
	long start; /* the step that was loaded, or 0 */
	long last_step;
	long planned_steps;
	long interval; /* the steps that the last line covers */
	double last_milliseconds;
	long nan_since; /* the step from which every line shows a NaN; else UNKNOWN */
	enum ending ending;
	bool has_started; /* the trainer printed a mark of its own */

	long step_time;
	long last_time;	  /* of a step, a save or a mark */
	long longest_gap; /* between two lines of progress */
	bool is_saving;
	bool has_evaluated;

	long checkpoint; /* the last that was saved or loaded; else UNKNOWN */
	bool has_saved;
	double peak_bytes; /* that PyTorch allocated, on any rank that said */

	/* A long run keeps every `stride`th line. */
	struct sample *samples;
	size_t sample_count;
	long stride;

	long loading;
	long pause_step;
	double tflops; /* Megatron-Bridge has this on a line of its own */
};

/* `samples` has room for MAX_SAMPLES. */
struct progress progress_new(struct sample *samples);

/* The first "2026-03-04 10:00:05" or "2026-03-04T10:00:05" in the text, or 0. */
long log_time(const char *text);

/* Each takes the match of its row in run_log.c, and the whole line. */

/* False if the line repeats the last step. */
bool progress_step(struct progress *progress, const struct match *match, const char *line);
void progress_mark(struct progress *progress, const char *line);
void progress_pause(struct progress *progress, long step, const char *line);
void progress_saved(struct progress *progress, long step, const char *line);
void progress_loaded(struct progress *progress, long step);
void progress_memory(struct progress *progress, const char *line);

#endif
