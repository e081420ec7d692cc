/* Compares a partition's `node_types` with Slurm's nodes. */
#include "core/base/hostlist.h"
#include "core/base/number.h"
#include "core/base/text.h"
#include "core/plan/gpu.h"
#include "launcher/doctor/doctor.h"

#define CURE "`smoe doctor --suggest` prints the node_types that Slurm's nodes call for"

struct type_check {
	struct doctor *doctor;
	const struct cluster_partition *real;
	const struct node_type *type;
	const char *place; /* for messages */
};

static bool by_gres(const struct node_type *type, const struct cluster_node *node)
{
	return type->gres_type && words_contain(&node->gres_types, type->gres_type);
}

static bool by_feature(const struct node_type *type, const struct cluster_node *node)
{
	return type->feature && words_contain(&node->features, type->feature);
}

static bool by_list(const struct node_type *type, const struct cluster_node *node)
{
	return words_contain_sorted(&type->nodes, node->name);
}

/* Any of the keys makes a node one of the type, since a job can ask by any of them. */
static bool is_of_type(const struct node_type *type, const struct cluster_node *node)
{
	if (!type->gres_type && !type->feature && !type->nodes.count)
		return !node->gpus;
	return by_gres(type, node) || by_feature(type, node) || by_list(type, node);
}

static const char *node_list(struct arena *arena, const struct words *names)
{
	return text_excerpt(arena, hosts_compress(arena, names));
}

/* `real` holds the names of that kind which the nodes have. */
static bool check_name(const struct type_check *check, const char *key, const char *name,
		       const struct words *real)
{
	if (!name || words_contain(real, name))
		return true;
	DOCTOR_ERROR(check->doctor, CHECK_NODE_TYPES, CURE,
		     "%s has `%s: %s`, which none of the nodes has%s", check->place, key, name,
		     words_suggest(check->doctor->arena, real, name));
	return false;
}

static bool check_names(const struct type_check *check, const struct cluster_nodes *nodes)
{
	struct arena *arena = check->doctor->arena;
	const struct node_type *type = check->type;
	const struct gpu *gpu = gpu_of_type(type->gres_type);
	struct words gres_types = { 0 };
	struct words features = { 0 };
	struct words strangers = { 0 };

	for (size_t i = 0; i < nodes->count; i++) {
		words_add_all(arena, &gres_types, nodes->items[i].gres_types);
		words_add_all(arena, &features, nodes->items[i].features);
	}
	for (size_t i = 0; i < type->nodes.count; i++)
		if (!cluster_nodes_find(nodes, type->nodes.items[i]))
			words_add(arena, &strangers, type->nodes.items[i]);
	if (strangers.count)
		DOCTOR_WARN(check->doctor, CHECK_NODE_TYPES, CURE,
			    "%s lists %s, which the partition does not have", check->place,
			    node_list(arena, &strangers));
	if (gpu && gpu_find(type->name) && !gpu_type_is(type->gres_type, type->name))
		DOCTOR_ERROR(check->doctor, CHECK_NODE_TYPES, CURE,
			     "%s has `gres_type: %s`, so its recipes would run on %s GPUs",
			     check->place, type->gres_type, gpu->name);
	bool gres_is_real = check_name(check, "gres_type", type->gres_type, &gres_types);
	return check_name(check, "feature", type->feature, &features) && gres_is_real;
}

/* One key must select all the nodes that the others do. */
static void check_key(const struct type_check *check, const char *key,
		      bool (*selects)(const struct node_type *, const struct cluster_node *))
{
	struct arena *arena = check->doctor->arena;
	const struct cluster_nodes *nodes = &check->real->nodes;
	struct words missed = { 0 };

	for (size_t i = 0; i < nodes->count; i++)
		if (is_of_type(check->type, &nodes->items[i]) &&
		    !selects(check->type, &nodes->items[i]))
			words_add(arena, &missed, nodes->items[i].name);
	if (missed.count)
		DOCTOR_ERROR(check->doctor, CHECK_NODE_TYPES, CURE,
			     "%s takes in %s by its other keys, but not by `%s`", check->place,
			     node_list(arena, &missed), key);
}

static void check_count(const struct type_check *check)
{
	const struct cluster_nodes *nodes = &check->real->nodes;
	const struct cluster_node *largest = NULL;

	for (size_t i = 0; i < nodes->count; i++)
		if (is_of_type(check->type, &nodes->items[i]) &&
		    (!largest || nodes->items[i].gpus > largest->gpus))
			largest = &nodes->items[i];
	if (largest && largest->gpus != check->type->gpus_per_node)
		DOCTOR_ERROR(check->doctor, CHECK_GPUS_PER_NODE,
			     text_format(check->doctor->arena,
					 "under node_types, give %s `gpus_per_node: %ld`",
					 check->type->name, largest->gpus),
			     "%s has %ld GPUs per node, but Slurm has %ld on %s", check->place,
			     check->type->gpus_per_node, largest->gpus, largest->name);
}

static void check_left_out(struct doctor *doctor, const struct cluster_partition *real,
			   const struct partition *said)
{
	struct words left_out = { 0 };
	long most_gpus = 0;

	for (size_t i = 0; i < real->nodes.count; i++) {
		const struct cluster_node *node = &real->nodes.items[i];
		bool listed = false;

		for (size_t j = 0; j < said->node_type_count; j++)
			listed |= is_of_type(&said->node_types[j], node);
		if (listed)
			continue;
		words_add(doctor->arena, &left_out, node->name);
		most_gpus = number_max(most_gpus, node->gpus);
	}
	if (most_gpus)
		DOCTOR_ERROR(doctor, CHECK_NODE_TYPES, CURE,
			     "the node_types of partition %s leave out %s, with up to %ld GPUs "
			     "each, so policy may count too few",
			     real->name, node_list(doctor->arena, &left_out), most_gpus);
	else if (left_out.count)
		DOCTOR_WARN(doctor, CHECK_NODE_TYPES, CURE,
			    "the node_types of partition %s leave out %s, without GPUs, so policy "
			    "may count GPUs for jobs there",
			    real->name, node_list(doctor->arena, &left_out));
}

void doctor_node_types(struct doctor *doctor, const struct cluster_partition *real)
{
	const struct partition *said = site_partition(&doctor->site, real->name);
	const struct cluster_nodes *nodes = &real->nodes;
	size_t before = doctor->result_count;
	bool names_are_real = true;

	/* The entry `default` may list kinds that only some of its partitions have. */
	if (!text_equal(said->name, real->name))
		nodes = &doctor->cluster.nodes;
	for (size_t i = 0; i < said->node_type_count; i++) {
		const struct node_type *type = &said->node_types[i];
		struct type_check check = { doctor, real, type,
					    text_format(doctor->arena,
							"node type %s of partition %s", type->name,
							real->name) };

		/* After a misspelt name, the other checks would only repeat that fault. */
		if (!check_names(&check, nodes)) {
			names_are_real = false;
			continue;
		}
		if (type->gres_type)
			check_key(&check, "gres_type", by_gres);
		if (type->feature)
			check_key(&check, "feature", by_feature);
		if (type->nodes.count)
			check_key(&check, "nodes", by_list);
		check_count(&check);
	}
	if (names_are_real)
		check_left_out(doctor, real, said);
	if (doctor->result_count == before)
		DOCTOR_OK(doctor, CHECK_NODE_TYPES,
			  "partition %s has the kinds of node that the site file says", real->name);
}
