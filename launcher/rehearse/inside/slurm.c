/* The stand-ins for srun and sbatch. */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "core/base/file.h"
#include "core/base/hostlist.h"
#include "core/base/limits.h"
#include "core/base/number.h"
#include "core/job/rehearsal_protocol.h"
#include "core/step/tuning.h"
#include "launcher/rehearse/inside/containers.h"
#include "launcher/rehearse/inside/mounts.h"
#include "launcher/rehearse/inside/prior.h"
#include "launcher/rehearse/inside/reach.h"
#include "launcher/rehearse/inside/wrappers.h"
#include "launcher/rehearse/slurm_words.h"

static const char *const container_options[] = { "container-image", "container-name", "container",
						 "environment",	    "uenv",	      NULL };
/* With one of these, only Slurm can tell how many tasks a step has. */
static const char *const sizing_options[] = { "het-group",	"multi-prog",
					      "ntasks-per-gpu", "ntasks-per-socket",
					      "gpus",		"gpus-per-task",
					      "jobid",		NULL };
static const char *const task_options[] = { "ntasks", "ntasks-per-node", "cpus-per-task", NULL };
static const char *const node_gpu_options[] = { "gres", "gpus-per-node", NULL };
static const char *const plan_options[] = { "moe-recipe", "moe-set", "moe-skip",
					    "moe-deterministic", NULL };

/* srun shows these to its tasks. */
static const char *const echoed_options[][2] = { { "cpus-per-task", "SLURM_CPUS_PER_TASK" },
						 { "gpus-per-node", "SLURM_GPUS_PER_NODE" },
						 { "ntasks-per-node", "SLURM_NTASKS_PER_NODE" } };

/* Enroot has a hook that sets these for PyTorch's images. */
static const char *const set_by_image_hooks[] = { "RANK",	 "LOCAL_RANK",	"WORLD_SIZE",
						  "MASTER_ADDR", "MASTER_PORT", NULL };

struct srun {
	struct stand_in *self;
	struct variables options;
	struct words command;
	struct container container;
	struct words hosts;
	long nodes;
	long tasks;
	bool size_is_guess;
	bool only_adds;	    /* the job has --moe-recipe=script, */
	struct sight sight; /* and then this is what the plugin would see */
};

static bool has_any(const struct variables *options, const char *const *names)
{
	for (size_t i = 0; i < options->count; i++)
		if (is_one_of(options->items[i].name, names))
			return true;
	return false;
}

static long count_in(const char *text)
{
	if (!text)
		return 0;
	return number_scan(&text, LIMIT_GPUS - 1);
}

/*
 * Works out the step's nodes and tasks from its options and the job's variables. Where Slurm's
 * releases would disagree on the result, sets `size_is_guess`.
 */
static void size_step(struct srun *srun)
{
	const char *listed = variables_value(&srun->options, "nodelist");
	long nodes = count_in(variables_value(&srun->options, "nodes"));
	long tasks = count_in(variables_value(&srun->options, "ntasks"));
	long per_node = count_in(variables_value(&srun->options, "ntasks-per-node"));
	long job_nodes = first_of(count_in(getenv("SLURM_JOB_NUM_NODES")), 1);
	long job_tasks = first_of(count_in(getenv("SLURM_NTASKS")), job_nodes);

	srun->hosts =
		hosts_named(srun->self->arena, text_or_else(listed, getenv("SLURM_JOB_NODELIST")));
	if (!nodes && listed)
		nodes = (long)srun->hosts.count;
	srun->size_is_guess |= has_any(&srun->options, sizing_options) && !tasks && !per_node;
	if (!nodes && tasks && per_node)
		nodes = quotient_up(tasks, per_node);
	else if (!nodes && tasks > 1 && tasks != job_nodes && tasks != job_tasks)
		srun->size_is_guess = true;
	srun->nodes = first_of(nodes, number_min(job_nodes, first_of(tasks, job_nodes)));
	srun->size_is_guess |=
		!tasks && !per_node && srun->nodes != job_nodes && job_tasks != job_nodes;
	srun->tasks = first_of(tasks,
			       srun->nodes * first_of(per_node, quotient_up(job_tasks, job_nodes)));
	srun->nodes = number_min(srun->nodes, srun->tasks);
}

