/*
 * Every object the engine makes belongs to an arena and dies with it, so a caller has one
 * cleanup: arena_release(). A zeroed struct arena is empty and ready.
 *
 * Allocation never returns NULL. Every input is capped (limits.h), so running out of memory is
 * the machine's fault, and like Slurm's own allocator we abort.
 */
#ifndef SMOE_ARENA_H
#define SMOE_ARENA_H

#include <stddef.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define PRINTF_LIKE(string, first) __attribute__((format(printf, string, first)))

struct arena {
	struct arena_block *blocks;
};

/* Zeroed room for `count` items. */
void *arena_alloc(struct arena *arena, size_t count, size_t size) __attribute__((returns_nonnull));

/* Returns an array holding `items` with room for one more. `items` must come from here. */
void *arena_grow(struct arena *arena, void *items, size_t count, size_t size)
	__attribute__((returns_nonnull));

char *arena_strdup(struct arena *arena, const char *string) __attribute__((returns_nonnull));
char *arena_strndup(struct arena *arena, const char *string, size_t length)
	__attribute__((returns_nonnull));

void arena_release(struct arena *arena);

#endif
