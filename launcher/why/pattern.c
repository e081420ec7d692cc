/*
 * Each alternative is known by the first ANCHOR_BYTES of its longest plain text. Wherever those lie
 * in a line, four of them start at a multiple of four. So one look-up for every four bytes finds
 * the few alternatives that are worth trying.
 */
#include "launcher/why/pattern.h"

#include <ctype.h>
#include <string.h>

#include "core/base/limits.h"
#include "core/base/number.h"
#include "core/base/text.h"

#define GRAM_BYTES 4
#define HASH_BITS 15
#define MAX_PIECES 12
#define MAX_CANDIDATES 32

/* What follows a piece's plain text. */
enum gap {
	GAP_ANY,
	GAP_NUMBER,
	GAP_RANK,
	GAP_GPU,
	GAP_NODE,
	GAP_REST,
	GAP_END
};

static const char *const gap_names[GAP_END] = { "*", "{n}", "{rank}", "{gpu}", "{node}", "{rest}" };

struct piece {
	const char *text;
	size_t length;
	enum gap gap;
};

struct alternative {
	size_t pattern;
	size_t order; /* among all alternatives */
	struct piece pieces[MAX_PIECES];
	const struct piece *anchor;
};

struct gram {
	uint32_t bytes;
	uint16_t next; /* with the same hash; 0 for none */
	uint16_t offset;
	const struct alternative *alternative;
};

struct matcher {
	uint16_t first[1 << HASH_BITS];
	struct gram *grams; /* the first is unused */
	size_t gram_count;
};

static uint32_t gram_at(const char *text)
{
	uint32_t bytes = 0;

	memcpy(&bytes, text, sizeof(bytes));
	return bytes;
}

static uint32_t hash_of(uint32_t bytes)
{
	return (bytes * 2654435761U) >> (32 - HASH_BITS);
}

/* Reads the alternative at `*at`, and moves past it. NULL if it is malformed. */
static struct alternative *parse(struct arena *arena, const char **at)
{
	struct alternative *alternative = arena_alloc(arena, 1, sizeof(*alternative));
	const char *bars = strstr(*at, "||");
	const char *text = arena_strndup(arena, *at, bars ? (size_t)(bars - *at) : strlen(*at));
	enum gap gap = GAP_ANY;

	*at = bars ? bars + 2 : NULL;
	alternative->anchor = alternative->pieces;
	for (struct piece *piece = alternative->pieces; gap != GAP_END; piece++) {
		size_t length = strcspn(text, "*{");

		if (piece == alternative->pieces + MAX_PIECES || (gap == GAP_ANY && !length))
			return NULL;
		for (gap = 0; gap < GAP_END && !text_after(text + length, gap_names[gap]);)
			gap++;
		*piece = (struct piece){ arena_strndup(arena, text, length), length, gap };
		if (length > alternative->anchor->length)
			alternative->anchor = piece;
		text += length;
		if (gap != GAP_END)
			text += strlen(gap_names[gap]);
	}
	if (*text || alternative->anchor->length < ANCHOR_BYTES)
		return NULL;
	return alternative;
}

bool pattern_is_valid(const char *pattern)
{
	struct arena scratch = { 0 };
	bool valid = true;

	while (pattern && valid)
		valid = parse(&scratch, &pattern) != NULL;
	arena_release(&scratch);
	return valid;
}

static void add_grams(struct arena *arena, struct matcher *matcher,
		      const struct alternative *alternative)
{
	for (uint16_t offset = 0; offset < GRAM_BYTES; offset++) {
		uint32_t bytes = gram_at(alternative->anchor->text + offset);
		uint16_t *first = &matcher->first[hash_of(bytes)];

		APPEND(arena, matcher->grams, matcher->gram_count,
		       (struct gram){ bytes, *first, offset, alternative });
		*first = (uint16_t)(matcher->gram_count - 1);
	}
}

struct matcher *matcher_make(struct arena *arena, const char *const *patterns, size_t count)
{
	struct matcher *matcher = arena_alloc(arena, 1, sizeof(*matcher));

	APPEND(arena, matcher->grams, matcher->gram_count, (struct gram){ 0 });
	for (size_t i = 0; i < count; i++) {
		for (const char *at = patterns[i]; at;) {
			struct alternative *alternative = parse(arena, &at);

			if (!alternative)
				continue;
			alternative->pattern = i;
			alternative->order = matcher->gram_count;
			add_grams(arena, matcher, alternative);
		}
	}
	return matcher;
}

bool node_scan(const char **at, char node[NODE_BYTES])
{
	size_t length = 0;

	while (isalnum((unsigned char)(*at)[length]) ||
	       ((*at)[length] && strchr("._-", (*at)[length])))
		length++;
	if (!length || length >= NODE_BYTES)
		return false;
	memcpy(node, *at, length);
	node[length] = '\0';
	*at += length;
	return true;
}

