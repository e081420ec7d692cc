/* The program that runs in the sandbox: as its first process, and as each stand-in. */
#include <stdio.h>
#include <unistd.h>

#include "core/base/file.h"
#include "launcher/rehearse/inside/reach.h"
#include "launcher/rehearse/inside/stand_in.h"
#include "launcher/rehearse/inside/supervisor.h"

int main(int argc, char **argv)
{
	struct arena arena = { 0 };
	int status = 2;

	if (argc == 2 && text_equal(argv[1], SUPERVISE_OPTION) && getpid() == 1)
		status = supervise(&arena);
	else if (argc == 2 + REACH_ARGUMENT_COUNT && text_equal(argv[1], REACH_OPTION))
		status = (int)reach_print(&arena, (const char *const *)argv + 2);
	else if (argc && file_exists(SETTINGS))
		status = stand_in_main(&arena, words_from(&arena, (const char *const *)argv));
	else
		fputs("This program is part of a rehearsal; run `smoe check job.sh`.\n", stderr);
	fflush(stdout);
	/* Not exit(): a leak checker cannot work in the sandbox. */
	_exit(status);
}
