/* What the names in a condition stand for: flags, fields, variables and the plan's numbers. */
#ifndef SMOE_OPERAND_H
#define SMOE_OPERAND_H

#include "core/rules/condition.h"

struct operand {
	enum confidence confidence; /* in its values, or in its having none */
	const char *doubt;	    /* why that is not certain; only while explaining */
	bool given;		    /* on the command line, or in the environment */
	const char *const *values;  /* the given ones, or else the default */
	size_t count;
	bool is_field;	/* of Megatron-Bridge */
	bool is_number; /* of the plan; it has `number` and no values */
	long number;
	enum flag_id id; /* FLAG_COUNT for all but a flag */
	const struct argument *argument;
};

struct operand operand_find(struct evaluation *evaluation, const char *name);

/* For asking only whether it is given: a flag stays so whatever its value, or follows it. */
void operand_ignore_values(struct evaluation *evaluation, struct operand *operand);

/* False if it has a value that is no number. Without a value the result is NAN. */
bool operand_number(const struct operand *operand, double *number);

/* False if that cannot be told, as of a pattern that is a period and no list. */
bool operand_count(struct arena *arena, const struct operand *operand, double *count);

/* `only` is a list of the values worth showing, or NULL for all. */
struct clue operand_clue(struct arena *arena, const struct operand *operand, const char *name,
			 const char *only);

/* Whether Python's int() or float() takes the word. */
bool word_is_number(const char *word, enum flag_kind kind, double *number);

#endif
