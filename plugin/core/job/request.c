/*
 * Sizing a request: the nodes, the GPUs on each and the ranks, from whichever the user gave.
 *
 * Take `--ntasks=64` with a recipe tuned for 256 GPUs on nodes of 4, and two spare nodes.
 *   1. No option gives the GPUs on a node, so request_gpus_per_node() takes the recipe's 4.
 *   2. No option gives a GPU total or a node count, so each task is one GPU: 64 in all.
 *   3. That makes 64 / 4 = 16 nodes, of which 2 are spares, which leaves 56 ranks.
 * With `--nodes=16` the total would be 16 x 4, and with no option at all the recipe's 256 ranks
 * plus the spares. Counts that contradict each other, such as `--nodes=16 --gpus=60`, are findings.
 */
#include "core/job/request.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "core/base/limits.h"
#include "core/base/number.h"
#include "core/base/text.h"

/* A count as Slurm reads one, with strtoull() and "k", "kib" or "kb"; -1 for anything else. */
static long gres_count(const char *word)
{
	static const char suffixes[] = "kmgtp";
	char *end = NULL;
	unsigned long long digits = strtoull(word, &end, 10);
	long count = digits < LIMIT_GPUS ? (long)digits : LIMIT_GPUS;
	long base = 1024;

	if (end == word)
		return -1;
	if (!*end)
		return count;
	const char *suffix = strchr(suffixes, tolower((unsigned char)*end));
	if (!suffix)
		return -1;
	if (strcasecmp(end + 1, "b") == 0)
		base = 1000;
	else if (end[1] && strcasecmp(end + 1, "ib") != 0)
		return -1;
	for (long powers = suffix - suffixes + 1; powers > 0; powers--)
		count = number_min(count * base, LIMIT_GPUS);
	return count;
}

void request_read_gpus(struct arena *arena, const char *list, bool bare, long *count,
		       const char **type)
{
	struct words items = words_split(arena, list, ",");

	for (size_t i = 0; i < items.count; i++) {
		struct words parts = words_split(arena, items.items[i], ":/=");
		size_t at = parts.count && text_equal(parts.items[0], "gres");
		bool named =
			at < parts.count && text_equal(text_lower(arena, parts.items[at]), "gpu");

		if (!named && (!bare || !parts.count))
			continue;
		at += named;
		long amount = -1;
		if (at < parts.count)
			amount = gres_count(parts.items[parts.count - 1]);
		if (at + (amount >= 0) < parts.count)
			*type = parts.items[at];
		/* An entry without a count asks for one GPU. */
		if (amount < 0)
			amount = 1;
		*count = number_min(*count + amount, LIMIT_GPUS);
	}
}

const struct gpu *request_gpu(const struct request *request, const struct partition *partition)
{
	return gpu_of_type(text_or_else(request->gpu_type, partition->gpu));
}

long request_gpus_per_node(struct node_facts facts)
{
	long allocated = number_or(environ_get(facts.environment, "SLURM_GPUS_ON_NODE"), 1,
				   LIMIT_GPUS_PER_NODE, 0);
	long installed = facts.partition ? facts.partition->gpus_per_node : 0;
	long tuned = facts.recipe ? recipe_number(facts.recipe, KEY_GPUS_PER_NODE) : 0;
	const long in_order[] = { facts.asked,
				  facts.submitted,
				  allocated,
				  number_min(installed, tuned),
				  installed,
				  tuned,
				  facts.gpu ? facts.gpu->usual_per_node : 0 };
	long count = 0;

	for (size_t i = 0; !count && i < COUNT_OF(in_order); i++)
		count = in_order[i];
	return count;
}

long request_max_gpus(const struct request *request, long node_gpus)
{
	/* Slurm gives each node a task and a GPU at least, and its --ntasks-per-node in full. */
	long tasks = number_max(request->tasks,
				gpus_times(request->nodes, first_of(request->tasks_per_node, 1)));
	long max = number_max(request->gpus, gpus_times(request->nodes, request->gpus_per_node));

	if (!request->gpus_per_node)
		max = number_max(max, gpus_times(tasks, request->gpus_per_task));
	if (!max)
		max = quotient_up(tasks, request->tasks_per_gpu);
	if (max)
		max = number_max(max, request->nodes);
	if (request->exclusive)
		max = number_max(max, gpus_times(request->nodes, node_gpus));
	return max;
}

static const struct gpu *known_gpu(const struct request *request, const struct recipe *recipe,
				   const struct partition *partition)
{
	const struct gpu *gpu = gpu_find(recipe_text(recipe, KEY_GPU));

	if (gpu)
		return gpu;
	return request_gpu(request, partition);
}

