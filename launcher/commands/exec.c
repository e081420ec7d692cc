/* What the plugin does for one task, for sites without it and for ranks that torchrun forks. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "core/base/hostlist.h"
#include "core/base/limits.h"
#include "core/step/task.h"
#include "launcher/commands.h"
#include "launcher/job.h"
#include "launcher/report.h"
#include "topology/binder.h"

#define EXIT_CANNOT_RUN 126
#define EXIT_NOT_FOUND 127

/* Who started this process, and as which of how many. */
struct origin {
	bool forked;	 /* by torchrun, which has set the rank variables */
	bool slurm_task; /* by srun */
	struct task task;
	long local_ranks;
};

static long variable(const char *name, long fallback)
{
	return number_or(getenv(name), 0, LIMIT_TOKENS, fallback);
}

/* The GPU options of this step, as Slurm hands them to its tasks. */
static struct request own_request(struct arena *arena, const struct job *job)
{
	struct request own = { .gpus_per_node = job->request.gpus_per_node };

	if (own.gpus_per_node)
		return own;
	request_read_gpus(arena, getenv("SLURM_GPUS_PER_TASK"), true, &own.gpus_per_task,
			  &own.gpu_type);
	request_read_gpus(arena, getenv("SLURM_GPUS_PER_NODE"), true, &own.gpus_per_node,
			  &own.gpu_type);
	return own;
}

static struct origin forked_origin(const struct ledger *ledger, struct step *step)
{
	long world = number_or(ledger_user_value(ledger, "WORLD_SIZE"), 1, LIMIT_GPUS, 0);
	long local_ranks = number_or(getenv("LOCAL_WORLD_SIZE"), 1, LIMIT_GPUS_PER_NODE,
				     step->size.gpus_per_node);

	step->size = (struct step_size){ .nodes = local_ranks ? world / local_ranks : 0,
					 .tasks = world,
					 .gpus_per_node = local_ranks };
	return (struct origin){ .forked = true,
				.local_ranks = local_ranks,
				.task = { .kind = STEP_RANKS,
					  .rank = variable("RANK", variable("LOCAL_RANK", 0)),
					  .local_rank = variable("LOCAL_RANK", 0) } };
}

/* Also gives the step its size. */
static struct origin find_origin(const struct ledger *ledger, const struct request *own,
				 struct step *step)
{
	const char *spread = getenv("SLURM_STEP_TASKS_PER_NODE");
	struct step_size *size = &step->size;

	*size = (struct step_size){ .nodes = variable("SLURM_STEP_NUM_NODES", 0),
				    .tasks = variable("SLURM_STEP_NUM_TASKS", 0),
				    .irregular = spread && strchr(spread, ',') };
	size->gpus_per_node = step_gpus_per_node(step, own, step->environment);
	/* Among several tasks on a node, a LOCAL_RANK is only left over from the user's shell. */
	if (ledger_user_value(ledger, "LOCAL_RANK") &&
	    (size->tasks <= size->nodes || getenv("TORCHELASTIC_RUN_ID")))
		return forked_origin(ledger, step);
	return (struct origin){ .slurm_task = size->tasks > 0,
				.local_ranks = size->tasks / number_max(size->nodes, 1),
				.task = { .kind = step_classify(*size),
					  .rank = variable("SLURM_PROCID", 0),
					  .ranks = size->tasks,
					  .local_rank = variable("SLURM_LOCALID", 0),
					  .nodes = size->nodes,
					  .node_list = getenv("SLURM_STEP_NODELIST"),
					  .job_id = (unsigned long)variable("SLURM_JOB_ID", 0),
					  .step_id =
						  (unsigned long)variable("SLURM_STEP_ID", 0) } };
}

static bool load(struct cli *cli, struct job *job, struct frozen *frozen, struct error *error)
{
	const char *text = getenv(FROZEN_VARIABLE);
	const char *mode = cli_value(cli, "bind");

	*frozen = (struct frozen){ 0 };
	if (cli->operands.count) {
		if (!job_load(cli, job, error))
			return false;
		frozen->recipe = recipe_copy(cli->arena, job->recipe);
	} else if (!text) {
		return error_set(error, "this is not a job with a recipe, so name one: "
					"smoe exec RECIPE -- COMMAND");
	} else {
		const struct site *site = job_site(cli, error);
		if (!site || !frozen_read(cli->arena, text, frozen, error) ||
		    !job_from_recipe(cli, site, frozen->recipe, job, error))
			return false;
	}
	return !mode || bind_mode_parse(mode, &frozen->bind, error) ||
	       error_set(error, "--bind: %s", error->message);
}

/* Only srun knows the exact order of tasks; from here we take it to be the default, in blocks. */
static void check_racks(struct arena *arena, const struct step *step, const struct origin *origin,
			struct step_verdict *verdict)
{
	const struct words *domains = &site_partition(step->site, step->partition)->nvlink_domains;
	const char *distribution = getenv("SLURM_DISTRIBUTION");
	struct words nodes = { 0 };
	struct error error;

