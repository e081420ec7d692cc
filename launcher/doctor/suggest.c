/* `smoe doctor --suggest`: a first site file, from what Slurm says about its partitions. */
#include <string.h>

#include "core/base/hostlist.h"
#include "core/base/text.h"
#include "launcher/doctor/doctor.h"
#include "launcher/import/recipe_write.h"

static void add_domains(struct text *text, const struct cluster_partition *partition)
{
	const char *heading = "    nvlink_domains:\n";
	struct error unreadable;

	for (size_t i = 0; i < partition->blocks.count; i++) {
		struct words nodes = { 0 };
		bool inside = false;

		hosts_expand(text->arena, partition->blocks.items[i], &nodes, &unreadable);
		for (size_t j = 0; !inside && j < nodes.count; j++)
			inside = cluster_nodes_find(&partition->nodes, nodes.items[j]) != NULL;
		if (inside) {
			text_add(text, "%s      - %s\n", heading,
				 recipe_write_scalar(text->arena, partition->blocks.items[i]));
			heading = "";
		}
	}
}

static void add_gpus(struct text *text, const struct cluster_partition *partition)
{
	bool is_mixed = cluster_partition_is_mixed(partition);
	const char *types = NULL;

	if (is_mixed)
		types = doctor_suggest_types(text->arena, &partition->nodes);
	if (types) {
		text_add(text, "%s", types);
		return;
	}
	if (partition->gpu_names.count == 1)
		text_add(text, "    gpu: %s\n",
			 recipe_write_scalar(text->arena, partition->gpu_names.items[0]));
	text_add(text, "    gpus_per_node: %ld\n", partition->max_gpus);
	if (is_mixed)
		text_add(text,
			 "    # Its nodes differ, but no GRES type or feature tells them apart.\n");
}

static void add_partition(struct text *text, const struct cluster *cluster,
			  const struct cluster_partition *partition)
{
	text_add(text, "  %s:\n", recipe_write_scalar(text->arena, partition->name));
	add_gpus(text, partition);
	if (!partition->max_gpus)
		return;
	const char *selector = cluster_setting(cluster, "SelectType");
	/* Only cons_tres knows --gpus-per-node. */
	if (selector && !strstr(selector, "cons_tres"))
		text_add(text, "    gpu_request: gres\n");
	if (partition->memory_limit && partition->memory_limit < partition->max_memory)
		text_add(text, "    mem: %ldM\n", partition->memory_limit);
	add_domains(text, partition);
}

const char *doctor_suggest(struct arena *arena, const struct cluster *cluster)
{
	struct text text = { .arena = arena };

	text_add(&text,
		 "# A starting point from `smoe doctor --suggest`. smoe-site(5) has every key.\n"
		 "format: 1\n"
		 "mode: warn\n");
	for (size_t i = 0; i < cluster->partition_count; i++)
		if (cluster->partitions[i].is_default)
			text_add(&text, "default_partition: %s\n",
				 recipe_write_scalar(arena, cluster->partitions[i].name));
	text_add(&text, "partitions:\n");
	for (size_t i = 0; i < cluster->partition_count; i++)
		add_partition(&text, cluster, &cluster->partitions[i]);
	text_add(&text, "# policies:\n"
			"#   - name: large-jobs\n"
			"#     when: {min_gpus: 64}\n"
			"#     require_recipe: yes\n");
	return text.data;
}
