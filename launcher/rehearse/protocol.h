/*
 * What the launcher and the programs inside the sandbox agree on.
 *
 * The launcher writes these records (core/base/record.h) to the supervisor:
 *   take         the number of an enum take        milliseconds, cpu  the time that is left
 *   spared       hashes of commands that succeed even in TAKE_FAILING
 *   failing      which trainer fails, counting from 1; 0 if none does
 *   gpus         on each node                      rank-prefix   if smoe sets rank variables
 *   tuned        NAME=VALUE that the job starts with, and that the launcher is to hear of
 *   forced       those of them that each task gets, whatever the script has set
 *   left-alone   the variables that smoe does not set      only-adds  under --moe-recipe=script
 *   modules      present if the job starts with variables that are not known here
 *   logs         the files that Slurm has made    job           the lines of `scontrol show job`
 *   trail        present if the take is to tell where the script stops
 *   directory, path, script, argv, environment     what to run, and where
 *
 * It reads these back, in the order that things happened:
 *   start, with  a program's words, and its variables
 *   submit, submit-script, submit-environment, submit-directory    a call of sbatch
 *   ran          the hash of a command that a stand-in took the place of
 *   changed      a file that it wrote or removed    made          a directory that it asked for
 *   may-write    the words of a program that was not run, and that may have written anything
 *   answered     something read what a stand-in printed
 *   guessed      the line or the file where the script went by something unknown
 *   missed       a file that it read, and that is not here
 *   marked       the number of a guess that gave variables its mark, and the flags they may gain
 *   sourced      the number of a guess that is an absent file, which may export anything
 *   unbounded    the number of a guess that may change more than variables
 *   unwatched    a shell ran in which nobody watches for guesses
 *   step         the exit status of an srun, and "container" if it ran in one
 *   stop         a status or a STOP_ word; FILE:LINE; the same with an absolute path; that line
 *   end          exited STATUS, stuck, cut LIMIT or failed WHY
 *   output       the end of what the script printed
 */
#ifndef SMOE_REHEARSE_PROTOCOL_H
#define SMOE_REHEARSE_PROTOCOL_H

/* The script is run up to four ways. What differs between the first three is unknown. */
enum take {
	TAKE_PLAUSIBLE,
	TAKE_MARKED,  /* whatever is unknown has the value MARK, and bash reports each test of it */
	TAKE_FAILING, /* each stand-in for an unknown program fails */
	TAKE_TRACING  /* TAKE_MARKED with CONTEXT_TRACED: bash also marks what each guess reaches */
};

/* What a stand-in prints. These are numbers, so that the script's arithmetic goes on. */
#define PLAUSIBLE "1"
#define MARK "7919"
/* With its name, the value of an unset variable. In a sum it counts as MARK. */
#define UNSET_MARK MARK "+_"

#define STOP_WAITS "waits"
#define STOP_LAUNCHES "launches" /* nothing failed, and this is the last launcher that ran */

/* The root in the sandbox is in memory. The real one is at HOST, and is read-only. */
#define HOST "/.host"
#define OWN "/.smoe"
#define STAND_IN OWN "/stand-in"
#define PRELUDE OWN "/prelude.bash"

#define STAND_IN_FILE "stand-in"
#define PRELUDE_FILE "prelude.bash"
#define SUPERVISE_OPTION "--supervise"
#define REACH_OPTION "--reach"

/* Variables in which each wrapper tells what runs inside it how it was called. */
#define CONTEXT "SMOE_REHEARSAL_"
#define CONTEXT_LINE CONTEXT "LINE"	      /* FILE:LINE; prelude.bash sets it */
#define CONTEXT_TEST CONTEXT "TEST"	      /* prelude.bash sets it during a test */
#define CONTEXT_NEEDED CONTEXT "NEEDED"	      /* a line whose failure set -e would not pass */
#define CONTEXT_MARK CONTEXT "MARK"	      /* in TAKE_MARKED */
#define CONTEXT_TRAIL CONTEXT "TRAIL"	      /* set if bash is to leave one (inside/trail.h) */
#define CONTEXT_TRACED CONTEXT "TRACED"	      /* how many guesses the shell has traced */
#define CONTEXT_DECIDED CONTEXT "DECIDED"     /* the numbers of guesses that decide what runs */
#define CONTEXT_UNSET CONTEXT "UNSET"	      /* the mark of unset variables, after `sourced` */
#define CONTEXT_DIRECTORY CONTEXT "DIRECTORY" /* a mark, if the job may work in another one */
#define CONTEXT_OPTIONS CONTEXT "OPTIONS"     /* the marks among srun's options */
#define CONTEXT_CONTAINER CONTEXT "CONTAINER" /* where it has mounts, with commas between */
#define CONTEXT_MOUNTS CONTEXT "MOUNTS"	      /* all of them, as in struct file_context */
#define CONTEXT_CLOSED CONTEXT "CLOSED"	      /* set for CONTAINER_CLOSED */
#define CONTEXT_ENTERED CONTEXT "ENTERED"     /* its directory here, until something gives it one */
#define CONTEXT_IMAGE CONTEXT "IMAGE"	      /* its path outside if it is here, else as written */
#define CONTEXT_WORKDIR CONTEXT "WORKDIR"     /* the container's, as written */
#define CONTEXT_CWD CONTEXT "CWD"	      /* the trainer's, with mounts and links followed */
#define CONTEXT_MODEL CONTEXT "MODEL"	      /* likewise the config.json that its command names */
#define CONTEXT_OVERRIDES CONTEXT "OVERRIDES" /* and its file of overrides for Bridge */
#define CONTEXT_SIZES CONTEXT "SIZES"	/* those in that file, if the command states nothing */
#define CONTEXT_SCRIPT CONTEXT "SCRIPT" /* these four are those of struct python */
#define CONTEXT_PYTHONPATH CONTEXT "PYTHONPATH"
#define CONTEXT_PYTHON CONTEXT "PYTHON"
#define CONTEXT_PATCHED CONTEXT "PATCHED"
#define CONTEXT_STEP CONTEXT "STEP" /* tells one srun from another */
#define CONTEXT_NODES CONTEXT "NODES"
#define CONTEXT_TASKS CONTEXT "TASKS"	    /* unset if only Slurm could tell */
#define CONTEXT_LAST CONTEXT "LAST"	    /* this is the step's last task, and not its first */
#define CONTEXT_OWN_PLAN CONTEXT "OWN_PLAN" /* the step has --moe options of its own */
#define CONTEXT_BINDER CONTEXT "BINDER"
#define CONTEXT_SPAWNER CONTEXT "SPAWNER" /* something else decides how many ranks start */
#define CONTEXT_SPAWNED_RANKS CONTEXT "SPAWNED_RANKS" /* that many in all, or 0 if unknown */
#define CONTEXT_SPAWNED_NODES CONTEXT "SPAWNED_NODES"
#define CONTEXT_NNODES CONTEXT "NNODES" /* this and the rest are torchrun's */
#define CONTEXT_NPROC CONTEXT "NPROC"
#define CONTEXT_NODE_RANK CONTEXT "NODE_RANK" /* unset unless the rendezvous is static */
#define CONTEXT_MASTER CONTEXT "MASTER"

/* Set if ms-swift starts torchrun. It names whichever of the two sizes has its default. */
#define CONTEXT_SWIFT CONTEXT "SWIFT"

/* Follows a value of torchrun's that the script does not give, and that a site's wrapper may. */
#define BY_DEFAULT " by default"

#endif
