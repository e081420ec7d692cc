#include "launcher/rehearse/start_verdict.h"

#include "core/base/file.h"
#include "core/command/command_verdict.h"
#include "core/command/entry_script.h"
#include "core/env/alloc_conf.h"
#include "core/env/leave.h"
#include "core/env/saved_env.h"
#include "core/rules/env_rules.h"
#include "core/step/tuning.h"
#include "launcher/files/files.h"
#include "launcher/rehearse/certainty.h"
#include "launcher/rehearse/script_overrides.h"
#include "launcher/rehearse/start_files.h"
#include "launcher/resolve.h"

#define BY_SCRIPT "from the script"

struct invocation *start_command(struct arena *arena, const struct start *start)
{
	struct invocation *invocation = arena_alloc(arena, 1, sizeof(*invocation));
	const char *sizes = variables_value(&start->variables, CONTEXT_SIZES);
	struct words words = words_copy(arena, &start->words);

	words_add_all(arena, &words, words_split(arena, sizes, " "));
	*invocation = command_inspect(arena, &words);
	if (sizes)
		invocation->first.doubts.whole = "the trainer may change what its file says";
	invocation->first.mark = UNKNOWN;
	for (size_t i = 0; i < invocation->command_count; i++) {
		invocation->commands[i].mark = UNKNOWN;
		if (sizes)
			invocation->commands[i].doubts = invocation->first.doubts;
	}
	return invocation;
}

bool start_states_a_job(struct arena *arena, const struct start *start)
{
	const struct invocation *invocation = start_command(arena, start);

	return invocation->trains != RUNS_NEVER && command_shows_trainer(invocation);
}

bool start_is_auxiliary(const struct start *start)
{
	return entry_script_is_auxiliary(&start->words);
}

/* The variables whose values are known, as an environment. */
static const char *const *environment_of(struct arena *arena, const struct start *start)
{
	struct words entries = { 0 };

	for (size_t i = 0; i < start->variables.count; i++) {
		const struct variable *variable = &start->variables.items[i];

		if (!word_is_unexpanded(variable->value) ||
		    text_equal(variable->name, SAVED_ENV_VARIABLE))
			words_add(arena, &entries,
				  text_format(arena, "%s=%s", variable->name, variable->value));
	}
	words_add(arena, &entries, NULL);
	return entries.items;
}

static bool is_from_script(const struct start_setting *setting, const char *name, const char *value)
{
	return !text_equal(value, environ_get(setting->job->environment, name));
}

/* What the trainer has where the job's plan would give it something else. */
static struct variables assignments_of(const struct start_setting *setting,
				       const struct start *start)
{
	const struct env *planned = &setting->verdict->env;
	bool is_tuned = variables_value(&start->variables, CONTEXT_STEP) &&
			!recipe_is_scripts(setting->job->recipe);
	struct variables assignments = { 0 };

	for (size_t i = 0; i < start->variables.count; i++) {
		struct variable variable = start->variables.items[i];
		const char *ours = env_value(planned, variable.name);

		if (is_from_script(setting, variable.name, variable.value))
			variable.location = BY_SCRIPT;
		/* A step's tasks get the script's options on top of the tuned ones. */
		if (is_tuned && ours && text_equal(variable.name, ALLOC_CONF) &&
		    !word_is_unexpanded(variable.value))
			variable.value = alloc_conf_merge(setting->arena, ours, variable.value);
		/* Outside a step, nothing tunes them again for this command. */
		if (!text_equal(variable.value, ours) || !is_tuned)
			variables_put(setting->arena, &assignments, variable);
	}
	for (size_t i = 0; i < planned->count; i++)
		if (planned->items[i].value &&
		    !variables_find(&start->variables, planned->items[i].name))
			variables_set(setting->arena, &assignments, planned->items[i].name, NULL);
	return assignments;
}

struct env start_additions(const struct start_setting *setting, const struct start *start)
{
	struct arena *arena = setting->arena;
	const struct verdict *verdict = setting->verdict;
	const char *const *environment = environment_of(arena, start);
	struct sight sight = sight_of(arena, &start->words, environment);
	struct plan plan = verdict->plan;

