/* smoe why: tells the first cause of a job's failure, and the next step to take. */
#include "launcher/commands.h"
#include "launcher/json.h"
#include "launcher/picture/ranks.h"
#include "launcher/terminal.h"
#include "launcher/why/job_logs.h"
#include "launcher/why/log_job.h"
#include "launcher/why/out_of_memory.h"

#define QUOTED_BYTES 200

/* The diagnosis, with what the engine adds to it. */
struct answer {
	struct arena *arena;
	struct job_logs logs;
	struct diagnosis diagnosis;
	struct log_job job;
	struct out_of_memory memory;
	struct findings refusals;
	struct fixes fixes;
};

static void advise_on_memory(struct answer *answer)
{
	struct diagnosis *diagnosis = &answer->diagnosis;

	answer->memory = out_of_memory_read(diagnosis->clue->text);
	double others = out_of_memory_of_others(&answer->memory);

	if (others <= 0) {
		answer->fixes = log_job_cures(answer->arena, &answer->job, answer->memory.capacity);
		return;
	}
	diagnosis->retry = RETRY_UNKNOWN;
	diagnosis->next = text_format(answer->arena,
				      "Other processes held %.1f GiB of this GPU. Check that each "
				      "rank uses its own, and that no earlier job left any behind.",
				      others / GIB);
}

/* A job that took a step has passed whatever the rules object to. */
static void advise_on_rules(struct answer *answer)
{
	if (answer->logs.log->progress.lines || !answer->job.is_whole)
		return;
	findings_take(&answer->refusals, &answer->job.verdict.findings, SEVERITY_ERROR);
	if (answer->refusals.count)
		answer->fixes = fixes_find(answer->arena, &answer->job.job, &answer->job.verdict);
}

static void advise(struct answer *answer)
{
	enum cause cause = answer->diagnosis.cause;

	if (cause == CAUSE_GPU_MEMORY)
		advise_on_memory(answer);
	else if (cause == CAUSE_EXCEPTION || cause == CAUSE_UNKNOWN)
		advise_on_rules(answer);
}

static long stage_of(const struct answer *answer)
{
	long rank = answer->diagnosis.blame.rank;

	if (!log_job_places(&answer->job, rank))
		return UNKNOWN;
	return ranks_locate(&answer->job.verdict.plan, rank).pp;
}

static long expert_group_of(const struct answer *answer)
{
	const struct plan *plan = &answer->job.verdict.plan;
	long rank = answer->diagnosis.blame.rank;

	if (!log_job_places(&answer->job, rank) || !plan_has(plan, KEY_EXPERTS))
		return UNKNOWN;
	return rank / plan_expert_group(plan);
}

static const char *excluded_node(const struct diagnosis *diagnosis)
{
	return diagnosis->excludes_node ? diagnosis->blame.node : NULL;
}

static json_object *json_place(long number)
{
	return number == UNKNOWN ? NULL : json_object_new_int64(number);
}

static json_object *json_retry(enum retry retry)
{
	return retry == RETRY_UNKNOWN ? NULL : json_object_new_boolean(retry == RETRY_YES);
}

static json_object *json_memory(const struct answer *answer)
{
	const struct out_of_memory *memory = &answer->memory;

	if (answer->diagnosis.cause != CAUSE_GPU_MEMORY)
		return NULL;
	return JSON_OBJECT(
		{ "asked_bytes", json_known((long)memory->asked) },
		{ "allocated_bytes", json_known((long)memory->allocated) },
		{ "capacity_bytes", json_known((long)memory->capacity) },
		{ "estimate_bytes", json_known((long)capped(log_job_estimate(
					    &answer->job, answer->diagnosis.blame.rank))) });
}

