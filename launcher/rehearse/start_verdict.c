#include "launcher/rehearse/start_verdict.h"

#include "core/command/command_rules.h"
#include "core/command/entry_script.h"
#include "core/env/alloc_conf.h"
#include "core/env/leave.h"
#include "core/env/saved_env.h"
#include "core/job/memory_verdict.h"
#include "core/recipe/overrides.h"
#include "core/rules/env_rules.h"
#include "core/rules/operand.h"
#include "core/step/step.h"
#include "launcher/import/command.h"
#include "launcher/rehearse/script_overrides.h"

bool start_states_a_job(struct arena *arena, const struct start *start)
{
	struct invocation invocation = command_inspect(arena, &start->words);

	return invocation.trains != RUNS_NEVER && command_shows_trainer(&invocation);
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

/* What the trainer has where the job's plan would give it something else. */
static struct variables assignments_of(const struct start_setting *setting,
				       const struct start *start, bool in_step)
{
	const struct env *planned = &setting->verdict->env;
	struct variables assignments = { 0 };

	for (size_t i = 0; i < start->variables.count; i++) {
		struct variable variable = start->variables.items[i];
		const char *ours = env_value(planned, variable.name);

		/* A step's tasks get the script's options on top of the tuned ones. */
		if (in_step && ours && text_equal(variable.name, ALLOC_CONF) &&
		    !word_is_unexpanded(variable.value))
			variable.value = alloc_conf_merge(setting->arena, ours, variable.value);
		/* Outside a step, nothing tunes them again for this command. */
		if (!text_equal(variable.value, ours) || !in_step)
			variables_put(setting->arena, &assignments, variable);
	}
	for (size_t i = 0; i < planned->count; i++)
		if (planned->items[i].value &&
		    !variables_find(&start->variables, planned->items[i].name))
			variables_set(setting->arena, &assignments, planned->items[i].name, NULL);
	return assignments;
}

static struct invocation *invocation_of(const struct start_setting *setting,
					const struct start *start, const struct launch *launch)
{
	struct invocation *invocation = arena_alloc(setting->arena, 1, sizeof(*invocation));

	*invocation = command_inspect(setting->arena, &start->words);
	invocation->resized = !launch->nodes || !launch->ranks_per_node;
	for (size_t i = 0; i < invocation->start_count; i++)
		invocation->starts[i].assignments = assignments_of(setting, start, launch->in_step);
	return invocation;
}

/* The script's flags are what will run, so the plan adds only what they cannot say. */
static void take_from_plan(struct arena *arena, const struct recipe *planned,
			   const struct flags *flags)
{
	for (enum key_id id = 0; id < KEY_COUNT; id++) {
		bool no_flag = id == KEY_GPU || id == KEY_GPU_MEMORY || id == KEY_MEGATRON ||
			       id == KEY_FROZEN_WEIGHTS;
		bool left_open = !flags->stated_by[id] &&
				 (id == KEY_VOCAB || !front_end_is_megatron(flags->front_end));
		bool overridden =
			overrides_include(planned, id) || (keys[id].section == SECTION_MODEL &&
							   overrides_include(planned, KEY_MODEL));

		if (no_flag || (recipe_is_scripts(planned) && left_open && overridden))
			recipe_put(arena, flags->recipe, id, planned->values[id]);
	}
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

static struct lone_start *judge_alone(const struct start_setting *setting,
				      const struct start *start, const struct launch *launch)
{
	struct arena *arena = setting->arena;
	struct lone_start *lone = arena_alloc(arena, 1, sizeof(*lone));
	struct start whole = tuned(setting, start);
	const struct invocation *invocation = invocation_of(setting, &whole, launch);
	struct imported imported = import_flags(arena, &invocation->trainer_words, NULL);
	struct recipe *recipe = imported.flags.recipe;
	const struct recipe *planned = setting->job->recipe;
	struct job *job = &lone->job;

	*job = *setting->job;
	job->recipe = recipe;
	job->environment = environment_of(arena, &whole);
	job->request = (struct request){ .gpu_type = job->request.gpu_type,
					 .constraint = job->request.constraint,
					 .other_cluster = job->request.other_cluster };
	if (!invocation->resized) {
		job->request.nodes = launch->nodes;
		job->request.gpus_per_node = launch->ranks_per_node;
	}
	recipe->name = planned->name;
	recipe->skips = planned->skips;
	/* A command that is not whole gets no allocator settings, so none can be at fault. */
	variables_set(arena, &recipe->env, ALLOC_CONF, NULL);
	take_from_plan(arena, planned, &imported.flags);
	command_stands_alone(arena, invocation, &imported, job);
	verdict_reach_only(arena, job, ALL_PHASES & ~(unsigned)PHASE_POLICY, &lone->verdict);
	return lone;
}

/* As the plugin will when the step starts, but with the words that the trainer really gets. */
static struct findings judge_as_step(const struct start_setting *setting, const struct start *start,
				     const struct launch *launch)
{
	struct arena *arena = setting->arena;
	struct job job = *setting->job;
	struct frozen frozen = { .recipe = recipe_copy(arena, job.recipe) };
	struct step step = {
		.frozen = &frozen,
		.site = job.site,
		.partition = site_partition_names(arena, job.site, job.partitions).items[0],
		.environment = launch->in_step ? environment_of(arena, start) : job.environment,
		.invocation = *invocation_of(setting, start, launch)
	};
	struct launch sized = *launch;

	step.sight = sight_of(arena, &start->words, step.environment);
	/* A command without sizes is held to the plan only as far as the plugin would hold it. */
	if (!step.invocation.run_count && launch->by_torchrun)
		sized.nodes = launch->step_nodes - recipe_number(job.recipe, KEY_SPARE_NODES);
	if (sized.nodes > 0 && sized.ranks_per_node)
		step.size = (struct step_size){ sized.nodes, sized.nodes * launch->ranks_per_node,
						launch->by_torchrun
							? launch->ranks_per_node
							: setting->verdict->size.gpus_per_node,
						false };
	struct step_verdict judged = step_judge(arena, &step);
	struct verdict verdict = { .plan = judged.plan, .findings = judged.findings };

	job.command = &step.invocation;
	command_judge_routing(job.command, &verdict.plan, false, &verdict.findings);
	if (!findings_refuse(&verdict.findings) && step.invocation.start_count)
		memory_judge(&job, &verdict);
	return verdict.findings;
}

static struct findings judge_at(const struct start_setting *setting, const struct start *start,
				const struct launch *launch)
{
	if (!recipe_is_scripts(setting->job->recipe))
		return judge_as_step(setting, start, launch);
	if (!start_states_a_job(setting->arena, start))
		return findings_like(&setting->verdict->findings);
	return judge_alone(setting, start, launch)->verdict.findings;
}

/* Smoe leaves spare nodes out of a step, which a rehearsal cannot show. */
static struct launch training_launch(const struct start_setting *setting, const struct start *start)
{
	const struct size *allocated = &setting->verdict->size;
	struct launch launch = launch_of(start, allocated);
	long spare = recipe_number(setting->job->recipe, KEY_SPARE_NODES);

	if (spare && launch.nodes == allocated->nodes)
		launch.nodes = launch.by_torchrun ? 0 : launch.nodes - spare;
	return launch;
}

struct lone_start *start_judge_alone(const struct start_setting *setting, const struct start *start)
{
	struct launch launch = training_launch(setting, start);

	return judge_alone(setting, start, &launch);
}

static bool is_replacement(const struct finding *finding)
{
	return finding_is(finding, RULE_ENV_DIFFERS);
}

static bool is_no_replacement(const struct finding *finding)
{
	return !is_replacement(finding);
}

/* The variables that the script sets in place of the job's tuned ones. */
static void add_replacements(const struct start_setting *setting, const struct start *start,
			     struct findings *findings)
{
	const struct verdict *verdict = setting->verdict;
	struct env env = env_resolve(setting->arena, &verdict->plan, setting->job->site,
				     verdict->partition, environment_of(setting->arena, start));
	struct findings found = findings_like(findings);

	env_judge(&verdict->plan, &env, &found);
	findings_drop(&found, is_no_replacement);
	findings_drop(findings, is_replacement);
	findings_take(findings, &found, SEVERITY_WARNING);
}

static void doubt(struct findings *findings, const char *reason)
{
	for (size_t i = 0; reason && i < findings->count; i++) {
		struct finding *finding = &findings->items[i];

		if (finding->severity != SEVERITY_ERROR)
			continue;
		finding->severity = SEVERITY_WARNING;
		finding->message = text_format(findings->arena, "%s (not certain, since %s)",
					       finding->message, reason);
	}
}

struct findings start_judge(const struct start_setting *setting, const struct start *start)
{
	const struct size *allocated = &setting->verdict->size;
	struct launch_setting around = { allocated, setting->directory,
					 recipe_number(setting->job->recipe, KEY_SPARE_NODES),
					 (long)setting->start_count, setting->binds };
	struct launch launch = training_launch(setting, start);
	struct findings findings = findings_like(&setting->verdict->findings);

	if (start_is_auxiliary(start))
		return findings;
	struct findings launched = findings_like(&findings);
	bool trains = command_inspect(setting->arena, &start->words).trains != RUNS_NEVER;

	/* Any other program may well leave GPUs idle. */
	launch_judge(start, &around, &launched);
	findings_take(&findings, &launched, trains ? SEVERITY_NOTE : SEVERITY_ERROR);
	/* A step with --moe options of its own is checked against that plan when it starts. */
	if (!variables_value(&start->variables, CONTEXT_OWN_PLAN) &&
	    !(findings.count && finding_is(findings.items, RULE_TORCHRUN_PER_GPU))) {
		struct findings found = judge_at(setting, start, &launch);

		findings_take(&findings, &found, SEVERITY_WARNING);
		if ((!launch.nodes || !launch.ranks_per_node) &&
		    (launch.by_torchrun || launch.step_nodes == allocated->nodes) &&
		    allocated->gpus) {
			launch.nodes =
				first_of(launch.nodes, allocated->gpus / allocated->gpus_per_node);
			launch.ranks_per_node =
				first_of(launch.ranks_per_node, allocated->gpus_per_node);
			found = judge_at(setting, start, &launch);
			doubt(&found, "the number of ranks is a guess");
			findings_take_other_rules(&findings, &found);
		}
		add_replacements(setting, start, &findings);
		if (recipe_is_scripts(setting->job->recipe) &&
		    start_states_a_job(setting->arena, start))
			script_overrides_judge(setting->job->recipe, &start->words, &findings);
	}
	doubt(&findings, start_any_doubt(start));
	return findings;
}