/* As the plugin does for a trainer that nobody has given a task count. */
static void fill_tasks(struct srun *srun)
{
	const struct records *settings = &srun->self->settings;
	struct words left_alone = records_fields(settings, "left-alone");
	long gpus = count_in(records_text(settings, "gpus"));

	if (has_any(&srun->options, task_options) || getenv("SLURM_NTASKS"))
		return;
	if (gpus && tuning_needs_task_per_gpu(&srun->sight, &left_alone,
					      (const char *const *)environ, srun->nodes * gpus))
		srun->tasks = srun->nodes * gpus;
	if (srun->sight.plain_ranks && (!gpus || has_any(&srun->options, node_gpu_options)))
		srun->size_is_guess = true;
	srun->size_is_guess |= srun->sight.unseen;
}

static void export_forced(struct stand_in *self)
{
	struct words entries = records_fields(&self->settings, "forced");

	for (size_t i = 0; i < entries.count; i++) {
		char *value = arena_strdup(self->arena, entries.items[i]);
		const char *name = strsep(&value, "=");

		if (value)
			setenv(name, value, 1);
	}
}

static void apply_export_option(struct srun *srun)
{
	const char *list = variables_value(&srun->options, "export");
	struct words items =
		words_split(srun->self->arena, text_or_else(list, getenv("SLURM_EXPORT_ENV")), ",");

	if (items.count && !words_contain(&items, "ALL") && !words_contain(&items, "all"))
		wrapper_doubt_inherited(srun->self, &items);
	if (list)
		wrapper_export(srun->self->arena, &items);
}

/* With `replace`, a named recipe puts its own value over the job's, as in core/step/task.c. */
static void export_place(const struct srun *srun, const char *name, const char *value, bool replace)
{
	const struct stand_in *self = srun->self;
	struct words left_alone = records_fields(&self->settings, "left-alone");

	name = text_format(self->arena, "%s%s", records_text(&self->settings, "rank-prefix"), name);
	if (!words_contain(&left_alone, name) && !words_contain(&srun->sight.claims.all, name))
		setenv(name, value, replace && !srun->only_adds);
}

/* What the plugin would set in the task. */
static void export_ours(struct srun *srun, long task, long local)
{
	struct stand_in *self = srun->self;
	struct arena *arena = self->arena;
	bool stale = srun->tasks > 1 && getenv("RANK");

	if (!records_text(&self->settings, "rank-prefix") ||
	    text_equal(variables_value(&srun->options, "moe-recipe"), "none"))
		return;
	export_forced(self);
	if (srun->only_adds && srun->sight.invocation.trains == RUNS_NEVER &&
	    !sight_is_partial(&srun->sight))
		return;
	const char *master = srun->hosts.count ? srun->hosts.items[0] : MARK;

	export_place(srun, "MASTER_ADDR", master, false);
	export_place(srun, "MASTER_PORT", wrapper_unknown_value(self, "29500"), false);
	if (srun->tasks == srun->nodes)
		export_place(srun, "NODE_RANK", text_format(arena, "%ld", task), srun->nodes > 1);
	if (srun->tasks == srun->nodes && count_in(records_text(&self->settings, "gpus")) > 1)
		return;
	export_place(srun, "RANK", text_format(arena, "%ld", task), stale);
	export_place(srun, "LOCAL_RANK", text_format(arena, "%ld", local), stale);
	export_place(srun, "WORLD_SIZE", text_format(arena, "%ld", srun->tasks), stale);
}

