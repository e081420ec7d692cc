#include "core/job/hardware.h"

#include "core/site/node_types.h"

static struct partition *without_facts(struct arena *arena, const struct partition *partition)
{
	struct partition *copy = arena_alloc(arena, 1, sizeof(*copy));

	*copy = *partition;
	copy->gpu = NULL;
	copy->gpus_per_node = 0;
	copy->no_gpus = false;
	copy->node_type_count = 0;
	return copy;
}

struct hardware hardware_unknown(struct arena *arena, const struct partition *partition)
{
	return (struct hardware){ .partition = without_facts(arena, partition) };
}

static void report_no_such_nodes(const struct partition *partition, const struct recipe *recipe,
				 struct words *left, struct findings *findings)
{
	const char *wanted = recipe_text(recipe, KEY_GPU);
	const char *available = "no";

	if (left->count)
		available = text_format(findings->arena, "only %s",
					words_alternatives(findings->arena, left));
	findings_raise(findings, (struct fault){ RULE_GPU_TYPE, .advice = ANY_OTHER_RECIPE },
		       "%s is tuned for %s, but this request can get %s nodes of partition %s; ask "
		       "for %s GPUs",
		       recipe_label(recipe), wanted, available, partition->name, wanted);
}

static bool is_possible(const struct partition *partition, const struct node_type *type,
			const struct request *request)
{
	return node_type_possible(partition, type, request->gpu_type, request->constraint) ||
	       (request->prefer &&
		node_type_possible(partition, type, request->gpu_type, request->prefer));
}

static bool has_gpu(const struct node_type *type, const char *wanted, bool stand_ins)
{
	if (stand_ins)
		return gpu_stands_in(gpu_of_type(type->name), wanted);
	return !wanted || gpu_type_is(type->name, wanted);
}

/* Chooses among nodes with the recipe's GPU or, with `stand_ins`, one that can replace it. */
static const struct node_type *choose_type(const struct partition *partition,
					   const struct request *request,
					   const struct recipe *recipe, bool stand_ins)
{
	const char *wanted = recipe_text(recipe, KEY_GPU);
	long size = first_of(request->gpus_per_node, recipe_number(recipe, KEY_GPUS_PER_NODE));
	const struct node_type *chosen = NULL;

	for (size_t i = 0; i < partition->node_type_count; i++) {
		const struct node_type *type = &partition->node_types[i];
		bool suits = has_gpu(type, wanted, stand_ins) && type->gpus_per_node &&
			     is_possible(partition, type, request);
		bool is_better =
			!chosen || (chosen->gpus_per_node != size && type->gpus_per_node >= size);

		if (suits && is_better)
			chosen = type;
	}
	return chosen;
}

struct hardware hardware_for_recipe(const struct partition *partition,
				    const struct request *request, const struct recipe *recipe,
				    struct findings *findings)
{
	const char *wanted = recipe_text(recipe, KEY_GPU);
	struct words left = { 0 };

	if (!partition->node_type_count)
		return (struct hardware){ .partition = partition };
	for (size_t i = 0; i < partition->node_type_count; i++)
		if (is_possible(partition, &partition->node_types[i], request))
			words_add(findings->arena, &left, partition->node_types[i].name);
	const struct node_type *chosen = choose_type(partition, request, recipe, false);
	if (!chosen)
		chosen = choose_type(partition, request, recipe, true);
	if (wanted && !chosen)
		report_no_such_nodes(partition, recipe, &left, findings);
	/* A recipe that names no GPU gives no reason to choose for the user. */
	if (!chosen || (!wanted && left.count > 1))
		return hardware_unknown(findings->arena, partition);

	struct partition *narrowed = without_facts(findings->arena, partition);
	narrowed->gpu = chosen->name;
	narrowed->gpus_per_node = chosen->gpus_per_node;
	struct hardware hardware = { .partition = narrowed };
	if (left.count > 1 && (chosen->feature || !request->gpu_type))
		hardware.to_ask_for = chosen;
	return hardware;
}
