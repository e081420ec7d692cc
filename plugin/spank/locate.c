#include "spank/locate.h"

#include <slurm/slurm.h>
#include <unistd.h>

#include "core/base/hostlist.h"
#include "query/query.h"
#include "spank/internals.h"

#define HAS_BLOCK_TOPOLOGY (SLURM_VERSION_NUMBER >= SLURM_VERSION_NUM(23, 11, 0))
#define HAS_PARTITION_TOPOLOGY (SLURM_VERSION_NUMBER >= SLURM_VERSION_NUM(25, 5, 0))

struct words locate_domains(struct arena *arena, const struct plan *plan, const struct site *site,
			    const char *partition)
{
	struct query query = { arena, SLURM_PREFIX "/bin/", (const char *const *)environ };
	struct words named = site_partition(site, partition)->nvlink_domains;

	if (named.count || !plan->gpu || !plan->gpu->nvl72 || !HAS_BLOCK_TOPOLOGY ||
	    !internals_may_have_blocks(arena))
		return named;
	if (!HAS_PARTITION_TOPOLOGY)
		partition = NULL;
	return query_partition_blocks(&query, partition);
}

/* Only the controller knows a cloud node's address, and under PrivateData it does not tell. */
const char *locate_address(struct arena *arena, const char *node)
{
	node_info_msg_t *answer = NULL;
	const char *address = NULL;

	if (slurm_load_node_single(&answer, arena_strdup(arena, node), SHOW_ALL) == SLURM_SUCCESS) {
		if (answer->record_count && answer->node_array[0].node_addr)
			address = arena_strdup(arena, answer->node_array[0].node_addr);
		slurm_free_node_info_msg(answer);
	}
	if (!address)
		address = internals_node_address(arena, node);
	if (!address)
		return node;
	return address;
}

const long *locate_tasks_of_step(struct arena *arena, uint32_t job_id, uint32_t step_id, long tasks,
				 struct words *nodes)
{
	slurm_step_id_t id = { .job_id = job_id, .step_id = step_id, .step_het_comp = NO_VAL };
	slurm_step_layout_t *layout = slurm_job_step_layout_get(&id);
	long *node_of_task = arena_alloc(arena, (size_t)tasks, sizeof(long));
	struct error error;

	if (!layout)
		return NULL;
	bool ok = layout->node_list && layout->task_cnt == tasks &&
		  hosts_expand(arena, layout->node_list, nodes, &error) &&
		  nodes->count == layout->node_cnt;
	for (uint32_t node = 0; ok && node < layout->node_cnt; node++)
		for (uint16_t i = 0; i < layout->tasks[node]; i++)
			if (layout->tids[node][i] < tasks)
				node_of_task[layout->tids[node][i]] = node;
	slurm_job_step_layout_free(layout);
	if (!ok)
		return NULL;
	return node_of_task;
}