static void print_json(const struct answer *answer)
{
	const struct diagnosis *diagnosis = &answer->diagnosis;
	const struct run_log *log = answer->logs.log;
	const struct clue *clue = diagnosis->clue;
	json_object *root = JSON_OBJECT(
		{ "cause", json_text(cause_names[diagnosis->cause]) },
		{ "summary", json_text(diagnosis->headline) },
		{ "rank", json_place(diagnosis->blame.rank) },
		{ "ranks", json_known(diagnosis->blame.ranks) },
		{ "node", json_text(diagnosis->blame.node) },
		{ "gpu", json_place(diagnosis->blame.gpu) },
		{ "stage", json_place(stage_of(answer)) },
		{ "expert_group", json_place(expert_group_of(answer)) }, { "file", NULL },
		{ "line", NULL }, { "text", NULL },
		{ "last_step", json_place(log->progress.last_step) },
		{ "seconds_since_step", json_place(diagnosis->seconds_since_step) },
		{ "checkpoint", json_place(log->progress.checkpoint) },
		{ "state", json_text(answer->logs.known.state) },
		{ "retry", json_retry(diagnosis->retry) },
		{ "exclude", json_text(excluded_node(diagnosis)) },
		{ "next", json_text(diagnosis->next) }, { "memory", json_memory(answer) },
		{ "findings", json_findings(&answer->refusals) },
		{ "fixes", json_fixes(answer->arena, &answer->fixes) });

	if (clue)
		JSON_ADD(root, { "file", json_text(log->files.items[clue->file]) },
			 { "line", json_object_new_int64(clue->line) },
			 { "text", json_text(clue->text) });
	json_print(root);
}

/* NULL if the log tells nothing of it. */
static const char *where(const struct answer *answer)
{
	const struct blame *blame = &answer->diagnosis.blame;
	const struct plan *plan = &answer->job.verdict.plan;
	struct text text = { .arena = answer->arena };

	if (blame->rank != UNKNOWN)
		text_add(&text, "rank %ld", blame->rank);
	else if (blame->ranks)
		text_add(&text, "%ld ranks alike", blame->ranks);
	if (blame->node) {
		text_separate(&text, " on ");
		text_add(&text, "%s", blame->node);
	}
	if (blame->gpu != UNKNOWN)
		text_add(&text, ", GPU %ld", blame->gpu);
	if (stage_of(answer) != UNKNOWN && plan->pp > 1)
		text_add(&text, ", pipeline stage %ld", stage_of(answer));
	if (expert_group_of(answer) != UNKNOWN)
		text_add(&text, ", expert group %ld", expert_group_of(answer));
	return text.data;
}

static void add_clue_rows(struct table *table, const struct run_log *log, const struct clue *clue)
{
	struct arena *arena = table->arena;
	const char *text = text_trim(arena, clue->text);
	int length = text_cut(text, QUOTED_BYTES);

	table_row(table, "log",
		  text_format(arena, "%s:%ld", log->files.items[clue->file], clue->line));
	table_row(table, "", text_format(arena, "%.*s%s", length, text, text[length] ? "..." : ""));
	if (*clue->frame)
		table_row(table, "",
			  text_format(arena, "at %s", text_replace(arena, clue->frame, "\"", "")));
}

static void add_progress_rows(struct table *table, const struct answer *answer)
{
	const struct progress *progress = &answer->logs.log->progress;
	long age = answer->diagnosis.seconds_since_step;
	struct text step = { .arena = table->arena };
	const char *checkpoint = "none";

	if (!progress->has_started)
		return;
	if (progress->lines)
		text_add(&step, "%ld of %ld", progress->last_step, progress->planned_steps);
	if (age != UNKNOWN)
		text_add(&step, ", %s ago", duration_text(table->arena, age));
	if (progress->checkpoint != UNKNOWN)
		checkpoint = text_format(table->arena, "step %ld%s", progress->checkpoint,
					 progress->has_saved ? "" : ", which it resumed from");
	table_row(table, "last step", text_or_else(step.data, "none"));
	table_row(table, "checkpoint", checkpoint);
}

