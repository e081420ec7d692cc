#include "launcher/cluster/nodes.h"

#include <stdlib.h>
#include <string.h>

#include "core/base/text.h"
#include "core/job/request.h"

/* "gpu:a100:4(S:0,1),nic:2" without what stands in brackets. */
static const char *without_sockets(struct arena *arena, const char *resources)
{
	struct text text = { .arena = arena };

	while (*resources) {
		size_t length = strcspn(resources, "(");

		text_append(&text, resources, length);
		resources = strchrnul(resources + length, ')');
		resources += *resources == ')';
	}
	return text_string(&text);
}

struct cluster_node cluster_node_read(struct arena *arena, const char *name, const char *resources,
				      const char *features)
{
	struct words items = words_split(arena, without_sockets(arena, resources), ",");
	struct cluster_node node = { .name = name };

	for (size_t i = 0; i < items.count; i++) {
		const char *type = NULL;

		request_read_gpus(arena, items.items[i], false, &node.gpus, &type);
		if (type)
			words_add(arena, &node.gres_types, type);
	}
	if (!text_equal(features, "(null)"))
		node.features = words_split(arena, features, ",");
	return node;
}

const char *cluster_node_gpu(const struct cluster_node *node)
{
	for (size_t i = 0; i < node->gres_types.count; i++) {
		const struct gpu *gpu = gpu_of_type(node->gres_types.items[i]);

		if (gpu)
			return gpu->name;
	}
	if (!node->gres_types.count)
		return NULL;
	return node->gres_types.items[0];
}

static int by_name(const void *a, const void *b)
{
	return strverscmp(((const struct cluster_node *)a)->name,
			  ((const struct cluster_node *)b)->name);
}

void cluster_nodes_sort(struct cluster_nodes *nodes)
{
	if (nodes->count)
		qsort(nodes->items, nodes->count, sizeof(*nodes->items), by_name);
}

const struct cluster_node *cluster_nodes_find(const struct cluster_nodes *nodes, const char *name)
{
	if (!nodes->count)
		return NULL;
	return bsearch(&(struct cluster_node){ .name = name }, nodes->items, nodes->count,
		       sizeof(*nodes->items), by_name);
}

struct words cluster_nodes_names(struct arena *arena, const struct cluster_nodes *nodes)
{
	struct words names = { 0 };

	for (size_t i = 0; i < nodes->count; i++)
		words_add(arena, &names, nodes->items[i].name);
	return names;
}
