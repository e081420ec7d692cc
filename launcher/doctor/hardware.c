/* The site file's picture of the partitions and racks, against Slurm's. */
#include <string.h>

#include "core/base/hostlist.h"
#include "core/base/number.h"
#include "core/base/text.h"
#include "launcher/doctor/exam.h"

static void check_gpus(struct exam *exam, const struct cluster_partition *real)
{
	const struct partition *said = site_partition(&exam->site, real->name);
	bool stated = said->gpus_per_node || said->no_gpus;
	const char *cure =
		text_format(exam->arena, "under partitions, give %s `gpus_per_node: %ld`",
			    real->name, real->most_gpus);

	if (stated && said->gpus_per_node != real->most_gpus)
		exam_find(exam, "gpus-per-node", SEVERITY_ERROR, cure,
			  "the site file gives partition %s %ld GPUs per node, but Slurm has %ld",
			  real->name, said->gpus_per_node, real->most_gpus);
	else if (!stated && exam->site.policy_count)
		exam_find(exam, "gpus-per-node", SEVERITY_WARNING, cure,
			  "the site file does not say how many GPUs a node of partition %s has, so "
			  "policy has to guess for exclusive jobs",
			  real->name);
	else if (stated && real->fewest_gpus != real->most_gpus)
		exam_find(exam, "gpus-per-node", SEVERITY_WARNING,
			  "give each kind of node a partition of its own",
			  "the nodes of partition %s have from %ld to %ld GPUs", real->name,
			  real->fewest_gpus, real->most_gpus);
	else if (stated)
		exam_find(exam, "gpus-per-node", SEVERITY_NOTE, NULL,
			  "partition %s has %ld GPUs per node, as the site file says", real->name,
			  real->most_gpus);
}

static void check_default(struct exam *exam, const struct cluster_partition *real)
{
	const char *said = exam->site.default_partition;

	if (real->is_default && said && !text_equal(said, real->name))
		exam_find(exam, "default-partition", SEVERITY_WARNING,
			  text_format(exam->arena, "write `default_partition: %s`", real->name),
			  "clients assume partition %s, but Slurm's default is %s", said,
			  real->name);
}

static void check_names(struct exam *exam, const struct words *real)
{
	const char *cure = text_format(exam->arena, "Slurm's partitions are %s",
				       words_join(exam->arena, real, ", "));

	for (size_t i = 0; i < exam->site.partition_count; i++) {
		const struct partition *said = &exam->site.partitions[i];

		if (!words_contain(real, said->name) && said != site_partition(&exam->site, NULL))
			exam_find(exam, "partition-names", SEVERITY_WARNING, cure,
				  "the site file describes partition %s, which does not exist",
				  said->name);
	}
	for (size_t i = 0; i < exam->site.policy_count; i++) {
		const struct policy *policy = &exam->site.policies[i];

		if (policy->when.partition.stated &&
		    !exam_matches_any(&policy->when.partition.patterns, real))
			exam_find(exam, "policy-names", SEVERITY_WARNING, cure,
				  "policy '%s' matches no partition, and so no job", policy->name);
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

static void check_domains(struct exam *exam, const struct words *domains, const char *whose)
{
	struct words members = in_rank_order(exam->arena, domains);
	bool *begun = arena_alloc(exam->arena, domains->count, sizeof(*begun));
	long previous = -1;

	for (size_t i = 0; i < members.count; i++) {
		const char *space = strrchr(members.items[i], ' ');
		long domain = number_or(space + 1, 0, (long)domains->count, 0);

		if (domain != previous && begun[domain]) {
			exam_find(
				exam, "domains-interleave", SEVERITY_ERROR,
				"name the nodes so that each domain's sort together, or from Slurm "
				"25.11 set TopologyParam=BlockAsNodeRank",
				"the NVLink domains %s and %s of %s interleave at node %.*s; ranks "
				"follow the names, so an expert group would span both",
				text_excerpt(exam->arena, domains->items[domain]),
				text_excerpt(exam->arena, domains->items[previous]), whose,
				(int)(space - members.items[i]), members.items[i]);
			return;
		}
		begun[domain] = true;
		previous = domain;
	}
	if (domains->count)
		exam_find(exam, "domains-interleave", SEVERITY_NOTE, NULL,
			  "the NVLink domains of %s follow the order of the nodes' names", whose);
}

static bool ranks_follow_blocks(const struct cluster *cluster)
{
	const char *options = cluster_setting(cluster, "TopologyParam");

	return options && strcasestr(options, "BlockAsNodeRank") && cluster->release &&
	       strverscmp(cluster->release, "25.11") >= 0;
}

void exam_hardware(struct exam *exam)
{
	const struct cluster *cluster = &exam->cluster;
	struct words names = { 0 };

	for (size_t i = 0; i < cluster->partition_count; i++) {
		check_gpus(exam, &cluster->partitions[i]);
		check_default(exam, &cluster->partitions[i]);
		words_add(exam->arena, &names, cluster->partitions[i].name);
	}
	if (cluster->running)
		check_names(exam, &names);
	if (ranks_follow_blocks(cluster))
		return;
	check_domains(exam, &cluster->blocks, "topology.conf");
	for (size_t i = 0; i < exam->site.partition_count; i++)
		check_domains(
			exam, &exam->site.partitions[i].nvlink_domains,
			text_format(exam->arena, "partition %s", exam->site.partitions[i].name));
}
