/* Compares what the site file says about partitions and NVLink domains with what Slurm says. */
#include <string.h>

#include "core/base/hostlist.h"
#include "core/base/number.h"
#include "core/base/text.h"
#include "launcher/doctor/doctor.h"

static const char *how_nodes_differ(struct arena *arena, const struct cluster_partition *real)
{
	if (real->fewest_gpus != real->max_gpus)
		return text_format(arena, "the nodes of partition %s have from %ld to %ld GPUs",
				   real->name, real->fewest_gpus, real->max_gpus);
	return text_format(arena, "the nodes of partition %s have %s GPUs", real->name,
			   words_alternatives(arena, &real->gpu_names));
}

static const char *cure_for_gpus(struct arena *arena, const struct cluster_partition *real)
{
	if (!cluster_partition_is_mixed(real))
		return text_format(arena, "under partitions, give %s `gpus_per_node: %ld`",
				   real->name, real->max_gpus);
	if (doctor_suggest_types(arena, &real->nodes))
		return text_format(arena,
				   "under partitions, give %s the node_types that `smoe doctor "
				   "--suggest` prints",
				   real->name);
	return text_format(
		arena,
		"under partitions, give %s `gpus_per_node: %ld`; or give each kind of node a GRES "
		"type or a feature in slurm.conf, and then use `smoe doctor --suggest`",
		real->name, real->max_gpus);
}

/* For a partition without node_types. */
static void check_gpus(struct doctor *doctor, const struct cluster_partition *real)
{
	const struct partition *said = site_partition(&doctor->site, real->name);
	bool stated = said->gpus_per_node || said->no_gpus;
	const char *cure = cure_for_gpus(doctor->arena, real);

	if (stated && said->gpus_per_node != real->max_gpus)
		DOCTOR_ERROR(
			doctor, CHECK_GPUS_PER_NODE, cure,
			"the site file gives partition %s %ld GPUs per node, but Slurm has %ld",
			real->name, said->gpus_per_node, real->max_gpus);
	else if (!stated && doctor->site.policy_count)
		DOCTOR_WARN(
			doctor, CHECK_GPUS_PER_NODE, cure,
			"the site file does not say how many GPUs a node of partition %s has, so "
			"policy has to guess for exclusive jobs",
			real->name);
	else if (stated && real->fewest_gpus != real->max_gpus)
		DOCTOR_WARN(doctor, CHECK_GPUS_PER_NODE, cure,
			    "%s, but without node_types policy takes each for the largest",
			    how_nodes_differ(doctor->arena, real));
	else if (cluster_partition_is_mixed(real))
		DOCTOR_WARN(doctor, CHECK_NODE_TYPES, cure,
			    "%s, but without node_types a recipe's job may land on any of them",
			    how_nodes_differ(doctor->arena, real));
	else if (stated)
		DOCTOR_OK(doctor, CHECK_GPUS_PER_NODE,
			  "partition %s has %ld GPUs per node, as the site file says", real->name,
			  real->max_gpus);
}

static void check_memory(struct doctor *doctor, const struct cluster_partition *real)
{
	const struct partition *said = site_partition(&doctor->site, real->name);
	const char *mem = said->mem;
	long allowed = number_min(first_of(real->memory_limit, real->max_memory), real->max_memory);

	if (!mem)
		mem = "0";
	if (!real->max_gpus || said->shared_nodes || text_equal(mem, "none") ||
	    first_of(site_megabytes(mem), real->max_memory) <= allowed)
		return;
	DOCTOR_ERROR(
		doctor, CHECK_NODE_MEMORY,
		text_format(doctor->arena, "under partitions, give %s `mem: %ldM`", real->name,
			    allowed),
		"smoe asks for --mem=%s on whole nodes of partition %s, but Slurm allows a job "
		"only %ldM there, so such jobs would never start",
		mem, real->name, allowed);
}

static void check_default(struct doctor *doctor, const struct cluster_partition *real)
{
	const char *said = doctor->site.default_partition;

	if (real->is_default && said && !text_equal(said, real->name))
		DOCTOR_WARN(doctor, CHECK_DEFAULT_PARTITION,
			    text_format(doctor->arena, "write `default_partition: %s`", real->name),
			    "clients assume partition %s, but Slurm's default is %s", said,
			    real->name);
}

