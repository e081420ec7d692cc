#include "job_submit/admin_comment.h"

#include "core/base/limits.h"
#include "core/base/number.h"
#include "core/base/text.h"
#include "core/recipe/overrides.h"
#include "core/recipe/redact.h"

#define MARK "smoe:"
#define WHOLE_NODES "whole_nodes"
#define LISTED "listed"
#define BOUNDED "bounded"
#define MAX_NODES "most_nodes="
#define EXPECTED_NODES "nodes="
#define TASKS "tasks="
#define TASKS_PER_NODE "tasks_per_node="
#define CPUS_PER_TASK "cpus_per_task="
#define GPUS_PER_TASK "gpus_per_task="
#define IMPLIED_GPUS "gpus="
#define LIST_BYTES 400

static void add_list(struct text *text, const char *name, const struct words *items)
{
	struct arena *arena = text->arena;
	struct text list = { .arena = arena };

	for (size_t i = 0; i < items->count && list.length <= LIST_BYTES; i++) {
		const char *item = items->items[i];

		/* Every user can read the comment, so it never holds a variable's value. */
		if (text_after(item, "env."))
			item = text_before_equals(arena, item);
		text_separate(&list, ",");
		text_add(&list, "%s", text_encode(arena, redact_override(arena, item)));
	}
	if (items->count)
		text_add(text, ";%s=%.*s%s", name, LIST_BYTES, list.data,
			 list.length > LIST_BYTES ? "..." : "");
}

static void add_count(struct text *text, const char *name, long count)
{
	if (count)
		text_add(text, ";%s%ld", name, count);
}

const char *admin_comment_write(struct arena *arena, const struct frozen *frozen,
				struct admin_comment comment)
{
	struct text text = { .arena = arena };

	if (frozen) {
		const struct recipe *recipe = frozen->recipe;

		text_add(&text, ";recipe=%.*s;origin=%s", LIST_BYTES,
			 text_encode(arena, recipe->name), origin_names[recipe->origin]);
		add_list(&text, "set", &recipe->overrides);
		add_list(&text, "skip", &recipe->skips);
		text_add(&text, ";digest=%s", frozen->digest);
	}
	if (comment.whole_nodes)
		text_add(&text, ";" WHOLE_NODES);
	if (comment.listed)
		text_add(&text, ";" LISTED);
	if (comment.bounded)
		text_add(&text, ";" BOUNDED);
	add_count(&text, EXPECTED_NODES, comment.expected_nodes);
	add_count(&text, TASKS, comment.tasks);
	add_count(&text, TASKS_PER_NODE, comment.tasks_per_node);
	add_count(&text, CPUS_PER_TASK, comment.cpus_per_task);
	add_count(&text, GPUS_PER_TASK, comment.gpus_per_task);
	add_count(&text, IMPLIED_GPUS, comment.implied_gpus);
	if (comment.reference)
		text_add(&text, ";warned;ref=%s", comment.reference);
	if (text.length || comment.node_bound > 1)
		add_count(&text, MAX_NODES, comment.node_bound);
	if (!text.length)
		return NULL;
	return text_format(arena, MARK "%s", text.data + 1);
}

static void raise_count(long *count, const char *field, const char *name)
{
	*count = number_max(*count, number_or(text_after(field, name), 0, LIMIT_GPUS, 0));
}

static void read_field(struct admin_comment *comment, const char *field)
{
	comment->found = true;
	comment->whole_nodes |= text_equal(field, WHOLE_NODES);
	comment->listed |= text_equal(field, LISTED);
	comment->bounded |= text_equal(field, BOUNDED);
	comment->own_recipe |= text_equal(text_after(field, "origin="), origin_names[ORIGIN_USER]);
	raise_count(&comment->node_bound, field, MAX_NODES);
	raise_count(&comment->expected_nodes, field, EXPECTED_NODES);
	raise_count(&comment->tasks, field, TASKS);
	raise_count(&comment->tasks_per_node, field, TASKS_PER_NODE);
	raise_count(&comment->gpus_per_task, field, GPUS_PER_TASK);
	raise_count(&comment->implied_gpus, field, IMPLIED_GPUS);
	/* Fewer CPUs for each task mean more tasks, so here the last entry counts, which is ours.
	 */
	if (text_after(field, CPUS_PER_TASK))
		comment->cpus_per_task =
			number_or(text_after(field, CPUS_PER_TASK), 0, LIMIT_GPUS, 0);
	if (text_after(field, "digest="))
		comment->digest = text_after(field, "digest=");
}

/* A site's script may copy a user's text into the comment, so a second entry can only raise a
 * count. */
struct admin_comment admin_comment_read(struct arena *arena, const char *whole)
{
	struct words words = words_split(arena, whole, " ");
	struct admin_comment comment = { 0 };

	for (size_t i = 0; i < words.count; i++) {
		struct words fields = words_split(arena, text_after(words.items[i], MARK), ";");

		for (size_t j = 0; j < fields.count; j++)
			read_field(&comment, fields.items[j]);
	}
	return comment;
}