/* The GPUs in the whole allocation, if the request says so without counting nodes. */
static long total_gpus(const struct request *request)
{
	return first_of(request->gpus,
			first_of(request->gpus_per_task * request->tasks,
				 exact_quotient(request->tasks, request->tasks_per_gpu)));
}

static void check_gpu_type(const char *type, const char *whose, const struct recipe *recipe,
			   struct findings *findings)
{
	const char *wanted = recipe_text(recipe, KEY_GPU);
	const struct gpu *other = gpu_of_type(type);

	/* A type such as "nvidia" or "tesla" names no model, so it contradicts nothing. */
	if (!type || !wanted || gpu_type_is(type, wanted) || gpu_stands_in(other, wanted) ||
	    !strpbrk(type, "0123456789"))
		return;
	struct fault fault = { RULE_GPU_TYPE, .advice = ANY_OTHER_RECIPE };
	if (other)
		fault.cure = text_format(findings->arena, "gpu=%s", other->name);
	findings_raise(findings, fault, "%s is tuned for %s, but %s %s; ask for %s GPUs",
		       recipe_label(recipe), wanted, whose, text_excerpt(findings->arena, type),
		       wanted);
}

static long max_gpus_per_node(const struct gpu *gpu, const struct partition *partition)
{
	if (partition->gpus_per_node)
		return partition->gpus_per_node;
	if (gpu && gpu->nvl72)
		return gpu->usual_per_node;
	return LIMIT_GPUS_PER_NODE;
}

static void check_nodes_have(const struct request *request, const struct size *size,
			     const struct gpu *gpu, const struct partition *partition,
			     struct findings *findings)
{
	long max = max_gpus_per_node(gpu, partition);

	if (partition->no_gpus) {
		findings_add(findings, RULE_PARTITION_NO_GPUS,
			     "partition %s has no GPUs; choose another with --partition",
			     partition->name);
	} else if (size->gpus_per_node > max) {
		long fitting = number_min(max, first_of(size->node_gpus, max));
		struct fault fault = { .rule = RULE_GPUS_PER_NODE };

		if (!request->gpus_per_node)
			fault.cure = text_format(findings->arena, "gpus_per_node=%ld", fitting);
		findings_raise(
			findings, fault,
			"%ld GPUs per node, but a node has at most %ld; use --gpus-per-node=%ld "
			"(the count on one node, not the job's total)",
			size->gpus_per_node, max, fitting);
	}
}

static void check_tasks(const struct request *request, const struct size *size,
			struct findings *findings)
{
	long per_node = size->tasks_per_node;

	if (!per_node)
		findings_add(findings, RULE_TASKS_PER_NODE,
			     "tasks of %ld GPUs do not fill a node of %ld; use --gpus-per-node=%ld "
			     "instead of --gpus-per-task",
			     request->gpus_per_task, size->gpus_per_node, size->gpus_per_node);
	else if (per_node != 1 && per_node != size->gpus_per_node)
		findings_add(
			findings, RULE_TASKS_PER_NODE,
			"%ld tasks on each node of %ld GPUs; use --ntasks-per-node=%ld for one "
			"rank per GPU, or --ntasks-per-node=1 for torchrun",
			per_node, size->gpus_per_node, size->gpus_per_node);
	else if (request->tasks && request->tasks != size->nodes * per_node)
		findings_add(findings, RULE_TASKS_PER_NODE,
			     "%ld tasks, but %ld nodes x %ld = %ld; use --ntasks=%ld",
			     request->tasks, size->nodes, per_node, size->nodes * per_node,
			     size->nodes * per_node);
}

/* Settles the nodes and the world, given the GPUs per node. Returns the GPUs allocated. */
static long count_nodes(const struct request *request, const struct recipe *recipe,
			struct size *size)
{
	long spare = recipe_number(recipe, KEY_SPARE_NODES);
	long total = total_gpus(request);

	if (!total && !size->nodes && !request->tasks && !request->world)
		size->nodes = request->listed_nodes;
	if (!total && size->nodes)
		total = size->nodes * size->gpus_per_node;
	else if (!total)
		total = request->tasks;
	bool by_world = !total && !size->nodes;
	if (by_world)
		total = first_of(request->world, recipe_number(recipe, KEY_GPUS));
	if (total && total < size->gpus_per_node && size->nodes <= 1) {
		if (request->gpus_per_node && !request->world && !request->gpus)
			total = size->gpus_per_node;
		else
			size->gpus_per_node = total;
	}
	if (by_world && total)
		total += spare * size->gpus_per_node;
	size->nodes = first_of(size->nodes, quotient_up(total, size->gpus_per_node));
	size->gpus = total;
	if (total)
		size->gpus -= spare * size->gpus_per_node;
	return total;
}

