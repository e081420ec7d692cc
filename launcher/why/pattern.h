/*
 * Finds which of some hundred patterns a line has, at little more than the cost of reading it.
 *
 * A pattern is plain text that may stand anywhere in the line, except for these:
 *   *        any text
 *   {n}      a number, after any spaces; so are {rank} and {gpu}
 *   {node}   a host's name
 *   {rest}   the rest of the line
 *   ||       between alternatives, of which the first that matches counts
 * Plain text follows each *, and each alternative has ANCHOR_BYTES of it in a row.
 */
#ifndef SMOE_WHY_PATTERN_H
#define SMOE_WHY_PATTERN_H

#include "core/base/arena.h"
#include "launcher/why/lines.h"

#define ANCHOR_BYTES 7
#define MAX_MATCH_NUMBERS 4
#define MAX_MATCHES 8
#define NODE_BYTES 128
#define UNKNOWN (-1)

struct match {
	size_t pattern;
	const char *start; /* in the line */
	const char *rest;
	long numbers[MAX_MATCH_NUMBERS]; /* each {n}; UNKNOWN beyond the last */
	long rank;			 /* UNKNOWN if the pattern has none */
	long gpu;
	char node[NODE_BYTES]; /* empty if the pattern has none */
};

struct matcher *matcher_make(struct arena *arena, const char *const *patterns, size_t count);

/* Fills in up to MAX_MATCHES, the earliest patterns first, and returns how many. */
size_t matcher_find(const struct matcher *matcher, const struct log_line *line,
		    struct match *matches);

/* Whether the text is a pattern as described above. */
bool pattern_is_valid(const char *pattern);

/* Copies the host's name at `*at` into `node`, and moves past it. False if there is none. */
bool node_scan(const char **at, char node[NODE_BYTES]);

#endif
