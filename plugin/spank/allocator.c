/* sbatch and salloc. */
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "core/env/leave.h"
#include "core/job/rehearsal_protocol.h"
#include "core/step/task.h"
#include "spank/client.h"
#include "spank/internals.h"

/* Holds job_script_marks() of the job's script. Only SLURM_ names survive every --export. */
#define SCRIPT_VARIABLE "SLURM_SMOE_SCRIPT"

static struct words enclosing_marks;
static bool enclosing_is_scripts;
static bool has_plan; /* an earlier component was given one */

/* What we filled in for the enclosing job must not size the new job's steps. */
static void unset_size_variables(void)
{
	unsetenv("SLURM_NTASKS");
	unsetenv("SLURM_NPROCS");
	unsetenv("SLURM_NTASKS_PER_NODE");
	unsetenv("SLURM_GPUS_PER_NODE");
}

/* The new job inherits nothing of smoe's unless it asks to. */
void allocator_init_in_job(struct plugin *plugin)
{
	struct arena *arena = &plugin->arena;
	struct frozen enclosing;
	struct error error;

	enclosing_marks = words_split(arena, getenv(SCRIPT_VARIABLE), ",");
	options_forget_inherited();
	client_restore_environment(arena);
	unsetenv(FROZEN_VARIABLE);
	unsetenv(STEP_CONFIG_VARIABLE);
	unsetenv(SCRIPT_VARIABLE);
	enclosing_is_scripts = frozen_read(arena, plugin->enclosing_plan, &enclosing, &error) &&
			       recipe_is_scripts(enclosing.recipe);
	if (!enclosing_is_scripts)
		unset_size_variables();
	else if (recipe_has(enclosing.recipe, KEY_GPUS_PER_NODE))
		unsetenv("SLURM_GPUS_PER_NODE");
}

/* For a script that was not rehearsed, as far as its text shows. */
static void warn_of_torchrun(struct arena *arena, const struct verdict *verdict,
			     const struct script_report *script)
{
	if (verdict->size.tasks_per_node == 1 || script->saw_trainer || !script->script.text ||
	    recipe_is_scripts(verdict->plan.recipe))
		return;
	struct invocation invocation = command_inspect_script(arena, script->script.text);
	if (invocation.has_srun && !invocation.resized && invocation.torchrun != RUNS_NEVER &&
	    invocation.processes != 1)
		client_say(
			arena, SEVERITY_WARNING,
			text_format(
				arena,
				"the script starts torchrun with %ld tasks on each node, and that "
				"step will be refused; add --ntasks-per-node=1 to the job or to "
				"that srun [torchrun-per-gpu]",
				verdict->size.tasks_per_node));
}

static const char *lost_setting(struct arena *arena, const struct frozen *old,
				const struct frozen *new)
{
	const char *key = recipe_difference(arena, old->recipe, new->recipe);

	/* A script's keys are its own, and may well change from link to link. */
	if (key && !recipe_is_scripts(new->recipe))
		return key;
	for (size_t i = 0; recipe_is_scripts(new->recipe) && i < old->recipe->overrides.count; i++)
		if (!words_contain(&new->recipe->overrides, old->recipe->overrides.items[i]))
			return "--moe-set";
	for (size_t i = 0; i < old->recipe->skips.count; i++)
		if (!words_contain(&new->recipe->skips, old->recipe->skips.items[i]))
			return "--moe-skip";
	if (old->bind != new->bind)
		return "--moe-bind";
	if (old->nodes && new->nodes && old->nodes != new->nodes)
		return "the node count";
	return NULL;
}

/* A script that submits itself names its recipe again, but not the options that it was given. */
static void warn_of_another_plan(struct plugin *plugin, const struct frozen *frozen)
{
	struct arena *arena = &plugin->arena;
	struct frozen enclosing;
	struct error error;

	if (!frozen_read(arena, plugin->enclosing_plan, &enclosing, &error) ||
	    !text_equal(recipe_label(enclosing.recipe), recipe_label(frozen->recipe)))
		return;
	const char *setting = lost_setting(arena, &enclosing, frozen);
	if (setting)
		client_say(
			arena, SEVERITY_WARNING,
			text_format(arena,
				    "this job and the new one both use %s, but their plans differ "
				    "in %s; add --moe-recipe=inherit to the sbatch line to keep "
				    "this job's plan [plan-differs]",
				    recipe_label(frozen->recipe), setting));
}

