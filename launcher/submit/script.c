/* The job script. A user's text enters it only through word(), or printable in a comment. */
#include <stdlib.h>
#include <string.h>

#include "core/command/program.h"
#include "launcher/job.h"
#include "launcher/report.h"
#include "launcher/submit/options.h"
#include "launcher/submit/submission.h"
#include "task/setup.h"

#define LINE_WIDTH 88
#define INDENT "    "

/* In a container without the plugin, nothing but the shell is there to do this. */
#define SET_PORT "export %sMASTER_PORT=${%sMASTER_PORT:-%s}; "
#define SET_RANK \
	"export %sRANK=$SLURM_PROCID %sWORLD_SIZE=$SLURM_NTASKS %sLOCAL_RANK=$SLURM_LOCALID; "
#define SET_NODE_RANK "export %sNODE_RANK=$SLURM_PROCID; "

#define NAME_FIRST_TASK "/bin/sh -c '[ $SLURM_PROCID != 0 ] || echo $SLURMD_NODENAME'"
#define SHOW_ADDRESS \
	"scontrol --all show node \"$node\" | sed -n 's/.*NodeAddr=\\([^ ]*\\).*/\\1/p'"

struct script_writer {
	struct arena *arena;
	const struct submission *submission;
	struct text text;
	size_t line_start;
	const char *prefix; /* of the rank variables */
	bool uses_spares;   /* the command runs on the spare nodes too, and holds them back */
	bool ends_with_any_task;
};

/* sbatch refuses a script that holds CR LF, so control characters are written as escapes. */
static const char *word(struct arena *arena, const char *string)
{
	struct text escaped = { .arena = arena };

	if (text_equal(text_printable(arena, string), string))
		return text_shell_word(arena, string);
	for (const char *at = string; *at; at++) {
		if (*at == '\'' || *at == '\\')
			text_add(&escaped, "\\");
		text_append(&escaped, at, 1);
	}
	return text_format(arena, "$'%s'", text_printable(arena, escaped.data));
}

static void break_line(struct script_writer *script)
{
	text_add(&script->text, " \\\n");
	script->line_start = script->text.length;
	text_add(&script->text, INDENT);
}

/* Adds shell text to the command that is being written. */
static void add_code(struct script_writer *script, const char *code)
{
	size_t used = script->text.length - script->line_start;
	bool starts_line = !used || text_equal(script->text.data + script->line_start, INDENT);

	if (!starts_line && used + strlen(code) > LINE_WIDTH)
		break_line(script);
	else if (!starts_line)
		text_add(&script->text, " ");
	text_add(&script->text, "%s", code);
}

static void add_word(struct script_writer *script, const char *string)
{
	add_code(script, word(script->arena, string));
}

bool submission_has_container(const struct submission *submission)
{
	return cli_value(submission->cli, "container-image") ||
	       options_find_foreign(submission->cli, "container-name");
}

static bool starts_torchrun(const struct submission *submission)
{
	return submission->torchrun &&
	       program_kind_of(submission->command.items[0]) != PROGRAM_TORCHRUN;
}

static const char *rank_helper(const struct submission *submission)
{
	return text_format(submission->cli->arena, "%s/smoe-rank",
			   submission->cli->install.bin_dir);
}

/* pyxis mounts nothing into a container that is running already, and has no way to quote a path. */
static bool mounts_rank_helper(const struct submission *submission)
{
	return starts_torchrun(submission) && submission->bind != BIND_NONE &&
	       !submission->frozen && cli_value(submission->cli, "container-image") &&
	       !options_find_foreign(submission->cli, "container-name") &&
	       !strpbrk(rank_helper(submission), ":,");
}

bool submission_can_bind(const struct submission *submission)
{
	return !submission_has_container(submission) || mounts_rank_helper(submission) ||
	       (!submission->frozen && !submission->torchrun);
}

static void add_exec(struct script_writer *script)
{
	struct arena *arena = script->arena;
	const char *path = text_format(arena, "%s/smoe", script->submission->cli->install.bin_dir);

	add_code(script, text_format(arena, "%s exec --", word(arena, path)));
}

static void add_heading(struct script_writer *script, const struct directives *directives)
{
	const struct plan *plan = &script->submission->verdict->plan;
	struct arena *arena = script->arena;

	text_add(&script->text, "#!/bin/bash\n# %s: %s\n# %s\n",
		 text_printable(arena, recipe_label(plan->recipe)), report_size(arena, plan),
		 plan_describe(arena, plan));
	for (size_t i = 0; i < directives->lines.count; i++)
		text_add(&script->text, "#SBATCH %s\n", directives->lines.items[i]);
	if (plan->segment && !script->submission->has_segments)
		text_add(&script->text, "# From Slurm 24.05 on, add --segment=%ld.\n",
			 plan->segment);
	if (directives->left_out.count) {
		text_add(&script->text, "# Submit with: sbatch");
		for (size_t i = 0; i < directives->left_out.count; i++)
			text_add(&script->text, " %s", word(arena, directives->left_out.items[i]));
		text_add(&script->text, "\n");
	}
	text_add(&script->text, "\n");
}

