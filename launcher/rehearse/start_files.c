#include "launcher/rehearse/start_files.h"

#include "core/base/file.h"
#include "core/flags/arguments.h"

struct file_context script_file_context(struct arena *arena, const struct script *script)
{
	const char *directory = variables_value(&script->options, "chdir");

	return (struct file_context){
		.directory = directory ? path_from(arena, script->directory, directory)
				       : script->directory,
		.home = environ_get(script_environ(arena, script), "HOME"),
		.may_be_far = variables_value(&script->options, "clusters") != NULL,
		.prior = script->prior,
		.options = &script->options,
		.has_stalled = arena_alloc(arena, 1, sizeof(bool)),
	};
}

struct file_context start_file_context(struct file_context job, const struct start *start)
{
	const struct variables *told = &start->variables;
	const struct variables *doubts = &start->doubts.variables;

	job.directory = variables_value(told, CONTEXT_CWD);
	if (job.directory && word_is_unexpanded(job.directory))
		job.directory = NULL;
	job.script =
		words_python_script(&start->words, variables_value(told, CONTEXT_NPROC) != NULL);
	job.prior = start->prior;
	if (words_may_hide_files(&start->words)) {
		job.container = CONTAINER_OPEN;
		return job;
	}
	if (!variables_value(told, CONTEXT_CONTAINER))
		return job;
	job.container = variables_value(told, CONTEXT_CLOSED) ? CONTAINER_CLOSED : CONTAINER_OPEN;
	job.image = variables_value(told, CONTEXT_IMAGE);
	job.mounts = variables_value(told, CONTEXT_MOUNTS);
	job.has_workdir = !variables_value(told, CONTEXT_ENTERED);
	job.container_doubt = text_or_else(variables_value(doubts, CONTEXT_MOUNTS),
					   variables_value(doubts, CONTEXT_IMAGE));
	return job;
}
