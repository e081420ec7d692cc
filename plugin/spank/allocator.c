/* sbatch and salloc. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "core/step/task.h"
#include "spank/client.h"
#include "spank/internals.h"

/* What Slurm says about the enclosing job's size; left alone, it would size the new job's steps. */
#define SIZE_VARIABLES "SLURM_NTASKS,SLURM_NPROCS,SLURM_NTASKS_PER_NODE,SLURM_GPUS_PER_NODE"

static const char *enclosing_plan;
static int components;

void allocator_init(struct plugin *plugin)
{
	struct arena *arena = &plugin->arena;
	const char *plan = getenv(FROZEN_VARIABLE);

	if (!plan)
		return;
	enclosing_plan = arena_strdup(arena, plan);
	options_forget_inherited();
	client_restore_environment(arena);
	struct words stale =
		words_split(arena, FROZEN_VARIABLE "," STEP_VARIABLE "," SIZE_VARIABLES, ",");
	for (size_t i = 0; i < stale.count; i++)
		unsetenv(stale.items[i]);
}

/* The script's text, as far as it can be had again: a pipe has been drained by now. */
static const char *read_script(struct arena *arena)
{
	const char *wrapped = internals_get(arena, "wrap");
	struct error error;
	size_t length = 0;
	const char *argv = file_read(arena, "/proc/self/cmdline", NULL, &length, &error);

	if (wrapped || !argv)
		return wrapped;
	for (const char *word = argv + strlen(argv) + 1; word < argv + length;
	     word += strlen(word) + 1) {
		const char *text = *word == '-' ? NULL : file_read(arena, word, NULL, NULL, &error);
		if (text && text_after(text, "#!"))
			return text;
	}
	return file_read(arena, "/proc/self/fd/0", NULL, NULL, &error);
}

static void warn_of_torchrun(struct arena *arena, const struct verdict *verdict)
{
	const char *script = verdict->size.tasks_per_node > 1 ? read_script(arena) : NULL;

	if (script && script_starts_torchrun_per_task(arena, script))
		client_say(
			arena, SEVERITY_WARNING,
			text_format(
				arena,
				"the script starts torchrun with %ld tasks on each node, and that "
				"step will be refused; add --ntasks-per-node=1 to the job or to "
				"that srun [torchrun-per-gpu]",
				verdict->size.tasks_per_node));
}

/* salloc's shell runs here, where no node will set its variables. */
static void tune_shell(struct arena *arena, const struct verdict *verdict)
{
	struct ledger ledger = ledger_read(arena, (const char *const *)environ);
	struct variables wanted = task_plan_variables(arena, &verdict->plan, &verdict->env);
	struct variables changes = ledger_changes(arena, &ledger, &wanted);

	client_change_environment(&changes);
}

void allocator_post_opt(spank_t spank, struct plugin *plugin)
{
	struct arena *arena = &plugin->arena;
	const struct choices *choices = &plugin->choices;

	components++;
	if (text_equal(choices->recipe, "none"))
		return;
	if (!options_given(choices)) {
		if (enclosing_plan && components == 1)
			client_warn_of_nested_job(arena);
		return;
	}
	if (components > 1)
		submit_refuse_heterogeneous();

	const struct site *site = client_site(plugin);
	struct frozen frozen = client_plan(plugin, site, choices->recipe ? enclosing_plan : NULL);
	struct verdict verdict = submit_job(spank, plugin, site, &frozen);
	if (strstr(program_invocation_short_name, "salloc"))
		tune_shell(arena, &verdict);
	else
		warn_of_torchrun(arena, &verdict);
}
