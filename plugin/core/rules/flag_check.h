/* One check of a list of arguments, as the files behind flag_rules.h share it. */
#ifndef SMOE_FLAG_CHECK_H
#define SMOE_FLAG_CHECK_H

#include "core/rules/condition.h"
#include "core/rules/flag_rules.h"

/* A fault, before the releases that it holds in decide how grave it is. */
struct hit {
	enum rule_id rule;
	unsigned releases;   /* in which it holds, or may */
	unsigned certain;    /* those of them that are sure to refuse the command */
	bool names_releases; /* its message says so itself */
	const char *message;
	struct words flags;
	const char *variable;
};

struct flag_check {
	const struct trainer_start *start;
	struct situation situation;
	unsigned releases; /* the stated one, or all */
	unsigned lacking;  /* those that lack one of the flags or choices, which others have */
	bool whole;
	struct words own; /* a plan's `args` */
	struct hit *hits;
	size_t hit_count;
};

/* flag_knowledge.c: parses the words, and settles how sure each absence is. */
struct flag_check flag_check_open(struct arena *arena, const struct trainer_start *start);

/* flag_syntax.c: what Megatron-LM's parser would refuse. */
void flag_check_syntax(struct flag_check *check);

/* flag_report.c: joins it to a hit that says the same of other releases, if there is one. */
void flag_check_add(struct flag_check *check, struct hit hit);

void flag_check_close(const struct flag_check *check, struct findings *findings);

/* "0.16, 0.17 and 0.20", or "0.17 to 0.20". */
const char *releases_in_words(struct arena *arena, unsigned releases);

#endif
