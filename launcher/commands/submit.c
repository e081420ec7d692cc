/* smoe submit: checks the job as sbatch will see it, writes its script and hands that to sbatch. */
#include <stdlib.h>
#include <string.h>

#include "core/base/hostlist.h"
#include "core/base/limits.h"
#include "core/base/number.h"
#include "core/env/sbatch_variables.h"
#include "launcher/bridge_job.h"
#include "launcher/commands.h"
#include "launcher/job_files.h"
#include "launcher/json.h"
#include "launcher/report.h"
#include "launcher/resolve.h"
#include "launcher/submit/options.h"
#include "launcher/submit/sbatch.h"
#include "launcher/submit/submission.h"
#include "launcher/trainer.h"

static const char *or_variable(const char *value, const char *name)
{
	const char *inherited = getenv(name);

	if (!value && inherited && *inherited)
		return inherited;
	return value;
}

/* Completes the request as sbatch will see it, so that the verdict is about the real job. */
static bool read_request(const struct cli *cli, struct job *job, struct error *error)
{
	const struct cli_foreign *listed = options_find_foreign(cli, "nodelist");
	struct slurm_options options = options_for_sbatch(cli);
	long count = 0;

	job->partitions = or_variable(job->partitions, "SBATCH_PARTITION");
	job->identity.account = or_variable(job->identity.account, "SBATCH_ACCOUNT");
	job->identity.qos = or_variable(job->identity.qos, "SBATCH_QOS");
	job->identity.reservation = or_variable(job->identity.reservation, "SBATCH_RESERVATION");
	job->request.tasks_per_node = cli_value(cli, "torchrun") != NULL;
	if (listed && strchr(listed->value, '/'))
		return error_set(error, "--nodelist: give the names themselves, not a file");
	if (listed && !hosts_count(listed->value, &count, error))
		return error_set(error, "--nodelist: %s", error->message);
	struct request others = slurm_options_request(&options);
	job->request.exclusive = others.exclusive;
	job->request.listed_nodes = others.listed_nodes;
	job->request.constraint = others.constraint;
	job->request.prefer = others.prefer;
	job->request.other_cluster = others.other_cluster;
	return cli_number(cli, "segment", LIMIT_SIZE, &job->request.segment, error);
}

/* Unsets the SBATCH_ variables that would override the size in the script's #SBATCH lines. */
static void drop_size_variables(struct arena *arena, const struct variables *resources)
{
	static const char *const names[] = {
		"SBATCH_GPUS",		"SBATCH_GPUS_PER_NODE", "SBATCH_GPUS_PER_SOCKET",
		"SBATCH_GPUS_PER_TASK", "SBATCH_TRES_PER_TASK", "SBATCH_SEGMENT_SIZE",
		"SBATCH_DISTRIBUTION",	"SBATCH_SPREAD_JOB",	"SBATCH_GRES",
	};

	for (size_t i = 0; i < COUNT_OF(names); i++) {
		const char *value = getenv(names[i]);

		if (!value || (text_equal(names[i], "SBATCH_GRES") && !strcasestr(value, "gpu") &&
			       !variables_find(resources, "gres")))
			continue;
		fprintf(stderr, "smoe: warning: ignoring %s=%s, since the plan sets the geometry\n",
			names[i], text_printable(arena, text_excerpt(arena, value)));
		unsetenv(names[i]);
	}
	/* The script's --constraint already includes the user's. */
	if (variables_find(resources, "constraint"))
		unsetenv("SBATCH_CONSTRAINT");
}

/*
 * The command line names the recipe, and options_parse() has read the inherited overrides. sbatch
 * must not apply either variable again.
 */
static void drop_recipe_variables(void)
{
	if (or_variable(NULL, SBATCH_SET_VARIABLE))
		fputs("smoe: using " SBATCH_SET_VARIABLE " from the environment\n", stderr);
	unsetenv(SBATCH_RECIPE_VARIABLE);
	unsetenv(SBATCH_SET_VARIABLE);
}

static bool read_command(const struct cli *cli, struct submission *submission, struct error *error)
{
	const char *name = cli_value(cli, "args");
	const char *bind = cli_value(cli, "bind");
	const struct trainer *trainer = NULL;

	if (name)
		trainer = trainer_find(cli->arena, name, error);
	if (name && !trainer)
		return error_set(error, "--args: %s", error->message);
	if (bind && !bind_mode_parse(bind, &submission->bind, error))
		return error_set(error, "--bind: %s", error->message);
	submission->command = words_copy(cli->arena, &cli->words);
	if (!trainer)
		return true;
	struct words flags = trainer->flags(cli->arena, &submission->verdict->plan);
	words_add_all(cli->arena, &submission->command, flags);
	return true;
}

/* The command as each task will start it, with a variable in place of what --args appends. */
static struct invocation inspect_command(const struct cli *cli)
{
	struct words command = { 0 };

