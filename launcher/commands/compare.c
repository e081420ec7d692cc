/* smoe compare: sets the speed, memory and settings of some runs side by side. */
#include <string.h>

#include "launcher/commands.h"
#include "launcher/json.h"
#include "launcher/terminal.h"
#include "launcher/why/differences.h"
#include "launcher/why/job_logs.h"
#include "launcher/why/log_job.h"
#include "launcher/why/steady.h"

#define MAX_RUNS 64
#define PLOT_COLUMNS 40
#define CELL_BYTES 40

struct compared {
	struct job_logs logs;
	struct log_job job;
	struct steady steady;
	enum cause cause;
};

struct comparison {
	struct arena *arena;
	struct compared *runs;
	size_t count;
	struct differences differences;
};

/* At a step of so many seconds. 0 if the log does not tell. */
static double token_rate(const struct compared *run, double seconds)
{
	const struct plan *plan = &run->job.verdict.plan;
	long batch = first_of(run->steady.batch, plan_number(plan, KEY_GBS));

	if (seconds <= 0 || !run->logs.log->world)
		return 0;
	return (double)batch * (double)plan_number(plan, KEY_SEQ) / seconds /
	       (double)run->logs.log->world;
}

static double usual_rate(const struct compared *run)
{
	return token_rate(run, run->steady.median);
}

/* A run that ran out of memory or went wrong is no choice, however fast it was until then. */
static bool is_a_choice(const struct compared *run)
{
	bool was_only_stopped = run->cause == CAUSE_TIME_LIMIT || run->cause == CAUSE_CANCELLED;

	return usual_rate(run) > 0 && (run->cause == CAUSE_NONE || was_only_stopped);
}

/* NULL if there is none but `but`. */
static const struct compared *fastest(const struct comparison *all, const struct compared *but)
{
	const struct compared *best = NULL;

	for (const struct compared *run = all->runs; run < all->runs + all->count; run++)
		if (run != but && is_a_choice(run) && (!best || usual_rate(run) > usual_rate(best)))
			best = run;
	return best;
}

static size_t number_of(const struct comparison *all, const struct compared *run)
{
	return (size_t)(run - all->runs) + 1;
}

static json_object *json_steps(const struct steady *steady)
{
	if (!steady->count)
		return NULL;
	return JSON_OBJECT(
		{ "first", json_object_new_int64(steady->samples[0].step) },
		{ "last", json_object_new_int64(steady->samples[steady->count - 1].step) },
		{ "counted", json_object_new_int64((int64_t)steady->count) },
		{ "warm_up", json_object_new_int64((int64_t)steady->warm_up) },
		{ "after_pause", json_object_new_int64((int64_t)steady->paused) });
}

static json_object *json_run(const struct compared *run)
{
	const struct run_log *log = run->logs.log;

	return JSON_OBJECT({ "name", json_text(run->logs.name) },
			   { "cause", json_text(cause_names[run->cause]) },
			   { "gpus", json_known(log->world) },
			   { "steps", json_steps(&run->steady) },
			   { "step_seconds", json_figure(run->steady.median) },
			   { "step_seconds_p10", json_figure(run->steady.low) },
			   { "step_seconds_p90", json_figure(run->steady.high) },
			   { "tokens_per_gpu_second", json_figure(usual_rate(run)) },
			   { "tflops", json_figure(run->steady.tflops) },
			   { "published_tflops", json_text(run->job.published) },
			   { "peak_bytes", json_known((long)capped(log->progress.peak_bytes)) },
			   { "estimate_bytes",
			     json_known((long)capped(log_job_estimate(&run->job, UNKNOWN))) });
}