static void add_memory_rows(struct table *table, const struct answer *answer)
{
	const struct out_of_memory *memory = &answer->memory;
	double estimate = log_job_estimate(&answer->job, answer->diagnosis.blame.rank);
	struct text text = { .arena = table->arena };

	if (memory->capacity > 0)
		text_add(&text, "%.1f GiB allocated and %.1f more asked for, of %.1f",
			 memory->allocated / GIB, memory->asked / GIB, memory->capacity / GIB);
	if (memory->unused > memory->asked)
		text_add(&text, "; %.1f more lay unused in fragments", memory->unused / GIB);
	if (text.length)
		table_row(table, "memory", text.data);
	if (estimate > 0)
		table_row(table, "estimate",
			  text_format(table->arena, "%.1f GiB at the peak, under even routing",
				      estimate / GIB));
}

static void add_advice_rows(struct table *table, const struct answer *answer)
{
	const struct diagnosis *diagnosis = &answer->diagnosis;
	struct arena *arena = table->arena;

	for (size_t i = 0; i < answer->refusals.count; i++)
		table_row(table, "refused", finding_line(arena, &answer->refusals.items[i]));
	if (diagnosis->next)
		table_row(table, "next", diagnosis->next);
	if (excluded_node(diagnosis))
		table_row(table, "try", text_format(arena, "--exclude=%s", diagnosis->blame.node));
	for (size_t i = 0; i < answer->fixes.count; i++)
		table_row(table, i ? "or" : "try",
			  log_job_fix_text(arena, &answer->job, &answer->fixes.items[i]));
}

static void print_text(const struct answer *answer)
{
	const struct diagnosis *diagnosis = &answer->diagnosis;
	struct arena *arena = answer->arena;
	struct table table = { .arena = arena, .columns = 2, .indent = "  " };
	const char *style = diagnosis->cause == CAUSE_NONE ? STYLE_GREEN : STYLE_RED;
	const char *place = where(answer);

	printf("%s: %s [%s]\n", text_printable(arena, answer->logs.name),
	       terminal_styled(arena, stdout, style, diagnosis->headline),
	       cause_names[diagnosis->cause]);
	if (place)
		table_row(&table, "where", place);
	if (diagnosis->blame.reason)
		table_row(&table, "", text_format(arena, "(%s)", diagnosis->blame.reason));
	if (diagnosis->clue)
		add_clue_rows(&table, answer->logs.log, diagnosis->clue);
	else if (answer->logs.known.state)
		table_row(&table, "log", answer->logs.log->files.items[0]);
	add_progress_rows(&table, answer);
	if (diagnosis->cause == CAUSE_GPU_MEMORY)
		add_memory_rows(&table, answer);
	add_advice_rows(&table, answer);
	table_print(&table, stdout);
}

static int run(struct cli *cli)
{
	struct answer answer = { .arena = cli->arena, .refusals.arena = cli->arena };
	struct error error;

	if (!job_logs_read(cli->arena, &cli->operands, &answer.logs, &error))
		return cli_fail(&error);
	answer.diagnosis = diagnose(answer.logs.log, &answer.logs.known);
	answer.job = log_job_read(cli, answer.logs.log);
	advise(&answer);
	if (cli_value(cli, "json"))
		print_json(&answer);
	else
		print_text(&answer);
	return EXIT_FINE;
}

const struct command why_command = {
	.name = "why",
	.summary = "say why a job failed, from its log",
	.usage = "JOBID | LOG... [OPTIONS]",
	.about = "Finds the first cause of a failure, the rank and node behind it, the last step "
		 "and checkpoint, and what to do next. It reads any log of Megatron-LM or "
		 "Megatron-Bridge, and says unknown rather than guess. Several logs must be of one "
		 "job, and - is standard input. The status is 0 whenever the log could be read.\n",
	.examples = "  smoe why 4137\n"
		    "  smoe why train.out train.err\n"
		    "  smoe why --json $SLURM_JOB_ID | jq .retry\n",
	.groups = OPTIONS_SITE | OPTIONS_JSON,
	.min_operands = 1,
	.max_operands = SIZE_MAX,
	.run = run,
};
