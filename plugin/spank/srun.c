/* srun: a step inside a job, or a first srun that makes its own allocation. */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "core/base/limits.h"
#include "core/base/number.h"
#include "core/step/task.h"
#include "spank/client.h"
#include "spank/explain.h"
#include "spank/internals.h"
#include "spank/locate.h"
#include "spank/script_step.h"
#include "spank/step_record.h"

#define GPUS_VARIABLE "SLURM_GPUS_PER_NODE"

static const char *withheld_gpus;

/* Set by srun_post_opt() if this step has a plan. */
static struct frozen frozen;
static const struct site *site;
static bool site_warned;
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

void srun_init_in_job(struct plugin *plugin)
{
	struct frozen enclosing;
	struct error error;

	options_forget_inherited();
	if (!frozen_read(&plugin->arena, plugin->enclosing_plan, &enclosing, &error))
		return;
	if (!recipe_is_scripts(enclosing.recipe) || recipe_has(enclosing.recipe, KEY_GPUS_PER_NODE))
		withhold_filled_options(&plugin->arena, &enclosing);
}

static void turn_off(spank_t spank, struct arena *arena)
{
	client_restore_environment(arena);
	spank_job_control_unsetenv(spank, FROZEN_NAME);
	unsetenv(FROZEN_VARIABLE);
	setenv(STEP_CONFIG_VARIABLE, STEP_CONFIG_OFF, 1);
}

/* A step with a recipe of its own still runs on the enclosing job's nodes. */
static void keep_job_size(struct plugin *plugin)
{
	struct frozen enclosing;
	struct error error;

	if (plugin->enclosing_plan &&
	    frozen_read(&plugin->arena, plugin->enclosing_plan, &enclosing, &error)) {
		frozen.nodes = enclosing.nodes;
		frozen.gpus_per_node = enclosing.gpus_per_node;
	}
}

void srun_post_opt(spank_t spank, struct plugin *plugin)
{
	struct arena *arena = &plugin->arena;
	const struct choices *choices = &plugin->choices;

	struct slurm_options options = client_options(arena);
	if (withheld_gpus && !slurm_options_name_gpus(&options))
		setenv(GPUS_VARIABLE, withheld_gpus, 0);
	if (text_equal(choices->recipe, "none")) {
		turn_off(spank, arena);
		return;
	}
	allocates = !getenv("SLURM_JOB_ID") && !internals_get(arena, "jobid");
	if (options_given(choices) && (plugin->components > 1 || getenv("SLURM_HET_SIZE")))
		submit_refuse_heterogeneous();
	if (plugin->components > 1)
		return;
	if (allocates && !choices->recipe && plugin->enclosing_plan) {
		client_warn_of_nested_job(arena);
		turn_off(spank, arena);
		unsetenv(STEP_CONFIG_VARIABLE);
		unsetenv(SITE_COPY_VARIABLE);
		return;
	}
	struct saved_env saved = saved_env_read(arena, (const char *const *)environ);

	client_restore_environment(arena);
	const struct site_source *source =
		client_site(plugin, plugin->enclosing_plan || !allocates);
	site = &source->site;
	site_warned = source->problem != NULL;
	frozen = client_frozen(plugin, site, plugin->enclosing_plan);
	if (allocates) {
		submit_job(spank, plugin, site, &frozen, &(struct script_report){ 0 });
		client_carry_site(spank, plugin, source, internals_get(arena, "partition"));
		return;
	}
	if (options_given(choices)) {
		keep_job_size(plugin);
		client_freeze(spank, arena, &frozen);
		client_carry_site(spank, plugin, source, getenv("SLURM_JOB_PARTITION"));
	}
	tuning_leave_alone(arena, frozen.recipe, &saved.unset);
	if (recipe_is_scripts(frozen.recipe))
		script_step_fill_tasks(plugin, &frozen, site);
}

static struct words command_of(spank_t spank, struct arena *arena)
{
	struct words command = { 0 };
	char **argv = NULL;
	int argc = 0;

	spank_get_item(spank, S_JOB_ARGV, &argc, &argv);
	for (int i = 0; i < argc && argv[i]; i++)
		words_add(arena, &command, argv[i]);
	return command;
}

