/* Runs the checks in a child process, which reports each as it ends. */
#include "launcher/files/files.h"

#include "core/base/number.h"
#include "core/base/record.h"
#include "core/rules/phases.h"
#include "core/run/certainty.h"
#include "launcher/files/bounded.h"
#include "launcher/files/checks.h"

struct check {
	const char *subject;
	void (*judge)(struct reading reading);
	bool reads_flags; /* as Megatron-LM's, so a fork may differ */
};

static const struct check checks[] = {
	{ "the checkpoint", judge_resume, true },
	{ "the time limit", judge_time, true },
	{ "the container", judge_container, false },
	{ "the trainer's script", judge_script, false },
	{ "the tokenizer", judge_tokenizer, true },
	{ "the output", judge_plain_files, true },
	{ "the data", judge_data, true },
};

struct work {
	struct inspection inspection;
	const struct check *checks;
	size_t count;
};

static bool has_known_flags(const struct run *run)
{
	return run && run->entry != ENTRY_OTHER &&
	       !arguments_get(&run->flags.arguments, FLAG_yaml_cfg);
}

static void send_findings(const struct findings *findings, FILE *out)
{
	struct text lines = { .arena = findings->arena };

	for (size_t i = 0; i < findings->count; i++) {
		const struct finding *finding = &findings->items[i];
		const char *fields[] = { text_format(lines.arena, "%td", finding->row - rules),
					 severity_names[finding->severity], finding->message };

		record_add(&lines, "finding", &(struct words){ fields, COUNT_OF(fields) });
	}
	fputs(text_string(&lines), out);
}

static void do_work(void *context, FILE *out)
{
	struct work *work = context;
	struct inspection *inspection = &work->inspection;
	const struct run *run = inspection->run;
	const struct findings like = inspection->findings;
	struct arena *arena = like.arena;

	for (const struct check *check = work->checks; check < work->checks + work->count;
	     check++) {
		struct text end = { .arena = arena };

		inspection->findings = run ? findings_for_run(run, &like) : like;
		inspection->findings.under.is_fork &= check->reads_flags;
		if (!check->reads_flags || has_known_flags(run))
			check->judge((struct reading){
				.arena = arena, .inspection = inspection, .run = run });
		send_findings(&inspection->findings, out);
		struct words ties = ties_write(arena, inspection->ties);

		if (check == work->checks)
			record_add(&end, "ties", &ties);
		record_add_text(&end, "ended", check->subject);
		fputs(text_string(&end), out);
		fflush(out);
	}
	struct findings notes = like;

	for (size_t i = 0; i < inspection->unchecked.count; i++)
		findings_add(&notes, RULE_FILE_UNCHECKED, "not checked, since %s: %s",
			     inspection->unchecked.items[i].name,
			     inspection->unchecked.items[i].value);
	send_findings(&notes, out);
}

static struct finding finding_of(const struct words *fields, struct place place)
{
	const struct rule *rule = &rules[number_or(fields->items[0], 0, RULE_COUNT - 1, 0)];

	/* A note tells of the job, and points to nothing that needs a change. */
	if (rule->severity == SEVERITY_NOTE)
		place = (struct place){ 0 };
	return (struct finding){ .rule = rule->name,
				 .row = rule,
				 .severity = text_index(severity_names, SEVERITY_COUNT,
							fields->items[1]),
				 .message = fields->items[2],
				 .place = place };
}

static const struct ties *run_checks(struct work *work, struct findings *findings)
{
	struct arena *arena = findings->arena;
	bool *has_stalled = work->inspection.context->has_stalled;
	struct findings found = findings_like(findings);
	struct words left = { 0 };
	struct records records = { 0 };
	size_t ended = 0;

	work->inspection.findings = found;
	if (!has_stalled || !*has_stalled)
		records = records_parse(
			arena, bounded_run(arena, 1000L * FILES_TIMEOUT_SECONDS, do_work, work));
	for (size_t i = 0; i < records.count; i++) {
		const struct record *record = &records.items[i];

		ended += text_equal(record->kind, "ended");
		if (text_equal(record->kind, "finding") && record->fields.count == 3)
			findings_append(&found, finding_of(&record->fields, findings->under.place));
	}
	for (; ended < work->count; ended++)
		words_add(arena, &left, work->checks[ended].subject);
	if (left.count)
		findings_add(&found, RULE_FILE_UNCHECKED,
			     "not checked, since the files were not read within %d seconds: %s",
			     FILES_TIMEOUT_SECONDS, words_join(arena, &left, ", "));
	if (left.count && has_stalled)
		*has_stalled = true;
	findings_drop_skipped(&found, findings->under.skips);
	findings_take(findings, &found, SEVERITY_NOTE);
	return ties_read(arena, records_fields(&records, "ties"));
}

const struct ties *files_judge(const struct run *run, const struct file_context *context,
			       enum files_scope scope, struct findings *findings)
{
	struct work work = { .inspection.context = context,
			     .checks = checks,
			     .count = scope == FILES_CHECKPOINT ? 1 : COUNT_OF(checks) };
	struct run own = *run;

	/* No script adds to the flags of a checkpoint. */
	if (context->checkpoint && own.entry == ENTRY_LATER)
		own.entry = ENTRY_UNSAID;
	work.inspection.run = &own;
	run_absences(&own, work.inspection.absences);
	return run_checks(&work, findings);
}

void files_judge_logs(const struct file_context *context, struct findings *findings)
{
	static const struct check logs = { "the job's log", judge_logs, false };
	struct work work = { .inspection.context = context, .checks = &logs, .count = 1 };

	if (variables_value(context->options, "output") ||
	    variables_value(context->options, "error"))
		run_checks(&work, findings);
}
