#include "core/flags/release.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

#include "core/base/number.h"
#include "core/base/text.h"

static const char *const names[] = { RELEASE_NAMES };

_Static_assert(COUNT_OF(names) == NEWEST_MINOR - OLDEST_MINOR + 1, "each release has a name");

unsigned release_find(const char *name)
{
	static const char *const prefixes[] = { "core_v0.", "core_r0.", "v0.", "0." };
	const char *at = NULL;

	for (size_t i = 0; name && !at && i < COUNT_OF(prefixes); i++)
		if (strncasecmp(name, prefixes[i], strlen(prefixes[i])) == 0)
			at = name + strlen(prefixes[i]);
	if (!at || *at == '0')
		return 0;
	const char *digits = at;
	long minor = number_scan(&at, NEWEST_MINOR);

	/* A program that takes 0.20 for a number writes it back as 0.2. */
	if (at == digits + 1 && !*at)
		minor *= 10;
	if (*at && (*at != '.' || !isdigit((unsigned char)at[1])))
		return 0;
	if (minor < OLDEST_MINOR || minor > NEWEST_MINOR)
		return 0;
	return RELEASE(minor);
}

const char *bridge_release_name(unsigned release)
{
	static const char *const bridge_names[] = { BRIDGE_NAMES };

	return bridge_names[__builtin_ctz(release / OLDEST_BRIDGE)];
}

unsigned bridge_release_find(const char *name)
{
	for (unsigned release = OLDEST_BRIDGE; name && release <= NEWEST_BRIDGE; release *= 2) {
		const char *rest = text_after(name + (*name == 'v'), bridge_release_name(release));

		if (rest && (!*rest || (*rest == '.' && isdigit((unsigned char)rest[1]))))
			return release;
	}
	return 0;
}

const char *releases_text(struct arena *arena, unsigned releases)
{
	unsigned first = 0;
	unsigned last = COUNT_OF(names) - 1;

	while (first < last && !(releases & 1U << first))
		first++;
	while (last > first && !(releases & 1U << last))
		last--;
	if (first == last)
		return names[first];
	return text_format(arena, "%s %s %s", names[first], last == first + 1 ? "and" : "to",
			   names[last]);
}