static void check_count(const struct request *request, const struct recipe *recipe, long total,
			struct size *size, struct findings *findings)
{
	if (total > LIMIT_GPUS) {
		findings_add(findings, RULE_SIZE_LIMIT, "%ld GPUs is over smoe's limit of %ld",
			     total, LIMIT_GPUS);
		size->nodes = size->gpus = 0;
	} else if (size->nodes && !size->gpus_per_node) {
		findings_add(findings, RULE_SIZE_UNKNOWN,
			     "nothing says how many GPUs a node has; add --gpus-per-node=N");
	} else if (total && size->gpus <= 0) {
		findings_add(findings, RULE_SPARE_NODES,
			     "all %ld nodes are spares; ask for more nodes than spare_nodes %ld",
			     size->nodes, recipe_number(recipe, KEY_SPARE_NODES));
		size->gpus = 0;
	} else if (size->nodes && total != size->nodes * size->gpus_per_node) {
		findings_add(
			findings, RULE_GPUS_WHOLE_NODES,
			"%ld GPUs, but %ld node%s x %ld = %ld; every node must run as many ranks "
			"as the others, so make the counts agree or give only one",
			total, size->nodes, plural(size->nodes), size->gpus_per_node,
			size->nodes * size->gpus_per_node);
	} else if (size->nodes) {
		check_tasks(request, size, findings);
	}
}

static long implied_tasks_per_node(const struct request *request, const struct size *size)
{
	if (request->gpus_per_task)
		return exact_quotient(size->gpus_per_node, request->gpus_per_task);
	if (request->tasks && request->tasks == size->nodes && !request->tasks_per_gpu)
		return 1;
	return size->gpus_per_node * first_of(request->tasks_per_gpu, 1);
}

struct size request_resolve(const struct request *request, const struct recipe *recipe,
			    const struct partition *partition, struct findings *findings)
{
	const struct gpu *gpu = known_gpu(request, recipe, partition);
	long stated = recipe_number(recipe, KEY_GPUS_PER_NODE);
	long offered = request_gpus_per_node(
		(struct node_facts){ .partition = partition, .recipe = recipe, .gpu = gpu });
	struct size size = { .nodes = first_of(
				     request->nodes,
				     quotient_up(request->tasks, request->tasks_per_node)) };

	size.node_gpus = first_of(partition->gpus_per_node, offered);
	size.tasks_per_node =
		first_of(request->tasks_per_node, exact_quotient(request->tasks, size.nodes));
	long asked = first_of(request->gpus_per_node,
			      first_of(request->gpus_per_task * size.tasks_per_node,
				       exact_quotient(total_gpus(request), size.nodes)));
	long per_node = first_of(asked, offered);
	if (!per_node && size.tasks_per_node > 1)
		per_node = size.tasks_per_node;
	size.full_per_node = number_min(per_node, LIMIT_GPUS);
	size.gpus_per_node = size.full_per_node;

	long total = count_nodes(request, recipe, &size);
	bool is_assumed = !asked && !stated && !partition->gpus_per_node;
	if (is_assumed && !request->nodes && !divides(size.gpus_per_node, total)) {
		/* The node size was only a guess from the GPU, and the total contradicts it. */
		size = (struct size){ .gpus = size.gpus };
		total = size.gpus;
	}
	size.tasks_per_node = first_of(size.tasks_per_node, implied_tasks_per_node(request, &size));
	check_gpu_type(request->gpu_type, "the job asks for", recipe, findings);
	if (!request->gpu_type)
		check_gpu_type(partition->gpu, "the partition has", recipe, findings);
	check_nodes_have(request, &size, gpu, partition, findings);
	check_count(request, recipe, total, &size, findings);
	return size;
}

struct request request_resized(const struct request *request, const struct size *size, long world)
{
	struct request resized = *request;

	resized.nodes = resized.max_nodes = resized.tasks = resized.gpus = 0;
	resized.world = world;
	if (request->tasks && size->tasks_per_node == 1 && size->gpus_per_node > 1)
		resized.tasks_per_node = 1;
	if (!request->world)
		resized.gpus_per_node = size->full_per_node;
	return resized;
}
