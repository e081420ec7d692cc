#include "launcher/why/diagnosis.h"

#include "core/base/limits.h"
#include "core/base/number.h"
#include "launcher/import/settings.h"
#include "launcher/why/pulse.h"

static const char *const headlines[CAUSE_COUNT] = {
	[CAUSE_UNKNOWN] = "the log does not show the cause",
	[CAUSE_GPU_MEMORY] = "a GPU ran out of memory",
	[CAUSE_HOST_MEMORY] = "a node ran out of host memory",
	[CAUSE_GPU_FAULT] = "a GPU is faulty",
	[CAUSE_CUDA_ERROR] = "a CUDA call failed",
	[CAUSE_NETWORK] = "the network failed",
	[CAUSE_HANG] = "the job hung",
	[CAUSE_NAN] = "the loss or the gradients became NaN",
	[CAUSE_EXCEPTION] = "the program raised an error",
	[CAUSE_SIGNAL] = "a signal killed a process",
	[CAUSE_FILE] = "a file could not be read or written",
	[CAUSE_CONTAINER] = "a container did not start",
	[CAUSE_RENDEZVOUS] = "the ranks did not find each other",
	[CAUSE_TIME_LIMIT] = "the job reached its time limit",
	[CAUSE_CANCELLED] = "the job was cancelled",
	[CAUSE_NODE_FAILURE] = "a node failed",
};

const char *duration_text(struct arena *arena, long seconds)
{
	if (seconds < 180)
		return text_format(arena, "%ld second%s", seconds, plural(seconds));
	if (seconds < 3L * 3600)
		return text_format(arena, "%ld minutes", seconds / 60);
	if (seconds < 72L * 3600)
		return text_format(arena, "%ld hours", seconds / 3600);
	return text_format(arena, "%ld days", seconds / 86400);
}

static const struct clue *first_clue(const struct run_log *log, enum role role)
{
	const struct clue *clue = &log->clues->first[role];

	return clue->row ? clue : NULL;
}

static const struct clue *earlier(const struct clue *a, const struct clue *b)
{
	return clue_precedes(b, a) ? b : a;
}

static bool has_lost_peer(const struct run_log *log)
{
	const struct clue *lost = first_clue(log, ROLE_LOST);

	return lost && !lost->row->ends_step;
}

/* Slurm says why it ended the job a moment after the first process has noticed. */
static const struct clue *ending_of(const struct run_log *log)
{
	const struct clue *end = first_clue(log, ROLE_END);

	return end ? end : first_clue(log, ROLE_STOP);
}

/* The first thing that went wrong in a process, in the most telling words that follow it. */
static const struct clue *first_fault(const struct run_log *log, const struct clue *before)
{
	const struct clue *cause = first_clue(log, ROLE_CAUSE);
	const struct clue *exception = first_clue(log, ROLE_EXCEPTION);
	const struct clue *first = NULL;

	for (enum role role = ROLE_CAUSE; role <= ROLE_SIGNAL; role++)
		first = earlier(first, first_clue(log, role));
	if (!clue_precedes(first, before))
		return NULL;
	if (first->role == ROLE_SIGNAL)
		return first;
	if (first->role == ROLE_VAGUE && first->row->is_generic &&
	    clue_precedes(exception, before) && clue_precedes(exception, cause))
		first = exception;
	if (clue_precedes(cause, before) && (!first->is_fatal || first->rank == cause->rank))
		return cause;
	return first;
}

/* Whether the job trained on after all its clues. `fault` may be NULL. */
static bool went_on(const struct run_log *log, const struct circumstance *known,
		    const struct clue *fault)
{
	const struct clue *end = first_clue(log, ROLE_END);
	const struct clue *death =
		earlier(first_clue(log, ROLE_SIGNAL), first_clue(log, ROLE_EXIT));

	if (clue_precedes(death, end) || first_clue(log, ROLE_REPORT) || (fault && fault->is_fatal))
		return false;
	/* Had a bare traceback ended its process, srun would have said so before Slurm's limit. */
	if (end && end->row->retry == RETRY_YES && fault && fault->row->is_generic)
		return pulse_at(log, end->time) != PULSE_STALLED;
	if (end)
		return pulse_at(log, end->time) == PULSE_STEADY;
	if (log->progress.ending)
		return !first_clue(log, ROLE_WAIT);
	return text_equal(known->state, "RUNNING") &&
	       pulse_at(log, pulse_now(log, known->now, known->written)) == PULSE_STEADY;
}

static struct diagnosis by_row(const struct signature *row)
{
	return (struct diagnosis){ row->cause, text_or_else(row->headline, headlines[row->cause]),
				   .blame = NO_BLAME, .retry = row->retry, .next = row->next };
}

static struct diagnosis by_clue(const struct run_log *log, const struct clue *clue)
{
	struct diagnosis diagnosis = by_row(clue->row);

