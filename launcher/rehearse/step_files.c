#include "launcher/rehearse/step_files.h"

#include <string.h>

#include "core/base/file.h"
#include "core/command/program.h"
#include "core/command/wrapper.h"
#include "launcher/rehearse/running_step.h"
#include "launcher/rehearse/slurm_words.h"
#include "launcher/rehearse/start_files.h"
#include "launcher/rehearse/start_verdict.h"

/* Whether the trainer gets these very words, with no shell or container runner between. */
static bool is_plain(struct arena *arena, const struct words *command,
		     const struct words *environment)
{
	for (size_t i = 0; i < environment->count; i++)
		if (strstr(environment->items[i], "_SPANK_OPTION_pyxis_") ||
		    text_after(environment->items[i], "PYXIS_CONTAINER_"))
			return false;
	for (size_t i = 0; i < command->count; i++)
		if (program_kind_of(command->items[i]) == PROGRAM_SHELL ||
		    text_ends_with(command->items[i], ".sh"))
			return false;
	struct invocation invocation = command_inspect(arena, command);

	return invocation.trains == RUNS_CERTAINLY && !invocation.first.may_be_elsewhere &&
	       !words_may_hide_files(command);
}

/* Makes the start that a rehearsal would record. False if only a rehearsal can tell. */
static bool read_plain_start(struct arena *arena, const struct script *script, struct start *start)
{
	struct words line = words_split(arena, "srun", " ");
	struct variables options = { 0 };

	words_add_all(arena, &line, script->arguments);
	struct wrapped srun = wrapper_read(arena, &line);

	if (srun.operands.count || !is_plain(arena, &srun.command, &script->environment))
		return false;
	slurm_words_merge(&srun.options, &options);
	const char *directory = text_or_else(variables_value(&options, "chdir"), ".");
	const char *mounts = variables_value(&options, "container-mounts");
	const char *workdir = variables_value(&options, "container-workdir");

	*start = (struct start){ .words = srun.command };
	directory = path_from(arena, script->directory, directory);
	if (words_may_hide_files(&script->arguments)) {
		variables_set(arena, &start->variables, CONTEXT_CONTAINER, "");
		variables_set(arena, &start->variables, CONTEXT_MOUNTS, text_or_else(mounts, ""));
		directory = workdir ? mounts_follow(arena, mounts, workdir) : NULL;
	}
	const char *real = directory ? path_real(arena, directory) : NULL;

	if (real)
		variables_set(arena, &start->variables, CONTEXT_CWD, real);
	return true;
}

static struct findings judge_first(const struct start_setting *setting,
				   const struct outcome *outcome)
{
	for (size_t i = 0; i < outcome->start_count; i++)
		if (start_states_a_job(setting->arena, &outcome->starts[i]))
			return start_judge_checkpoint(setting, &outcome->starts[i]);
	return (struct findings){ .arena = setting->arena };
}

struct findings step_files_judge(struct arena *arena, const struct install *install,
				 struct script *script, const struct recipe *recipe,
				 bool may_rehearse)
{
	struct job job = { .recipe = recipe, .environment = script_environ(arena, script) };
	struct verdict verdict;
	struct start_setting setting = { .arena = arena,
					 .job = &job,
					 .verdict = &verdict,
					 .bridge_tables =
						 bridge_tables_in(arena, install->data_dir),
					 .files = script_file_context(arena, script) };
	struct findings findings = { .arena = arena };
	struct outcome outcome;
	struct start start;

	verdict_reach_only(arena, &job, 0, &verdict);
	if (read_plain_start(arena, script, &start))
		return start_judge_checkpoint(&setting, &start);
	if (!may_rehearse)
		return findings;
	if (!running_step_take(arena, install, script, recipe, 0, &outcome)) {
		findings_add(
			&findings, RULE_FILE_UNCHECKED,
			"not checked, since the step cannot be rehearsed here: the checkpoint");
		return findings;
	}
	return judge_first(&setting, &outcome);
}