static struct step describe_step(spank_t spank, struct plugin *plugin,
				 const struct request *request, const struct words *command)
{
	struct arena *arena = &plugin->arena;
	const char *per_node = getenv("SLURM_TASKS_PER_NODE");
	struct step step = { .frozen = &frozen,
			     .site = site,
			     .partition = getenv("SLURM_JOB_PARTITION"),
			     .environment = client_exported_environment(arena),
			     .own_options = !allocates && options_given(&plugin->choices) };
	uint32_t nodes = 0;
	uint32_t tasks = 0;

	spank_get_item(spank, S_JOB_NNODES, &nodes);
	spank_get_item(spank, S_JOB_TOTAL_TASK_COUNT, &tasks);
	step.size = (struct step_size){ .nodes = nodes, .tasks = tasks };
	/* salloc's shell may be a step of one task, and is no launcher. */
	step.size.irregular = plugin->components > 1 || (per_node && strchr(per_node, ',')) ||
			      internals_get(arena, "interactive");
	step.size.gpus_per_node = step_gpus_per_node(&step, request, (const char *const *)environ);
	step.job_nodes = first_of(frozen.nodes, from_environment("SLURM_JOB_NUM_NODES"));
	step.heterogeneous = plugin->components > 1;
	/* A first srun's options are the job's, in which the spares are counted. */
	step.own_size = !allocates && (internals_was_typed('N') || internals_was_typed('n') ||
				       internals_was_typed('w'));
	step.one_per_node = request->tasks_per_node == 1 && !internals_was_typed('n');
	rehearse_step(plugin, &step, command);
	return step;
}

/* Advice only: the controller never sees a step's options or its command. */
static void hold_to_policy(const struct step *step, const struct recipe *recipe,
			   struct findings *findings)
{
	struct request job = {
		.nodes = number_max(from_environment("SLURM_JOB_NUM_NODES"), step->size.nodes),
		.gpus_per_node = number_max(frozen.gpus_per_node, step->size.gpus_per_node)
	};
	struct policy_subject subject = { .recipe = recipe,
					  .identity = client_identity(findings->arena, site),
					  .partition = step->partition,
					  .gpus = request_max_gpus(&job, job.gpus_per_node) };

	subject.identity.account = getenv("SLURM_JOB_ACCOUNT");
	subject.identity.qos = getenv("SLURM_JOB_QOS");
	subject.identity.reservation = getenv("SLURM_JOB_RESERVATION");
	policy_judge(site, &subject, findings);
}

/*
 * A script's trainer may have flags that its job was not admitted with. A policy that the job
 * itself would break is newer than the job, and must not stop it.
 */
static void hold_trainer_to_policy(const struct step *step, struct step_verdict *verdict)
{
	struct findings admitted = findings_like(&verdict->findings);
	struct findings all = findings_like(&verdict->findings);

	if (!site->policy_count)
		return;
	hold_to_policy(step, frozen.recipe, &admitted);
	hold_to_policy(step, verdict->tuning.recipe, &all);
	for (size_t i = 0; i < all.count; i++)
		if (!findings_include(&admitted, all.items[i].rule, SEVERITY_NOTE))
			findings_append(&verdict->findings, all.items[i]);
}

/* Where the step's tasks are. */
struct task_spread {
	uint32_t job_id;
	uint32_t step_id;
	struct words nodes;
	const long *node_of_task; /* NULL if Slurm does not say */
};

static struct task_spread find_tasks(spank_t spank, struct arena *arena, const struct step *step)
{
	struct task_spread spread = { 0 };

	spank_get_item(spank, S_JOB_ID, &spread.job_id);
	spank_get_item(spank, S_JOB_STEPID, &spread.step_id);
	spread.node_of_task = locate_tasks_of_step(arena, spread.job_id, spread.step_id,
						   step->size.tasks, &spread.nodes);
	return spread;
}

