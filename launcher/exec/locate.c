#include "launcher/exec/locate.h"

#include "core/base/number.h"
#include "core/base/text.h"

const char *query_node_address(const struct query *query, const char *node, struct error *error)
{
	const char *record = QUERY(query, error, "scontrol", "--all", "show", "node", node);
	const char *address = query_field(query->arena, record, "NodeAddr");

	if (record && !address)
		error_format(error, "scontrol shows no NodeAddr for %s", node);
	return address;
}

/* sattach prints a line like "Node 0 (n1), 4 task(s): 0 1 2 3" for each node. */
const long *query_step_layout(const struct query *query, const char *step, long tasks,
			      struct words *nodes, struct error *error)
{
	struct arena *arena = query->arena;
	const char *output = QUERY(query, error, "sattach", "--layout", step);
	struct words lines = words_split(arena, output, "\n");
	long *node_of_task = arena_alloc(arena, (size_t)tasks, sizeof(long));
	long placed = 0;

	for (size_t i = 0; i < lines.count; i++) {
		struct words words = words_split(arena, lines.items[i], " \t(),:");
		const size_t first_task = 6;

		if (words.count < first_task || !text_equal(words.items[0], "Node"))
			continue;
		for (size_t j = first_task; j < words.count; j++) {
			long task = number_or(words.items[j], 0, tasks - 1, -1);

			placed += task >= 0;
			if (task >= 0)
				node_of_task[task] = (long)nodes->count;
		}
		words_add(arena, nodes, words.items[2]);
	}
	if (placed && placed == tasks)
		return node_of_task;
	if (output)
		error_format(error, "sattach --layout %s does not list %ld tasks", step, tasks);
	return NULL;
}
