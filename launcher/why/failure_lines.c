/* Turns a line that has a signature into a clue, with the help of the lines around it. */
#include <ctype.h>
#include <stdio.h>
#include <string.h>

#include "core/base/limits.h"
#include "core/base/number.h"
#include "launcher/why/reader.h"

#define SOURCE_INDENT "    " /* of the code that a traceback quotes */
#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_."

/* Python prints an exception in these and goes on. */
static const char *const finalizers[] = { ", in __del__", ", in _run_finalizers", NULL };

void take_frame(struct reader *reader, const struct match *match)
{
	const char *quote = strchr(match->rest, '"');
	const char *name = match->rest;

	reader->is_explained = true;
	if (!quote)
		return;
	if (reader->is_aborting)
		take_stack_frame(reader, match->rest);
	if (reader->speaker.rank == UNKNOWN && text_has_any(quote, finalizers))
		reader->ignores_exception = true;
	if (reader->speaker.rank == UNKNOWN && strstr(name, "torch/distributed/run.py"))
		reader->has_launcher = true;
	name = text_or_else(memrchr(name, '/', (size_t)(quote - name)), name - 1) + 1;
	*(char *)mempcpy(reader->frame, name, strnlen(name, FRAME_BYTES - 1)) = '\0';
	reader->frame_rank = reader->speaker.rank;
	reader->frame_task = reader->speaker.task;
	reader->in_traceback = true;
}

void take_ignored_exception(struct reader *reader, const struct match *match)
{
	(void)match;
	reader->ignores_exception = reader->is_explained = true;
}

/* A list such as "0-3,6". None is longer than a node has tasks. */
static void read_tasks(struct reader *reader, const char *list)
{
	while (isdigit((unsigned char)*list)) {
		long task = number_scan(&list, LIMIT_GPUS);
		long last = task;

		if (*list == '-') {
			list++;
			last = number_scan(&list, LIMIT_GPUS);
		}
		for (; task <= last && reader->task_count < COUNT_OF(reader->tasks); task++)
			reader->tasks[reader->task_count++] = task;
		list += *list == ',';
	}
}

void take_tasks(struct reader *reader, const struct match *match)
{
	const char *node = reader_node(reader, match->node, true);

	reader->is_about_tasks = true;
	reader->task_count = 0;
	read_tasks(reader, match->rest + strspn(match->rest, "s "));
	memcpy(reader->speaker.node, match->node, NODE_BYTES);
	for (size_t i = 0; i < reader->task_count; i++)
		clues_place_task(reader->log->clues, reader->tasks[i], node);
}

void take_torchrun(struct reader *reader, const struct match *match)
{
	(void)match;
	reader->has_launcher = true;
}

void take_failure_list(struct reader *reader, const struct match *match)
{
	reader->failure.is_root_cause = *match->start == 'R';
}

void take_failed_host(struct reader *reader, const struct match *match)
{
	reader->failure.host = reader_node(reader, match->node, false);
}

void take_failed_rank(struct reader *reader, const struct match *match)
{
	struct trace *trace = clues_trace(reader->log->clues, match->rank, reader->speaker.task);

	reader->has_launcher = true;
	reader->failure.rank = match->rank;
	reader->failure.gpu = match->gpu;
	if (!trace)
		return;
	trace->node = reader->failure.host;
	trace->gpu = (int32_t)number_min(match->gpu, LIMIT_GPUS_PER_NODE) + 1;
}

/* torchrun has itself killed the ranks that it lists beside the first. */
void take_exit_code(struct reader *reader, const struct match *match)
{
	(void)match;
	reader->is_explained = !reader->failure.is_root_cause;
	reader->speaker.rank = reader->failure.rank;
	reader->speaker.gpu = reader->failure.gpu;
	reader->failure.rank = reader->failure.gpu = UNKNOWN;
}

