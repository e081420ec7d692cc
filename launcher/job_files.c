#include "launcher/job_files.h"

#include <stdlib.h>

#include "launcher/files/local_paths.h"
#include "launcher/files/path_flags.h"

struct file_context job_files_here(const struct cli *cli)
{
	struct file_context context = { .directory = path_real(cli->arena, "."),
					.script = words_python_script(
						&cli->words, cli_value(cli, "torchrun") != NULL),
					.home = getenv("HOME"),
					.may_be_far = true };

	if (words_may_hide_files(&cli->words))
		context.container = CONTAINER_OPEN;
	return context;
}

static bool names_a_path(const struct run *run)
{
	for (const struct path_flag *row = path_flags; row->id != FLAG_COUNT; row++)
		if (arguments_get(&run->flags.arguments, row->id))
			return true;
	return false;
}

static struct run run_of(struct arena *arena, const struct job *job, const struct plan *plan)
{
	struct run_context context = { plan, .environment = job->environment,
				       .has_recipe = !job->run };

	if (job->run)
		return run_place(arena, job->run, &context);
	if (job->command && (command_shows_trainer(job->command) || job->command->trains))
		return run_from_command(arena, &job->command->first, &context);
	return run_from_recipe(arena, &context);
}

struct findings job_files_judge(const struct cli *cli, struct job *job, struct file_context context,
				enum files_scope scope)
{
	struct findings findings = { cli->arena, .under.skips = &job->recipe->skips };
	struct verdict *verdict = arena_alloc(cli->arena, 1, sizeof(*verdict));

	verdict_reach_only(cli->arena, job, 0, verdict);
	struct run run = run_of(cli->arena, job, &verdict->plan);

	if (!cli->words.count && job_names_a_checkpoint(cli, job)) {
		context.checkpoint = cli->operands.items[0];
		scope = FILES_CHECKPOINT;
	} else if (!run.command && !names_a_path(&run)) {
		return findings;
	}
	if (run.command && run.command->may_be_elsewhere)
		context.directory = NULL;
	job->ties = files_judge(&run, &context, scope, &findings);
	if (scope == FILES_ALL)
		local_paths_judge(
			&(struct local_paths){ run.command ? &run.command->words : &run.flags.words,
					       &(struct variables){ 0 }, context.mounts,
					       text_or_else(context.directory, "/"),
					       verdict->size.nodes },
			&findings);
	findings_drop_skipped(&findings, &job->recipe->skips);
	return findings;
}
