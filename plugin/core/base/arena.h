/*
 * Every object the engine makes belongs to an arena and dies with it, so a caller has one
 * cleanup: arena_release(). A zeroed struct arena is empty and ready.
 *
 * Allocation never returns NULL. Every input is capped (limits.h), so running out of memory is
 * the machine's fault. arena_exhausted() is called then.
 */
#ifndef SMOE_ARENA_H
#define SMOE_ARENA_H

#include <stddef.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define PRINTF_LIKE(string, first) __attribute__((format(printf, string, first)))

struct arena {
	struct arena_block *blocks;
};

/* Aborts, as Slurm's own allocator does, unless the program defines this function itself. */
_Noreturn void arena_exhausted(void);

/* Zeroed room for `count` items. */
void *arena_alloc(struct arena *arena, size_t count, size_t size) __attribute__((returns_nonnull));

/* Returns an array holding `items` with room for one more. `items` must come from here. */
void *arena_grow(struct arena *arena, void *items, size_t count, size_t size)
	__attribute__((returns_nonnull));

/* Adds an item to the end of such an array, and counts it. */
#define APPEND(arena, items, count, ...) \
	((items) = arena_grow(arena, items, count, sizeof(*(items))), \
	 (items)[(count)++] = __VA_ARGS__)

char *arena_strdup(struct arena *arena, const char *string) __attribute__((returns_nonnull));
char *arena_strndup(struct arena *arena, const char *string, size_t length)
	__attribute__((returns_nonnull));

void arena_release(struct arena *arena);

#endif
