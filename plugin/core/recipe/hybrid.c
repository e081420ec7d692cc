#include "core/recipe/hybrid.h"

#include <string.h>

#define SYMBOLS "MG*+D-E"

static void inspect(struct hybrid *hybrid, const char *part, const char *allowed)
{
	if (!hybrid->stray)
		hybrid->stray = part[strspn(part, allowed)];
	hybrid->mixed_attention |= strchr(part, '*') && strpbrk(part, "+D");
}

const struct hybrid *hybrid_parse(struct arena *arena, const char *pattern)
{
	struct hybrid *hybrid = arena_alloc(arena, 1, sizeof(*hybrid));
	char *rest = arena_strdup(arena, pattern);

	hybrid->main = strsep(&rest, "/");
	hybrid->mtp = "";
	hybrid->segments = 1;
	inspect(hybrid, hybrid->main, SYMBOLS "|");
	hybrid->main_has_stray = hybrid->stray;
	for (const char *at = hybrid->main; *at; at++) {
		hybrid->segments += *at == '|';
		hybrid->layers += *at != '|';
	}
	for (long depth = 0; rest; depth++) {
		const char *part = strsep(&rest, "/");

		if (depth == 0)
			hybrid->mtp = part;
		hybrid->unequal_mtp |= strcmp(part, hybrid->mtp) != 0;
		hybrid->mtp_depths += *part != '\0';
		inspect(hybrid, part, SYMBOLS);
	}
	return hybrid;
}

bool hybrid_has(const struct hybrid *hybrid, char symbol)
{
	return strchr(hybrid->main, symbol) || strchr(hybrid->mtp, symbol);
}
