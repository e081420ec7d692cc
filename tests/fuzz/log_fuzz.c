/* A job's log, as two files, through to its diagnosis, its speed and its differences. */
#include <sys/mman.h>
#include <unistd.h>

#include "launcher/import/brought.h"
#include "launcher/why/diagnosis.h"
#include "launcher/why/differences.h"
#include "launcher/why/out_of_memory.h"
#include "launcher/why/steady.h"
#include "tests/fuzz/support.h"

static void feed(struct run_log *log, const char *bytes, size_t length)
{
	int file = memfd_create("log", MFD_CLOEXEC);

	promise(file >= 0 && pwrite(file, bytes, length, 0) == (ssize_t)length);
	promise(run_log_read(log, file, "log"));
	close(file);
}

static void explain(struct arena *arena, const struct run_log *log, const char *state)
{
	struct circumstance known = { state, .now = log->progress.last_time + 4000 };
	struct diagnosis diagnosis = diagnose(log, &known);

	fuzz_message(arena, diagnosis.headline);
	promise(diagnosis.cause == CAUSE_NONE || diagnosis.next);
	promise(diagnosis.cause != CAUSE_NONE || diagnosis.blame.rank == UNKNOWN);
	promise(diagnosis.blame.rank >= UNKNOWN);
	/* The node goes into a command, as it is. */
	if (diagnosis.excludes_node)
		promise(text_shell_word(arena, diagnosis.blame.node) == diagnosis.blame.node);
	if (diagnosis.clue)
		promise(diagnosis.clue->line > 0 && diagnosis.clue->file < log->files.count);
	if (diagnosis.cause == CAUSE_GPU_MEMORY && !state)
		promise(out_of_memory_read(diagnosis.clue->text).asked >= 0);
}

void fuzz(struct arena *arena, const char *bytes, size_t length)
{
	const char *form_feed = memchr(bytes, '\f', length);
	size_t first = form_feed ? (size_t)(form_feed - bytes) : length;
	struct run_log *log = run_log_new(arena, 16);
	struct brought brought = { .kind = BROUGHT_LOG };

	feed(log, bytes, first);
	feed(log, bytes + first, length - first);
	run_log_end(log);
	explain(arena, log, NULL);
	explain(arena, log, "RUNNING");
	explain(arena, log, "TIMEOUT");
	struct steady steady = steady_find(arena, &log->progress);

	promise(steady.low <= steady.high * 1.000001);
	promise(!differences_find(arena, (struct run_log *[]){ log, log }, 2).count);
	if (log->settings.count)
		brought_from_settings(arena, "log", &log->settings, &brought);
}
