/* The `node_types` of a suggested site file: sorts a partition's nodes into kinds. */
#include "core/base/hostlist.h"
#include "core/base/number.h"
#include "core/base/text.h"
#include "core/plan/gpu.h"
#include "launcher/doctor/doctor.h"
#include "launcher/import/recipe_write.h"

struct kind {
	const char *name;
	struct cluster_nodes nodes; /* sorted */
	long gpus;		    /* on the largest */
};

/* Untyped GPUs go by a feature that names one, or else by their number. */
static const char *kind_name(struct arena *arena, const struct cluster_node *node)
{
	const char *typed = cluster_node_gpu(node);

	if (!node->gpus)
		return "cpu";
	if (typed)
		return text_lower(arena, typed);
	for (size_t i = 0; i < node->features.count; i++) {
		const struct gpu *gpu = gpu_of_type(node->features.items[i]);

		if (gpu)
			return gpu->name;
	}
	return text_format(arena, "gpus%ld", node->gpus);
}

static const struct words *gres_types_of(const struct cluster_node *node)
{
	return &node->gres_types;
}

static const struct words *features_of(const struct cluster_node *node)
{
	return &node->features;
}

/* A GRES type or feature that the kind's nodes have, and no others. NULL if there is none. */
static const char *mark_of(const struct kind *kind, const struct cluster_nodes *all,
			   const struct words *(*marks_of)(const struct cluster_node *))
{
	const struct words *marks = marks_of(&kind->nodes.items[0]);
	const char *chosen = NULL;

	for (size_t i = 0; i < marks->count; i++) {
		const char *mark = marks->items[i];
		bool fits = true;

		for (size_t j = 0; fits && j < all->count; j++)
			fits = words_contain(marks_of(&all->items[j]), mark) ==
			       (cluster_nodes_find(&kind->nodes, all->items[j].name) != NULL);
		if (fits && (!chosen || gpu_type_is(mark, kind->name)))
			chosen = mark;
	}
	return chosen;
}

static void add_key(struct text *text, const char *key, const char *value)
{
	if (value)
		text_add(text, "        %s: %s\n", key, recipe_write_scalar(text->arena, value));
}

static bool add_kind(struct text *text, const struct kind *kind, const struct cluster_nodes *all)
{
	const char *gres_type = mark_of(kind, all, gres_types_of);
	const char *feature = mark_of(kind, all, features_of);
	struct words names = cluster_nodes_names(text->arena, &kind->nodes);

	if (kind->gpus && !gpu_find(kind->name))
		text_add(text, "      # Recipes run on these nodes only if this is their `gpu`.\n");
	text_add(text, "      %s:\n        gpus_per_node: %ld\n",
		 recipe_write_scalar(text->arena, kind->name), kind->gpus);
	add_key(text, "gres_type", gres_type);
	add_key(text, "feature", feature);
	add_key(text, "nodes", hosts_compress(text->arena, &names));
	return !kind->gpus || gres_type || feature;
}

const char *doctor_suggest_types(struct arena *arena, const struct cluster_nodes *nodes)
{
	struct text text = { .arena = arena };
	struct kind *kinds = arena_alloc(arena, nodes->count, sizeof(*kinds));
	size_t count = 0;

	for (size_t i = 0; i < nodes->count; i++) {
		const char *name = kind_name(arena, &nodes->items[i]);
		struct kind *kind = kinds;

		while (kind < kinds + count && !text_equal(kind->name, name))
			kind++;
		count += kind == kinds + count;
		kind->name = name;
		kind->gpus = number_max(kind->gpus, nodes->items[i].gpus);
		APPEND(arena, kind->nodes.items, kind->nodes.count, nodes->items[i]);
	}
	text_add(&text, "    node_types:\n");
	for (size_t i = 0; i < count; i++)
		if (!add_kind(&text, &kinds[i], nodes))
			return NULL;
	return text.data;
}
