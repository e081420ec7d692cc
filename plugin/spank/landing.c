#include "spank/landing.h"

#include <fcntl.h>
#include <slurm/slurm.h>
#include <spawn.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "core/base/hostlist.h"
#include "core/step/racks.h"

#define HAS_BLOCK_TOPOLOGY (SLURM_VERSION_NUMBER >= SLURM_VERSION_NUM(23, 11, 0))

/* The library's topology calls change in every release; scontrol's output does not. */
static const char *show_topology(struct arena *arena)
{
	char *argv[] = { arena_strdup(arena, SLURM_PREFIX "/bin/scontrol"),
			 arena_strdup(arena, "show"), arena_strdup(arena, "topology"), NULL };
	struct text output = { .arena = arena };
	posix_spawn_file_actions_t actions;
	char buffer[4096];
	int channel[2];
	pid_t child = 0;

	if (pipe2(channel, O_CLOEXEC) != 0)
		return "";
	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_adddup2(&actions, channel[1], STDOUT_FILENO);
	posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
	bool started = posix_spawn(&child, argv[0], &actions, NULL, argv, environ) == 0;
	posix_spawn_file_actions_destroy(&actions);
	close(channel[1]);
	for (ssize_t got = 0; started && (got = read(channel[0], buffer, sizeof(buffer))) > 0;)
		text_append(&output, buffer, (size_t)got);
	close(channel[0]);
	if (started)
		waitpid(child, NULL, 0);
	return text_string(&output);
}

struct words landing_domains(struct arena *arena, const struct plan *plan,
			     const struct partition *partition, const char *address_pattern)
{
	/* A batch job's SLURM_TOPOLOGY_ADDR_PATTERN saves asking where there are no blocks. */
	bool may_have_blocks =
		HAS_BLOCK_TOPOLOGY && (!address_pattern || strstr(address_pattern, "block"));

	if (partition->nvlink_domains.count || !plan->gpu || !plan->gpu->nvl72 || !may_have_blocks)
		return partition->nvlink_domains;
	return racks_from_topology(arena, show_topology(arena));
}

const long *landing_of_step(struct arena *arena, uint32_t job_id, uint32_t step_id, long tasks,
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
	return ok ? node_of_task : NULL;
}
