#include "launcher/why/job_logs.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "core/base/file.h"
#include "core/base/number.h"
#include "launcher/why/slurm_job.h"

struct reading {
	struct arena *arena;
	struct job_logs *logs;
	struct words seen; /* real paths */
};

/* A file of that name comes first. */
static bool names_a_job(const char *operand)
{
	struct stat status;

	if (stat(operand, &status) == 0 && !S_ISDIR(status.st_mode))
		return false;
	return isdigit((unsigned char)*operand) && !operand[strspn(operand, "0123456789_+")];
}

/* As a log would print it here. */
static long on_local_clock(time_t time)
{
	struct tm parts;

	if (!localtime_r(&time, &parts))
		return 0;
	return timegm(&parts);
}

static bool read_file(struct reading *reading, const char *path, struct error *error)
{
	struct job_logs *logs = reading->logs;
	const char *real = text_or_else(path_real(reading->arena, path), path);
	bool is_input = text_equal(path, "-");
	struct stat status;

	if (words_contain(&reading->seen, real))
		return true;
	words_add(reading->arena, &reading->seen, real);
	int file = is_input ? STDIN_FILENO : open(path, O_RDONLY | O_CLOEXEC);
	bool ok = file >= 0 && run_log_read(logs->log, file, path) && fstat(file, &status) == 0;

	if (ok)
		logs->known.written =
			number_max(logs->known.written, on_local_clock(status.st_mtime));
	else
		error_format(error, "cannot read %s: %s; give a job's id, or its log", path,
			     strerror(errno));
	if (file >= 0 && !is_input)
		close(file);
	return ok;
}

static bool read_files(struct reading *reading, struct words paths, struct error *error)
{
	for (size_t i = 0; i < paths.count; i++)
		if (!read_file(reading, paths.items[i], error))
			return false;
	return true;
}

static bool read_job(struct reading *reading, struct slurm_job *job, struct error *error)
{
	struct arena *arena = reading->arena;
	struct job_logs *logs = reading->logs;
	struct words paths = slurm_job_files(arena, job, job->output);

	words_add_all(arena, &paths, slurm_job_files(arena, job, job->errors));
	if (!job->output)
		paths = slurm_job_likely_files(arena, job);
	logs->name = text_format(arena, "job %s", job->listed);
	/* A script that asks about its own job asks about the step that has just ended. */
	if (!text_equal(job->id, getenv("SLURM_JOB_ID")))
		logs->known.state = job->state;
	logs->known.ended = log_time(text_or_else(job->end, ""));
	if (paths.count)
		return read_files(reading, paths, error);
	if (text_equal(job->state, "PENDING"))
		return error_set(error, "%s has not started, so it has no log yet", logs->name);
	if (job->output)
		return error_set(error,
				 "%s wrote to %s, which is no file here; give the log's path",
				 logs->name, job->output);
	return error_set(error,
			 "Slurm does not say where the log of %s is, and no log in %s has that "
			 "number in its name; give the log's path",
			 logs->name, text_or_else(job->directory, "this directory"));
}

static bool read_steps_output(struct reading *reading, struct slurm_job job, struct error *error)
{
	struct arena *arena = reading->arena;
	struct log_record record = run_log_record(reading->logs->log);

	if (!record.step || !strchr(record.step, '.'))
		return true;
	const char *id = arena_strndup(arena, record.step, strcspn(record.step, "."));

	if (job.id && !text_equal(job.id, id))
		return error_set(error,
				 "job %s has written over the log of %s; give the path to read it "
				 "all the same: %s",
				 id, reading->logs->name, reading->logs->log->files.items[0]);
	job.id = id;
	job.listed = text_or_else(job.listed, id);
	job.step = strchr(record.step, '.') + 1;
	for (size_t i = 0; i < record.outputs.count; i++)
		if (!read_files(reading, slurm_job_files(arena, &job, record.outputs.items[i]),
				error))
			return false;
	return true;
}

bool job_logs_read(struct arena *arena, const struct words *operands, struct job_logs *logs,
		   struct error *error)
{
	struct reading reading = { arena, logs, { 0 } };
	struct slurm_job job = { 0 };

	*logs = (struct job_logs){ operands->items[0], run_log_new(arena, MAX_RANKS),
				   .known.now = on_local_clock(time(NULL)) };
	for (size_t i = 0; i < operands->count; i++) {
		const char *operand = operands->items[i];

		if (!names_a_job(operand)) {
			if (!read_file(&reading, operand, error))
				return false;
			continue;
		}
		if (job.id)
			return error_set(error,
					 "give one job at a time; `smoe compare` takes several");
		job = slurm_job_find(arena, operand);
		if (!read_job(&reading, &job, error))
			return false;
	}
	if (!read_steps_output(&reading, job, error))
		return false;
	run_log_end(logs->log);
	return true;
}
