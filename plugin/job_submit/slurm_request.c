#include "job_submit/slurm_request.h"

#include <string.h>
#include <strings.h>

#include "core/base/hostlist.h"

/* Slurm takes the last count of a type that stands twice. GPUs of different types add up. */
static void add_gpus(struct gres_list *list, long gpus, const char *type)
{
	bool same = !list->gpus || (type ? text_equal(type, list->type) : !list->typed);

	if (same) {
		list->gpus = number_max(list->gpus, gpus);
		list->type = type;
	} else {
		list->gpus = number_min(list->gpus + gpus, LIMIT_GPUS);
		list->type = NULL;
	}
	list->typed |= type != NULL;
}

struct gres_list gres_list_read(struct arena *arena, const char *text)
{
	struct words items = words_split(arena, text, ",");
	struct gres_list list = { .text = text };

	for (size_t i = 0; i < items.count; i++) {
		/* Slurm looks for "gres" anywhere in an item, and needs nothing between it and the
		 * name. */
		const char *mark = strstr(items.items[i], "gres");
		const char *item = mark ? mark + strlen("gres") : items.items[i];
		const char *name = item + strspn(item, ":/");
		const char *type = NULL;
		long gpus = 0;

		request_read_gpus(arena, item, false, &gpus, &type);
		if (gpus)
			add_gpus(&list, gpus, type);
		name = text_lower(arena, arena_strndup(arena, name, strcspn(name, ":=")));
		list.shares |= text_equal(name, "shard") || text_equal(name, "mps");
	}
	return list;
}

const char *gres_list_item(struct arena *arena, const struct gres_list *like, long gpus)
{
	const char *name = text_after(like->text, "gres:") ? "gres:gpu" : "gres/gpu";

	if (like->type)
		return text_format(arena, "%s:%s:%ld", name, like->type, gpus);
	return text_format(arena, "%s:%ld", name, gpus);
}

long slurm_request_count_list(const char *node_list)
{
	struct error error;
	long count = 0;

	if (!node_list || !*node_list)
		return 0;
	/* Slurm expands functions, as in block{n1}. */
	if (!hosts_count(node_list, &count, &error) || strchr(node_list, '{'))
		return LIMIT_GPUS;
	return count;
}

static long gpus_in(const struct slurm_request *asked, enum gpu_scope scope)
{
	return first_of(asked->gres[scope].gpus, asked->gres[scope].shares);
}

bool slurm_request_names_gpus(const struct slurm_request *asked)
{
	for (enum gpu_scope scope = 0; scope < GPU_SCOPE_COUNT; scope++)
		if (gpus_in(asked, scope))
			return true;
	return asked->tasks_per_gpu || asked->implied_gpus;
}

const char *slurm_request_gpu_type(const struct slurm_request *asked)
{
	const char *type = NULL;

	for (const struct gres_list *list = asked->gres; list < asked->gres + GPU_SCOPE_COUNT;
	     list++) {
		if (!list->gpus)
			continue;
		if (!list->type || (type && !text_equal(type, list->type)))
			return NULL;
		type = list->type;
	}
	return type;
}

/*
 * The nodes that a constraint such as "a*2&b*4" asks for: 6 with `most`, and else 4, since one node
 * may have both features.
 */
static long featured_nodes(const char *features, bool most)
{
	long nodes = 0;

	for (const char *at = features; at && (at = strchr(at, '*'));) {
		at += 1 + strspn(at + 1, " +");
		long count = number_scan(&at, LIMIT_GPUS);
		if (most)
			nodes += count;
		else
			nodes = number_max(nodes, count);
		nodes = number_min(nodes, LIMIT_GPUS);
	}
	return nodes;
}

static long largest(const long *counts, size_t size)
{
	long max = 1;

	for (size_t i = 0; i < size; i++)
		max = number_max(max, counts[i]);
	return max;
}

long slurm_request_min_nodes(const struct slurm_request *asked, long node_gpus)
{
	long gpus = number_max(asked->gres[GPUS_PER_JOB].gpus,
			       gpus_times(asked->tasks, asked->gres[GPUS_PER_TASK].gpus));
	long featured = featured_nodes(asked->features, false);

	/* Slurm tries --prefer in place of --constraint. */
	if (asked->prefer)
		featured = number_min(featured, featured_nodes(asked->prefer, false));
	long counts[] = { asked->min_nodes, featured,
			  quotient_up(gpus, first_of(asked->gres[GPUS_PER_NODE].gpus, node_gpus)) };

	return largest(counts, COUNT_OF(counts));
}

static long nodes_filled(const struct slurm_request *asked, long tasks_per_node)
{
	long cpus_per_node = number_max(asked->cpus_per_node,
					tasks_per_node * first_of(asked->cpus_per_task, 1));
	long gpus = number_max(gpus_in(asked, GPUS_PER_JOB), asked->implied_gpus);
	long counts[] = {
		asked->min_nodes,
		asked->earlier_nodes,
		/* Slurm fills the gaps in a contiguous job's list. */
		asked->contiguous && asked->listed_nodes > 1 ? LIMIT_GPUS : asked->listed_nodes,
		featured_nodes(asked->features, true),
		featured_nodes(asked->prefer, true),
		quotient_up(asked->tasks, tasks_per_node),
		quotient_up(asked->cpus, cpus_per_node),
		quotient_up(gpus, first_of(gpus_in(asked, GPUS_PER_NODE), 1)),
	};

	return largest(counts, COUNT_OF(counts));
}