static void print_json(const struct comparison *all)
{
	const struct compared *best = fastest(all, NULL);
	json_object *runs = json_object_new_array();
	json_object *differences = json_object_new_array();

	for (size_t i = 0; i < all->count; i++)
		json_object_array_add(runs, json_run(&all->runs[i]));
	for (size_t i = 0; i < all->differences.count; i++) {
		const struct difference *difference = &all->differences.items[i];
		json_object *values = json_object_new_array();

		for (size_t j = 0; j < all->count; j++)
			json_object_array_add(values, json_text(difference->values[j]));
		json_object_array_add(differences,
				      JSON_OBJECT({ "kind", json_text(difference->kind) },
						  { "name", json_text(difference->name) },
						  { "values", values }));
	}
	json_print(JSON_OBJECT({ "runs", runs },
			       { "fastest", json_known(best ? (long)number_of(all, best) : 0) },
			       { "differences", differences }));
}

static const char *figure(struct arena *arena, int decimals, double value)
{
	return value > 0 ? text_format(arena, "%.*f", decimals, value) : NULL;
}

static void print_speeds(const struct comparison *all)
{
	struct arena *arena = all->arena;
	struct table table = {
		.arena = arena, .columns = 10, .right_aligned = ~2U, .headed = true
	};

	table_row(&table, "", "RUN", "GPUS", "STEP s", "10-90%", "TOKENS/s/GPU", "TFLOP/s",
		  "PUBLISHED", "PEAK GiB", "ESTIMATE");
	for (const struct compared *run = all->runs; run < all->runs + all->count; run++) {
		const struct steady *steady = &run->steady;
		int decimals = steady->median < 1 ? 3 : 2;
		const char *spread = NULL;

		if (steady->count > 1)
			spread = text_format(arena, "%.*f-%.*f", decimals, steady->low, decimals,
					     steady->high);
		table_row(&table, text_format(arena, "%zu", number_of(all, run)), run->logs.name,
			  figure(arena, 0, (double)run->logs.log->world),
			  figure(arena, decimals, steady->median), spread,
			  figure(arena, 0, usual_rate(run)), figure(arena, 1, steady->tflops),
			  run->job.published,
			  figure(arena, 1, run->logs.log->progress.peak_bytes / GIB),
			  figure(arena, 1, log_job_estimate(&run->job, UNKNOWN) / GIB));
	}
	table_print(&table, stdout);
}

static const char *plot(struct arena *arena, const struct steady *steady, double top)
{
	static const char *const bars[] = { "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█" };
	double seconds[PLOT_COLUMNS];
	size_t columns = steady_profile(steady, seconds, PLOT_COLUMNS);
	size_t count = COUNT_OF(bars);
	double highest = (double)count - 0.5;
	struct text text = { .arena = arena };

	for (size_t i = 0; i < columns; i++)
		text_add(&text, "%s", bars[(size_t)(seconds[i] / top * highest)]);
	return text_string(&text);
}

static const char *counted_steps(struct arena *arena, const struct compared *run)
{
	const struct progress *progress = &run->logs.log->progress;
	const struct steady *steady = &run->steady;
	struct text text = { .arena = arena };

	if (!progress->lines)
		text_add(&text, "no steps");
	else if (!steady->count)
		text_add(&text, "no timed step after the warm-up");
	else
		text_add(&text, "steps %ld-%ld", steady->samples[0].step,
			 steady->samples[steady->count - 1].step);
	if (steady->count && progress->stride > 1)
		text_add(&text, ", one line in %ld", progress->stride);
	if (steady->count && steady->paused)
		text_add(&text, ", less %zu after a save or an evaluation", steady->paused);
	if (run->cause != CAUSE_NONE)
		text_add(&text, "; ended by %s", cause_names[run->cause]);
	return text.data;
}

static void print_plots(const struct comparison *all)
{
	struct table table = { .arena = all->arena, .columns = 3 };
	double seconds[PLOT_COLUMNS];
	double top = 0;

	for (size_t i = 0; i < all->count; i++)
		for (size_t j = steady_profile(&all->runs[i].steady, seconds, PLOT_COLUMNS);
		     j-- > 0;)
			top = larger(top, seconds[j]);
	for (size_t i = 0; i < all->count; i++)
		table_row(&table, text_format(all->arena, "%zu", i + 1),
			  plot(all->arena, &all->runs[i].steady, top),
			  counted_steps(all->arena, &all->runs[i]));
	putchar('\n');
	if (top > 0)
		printf("The steps that count, from 0 to %.3g s:\n", top);
	table_print(&table, stdout);
}

