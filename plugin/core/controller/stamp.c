#include "core/controller/stamp.h"

#include "core/base/limits.h"
#include "core/base/number.h"
#include "core/base/text.h"
#include "core/recipe/overrides.h"

#define MARK "smoe:"
#define WHOLE_NODES "whole_nodes"
#define MOST_NODES "most_nodes="
#define LIST_BYTES 400

static void add_list(struct text *text, const char *name, const struct words *items)
{
	struct arena *arena = text->arena;
	struct text list = { .arena = arena };

	for (size_t i = 0; i < items->count && list.length <= LIST_BYTES; i++) {
		const char *item = items->items[i];

		text_separate(&list, ",");
		/* Every user can read the comment, and a variable may hold a secret. */
		text_add(&list, "%s",
			 text_encode(arena,
				     text_after(item, "env.") ? override_key(arena, item) : item));
	}
	if (items->count)
		text_add(text, ";%s=%.*s%s", name, LIST_BYTES, list.data,
			 list.length > LIST_BYTES ? "..." : "");
}

const char *stamp_write(struct arena *arena, const struct frozen *frozen, struct stamp stamp)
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
	if (stamp.whole_nodes)
		text_add(&text, ";" WHOLE_NODES);
	if (stamp.most_nodes > (text.length ? 0 : 1))
		text_add(&text, ";" MOST_NODES "%ld", stamp.most_nodes);
	return text.length ? text_format(arena, MARK "%s", text.data + 1) : NULL;
}

/* A site's script may copy a user's text into the comment, so a second stamp can only add. */
struct stamp stamp_read(struct arena *arena, const char *comment)
{
	struct words words = words_split(arena, comment, " ");
	struct stamp stamp = { 0 };

	for (size_t i = 0; i < words.count; i++) {
		struct words fields = words_split(arena, text_after(words.items[i], MARK), ";");

		stamp.found |= fields.count > 0;
		stamp.whole_nodes |= words_contain(&fields, WHOLE_NODES);
		for (size_t j = 0; j < fields.count; j++)
			stamp.most_nodes = number_max(
				stamp.most_nodes, number_or(text_after(fields.items[j], MOST_NODES),
							    0, LIMIT_GPUS, 0));
	}
	return stamp;
}
