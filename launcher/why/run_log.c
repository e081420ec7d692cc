/* Matches each line against the facts below and the signatures, and hands it to what reads it. */
#include "launcher/why/run_log.h"

#include <stdio.h>
#include <string.h>

#include "core/base/limits.h"
#include "core/base/number.h"
#include "core/step/job_record.h"
#include "launcher/import/settings.h"
#include "launcher/why/reader.h"

/* Lines that come once in each attempt, so that a second one starts the next. */
enum opening {
	OPENING_JOB = 1 << 0,
	OPENING_STEP = 1 << 1,
	OPENING_WORLD = 1 << 2,
	OPENING_GROUPS = 1 << 3
};

static void open_attempt(struct reader *reader, enum opening opening)
{
	struct progress *progress = &reader->log->progress;

	if (reader->openings & opening) {
		clues_restart(reader->log->clues);
		if (reader->has_progress)
			*progress = progress_new(progress->samples);
		reader->log->absent.is_named = false;
		reader->log->stacks = reader->log->waiting_stacks = 0;
		reader->is_ending = reader->is_aborting = false;
		reader->openings = 0;
	}
	reader->openings |= opening;
}

static void beat(struct reader *reader)
{
	struct run_log *log = reader->log;

	clues_beat(log->clues);
	log->absent.is_named = false;
	reader->has_progress = reader->is_explained = true;
	reader->is_ending = reader->is_listing = reader->in_traceback = false;
}

static void take_step(struct reader *reader, const struct match *match)
{
	struct run_log *log = reader->log;
	struct clue *nan = &log->nan_progress;

	if (!progress_step(&log->progress, match, reader->line->text))
		return;
	beat(reader);
	reader->step_task = reader->speaker.task;
	if (log->progress.nan_since != log->progress.last_step)
		return;
	nan->file = log->files.count - 1;
	nan->line = reader->line->number;
	snprintf(nan->text, sizeof(nan->text), "%s", reader->speaker.body);
}

static void take_mark(struct reader *reader, const struct match *match)
{
	(void)match;
	progress_mark(&reader->log->progress, reader->line->text);
	beat(reader);
}

static void take_saving(struct reader *reader, const struct match *match)
{
	progress_pause(&reader->log->progress, match->numbers[0], reader->line->text);
	reader->log->progress.is_saving = true;
}

static void take_saved(struct reader *reader, const struct match *match)
{
	progress_saved(&reader->log->progress, match->numbers[0], reader->line->text);
}

static void take_evaluation(struct reader *reader, const struct match *match)
{
	reader->log->progress.has_evaluated = true;
	progress_pause(&reader->log->progress, match->numbers[0], reader->line->text);
}

static void take_loading(struct reader *reader, const struct match *match)
{
	reader->log->progress.loading = match->numbers[0];
}

static void take_loaded(struct reader *reader, const struct match *match)
{
	progress_loaded(&reader->log->progress, match->numbers[0]);
}

static void take_memory(struct reader *reader, const struct match *match)
{
	progress_memory(&reader->log->progress, match->start);
}

static void take_tflops(struct reader *reader, const struct match *match)
{
	reader->log->progress.tflops = (double)match->numbers[0] + (double)match->numbers[1] / 10;
}

static void take_world(struct reader *reader, const struct match *match)
{
	open_attempt(reader, OPENING_WORLD);
	reader->log->world = number_min(match->numbers[0], LIMIT_GPUS);
	reader->log->progress.has_started = true;
}

static void take_groups(struct reader *reader, const struct match *match)
{
	(void)match;
	open_attempt(reader, OPENING_GROUPS);
	reader->log->progress.has_started = true;
}

static void take_microbatches(struct reader *reader, const struct match *match)
{
	reader->microbatches = match->numbers[0];
}

static void take_release(struct reader *reader, const struct match *match)
{
	snprintf(reader->release, sizeof(reader->release), "%s",
		 match->rest + strspn(match->rest, " ."));
}

static void take_table(struct reader *reader, const struct match *match)
{
	(void)match;
	listing_start(reader, LISTING_MEGATRON);
}

static void take_summary(struct reader *reader, const struct match *match)
{
	(void)match;
	listing_start(reader, LISTING_BRIDGE);
}

/* The size of the vocabulary comes some lines after the table. */
static void take_table_end(struct reader *reader, const struct match *match)
{
	reader->is_listing = false;
	listing_add(reader, match->start);
}

static void keep_record(struct reader *reader, enum record_line kind, const char *text)
{
	snprintf(reader->record.text[kind], sizeof(reader->record.text[kind]), "%s", text);
	reader->is_explained = true;
}

static void take_job_record(struct reader *reader, const struct match *match)
{
	open_attempt(reader, OPENING_JOB);
	keep_record(reader, LINE_RECIPE, match->rest);
}

