#include "launcher/rehearse/sandbox.h"

#include <limits.h>
#include <signal.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/uio.h>
#include <time.h>
#include <unistd.h>

#include "core/base/file.h"
#include "core/base/limits.h"
#include "core/base/number.h"
#include "core/base/process.h"
#include "core/job/rehearsal_limits.h"
#include "launcher/rehearse/protocol.h"

/*
 * CPU time, which other users' load hardly changes. A take has room for a loop that starts a
 * program for each of 5,000 shards. One that overruns is the last, so an endless loop runs once.
 */
#define TAKE_CPU_MILLISECONDS 45000L
#define REHEARSAL_CPU_MILLISECONDS (4 * TAKE_CPU_MILLISECONDS)

#define PROGRESS_MILLISECONDS 1000
#define MAX_NEW_MOUNTS 16

#define ISOLATION \
	"bwrap --unshare-all --die-with-parent --new-session --as-pid-1 --cap-drop ALL " \
	"--ro-bind / " HOST " --tmpfs " HOST "/proc --remount-ro " HOST "/proc --proc /proc " \
	"--dev /dev --chdir /"

static void add(struct arena *arena, struct words *argv, const char *option, const char *from,
		const char *to)
{
	words_add_all(arena, argv, (struct words){ (const char *[]){ option, from, to }, 3 });
}

/* The top of the tree that inside/shadow.h describes. */
static void link_root(struct arena *arena, struct words *argv)
{
	static const char *const not_linked[] = { "/.", "/..", "/proc", "/dev", HOST, OWN, NULL };
	struct words names = directory_names(arena, "/");
	char target[PATH_MAX];

	for (size_t i = 0; i < names.count; i++) {
		const char *path = text_format(arena, "/%s", names.items[i]);
		ssize_t length = readlink(path, target, sizeof(target));

		if (is_one_of(path, not_linked))
			continue;
		if (length > 0)
			add(arena, argv, "--symlink", arena_strndup(arena, target, (size_t)length),
			    path);
		else
			add(arena, argv, "--symlink", text_format(arena, HOST "%s", path), path);
	}
}

static bool supervise(struct arena *arena, const struct install *install, const char *orders,
		      long milliseconds, struct records *records, struct error *error)
{
	/*
	 * The supervisor enforces the time limit. This timeout is for when it hangs on a file
	 * server.
	 */
	struct process process = { .argv = words_split(arena, ISOLATION, " "),
				   .environment = (const char *[]){ NULL },
				   .input = orders,
				   .output = STREAM_CAPTURED,
				   .errors = STREAM_CAPTURED,
				   .timeout_seconds = (int)(milliseconds / 1000) + 2 };
	const char *answer = "";

	link_root(arena, &process.argv);
	add(arena, &process.argv, "--ro-bind",
	    text_format(arena, "%s/" STAND_IN_FILE, install->module_dir), STAND_IN);
	add(arena, &process.argv, "--ro-bind",
	    text_format(arena, "%s/" PRELUDE_FILE, install->data_dir), PRELUDE);
	words_add(arena, &process.argv, STAND_IN);
	words_add(arena, &process.argv, SUPERVISE_OPTION);
	if (process_run(arena, &process, &answer, error) < 0)
		return false;
	*records = records_parse(arena, answer);

	struct words end = records_fields(records, "end");
	if (end.count == 2 && text_equal(end.items[0], "failed"))
		return error_set(error, "%s", end.items[1]);
	return end.count || error_set(error, "the sandbox does not start: %.*s",
				      (int)strcspn(answer, "\n"), answer);
}

/* Many login nodes limit CPU time. A shell that the kernel killed would look like a failed job. */
static long cpu_for_take(const struct budget *budget)
{
	long left = number_min(TAKE_CPU_MILLISECONDS,
			       REHEARSAL_CPU_MILLISECONDS - budget->cpu_milliseconds);
	struct rlimit limit;

	if (getrlimit(RLIMIT_CPU, &limit) == 0 && limit.rlim_cur < REHEARSAL_WALL_SECONDS)
		return number_min(left, (long)limit.rlim_cur * 1000 / 2);
	return left;
}

static bool is_cut_by(const struct records *records, const char *limit)
{
	struct words end = records_fields(records, "end");

	return end.count == 2 && text_equal(end.items[0], "cut") && text_equal(end.items[1], limit);
}

static bool run_once(struct arena *arena, const struct install *install, const char *orders,
		     struct budget *budget, struct records *records, struct error *error)
{
	long deadline = budget->began + REHEARSAL_WALL_SECONDS * 1000L;
	long left = deadline - process_milliseconds();
	long cpu = cpu_for_take(budget);
	bool is_spent = left <= 0 || cpu <= 0;

	orders = text_format(arena, "milliseconds %ld\ncpu %ld\n%s", left, cpu, orders);
	if (is_spent || !supervise(arena, install, orders, left, records, error)) {
		*records = records_parse(arena, "end cut time\n");
		/* Where the time runs out even for the supervisor, the sandbox is not at fault. */
		return is_spent || process_milliseconds() >= deadline;
	}
	budget->cpu_milliseconds += number_or(records_text(records, "cpu"), 0, LIMIT_TOKENS, 0);
	if (is_cut_by(records, "time"))
		budget->cpu_milliseconds = REHEARSAL_CPU_MILLISECONDS;
	return true;
}

static void show_progress(int signal, siginfo_t *details, void *context)
{
	struct budget *budget = details->si_value.sival_ptr;

	(void)signal;
	(void)context;
	if (details->si_code != SI_TIMER)
		return;
	struct iovec line[] = { { (char *)budget->progress, strlen(budget->progress) },
				{ (char *)"\n", 1 } };
	budget->progress = NULL;
	if (writev(STDERR_FILENO, line, COUNT_OF(line)) < 0)
		return;
}

/* Uses a timer's signal, since the message usually falls due in the middle of a take. */
static bool schedule_progress(struct budget *budget, timer_t *timer)
{
	long due = budget->began + PROGRESS_MILLISECONDS;
	struct itimerspec when = { .it_value = { due / 1000, due % 1000 * 1000000 } };
	struct sigaction action = { .sa_sigaction = show_progress,
				    .sa_flags = SA_SIGINFO | SA_RESTART };
	struct sigevent event = { .sigev_notify = SIGEV_SIGNAL,
				  .sigev_signo = SIGRTMIN,
				  .sigev_value.sival_ptr = budget };

	if (!budget->progress || timer_create(CLOCK_MONOTONIC, &event, timer) != 0)
		return false;
	sigaction(SIGRTMIN, &action, NULL);
	timer_settime(*timer, TIMER_ABSTIME, &when, NULL);
	return true;
}

bool sandbox_run(struct arena *arena, const struct install *install, const char *orders,
		 struct budget *budget, struct records *records, struct error *error)
{
	timer_t timer = NULL;
	int mounts = 0;
	bool ran;

	if (!budget->began)
		budget->began = process_milliseconds();
	bool has_timer = schedule_progress(budget, &timer);
	/* A new sandbox has the new mount read-only, and a take leaves nothing to undo. */
	do
		ran = run_once(arena, install, orders, budget, records, error);
	while (ran && is_cut_by(records, NEW_MOUNTS) && mounts++ < MAX_NEW_MOUNTS);
	if (has_timer)
		timer_delete(timer);
	return ran;
}