long slurm_request_useful_nodes(const struct slurm_request *asked)
{
	return nodes_filled(asked, 1);
}

long slurm_request_packed_nodes(const struct slurm_request *asked)
{
	if (asked->spread)
		return nodes_filled(asked, 1);
	return nodes_filled(asked, first_of(asked->tasks_per_node, 1));
}

long slurm_request_expected_nodes(const struct slurm_request *asked, long node_cpus, long node_gpus)
{
	long each = asked->cpus_per_task;

	if (!each && asked->tasks)
		each = asked->cpus_per_node;
	each = number_max(each, 1);
	long tasks = number_max(asked->tasks, quotient_up(asked->cpus, each));
	/* No script can see a node's sockets, and most nodes have two. */
	long per_node = first_of(asked->tasks_per_node, 2 * asked->tasks_per_socket);
	long gpus = asked->implied_gpus;

	if (asked->tasks_per_gpu && !asked->gres[GPUS_PER_JOB].gpus)
		gpus = quotient_up(asked->tasks, asked->tasks_per_gpu);
	long counts[] = { slurm_request_min_nodes(asked, node_gpus),
			  asked->expected_nodes,
			  asked->listed_nodes < LIMIT_GPUS ? asked->listed_nodes : 0,
			  featured_nodes(text_or_else(asked->prefer, asked->features), false),
			  quotient_up(tasks, node_cpus / each),
			  quotient_up(tasks, per_node),
			  quotient_up(gpus, first_of(asked->gres[GPUS_PER_NODE].gpus, node_gpus)) };

	return largest(counts, COUNT_OF(counts));
}

long slurm_request_max_nodes(const struct slurm_request *asked)
{
	if (asked->max_nodes)
		return number_max(asked->max_nodes, asked->min_nodes);
	return slurm_request_useful_nodes(asked);
}

/* Counts in several scopes describe the same GPUs, unless their types may differ. */
static bool scopes_add_up(const struct slurm_request *asked)
{
	const char *type = NULL;
	long scopes = 0;
	bool differ = false;

	for (const struct gres_list *list = asked->gres; list < asked->gres + GPU_SCOPE_COUNT;
	     list++) {
		scopes += list->gpus > 0;
		differ |= list->typed && (!list->type || (type && !text_equal(type, list->type)));
		type = text_or_else(list->type, type);
	}
	return scopes > 1 && differ;
}

/* Slurm gives GPUs per task to as many tasks as the job's CPUs would hold, those of --mincpus too.
 */
static long tasks_in_cpus(const struct slurm_request *asked, long nodes)
{
	return number_max(asked->cpus, gpus_times(nodes, asked->cpus_per_node)) /
	       first_of(asked->cpus_per_task, 1);
}

bool slurm_request_is_open(const struct slurm_request *asked)
{
	/* --sockets-per-node is a minimum, and each socket that the job touches brings its GPUs. */
	return !gpus_in(asked, GPUS_PER_NODE) &&
	       (gpus_in(asked, GPUS_PER_SOCKET) ||
		(asked->tasks_unknown && (gpus_in(asked, GPUS_PER_TASK) || asked->tasks_per_gpu)));
}

long slurm_request_max_gpus(const struct slurm_request *asked, long nodes, long installed)
{
	struct request request = { .nodes = nodes,
				   .tasks = asked->tasks,
				   .tasks_per_node = asked->tasks_per_node,
				   .tasks_per_gpu = asked->tasks_per_gpu,
				   .gpus = number_max(gpus_in(asked, GPUS_PER_JOB),
						      asked->implied_gpus),
				   .gpus_per_node = gpus_in(asked, GPUS_PER_NODE),
				   .gpus_per_task = gpus_in(asked, GPUS_PER_TASK) };
	long named = request_max_gpus(&request, 0);
	/* With more nodes than GPUs, which only an update can ask for, Slurm's choice of GPUs
	 * overflows. */
	bool overflows = request.gpus && nodes > request.gpus && !request.gpus_per_node;

	if (!request.gpus_per_node)
		named = number_max(named, number_min(gpus_times(tasks_in_cpus(asked, nodes),
								request.gpus_per_task),
						     installed));
	if (asked->exclusive || overflows || scopes_add_up(asked) || slurm_request_is_open(asked))
		return number_max(named, installed);
	return named;
}

struct request slurm_request_simplify(const struct slurm_request *asked)
{
	const struct gres_list *gres = asked->gres;
	struct request request = { .nodes = asked->min_nodes,
				   .max_nodes = asked->max_nodes,
				   .listed_nodes = asked->listed_nodes,
				   .tasks = asked->tasks,
				   .tasks_per_node = asked->tasks_per_node,
				   .tasks_per_gpu = asked->tasks_per_gpu,
				   .gpus = gres[GPUS_PER_JOB].gpus,
				   .gpus_per_node =
					   number_max(gres[GPUS_PER_NODE].gpus,
						      gpus_times(gres[GPUS_PER_SOCKET].gpus,
								 asked->sockets_per_node)),
				   .gpus_per_task = gres[GPUS_PER_TASK].gpus,
				   .constraint = asked->features,
				   .prefer = asked->prefer,
				   .segment = asked->segment,
				   .exclusive = asked->exclusive };

	for (enum gpu_scope scope = 0; scope < GPU_SCOPE_COUNT; scope++)
		request.gpu_type = text_or_else(gres[scope].type, request.gpu_type);
	if (!request.nodes && !request.tasks && !request.gpus)
		request.nodes = number_max(request.listed_nodes, 1);
	return request;
}