	diagnosis.clue = clue;
	if (clue->role <= ROLE_REPORT)
		diagnosis.blame = blame_by_clue(log, clue);
	else if (clue->row->cause == CAUSE_HANG || clue->role == ROLE_LOST)
		diagnosis.blame = blame_the_absent(log);
	return diagnosis;
}

static struct diagnosis as_hang(const struct run_log *log, const struct clue *clue,
				const char *headline)
{
	return (struct diagnosis){
		CAUSE_HANG,	      headline, clue, blame_the_absent(log), .retry = RETRY_YES,
		.next = FIND_THE_RANK
	};
}

static struct diagnosis by_stacks(const struct run_log *log, const struct clue *abort)
{
	struct diagnosis diagnosis =
		as_hang(log, abort, "the job was aborted while its ranks were waiting");

	diagnosis.next = "Read the stack that does not end in a collective. It shows what the "
			 "others were waiting for.";
	return diagnosis;
}

/* A line without a rank may still be that of the one process that exited. */
static struct diagnosis by_fault(const struct run_log *log, const struct clue *fault)
{
	struct diagnosis diagnosis = by_clue(log, fault);
	const struct clue *vague = first_clue(log, ROLE_VAGUE);
	const struct clue *exit = first_clue(log, ROLE_EXIT);
	struct blame *blame = &diagnosis.blame;

	if (fault->role == ROLE_SIGNAL && log->stacks > 1 && log->waiting_stacks)
		return by_stacks(log, fault);
	if (blame->rank != UNKNOWN || fault->row->no_rank)
		return diagnosis;
	if (vague && vague->names_rank && vague->row->cause == CAUSE_FILE) {
		*blame = blame_rank(log, vague->rank, "the rank that the checkpoint's error names");
		return diagnosis;
	}
	if (fault->repeats || blame->ranks || has_lost_peer(log) || !exit)
		return diagnosis;
	struct blame exited = blame_by_exit(log);

	if (exited.rank != UNKNOWN)
		*blame = exited;
	else if (!blame->node && !exit->on_many_nodes)
		blame->node = exit->node;
	return diagnosis;
}

/* It explains a kill or a vague error, whose rank is then still the one. */
static struct diagnosis by_report(const struct run_log *log, const struct clue *report,
				  const struct clue *fault)
{
	struct diagnosis diagnosis = by_clue(log, report);
	bool may_have_rank = fault && report->row->cause != CAUSE_NODE_FAILURE;

	if (!may_have_rank || diagnosis.blame.rank != UNKNOWN)
		return diagnosis;
	struct blame its = blame_by_clue(log, fault);

	if (!diagnosis.blame.node || text_equal(diagnosis.blame.node, its.node))
		diagnosis.blame = its;
	return diagnosis;
}

static struct diagnosis by_nan_in_progress(const struct run_log *log)
{
	return (struct diagnosis){ CAUSE_NAN,
				   text_format(log->arena, "every step since %ld shows a NaN",
					       log->progress.nan_since),
				   &log->nan_progress,
				   NO_BLAME,
				   .retry = RETRY_NO,
				   .next = "Resume from a checkpoint from before that step." };
}

/* `clue` is NULL if only Slurm's state tells. */
static struct diagnosis by_ending(const struct run_log *log, const struct signature *row,
				  const struct clue *clue, long time)
{
	const struct progress *progress = &log->progress;
	struct diagnosis diagnosis = by_row(row);

	diagnosis.clue = clue;
	if (progress->nan_since != UNKNOWN)
		return by_nan_in_progress(log);
	if (pulse_at(log, time) == PULSE_STALLED) {
		diagnosis =
			as_hang(log, clue,
				text_format(log->arena, "%s, but it had been silent for %s",
					    diagnosis.headline,
					    duration_text(log->arena, time - progress->last_time)));
	} else if (row->cause == CAUSE_TIME_LIMIT && progress->has_started &&
		   !progress->has_saved) {
		diagnosis.retry = RETRY_NO;
		diagnosis.next = "It saved nothing, so the same job would get no further. Ask for "
				 "more time, or give --save and --exit-duration-in-mins.";
	}
	if (progress->ending == ENDING_DONE && diagnosis.cause == CAUSE_HANG)
		diagnosis.retry = RETRY_NO;
	return diagnosis;
}

static struct diagnosis saying(enum cause cause, const char *headline, enum retry retry,
			       const char *next)
{
	return (struct diagnosis){ cause, headline, .blame = NO_BLAME, .retry = retry,
				   .next = next };
}

static struct diagnosis of_ended_trainer(const struct run_log *log)
{
	const struct progress *progress = &log->progress;
	long planned = settings_number(&log->settings, "train_iters", LIMIT_TOKENS, 1);

	if (!progress->lines && progress->ending == ENDING_DONE && progress->start >= planned)
		return saying(CAUSE_NONE, "nothing failed, but the job trained nothing", RETRY_NO,
			      "If it was meant to train, its checkpoint is at the last step "
			      "already: raise --train-iters, or add --finetune.");
	if (progress->ending == ENDING_PLANNED &&
	    (!progress->lines || progress->last_step < progress->planned_steps))
		return saying(CAUSE_NONE, "nothing failed, and the trainer left as planned",
			      RETRY_YES, "Resubmit to go on.");
	return saying(CAUSE_NONE, "nothing failed, and the training is done", RETRY_NO, NULL);
}

