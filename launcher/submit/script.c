/* The job script. A user's text enters it only through word(), or printable in a comment. */
#include <stdlib.h>
#include <string.h>

#include "core/step/task.h"
#include "launcher/job.h"
#include "launcher/report.h"
#include "launcher/submit/options.h"
#include "launcher/submit/submission.h"

#define LINE_WIDTH 88
#define INDENT "    "

#define RANK_NAMES "RANK,WORLD_SIZE,LOCAL_RANK,NODE_RANK,MASTER_ADDR,MASTER_PORT"

/* In a container without the plugin, nothing but the shell is there to do this. */
#define SET_MASTER "export MASTER_ADDR=${MASTER_ADDR:-$1} MASTER_PORT=${MASTER_PORT:-$2}; shift 2; "
#define SET_RANK "export RANK=$SLURM_PROCID WORLD_SIZE=$SLURM_NTASKS LOCAL_RANK=$SLURM_LOCALID; "
#define SET_NODE_RANK "export NODE_RANK=$SLURM_NODEID; "
#define MASTER_ARGUMENTS \
	"\"$(scontrol show hostnames | head -n 1)\" $((15000 + SLURM_JOB_ID % 10000))"

struct script {
	struct arena *arena;
	const struct submission *submission;
	struct text text;
	size_t line_start;
};

/* sbatch refuses a script that holds CR LF, so control characters are written as escapes. */
static const char *word(struct arena *arena, const char *string)
{
	struct text escaped = { .arena = arena };

	if (text_equal(text_printable(arena, string), string))
		return text_shell_word(arena, string);
	for (const char *at = string; *at; at++)
		text_add(&escaped, "%s%c", *at == '\'' || *at == '\\' ? "\\" : "", *at);
	return text_format(arena, "$'%s'", text_printable(arena, escaped.data));
}

static void break_line(struct script *script)
{
	text_add(&script->text, " \\\n");
	script->line_start = script->text.length;
	text_add(&script->text, INDENT);
}

/* Adds shell text to the command that is being written. */
static void add_code(struct script *script, const char *code)
{
	size_t used = script->text.length - script->line_start;
	bool starts_line = !used || text_equal(script->text.data + script->line_start, INDENT);

	if (!starts_line && used + strlen(code) > LINE_WIDTH)
		break_line(script);
	else if (!starts_line)
		text_add(&script->text, " ");
	text_add(&script->text, "%s", code);
}

static void add_word(struct script *script, const char *string)
{
	add_code(script, word(script->arena, string));
}

bool submission_has_container(const struct submission *submission)
{
	return cli_value(submission->cli, "container-image") ||
	       options_given(submission->cli, "container-name");
}

static void add_exec(struct script *script)
{
	struct arena *arena = script->arena;
	const char *path = text_format(arena, "%s/smoe", script->submission->cli->install.bin_dir);

	add_code(script, text_format(arena, "%s exec --", word(arena, path)));
}

static void add_heading(struct script *script, const struct directives *directives)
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
	for (size_t i = 0; i < directives->left_out.count; i++)
		text_add(&script->text, "%s %s%s", i ? "" : "# Submit with: sbatch",
			 word(arena, directives->left_out.items[i]),
			 i + 1 == directives->left_out.count ? "\n" : "");
	text_add(&script->text, "\n");
}

static void add_plan(struct script *script)
{
	const char *site = script->submission->job->site->path;
	struct arena *arena = script->arena;

	text_add(&script->text,
		 "# The recipe as it was at submission, for smoe exec.\nexport " FROZEN_VARIABLE
		 "=%s\n",
		 word(arena, script->submission->frozen));
	if (site)
		text_add(&script->text, "export " SITE_VARIABLE "=%s\n",
			 word(arena, submission_path(arena, site)));
	text_add(&script->text, "\n");
}

static struct variables plan_variables(const struct script *script)
{
	const struct verdict *verdict = script->submission->verdict;

	return task_plan_variables(script->arena, &verdict->plan, &verdict->env);
}

