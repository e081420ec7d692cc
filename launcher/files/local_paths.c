#include "launcher/files/local_paths.h"

#include <string.h>

#include "launcher/files/file_context.h"
#include "launcher/files/path_flags.h"

#define SWIFT_OUTPUT "--output_dir"

const char *const shared_path_variables[] = { "NEMO_HOME", "NEMO_DATASETS_CACHE",
					      "NEMO_MODELS_CACHE", NULL };

static bool must_be_shared(const char *name)
{
	for (const struct path_flag *row = path_flags; row->id != FLAG_COUNT; row++)
		if (row->is_shared &&
		    (text_equal(name, flag_table[row->id].name) || text_equal(name, row->field)))
			return true;
	return text_equal(name, SWIFT_OUTPUT);
}

static void judge_path(const struct local_paths *trainer, const char *name, const char *path,
		       struct findings *findings)
{
	if (!path || findings_include(findings, rules[RULE_NODE_LOCAL_PATH].name, SEVERITY_WARNING))
		return;
	path = text_or_else(mounts_follow(findings->arena, trainer->mounts, path), path);
	const char *local = path_local_directory(path);

	if (!local ||
	    (path_is_under(path, trainer->directory) && strlen(trainer->directory) > strlen(local)))
		return;
	findings_add(findings, RULE_NODE_LOCAL_PATH,
		     "%s is under %s, and each of the %ld nodes has its own, so they would not see "
		     "each other's files; use a shared file system",
		     name, local, trainer->nodes);
}

void local_paths_judge(const struct local_paths *trainer, struct findings *findings)
{
	const struct words *words = trainer->command;

	if (trainer->nodes < 2)
		return;
	for (size_t i = 0; i < words->count; i++) {
		char *value = arena_strdup(findings->arena, words->items[i]);
		const char *name = strsep(&value, "=");

		if (!must_be_shared(name))
			continue;
		if (value)
			judge_path(trainer, name, value, findings);
		else if (i + 1 < words->count)
			judge_path(trainer, name, words->items[i + 1], findings);
	}
	for (const char *const *name = shared_path_variables; *name; name++)
		judge_path(trainer, *name, variables_value(trainer->variables, *name), findings);
}