static bool scan_number(const char **at, long *number)
{
	while (**at == ' ')
		(*at)++;
	if (!isdigit((unsigned char)**at))
		return false;
	*number = number_scan(at, LIMIT_TOKENS * LIMIT_SIZE);
	return true;
}

static bool scan_gap(enum gap gap, const char **at, struct match *match, size_t *numbers)
{
	switch (gap) {
	case GAP_NUMBER:
		return *numbers < MAX_MATCH_NUMBERS &&
		       scan_number(at, &match->numbers[(*numbers)++]);
	case GAP_RANK:
		return scan_number(at, &match->rank);
	case GAP_GPU:
		return scan_number(at, &match->gpu);
	case GAP_NODE:
		return node_scan(at, match->node);
	case GAP_REST:
		match->rest = *at;
		return true;
	default:
		return true;
	}
}

/* Matches the pieces up to the next * right at `*at`, and returns the last of them, or NULL. */
static const struct piece *match_here(const struct piece *piece, const char **at,
				      struct match *match, size_t *numbers)
{
	for (;; piece++) {
		if (strncmp(*at, piece->text, piece->length) != 0)
			return NULL;
		*at += piece->length;
		if (!scan_gap(piece->gap, at, match, numbers))
			return NULL;
		if (piece->gap == GAP_ANY || piece->gap == GAP_END)
			return piece;
	}
}

struct candidate {
	const struct alternative *alternative;
	const char *anchor; /* its first place in the line */
};

static bool matches_line(const struct candidate *candidate, const char *text, struct match *match)
{
	const struct alternative *alternative = candidate->alternative;
	const struct piece *piece = alternative->pieces;
	size_t numbers = 0;

	match->rank = match->gpu = UNKNOWN;
	match->node[0] = '\0';
	match->rest = "";
	if (piece == alternative->anchor)
		text = candidate->anchor;
	/* On so short a text, this is quicker than strstr(). */
	while ((text = strchr(text, *piece->text))) {
		const char *at = text;
		size_t counted = numbers;
		const struct piece *last = match_here(piece, &at, match, &counted);

		if (!last) {
			text++;
			continue;
		}
		if (piece == alternative->pieces)
			match->start = text;
		numbers = counted;
		if (last->gap == GAP_END)
			break;
		piece = last + 1;
		text = at;
	}
	for (; numbers < MAX_MATCH_NUMBERS; numbers++)
		match->numbers[numbers] = UNKNOWN;
	match->pattern = alternative->pattern;
	return text != NULL;
}

struct candidates {
	struct candidate items[MAX_CANDIDATES]; /* in their order */
	size_t count;
};

static void add_candidate(struct candidates *candidates, struct candidate candidate)
{
	struct candidate *items = candidates->items;
	size_t place = candidates->count;

	for (size_t i = 0; i < candidates->count; i++)
		if (items[i].alternative == candidate.alternative)
			return;
	if (place == MAX_CANDIDATES)
		return;
	for (; place && items[place - 1].alternative->order > candidate.alternative->order; place--)
		items[place] = items[place - 1];
	items[place] = candidate;
	candidates->count++;
}

static bool has_anchor(const struct log_line *line, size_t at, const struct gram *gram)
{
	const struct piece *anchor = gram->alternative->anchor;

	if (at < gram->offset || at - gram->offset + anchor->length > line->length)
		return false;
	const char *start = line->text + at - gram->offset;

	return start[anchor->length - 1] == anchor->text[anchor->length - 1] &&
	       memcmp(start, anchor->text, anchor->length) == 0;
}

size_t matcher_find(const struct matcher *matcher, const struct log_line *line,
		    struct match *matches)
{
	struct candidates candidates;
	size_t count = 0;

	candidates.count = 0;
	for (size_t at = 0; at + GRAM_BYTES <= line->length; at += GRAM_BYTES) {
		uint32_t bytes = gram_at(line->text + at);

		for (size_t i = matcher->first[hash_of(bytes)]; i; i = matcher->grams[i].next) {
			const struct gram *gram = &matcher->grams[i];

			if (gram->bytes == bytes && has_anchor(line, at, gram))
				add_candidate(&candidates,
					      (struct candidate){ gram->alternative,
								  line->text + at - gram->offset });
		}
	}
	for (size_t i = 0; i < candidates.count && count < MAX_MATCHES; i++) {
		if (count && matches[count - 1].pattern == candidates.items[i].alternative->pattern)
			continue;
		count += matches_line(&candidates.items[i], line->text, &matches[count]);
	}
	return count;
}
