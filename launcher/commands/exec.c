/* What the plugin does for one task, for sites without it and for ranks that torchrun forks. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "core/base/process.h"
#include "launcher/bridge_job.h"
#include "launcher/commands.h"
#include "launcher/exec/locate.h"
#include "launcher/exec/parent.h"
#include "launcher/job_files.h"
#include "launcher/report.h"

static bool find_site(const struct cli *cli, struct site_source *source, struct findings *findings,
		      struct error *error)
{
	struct findings said = { .arena = cli->arena };

	if (!getenv(SITE_UNUSABLE_VARIABLE) || cli_value(cli, "site"))
		return job_site_source(cli, getenv(FROZEN_VARIABLE) || getenv("SLURM_JOB_ID"),
				       source, findings, error);
	/* The plugin may have found the file unsafe, so it is not tried again. */
	*source = (struct site_source){ .problem = SITE_UNUSABLE_VARIABLE " is set" };
	site_source_fall_back(source, getenv(SITE_COPY_VARIABLE), NULL, &said);
	return true;
}

static bool load(struct cli *cli, const struct site *site, struct job *job, struct frozen *frozen,
		 struct error *error)
{
	const char *text = getenv(FROZEN_VARIABLE);
	const char *mode = cli_value(cli, "bind");

	*frozen = (struct frozen){ 0 };
	if (cli->operands.count) {
		if (!job_load_on(cli, site, job, error))
			return false;
		frozen->recipe = recipe_copy(cli->arena, job->recipe);
	} else if (!text) {
		return error_set(error, "this is not a job with a recipe, so name one: "
					"smoe exec RECIPE -- COMMAND");
	} else if (!frozen_read(cli->arena, text, frozen, error) ||
		   !job_from_recipe(cli, site, frozen->recipe, job, error)) {
		return false;
	}
	return !mode || bind_mode_parse(mode, &frozen->bind, error) ||
	       error_set(error, "--bind: %s", error->message);
}

/*
 * What srun would have found out for the plugin: where the tasks are, and so the racks and the
 * master. Each question goes to the controller, so a task asks only what it has to know.
 */
static void locate_tasks(struct arena *arena, const struct step *step, const struct task *task,
			 struct step_verdict *verdict, struct step_config *config)
{
	struct query query = { arena, "", (const char *const *)environ };
	const char *name = task_rank_name(arena, step->frozen->recipe, "MASTER_ADDR");
	const char *given = env_value(&verdict->env, name);
	const char *users = text_or_else(given, getenv(name));
	bool needs_master = verdict->kind != STEP_HELPER && (!users || !*users);
	/* Only task 0 checks the racks: if it refuses, the others cannot train without it. */
	bool needs_racks = !task->rank && step_needs_racks(step, verdict);
	struct words nodes = { 0 };
	struct error error;

	if (!needs_master && !needs_racks)
		return;
	const long *node_of_task = query_step_layout(
		&query, text_format(arena, "%lu.%lu", task->job_id, task->step_id), task->ranks,
		&nodes, &error);
	if (node_of_task && needs_master)
		config->master = query_node_address(&query, nodes.items[node_of_task[0]], &error);
	if (needs_master && !config->master)
		findings_add(&verdict->findings, RULE_MASTER_UNKNOWN,
			     "%s is the name of the step's first node, which may not run "
			     "rank 0 (%s); export it yourself",
			     name, error.message);
	if (!node_of_task || !needs_racks)
		return;
	struct words domains = site_partition(step->site, step->partition)->nvlink_domains;
	if (!domains.count && verdict->plan.gpu && verdict->plan.gpu->nvl72)
		domains = query_partition_blocks(&query, step->partition);
	struct racks racks = racks_locate(arena, &nodes, &domains);
	step_judge_racks(step, &racks, node_of_task, verdict);
}

/* If smoe has set up this Slurm task already, it keeps its MASTER_ADDR and its binding. */
static void keep_earlier_setup(struct arena *arena, const struct saved_env *saved,
			       struct task_context *context)
{
	const struct recipe *recipe = context->frozen->recipe;

	context->config.master = getenv(task_rank_name(arena, recipe, "MASTER_ADDR"));
	if (!variables_find(&saved->ours, task_rank_name(arena, recipe, "RANK")) &&
	    !variables_find(&saved->ours, "SMOE_CPUS"))
		return;
	context->config.cpus = context->config.memory = false;
	context->task.cpus = getenv("SMOE_CPUS");
}

static void set_up(const struct cli *cli, struct task_context *context)
{
	const char *unsafe = getenv(TOPOLOGY_UNSAFE_VARIABLE);
	struct binder binder = { .problem = unsafe, .unsafe = unsafe != NULL };

	context->topology_file = cli_value(cli, "topology");
	if (!context->topology_file)
		context->topology_file = getenv(TOPOLOGY_VARIABLE);
	if (context->config.kind != STEP_HELPER && !binder.unsafe)
		binder = binder_open(cli->arena, cli->install.module_dir, context->topology_file);
	if (!context->task.local_ranks)
		context->task.local_ranks = (long)binder.machine.gpu_count;
	context->binder = &binder;
	struct task_setup setup = task_set_up(cli->arena, context);
	context->binder = NULL;
	binder_close(&binder);

	report_findings(&setup.findings, SEVERITY_NOTE, stderr);
	for (size_t i = 0; i < setup.changes.count; i++) {
		const struct variable *change = &setup.changes.items[i];

		if (change->value)
			setenv(change->name, change->value, 1);
		else
			unsetenv(change->name);
	}
}

