#include <string.h>

#include "core/base/hostlist.h"
#include "core/base/limits.h"
#include "core/base/number.h"
#include "spank/client.h"
#include "spank/internals.h"

static long leading_number(const char *text)
{
	return text ? number_min(number_scan(&text, LIMIT_GPUS), LIMIT_GPUS) : 0;
}

static long count_option(struct arena *arena, const char *name)
{
	return leading_number(internals_get(arena, name));
}

static long gpu_option(struct arena *arena, const char *name, bool bare, const char **type)
{
	long count = 0;

	request_read_gpus(arena, internals_get(arena, name), bare, &count, type);
	return count;
}

/* --nodelist may also name a file, which Slurm has read by now. */
static long listed_nodes(struct arena *arena)
{
	const char *list = internals_get(arena, "nodelist");
	struct words nodes = { 0 };
	struct error error;

	if (!list || !hosts_expand(arena, list, &nodes, &error))
		return 0;
	words_sort_unique(&nodes);
	return (long)nodes.count;
}

struct request geometry_read(struct arena *arena)
{
	const char *nodes = internals_get(arena, "nodes");
	const char *range = nodes ? strchr(nodes, '-') : NULL;
	const char *exclusive = internals_get(arena, "exclusive");
	struct request request = {
		.nodes = leading_number(nodes),
		.max_nodes = range ? leading_number(range + 1) : 0,
		.listed_nodes = listed_nodes(arena),
		.tasks = count_option(arena, "ntasks"),
		.tasks_per_node = number_max(count_option(arena, "ntasks-per-node"),
					     count_option(arena, "tasks-per-node")),
		.tasks_per_gpu = count_option(arena, "ntasks-per-gpu"),
		.segment = count_option(arena, "segment"),
		.exclusive = text_equal(exclusive, "exclusive"),
	};
	const char **type = &request.gpu_type;

	request.gpus = gpu_option(arena, "gpus", true, type);
	request.gpus_per_task = number_max(gpu_option(arena, "gpus-per-task", true, type),
					   gpu_option(arena, "tres-per-task", false, type));
	request.gpus_per_node = gpu_option(arena, "gres", false, type);
	if (!request.gpus_per_node)
		request.gpus_per_node = gpu_option(arena, "gpus-per-node", true, type);
	long per_socket = gpu_option(arena, "gpus-per-socket", true, type);
	if (!request.gpus_per_node)
		request.gpus_per_node = number_min(
			per_socket * count_option(arena, "sockets-per-node"), LIMIT_GPUS);
	return request;
}

static bool any_set(struct arena *arena, const char *names)
{
	struct words options = words_split(arena, names, ",");

	for (size_t i = 0; i < options.count; i++)
		if (internals_get(arena, options.items[i]))
			return true;
	return false;
}

bool geometry_names_gpus(struct arena *arena)
{
	const char *type = NULL;

	return any_set(arena, "gpus,gpus-per-node,gpus-per-socket,gpus-per-task") ||
	       gpu_option(arena, "gres", false, &type) ||
	       gpu_option(arena, "tres-per-task", false, &type);
}

void geometry_check_gpu_binding(const struct request *request, long gpus_per_node,
				struct findings *findings)
{
	const char *gpu_bind = internals_get(findings->arena, "gpu-bind");
	const char *tres_bind = internals_get(findings->arena, "tres-bind");

	if (request->gpus_per_task == 1 && gpus_per_node > 1 && !comma_list_has(gpu_bind, "none") &&
	    !(tres_bind && strstr(tres_bind, "none")))
		findings_add(
			findings, "gpus-per-task",
			"--gpus-per-task=1 hides the node's other GPUs from each rank, so NCCL "
			"may not reach its peers; use --gpus-per-node=%ld, or add --gpu-bind=none",
			gpus_per_node);
}

static void want(struct arena *arena, struct variables *options, const char *name,
		 const char *value)
{
	variables_put(arena, options, (struct variable){ name, value, NULL });
}

static void want_count(struct arena *arena, struct variables *options, const char *name, long count)
{
	want(arena, options, name, text_format(arena, "%ld", count));
}

static void want_gpus(struct arena *arena, struct variables *options, const struct verdict *verdict)
{
	const char *other_gres = internals_get(arena, "gres");
	long count = verdict->size.gpus_per_node;

	if (verdict->partition->gpu_request == GPU_REQUEST_PER_NODE && !other_gres)
		want_count(arena, options, "gpus-per-node", count);
	else if (verdict->partition->gpu_request != GPU_REQUEST_NONE)
		want(arena, options, "gres",
		     text_format(arena, "%s%sgpu:%ld", other_gres ? other_gres : "",
				 other_gres ? "," : "", count));
}

struct variables geometry_missing(struct arena *arena, const struct request *request,
				  const struct verdict *verdict)
{
	const struct size *size = &verdict->size;
	const struct partition *partition = verdict->partition;
	bool whole_nodes = !partition->shared_nodes && (size->gpus_per_node >= size->node_gpus ||
							partition->gpu_request == GPU_REQUEST_NONE);
	struct variables options = { 0 };

	if (!internals_get(arena, "nodes"))
		want_count(arena, &options, "nodes", size->nodes);
	/* With a node range that the user kept by skipping its rule, the count must stay open. */
	if (!request->tasks && request->max_nodes <= request->nodes)
		want_count(arena, &options, "ntasks", size->nodes * size->tasks_per_node);
	if (!request->tasks_per_node && !request->tasks_per_gpu)
		want_count(arena, &options, "ntasks-per-node", size->tasks_per_node);
	if (!geometry_names_gpus(arena))
		want_gpus(arena, &options, verdict);
	if (whole_nodes && !any_set(arena, "exclusive,oversubscribe"))
		want(arena, &options, "exclusive", "");
	if (whole_nodes && !any_set(arena, "mem,mem-per-cpu,mem-per-gpu,oversubscribe"))
		want(arena, &options, "mem", "0");
	if (verdict->plan.segment && !request->segment && size->nodes > 1)
		want_count(arena, &options, "segment", verdict->plan.segment);
	return options;
}
