#include "launcher/files/bounded.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include "core/base/process.h"
#include "core/base/text.h"

/* A child that cannot be killed must not hold the streams that someone reads to their end. */
static _Noreturn void be_child(int pipe_end, bounded_work *work, void *context)
{
	int nowhere = open("/dev/null", O_RDWR | O_CLOEXEC);
	FILE *out = fdopen(fcntl(pipe_end, F_DUPFD_CLOEXEC, STDERR_FILENO + 1), "w");

	for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++)
		dup2(nowhere, stream);
	if (out) {
		work(context, out);
		fflush(out);
	}
	_exit(0);
}

const char *bounded_run(struct arena *arena, long milliseconds, bounded_work *work, void *context)
{
	struct text output = { .arena = arena };
	int ends[2];

	if (pipe2(ends, O_CLOEXEC) != 0)
		return "";
	pid_t child = fork();

	if (!child)
		be_child(ends[1], work, context);
	close(ends[1]);
	if (child > 0 && process_read_to_end(ends[0], milliseconds, &output))
		waitpid(child, NULL, 0);
	else if (child > 0)
		kill(child, SIGKILL);
	close(ends[0]);
	return text_string(&output);
}