	for (size_t i = 0; i < start->variables.count; i++)
		if (word_is_unexpanded(start->variables.items[i].value))
			words_add(arena, &sight.claims.all, start->variables.items[i].name);
	plan.gpus_per_node =
		first_of(launch_of(start, &verdict->size).ranks_per_node, plan.gpus_per_node);
	plan.recipe = tuning_for(arena, &sight, &plan, environment).recipe;
	struct env env =
		env_resolve(arena, &plan, setting->job->site, verdict->partition, environment);
	return env_to_set(arena, &plan, &env, environment);
}

/* Under `script`, the start with what its step will add. */
static struct start tuned(const struct start_setting *setting, const struct start *start)
{
	struct start whole = *start;

	if (!recipe_is_scripts(setting->job->recipe) ||
	    !variables_value(&start->variables, CONTEXT_STEP))
		return whole;
	struct env added = start_additions(setting, start);

	whole.variables = variables_copy(setting->arena, &start->variables);
	for (size_t i = 0; i < added.count; i++)
		if (added.items[i].value)
			variables_set(setting->arena, &whole.variables, added.items[i].name,
				      added.items[i].value);
	return whole;
}

/* As inside/packages.c has told it. */
static struct python python_told(const struct start_setting *setting, const struct start *start)
{
	const struct variables *told = &start->variables;
	const char *image = variables_value(told, CONTEXT_IMAGE);
	struct python python = { .script = variables_value(told, CONTEXT_SCRIPT),
				 .path = variables_value(told, CONTEXT_PYTHONPATH),
				 .environment = variables_value(told, CONTEXT_PYTHON),
				 .is_patched = variables_value(told, CONTEXT_PATCHED) != NULL,
				 .home = environ_get(setting->job->environment, "HOME"),
				 .mounts = variables_value(told, CONTEXT_CONTAINER) };

	if (image && *image == '/' && file_exists(image))
		python.image = image;
	return python;
}

static struct surroundings surroundings_of(const struct start_setting *setting,
					   const struct start *start)
{
	const char *const *environment = environment_of(setting->arena, start);

	return (struct surroundings){ .directory = environ_get(environment, CONTEXT_CWD),
				      .environment = environment,
				      .is_rehearsed = true,
				      .python = python_told(setting, start),
				      .searches = setting->searches,
				      .model_path = environ_get(environment, CONTEXT_MODEL),
				      .model_doubt = variables_value(&start->doubts.variables,
								     CONTEXT_MODEL) };
}

struct invocation *start_resolve(const struct start_setting *setting, const struct start *start)
{
	struct surroundings around = surroundings_of(setting, start);
	struct invocation *invocation = start_command(setting->arena, start);

	resolve_invocation(setting->arena, &around, invocation);
	return invocation;
}

/* The job's variables, with those that the script sets in their place. */
static struct env env_of(const struct start_setting *setting, const struct start *start)
{
	const struct verdict *verdict = setting->verdict;
	struct env env = env_resolve(setting->arena, &verdict->plan, setting->job->site,
				     verdict->partition, environment_of(setting->arena, start));

	for (size_t i = 0; i < env.count; i++) {
		const char *name = env.items[i].name;

		if (env.items[i].source == FROM_USER &&
		    is_from_script(setting, name, variables_value(&start->variables, name)))
			env.items[i].whose = BY_SCRIPT;
	}
	return env;
}

/* Smoe leaves spare nodes out of a step, which a rehearsal cannot show. */
static struct launch training_launch(const struct start_setting *setting, const struct start *start)
{
	const struct size *allocated = &setting->verdict->size;
	struct launch launch = launch_of(start, allocated);
	long spare = recipe_number(setting->job->recipe, KEY_SPARE_NODES);

	if (spare && launch.nodes == allocated->nodes && launch.by_torchrun)
		launch.nodes = 0;
	else if (spare && launch.nodes == allocated->nodes)
		launch.nodes -= spare;
	return launch;
}

/* The job's plan at the size that the start gets. Returns why that size is not certain, or NULL. */
static const char *size_plan(const struct start_setting *setting, const struct start *start,
			     const struct invocation *command, struct plan *plan)
{
	const struct size *allocated = &setting->verdict->size;
	struct launch launch = training_launch(setting, start);
	const char *doubt = launch_size_doubt(start);
	bool may_have_all = launch.by_torchrun || launch.step_nodes == allocated->nodes;

	/* If the command states no parallel sizes, count the step's nodes, as the plugin does. */
	if (!command->states_sizes && launch.by_torchrun && launch.step_nodes)
		launch.nodes =
			number_max(launch.step_nodes - plan_number(plan, KEY_SPARE_NODES), 0);
	if ((!launch.nodes || !launch.ranks_per_node) && may_have_all && allocated->gpus) {
		launch.nodes = first_of(launch.nodes, allocated->gpus / allocated->gpus_per_node);
		launch.ranks_per_node = first_of(launch.ranks_per_node, allocated->gpus_per_node);
		doubt = "the number of ranks is a guess";
	}
	*plan = plan_under(plan_resolve(plan->recipe, plan->gpu,
					gpus_times(launch.nodes, launch.ranks_per_node),
					launch.ranks_per_node),
			   plan->release);
	return doubt;
}