/* salloc's shell runs here, where no node will set its variables. */
static void tune_shell(struct arena *arena, const struct verdict *verdict)
{
	struct saved_env saved = saved_env_read(arena, (const char *const *)environ);
	struct env env = env_to_set(arena, &verdict->plan, &verdict->env, saved.environment);
	struct variables wanted = task_plan_variables(arena, &verdict->plan, &env);
	struct variables changes = saved_env_changes(arena, &saved, &wanted);

	client_change_environment(&changes);
}

static bool is_own_script(struct plugin *plugin)
{
	if (!enclosing_marks.count || !client_is("sbatch"))
		return false;
	struct job_script script = job_script_find(plugin);
	struct words marks = job_script_marks(&plugin->arena, &script);

	for (size_t i = 0; i < marks.count; i++)
		if (words_contain(&enclosing_marks, marks.items[i]))
			return true;
	return false;
}

static bool is_heterogeneous(struct plugin *plugin)
{
	struct arena *arena = &plugin->arena;
	struct words operands = client_operands(arena);

	if (plugin->components > 1 || (operands.count && text_equal(operands.items[0], ":")))
		return true;
	struct words lines = words_split(arena, job_script_find(plugin).text, "\n");
	for (size_t i = 0; i < lines.count; i++)
		if (fnmatch("#SBATCH*[ \t]hetjob*", lines.items[i], 0) == 0)
			return true;
	return false;
}

/* A plan describes one set of nodes, and `script` refuses nothing that works. */
static bool leaves_job_alone(spank_t spank, struct plugin *plugin)
{
	static bool said;
	struct arena *arena = &plugin->arena;

	if (has_plan || !client_is("sbatch") ||
	    !text_equal(plugin->choices.recipe, SCRIPT_RECIPE) || !is_heterogeneous(plugin))
		return false;
	if (!said)
		client_say(arena, SEVERITY_WARNING,
			   "this job is heterogeneous, so it is not checked, tuned or bound "
			   "[heterogeneous-job]");
	said = true;
	options_withdraw(spank, arena);
	return true;
}

static struct script_report read_script(struct plugin *plugin, const struct site *site,
					struct frozen *frozen)
{
	struct arena *arena = &plugin->arena;
	struct job_script script = job_script_find(plugin);
	struct words marks = job_script_marks(arena, &script);

	setenv(SCRIPT_VARIABLE, words_join(arena, &marks, ","), 1);
	return rehearse_script(plugin, site, &script, frozen);
}

void allocator_post_opt(spank_t spank, struct plugin *plugin)
{
	struct arena *arena = &plugin->arena;
	struct choices *choices = &plugin->choices;

	if (plugin->used_variables.count && plugin->components == 1)
		client_say(arena, SEVERITY_NOTE,
			   text_format(arena, "using %s from the environment",
				       words_join(arena, &plugin->used_variables, " and ")));
	if (text_equal(choices->recipe, "none"))
		return;
	if (!choices->recipe && is_own_script(plugin))
		choices->recipe = "inherit";
	if (!options_given(choices)) {
		/* Under `script` the new job runs as it would have from a job without smoe. */
		if (plugin->enclosing_plan && !enclosing_is_scripts && plugin->components == 1)
			client_warn_of_nested_job(arena);
		return;
	}
	if (leaves_job_alone(spank, plugin))
		return;
	if (plugin->components > 1)
		submit_refuse_heterogeneous();
	has_plan = true;

	const struct site_source *source = client_site(plugin, plugin->enclosing_plan != NULL);
	const struct site *site = &source->site;
	struct script_report script = { 0 };
	const char *inheritable = NULL;

	if (choices->recipe)
		inheritable = plugin->enclosing_plan;
	struct frozen frozen = client_frozen(plugin, site, inheritable);
	if (client_is("sbatch"))
		script = read_script(plugin, site, &frozen);
	struct verdict verdict = submit_job(spank, plugin, site, &frozen, &script);
	client_carry_site(spank, plugin, source, internals_get(arena, "partition"));
	if (plugin->enclosing_plan && !text_equal(choices->recipe, "inherit"))
		warn_of_another_plan(plugin, &frozen);
	if (client_is("salloc"))
		tune_shell(arena, &verdict);
	else
		warn_of_torchrun(arena, &verdict, &script);
}
