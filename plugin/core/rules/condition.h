/*
 * The language of the rows about flags in rules.def, and whether one of its conditions holds.
 *
 *   --flag, $NAME        the flag is given, or the variable is set
 *   section.field        that field of Megatron-Bridge's is neither null, false nor empty
 *   _fact                the same for what smoe notes beside the fields
 *   X is a,b; X has a,b  a value of X, or else its default, is one of the words
 *   X within a,b         every value is
 *   X contains text
 *   X < Y                also <=, =, !=, >=, > and divides; false if a flag has no value
 *   X x Y, X / Y         the product, and the quotient rounded down
 *   count X              of a flag's values, a list's entries or a hybrid pattern's symbols
 *   no A, not A, A and B, A or B, (A)
 *   A unless B           A and not B, where a message leaves B out
 *
 * `scopes` is --cuda-graph-modules or else --cuda-graph-scope. Other words are the numbers in
 * operand.c or the terms in flag_terms.def.
 */
#ifndef SMOE_CONDITION_H
#define SMOE_CONDITION_H

#include "core/run/certainty.h"

/* The run that conditions are asked about. */
struct situation {
	struct arena *arena;
	const struct run *run;
	unsigned char absent[FLAG_COUNT]; /* as run_absences() fills it */
};

/* One of the facts that made a condition come out as it did. */
struct clue {
	const char *phrase;   /* "--fp8-recipe delayed (the default)", "PP 4" or a missing flag */
	bool missing;	      /* the phrase names what is not there */
	const char *flag;     /* as it is written; NULL if no given flag is behind this */
	const char *variable; /* may be NULL */
	const char *doubt;    /* why it is not certain; may be NULL */
	const char *unlisted; /* a value that is not within a list; may be NULL */
	const char *choices;  /* that list */
};

struct evaluation {
	const struct situation *situation;
	unsigned release;
	bool varies;	   /* gets set if another release might answer differently */
	const char *doubt; /* gets the reason for the first value that is not certain */
	bool malformed;	   /* gets set by a word that the language lacks */
	bool explains;	   /* collect clues; without this nothing is formatted */
	bool thorough;	   /* read on where the answer is settled, to find what is malformed */
	struct clue *clues;
	size_t clue_count;
};

/* How sure it is that the condition is as `wanted`. An empty one is true. */
enum confidence condition_is(struct evaluation *evaluation, const char *condition, bool wanted);

/* For a message: with its terms spelled out. */
const char *condition_text(struct arena *arena, const char *condition);

#endif
