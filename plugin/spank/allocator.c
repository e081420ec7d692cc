/* sbatch and salloc. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "core/job/rehearsal_protocol.h"
#include "core/step/task.h"
#include "spank/client.h"
#include "spank/internals.h"

/* What Slurm says about the enclosing job's size; left alone, it would size the new job's steps. */
#define SIZE_VARIABLES "SLURM_NTASKS,SLURM_NPROCS,SLURM_NTASKS_PER_NODE,SLURM_GPUS_PER_NODE"

static const char *enclosing_frozen;
static int components;

static bool is_sbatch(void)
{
	return strstr(program_invocation_short_name, "sbatch") != NULL;
}

static void leave_enclosing_job(struct plugin *plugin)
{
	struct arena *arena = &plugin->arena;
	const char *plan = getenv(FROZEN_VARIABLE);

	plugin->enclosing_site = client_keep_variable(arena, SITE_COPY_VARIABLE);
	unsetenv(SITE_COPY_VARIABLE);
	if (!plan)
		return;
	enclosing_frozen = arena_strdup(arena, plan);
	options_forget_inherited();
	client_restore_environment(arena);
	struct words stale = words_split(
		arena, FROZEN_VARIABLE "," STEP_CONFIG_VARIABLE "," SIZE_VARIABLES, ",");
	for (size_t i = 0; i < stale.count; i++)
		unsetenv(stale.items[i]);
}

void allocator_init(struct plugin *plugin)
{
	leave_enclosing_job(plugin);
	if (!is_sbatch())
		return;
	options_adopt_variables(plugin);
	job_script_keep_input(&plugin->arena);
}

/* For a script that was not rehearsed, as far as its text shows. */
static void warn_of_torchrun(struct arena *arena, const struct verdict *verdict,
			     const struct script_report *script)
{
	if (verdict->size.tasks_per_node == 1 || script->saw_trainer || !script->script.text)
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

	if (key)
		return key;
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
	struct variables wanted = task_plan_variables(arena, &verdict->plan, &verdict->env);
	struct variables changes = saved_env_changes(arena, &saved, &wanted);

	client_change_environment(&changes);
}

static bool wants_scripts_recipe(struct plugin *plugin, const struct site *site)
{
	if (!is_sbatch() || !text_equal(plugin->choices.recipe, SCRIPT_RECIPE))
		return false;
	struct catalog catalog = site_catalog(site, plugin_install(plugin).data_dir, NULL);
	return rehearsal_gives_recipe(&plugin->arena, &catalog, SCRIPT_RECIPE);
}

/* False if the script gives none, which is no reason to refuse it. */
static bool take_scripts_recipe(struct plugin *plugin, const struct site *site,
				struct script_report *script, struct frozen *frozen)
{
	struct error error;

	*script = rehearse_script(plugin, site, NULL);
	if (!script->plan || !frozen_read(&plugin->arena, script->plan, frozen, &error)) {
		rehearse_report(&plugin->arena, script);
		return false;
	}
	frozen->bind = client_bind_mode(plugin, BIND_CORES);
	return true;
}

void allocator_post_opt(spank_t spank, struct plugin *plugin)
{
	struct arena *arena = &plugin->arena;
	const struct choices *choices = &plugin->choices;

	components++;
	struct words variables = options_settle_variables(spank, plugin);
	if (variables.count && components == 1)
		client_say(arena, SEVERITY_NOTE,
			   text_format(arena, "using %s from the environment",
				       words_join(arena, &variables, " and ")));
	if (text_equal(choices->recipe, "none"))
		return;
	if (!options_given(choices)) {
		if (enclosing_frozen && components == 1)
			client_warn_of_nested_job(arena);
		return;
	}
	if (components > 1)
		submit_refuse_heterogeneous();

	const struct site_source *source = client_site(plugin, enclosing_frozen != NULL);
	const struct site *site = &source->site;
	struct script_report script = { 0 };
	struct frozen frozen = { 0 };

	if (!wants_scripts_recipe(plugin, site)) {
		frozen = client_frozen(plugin, site, choices->recipe ? enclosing_frozen : NULL);
		if (is_sbatch())
			script = rehearse_script(plugin, site, &frozen);
	} else if (!take_scripts_recipe(plugin, site, &script, &frozen)) {
		options_withdraw(spank, arena);
		return;
	}
	struct verdict verdict = submit_job(spank, plugin, site, &frozen, &script);
	client_carry_site(spank, plugin, source, internals_get(arena, "partition"));
	if (enclosing_frozen && !text_equal(choices->recipe, "inherit"))
		warn_of_another_plan(arena, &frozen);
	if (strstr(program_invocation_short_name, "salloc"))
		tune_shell(arena, &verdict);
	else
		warn_of_torchrun(arena, &verdict, &script);
}
