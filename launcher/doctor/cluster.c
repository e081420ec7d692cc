#include "launcher/doctor/cluster.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "core/base/number.h"
#include "core/base/text.h"
#include "core/plan/request.h"
#include "launcher/doctor/capture.h"

#define USUAL_CONFIG_FILE "/etc/slurm/slurm.conf"
#define ASK(arena, error, ...) \
	capture_output(arena, (const char *const[]){ __VA_ARGS__, NULL }, error)

const char *cluster_setting(const struct cluster *cluster, const char *key)
{
	size_t length = strlen(key);

	for (size_t i = 0; i < cluster->settings.count; i++) {
		const char *line = cluster->settings.items[i];

		line += strspn(line, " \t");
		if (strncasecmp(line, key, length) != 0)
			continue;
		line += length + strspn(line + length, " \t");
		if (*line++ != '=')
			continue;
		const char *value = text_trim(
			cluster->arena, arena_strndup(cluster->arena, line, strcspn(line, "#")));
		return *value && !text_equal(value, "(null)") ? value : NULL;
	}
	return NULL;
}

const char *cluster_find_plugin(const struct cluster *cluster, const char *name)
{
	struct words places =
		words_split(cluster->arena, cluster_setting(cluster, "PluginDir"), ":");

	if (*name == '/')
		return file_exists(name) ? name : NULL;
	for (size_t i = 0; i < places.count; i++) {
		const char *path = text_format(cluster->arena, "%s/%s", places.items[i], name);
		if (file_exists(path))
			return path;
	}
	return NULL;
}

/* From "slurm-wlm 24.11.5". */
static const char *release_in(struct arena *arena, const char *version)
{
	struct words numbers = words_split(arena, strpbrk(version, "0123456789"), ".\n");

	return numbers.count >= 2 ? text_format(arena, "%s.%s", numbers.items[0], numbers.items[1])
				  : NULL;
}

static struct cluster_partition *partition_named(struct cluster *cluster, const char *marked)
{
	bool is_default = text_ends_with(marked, "*");
	const char *name = arena_strndup(cluster->arena, marked, strlen(marked) - is_default);

	for (size_t i = 0; i < cluster->partition_count; i++)
		if (text_equal(cluster->partitions[i].name, name))
			return &cluster->partitions[i];
	cluster->partitions = arena_grow(cluster->arena, cluster->partitions,
					 cluster->partition_count, sizeof(*cluster->partitions));
	cluster->partitions[cluster->partition_count] =
		(struct cluster_partition){ .name = name, .is_default = is_default };
	return &cluster->partitions[cluster->partition_count++];
}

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

/* A line is "NODE PARTITION RESOURCES". */
static void add_node(struct cluster *cluster, const char *line)
{
	struct arena *arena = cluster->arena;
	struct words columns = words_split(arena, line, " ");
	const char *type = NULL;
	long gpus = 0;

	if (columns.count != 3)
		return;
	struct cluster_partition *partition = partition_named(cluster, columns.items[1]);
	request_read_gpus(arena, without_sockets(arena, columns.items[2]), false, &gpus, &type);
	if (gpus && !partition->most_gpus)
		partition->gpu_type = type;
	else if (gpus && !text_equal(partition->gpu_type, type))
		partition->gpu_type = NULL;
	partition->fewest_gpus =
		partition->nodes.count ? number_min(partition->fewest_gpus, gpus) : gpus;
	partition->most_gpus = number_max(partition->most_gpus, gpus);
	words_add(arena, &partition->nodes, columns.items[0]);
}

static int by_name(const void *a, const void *b)
{
	return strverscmp(((const struct cluster_partition *)a)->name,
			  ((const struct cluster_partition *)b)->name);
}

static void read_blocks(struct cluster *cluster)
{
	struct arena *arena = cluster->arena;
	struct error absent;

	struct words lines =
		words_split(arena, ASK(arena, &absent, "scontrol", "show", "topology"), "\n");
	for (size_t i = 0; i < lines.count; i++) {
		const char *nodes = strstr(lines.items[i], " Nodes=");

		if (nodes && text_after(lines.items[i], "BlockName=")) {
			nodes += strlen(" Nodes=");
			words_add(arena, &cluster->blocks,
				  arena_strndup(arena, nodes, strcspn(nodes, " ")));
		}
	}
}

/* A bad job_submit.lua keeps the controller down, which is when the doctor is needed most. */
static void read_config_file(struct cluster *cluster)
{
	const char *named = getenv("SLURM_CONF");
	const char *path = named && *named ? named : USUAL_CONFIG_FILE;
	struct error unreadable;
	const char *text = file_read(cluster->arena, path, NULL, NULL, &unreadable);

	cluster->config_file = text ? path : NULL;
	cluster->settings = words_split(cluster->arena, text, "\n");
}

bool cluster_survey(struct arena *arena, struct cluster *cluster, struct error *error)
{
	*cluster = (struct cluster){ .arena = arena };
	read_config_file(cluster);
	const char *version = ASK(arena, error, "scontrol", "--version");
	if (!version)
		return false;
	cluster->release = release_in(arena, version);
	const char *config = ASK(arena, error, "scontrol", "show", "config");
	const char *nodes = config ? ASK(arena, error, "sinfo", "--all", "--noheader", "--Node",
					 "--format=%N %P %G")
				   : NULL;
	if (!nodes)
		return false;
	cluster->running = true;
	cluster->settings = words_split(arena, config, "\n");
	if (!cluster->config_file)
		cluster->config_file = cluster_setting(cluster, "SLURM_CONF");
	struct words lines = words_split(arena, nodes, "\n");
	for (size_t i = 0; i < lines.count; i++)
		add_node(cluster, lines.items[i]);
	if (cluster->partition_count)
		qsort(cluster->partitions, cluster->partition_count, sizeof(*cluster->partitions),
		      by_name);
	read_blocks(cluster);
	return true;
}
