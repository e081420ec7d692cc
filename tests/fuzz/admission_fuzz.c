/*
 * A request and then an update, as a user could send them to the controller. Each line is
 * NAME=VALUE, and a line of "--" starts the update. No admitted job may count more GPUs than the
 * cap.
 */
#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

#include "job_submit/admission.h"
#include "tests/fuzz/support.h"

#define CAP 16

static const char site_text[] =
	"partitions:\n"
	"  default: {gpus_per_node: 4}\n"
	"  mixed: {node_types: {gb200: {gpus_per_node: 4, gres_type: gb200, nodes: 'n[1-4]'},\n"
	"    h100: {gpus_per_node: 8, feature: hopper}, cpu: {gpus_per_node: 0, feature: cpu, "
	"nodes: 'c[1-9]'}}}\n"
	"policies:\n"
	"  - {max_gpus: 16}\n"
	"  - {when: {qos: [high], min_gpus: 8}, unless: {reservation: [r*]}, allow_recipes: "
	"['qwen3-*'],\n"
	"     require_recipe: yes, allow_set: [gbs]}\n";

static long count(const char *const *lines, const char *name)
{
	return number_or(environ_get(lines, name), 0, LIMIT_GPUS, 0);
}

/* The module reads two bytes' worth for these. */
static long short_count(const char *const *lines, const char *name)
{
	return count(lines, name) & 0xffff;
}

static struct slurm_request request_in(struct arena *arena, const char *const *lines)
{
	static const char *const scopes[GPU_SCOPE_COUNT] = { "job", "node", "socket", "task" };
	struct slurm_request asked = { .min_nodes = count(lines, "min_nodes"),
				       .max_nodes = count(lines, "max_nodes"),
				       .fewest_nodes = count(lines, "fewest"),
				       .spread = count(lines, "spread"),
				       .node_list = environ_get(lines, "list"),
				       .listed_nodes =
					       slurm_request_count_list(environ_get(lines, "list")),
				       .contiguous = count(lines, "contiguous"),
				       .excluded_nodes = environ_get(lines, "exclude"),
				       .features = environ_get(lines, "features"),
				       .prefer = environ_get(lines, "prefer"),
				       .cpus = count(lines, "cpus"),
				       .cpus_per_node = short_count(lines, "cpus_per_node"),
				       .cpus_per_task = short_count(lines, "cpus_per_task"),
				       .tasks = count(lines, "tasks"),
				       .tasks_per_node = short_count(lines, "tasks_per_node"),
				       .tasks_per_socket = short_count(lines, "tasks_per_socket"),
				       .tasks_per_gpu = short_count(lines, "tasks_per_gpu"),
				       .sockets_per_node = short_count(lines, "sockets"),
				       .segment = short_count(lines, "segment"),
				       .exclusive = count(lines, "exclusive") };

	for (enum gpu_scope scope = 0; scope < GPU_SCOPE_COUNT; scope++)
		asked.gres[scope] = gres_list_read(arena, environ_get(lines, scopes[scope]));
	return asked;
}

static struct association association_in(struct arena *arena, const char *const *lines)
{
	const char *list = environ_get(lines, "partition");
	struct words names = words_split(arena, list, ",");
	struct association association = { .identity = { .user = "ada",
							 .qos = environ_get(lines, "qos"),
							 .reservation =
								 environ_get(lines, "reservation"),
							 .complete = true } };

	words_add(arena, &names, "batch");
	for (size_t i = 0; i < names.count - (names.count > 1); i++)
		APPEND(arena, association.partitions, association.count,
		       (struct slurm_partition){ names.items[i], count(lines, "whole"),
						 count(lines, "MinNodes"), count(lines, "MaxNodes"),
						 count(lines, "total_nodes"),
						 count(lines, "total_cpus") });
	return association;
}

static const char *const *lines_of(struct arena *arena, const char *text, size_t length)
{
	struct words lines = words_split(arena, arena_strndup(arena, text, length), "\n");

	words_add(arena, &lines, NULL);
	return lines.items;
}

static bool is_admitted(const struct decision *decision)
{
	fuzz_findings(&decision->findings);
	if (findings_refuse(&decision->findings))
		return false;
	promise(decision->gpus <= CAP);
	return true;
}

static void update(struct arena *arena, const struct site *site, struct job_desc job,
		   const struct decision *admitted, const char *const *lines)
{
	struct slurm_request asked = job.asked;

	job.asked = (struct slurm_request){ .min_nodes = first_of(asked.min_nodes, 1),
					    .max_nodes = first_of(admitted->amendments.max_nodes,
								  asked.max_nodes),
					    .features = asked.features,
					    .cpus = asked.cpus };
	memcpy(job.asked.gres, asked.gres, sizeof(asked.gres));
	job.association = association_in(arena, lines);
	struct update update = { job,
				 admin_comment_write(arena, admitted->frozen, admitted->comment),
				 request_in(arena, lines),
				 .changes_association = count(lines, "moves"),
				 .fails_after_cpus = count(lines, "may_fail"),
				 .limit_follows_tasks = count(lines, "follows"),
				 .list_is_required = count(lines, "required") };
	if (admission_concerns_update(arena, &update)) {
		struct decision decision = admission_of_update(arena, site, &update);

		is_admitted(&decision);
	}
}

void fuzz(struct arena *arena, const char *bytes, __attribute__((unused)) size_t length)
{
	const char *rest = strstr(bytes, "\n--\n");
	const char *const *lines =
		lines_of(arena, bytes, rest ? (size_t)(rest - bytes) : strlen(bytes));
	const char *plan = environ_get(lines, "plan");
	struct job_desc job = { request_in(arena, lines), association_in(arena, lines),
				.heterogeneous = count(lines, "het") };
	struct error error;
	struct site site;

	promise(site_from_document(arena,
				   document_parse(arena, "site.yaml", site_text, strlen(site_text),
						  DUPLICATES_REFUSED, &error),
				   &site, &error));
	if (plan)
		job.frozen_plan = text_format(arena, "%sdigest=%016" PRIx64, plan,
					      text_hash(plan, strlen(plan)));
	if (!admission_concerns(&job))
		return;
	struct site_cache cache = { .site = &site,
				    .data_dir = fuzz_catalog.data_dir,
				    .trust = { geteuid() } };
	struct decision decision = admission_of_job(arena, &cache, &job);
	if (is_admitted(&decision) && rest)
		update(arena, &site, job, &decision, lines_of(arena, rest, strlen(rest)));
	site_cache_release(&cache);
}