/* The log has no clue, so Slurm's state and the clock must tell. */
static struct diagnosis without_clue(const struct run_log *log, const struct circumstance *known)
{
	const struct progress *progress = &log->progress;
	const struct signature *row = signature_of_state(known->state);
	bool is_running = text_equal(known->state, "RUNNING");
	bool is_completed = text_equal(known->state, "COMPLETED");

	if (row)
		return by_ending(log, row, NULL, known->ended);
	if (progress->nan_since != UNKNOWN)
		return by_nan_in_progress(log);
	if (progress->ending && (!known->state || is_completed || is_running))
		return of_ended_trainer(log);
	if (is_running &&
	    pulse_at(log, pulse_now(log, known->now, known->written)) == PULSE_STALLED)
		return as_hang(log, NULL, "the job is running, but it has fallen silent");
	if (is_running)
		return saying(CAUSE_NONE, "the job is running, and nothing has failed",
			      RETRY_UNKNOWN, NULL);
	if (is_completed && !progress->lines)
		return saying(CAUSE_UNKNOWN, "the job is COMPLETED, but its log shows no step",
			      RETRY_NO,
			      "Read the end of the log. A script's status is that of its last "
			      "command, so it can hide a trainer that never started.");
	if (progress->lines && (!known->state || is_completed))
		return saying(CAUSE_NONE, "nothing has failed, as far as the log goes",
			      RETRY_UNKNOWN, NULL);
	return saying(CAUSE_UNKNOWN, headlines[CAUSE_UNKNOWN], RETRY_UNKNOWN,
		      "Read the end of the log, and give the job's standard error too if that is "
		      "another file.");
}

/* A process that exits without a word leaves the others to wait, or to lose it. */
static struct diagnosis without_fault(const struct run_log *log, const struct circumstance *known)
{
	const struct clue *wait = first_clue(log, ROLE_WAIT);
	const struct clue *exit = first_clue(log, ROLE_EXIT);
	const struct clue *lost = first_clue(log, ROLE_LOST);
	const struct clue *end = ending_of(log);

	if (clue_precedes(exit, earlier(wait, end))) {
		struct diagnosis diagnosis = by_clue(log, exit);

		diagnosis.blame = blame_by_exit(log);
		if (diagnosis.blame.rank != UNKNOWN || !has_lost_peer(log))
			return diagnosis;
		return by_clue(log, lost);
	}
	if (clue_precedes(wait, end))
		return by_clue(log, wait);
	if (end && end->role == ROLE_STOP && signature_of_state(known->state))
		return without_clue(log, known);
	if (end && (end->role == ROLE_END || !clue_precedes(lost, end)))
		return by_ending(log, end->row, end, end->time);
	if (lost)
		return by_clue(log, lost);
	return without_clue(log, known);
}

static struct diagnosis find_cause(const struct run_log *log, const struct circumstance *known)
{
	const struct clue *report = first_clue(log, ROLE_REPORT);
	const struct clue *end = first_clue(log, ROLE_END);
	const struct signature *state = signature_of_state(known->state);
	const struct clue *fault =
		first_fault(log, earlier(first_clue(log, ROLE_WAIT), ending_of(log)));
	bool speaks_for_itself = fault && fault->role <= ROLE_EXCEPTION;

	if (went_on(log, known, fault))
		return end ? by_ending(log, end->row, end, end->time) : without_clue(log, known);
	/* A rerun that gives another result turns a NaN into a fault of the GPU's. */
	if (report && (!speaks_for_itself || report->names_rank || clue_precedes(report, fault)))
		return by_report(log, report, fault);
	if (state && state->role == ROLE_REPORT && !speaks_for_itself)
		return by_row(state);
	if (fault)
		return by_fault(log, fault);
	return without_fault(log, known);
}

struct diagnosis diagnose(const struct run_log *log, const struct circumstance *known)
{
	struct diagnosis diagnosis = find_cause(log, known);
	const struct progress *progress = &log->progress;
	bool is_open = text_equal(known->state, "RUNNING") ||
		       (!known->state && diagnosis.cause == CAUSE_NONE);

	if (diagnosis.clue && diagnosis.clue->row && diagnosis.clue->row->bad_node)
		diagnosis.excludes_node = run_log_may_be_slurms_node(log, diagnosis.blame.node);
	/* A hang before the first step is as likely to be the job's own doing. */
	if (diagnosis.cause == CAUSE_HANG && !progress->lines)
		diagnosis.retry = RETRY_UNKNOWN;
	diagnosis.seconds_since_step = UNKNOWN;
	if (is_open && !progress->ending && progress->step_time && known->now)
		diagnosis.seconds_since_step = number_max(
			pulse_now(log, known->now, known->written) - progress->step_time, 0);
	return diagnosis;
}