static void become_task(struct srun *srun, bool last)
{
	struct stand_in *self = srun->self;
	long task = 0;
	long node = 0;
	long local = 0;

	if (last) {
		task = srun->tasks - 1;
		node = srun->nodes - 1;
		local = srun->tasks / srun->nodes - 1;
	}
	const struct {
		const char *name;
		long value;
	} numbers[] = {
		{ "SLURM_PROCID", task },
		{ "SLURM_NODEID", node },
		{ "SLURM_LOCALID", local },
		{ "SLURM_NTASKS", srun->tasks },
		{ "SLURM_NPROCS", srun->tasks },
		{ "SLURM_STEP_NUM_TASKS", srun->tasks },
		{ "SLURM_NNODES", srun->nodes },
		{ "SLURM_STEP_NUM_NODES", srun->nodes },
		{ CONTEXT_NODES, srun->nodes },
		{ CONTEXT_TASKS, srun->tasks },
		{ CONTEXT_STEP, (long)getppid() },
		/* With --mpi, which may be the site's default. */
		{ "PMI_RANK", task },
		{ "PMI_SIZE", srun->tasks },
		{ "PMIX_RANK", task },
	};

	for (size_t i = 0; i < COUNT_OF(numbers); i++)
		stand_in_export_number(self, numbers[i].name, numbers[i].value);
	if (srun->size_is_guess)
		unsetenv(CONTEXT_TASKS);
	if ((size_t)node < srun->hosts.count)
		stand_in_export("SLURMD_NODENAME", srun->hosts.items[node]);
	/* bash sets its own where none is inherited, and that would be the same in every task. */
	stand_in_export("HOSTNAME", getenv("SLURMD_NODENAME"));
	/* Scripts test these to tell whether they run in a step. */
	stand_in_export("SLURM_STEP_ID", self->take == TAKE_MARKED ? "1" : "0");
	stand_in_export("SLURM_STEPID", getenv("SLURM_STEP_ID"));
	stand_in_export("SLURM_LAUNCH_NODE_IPADDR", wrapper_unknown_value(self, PLAUSIBLE));
	stand_in_export("SLURM_STEP_NODELIST", getenv("SLURM_JOB_NODELIST"));
	stand_in_export("SLURM_STEP_GPUS", getenv("SLURM_JOB_GPUS"));
	for (size_t i = 0; i < COUNT_OF(echoed_options); i++)
		if (variables_value(&srun->options, echoed_options[i][0]))
			stand_in_export(echoed_options[i][1],
					variables_value(&srun->options, echoed_options[i][0]));
	if (last)
		setenv(CONTEXT_LAST, "yes", 1);
	else
		unsetenv(CONTEXT_LAST);
	export_ours(srun, task, local);
	if (getenv(CONTEXT_CONTAINER) && self->take == TAKE_MARKED)
		for (const char *const *name = set_by_image_hooks; *name; name++)
			setenv(*name, MARK, 0);
	if (last)
		dup2(open("/dev/null", O_WRONLY | O_CLOEXEC), STDOUT_FILENO);
}

static int run_task(struct srun *srun, bool last)
{
	pid_t child = fork();

	if (child)
		return wrapper_await(child);
	become_task(srun, last);
	wrapper_become(srun->self, wrapper_look_here_too(srun->self->arena, srun->command));
}

/* pyxis takes each of its options from a variable too. */
static void read_pyxis_variables(struct srun *srun)
{
	static const char *const variables[][2] = {
		{ "container-image", "PYXIS_CONTAINER_IMAGE" },
		{ "container-mounts", "PYXIS_CONTAINER_MOUNTS" },
		{ "container-name", "PYXIS_CONTAINER_NAME" },
		{ "container-workdir", "PYXIS_CONTAINER_WORKDIR" },
	};

	for (size_t i = 0; i < COUNT_OF(variables); i++)
		if (!variables_find(&srun->options, variables[i][0]) && getenv(variables[i][1]))
			variables_set(srun->self->arena, &srun->options, variables[i][0],
				      getenv(variables[i][1]));
}

static void enter_container(struct srun *srun)
{
	struct arena *arena = srun->self->arena;
	const struct variables *options = &srun->options;
	const char *name = variables_value(options, "container-name");
	struct container *container = &srun->container;

	/* A container of pyxis's keeps its image from step to step, but not its mounts. */
	container->image = variables_value(options, "container-image");
	if (name)
		name = arena_strndup(arena, name, strcspn(name, ":"));
	if (name && container->image)
		container_keep(arena, name, container);
	else if (name)
		*container = container_recall(arena, name);
	container->is_closed = variables_value(options, "container-image") != NULL;
	container->image = text_or_else(container->image, getenv(CONTEXT_IMAGE));
	container->workdir = variables_value(options, "container-workdir");
	container_add_mounts(arena, container, variables_value(options, "container-mounts"));
	container_enter(arena, container);
}

