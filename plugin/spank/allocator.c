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

/* The enclosing job's size. What we filled in there must not size the new job's steps. */
#define SIZE_VARIABLES "SLURM_NTASKS,SLURM_NPROCS,SLURM_NTASKS_PER_NODE,SLURM_GPUS_PER_NODE"

/* Holds job_script_marks() of the job's script. Only SLURM_ names survive every --export. */
#define SCRIPT_VARIABLE "SLURM_SMOE_SCRIPT"

static const char *enclosing_frozen;
static const char *enclosing_script;
static bool enclosing_is_scripts;
static int components;
static bool has_plan; /* an earlier component was given one */

static void unset_all(struct arena *arena, const char *names)
{
	struct words each = words_split(arena, names, ",");

	for (size_t i = 0; i < each.count; i++)
		unsetenv(each.items[i]);
}

static void leave_enclosing_job(struct plugin *plugin)
{
	struct arena *arena = &plugin->arena;
	struct frozen enclosing;
	struct error error;

	plugin->enclosing_site = client_keep_variable(arena, SITE_COPY_VARIABLE);
	unsetenv(SITE_COPY_VARIABLE);
	enclosing_frozen = client_keep_variable(arena, FROZEN_VARIABLE);
	if (!enclosing_frozen)
		return;
	enclosing_script = client_keep_variable(arena, SCRIPT_VARIABLE);
	options_forget_inherited();
	client_restore_environment(arena);
	unset_all(arena, FROZEN_VARIABLE "," STEP_CONFIG_VARIABLE "," SCRIPT_VARIABLE);
	enclosing_is_scripts = frozen_read(arena, enclosing_frozen, &enclosing, &error) &&
			       recipe_is_scripts(enclosing.recipe);
	if (!enclosing_is_scripts)
		unset_all(arena, SIZE_VARIABLES);
	else if (recipe_has(enclosing.recipe, KEY_GPUS_PER_NODE))
		unsetenv("SLURM_GPUS_PER_NODE");
}

void allocator_init(struct plugin *plugin)
{
	leave_enclosing_job(plugin);
	if (!client_is("sbatch"))
		return;
	options_adopt_variables(plugin);
	job_script_keep_input(&plugin->arena);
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
	return old->nodes && new->nodes && old->nodes != new->nodes ? "the node count" : NULL;
}

/* A script that submits itself names its recipe again, but not the options that it was given. */
static void warn_of_another_plan(struct arena *arena, const struct frozen *frozen)
{
	struct frozen enclosing;
	struct error error;

	if (!frozen_read(arena, enclosing_frozen, &enclosing, &error) ||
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

static bool is_own_script(struct arena *arena)
{
	if (!enclosing_script || !client_is("sbatch"))
		return false;
	struct job_script script = job_script_find(arena);
	struct words marks = job_script_marks(arena, &script);

	for (size_t i = 0; i < marks.count; i++)
		if (comma_list_has(enclosing_script, marks.items[i]))
			return true;
	return false;
}

static bool is_heterogeneous(struct arena *arena)
{
	struct words operands = client_operands(arena);

	if (components > 1 || (operands.count && text_equal(operands.items[0], ":")))
		return true;
	struct words lines = words_split(arena, job_script_find(arena).text, "\n");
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
	    !text_equal(plugin->choices.recipe, SCRIPT_RECIPE) || !is_heterogeneous(arena))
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
	struct job_script script = job_script_find(arena);
	struct words marks = job_script_marks(arena, &script);

	setenv(SCRIPT_VARIABLE, words_join(arena, &marks, ","), 1);
	return rehearse_script(plugin, site, &script, frozen);
}

void allocator_post_opt(spank_t spank, struct plugin *plugin)
{
	struct arena *arena = &plugin->arena;
	struct choices *choices = &plugin->choices;

	components++;
	struct words variables = options_settle_variables(spank, plugin);
	if (variables.count && components == 1)
		client_say(arena, SEVERITY_NOTE,
			   text_format(arena, "using %s from the environment",
				       words_join(arena, &variables, " and ")));
	if (text_equal(choices->recipe, "none"))
		return;
	if (!choices->recipe && is_own_script(arena))
		choices->recipe = "inherit";
	if (!options_given(choices)) {
		/* Under `script` the new job runs as it would have from a job without smoe. */
		if (enclosing_frozen && !enclosing_is_scripts && components == 1)
			client_warn_of_nested_job(arena);
		return;
	}
	if (leaves_job_alone(spank, plugin))
		return;
	if (components > 1)
		submit_refuse_heterogeneous();
	has_plan = true;

	const struct site_source *source = client_site(plugin, enclosing_frozen != NULL);
	const struct site *site = &source->site;
	struct script_report script = { 0 };
	struct frozen frozen =
		client_frozen(plugin, site, choices->recipe ? enclosing_frozen : NULL);

	if (client_is("sbatch"))
		script = read_script(plugin, site, &frozen);
	struct verdict verdict = submit_job(spank, plugin, site, &frozen, &script);
	client_carry_site(spank, plugin, source, internals_get(arena, "partition"));
	if (enclosing_frozen && !text_equal(choices->recipe, "inherit"))
		warn_of_another_plan(arena, &frozen);
	if (client_is("salloc"))
		tune_shell(arena, &verdict);
	else
		warn_of_torchrun(arena, &verdict, &script);
}
