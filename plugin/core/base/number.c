#include "core/base/number.h"

#include <ctype.h>
#include <limits.h>

#include "core/base/text.h"
#include "core/base/words.h"

long number_scan(const char **cursor, long max)
{
	long number = 0;

	for (; isdigit((unsigned char)**cursor); (*cursor)++)
		number = number_min(number * 10 + (**cursor - '0'), max + 1);
	return number;
}

bool number_parse(const char *text, long min, long max, long *number, struct error *error)
{
	const char *digits = text + (*text == '-');
	const char *end = digits;
	long value = number_scan(&end, max);

	if (end == digits || *end)
		return error_set(error, "'%.40s' is not a whole number; write digits only", text);
	if (digits != text || value < min)
		return error_set(error, "%.40s is too small; the least is %ld", text, min);
	if (digits[0] == '0' && digits[1])
		return error_set(error,
				 "'%.40s' has a leading zero, which some programs read as octal; "
				 "leave it out",
				 text);
	if (value > max)
		return error_set(error, "%.40s is too large; the limit is %ld", text, max);
	*number = value;
	return true;
}

long number_or(const char *text, long min, long max, long fallback)
{
	const char *end = text;

	if (!text)
		return fallback;
	long value = number_scan(&end, max);
	if (end == text || *end || value < min || value > max)
		return fallback;
	return value;
}

bool switch_parse(const char *text, bool *on, struct error *error)
{
	static const char *const spellings[] = {
		"no", "yes", "false", "true", "off", "on", "0", "1"
	};
	unsigned at = text_index(spellings, COUNT_OF(spellings), text);

	*on = at % 2;
	return at < COUNT_OF(spellings) ||
	       error_set(error, "'%.40s' is not a switch; write yes or no", text);
}

long number_gcd(long a, long b)
{
	while (b) {
		long rest = a % b;
		a = b;
		b = rest;
	}
	return a;
}

long number_lcm(long a, long b)
{
	long multiple = 0;

	if (__builtin_mul_overflow(a / number_max(number_gcd(a, b), 1), b, &multiple))
		return LONG_MAX;
	return multiple;
}

void numbers_add(struct arena *arena, struct numbers *numbers, long number)
{
	APPEND(arena, numbers->items, numbers->count, number);
}

struct numbers number_divisors(struct arena *arena, long number)
{
	struct numbers divisors = { 0 };

	for (long divisor = 1; divisor <= number / divisor; divisor++)
		if (number % divisor == 0)
			numbers_add(arena, &divisors, divisor);
	for (size_t i = divisors.count; i-- > 0;)
		if (divisors.items[i] != number / divisors.items[i])
			numbers_add(arena, &divisors, number / divisors.items[i]);
	return divisors;
}

const char *numbers_alternatives(struct arena *arena, const struct numbers *numbers)
{
	struct words words = { 0 };

	for (size_t i = 0; i < numbers->count; i++)
		words_add(arena, &words, text_format(arena, "%ld", numbers->items[i]));
	return words_alternatives(arena, &words);
}
