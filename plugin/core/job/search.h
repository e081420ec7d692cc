/*
 * The one search for a layout that passes. Fixes, `smoe fit` and `smoe shrink` differ only in where
 * they start it, which knobs they allow, and which of its results they prefer.
 *
 * Any solution must turn a knob of the first rule that fails. So the search tries each such edit
 * and goes on from the next failing rule: first with one edit, then with two, and so on. That needs
 * only the quick rules about a plan. What survives is then confirmed by the whole verdict.
 */
#ifndef SMOE_SEARCH_H
#define SMOE_SEARCH_H

#include "core/job/verdict.h"

#define MAX_EDITS 6

/* The job with this world size and these overrides. */
struct candidate {
	long gpus;
	struct words pairs; /* KEY=VALUE; may be empty */
	unsigned knobs;
	double distance; /* the product of its edits' */
};

struct candidates {
	struct candidate *items;
	size_t count;
	bool deeper; /* more edits might find more */
};

struct search {
	const struct job *job;
	const struct verdict *verdict; /* of the job before any change */
	unsigned knobs;		       /* that may be turned */
	bool keeps_options; /* none is turned off for a rule that another split might satisfy */
	long steps;	    /* left to spend; one edit of a typical model costs 1 */
	unsigned knobs_met; /* collects those of every rule that failed */
	/* These may be NULL. The first adds a rule of the caller's own, for plans that pass ours.
	 */
	const struct rule *(*objects)(const struct search *search, const struct plan *plan);
	/* Whether to take a finding's cure; by default, if it is an error. */
	bool (*cures)(const struct search *search, const struct finding *finding);
	const void *context;
};

/* What passes the plan's rules after exactly this many edits of `start`, smallest change first. */
struct candidates search_explore(struct arena *arena, struct search *search,
				 const struct recipe *start, long gpus, size_t edits);

/* Runs every check, and adds the overrides that they suggest. True if the candidate passes. */
bool search_confirm(struct arena *arena, struct search *search, struct candidate *candidate,
		    struct verdict *verdict);

/* The same without the rules about flags, which take most of the time. */
bool search_screen(struct arena *arena, struct search *search, struct candidate *candidate,
		   struct verdict *verdict);

/* Both steps, for the smallest change of `start` that passes. False if there is none. */
bool search_nearest(struct arena *arena, struct search *search, const struct recipe *start,
		    long gpus, struct candidate *found, struct verdict *verdict);

/* For qsort(): by the kinds of knob turned, then by how far. */
int candidate_compare(const void *left, const void *right);

#endif
