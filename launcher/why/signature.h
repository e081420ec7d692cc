/* The table of messages that tell of a failure (signatures.def). */
#ifndef SMOE_WHY_SIGNATURE_H
#define SMOE_WHY_SIGNATURE_H

#include <stdbool.h>
#include <stddef.h>

enum cause {
	CAUSE_NONE,
	CAUSE_UNKNOWN,
	CAUSE_GPU_MEMORY,
	CAUSE_HOST_MEMORY,
	CAUSE_GPU_FAULT,
	CAUSE_CUDA_ERROR,
	CAUSE_NETWORK,
	CAUSE_HANG,
	CAUSE_NAN,
	CAUSE_EXCEPTION,
	CAUSE_SIGNAL,
	CAUSE_FILE,
	CAUSE_CONTAINER,
	CAUSE_RENDEZVOUS,
	CAUSE_TIME_LIMIT,
	CAUSE_CANCELLED,
	CAUSE_NODE_FAILURE,
	CAUSE_COUNT
};

/* These are public, in JSON. */
extern const char *const cause_names[CAUSE_COUNT];

/* What a message proves. Between two files, whose lines have no order, the earlier role wins. */
enum role {
	ROLE_CAUSE,	/* its writer failed, and it says why */
	ROLE_EXCEPTION, /* any other exception that ended a rank */
	ROLE_VAGUE,	/* its writer failed, but a later line may say why */
	ROLE_SIGNAL,	/* a process was killed */
	ROLE_REPORT,	/* Slurm or the driver tells, often late, what was behind a failure */
	ROLE_WAIT,	/* its writer gave up waiting for another rank */
	ROLE_END,	/* Slurm ended the job, and says why */
	ROLE_STOP,	/* something ended the step, as also happens after any failure */
	ROLE_EXIT,	/* a process exited with an error */
	ROLE_LOST,	/* its writer lost a peer */
	ROLE_COUNT,
	ROLE_HARMLESS = ROLE_COUNT
};

/* Whether the same job may get further if it is submitted again. */
enum retry {
	RETRY_UNKNOWN,
	RETRY_YES,
	RETRY_NO
};

struct signature {
	enum cause cause;
	enum role role;
	enum retry retry;
	const char *pattern; /* see pattern.h */
	const char *next;

	const char *headline; /* if the cause's own would say too much; may be NULL */
	bool is_generic;      /* counts only as the last line of a Python traceback */
	bool bad_node;	      /* its node should be excluded */
	bool no_rank;	      /* its writer is not the rank to blame */
	bool also_clean_up;   /* Slurm causes the same when it ends a step */
	bool ends_step;
	const char *state; /* the job's state in Slurm that says the same; may be NULL */
};

#define FIND_THE_RANK \
	"To see what each rank is doing, run with PYTHONFAULTHANDLER=1 and srun --label, and " \
	"when " \
	"it hangs, `scancel --signal=ABRT JOBID`."

extern const struct signature signatures[];
extern const size_t signature_count;

/* NULL if no row has this state. */
const struct signature *signature_of_state(const char *state);

#endif