	if (cli_value(cli, "torchrun"))
		words_add(cli->arena, &command, "torchrun");
	words_add_all(cli->arena, &command, cli->words);
	if (text_equal(cli_value(cli, "args"), "megatron"))
		words_add(cli->arena, &command, "${SMOE_MEGATRON_ARGS[@]}");
	if (text_equal(cli_value(cli, "args"), "bridge"))
		words_add(cli->arena, &command, "$SMOE_BRIDGE_ARGS");
	struct invocation invocation = command_inspect(cli->arena, &command);
	struct surroundings here = surroundings_here();

	/* sbatch's options may give the job another directory. */
	here.directory = NULL;
	resolve_invocation(cli->arena, &here, &invocation);
	return invocation;
}

/* The plugin sees the recipe but not the command, so it repeats only the recipe's warnings. */
static void warn_of_command(struct arena *arena, struct job job, const struct verdict *verdict)
{
	struct verdict plain;

	job.command = NULL;
	verdict_reach(arena, &job, &plain);
	size_t repeated = plain.findings.count;
	findings_take(&plain.findings, &verdict->findings, SEVERITY_WARNING);
	plain.findings.items += repeated;
	plain.findings.count -= repeated;
	report_findings(&plain.findings, SEVERITY_WARNING, stderr);
}

/* With sbatch's and pyxis's options. A printed script may be carried to another machine. */
static struct findings judge_files(const struct cli *cli, struct job *job)
{
	struct variables *options = arena_alloc(cli->arena, 1, sizeof(*options));
	struct file_context context = job_files_here(cli);
	struct words spellings = { 0 };

	for (size_t i = 0; i < cli->foreign_count; i++) {
		const struct cli_foreign *option = &cli->foreign[i];

		variables_set(cli->arena, options, option->name, text_or_else(option->value, ""));
		words_add(cli->arena, &spellings, options_spelling(cli->arena, option->name, NULL));
	}
	context.options = options;
	context.may_be_far = cli_value(cli, "dry-run") || job->request.other_cluster;
	if (context.directory && variables_value(options, "chdir"))
		context.directory =
			path_from(cli->arena, context.directory, variables_value(options, "chdir"));
	context.image = cli_value(cli, "container-image");
	if (context.image || words_may_hide_files(&spellings))
		context.container = CONTAINER_OPEN;
	context.mounts = variables_value(options, "container-mounts");
	return job_files_judge(cli, job, context, FILES_ALL);
}

static bool freeze(struct submission *submission, struct error *error)
{
	struct arena *arena = submission->cli->arena;
	struct frozen frozen = { .recipe = recipe_copy(arena, submission->job->recipe),
				 .bind = submission->bind,
				 .nodes = submission->verdict->size.nodes,
				 .gpus_per_node = submission->verdict->size.gpus_per_node };

	submission->frozen = frozen_write(arena, &frozen, error);
	return submission->frozen != NULL;
}

/* Returns the warnings that the plugin would give too, were it there. */
static struct findings choose_resources(struct submission *submission)
{
	struct slurm_options options = options_for_sbatch(submission->cli);
	struct verdict verdict = *submission->verdict;

	verdict.findings = (struct findings){ .arena = options.arena };
	submission->resources = slurm_options_missing(&options, &verdict);
	if (!submission->has_segments && variables_find(&submission->resources, "segment")) {
		variables_remove(&submission->resources, "segment");
		slurm_options_lack_segments("--segment", &verdict);
	}
	return verdict.findings;
}

static void warn_of_gaps(const struct submission *submission, const struct sbatch *sbatch)
{
	struct findings findings = { .arena = submission->cli->arena };
	bool container = submission_has_container(submission);

	if (submission->bind != BIND_NONE && !submission_can_bind(submission))
		findings_add(
			&findings, RULE_BINDING,
			"ranks in a container are bound only by the plugin, and under torchrun "
			"only in a new container, where smoe-rank can be mounted; --bind none "
			"accepts that");
	report_findings(&findings, SEVERITY_WARNING, stderr);
	if (container && sbatch->help && !sbatch_has(sbatch, "container-image"))
		fputs("smoe: warning: sbatch has no --container-image; is pyxis installed?\n",
		      stderr);
}

static void print_json(const struct submission *submission, const struct words *options,
		       const char *script, const char *answer)
{
	const char *digits = strpbrk(text_or_else(answer, ""), "0123456789");
	long job_id = digits ? number_scan(&digits, UINT32_MAX) : 0;

	json_print(JSON_OBJECT({ "job_id", json_known(job_id) },
			       { "plugin", json_object_new_boolean(!submission->frozen) },
			       { "sbatch_options", json_words(options) },
			       { "script", json_text(script) },
			       { "plan", json_plan(&submission->verdict->plan) },
			       { "findings", json_findings(&submission->verdict->findings) }));
}

