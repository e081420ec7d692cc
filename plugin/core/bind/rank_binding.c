#include "core/bind/rank_binding.h"

#include <string.h>

#include "core/base/words.h"

void rank_binding_append(struct text *text, const struct rank_binding *binding)
{
	text_separate(text, ";");
	text_add(text, "%s/%s", idset_format(text->arena, &binding->cpus),
		 idset_format(text->arena, &binding->memory_nodes));
}

bool rank_binding_find(struct arena *arena, const char *text, long local_rank,
		       struct rank_binding *binding, struct error *error)
{
	struct words entries = words_split(arena, text, ";");

	*binding = (struct rank_binding){ 0 };
	if (local_rank < 0 || (size_t)local_rank >= entries.count)
		return error_set(error,
				 "LOCAL_RANK is %ld, but the step has %zu GPU%s on this node",
				 local_rank, entries.count, plural((long)entries.count));
	char *nodes = arena_strdup(arena, entries.items[local_rank]);
	const char *cpus = strsep(&nodes, "/");

	if (!nodes || (*cpus && !idset_parse(cpus, &binding->cpus, error)) ||
	    (*nodes && !idset_parse(nodes, &binding->memory_nodes, error)))
		return error_set(error, RANK_BINDING_VARIABLE " is damaged");
	return true;
}
