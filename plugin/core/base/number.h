/* Strict reading of numbers and switches, and the arithmetic of divisibility. */
#ifndef SMOE_NUMBER_H
#define SMOE_NUMBER_H

#include "core/base/error.h"

/* Plain decimal within [min, max]. "010", "4x" and "4.5" are errors that say why. */
bool number_parse(const char *text, long min, long max, long *number, struct error *error);

/* The same, for text that a program wrote: `fallback` if it is NULL or no such number. */
long number_or(const char *text, long min, long max, long fallback);

/* yes/no, true/false, on/off or 1/0, in any letter case. */
bool switch_parse(const char *text, bool *on, struct error *error);

/* Reads the digits at *cursor and moves past them. Saturates at `max` + 1. */
long number_scan(const char **cursor, long max);

long number_gcd(long a, long b);

/* Saturates at LONG_MAX. Both arguments are positive. */
long number_lcm(long a, long b);

static inline long number_min(long a, long b)
{
	return a < b ? a : b;
}

static inline long number_max(long a, long b)
{
	return a > b ? a : b;
}

/* How many times the larger is the smaller. */
static inline double number_ratio(long a, long b)
{
	return (double)number_max(a, b) / (double)number_max(number_min(a, b), 1);
}

/* False for a zero divisor, so that an unknown size divides nothing. */
static inline bool divides(long divisor, long number)
{
	return divisor != 0 && number % divisor == 0;
}

/* 0, for unknown, unless the division is exact. */
static inline long exact_quotient(long number, long divisor)
{
	if (!divides(divisor, number))
		return 0;
	return number / divisor;
}

/* Rounded up; 0, for unknown, if the divisor is. */
static inline long quotient_up(long number, long divisor)
{
	if (!divisor)
		return 0;
	return (number + divisor - 1) / divisor;
}

/* The first that is known. */
static inline long first_of(long a, long b)
{
	return a ? a : b;
}

struct numbers {
	long *items;
	size_t count;
};

void numbers_add(struct arena *arena, struct numbers *numbers, long number);

/* The divisors of a positive number, ascending. */
struct numbers number_divisors(struct arena *arena, long number);

/* "4, 8 or 16". */
const char *numbers_alternatives(struct arena *arena, const struct numbers *numbers);

#endif