static void check_names(struct doctor *doctor, const struct words *real)
{
	const char *cure = text_format(doctor->arena, "Slurm's partitions are %s",
				       words_join(doctor->arena, real, ", "));

	for (size_t i = 0; i < doctor->site.partition_count; i++) {
		const struct partition *said = &doctor->site.partitions[i];

		if (!words_contain(real, said->name) && said != site_partition(&doctor->site, NULL))
			DOCTOR_WARN(doctor, CHECK_PARTITION_NAMES, cure,
				    "the site file describes partition %s, which does not exist",
				    said->name);
	}
}

/* "NODE DOMAIN-NUMBER" for every node, in the order in which Slurm hands out ranks. */
static struct words in_rank_order(struct arena *arena, const struct words *domains)
{
	struct words members = { 0 };
	struct error unreadable;

	for (size_t i = 0; i < domains->count; i++) {
		struct words nodes = { 0 };

		hosts_expand(arena, domains->items[i], &nodes, &unreadable);
		for (size_t j = 0; j < nodes.count; j++)
			words_add(arena, &members, text_format(arena, "%s %zu", nodes.items[j], i));
	}
	words_sort_unique(&members);
	return members;
}

static void check_domains(struct doctor *doctor, const struct words *domains, const char *whose)
{
	struct words members = in_rank_order(doctor->arena, domains);
	bool *begun = arena_alloc(doctor->arena, domains->count, sizeof(*begun));
	long previous = -1;

	for (size_t i = 0; i < members.count; i++) {
		const char *space = strrchr(members.items[i], ' ');
		long domain = number_or(space + 1, 0, (long)domains->count, 0);

		if (domain != previous && begun[domain]) {
			DOCTOR_ERROR(
				doctor, CHECK_DOMAINS_INTERLEAVE,
				"name the nodes so that each domain's sort together, or from Slurm "
				"25.11 set TopologyParam=BlockAsNodeRank",
				"the NVLink domains %s and %s of %s interleave at node %.*s; ranks "
				"follow the names, so an expert group would span both",
				text_excerpt(doctor->arena, domains->items[domain]),
				text_excerpt(doctor->arena, domains->items[previous]), whose,
				(int)(space - members.items[i]), members.items[i]);
			return;
		}
		begun[domain] = true;
		previous = domain;
	}
	if (domains->count)
		DOCTOR_OK(doctor, CHECK_DOMAINS_INTERLEAVE,
			  "the NVLink domains of %s follow the order of the nodes' names", whose);
}

static bool ranks_follow_blocks(const struct cluster *cluster)
{
	const char *options = cluster_setting(cluster, "TopologyParam");

	return options && strcasestr(options, "BlockAsNodeRank") && cluster->release &&
	       strverscmp(cluster->release, "25.11") >= 0;
}

void doctor_hardware(struct doctor *doctor)
{
	const struct cluster *cluster = &doctor->cluster;
	struct words names = cluster_partition_names(cluster);

	for (size_t i = 0; i < cluster->partition_count; i++) {
		if (site_partition(&doctor->site, names.items[i])->node_type_count)
			doctor_node_types(doctor, &cluster->partitions[i]);
		else
			check_gpus(doctor, &cluster->partitions[i]);
		check_memory(doctor, &cluster->partitions[i]);
		check_default(doctor, &cluster->partitions[i]);
	}
	if (cluster->running)
		check_names(doctor, &names);
	if (ranks_follow_blocks(cluster))
		return;
	check_domains(doctor, &cluster->blocks, "topology.conf");
	for (size_t i = 0; i < cluster->partition_count; i++)
		if (cluster->partitions[i].topology)
			check_domains(doctor, &cluster->partitions[i].blocks,
				      text_format(doctor->arena, "the topology of partition %s",
						  cluster->partitions[i].name));
	for (size_t i = 0; i < doctor->site.partition_count; i++)
		check_domains(doctor, &doctor->site.partitions[i].nvlink_domains,
			      text_format(doctor->arena, "partition %s",
					  doctor->site.partitions[i].name));
}