struct bridge_place start_place(const struct start_setting *setting, const struct start *start,
				const struct plan *plan)
{
	struct bridge_place place =
		resolve_place(setting->job, setting->verdict, setting->bridge_tables);

	place.plan = plan;
	place.doubts = &start->doubts;
	place.file = bridge_overrides_read(setting->arena,
					   variables_value(&start->variables, CONTEXT_OVERRIDES));
	return place;
}

/* The command with its trainer's variables and files. `place` is set for Megatron-Bridge's. */
static struct invocation *invocation_of(const struct start_setting *setting,
					const struct start *start, struct bridge_place *place)
{
	struct start whole = tuned(setting, start);
	struct surroundings around = surroundings_of(setting, &whole);
	struct invocation *invocation = start_command(setting->arena, start);

	invocation->first.assignments = assignments_of(setting, &whole);
	for (size_t i = 0; i < invocation->command_count; i++)
		invocation->commands[i].assignments = invocation->first.assignments;
	resolve_invocation(setting->arena, &around, invocation);
	if (!bridge_is_called(&invocation->first.words))
		return invocation;
	struct plan *plan = arena_alloc(setting->arena, 1, sizeof(*plan));

	*plan = setting->verdict->plan;
	size_plan(setting, start, invocation, plan);
	*place = start_place(setting, start, plan);
	resolve_bridge(setting->arena, place, invocation);
	return invocation;
}

/* Compares the start with the recipe as srun will, but using the trainer's expanded arguments. */
static void judge_beside_recipe(const struct start_setting *setting, const struct start *start,
				const struct invocation *command, const struct env *env,
				struct run_context context, struct findings *findings)
{
	struct launch launch = launch_of(start, &setting->verdict->size);
	bool is_full =
		launch.by_torchrun || launch.ranks_per_node >= setting->verdict->size.gpus_per_node;
	struct hold hold = { .layout = command->trains,
			     .variables = command->trains == RUNS_CERTAINLY ||
					  (is_full && context.plan->gpus) };

	/*
	 * A trainer that is being debugged takes its sizes from elsewhere, unless it states them.
	 */
	if (hold.layout == RUNS_CERTAINLY && !is_full && !command->states_sizes)
		hold.layout = RUNS_PERHAPS;
	context.env = env;
	context.has_recipe = true;
	command_judge_in_job(command, &context, &hold, findings);
}

static void judge_by_itself(const struct start_setting *setting, const struct invocation *command,
			    const struct run_context *context, struct findings *findings)
{
	struct run run = run_from_command(setting->arena, &command->first, context);
	struct findings found = findings_like(findings);

	judge_run(&run, ALL_PHASES, &found);
	script_overrides_judge(setting->job->recipe, &run, &found);
	findings_take_news(findings, &found, SEVERITY_WARNING);
}

/* `plan` is the job's, on one of its partitions. */
static void judge_on(const struct start_setting *setting, const struct start *start,
		     const struct invocation *command, const struct env *env, struct plan plan,
		     struct findings *findings)
{
	struct run_context context = { &plan, .doubts = start->doubts };

	context.size_doubt = size_plan(setting, start, command, &plan);
	if (!recipe_is_scripts(plan.recipe))
		judge_beside_recipe(setting, start, command, env, context, findings);
	else if (command->trains != RUNS_NEVER && command_shows_trainer(command))
		judge_by_itself(setting, command, &context, findings);
}

static const struct ties *judge_files(const struct start_setting *setting,
				      const struct start *start, const struct invocation *command,
				      enum files_scope scope, struct findings *findings)
{
	struct file_context files = start_file_context(setting->files, start);
	struct plan plan = setting->verdict->plan;
	struct run_context context = { &plan, .has_recipe = !recipe_is_scripts(plan.recipe),
				       .doubts = start->doubts };

