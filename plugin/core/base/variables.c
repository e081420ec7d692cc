#include "core/base/variables.h"

#include <ctype.h>
#include <string.h>

#include "core/base/limits.h"
#include "core/base/text.h"

#define MAX_NAME_BYTES 200 /* Slurm drops names of 256 bytes and more in silence */

struct variable *variables_find(const struct variables *variables, const char *name)
{
	for (size_t i = 0; i < variables->count; i++)
		if (strcmp(variables->items[i].name, name) == 0)
			return &variables->items[i];
	return NULL;
}

const char *variables_value(const struct variables *variables, const char *name)
{
	const struct variable *variable = variables_find(variables, name);

	if (!variable)
		return NULL;
	return variable->value;
}

void variables_put(struct arena *arena, struct variables *variables, struct variable variable)
{
	struct variable *slot = variables_find(variables, variable.name);

	if (slot)
		*slot = variable;
	else
		APPEND(arena, variables->items, variables->count, variable);
}

void variables_set(struct arena *arena, struct variables *variables, const char *name,
		   const char *value)
{
	variables_put(arena, variables, (struct variable){ name, value, NULL });
}

void variables_set_number(struct arena *arena, struct variables *variables, const char *name,
			  long number)
{
	variables_set(arena, variables, name, text_format(arena, "%ld", number));
}

void variables_remove(struct variables *variables, const char *name)
{
	struct variable *slot = variables_find(variables, name);

	if (slot)
		memmove(slot, slot + 1,
			(size_t)(variables->items + --variables->count - slot) * sizeof(*slot));
}

struct variables variables_copy(struct arena *arena, const struct variables *variables)
{
	struct variables copy = { 0 };

	for (size_t i = 0; i < variables->count; i++)
		APPEND(arena, copy.items, copy.count, variables->items[i]);
	return copy;
}

bool variable_name_is_valid(const char *name)
{
	size_t length = 0;

	while (isalnum((unsigned char)name[length]) || name[length] == '_')
		length++;
	return length && length <= MAX_NAME_BYTES && !name[length] &&
	       !isdigit((unsigned char)*name);
}

static bool is_reserved(const char *name)
{
	static const char *const per_rank[] = { "RANK",	     "WORLD_SIZE",	     "LOCAL_RANK",
						"NODE_RANK", "CUDA_VISIBLE_DEVICES", NULL };

	return text_after(name, "SLURM_") || text_after(name, "_SLURM_") ||
	       text_after(name, "SMOE_") || is_one_of(name, per_rank);
}

bool variables_accept(struct arena *arena, struct variables *variables, struct variable variable,
		      struct error *error)
{
	if (!variable_name_is_valid(variable.name))
		return error_set(error, "not a variable name; use letters, digits and _");
	if (is_reserved(variable.name))
		return error_set(error,
				 "smoe or Slurm sets this variable for each task; remove it");
	if (variable.value && strlen(variable.value) > LIMIT_VALUE_BYTES)
		return error_set(error, "the value is over the limit of %d bytes",
				 LIMIT_VALUE_BYTES);
	if (variables->count >= LIMIT_VARIABLES && !variables_find(variables, variable.name))
		return error_set(error, "over the limit of %d variables", LIMIT_VARIABLES);
	variables_put(arena, variables, variable);
	return true;
}

bool variables_read(struct arena *arena, const struct entry *entry, struct variables *variables,
		    struct error *error)
{
	if (!entry_is_map(entry, error))
		return false;
	for (size_t i = 0; i < entry->value->count; i++) {
		const struct entry *item = &entry->value->entries[i];
		struct variable variable = { .name = item->key->text,
					     .location = node_location(arena, item->key) };

		/* {NCCL_ALGO: Ring,Tree} would set Ring, and drop a variable named Tree. */
		if (entry->value->braced && node_is_null(item->value) && !*item->value->text)
			return entry_error(
				item, error,
				"has no value; write null to drop a variable, and inside "
				"{...} quote a value that holds a comma");
		if (!node_is_null(item->value) && !entry_text(item, &variable.value, error))
			return false;
		if (!variables_accept(arena, variables, variable, error))
			return entry_error(item, error, "%s", error->message);
	}
	return true;
}

const char *environ_get(const char *const *environment, const char *name)
{
	size_t length = strlen(name);

	for (; environment && *environment; environment++)
		if (strncmp(*environment, name, length) == 0 && (*environment)[length] == '=')
			return *environment + length + 1;
	return NULL;
}