static void add_site(struct script_writer *script)
{
	const struct job *job = script->submission->job;
	struct arena *arena = script->arena;
	struct site site = *job->site;

	if (!site.path)
		return;
	site.path = submission_path(arena, site.path);
	site.recipe_dirs = words_copy(arena, &site.recipe_dirs);
	for (size_t i = 0; i < site.recipe_dirs.count; i++)
		site.recipe_dirs.items[i] = submission_path(arena, site.recipe_dirs.items[i]);
	text_add(&script->text, "export " SITE_VARIABLE "=%s\n", word(arena, site.path));
	text_add(&script->text,
		 "# Used only if that file cannot be.\nexport " SITE_COPY_VARIABLE "=%s\n",
		 word(arena, site_copy_write(arena, &site, job->partitions)));
}

static void add_plan(struct script_writer *script)
{
	struct arena *arena = script->arena;

	text_add(&script->text,
		 "# The recipe as it was at submission, for smoe exec.\nexport " FROZEN_VARIABLE
		 "=%s\n",
		 word(arena, script->submission->frozen));
	add_site(script);
	text_add(&script->text, "\n");
}

static struct variables plan_variables(const struct script_writer *script)
{
	const struct verdict *verdict = script->submission->verdict;

	return task_plan_variables(script->arena, &verdict->plan, &verdict->env);
}

/* smoe is not in the image, so the script itself sets what srun then carries in. */
static void add_variables(struct script_writer *script)
{
	struct arena *arena = script->arena;
	struct saved_env saved = saved_env_read(arena, script->submission->job->environment);
	struct variables wanted = plan_variables(script);
	struct variables changes = saved_env_changes(arena, &saved, &wanted);

	text_add(&script->text, "# The recipe as it was at submission.\n");
	for (size_t i = 0; i < changes.count; i++) {
		const struct variable *change = &changes.items[i];

		if (change->value)
			text_add(&script->text, "export %s=%s\n", word(arena, change->name),
				 word(arena, change->value));
		else
			text_add(&script->text, "unset %s\n", word(arena, change->name));
	}
	text_add(&script->text, "\n");
}

/* Under pyxis an image's own value beats the job's, unless the name is listed. */
static void add_container(struct script_writer *script)
{
	const struct cli *cli = script->submission->cli;
	struct variables ours = plan_variables(script);
	const char *image = cli_value(cli, "container-image");
	struct text names = { .arena = script->arena };
	struct words mounts = { 0 };

	if (image)
		add_word(script, options_spelling(script->arena, "container-image", image));
	for (size_t i = 0; i < ours.count; i++)
		if (ours.items[i].value)
			text_add(&names, "%s,", ours.items[i].name);
	struct words ranks = words_from(script->arena, rank_variable_names);
	for (size_t i = 0; i < ranks.count; i++) {
		if (i > 0)
			text_add(&names, ",");
		text_add(&names, "%s%s", script->prefix, ranks.items[i]);
	}
	for (size_t i = 0; i < cli->foreign_count; i++) {
		const struct cli_foreign *option = &cli->foreign[i];

		if (text_equal(option->name, "container-env"))
			text_add(&names, ",%s", option->value);
		else if (text_equal(option->name, "container-mounts"))
			words_add(script->arena, &mounts, option->value);
		else if (options_use(option->name) == USE_CONTAINER)
			add_word(script,
				 options_spelling(script->arena, option->name, option->value));
	}
	if (mounts_rank_helper(script->submission))
		words_add(script->arena, &mounts,
			  text_format(script->arena, "%s:%s:ro", rank_helper(script->submission),
				      rank_helper(script->submission)));
	if (mounts.count)
		add_word(script, options_spelling(script->arena, "container-mounts",
						  words_join(script->arena, &mounts, ",")));
	if (submission_has_container(script->submission))
		add_word(script, options_spelling(script->arena, "container-env", names.data));
}

/*
 * Works out whether the plugin would run this command on the spare nodes, and end it with any task.
 */
static void consider_step(struct script_writer *script)
{
	const struct submission *submission = script->submission;
	const struct size *size = &submission->verdict->size;
	struct frozen frozen = { .recipe = recipe_copy(script->arena, submission->job->recipe) };
	struct step step = { .frozen = &frozen,
			     .size = { size->nodes, size->nodes * size->tasks_per_node,
				       size->gpus_per_node, false },
			     .invocation = command_inspect(script->arena, &submission->command),
			     .job_nodes = size->nodes,
			     .one_per_node = submission->torchrun };

	if (starts_torchrun(submission))
		step.invocation = (struct invocation){ .torchrun = RUNS_CERTAINLY,
						       .nodes_form = NODES_OF_STEP };
	/* Take the command for the job's trainer, unless it is known to be something else. */
	if (!step.invocation.harmless && !step.invocation.auxiliary)
		step.sight.invocation.trains = RUNS_CERTAINLY;
	script->uses_spares = step_spares(&step) != SPARES_IDLE;
	script->ends_with_any_task = step_ends_with_any_task(&step);
}