/* smoe is not in the image, so the script itself sets what srun then carries in. */
static void add_variables(struct script *script)
{
	struct arena *arena = script->arena;
	struct ledger ledger = ledger_read(arena, script->submission->job->environment);
	struct variables wanted = plan_variables(script);
	struct variables changes = ledger_changes(arena, &ledger, &wanted);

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
static void add_container(struct script *script)
{
	const struct cli *cli = script->submission->cli;
	struct variables ours = plan_variables(script);
	const char *image = cli_value(cli, "container-image");
	struct text names = { .arena = script->arena };

	if (image)
		add_word(script, options_spelling(script->arena, "container-image", image));
	for (size_t i = 0; i < ours.count; i++)
		if (ours.items[i].value)
			text_add(&names, "%s,", ours.items[i].name);
	text_add(&names, RANK_NAMES);
	for (size_t i = 0; i < cli->foreign_count; i++) {
		const struct cli_foreign *option = &cli->foreign[i];

		if (text_equal(option->name, "container-env"))
			text_add(&names, ",%s", option->value);
		else if (options_use(option->name) == USE_CONTAINER)
			add_word(script,
				 options_spelling(script->arena, option->name, option->value));
	}
	if (submission_has_container(script->submission))
		add_word(script, options_spelling(script->arena, "container-env", names.data));
}

static void add_srun(struct script *script)
{
	const struct submission *submission = script->submission;
	const struct size *size = &submission->verdict->size;
	const struct cli_foreign *cpus = options_given(submission->cli, "cpus-per-task");
	long nodes = size->gpus / size->gpus_per_node;

	add_code(script, "srun --kill-on-bad-exit=1");
	if (nodes != size->nodes)
		add_code(script, text_format(script->arena, "--nodes=%ld --ntasks=%ld", nodes,
					     nodes * size->tasks_per_node));
	/* 22.05 does not pass this on from the job. */
	if (cpus)
		add_word(script, options_spelling(script->arena, cpus->name, cpus->value));
	/* srun would inherit the job's --export, and withhold what the script has set. */
	if (options_given(submission->cli, "export,export-file") || getenv("SBATCH_EXPORT"))
		add_code(script, "--export=ALL");
	add_container(script);
	if (submission->command.items[0][0] == '-')
		add_code(script, "--");
}

static bool starts_torchrun(const struct submission *submission)
{
	return submission->torchrun &&
	       !comma_list_has("torchrun,ft_launcher", path_base(submission->command.items[0]));
}

/* What each task runs before the command, as shell code that ends by running "$@". */
static const char *task_code(const struct script *script)
{
	const struct submission *submission = script->submission;
	const struct size *size = &submission->verdict->size;
	struct text code = { .arena = script->arena };

	if (submission->frozen && submission_has_container(submission))
		text_add(&code, SET_MASTER "%s", submission->torchrun ? SET_NODE_RANK : SET_RANK);
	if (starts_torchrun(submission))
		text_add(
			&code,
			"exec torchrun --nnodes=%ld --nproc-per-node=%ld --node-rank=$SLURM_NODEID "
			"--master-addr=$MASTER_ADDR --master-port=$MASTER_PORT --no-python \"$@\"",
			size->gpus / size->gpus_per_node, size->gpus_per_node);
	else if (code.length)
		text_add(&code, "exec \"$@\"");
	return code.data;
}

static void add_command(struct script *script)
{
	const struct submission *submission = script->submission;
	struct words command = { 0 };

	/* As torchrun itself would, were it not starting smoe exec. */
	if (starts_torchrun(submission) && text_ends_with(submission->command.items[0], ".py"))
		command = words_split(script->arena, "python -u", " ");
	for (size_t i = 0; i < submission->command.count; i++)
		words_add(script->arena, &command, submission->command.items[i]);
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
	struct script script = { arena, submission, { .arena = arena }, 0 };
	bool container = submission_has_container(submission);
	const char *code = task_code(&script);

	add_heading(&script, directives);
	if (submission->frozen && container)
		add_variables(&script);
	else if (submission->frozen)
		add_plan(&script);
	script.line_start = script.text.length;
	add_srun(&script);
	if (submission->frozen && !container)
		add_exec(&script);
	if (code) {
		break_line(&script);
		add_code(&script, text_format(arena, "sh -c %s sh", word(arena, code)));
	}
	if (submission->frozen && container)
		add_code(&script, MASTER_ARGUMENTS);
	if (starts_torchrun(submission) && !container)
		add_exec(&script);
	break_line(&script);
	add_command(&script);
	text_add(&script.text, "\n");
	return text_string(&script.text);
}