/* Checks where the ranks are. Returns the racks, or NULL if none are known. */
static const struct racks *check_racks(struct arena *arena, const struct step *step,
				       const struct task_spread *spread,
				       struct step_verdict *verdict)
{
	bool judged = step_needs_racks(step, verdict);

	/* A first srun prints the racks in its record. */
	if (!spread->node_of_task || (!judged && !allocates))
		return NULL;
	struct words domains = locate_domains(arena, &verdict->plan, site, step->partition);
	struct racks *racks = arena_alloc(arena, 1, sizeof(*racks));

	*racks = racks_locate(arena, &spread->nodes, &domains);
	if (judged) {
		explain("the step's racks, which are checked: %s", racks_describe(arena, racks));
		step_judge_racks(step, racks, spread->node_of_task, verdict);
	} else {
		explain("the step's racks, which need not be checked: %s",
			racks_describe(arena, racks));
	}
	if (!domains.count)
		return NULL;
	return racks;
}

/*
 * Whether --cpu-bind came from the task that this srun runs in, where Slurm reports that task's
 * binding in the variable that srun reads the option from. Of masks, srun keeps only the
 * digits.
 */
static bool is_inherited_binding(struct plugin *plugin, const char *value)
{
	struct arena *arena = &plugin->arena;
	struct words masks = words_split(arena, plugin->reported_cpus, ",");

	for (size_t i = 0; i < masks.count; i++)
		if (text_after(masks.items[i], "0x"))
			masks.items[i] = text_after(masks.items[i], "0x");
	return *value && (text_equal(value, plugin->reported_binding) ||
			  text_equal(value, words_join(arena, &masks, ",")));
}

/* Whether the option asks for a binding, and not just for a report of it. */
static bool binds_itself(struct plugin *plugin, const char *option, bool *verbose)
{
	static const char *const verbose_words[] = { "v", "verbose", NULL };
	static const char *const other_modifiers[] = { "q", "quiet", "sort", "nosort", NULL };
	struct arena *arena = &plugin->arena;
	const char *value = internals_get(arena, option);
	struct words parts = words_split(arena, value, ",");
	/* Slurm keeps no text for --cpu-bind=none. */
	bool binds = value && !parts.count;

	if (value && text_equal(option, "cpu-bind") && is_inherited_binding(plugin, value))
		return false;
	for (size_t i = 0; i < parts.count; i++) {
		if (is_one_of(parts.items[i], verbose_words))
			*verbose = true;
		else if (!is_one_of(parts.items[i], other_modifiers))
			binds = true;
	}
	return binds;
}

static const char *bound_by(bool smoe_binds, const char *option)
{
	if (smoe_binds)
		return "smoe";
	return option;
}

static void instruct_nodes(struct plugin *plugin, const struct step *step,
			   const struct step_verdict *verdict, const struct task_spread *spread)
{
	struct arena *arena = &plugin->arena;
	struct step_config config = step_config_for(step, verdict);

	config.site_warned = site_warned;
	config.cpus = !binds_itself(plugin, "cpu-bind", &config.verbose);
	config.memory = !binds_itself(plugin, "mem-bind", &config.verbose);
	/* numactl refuses CPUs that the task's mask has already lost. */
	if (recipe_is_scripts(frozen.recipe) && step->sight.binds_itself)
		config.cpus = config.memory = false;
	if (spread->node_of_task && verdict->kind != STEP_HELPER)
		config.master = locate_address(arena, spread->nodes.items[spread->node_of_task[0]]);
	/* Later releases tell the tasks themselves, in SLURM_TRES_BIND. */
	const char *gpu_bind = internals_get(arena, "gpu-bind");
	if (gpu_bind && verdict->kind != STEP_HELPER && !getenv("SLURM_TRES_BIND"))
		setenv("SLURM_GPU_BIND", gpu_bind, 1);
	setenv(STEP_CONFIG_VARIABLE, step_config_write(arena, &config), 1);
	explain("the master is %s; CPUs are bound by %s, and memory by %s",
		text_or_else(config.master, "not needed or unknown"),
		bound_by(config.cpus, "--cpu-bind"), bound_by(config.memory, "--mem-bind"));
	if (step_ends_with_any_task(step) && !internals_get(arena, "kill-on-bad-exit"))
		internals_set("kill-on-bad-exit", "1");
}

