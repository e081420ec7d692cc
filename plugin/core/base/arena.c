#include "core/base/arena.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

/* One block per object, so that sanitizers see each object's bounds. */
struct arena_block {
	struct arena_block *next;
	max_align_t data[];
};

__attribute__((weak)) void arena_exhausted(void)
{
	abort();
}

void *arena_alloc(struct arena *arena, size_t count, size_t size)
{
	if (size && count > (SIZE_MAX - sizeof(struct arena_block)) / size)
		arena_exhausted();
	struct arena_block *block = calloc(1, sizeof(*block) + count * size);
	if (!block)
		arena_exhausted();
	block->next = arena->blocks;
	arena->blocks = block;
	return block->data;
}

void *arena_grow(struct arena *arena, void *items, size_t count, size_t size)
{
	enum {
		FIRST_CAPACITY = 8
	};

	if (count == 0)
		return arena_alloc(arena, FIRST_CAPACITY, size);
	/* The capacity is the next power of two, so it need not be stored. */
	if (count < FIRST_CAPACITY || (count & (count - 1)) != 0)
		return items;
	return memcpy(arena_alloc(arena, 2 * count, size), items, count * size);
}

char *arena_strdup(struct arena *arena, const char *string)
{
	return arena_strndup(arena, string, SIZE_MAX);
}

char *arena_strndup(struct arena *arena, const char *string, size_t length)
{
	if (length == SIZE_MAX)
		length = strlen(string);
	else
		length = strnlen(string, length);
	return memcpy(arena_alloc(arena, length + 1, 1), string, length);
}

void arena_release(struct arena *arena)
{
	while (arena->blocks) {
		struct arena_block *next = arena->blocks->next;
		free(arena->blocks);
		arena->blocks = next;
	}
}