static void take_step_record(struct reader *reader, const struct match *match)
{
	open_attempt(reader, OPENING_STEP);
	/* The script has gone on to its trainer, whatever failed before. */
	clues_restart(reader->log->clues);
	keep_record(reader, LINE_STEP, match->rest);
	for (enum record_line kind = LINE_SET; kind < LINE_COUNT; kind++)
		keep_record(reader, kind, "");
}

static void take_variables(struct reader *reader, const struct match *match)
{
	enum record_line kind = LINE_ADDS;

	if (strstr(match->start, RECORD_SET))
		kind = LINE_SET;
	else if (strstr(match->start, RECORD_OWN))
		kind = LINE_OWN;
	keep_record(reader, kind, match->rest);
}

/* A line counts for the first fact that it matches, and then for its first signature. */
static const struct {
	const char *pattern;
	fact_taker *take;
} facts[] = {
	{ "  File \"{rest}", take_frame },
	{ "iteration {n}/{n} |", take_step },
	{ "] datetime: ", take_mark },
	{ "saving checkpoint at iteration {n}", take_saving },
	{ "successfully saved checkpoint*iteration {n}", take_saved },
	{ "validation loss at iteration {n}", take_evaluation },
	{ "successfully loaded checkpoint from *at iteration {n}", take_loaded },
	{ " loading *checkpoint from *at iteration {n}", take_loading },
	{ "memory (MB) ||memory (GB) ", take_memory },
	{ "GPU utilization: {n}.{n}", take_tflops },
	{ "using world size: {n}", take_world },
	{ "> initializing torch distributed", take_groups },
	{ "setting number of micro*batches to constant {n}", take_microbatches },
	{ "> Megatron-Core version{rest}", take_release },
	{ "--- arguments ---", take_table },
	{ "--- end of arguments ---||> padded vocab (size: ", take_table_end },
	{ "Configuration Summary (Non-Default||--- Task Configuration ---", take_summary },

	{ "smoe: version {rest}", take_job_record },
	{ "smoe: step {rest}*: {n} rank", take_step_record },
	{ RECORD_SET "{rest}||" RECORD_OWN "{rest}||; smoe adds {rest}", take_variables },

	{ "Exception ignored in||Exception in thread ", take_ignored_exception },
	{ "srun: error: {node}: task{rest}", take_tasks },
	{ "Root Cause (first observed failure)||Failures:", take_failure_list },
	{ "host      : {node}", take_failed_host },
	{ "rank      : {rank} (local_rank: {gpu})", take_failed_rank },
	{ "exitcode  : ", take_exit_code },
	{ "torch/distributed/run.py||torch/distributed/elastic||torch.distributed.elastic||"
	  "torch.distributed.run",
	  take_torchrun },

	{ "[Rank {n}] Watchdog caught*SeqNum={n}, {rest}", take_timeout },
	{ "PG GUID {n}*Rank {n}]*detected by watchdog at work", take_group },
	{ "DeepEP timeout check failed: rank = {n}, thread = {n}, value = {n}", take_absent_peer },
	{ "Rank {rank} failed to pass monitoredBarrier||Ranks {rank} failed to pass "
	  "monitoredBarrier",
	  take_absent_rank },
	{ "Fatal Python error: Aborted", take_abort },
	{ "Current thread 0x", take_stack },
};

static void visit(void *context, const struct log_line *line)
{
	struct reader *reader = context;
	struct match matches[MAX_MATCHES];
	size_t count = matcher_find(reader->matcher, line, matches);
	size_t at = 0;

	if (!count && !reader->is_listing)
		return;
	reader->line = line;
	reader->is_about_tasks = false;
	reader->is_explained = false;
	speaker_read(line->text, &reader->speaker);
	if (reader->speaker.under_torchrun)
		reader->has_launcher = true;
	if (reader->is_listing)
		listing_add(reader, reader->speaker.body);
	if (count && matches[0].pattern < COUNT_OF(facts))
		facts[matches[0].pattern].take(reader, &matches[0]);
	while (at < count && matches[at].pattern < COUNT_OF(facts))
		at++;
	if (at < count && !reader->is_explained)
		take_signature(reader, &signatures[matches[at].pattern - COUNT_OF(facts)],
			       &matches[at]);
}

struct run_log *run_log_new(struct arena *arena, long max_ranks)
{
	struct run_log *log = arena_alloc(arena, 1, sizeof(*log));
	struct reader *reader = arena_alloc(arena, 1, sizeof(*reader));
	struct words patterns = { 0 };

	for (size_t i = 0; i < COUNT_OF(facts); i++)
		words_add(arena, &patterns, facts[i].pattern);
	for (size_t i = 0; i < signature_count; i++)
		words_add(arena, &patterns, signatures[i].pattern);
	reader->log = log;
	reader->matcher = matcher_make(arena, patterns.items, patterns.count);
	reader->listed.arena = arena;
	reader->node_slots = (size_t)max_ranks;
	reader->nodes = arena_alloc(arena, reader->node_slots, sizeof(*reader->nodes));
	reader->step_task = UNKNOWN;
	log->arena = arena;
	log->reader = reader;
	log->clues = clues_new(arena, max_ranks);
	log->progress = progress_new(arena_alloc(arena, MAX_SAMPLES, sizeof(struct sample)));
	return log;
}