static void add_step_size(struct script_writer *script)
{
	const struct size *size = &script->submission->verdict->size;
	long nodes = size->gpus / size->gpus_per_node;

	if (!script->uses_spares)
		add_code(script, text_format(script->arena, "--nodes=%ld --ntasks=%ld", nodes,
					     nodes * size->tasks_per_node));
}

/* Slurm says only within a step where it puts task 0. Asking here spares each task the question. */
static void add_master(struct script_writer *script)
{
	text_add(&script->text, "# The address of the node that runs rank 0.\n");
	script->line_start = script->text.length;
	add_code(script, "node=$(srun");
	add_step_size(script);
	add_code(script, NAME_FIRST_TASK ")");
	text_add(&script->text, "\naddress=$(%s)\n", SHOW_ADDRESS);
	text_add(&script->text, "export %sMASTER_ADDR=${%sMASTER_ADDR:-${address:-$node}}\n\n",
		 script->prefix, script->prefix);
}

static void add_srun(struct script_writer *script)
{
	const struct submission *submission = script->submission;
	const struct cli_foreign *cpus = options_find_foreign(submission->cli, "cpus-per-task");

	script->line_start = script->text.length;
	if (script->ends_with_any_task)
		add_code(script, "srun --kill-on-bad-exit=1");
	else
		add_code(script, "srun");
	add_step_size(script);
	/* 22.05 does not pass this on from the job. */
	if (cpus)
		add_word(script, options_spelling(script->arena, cpus->name, cpus->value));
	/* srun would inherit the job's --export, and withhold what the script has set. */
	if (options_find_foreign(submission->cli, "export") ||
	    options_find_foreign(submission->cli, "export-file") || getenv("SBATCH_EXPORT"))
		add_code(script, "--export=ALL");
	add_container(script);
	if (submission->command.items[0][0] == '-')
		add_code(script, "--");
}

/* What each task runs before the command, as shell code that ends by running "$@". */
static const char *task_code(const struct script_writer *script)
{
	const struct submission *submission = script->submission;
	const struct size *size = &submission->verdict->size;
	const char *prefix = script->prefix;
	struct text code = { .arena = script->arena };

	if (submission->frozen && submission_has_container(submission)) {
		text_add(&code, SET_PORT, prefix, prefix, task_master_port_code(script->arena));
		if (submission->torchrun)
			text_add(&code, SET_NODE_RANK, prefix);
		else
			text_add(&code, SET_RANK, prefix, prefix, prefix);
	}
	if (starts_torchrun(submission))
		text_add(&code,
			 "exec torchrun --nnodes=%ld --nproc-per-node=%ld --node-rank=$%sNODE_RANK "
			 "--master-addr=$%sMASTER_ADDR --master-port=$%sMASTER_PORT "
			 "--no-python \"$@\"",
			 size->gpus / size->gpus_per_node, size->gpus_per_node, prefix, prefix,
			 prefix);
	else if (code.length)
		text_add(&code, "exec \"$@\"");
	return code.data;
}

static void add_command(struct script_writer *script)
{
	const struct submission *submission = script->submission;
	struct words command = { 0 };

	/* torchrun gets --no-python, so put Python before a script as torchrun would have. */
	if (starts_torchrun(submission) && text_ends_with(submission->command.items[0], ".py"))
		command = words_split(script->arena, "python -u", " ");
	words_add_all(script->arena, &command, submission->command);
	/* To srun, a lone colon starts another part of a heterogeneous step, wherever it stands. */
	if (words_contain(&command, ":")) {
		for (size_t i = 0; i < command.count; i++)
			command.items[i] = text_shell_word(script->arena, command.items[i]);
		add_code(script, "sh -c");
		add_word(script, text_format(script->arena, "exec %s",
					     words_join(script->arena, &command, " ")));
		return;
	}
	for (size_t i = 0; i < command.count; i++) {
		const char *code = word(script->arena, command.items[i]);

		/* A flag stays on one line with its value. */
		if (text_after(code, "--") && i + 1 < command.count &&
		    command.items[i + 1][0] != '-')
			code = text_format(script->arena, "%s %s", code,
					   word(script->arena, command.items[++i]));
		add_code(script, code);
	}
}

const char *submission_script(const struct submission *submission,
			      const struct directives *directives)
{
	struct arena *arena = submission->cli->arena;
	struct script_writer script = { .arena = arena,
					.submission = submission,
					.text.arena = arena,
					.prefix = task_rank_prefix(submission->job->recipe) };
	bool container = submission_has_container(submission);
	const char *code = task_code(&script);

	consider_step(&script);
	add_heading(&script, directives);
	if (submission->frozen && container)
		add_variables(&script);
	else if (submission->frozen)
		add_plan(&script);
	if (submission->frozen)
		add_master(&script);
	add_srun(&script);
	if (submission->frozen && !container)
		add_exec(&script);
	if (code) {
		break_line(&script);
		add_code(&script, text_format(arena, "sh -c %s sh", word(arena, code)));
	}
	if (mounts_rank_helper(submission))
		add_word(&script, rank_helper(submission));
	if (starts_torchrun(submission) && !container)
		add_exec(&script);
	break_line(&script);
	add_command(&script);
	text_add(&script.text, "\n");
	return text_string(&script.text);
}
