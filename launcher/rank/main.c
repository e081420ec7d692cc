/*
 * smoe-rank COMMAND...: binds one of the ranks that torchrun forks, then becomes COMMAND. It is
 * linked statically and reads only its environment, so it runs in any container image.
 */
#include <errno.h>
#include <linux/mempolicy.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "core/base/limits.h"
#include "core/base/number.h"
#include "core/bind/rank_binding.h"

#define EXIT_USAGE 2
#define EXIT_CANNOT_RUN 126
#define EXIT_NOT_FOUND 127

#define USAGE \
	"usage: smoe-rank COMMAND...\n" \
	"Binds a rank that torchrun has forked to the cores next to its GPU, then runs COMMAND.\n" \
	"  torchrun ... --no-python smoe-rank python train.py\n"

/* An idset has the layout of the kernel's masks, on the 64-bit machines that smoe runs on. */
static bool bind_cpus(struct arena *arena, struct idset *cpus, struct error *error)
{
	if (!idset_count(cpus))
		return true;
	if (syscall(SYS_sched_setaffinity, 0, sizeof(cpus->bits), cpus->bits) != 0 ||
	    syscall(SYS_sched_getaffinity, 0, sizeof(cpus->bits), cpus->bits) < 0)
		return error_set(error, "cannot bind to CPUs %s (%s)", idset_format(arena, cpus),
				 strerror(errno));
	setenv("SMOE_CPUS", idset_format(arena, cpus), 1);
	return true;
}

static bool bind_memory(struct arena *arena, const struct idset *nodes, struct error *error)
{
	return !idset_count(nodes) ||
	       syscall(SYS_set_mempolicy, MPOL_BIND, nodes->bits, (unsigned long)IDSET_SIZE) == 0 ||
	       error_set(error, "cannot bind memory to nodes %s (%s)", idset_format(arena, nodes),
			 strerror(errno));
}

static bool bind_rank(struct arena *arena, struct error *error)
{
	const char *bindings = getenv(RANK_BINDING_VARIABLE);
	long local_rank = number_or(getenv("LOCAL_RANK"), 0, LIMIT_GPUS, -1);
	struct rank_binding binding;

	if (!bindings)
		return error_set(error,
				 RANK_BINDING_VARIABLE " is not set; start torchrun once on each "
						       "node, in a job with a recipe");
	if (!*bindings)
		return true;
	if (local_rank < 0)
		return error_set(error, "LOCAL_RANK is not set; put smoe-rank after torchrun's "
					"--no-python");
	return rank_binding_find(arena, bindings, local_rank, &binding, error) &&
	       bind_cpus(arena, &binding.cpus, error) &&
	       bind_memory(arena, &binding.memory_nodes, error);
}

int main(int argc, char **argv)
{
	char **command = argv + 1 + (argc > 1 && text_equal(argv[1], "--"));
	struct arena arena = { 0 };
	struct error error;

	if (argc > 1 && text_equal(argv[1], "--help"))
		return fputs(USAGE, stdout) == EOF;
	if (argc < 1 || !*command) {
		fputs(USAGE, stderr);
		return EXIT_USAGE;
	}
	if (!bind_rank(&arena, &error))
		fprintf(stderr, "smoe-rank: warning: %s; the rank runs on [binding]\n",
			error.message);
	arena_release(&arena);
	execvp(*command, command);
	int status = errno == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN;
	error_format(&error, "cannot run %s: %s", *command, strerror(errno));
	fprintf(stderr, "smoe-rank: %s\n", error.message);
	return status;
}