bool run_log_read(struct run_log *log, int descriptor, const char *name)
{
	struct reader *reader = log->reader;

	words_add(log->arena, &log->files, name);
	reader->openings = 0;
	reader->has_progress = reader->is_ending = reader->is_listing = false;
	reader->ignores_exception = reader->in_traceback = reader->is_aborting = false;
	reader->failure = (struct torchrun_failure){ .rank = UNKNOWN, .gpu = UNKNOWN };
	bool ok = lines_read(descriptor, visit, reader);

	clues_end_file(log->clues);
	return ok;
}

/* The slot that has this name, or else the free one for it. */
static struct node_name *node_slot(const struct reader *reader, const char *name)
{
	size_t slots = reader->node_slots;
	size_t at = text_hash(name, strlen(name)) % slots;

	while (reader->nodes[at].name && !text_equal(reader->nodes[at].name, name))
		at = (at + 1) % slots;
	return &reader->nodes[at];
}

/* Slurm knows a node by its name without the domain. */
const char *reader_node(struct reader *reader, const char *name, bool is_slurms)
{
	char short_name[NODE_BYTES];
	bool is_address = strspn(name, "0123456789.") == strlen(name);

	if (!*name)
		return NULL;
	snprintf(short_name, sizeof(short_name), "%s", name);
	if (!is_slurms && !is_address)
		short_name[strcspn(short_name, ".")] = '\0';
	struct node_name *slot = node_slot(reader, short_name);

	if (!slot->name && reader->node_count < reader->node_slots / 2) {
		slot->name = arena_strdup(reader->log->arena, short_name);
		reader->node_count++;
	}
	slot->is_slurms |= is_slurms;
	reader->has_slurms_nodes |= is_slurms;
	return slot->name;
}

bool run_log_may_be_slurms_node(const struct run_log *log, const char *node)
{
	if (!node || text_equal(node, "localhost"))
		return false;
	if (log->record.nodes.count)
		return words_contain(&log->record.nodes, node);
	return !log->reader->has_slurms_nodes || node_slot(log->reader, node)->is_slurms;
}

struct log_record run_log_record(const struct run_log *log)
{
	return record_read(log->arena, &log->reader->record);
}

static long setting(const struct run_log *log, const char *name, long fallback)
{
	return settings_number(&log->settings, name, LIMIT_SIZE, fallback);
}

/* Megatron-Bridge does not print its size, but the batch and the micro-batches give it away. */
static long world_of_batch(const struct run_log *log)
{
	long each = setting(log, "micro_batch_size", 0) *
		    number_min(log->reader->microbatches, LIMIT_SIZE);
	long replicas = exact_quotient(setting(log, "global_batch_size", 0), each);
	double world = (double)replicas * (double)setting(log, "tensor_model_parallel_size", 1) *
		       (double)setting(log, "pipeline_model_parallel_size", 1) *
		       (double)setting(log, "context_parallel_size", 1);

	if (world > LIMIT_GPUS)
		return 0;
	return (long)world;
}

/* Only if srun has told of every task up to the last, which it does once it has ended the step. */
static long world_of_tasks(const struct run_log *log)
{
	const struct clues *clues = log->clues;

	if (log->reader->step_task != UNKNOWN)
		return log->reader->step_task + 1;
	for (long i = 0; i < clues->task_count; i++)
		if (!clues->tasks[i].node)
			return 0;
	if (clues->task_count < clues->rank_count)
		return 0;
	return clues->task_count;
}

void run_log_end(struct run_log *log)
{
	const struct reader *reader = log->reader;

	log->record = run_log_record(log);
	log->settings = listing_settings(reader);
	log->has_all_settings = log->settings.count && reader->listing == LISTING_MEGATRON;
	log->release = log->record.release;
	unsigned listed = log->has_all_settings ? settings_release(&log->settings) : 0;

	if (listed)
		log->release = releases_text(log->arena, listed);
	if (*reader->release)
		log->release = reader->release;
	log->world = first_of(first_of(log->world, setting(log, "world_size", 0)),
			      first_of(log->record.ranks, world_of_batch(log)));
	log->tasks_are_ranks = !reader->has_launcher && !log->record.has_launcher;
	if (log->world && reader->step_task != UNKNOWN && reader->step_task != log->world - 1)
		log->tasks_are_ranks = false;
	if (!log->tasks_are_ranks)
		return;
	log->world = first_of(log->world, world_of_tasks(log));
	clues_take_tasks_for_ranks(log->clues);
}