/* The tasks read their variables from the plan, so a step that needs others gets its own. */
static void pass_on_tuning(spank_t spank, struct arena *arena, struct recipe *recipe)
{
	struct frozen own = frozen;

	own.recipe = recipe;
	if (recipe_is_scripts(recipe) || recipe->left_alone.count ||
	    recipe_difference(arena, frozen.recipe, recipe))
		client_freeze(spank, arena, &own);
}

/*
 * The step exists by now, and if srun exited here the controller would keep it, and its CPUs, until
 * the job ends. So the tasks are launched only to exit at once, and srun's report of each is muted.
 * A node without the plugin would run the command regardless, so that is replaced too.
 */
static void refuse_step(spank_t spank)
{
	static char nothing[] = "/bin/false";
	int nowhere = open("/dev/null", O_WRONLY | O_CLOEXEC);
	char **argv = NULL;
	int argc = 0;

	spank_get_item(spank, S_JOB_ARGV, &argc, &argv);
	for (int i = 0; i < argc && argv[i]; i++)
		argv[i] = internals_string(nothing);
	setenv(STEP_CONFIG_VARIABLE, STEP_CONFIG_REFUSED, 1);
	if (nowhere >= 0) {
		dup2(nowhere, STDERR_FILENO);
		close(nowhere);
	}
}

static bool is_about_variables(const struct finding *finding)
{
	return finding->row->about_variables;
}

void srun_before_launch(spank_t spank, struct plugin *plugin)
{
	struct arena *arena = &plugin->arena;

	if (!frozen.recipe)
		return;
	bool is_scripts = recipe_is_scripts(frozen.recipe);
	struct slurm_options options = client_options(arena);
	struct request request = slurm_options_request(&options);
	/* An inherited --gpus is the whole job's total, and says nothing of this step. */
	if (allocates || request.gpus == from_environment("SLURM_GPUS"))
		request.gpus = 0;
	struct words command = command_of(spank, arena);
	struct step step = describe_step(spank, plugin, &request, &command);
	struct step_verdict verdict = step_judge(arena, &step);
	explain_step(arena, &step, &verdict);
	/* A first srun had its variables judged a moment ago, at submit. */
	if (allocates)
		findings_drop(&verdict.findings, is_about_variables);
	if (step.own_options)
		hold_to_policy(&step, frozen.recipe, &verdict.findings);
	if (is_scripts && verdict.tuning.known)
		hold_trainer_to_policy(&step, &verdict);
	if (!allocates && !is_scripts && verdict.kind == STEP_RANKS)
		slurm_options_check_gpu_binding(&options, step.size.gpus_per_node,
						&verdict.findings);

	struct task_spread spread = { 0 };
	if (verdict.kind != STEP_HELPER || allocates)
		spread = find_tasks(spank, arena, &step);
	const struct racks *racks = check_racks(arena, &step, &spread, &verdict);
	if (allocates && !internals_get(arena, "quiet")) {
		struct words lines = job_record(arena, &frozen, &verdict.plan, &verdict.env, racks);
		for (size_t i = 0; i < lines.count; i++)
			fprintf(stderr, "smoe: %s\n", lines.items[i]);
	}
	rehearse_checkpoint(plugin, &step, &command, &verdict.findings);
	client_report(&verdict.findings);
	if (findings_refuse(&verdict.findings)) {
		refuse_step(spank);
		return;
	}
	pass_on_tuning(spank, arena, verdict.tuning.recipe);
	instruct_nodes(plugin, &step, &verdict, &spread);
	if (verdict.kind != STEP_HELPER && step.sight.invocation.trains != RUNS_NEVER) {
		step_record_print(arena,
				  (struct step_record){ spread.job_id, spread.step_id, &step,
							&verdict, spread.nodes,
							.node_of_task = spread.node_of_task },
				  &command);
		step_record_watch(spread.job_id);
	}
	if (verdict.tuning.recipe->scope == SCOPE_TRAINER)
		script_step_report(arena, &step, &verdict);
}
