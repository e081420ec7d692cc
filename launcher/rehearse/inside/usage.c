#include "launcher/rehearse/inside/usage.h"

#include <string.h>
#include <sys/resource.h>
#include <sys/statvfs.h>
#include <time.h>
#include <unistd.h>

#include "core/base/file.h"
#include "core/base/limits.h"
#include "core/base/number.h"
#include "core/base/text.h"

/* In /proc/PID/stat, counted from the field after the name. */
#define STATE_FIELD 0
#define FIRST_TIME_FIELD 11 /* user and system time, its own and then its ended children's */
#define LAST_TIME_FIELD 14

/* In /proc/PID/statm. */
#define RESIDENT_FIELD 1
#define SHARED_FIELD 2

/* What the kernel keeps for even an empty file. */
#define BYTES_PER_FILE 1024

/* Sleeping, stopped and zombie. */
static const char *const idle_states[] = { "S", "T", "Z", NULL };

static long bytes_in(const char *mount)
{
	struct statvfs status;

	if (statvfs(mount, &status) != 0)
		return 0;
	return (long)((status.f_blocks - status.f_bfree) * status.f_frsize +
		      (status.f_files - status.f_ffree) * BYTES_PER_FILE);
}

static struct words fields_of(struct arena *arena, pid_t pid, const char *file)
{
	struct error error;
	const char *line =
		file_read(arena, text_format(arena, "/proc/%d/%s", pid, file), NULL, NULL, &error);
	if (!line)
		return (struct words){ 0 };
	return words_split(arena, text_or_else(strrchr(line, ')'), line), ") ");
}

static long number_in(const struct words *fields, size_t index)
{
	if (index >= fields->count)
		return 0;
	return number_or(fields->items[index], 0, LIMIT_TOKENS, 0);
}

static void add_process(struct arena *arena, pid_t pid, struct usage *usage)
{
	struct words status = fields_of(arena, pid, "stat");
	struct words pages = fields_of(arena, pid, "statm");
	struct timespec spent;
	clockid_t clock;

	if (!status.count || clock_getcpuclockid(pid, &clock) != 0 ||
	    clock_gettime(clock, &spent) != 0) {
		usage->busy = true; /* it has just ended */
		return;
	}
	usage->processes++;
	usage->busy |= !is_one_of(status.items[STATE_FIELD], idle_states);
	usage->activity += pid + spent.tv_sec + spent.tv_nsec;
	usage->resident_bytes +=
		(number_in(&pages, RESIDENT_FIELD) - number_in(&pages, SHARED_FIELD)) *
		getpagesize();
	for (size_t i = FIRST_TIME_FIELD; i <= LAST_TIME_FIELD; i++)
		usage->cpu_milliseconds += number_in(&status, i) * 1000 / sysconf(_SC_CLK_TCK);
}

static long milliseconds_in(struct timeval time)
{
	return time.tv_sec * 1000 + time.tv_usec / 1000;
}

struct usage usage_measure(void)
{
	struct usage usage = { .written_bytes = bytes_in("/") + bytes_in("/dev") };
	struct arena scratch = { 0 };
	struct words names = directory_names(&scratch, "/proc");
	struct rusage ended = { 0 };

	getrusage(RUSAGE_CHILDREN, &ended);
	usage.cpu_milliseconds = milliseconds_in(ended.ru_utime) + milliseconds_in(ended.ru_stime);
	for (size_t i = 0; i < names.count; i++) {
		pid_t pid = (pid_t)number_or(names.items[i], 2, LIMIT_TOKENS, 0);

		if (pid)
			add_process(&scratch, pid, &usage);
	}
	arena_release(&scratch);
	return usage;
}

bool usage_is_at_rest(const struct usage *earlier, const struct usage *later)
{
	return !earlier->busy && !later->busy && earlier->activity == later->activity;
}
