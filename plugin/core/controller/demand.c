#include "core/controller/demand.h"

#include <string.h>

#include "core/base/hostlist.h"
#include "core/base/limits.h"
#include "core/base/number.h"

static long read_gpus(struct arena *arena, const char *resources, const char **type)
{
	struct words items = words_split(arena, resources, ",");
	long count = 0;

	/* Slurm looks for "gres" anywhere in an item, and needs nothing between it and the name. */
	for (size_t i = 0; i < items.count; i++) {
		const char *mark = strstr(items.items[i], "gres");
		request_read_gpus(arena, mark ? mark + strlen("gres") : items.items[i], false,
				  &count, type);
	}
	return count;
}

long demand_count_gpus(struct arena *arena, const char *resources)
{
	const char *type = NULL;

	return read_gpus(arena, resources, &type);
}

bool demand_names_gpus(struct arena *arena, const struct demand *demand)
{
	for (enum gpu_scope scope = 0; scope < GPU_SCOPE_COUNT; scope++)
		if (demand_count_gpus(arena, demand->resources[scope]))
			return true;
	return demand->tasks_per_gpu != 0;
}

static long rounded_up(long number, long divisor)
{
	return divisor > 1 ? (number + divisor - 1) / divisor : number;
}

static long listed_nodes(const struct demand *demand)
{
	struct error error;
	long count = 0;

	if (!demand->node_list || !*demand->node_list)
		return 0;
	/* Slurm fills the gaps in a contiguous job's list, and expands functions: block{n1}. */
	if (!hosts_count(demand->node_list, &count, &error) || (demand->contiguous && count > 1) ||
	    strchr(demand->node_list, '{'))
		return LIMIT_GPUS;
	return count;
}

static long featured_nodes(const char *features)
{
	long count = 0;

	for (const char *at = features; at && (at = strchr(at, '*'));) {
		at += 1 + strspn(at + 1, " +");
		count = number_min(count + number_scan(&at, LIMIT_GPUS), LIMIT_GPUS);
	}
	return count;
}

static long nodes_for_tasks(const struct demand *demand)
{
	long packed = demand->spread ? 1 : number_max(demand->tasks_per_node, 1);
	long cpus_per_node = number_max(demand->cpus_per_node, packed * demand->cpus_per_task);

	return number_max(rounded_up(demand->tasks, packed),
			  rounded_up(demand->cpus, number_max(cpus_per_node, packed)));
}

long demand_most_nodes(struct arena *arena, const struct demand *demand)
{
	if (demand->max_nodes)
		return number_max(demand->max_nodes, demand->min_nodes);
	long counts[] = { demand->min_nodes,
			  demand->earlier_nodes,
			  listed_nodes(demand),
			  featured_nodes(demand->features),
			  nodes_for_tasks(demand),
			  rounded_up(demand_count_gpus(arena, demand->resources[GPUS_PER_JOB]),
				     demand_count_gpus(arena, demand->resources[GPUS_PER_NODE])) };
	long most = 1;

	for (size_t i = 0; i < COUNT_OF(counts); i++)
		most = number_max(most, counts[i]);
	return most;
}

static long times(long a, long b)
{
	return number_min(a * b, LIMIT_GPUS);
}

long demand_most_gpus(struct arena *arena, const struct demand *demand, long node_gpus)
{
	long nodes = demand_most_nodes(arena, demand);
	long whole = times(nodes, node_gpus);
	long tasks = demand->tasks ? demand->tasks : times(nodes, demand->tasks_per_node);
	long asked[GPU_SCOPE_COUNT];

	for (enum gpu_scope scope = 0; scope < GPU_SCOPE_COUNT; scope++)
		asked[scope] = demand_count_gpus(arena, demand->resources[scope]);
	long most = number_max(asked[GPUS_PER_JOB], times(nodes, asked[GPUS_PER_NODE]));
	if (asked[GPUS_PER_SOCKET])
		most = number_max(most, demand->sockets_per_node
						? times(times(nodes, demand->sockets_per_node),
							asked[GPUS_PER_SOCKET])
						: whole);
	if (asked[GPUS_PER_TASK])
		most = number_max(most, tasks ? times(tasks, asked[GPUS_PER_TASK]) : whole);
	if (!most && demand->tasks_per_gpu)
		most = tasks ? rounded_up(tasks, demand->tasks_per_gpu) : whole;
	return demand->exclusive ? number_max(most, whole) : most;
}

struct request demand_as_request(struct arena *arena, const struct demand *demand)
{
	struct request request = { .nodes = demand->min_nodes,
				   .max_nodes = demand->max_nodes,
				   .listed_nodes = listed_nodes(demand),
				   .tasks = demand->tasks,
				   .tasks_per_node = demand->tasks_per_node,
				   .tasks_per_gpu = demand->tasks_per_gpu,
				   .segment = demand->segment,
				   .exclusive = demand->exclusive };
	const char *const *resources = demand->resources;

	request.gpus = read_gpus(arena, resources[GPUS_PER_JOB], &request.gpu_type);
	request.gpus_per_task = read_gpus(arena, resources[GPUS_PER_TASK], &request.gpu_type);
	request.gpus_per_node =
		number_max(read_gpus(arena, resources[GPUS_PER_NODE], &request.gpu_type),
			   times(read_gpus(arena, resources[GPUS_PER_SOCKET], &request.gpu_type),
				 demand->sockets_per_node));
	if (!request.nodes && !request.tasks && !request.gpus)
		request.nodes = number_max(request.listed_nodes, 1);
	return request;
}
