/* Flags with their values, in a list that can be edited. A zeroed list is empty. */
#ifndef SMOE_FLAG_LIST_H
#define SMOE_FLAG_LIST_H

#include "core/flags/arguments.h"

struct flag_list {
	struct argument *items;
	size_t count;
};

/* A word that no flag takes stays with the flag before it, unless that one has an =VALUE. */
struct flag_list flag_list_of(struct arena *arena, const struct words *words);

struct words flag_list_words(struct arena *arena, const struct flag_list *list);

/* The last that is the same flag as `argument`, under any of its names; or NULL. */
const struct argument *flag_list_find(const struct flag_list *list,
				      const struct argument *argument);

/* The same for a flag of Megatron-LM's. */
const struct argument *flag_list_get(const struct flag_list *list, enum flag_id id);

void flag_list_add_all(struct arena *arena, struct flag_list *list, const struct flag_list *more);

void flag_list_remove(struct flag_list *list, const struct argument *argument);

/* Whether this is `--flag=`, which stands for taking the flag out. */
static inline bool argument_drops(const struct argument *argument)
{
	return argument->attached && !*argument->values.items[0];
}

struct argument argument_dropping(struct arena *arena, enum flag_id id);

/* Removes the flag, and adds it again at the end unless the argument drops it. */
void flag_list_put(struct arena *arena, struct flag_list *list, const struct argument *argument);

/* The same for each of `more`, where --bf16 or --fp16 alone also takes the place of the other. */
void flag_list_put_all(struct arena *arena, struct flag_list *list, const struct flag_list *more);

/* Whether the list has the same flag with the same values. */
bool flag_list_says(const struct flag_list *list, const struct argument *argument);

#endif