/* The exception's name, if the line is the last of a traceback. */
static const char *exception_in(const struct reader *reader, const struct match *match)
{
	const char *body = reader->speaker.body;
	const char *name = match->start;

	while (name > body && strchr(NAME_CHARACTERS, name[-1]))
		name--;
	const char *end = name + strspn(name, NAME_CHARACTERS);

	if (name < body || (*end && *end != ':'))
		return NULL;
	/* Any program may say "Error: ", and any tool may put its own prefix before a traceback. */
	if (name == body)
		return reader->in_traceback || !text_after(name, "Error:") ? name : NULL;
	if (!reader->in_traceback || name - body < 2 || name[-1] != ' ' ||
	    !strchr(":]|)", name[-2]))
		return NULL;
	return name;
}

/* The same fault has other numbers on each rank. */
static uint32_t wording_of(const char *text)
{
	uint32_t hash = 1;

	for (; *text; text++)
		if (isalpha((unsigned char)*text))
			hash = hash * 31 + (unsigned char)*text;
	return hash;
}

/* PyTorch puts "[rankN]: " only before the exception that ends a rank. */
static bool ends_its_rank(const struct reader *reader)
{
	const char *body = reader->speaker.body;

	return reader->speaker.rank != UNKNOWN && isalpha((unsigned char)*body) &&
	       body[strspn(body, NAME_CHARACTERS)] != ' ';
}

static const char *frame_of(const struct reader *reader)
{
	const struct speaker *speaker = &reader->speaker;

	if (!reader->in_traceback || reader->is_aborting || speaker->rank != reader->frame_rank ||
	    speaker->task != reader->frame_task)
		return "";
	return reader->frame;
}

static void add_for_each_task(struct reader *reader, struct clue *clue)
{
	for (size_t i = 0; i < reader->task_count; i++) {
		clue->task = reader->tasks[i];
		clues_add(reader->log->clues, clue, reader->speaker.body, "");
	}
}

static bool is_evidence(struct reader *reader, const struct signature *row, const char *exception)
{
	bool is_ignored = reader->ignores_exception && reader->speaker.rank == UNKNOWN;

	if (text_after(reader->speaker.body, SOURCE_INDENT))
		return false;
	reader->ignores_exception = false;
	if (row->role == ROLE_HARMLESS)
		return false;
	if (row->also_clean_up && reader->is_ending)
		return false;
	return !row->is_generic || (exception && !is_ignored);
}

void take_signature(struct reader *reader, const struct signature *row, const struct match *match)
{
	const struct speaker *speaker = &reader->speaker;
	const char *exception = row->is_generic ? exception_in(reader, match) : NULL;

	if (!is_evidence(reader, row, exception))
		return;
	if (speaker->rank != UNKNOWN && speaker->task != UNKNOWN && speaker->rank != speaker->task)
		reader->has_launcher = true;
	bool names_rank = match->rank != UNKNOWN;
	const char *frame = frame_of(reader);
	struct clue clue = { .row = row,
			     .role = row->role,
			     .file = reader->log->files.count - 1,
			     .line = reader->line->number,
			     .order = reader->line->order,
			     .is_fatal = ends_its_rank(reader) && !names_rank,
			     .names_rank = names_rank,
			     .task = speaker->task,
			     .rank = names_rank ? match->rank : speaker->rank,
			     .gpu = match->gpu != UNKNOWN ? match->gpu : speaker->gpu,
			     .node = reader_node(reader, *match->node ? match->node : speaker->node,
						 row->cause == CAUSE_NODE_FAILURE) };

	if (row->ends_step)
		clue.time = log_time(text_or_else(strstr(speaker->body, " AT "), ""));
	if (exception && row->role == ROLE_EXCEPTION)
		clue.wording = wording_of(exception);
	/* Without the rank's mark, it may be a helper process's or have been caught. */
	if (row->role == ROLE_EXCEPTION && !clue.is_fatal)
		clue.role = ROLE_VAGUE;
	/* Slurm's first task prints these, whichever failed. */
	if (row->ends_step || row->cause == CAUSE_NODE_FAILURE)
		clue.task = UNKNOWN;
	if (clue.names_rank && clue.rank != speaker->rank)
		clue.task = UNKNOWN;
	if (reader->is_about_tasks)
		add_for_each_task(reader, &clue);
	else
		clues_add(reader->log->clues, &clue, speaker->body, frame);
	reader->in_traceback &= !*frame;
	reader->is_ending |= row->ends_step;
}
