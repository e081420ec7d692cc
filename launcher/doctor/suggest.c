/* A first site file, from what Slurm knows. */
#include <string.h>

#include "core/base/hostlist.h"
#include "core/base/text.h"
#include "launcher/doctor/exam.h"

#define PLAIN "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-."

static const char *scalar(struct arena *arena, const char *word)
{
	struct text text = { .arena = arena };

	if (!word[strspn(word, PLAIN)] && strcasecmp(word, "null") != 0)
		return word;
	text_add(&text, "'");
	for (const char *at = text_printable(arena, word); *at; at++)
		text_add(&text, *at == '\'' ? "%c'" : "%c", *at);
	text_add(&text, "'");
	return text.data;
}

static void add_domains(struct text *text, const struct cluster *cluster,
			const struct cluster_partition *partition)
{
	const char *heading = "    nvlink_domains:\n";
	struct error unreadable;

	for (size_t i = 0; i < cluster->blocks.count; i++) {
		struct words nodes = { 0 };
		bool inside = false;

		hosts_expand(text->arena, cluster->blocks.items[i], &nodes, &unreadable);
		for (size_t j = 0; !inside && j < nodes.count; j++)
			inside = words_contain(&partition->nodes, nodes.items[j]);
		if (inside) {
			text_add(text, "%s      - %s\n", heading,
				 scalar(text->arena, cluster->blocks.items[i]));
			heading = "";
		}
	}
}

static void add_partition(struct text *text, const struct cluster *cluster,
			  const struct cluster_partition *partition)
{
	const struct gpu *gpu = gpu_of_type(partition->gpu_type);
	const char *type = gpu ? gpu->name : partition->gpu_type;

	text_add(text, "  %s:\n", scalar(text->arena, partition->name));
	if (type)
		text_add(text, "    gpu: %s\n", scalar(text->arena, type));
	text_add(text, "    gpus_per_node: %ld\n", partition->most_gpus);
	if (partition->fewest_gpus != partition->most_gpus)
		text_add(text, "    # Some of its nodes have only %ld.\n", partition->fewest_gpus);
	if (!partition->most_gpus)
		return;
	const char *selector = cluster_setting(cluster, "SelectType");
	/* Only cons_tres knows --gpus-per-node. */
	if (selector && !strstr(selector, "cons_tres"))
		text_add(text, "    gpu_request: gres\n");
	add_domains(text, cluster, partition);
}

const char *exam_suggest(struct arena *arena, const struct cluster *cluster)
{
	struct text text = { .arena = arena };

	text_add(&text,
		 "# A starting point from `smoe doctor --suggest`. smoe-site(5) has every key.\n"
		 "format: 1\n"
		 "mode: warn\n");
	for (size_t i = 0; i < cluster->partition_count; i++)
		if (cluster->partitions[i].is_default)
			text_add(&text, "default_partition: %s\n",
				 scalar(arena, cluster->partitions[i].name));
	text_add(&text, "partitions:\n");
	for (size_t i = 0; i < cluster->partition_count; i++)
		add_partition(&text, cluster, &cluster->partitions[i]);
	text_add(&text, "# policies:\n"
			"#   - name: large-jobs\n"
			"#     when: {min_gpus: 64}\n"
			"#     require_recipe: yes\n");
	return text.data;
}
