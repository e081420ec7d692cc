/* srun: a step inside a job, or a first srun that makes its own allocation. */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "core/base/hostlist.h"
#include "core/base/limits.h"
#include "core/base/number.h"
#include "core/step/task.h"
#include "spank/client.h"
#include "spank/internals.h"
#include "spank/landing.h"

#define GPUS_VARIABLE "SLURM_GPUS_PER_NODE"

static const char *enclosing_plan;
static const char *withheld_gpus;
static int components;

/* Set by srun_post_opt() if this step has a plan. */
static struct frozen frozen;
static const struct site *site;
static bool allocates;

static long from_environment(const char *name)
{
	return number_or(getenv(name), 1, LIMIT_TOKENS, 0);
}

/* What we filled in for the job must not change what the script's own srun options mean. */
static void withhold_filled_options(struct arena *arena, const struct frozen *job)
{
	/* An inherited task count would beat the step's --ntasks-per-node. */
	if (job->filled_tasks && job->filled_tasks == from_environment("SLURM_NTASKS") &&
	    getenv("SLURM_NTASKS_PER_NODE")) {
		unsetenv("SLURM_NTASKS");
		unsetenv("SLURM_NPROCS");
	}
	/* Beside this, 26.05 refuses a step's --gres. A step has the job's GPUs without it. */
	if (job->gpus_per_node && job->gpus_per_node == from_environment(GPUS_VARIABLE)) {
		withheld_gpus = text_format(arena, "%ld", job->gpus_per_node);
		unsetenv(GPUS_VARIABLE);
	}
}

void srun_init(struct plugin *plugin)
{
	const char *plan = getenv(FROZEN_VARIABLE);
	struct frozen enclosing;
	struct error error;

	unsetenv(STEP_VARIABLE);
	if (!plan)
		return;
	enclosing_plan = arena_strdup(&plugin->arena, plan);
	options_forget_inherited();
	if (frozen_read(&plugin->arena, plan, &enclosing, &error))
		withhold_filled_options(&plugin->arena, &enclosing);
}

static void turn_off(spank_t spank, struct arena *arena)
{
	if (!enclosing_plan)
		return;
	client_restore_environment(arena);
	spank_job_control_unsetenv(spank, FROZEN_NAME);
	unsetenv(FROZEN_VARIABLE);
	setenv(STEP_VARIABLE, "off", 1);
}

/* A step with a recipe of its own still runs on the enclosing job's nodes. */
static void keep_job_size(struct arena *arena)
{
	struct frozen enclosing;
	struct error error;

	if (enclosing_plan && frozen_read(arena, enclosing_plan, &enclosing, &error)) {
		frozen.nodes = enclosing.nodes;
		frozen.gpus_per_node = enclosing.gpus_per_node;
	}
}

void srun_post_opt(spank_t spank, struct plugin *plugin)
{
	struct arena *arena = &plugin->arena;
	const struct choices *choices = &plugin->choices;

	components++;
	if (withheld_gpus && !geometry_names_gpus(arena))
		setenv(GPUS_VARIABLE, withheld_gpus, 0);
	if (text_equal(choices->recipe, "none")) {
		turn_off(spank, arena);
		return;
	}
	if (!options_given(choices) && !enclosing_plan)
		return;
	allocates = !getenv("SLURM_JOB_ID") && !internals_get(arena, "jobid");
	if (options_given(choices) && (components > 1 || getenv("SLURM_HET_SIZE")))
		submit_refuse_heterogeneous();
	if (components > 1)
		return;
	if (allocates && !choices->recipe && enclosing_plan) {
		client_warn_of_nested_job(arena);
		turn_off(spank, arena);
		unsetenv(STEP_VARIABLE);
		return;
	}
	client_restore_environment(arena);
	site = client_site(plugin);
	frozen = client_plan(plugin, site, enclosing_plan);
	if (allocates) {
		submit_job(spank, plugin, site, &frozen);
	} else if (options_given(choices)) {
		keep_job_size(arena);
		client_freeze(spank, arena, &frozen);
	}
}

static struct step describe_step(spank_t spank, struct plugin *plugin,
				 const struct request *request)
{
	struct arena *arena = &plugin->arena;
	const char *per_node = getenv("SLURM_TASKS_PER_NODE");
	struct step step = { .frozen = &frozen,
			     .site = site,
			     .partition = getenv("SLURM_JOB_PARTITION"),
			     .environment = client_exported_environment(arena),
			     .own_options = !allocates && options_given(&plugin->choices) };
	struct words command = { 0 };
	uint32_t nodes = 0;
	uint32_t tasks = 0;
	char **argv = NULL;
	int argc = 0;

	spank_get_item(spank, S_JOB_NNODES, &nodes);
	spank_get_item(spank, S_JOB_TOTAL_TASK_COUNT, &tasks);
	spank_get_item(spank, S_JOB_ARGV, &argc, &argv);
	for (int i = 0; i < argc && argv[i]; i++)
		words_add(arena, &command, argv[i]);
	step.invocation = command_inspect(arena, &command);
	step.size = (struct step_size){ .nodes = nodes, .tasks = tasks };
	/* salloc's shell may be a step of one task, and is no launcher. */
	step.size.irregular = components > 1 || (per_node && strchr(per_node, ',')) ||
			      internals_get(arena, "interactive");
	step.size.gpus_per_node = step_gpus_per_node(&step, request, (const char *const *)environ);
	return step;
}

