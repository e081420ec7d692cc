#include "launcher/why/slurm_job.h"

#include <ctype.h>
#include <glob.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/base/file.h"
#include "core/base/number.h"
#include "launcher/installed/tree.h"
#include "query/query.h"

#define MAX_WIDTH 10 /* to which Slurm pads a number */

/* A field that has the rest of its line, since it may hold spaces. */
static const char *line_field(struct arena *arena, const char *record, const char *name)
{
	const char *start = strstr(record, name);

	if (!start)
		return NULL;
	start += strlen(name);
	return arena_strndup(arena, start, strcspn(start, "\n"));
}

/* An array's id gives every task, and is also the own number of one of them. */
static const char *own_record(struct arena *arena, const char *records, const char *id)
{
	const char *record =
		text_or_else(strstr(records, text_format(arena, "JobId=%s ", id)), records);
	const char *end = strstr(record, "\n\nJobId=");

	return arena_strndup(arena, record, end ? (size_t)(end - record) : strlen(record));
}

static bool ask_controller(const struct query *query, const char *id, struct slurm_job *job)
{
	struct arena *arena = query->arena;
	struct error error;
	const char *records = QUERY(query, &error, "scontrol", "show", "job", id);

	if (!records || !strstr(records, "JobId="))
		return false;
	const char *record = own_record(arena, records, id);
	const char *array = query_field(arena, record, "ArrayJobId");

	job->id = query_field(arena, record, "JobId");
	if (array)
		job->listed =
			text_format(arena, "%s_%s", array,
				    text_or_else(query_field(arena, record, "ArrayTaskId"), ""));
	job->name = line_field(arena, record, "JobName=");
	job->state = query_field(arena, record, "JobState");
	job->end = query_field(arena, record, "EndTime");
	job->directory = line_field(arena, record, "\n   WorkDir=");
	job->output = line_field(arena, record, "\n   StdOut=");
	job->errors = line_field(arena, record, "\n   StdErr=");
	return true;
}

/* One field at a time, since sacct escapes nothing, and knows StdOut only from Slurm 24.05. */
static const char *ask_accounting(const struct query *query, const char *id, const char *field)
{
	struct error error;
	const char *answer = QUERY(query, &error, "sacct", "--allocations", "--noheader",
				   "--parsable2", text_format(query->arena, "--jobs=%s", id),
				   text_format(query->arena, "--format=%s", field));
	struct words lines = words_split(query->arena, answer, "\n");

	if (!lines.count)
		return NULL;
	return lines.items[lines.count - 1];
}

struct slurm_job slurm_job_find(struct arena *arena, const char *id)
{
	struct query query = { arena, "", (const char *const *)environ };
	struct slurm_job job = { .id = id, .listed = id };

	if (ask_controller(&query, id, &job))
		return job;
	const char *state = ask_accounting(&query, id, "State");

	if (!state)
		return job;
	job.state = arena_strndup(arena, state, strcspn(state, " "));
	job.id = text_or_else(ask_accounting(&query, id, "JobIDRaw"), id);
	job.listed = text_or_else(ask_accounting(&query, id, "JobID"), id);
	job.name = ask_accounting(&query, id, "JobName");
	job.user = ask_accounting(&query, id, "User");
	job.end = ask_accounting(&query, id, "End");
	job.directory = ask_accounting(&query, id, "WorkDir");
	job.output = ask_accounting(&query, id, "StdOut");
	job.errors = ask_accounting(&query, id, "StdErr");
	return job;
}

/* What %LETTER stands for. NULL if it is not known. */
static const char *replacement(struct arena *arena, const struct slurm_job *job, char letter)
{
	const char *task = strchr(job->listed, '_');

	switch (letter) {
	case '%':
		return "%";
	case 'A':
		return arena_strndup(arena, job->listed, strcspn(job->listed, "_"));
	case 'a':
		return task ? task + 1 : NULL;
	case 'J':
		return job->step ? text_format(arena, "%s.%s", job->id, job->step) : NULL;
	case 'j':
		return job->id;
	case 's':
		return job->step;
	case 'u':
		return job->user;
	case 'x':
		return job->name;
	default:
		return NULL;
	}
}

static struct words regular_files(struct arena *arena, const char *pattern)
{
	struct words files = { 0 };
	struct stat status;
	glob_t found;

	if (glob(pattern, 0, NULL, &found) != 0)
		return files;
	for (size_t i = 0; i < found.gl_pathc; i++)
		if (stat(found.gl_pathv[i], &status) == 0 && S_ISREG(status.st_mode))
			words_add(arena, &files, arena_strdup(arena, found.gl_pathv[i]));
	globfree(&found);
	return files;
}

static struct text in_directory(struct arena *arena, const struct slurm_job *job)
{
	struct text glob = { .arena = arena };

	if (job->directory)
		text_add(&glob, "%s/", tree_quote(arena, job->directory));
	return glob;
}

struct words slurm_job_files(struct arena *arena, const struct slurm_job *job, const char *pattern)
{
	struct text glob = { .arena = arena };
	bool has_id = false;
	bool is_loose = false;

	if (!pattern || !*pattern)
		return (struct words){ 0 };
	if (*pattern != '/')
		glob = in_directory(arena, job);
	for (const char *at = pattern; *at; at += *at != '\0') {
		if (*at != '%') {
			text_add(&glob, "%s", tree_quote(arena, arena_strndup(arena, at, 1)));
			continue;
		}
		at++;
		long width = number_min(number_scan(&at, MAX_WIDTH), MAX_WIDTH);
		const char *value = replacement(arena, job, *at);

		has_id |= value && *at && strchr("AJj", *at);
		is_loose |= !value && !strchr("Nnt", *at);
		for (long i = value ? (long)strlen(value) : width; i < width; i++)
			text_add(&glob, "0");
		if (value)
			text_add(&glob, "%s", tree_quote(arena, value));
		else
			text_add(&glob, "*");
	}
	/* It would take other jobs' files too. */
	if (is_loose && !has_id)
		return (struct words){ 0 };
	return regular_files(arena, text_string(&glob));
}

/* A name that has nothing but the id could be any file's, so it must also end as a log's does. */
static bool is_log_of(const char *name, const char *id)
{
	const char *at = strstr(name, id);

	if (!at || (at > name && isdigit((unsigned char)at[-1])) ||
	    isdigit((unsigned char)at[strlen(id)]))
		return false;
	return text_ends_with(name, ".out") || text_ends_with(name, ".err") ||
	       text_ends_with(name, ".log");
}

struct words slurm_job_likely_files(struct arena *arena, const struct slurm_job *job)
{
	static const char *const folders[] = { "", "*log*/", "*out*/", "*slurm*/" };
	const char *ids[] = { job->listed, job->id };
	struct text directory = in_directory(arena, job);
	struct words logs = { 0 };

	for (size_t i = 0; i < COUNT_OF(folders) * COUNT_OF(ids) && !logs.count; i++) {
		const char *id = ids[i % COUNT_OF(ids)];
		struct words files =
			regular_files(arena, text_format(arena, "%s%s*%s*", text_string(&directory),
							 folders[i / COUNT_OF(ids)], id));

		for (size_t j = 0; j < files.count; j++)
			if (is_log_of(path_base(files.items[j]), id))
				words_add(arena, &logs, files.items[j]);
	}
	return logs;
}
