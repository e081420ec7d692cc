#include "launcher/why/out_of_memory.h"

#include <regex.h>
#include <stdlib.h>

#include "core/memory/bytes.h"

#define SIZE "([0-9]{1,6}\\.?[0-9]{0,6}) ([KMG]iB|bytes)"
#define LARGE_PART 0.1

/* `pattern` has one SIZE, and no group before it. */
static double size_in(const char *message, const char *pattern)
{
	regex_t regex;
	regmatch_t parts[3];
	double bytes = 0;

	if (regcomp(&regex, pattern, REG_EXTENDED) != 0)
		return 0;
	if (regexec(&regex, message, 3, parts, 0) == 0) {
		char unit = message[parts[2].rm_so];

		bytes = strtod(message + parts[1].rm_so, NULL);
		if (unit == 'K')
			bytes *= 1024;
		else if (unit == 'M')
			bytes *= MIB;
		else if (unit == 'G')
			bytes *= GIB;
	}
	regfree(&regex);
	return bytes;
}

/* The second wording of each is that of PyTorch before 2.1. */
struct out_of_memory out_of_memory_read(const char *message)
{
	return (struct out_of_memory){
		.asked = size_in(message, "Tried to allocate " SIZE),
		.allocated = size_in(message, SIZE " (is allocated by PyTorch|already allocated)"),
		.unused = size_in(message, SIZE " is reserved by PyTorch but unallocated"),
		.in_use = size_in(message, "this process has " SIZE),
		.free = size_in(message, SIZE " (is )?free"),
		.capacity = larger(size_in(message, "total capaci?ty of " SIZE),
				   size_in(message, SIZE " total capacity"))
	};
}

double out_of_memory_of_others(const struct out_of_memory *figures)
{
	double others = figures->capacity - figures->free - figures->in_use;

	if (figures->in_use <= 0 || others < LARGE_PART * figures->capacity)
		return 0;
	return others;
}
