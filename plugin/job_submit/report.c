#include "job_submit/report.h"

#include <inttypes.h>
#include <time.h>

#define MAX_LINES 8

void report_line(lua_State *lua, const char *function, const char *line)
{
	lua_getglobal(lua, "slurm");
	lua_getfield(lua, -1, function);
	lua_pushstring(lua, "smoe: %s");
	lua_pushstring(lua, line);
	lua_call(lua, 2, 0);
	lua_pop(lua, 1);
}

static void add_detail(struct text *line, const char *name, const char *value)
{
	if (value)
		text_add(line, " %s=%s", name,
			 text_encode(line->arena, text_excerpt(line->arena, value)));
}

static const char *outcome_of(const struct findings *findings)
{
	if (findings_refuse(findings))
		return "refused";
	if (findings_warn(findings))
		return "warned";
	return "admitted";
}

/* A new job has no id yet, so this reference links the log's line to its AdminComment. */
static const char *new_reference(struct arena *arena)
{
	struct timespec now = { 0 };

	clock_gettime(CLOCK_REALTIME, &now);
	return text_format(arena, "%012" PRIx64, text_hash((const char *)&now, sizeof(now)) >> 16);
}

static void log_decision(const struct call *call, const struct association *association,
			 const struct decision *decision, const char *reference)
{
	const struct findings *findings = &decision->findings;
	struct text line = { .arena = call->arena };

	text_add(&line, "%s", outcome_of(findings));
	if (call->record)
		text_add(&line, " update of job=%ld", table_number(call, call->record, "job_id"));
	add_detail(&line, "user", association->identity.user);
	add_detail(&line, "account", association->identity.account);
	add_detail(&line, "qos", association->identity.qos);
	add_detail(&line, "reservation", association->identity.reservation);
	for (size_t i = 0; i < association->count && i < MAX_LINES; i++)
		add_detail(&line, "partition", association->partitions[i].partition);
	text_add(&line, " gpus=%ld", decision->gpus);
	if (decision->amendments.max_nodes && !findings_refuse(findings))
		text_add(&line, " max_nodes=%ld", decision->amendments.max_nodes);
	if (decision->frozen) {
		add_detail(&line, "recipe", decision->frozen->recipe->name);
		add_detail(&line, "digest", decision->frozen->digest);
	}
	if (decision->plan_difference)
		add_detail(&line, "plan", "differs");
	add_detail(&line, "name", table_text(call, table_of_job(call), "name"));
	add_detail(&line, "ref", reference);
	for (size_t i = 0; i < findings->count && i < MAX_LINES; i++)
		text_add(&line, ": %s", finding_line(call->arena, &findings->items[i]));
	report_line(call->lua, "log_info", line.data);
}

static void add_to_comment(const struct call *call, const char *comment)
{
	lua_getfield(call->lua, call->request, "admin_comment");
	const char *old = lua_tostring(call->lua, -1);
	if (old && *old)
		comment = text_format(call->arena, "%s %s", old, comment);
	table_set_text(call, "admin_comment", comment);
	lua_pop(call->lua, 1);
}

void report_decision(const struct call *call, const struct association *association,
		     const struct decision *decision)
{
	const struct findings *findings = &decision->findings;
	struct admin_comment comment = decision->comment;

	if (!call->record && !findings_refuse(findings)) {
		comment.reference = NULL;
		if (findings_warn(findings))
			comment.reference = new_reference(call->arena);
		const char *word = admin_comment_write(call->arena, decision->frozen, comment);
		if (word)
			add_to_comment(call, word);
	}
	log_decision(call, association, decision, comment.reference);
	for (size_t i = 0; i < findings->count && i < MAX_LINES; i++)
		report_line(call->lua, "log_user", finding_line(call->arena, &findings->items[i]));
}