/* Says what the trainer will do with its checkpoint. False if that refuses it. */
static bool may_resume(const struct cli *cli, struct job job, const struct step *step)
{
	struct file_context here = job_files_here(cli);
	struct invocation command = step->invocation;

	if (command.trains != RUNS_CERTAINLY || step->sight.has_shell)
		return true;
	bridge_job_resolve_beside(cli, &job, &command);
	job.command = &command;
	here.may_be_far = false;
	struct findings findings = job_files_judge(cli, &job, here, FILES_CHECKPOINT);

	report_findings(&findings, SEVERITY_NOTE, stderr);
	return !findings_refuse(&findings);
}

static int replace_self(const struct cli *cli)
{
	char **argv = arena_alloc(cli->arena, cli->words.count + 1, sizeof(*argv));
	struct error error;

	for (size_t i = 0; i < cli->words.count; i++)
		argv[i] = arena_strdup(cli->arena, cli->words.items[i]);
	execvp(argv[0], argv);
	int code = errno == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN;
	error_format(&error, "cannot run %s: %s", argv[0], strerror(errno));
	cli_fail(&error);
	return code;
}

static int run(struct cli *cli)
{
	struct arena *arena = cli->arena;
	struct findings about_site = { .arena = arena };
	struct site_source source;
	struct frozen frozen;
	struct error error;
	struct job job;

	if (!cli->words.count)
		return cli_misuse(cli, "give the command to run after --");
	if (!find_site(cli, &source, &about_site, &error) ||
	    !load(cli, &source.site, &job, &frozen, &error))
		return cli_fail(&error);
	struct saved_env saved = saved_env_read(arena, job.environment);
	struct step step = { .frozen = &frozen,
			     .site = job.site,
			     .partition =
				     text_or_else(job.partitions, getenv("SLURM_JOB_PARTITION")),
			     .environment = job.environment };

	step_read_command(arena, &step, &cli->words);
	/* Whoever puts `smoe exec` before a command wants it bound. */
	step.sight.unseen |= step.sight.invocation.trains == RUNS_NEVER;
	struct parent parent = parent_find(arena, &saved, job.request.gpus_per_node, &step);
	struct step_verdict verdict = step_judge(arena, &step);
	struct frozen tuned = frozen;

	/*
	 * If the trainer is hidden from us, keep srun's tuning: it may have seen more of the
	 * script.
	 */
	if (verdict.tuning.known || frozen.recipe->scope != SCOPE_TRAINER)
		tuned.recipe = verdict.tuning.recipe;
	struct task_context context = { .frozen = &tuned,
					.site = job.site,
					.site_unusable = source.problem != NULL,
					.partition = step.partition,
					.config = step_config_for(&step, &verdict),
					.task = parent.task,
					.parent = parent.kind,
					.user_environment = job.environment,
					.environment = job.environment };

	parent_read_bindings(&parent, &context.config);
	if (task_is_idle(&context))
		return EXIT_FINE;
	if (parent.kind == PARENT_LAUNCHER)
		context.config.kind = STEP_RANKS;
	else if (parent.set_up)
		keep_earlier_setup(arena, &saved, &context);
	else if (parent.kind == PARENT_SLURM)
		locate_tasks(arena, &step, &parent.task, &verdict, &context.config);
	if (parent.task.rank == 0)
		report_findings(&about_site, SEVERITY_WARNING, stderr);
	/* The plugin's srun has done this for its step. */
	if (parent.task.rank == 0 && !getenv(STEP_CONFIG_VARIABLE) &&
	    !findings_refuse(&verdict.findings) && !may_resume(cli, job, &step))
		return EXIT_REFUSED;
	bool refused = findings_refuse(&verdict.findings);
	/* Every node says why it refuses, since the first to exit may end the others. */
	if (parent.task.rank == 0 || (refused && parent.task.local_rank == 0))
		report_findings(&verdict.findings, SEVERITY_WARNING, stderr);
	if (refused)
		return EXIT_REFUSED;
	set_up(cli, &context);
	return replace_self(cli);
}

const struct command exec_command = {
	.name = "exec",
	.summary = "run one rank with its environment and binding",
	.usage = "[RECIPE] [OPTIONS] -- COMMAND...",
	.about = "Does for one process what the plugin does for a task, then becomes COMMAND. Use "
		 "it\n"
		 "under srun where the plugin is not installed, and under torchrun, whose ranks "
		 "the\n"
		 "plugin never sees. Without RECIPE it follows the job's frozen plan.\n",
	.examples = "  srun smoe exec nemotron3-ultra-256 -- python pretrain_gpt.py\n"
		    "  srun --ntasks-per-node=1 torchrun ... --no-python smoe exec -- python "
		    "train.py\n",
	.groups = OPTIONS_JOB,
	.options =
		(const struct cli_option[]){
			{ "bind", 0, "MODE", "cores, numa or none, instead of the plan's" },
			{ "topology", 0, "FILE", "hwloc XML to take as this machine" },
			{ 0 },
		},
	.max_operands = 1,
	.takes_words = true,
	.run = run,
};