	if (command->trains == RUNS_NEVER || !command->first.words.count)
		return NULL;
	context.size_doubt = size_plan(setting, start, command, &plan);
	struct run run = run_from_command(setting->arena, &command->first, &context);

	return files_judge(&run, &files, scope, findings);
}

struct findings start_judge_checkpoint(const struct start_setting *setting,
				       const struct start *start)
{
	struct findings findings = { setting->arena,
				     .under = { .skips = &setting->job->recipe->skips,
						.doubt = start->doubts.whole } };

	if (!start_is_auxiliary(start))
		judge_files(setting, start,
			    invocation_of(setting, start, &(struct bridge_place){ 0 }),
			    FILES_CHECKPOINT, &findings);
	return findings;
}

struct findings start_judge(const struct start_setting *setting, struct start *start)
{
	const struct verdict *verdict = setting->verdict;
	struct launch_setting around = { &verdict->size, setting->directory,
					 recipe_number(setting->job->recipe, KEY_SPARE_NODES),
					 (long)setting->start_count, setting->binds };
	const char *line = variables_value(&start->variables, CONTEXT_LINE);
	struct findings findings = {
		setting->arena,
		.under = { .skips = &setting->job->recipe->skips,
			   .doubt = start->doubts.whole,
			   .place = place_parse(setting->arena, text_or_else(line, setting->name)) }
	};

	if (start_is_auxiliary(start))
		return findings;
	const struct invocation *command =
		invocation_of(setting, start, &(struct bridge_place){ 0 });
	struct findings launched = findings_like(&findings);

	if (command->other_trainer)
		findings.under.front_ends = OTHER_FRONT_ENDS;
	launch_judge(start, &around, &launched);
	/* Any other program may well leave GPUs idle. */
	for (size_t i = 0; i < launched.count; i++)
		if (command->trains != RUNS_NEVER || launched.items[i].severity == SEVERITY_ERROR)
			findings_append(&findings, launched.items[i]);
	/* A step with --moe options of its own is checked against that plan when it starts. */
	if (variables_value(&start->variables, CONTEXT_OWN_PLAN) ||
	    findings_include(&findings, rules[RULE_TORCHRUN_PER_GPU].name, SEVERITY_NOTE))
		return findings;
	struct env env = env_of(setting, start);

	judge_on(setting, start, command, &env, verdict->plan, &findings);
	for (size_t i = 0; i < verdict->other_count && recipe_is_scripts(verdict->plan.recipe); i++)
		judge_on(setting, start, command, &env, verdict->others[i].plan, &findings);

	start->ties = judge_files(setting, start, command, FILES_ALL, &findings);

	/* These notes are worth a line at submit: they say what the job is, or went unchecked. */
	for (size_t i = 0; i < command->first.objections.count; i++) {
		const struct objection *objection = &command->first.objections.items[i];

		if (objection->rule->severity == SEVERITY_NOTE)
			findings_add(&findings, (enum rule_id)(objection->rule - rules), "%s",
				     objection->message);
	}
	struct findings replaced = findings_like(&findings);
	findings_take(&replaced, &findings, SEVERITY_ERROR);
	env_report_replacements(&verdict->plan, &env, &replaced);
	findings_take(&findings, &replaced, SEVERITY_WARNING);
	findings.under.place = (struct place){ 0 };
	installed_report(&command->first.installed, setting->job->recipe, &findings);
	return findings;
}

struct lone_start *start_judge_alone(const struct start_setting *setting, const struct start *start)
{
	struct arena *arena = setting->arena;
	struct lone_start *lone = arena_alloc(arena, 1, sizeof(*lone));
	struct launch launch = training_launch(setting, start);
	const struct invocation *command = invocation_of(setting, start, &lone->place);
	struct run *run = import_as_job(arena, &command->first);
	struct job *job = &lone->job;

	run_inherit(arena, run, setting->job->recipe);
	*job = *setting->job;
	job->recipe = run->flags.recipe;
	job->command = command;
	job->run = run;
	job->ties = start->ties;
	job->front_ends = 0;
	job->request = (struct request){ .gpu_type = job->request.gpu_type,
					 .constraint = job->request.constraint,
					 .other_cluster = job->request.other_cluster };
	if (launch.nodes && launch.ranks_per_node) {
		job->request.nodes = launch.nodes;
		job->request.gpus_per_node = launch.ranks_per_node;
	}
	verdict_reach(arena, job, &lone->verdict);
	return lone;
}