/* Advice only: the controller never sees a step's options. */
static void hold_to_policy(struct arena *arena, const struct step *step, struct findings *findings)
{
	long nodes = number_max(from_environment("SLURM_JOB_NUM_NODES"), step->size.nodes);
	struct applicant applicant = { .recipe = frozen.recipe,
				       .identity = client_identity(arena, site),
				       .partition = step->partition,
				       .gpus = nodes * number_max(frozen.gpus_per_node,
								  step->size.gpus_per_node) };

	applicant.identity.account = getenv("SLURM_JOB_ACCOUNT");
	applicant.identity.qos = getenv("SLURM_JOB_QOS");
	policy_judge(site, &applicant, findings);
}

/* Checks where the ranks landed. Returns the racks, or NULL if none are known. */
static const struct racks *check_racks(spank_t spank, struct arena *arena, const struct step *step,
				       struct step_verdict *verdict, bool for_record)
{
	bool judged = verdict->kind != STEP_HELPER && verdict->layout_holds &&
		      !step->invocation.harmless && racks_matter(&verdict->plan);
	struct words nodes = { 0 };
	uint32_t job_id = 0;
	uint32_t step_id = 0;

	if (!judged && !for_record)
		return NULL;
	struct words domains =
		landing_domains(arena, &verdict->plan, site_partition(site, step->partition),
				getenv("SLURM_TOPOLOGY_ADDR_PATTERN"));
	spank_get_item(spank, S_JOB_ID, &job_id);
	spank_get_item(spank, S_JOB_STEPID, &step_id);
	const long *node_of_task =
		domains.count ? landing_of_step(arena, job_id, step_id, step->size.tasks, &nodes)
			      : NULL;
	if (!node_of_task)
		return NULL;
	struct racks *racks = arena_alloc(arena, 1, sizeof(*racks));
	*racks = racks_locate(arena, &nodes, &domains);
	if (judged)
		step_judge_racks(step, racks, node_of_task, verdict);
	return racks;
}

/* Whether the option asks for a binding, and not just for a report of it. */
static bool binds_itself(struct arena *arena, const char *option, bool *verbose)
{
	struct words parts = words_split(arena, internals_get(arena, option), ",");
	bool binds = false;

	for (size_t i = 0; i < parts.count; i++) {
		*verbose |= comma_list_has("v,verbose", parts.items[i]);
		binds |= !comma_list_has("v,verbose,q,quiet", parts.items[i]);
	}
	return binds;
}

static void instruct_nodes(struct arena *arena, const struct step *step, enum step_kind kind)
{
	bool verbose = false;
	bool binds = frozen.bind != BIND_NONE;
	bool cpus = !binds_itself(arena, "cpu-bind", &verbose) && binds;
	bool memory = !binds_itself(arena, "mem-bind", &verbose) && binds;

	setenv(STEP_VARIABLE,
	       text_format(arena, "%s%s%s%s,gpus=%ld", step_kind_names[kind], cpus ? ",cpus" : "",
			   memory ? ",memory" : "", verbose ? ",verbose" : "",
			   step->size.gpus_per_node),
	       1);
	/* The other ranks would wait for a dead one until the time limit. Spares are there to
	 * outlive it. */
	if (kind != STEP_HELPER && !step->invocation.harmless &&
	    !recipe_number(frozen.recipe, KEY_SPARE_NODES) &&
	    !internals_get(arena, "kill-on-bad-exit"))
		internals_set("kill-on-bad-exit", "1");
}

/*
 * The step exists by now, and if srun exited here the controller would keep it, and its CPUs, until
 * the job ends. So the tasks are launched only to exit at once, and srun's report of each is muted.
 */
static void refuse_step(void)
{
	int nowhere = open("/dev/null", O_WRONLY | O_CLOEXEC);

	setenv(STEP_VARIABLE, "refused", 1);
	if (nowhere >= 0) {
		dup2(nowhere, STDERR_FILENO);
		close(nowhere);
	}
}

void srun_before_launch(spank_t spank, struct plugin *plugin)
{
	struct arena *arena = &plugin->arena;

	if (!frozen.recipe)
		return;
	struct request request = geometry_read(arena);
	/* An inherited --gpus is the whole job's total, and says nothing of this step. */
	if (allocates || request.gpus == from_environment("SLURM_GPUS"))
		request.gpus = 0;
	struct step step = describe_step(spank, plugin, &request);
	struct step_verdict verdict = step_judge(arena, &step);
	/* A first srun had its variables judged a moment ago, at submit. */
	if (allocates)
		findings_drop(&verdict.findings, "env-");
	if (step.own_options)
		hold_to_policy(arena, &step, &verdict.findings);
	if (!allocates && verdict.kind == STEP_RANKS)
		geometry_check_gpu_binding(&request, step.size.gpus_per_node, &verdict.findings);

	const struct racks *racks = check_racks(spank, arena, &step, &verdict, allocates);
	if (allocates && !internals_get(arena, "quiet")) {
		struct words lines =
			task_record(arena, &frozen, &verdict.plan, &verdict.env, racks);
		for (size_t i = 0; i < lines.count; i++)
			fprintf(stderr, "smoe: %s\n", lines.items[i]);
	}
	client_report(&verdict.findings);
	if (findings_refuse(&verdict.findings))
		refuse_step();
	else
		instruct_nodes(arena, &step, verdict.kind);
}