static void prepare_step(struct srun *srun)
{
	bool own_plan = has_any(&srun->options, plan_options);

	size_step(srun);
	read_pyxis_variables(srun);
	apply_export_option(srun);
	if (has_any(&srun->options, container_options))
		enter_container(srun);
	if (!srun->container.workdir)
		wrapper_enter_directory(srun->self->arena,
					variables_value(&srun->options, "chdir"));
	if (own_plan)
		stand_in_export(CONTEXT_OWN_PLAN, "yes");
	srun->only_adds = records_text(&srun->self->settings, "only-adds") != NULL;
	if (srun->only_adds) {
		srun->sight =
			sight_of(srun->self->arena, &srun->command, (const char *const *)environ);
		fill_tasks(srun);
	}
}

static void read_command(struct srun *srun, const struct words *command)
{
	struct wrapped wrapped = wrapper_read(srun->self->arena, command);

	slurm_words_merge(&wrapped.options, &srun->options);
	srun->command = wrapped.command;
	/* A colon starts another part of the step, and any other operand may stand for options. */
	for (size_t i = 0; i < wrapped.operands.count; i++)
		if (!reach_take_options(srun->self->arena, wrapped.operands.items[i]))
			srun->size_is_guess = true;
	if (srun->size_is_guess || words_contain(&srun->command, ":"))
		event_add("guessed", getenv(CONTEXT_LINE));
}

/* The first task runs, and if it trains then the last one too, to show what differs by rank. */
int stand_in_srun(struct stand_in *self, struct words command)
{
	struct srun srun = { .self = self };
	long starts = append_to(STARTS, ".");

	read_command(&srun, &command);
	prepare_step(&srun);
	int status = run_task(&srun, false);
	bool trains = append_to(STARTS, ".") > starts + 1;

	/* The guesses so far count against the first task's start, so the last task skips them. */
	if (getenv(CONTEXT_TRACED))
		stand_in_export_number(self, CONTEXT_TRACED, append_to(GUESSES, ""));
	if (srun.tasks > 1 && trains)
		run_task(&srun, true);
	else if (srun.tasks > 1 && self->take == TAKE_MARKED)
		stand_in_answer(self);
	mounts_remove(self->arena, &srun.container.mounts);
	append_to(EVENTS, text_format(self->arena, "step %d%s\n", status,
				      getenv(CONTEXT_CONTAINER) ? " container" : ""));
	return status;
}

/* The text of the script that sbatch is given: by --wrap, as a file, or on standard input. */
static const char *submitted_script(struct arena *arena, const struct variables *options,
				    const struct words *operands)
{
	const char *wrapped = variables_value(options, "wrap");

	if (wrapped)
		return text_format(arena, WRAPPED_SCRIPT, wrapped);
	if (operands->count)
		return file_read_rest(arena, open(operands->items[0], O_RDONLY | O_CLOEXEC));
	return file_read_rest(arena, STDIN_FILENO);
}

int stand_in_sbatch(struct stand_in *self, struct words command)
{
	struct arena *arena = self->arena;
	struct variables options = { 0 };
	struct words words = words_after(command, 1);
	struct words script = slurm_words_read(arena, words, &options);
	struct words environment = words_from(arena, (const char *const *)environ);
	struct text records = { .arena = arena };

	record_add(&records, "submit", &words);
	record_add_text(&records, "submit-script", submitted_script(arena, &options, &script));
	record_add(&records, "submit-environment", &environment);
	record_add_text(&records, "submit-directory", getenv("PWD"));
	append_to(EVENTS, text_string(&records));
	if (variables_find(&options, "wait"))
		prior_note_program(arena, &command);
	if (!variables_find(&options, "parsable"))
		printf("Submitted batch job ");
	printf("%d\n", 1000 + (int)self->take);
	return 0;
}