static int hand_over(const struct submission *submission)
{
	const struct cli *cli = submission->cli;
	struct directives directives = submission_directives(submission);
	const char *script = submission_script(submission, &directives);
	const char *answer = NULL;
	bool json = cli_value(cli, "json") != NULL;
	struct error error;
	int status = EXIT_FINE;
	struct words options = words_copy(cli->arena, &directives.command_line);

	/* Where the trainer's flags are in sight, a rehearsal would only repeat our verdict. */
	if (command_shows_trainer(submission->job->command) &&
	    !options_find_foreign(cli, "moe-rehearse") &&
	    sbatch_has(sbatch_ask(cli->arena), "moe-rehearse"))
		words_add(cli->arena, &options, "--moe-rehearse=no");
	if (!cli_value(cli, "dry-run"))
		status = sbatch_submit(cli->arena, &options, script, json ? &answer : NULL, &error);
	if (status < 0)
		return cli_fail(&error);
	if (json)
		print_json(submission, &directives.command_line, script, answer);
	else if (cli_value(cli, "dry-run"))
		fputs(script, stdout);
	/* Under --wait the status is the job's own. */
	if (status && !options_find_foreign(cli, "wait"))
		return EXIT_REFUSED;
	return status;
}

static int run(struct cli *cli)
{
	struct verdict verdict;
	struct error error;
	struct job job;
	struct submission submission = {
		.cli = cli, .job = &job, .verdict = &verdict, .torchrun = cli_value(cli, "torchrun")
	};

	if (!cli->words.count)
		return cli_misuse(cli, "give the command to run after --");
	drop_recipe_variables();
	if (!job_load(cli, &job, &error) || !read_request(cli, &job, &error))
		return cli_fail(&error);

	struct invocation command = inspect_command(cli);

	bridge_job_resolve_beside(cli, &job, &command);
	job.command = &command;

	const struct sbatch *sbatch = sbatch_ask(cli->arena);
	/* The plugin reads recipes, but not Megatron-LM's test configurations. */
	bool plugin = sbatch_has(sbatch, "moe-recipe") && !cli_value(cli, "no-plugin") &&
		      !job.recipe->from_flags;
	bool is_left_to_plugin = plugin && !cli_value(cli, "dry-run");
	struct findings about_files = { .arena = cli->arena };

	/* A script that hides its trainer's flags is rehearsed, and its files are checked then. */
	if (!is_left_to_plugin || command_shows_trainer(&command))
		about_files = judge_files(cli, &job);
	report_findings(&about_files, cli_value(cli, "dry-run") ? SEVERITY_WARNING : SEVERITY_NOTE,
			stderr);
	/* The plugin gives the same warnings, so they are left to it. */
	bool passes_quietly = is_left_to_plugin && !findings_refuse(&about_files) &&
			      verdict_reach(cli->arena, &job, &verdict);
	if ((!passes_quietly && !report_gate(cli->arena, &job, &verdict)) ||
	    findings_refuse(&about_files))
		return EXIT_REFUSED;
	if (passes_quietly)
		warn_of_command(cli->arena, job, &verdict);
	if (!verdict.size.nodes)
		return cli_misuse(cli, "give the size with --gpus or --nodes, and --gpus-per-node");

	submission.has_segments = !sbatch->lacks_segments;
	if (!read_command(cli, &submission, &error))
		return cli_misuse(cli, "%s", error.message);
	if (!plugin && !freeze(&submission, &error))
		return cli_fail(&error);
	struct findings resources = choose_resources(&submission);
	if (!passes_quietly)
		report_findings(&resources, SEVERITY_WARNING, stderr);
	warn_of_gaps(&submission, sbatch);
	drop_size_variables(cli->arena, &submission.resources);
	return hand_over(&submission);
}

const struct command submit_command = {
	.name = "submit",
	.summary = "write a job script and submit it",
	.usage = "RECIPE [OPTIONS] [SBATCH-OPTIONS] -- COMMAND...",
	.about =
		"Checks the job, writes a script that runs COMMAND once for each GPU, and gives "
		"it\n"
		"to sbatch. It uses the plugin if sbatch has it and `smoe exec` if not; either\n"
		"way the plan is frozen now. Other options go to sbatch as they are, except those\n"
		"that would change the geometry. Every --container-* option goes to pyxis.\n",
	.examples =
		"  smoe submit nemotron3-ultra-256 -t 4:00:00 --args megatron -- python train.py\n"
		"  smoe submit dsv3-gb200-256 --torchrun --dry-run -- train.py >job.sh\n",
	.groups = OPTIONS_JOB | OPTIONS_JSON,
	.options =
		(const struct cli_option[]){
			{ "dry-run", 0, NULL, "print the script and submit nothing" },
			{ "args", 0, "TRAINER", "append the flags for megatron or bridge" },
			{ "torchrun", 0, NULL, "start torchrun once on each node" },
			{ "container-image", 0, "IMAGE", "run in this image, through pyxis" },
			{ "bind", 0, "MODE", "cores (the default), numa or none" },
			{ "segment", 0, "N", "nodes to keep in one rack" },
			{ "no-plugin", 0, NULL, "use smoe exec even if the plugin is there" },
			{ "account", 'A', "NAME", "the account" },
			{ "qos", 'q', "NAME", "the QOS" },
			{ "reservation", 0, "NAME", "the reservation" },
			{ 0 },
		},
	.min_operands = 1,
	.max_operands = 1,
	.takes_words = true,
	.parse = options_parse,
	.run = run,
};