	if (!domains->count || !origin->task.node_list || verdict->kind == STEP_HELPER ||
	    !verdict->layout_holds || step->invocation.harmless ||
	    (distribution && !text_after(distribution, "block") && origin->local_ranks > 1) ||
	    !hosts_expand(arena, origin->task.node_list, &nodes, &error) ||
	    (long)nodes.count != step->size.nodes)
		return;
	struct racks racks = racks_locate(arena, &nodes, domains);
	long *node_of_task = arena_alloc(arena, (size_t)step->size.tasks, sizeof(long));
	for (long task = 0; task < step->size.tasks; task++)
		node_of_task[task] = task / origin->local_ranks;
	step_judge_racks(step, &racks, node_of_task, verdict);
}

/* task/affinity reports its own default as mask_cpu, so a user's masks cannot be told from that. */
static bool srun_was_told_how_to_bind(void)
{
	const char *type = getenv("SLURM_CPU_BIND_TYPE");

	return type && *type && !text_after(type, "mask_cpu");
}

static const char *bind(const struct cli *cli, enum bind_mode mode, const struct origin *origin)
{
	const char *users = getenv("SMOE_USER_BOUND");
	const char *xml = cli_value(cli, "topology");
	struct bind_request request = {
		.mode = mode,
		.cpus = !comma_list_has(users, "cpus") && !srun_was_told_how_to_bind(),
		.memory = !comma_list_has(users, "memory") && !getenv("SLURM_MEM_BIND_TYPE"),
		.slurm_task = origin->slurm_task,
		.rank = origin->task.rank,
		.local_rank = origin->task.local_rank,
		.local_ranks = origin->local_ranks,
		.environment = (const char *const *)environ
	};
	struct findings findings = findings_for(cli->arena, NULL);
	struct binder binder = binder_open(cli->arena, cli->install.module_dir,
					   xml ? xml : getenv(TOPOLOGY_VARIABLE));

	if (!request.local_ranks)
		request.local_ranks = (long)binder.machine.gpu_count;
	struct bound bound = binder_apply(&binder, &request, &findings);
	binder_close(&binder);
	report_findings(&findings, SEVERITY_NOTE, stderr);
	return bound.cpus;
}

static void set_variables(const struct cli *cli, const struct origin *origin,
			  const struct step_verdict *verdict, const struct ledger *ledger)
{
	struct arena *arena = cli->arena;
	struct variables wanted = task_plan_variables(arena, &verdict->plan, &verdict->env);

	if (origin->forked) {
		/* The launcher's own master address and rank variables stay as they are. */
		for (size_t i = 0; i < ledger->ours.count; i++) {
			const char *name = ledger->ours.items[i].name;
			if (comma_list_has("MASTER_ADDR,MASTER_PORT,NODE_RANK", name))
				variables_put(arena, &wanted,
					      (struct variable){ name, getenv(name), NULL });
		}
		variables_put(arena, &wanted,
			      (struct variable){ "SMOE_CPUS", origin->task.cpus, NULL });
	} else {
		task_add_rank_variables(arena, &origin->task, ledger, &wanted);
	}
	struct variables changes = ledger_changes(arena, ledger, &wanted);
	for (size_t i = 0; i < changes.count; i++) {
		if (changes.items[i].value)
			setenv(changes.items[i].name, changes.items[i].value, 1);
		else
			unsetenv(changes.items[i].name);
	}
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
	struct frozen frozen;
	struct error error;
	struct job job;

	if (!cli->words.count)
		return cli_misuse(cli, "give the command to run after --");
	if (!load(cli, &job, &frozen, &error))
		return cli_fail(&error);
	struct ledger ledger = ledger_read(arena, job.environment);
	struct request own = own_request(arena, &job);
	struct step step = { .frozen = &frozen,
			     .site = job.site,
			     .partition = job.partitions ? job.partitions
							 : getenv("SLURM_JOB_PARTITION"),
			     .environment = job.environment,

			     .invocation = command_inspect(arena, &cli->words) };
	struct origin origin = find_origin(&ledger, &own, &step);
	struct step_verdict verdict = step_judge(arena, &step);
	if (!origin.forked)
		check_racks(arena, &step, &origin, &verdict);
	bool refused = findings_refuse(&verdict.findings);
	/* Every node says why it refuses, since the first to exit may end the others. */
	if (origin.task.rank == 0 || (refused && origin.task.local_rank == 0))
		report_findings(&verdict.findings, SEVERITY_WARNING, stderr);
	if (refused)
		return EXIT_REFUSED;

	/* Under the plugin an srun task is bound already, or meant not to be. */
	bool tended = !origin.forked && variables_find(&ledger.ours, "RANK");
	if (tended)
		origin.task.cpus = getenv("SMOE_CPUS");
	else if (origin.task.kind == STEP_RANKS && frozen.bind != BIND_NONE)
		origin.task.cpus = bind(cli, frozen.bind, &origin);
	if (devices_are_per_task(&(struct device_view){ .visible = getenv("CUDA_VISIBLE_DEVICES"),
							.local_ranks = origin.local_ranks }))
		origin.task.local_rank = 0;
	set_variables(cli, &origin, &verdict, &ledger);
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
	.most_operands = 1,
	.takes_words = true,
	.run = run,
};
