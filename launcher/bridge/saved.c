#include "launcher/bridge/saved.h"

#include <string.h>

#include "core/base/number.h"
#include "core/base/text.h"

#define MAX_KEY_BYTES 128

/* A type or a function is a map with its path, and an enum one with its name or its number. */
static const char *item_text(struct arena *arena, const struct node *node)
{
	static const char *const backends[] = {
		"null", "flash", "fused", "unfused", "local", "auto"
	};
	static const char *const switches[] = { "true",	 "True",  "TRUE", "false",
						"False", "FALSE", NULL };
	const struct node *target = node_get(node, "_target_");
	const struct node *name = node_get(node, "_name_");
	const struct node *arguments = node_get(node, "_args_");

	if (name)
		return name->text;
	if (target && text_ends_with(target->text, "AttnBackend") && arguments && arguments->count)
		return backends[number_or(arguments->entries[0].value->text, 1,
					  COUNT_OF(backends) - 1, 0)];
	if (target && !arguments)
		return target->text;
	if (node->kind != NODE_SCALAR)
		return "{}";
	if (node_is_null(node))
		return "null";
	if (node->plain && is_one_of(node->text, switches))
		return text_lower(arena, node->text);
	return node->text;
}

/* Bridge keeps a layout as a list of stages, each a list of its layers' kinds. */
static const char *layout_text(struct arena *arena, const struct node *layout)
{
	static const char *const kinds[] = { "embedding", "decoder", "mtp", "loss" };
	const struct node *stages = layout;
	struct text text = { .arena = arena };

	if (layout->kind == NODE_MAP)
		stages = node_get(layout, "input_data");
	if (!stages)
		stages = node_get(layout, "layout");
	/* Bridge saves only the class of a layout that it has parsed from a string. */
	if (!stages)
		return "unspecified";
	if (stages->kind != NODE_LIST)
		return item_text(arena, stages);
	for (size_t i = 0; i < stages->count; i++) {
		const struct node *stage = stages->entries[i].value;

		text_append(&text, "|", i > 0);
		for (size_t j = 0; j < stage->count; j++) {
			const char *kind = item_text(arena, stage->entries[j].value);

			text_append(&text, &"EtmL?"[text_index(kinds, COUNT_OF(kinds), kind)], 1);
		}
	}
	return text_string(&text);
}

static const char *value_text(struct arena *arena, const struct node *node)
{
	struct words items = { 0 };

	if (node->kind != NODE_LIST)
		return item_text(arena, node);
	for (size_t i = 0; i < node->count; i++)
		words_add(arena, &items, item_text(arena, node->entries[i].value));
	return text_format(arena, "[%s]", words_join(arena, &items, ","));
}

/* A map that only says how to make one value, such as an enum, is no section. */
static bool is_section(const struct node *node)
{
	for (size_t i = 0; node->kind == NODE_MAP && i < node->count; i++)
		if (*node->entries[i].key->text != '_')
			return true;
	return false;
}

static void read_section(struct arena *arena, const struct node *section, const char *prefix,
			 struct variables *fields)
{
	for (size_t i = 0; i < section->count && fields->count < MAX_SAVED_FIELDS; i++) {
		const char *name = section->entries[i].key->text;
		const struct node *node = section->entries[i].value;

		if (*name == '_' || strlen(prefix) + strlen(name) > MAX_KEY_BYTES)
			continue;
		struct variable field = { .name = text_format(arena, "%s%s", prefix, name) };

		if (text_equal(name, "pipeline_model_parallel_layout"))
			field.value = layout_text(arena, node);
		else if (is_section(node))
			read_section(arena, node, text_format(arena, "%s.", field.name), fields);
		else
			field.value = value_text(arena, node);
		if (field.value)
			fields_put(arena, fields, field);
	}
}

struct variables saved_fields(struct arena *arena, const struct node *root)
{
	struct variables fields = { 0 };

	if (root->kind == NODE_MAP)
		read_section(arena, root, "", &fields);
	return fields;
}