/* A long value is shown from a little before it differs from the other. */
static const char *cell_of(struct arena *arena, const char *value, const char *other)
{
	size_t same = 0;

	if (!value || strlen(value) <= CELL_BYTES)
		return value;
	while (other && value[same] && value[same] == other[same])
		same++;
	size_t last = strlen(value) - CELL_BYTES;
	long start = number_min((long)same - CELL_BYTES / 2, (long)last);
	const char *part = value + text_cut(value, (int)number_max(start, 0));
	int length = text_cut(part, CELL_BYTES);

	return text_format(arena, "%s%.*s%s", part > value ? "..." : "", length, part,
			   part[length] ? "..." : "");
}

static void print_differences(const struct comparison *all)
{
	struct arena *arena = all->arena;
	struct table table = { .arena = arena, .columns = all->count + 1, .headed = true };
	const char *cells[MAX_RUNS + 1] = { "DIFFERS" };

	if (!all->differences.count) {
		puts("\nAs far as their logs tell, the runs differ in no setting.");
		return;
	}
	for (size_t run = 0; run < all->count; run++)
		cells[run + 1] = text_format(arena, "%zu", run + 1);
	table_add(&table, cells);
	for (size_t i = 0; i < all->differences.count; i++) {
		const char **values = all->differences.items[i].values;

		cells[0] = all->differences.items[i].name;
		for (size_t run = 0; run < all->count; run++)
			cells[run + 1] = cell_of(arena, values[run], values[run ? 0 : 1]);
		table_add(&table, cells);
	}
	putchar('\n');
	table_print(&table, stdout);
}

static void print_fastest(const struct comparison *all)
{
	const struct compared *best = fastest(all, NULL);
	const struct compared *next = fastest(all, best);

	if (!best || !next)
		return;
	bool overlaps = token_rate(best, best->steady.high) <= token_rate(next, next->steady.low);

	printf("\nRun %zu has the most tokens for each GPU: %.1f%% more than run %zu%s.\n",
	       number_of(all, best), 100 * (usual_rate(best) / usual_rate(next) - 1),
	       number_of(all, next), overlaps ? ", but their spreads overlap" : "");
}

static int run(struct cli *cli)
{
	struct arena *arena = cli->arena;
	struct comparison all = { arena, .count = cli->operands.count };
	struct run_log *logs[MAX_RUNS];
	struct error error;

	all.runs = arena_alloc(arena, all.count, sizeof(*all.runs));
	for (size_t i = 0; i < all.count; i++) {
		struct compared *one = &all.runs[i];

		if (!job_logs_read(arena, &(struct words){ &cli->operands.items[i], 1 }, &one->logs,
				   &error))
			return cli_fail(&error);
		logs[i] = one->logs.log;
		one->job = log_job_read(cli, logs[i]);
		one->steady = steady_find(arena, &logs[i]->progress);
		one->cause = diagnose(logs[i], &one->logs.known).cause;
	}
	all.differences = differences_find(arena, logs, all.count);
	if (cli_value(cli, "json")) {
		print_json(&all);
		return EXIT_FINE;
	}
	print_speeds(&all);
	print_plots(&all);
	if (all.count > 1)
		print_differences(&all);
	print_fastest(&all);
	return EXIT_FINE;
}

const struct command compare_command = {
	.name = "compare",
	.summary = "set the speed and the settings of some runs side by side",
	.usage = "JOBID|LOG... [OPTIONS]",
	.about =
		"Gives each run's median step time and its spread, its tokens a second and TFLOP/s "
		"for each GPU, and its peak memory beside smoe's estimate. The warm-up and the "
		"steps after a save or an evaluation are left out. Then it lists what differs in "
		"flags, variables, image and nodes.\n",
	.examples = "  smoe compare 4137 4138 4139\n"
		    "  smoe compare before.log after.log\n",
	.groups = OPTIONS_SITE | OPTIONS_JSON,
	.min_operands = 1,
	.max_operands = MAX_RUNS,
	.run = run,
};
