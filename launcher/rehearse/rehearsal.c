#include "launcher/rehearse/rehearsal.h"

#include <unistd.h>

#include "core/command/program.h"
#include "core/env/leave.h"
#include "core/job/rehearsal_protocol.h"
#include "core/job/slurm_options.h"
#include "core/step/tuning.h"
#include "launcher/files/files.h"
#include "launcher/rehearse/certainty.h"
#include "launcher/rehearse/ending.h"
#include "launcher/rehearse/job_nodes.h"
#include "launcher/rehearse/script_megatron.h"
#include "launcher/rehearse/script_plan.h"
#include "launcher/rehearse/slurm_words.h"
#include "launcher/rehearse/start_files.h"
#include "launcher/rehearse/stop.h"

static const char *get_option(const struct slurm_options *options, const char *name)
{
	return variables_value(options->source, name);
}

static bool is_scripts(const struct rehearsal *rehearsal)
{
	return recipe_is_scripts(rehearsal->job.recipe);
}

static struct take_setup setup_for(struct rehearsal *rehearsal)
{
	return (struct take_setup){
		.arena = rehearsal->arena,
		.install = rehearsal->install,
		.script = &rehearsal->script,
		.allocation.options = variables_copy(rehearsal->arena, &rehearsal->script.options),
		.allocation.recipe = rehearsal->job.recipe,
		.allocation.nodes = job_nodes_listed(rehearsal->arena, &rehearsal->script.options),
		.budget = &rehearsal->budget
	};
}

/* Slurm is asked for its nodes only if the script gets to no trainer with made-up names. */
static bool take_plausible(struct rehearsal *rehearsal, struct take_setup *setup,
			   struct error *error)
{
	struct outcome *outcome = &rehearsal->outcome;
	struct query slurm = { rehearsal->arena, rehearsal->slurm_directory,
			       (const char *const *)environ };
	struct words *nodes = &setup->allocation.nodes;

	if (!take_run(setup, TAKE_PLAUSIBLE, NULL, outcome, error))
		return false;
	if (outcome->start_count || outcome->ending == ENDING_CUT || !slurm.directory ||
	    nodes->count)
		return true;
	rehearsal->slurm_directory = NULL;
	*nodes = job_nodes_ask(&slurm, &rehearsal->script.options);
	if (!nodes->count)
		return true;
	if (!job_nodes_are_alike(nodes))
		doubt_add(
			&rehearsal->script.doubt,
			"the script goes by its nodes' names, and the partition has several kinds");
	return take_run(setup, TAKE_PLAUSIBLE, NULL, outcome, error);
}

static void describe_job(struct rehearsal *rehearsal, const struct slurm_options *options)
{
	struct job *job = &rehearsal->job;

	job->environment = script_environ(rehearsal->arena, &rehearsal->script);
	job->request = slurm_options_request(options);
	job->partitions = get_option(options, "partition");
	job->identity.account = get_option(options, "account");
	job->identity.qos = get_option(options, "qos");
	job->identity.reservation = get_option(options, "reservation");
}

/*
 * Whether the finding was reported already. Warnings match by rule, since the recipe and the script
 * word the same one differently. Errors and differing variables match by message.
 */
static bool is_known(const struct findings *known, const struct finding *found)
{
	bool by_rule = found->severity != SEVERITY_ERROR && !finding_is(found, RULE_ENV_DIFFERS);

	for (size_t i = 0; i < known->count; i++) {
		const struct finding *earlier = &known->items[i];

		if (found->severity == SEVERITY_NOTE &&
		    text_equal(earlier->message, found->message))
			return true;
		if (earlier->severity > SEVERITY_WARNING || earlier->severity > found->severity)
			continue;
		if (by_rule && text_equal(earlier->rule, found->rule))
			return true;
		if (!by_rule && text_equal(earlier->message, found->message))
			return true;
	}
	return false;
}

static struct start_setting setting_of(const struct rehearsal *rehearsal)
{
	return (struct start_setting){ .arena = rehearsal->arena,
				       .job = &rehearsal->job,
				       .verdict = &rehearsal->verdict,
				       .name = rehearsal->script.name,
				       .directory = rehearsal->script.directory,
				       .start_count = rehearsal->outcome.start_count,
				       .binds = rehearsal->binds,
				       .bridge_tables = rehearsal->bridge_tables,
				       .searches = rehearsal->searches,
				       .files = rehearsal->files };
}

/* Returns the first start that is refused, or NULL. */
static const struct start *judge_starts(struct rehearsal *rehearsal)
{
	struct start_setting setting = setting_of(rehearsal);
	struct findings said = findings_like(&rehearsal->verdict.findings);
	const struct start *refused = NULL;

	findings_take(&said, &rehearsal->verdict.findings, SEVERITY_WARNING);
	rehearsal->findings = findings_like(&said);
	for (size_t i = 0; i < rehearsal->outcome.start_count; i++) {
		struct start *start = &rehearsal->outcome.starts[i];
		struct findings found = start_judge(&setting, start);
		struct findings earlier = said;

		for (size_t j = 0; j < found.count; j++) {
			if (is_known(&earlier, &found.items[j]))
				continue;
			findings_append(&said, found.items[j]);
			findings_append(&rehearsal->findings, found.items[j]);
		}
		if (!refused && findings_refuse(&found))
			refused = start;
	}
	ending_judge(&rehearsal->script, &rehearsal->outcome, &rehearsal->findings);
	return refused;
}

/* Whether a start would be refused but for a doubt that one more take may narrow. */
static bool doubt_hides_error(const struct rehearsal *rehearsal)
{
	struct start_setting setting = setting_of(rehearsal);

	if (!findings_warn(&rehearsal->findings))
		return false;
	for (size_t i = 0; i < rehearsal->outcome.start_count; i++) {
		struct start start = rehearsal->outcome.starts[i];

		if (!start_is_traceable(&start))
			continue;
		start.doubts.whole = NULL;
		struct findings found = start_judge(&setting, &start);
		if (findings_refuse(&found))
			return true;
	}
	return false;
}

/* Returns the first refused start, from `refused` on, that the script has no substitute for. */
static const struct start *allow_fallbacks(struct rehearsal *rehearsal,
					   const struct take_setup *setup,
					   const struct start *refused)
{
	struct outcome *outcome = &rehearsal->outcome;

	while (refused && !refused->doubts.whole) {
		certainty_try_without(setup, outcome, (size_t)(refused - outcome->starts));
		if (!refused->doubts.whole)
			break;
		refused = judge_starts(rehearsal);
	}
	return refused;
}

static void find_fixes(struct rehearsal *rehearsal, const struct start *refused)
{
	struct start_setting setting = setting_of(rehearsal);
	const struct start *start = refused;

	if (!refused && is_scripts(rehearsal))
		start = script_plan_start(rehearsal->arena, &rehearsal->outcome);
	if (!start || !start_states_a_job(rehearsal->arena, start))
		return;
	rehearsal->lone = start_judge_alone(&setting, start);
	if (is_scripts(rehearsal) && variables_value(&start->variables, CONTEXT_STEP))
		rehearsal->env = start_additions(&setting, start);
	if (refused)
		rehearsal->fixes = script_fixes_find(rehearsal->arena, rehearsal->lone);
}

const struct lone_start *rehearsal_main_start(const struct rehearsal *rehearsal)
{
	if (rehearsal->lone)
		return rehearsal->lone;
	struct start_setting setting = setting_of(rehearsal);
	const struct start *start = script_plan_start(rehearsal->arena, &rehearsal->outcome);

	if (!start)
		return NULL;
	return start_judge_alone(&setting, start);
}

static bool starts_other_trainer(struct arena *arena, const struct outcome *outcome)
{
	bool other = false;

	for (size_t i = 0; i < outcome->start_count; i++) {
		struct invocation invocation = command_inspect(arena, &outcome->starts[i].words);

		if (invocation.starts_megatron)
			return false;
		other |= invocation.other_trainer;
	}
	return other;
}

/* Puts the script's Megatron into the job's plan. True if that may change the recipe's flags. */
static bool adopt_megatron(struct rehearsal *rehearsal)
{
	struct start_setting setting = setting_of(rehearsal);
	struct installed installed = script_megatron(&setting, &rehearsal->outcome);
	struct recipe *recipe = rehearsal->recipe;

	if (rehearsal->job.recipe->installed.release || (!installed.release && !installed.is_fork))
		return false;
	if (!recipe)
		recipe = recipe_copy(rehearsal->arena, rehearsal->job.recipe);
	recipe->installed = installed;
	rehearsal->job.recipe = recipe;
	return installed.release;
}

/* The fixes of a recipe that is refused must still load the script's checkpoint. */
static void adopt_ties(struct rehearsal *rehearsal)
{
	struct start_setting setting = setting_of(rehearsal);

	if (!rehearsal->outcome.start_count)
		return;
	start_judge(&setting, rehearsal->outcome.starts);
	rehearsal->job.ties = rehearsal->outcome.starts->ties;
}

/* Runs the script as the job that the plan makes of it. A clean job needs only the first take. */
static bool run_with_plan(struct rehearsal *rehearsal, struct take_setup *setup,
			  const struct slurm_options *options, struct error *error)
{
	struct arena *arena = rehearsal->arena;
	struct verdict *verdict = &rehearsal->verdict;
	struct job *job = &rehearsal->job;
	struct outcome earlier = rehearsal->outcome;

	verdict_reach(arena, job, verdict);
	if (is_scripts(rehearsal)) {
		struct start_setting setting = setting_of(rehearsal);

		script_plan_tune_batch(rehearsal, &setting);
		if (job->recipe->scope == SCOPE_TRAINER)
			verdict_reach(arena, job, verdict);
	}
	rehearsal->env = env_to_set(arena, &verdict->plan, &verdict->env, job->environment);
	struct verdict filling = *verdict;
	filling.findings = findings_like(&verdict->findings);
	struct variables missing = { 0 };

	if (verdict->size.nodes)
		missing = slurm_options_missing(options, &filling);
	for (size_t i = 0; i < missing.count; i++)
		variables_put(arena, &setup->allocation.options, missing.items[i]);
	setup->allocation.size = verdict->size;
	setup->allocation.recipe = job->recipe;
	setup->allocation.verdict = verdict;
	if (is_scripts(rehearsal) && earlier.ending == ENDING_CUT)
		return true;
	if (!take_plausible(rehearsal, setup, error))
		return false;
	if (adopt_megatron(rehearsal))
		return run_with_plan(rehearsal, setup, options, error);
	if (!job->front_ends && starts_other_trainer(arena, &rehearsal->outcome)) {
		job->front_ends = OTHER_FRONT_ENDS;
		verdict_reach(arena, job, verdict);
	}
	/* The recipe's own faults come first, and the script would only repeat them. */
	if (!is_scripts(rehearsal) && findings_refuse(&verdict->findings)) {
		adopt_ties(rehearsal);
		return true;
	}
	stop_locate(setup, &rehearsal->outcome);
	bool settled =
		is_scripts(rehearsal) && certainty_inherit(arena, &rehearsal->outcome, &earlier);
	const struct start *refused = judge_starts(rehearsal);
	if (!settled && (is_scripts(rehearsal) || findings_warn(&rehearsal->findings))) {
		certainty_settle(setup, &rehearsal->outcome);
		refused = judge_starts(rehearsal);
	}
	if (doubt_hides_error(rehearsal)) {
		certainty_narrow(setup, &rehearsal->outcome);
		refused = judge_starts(rehearsal);
	}
	find_fixes(rehearsal, allow_fallbacks(rehearsal, setup, refused));
	if (rehearsal->outcome.start_count &&
	    !ties_object(rehearsal->outcome.starts->ties, &verdict->plan))
		job->ties = rehearsal->outcome.starts->ties;
	return true;
}

/* Runs the script as Slurm would without smoe, and takes the job's recipe from that. */
static enum rehearsed run_for_plan(struct rehearsal *rehearsal, struct take_setup *setup,
				   struct error *error)
{
	setup->allocation.size = script_plan_size(rehearsal);
	if (!take_plausible(rehearsal, setup, error))
		return REHEARSAL_IMPOSSIBLE;
	certainty_settle(setup, &rehearsal->outcome);
	if (!script_plan_make(rehearsal, &setup->allocation.size, error))
		return REHEARSAL_BAD_INPUT;
	/* What the script's own text unsets is known already. */
	if (rehearsal->outcome.start_count &&
	    sight_of_script(setup->arena, rehearsal->script.text, &rehearsal->script.arguments,
			    rehearsal->job.environment)
		    .unseen)
		script_plan_find_unsets(rehearsal, setup);
	return REHEARSED;
}

static const char *why_unchecked(const struct rehearsal *rehearsal)
{
	const struct outcome *outcome = &rehearsal->outcome;
	bool reached = false;

	for (size_t i = 0; i < outcome->start_count; i++)
		reached |= !start_is_auxiliary(&outcome->starts[i]);
	if (outcome->ending == ENDING_CUT)
		return text_format(rehearsal->arena,
				   "its rehearsal was cut short at its limit on %s",
				   outcome->limit);
	if (!reached)
		return ending_why_unreached(rehearsal->arena, &rehearsal->script, outcome);
	if (is_scripts(rehearsal) && !script_plan_start(rehearsal->arena, outcome))
		return "its trainer's command has no flags that smoe knows";
	return NULL;
}

static bool is_unseen(const struct finding *finding)
{
	return finding_is(finding, RULE_SCRIPT_UNSEEN) ||
	       finding_is(finding, RULE_SCRIPT_PARTLY_SEEN);
}

void rehearsal_admit_unchecked(struct rehearsal *rehearsal)
{
	findings_drop(&rehearsal->findings, is_unseen);
	if (is_scripts(rehearsal) && !rehearsal->why_unchecked)
		script_plan_explain(rehearsal);
	if (rehearsal->why_unchecked && !findings_refuse(&rehearsal->findings) &&
	    !words_contain(&rehearsal->job.recipe->skips, rules[RULE_SCRIPT_UNSEEN].name))
		rehearsal_say_unchecked(&rehearsal->findings, RULE_SCRIPT_UNSEEN,
					rehearsal->job.recipe, rehearsal->script.name,
					rehearsal->why_unchecked);
}

static void note_trainer_without_step(struct rehearsal *rehearsal)
{
	const struct start *start = script_plan_start(rehearsal->arena, &rehearsal->outcome);

	if (start && !variables_value(&start->variables, CONTEXT_STEP) &&
	    rehearsal->job.recipe->scope != SCOPE_TRAINER && !rehearsal->why_unchecked)
		findings_add(
			&rehearsal->findings, RULE_SCRIPT_PARTLY_SEEN,
			"%s starts its trainer without srun, so that is neither tuned nor bound",
			rehearsal->script.name);
}

static void judge_logs(struct rehearsal *rehearsal, const struct query *slurm)
{
	struct findings found = { rehearsal->arena,
				  .under = { .skips = &rehearsal->job.recipe->skips,
					     .doubt = rehearsal->script.doubt } };
	struct file_context files = rehearsal->files;

	if (slurm->directory)
		files.slurm = slurm;
	files_judge_logs(&files, &found);
	findings_take(&rehearsal->findings, &found, SEVERITY_NOTE);
}

enum rehearsed rehearsal_run(struct rehearsal *rehearsal, struct error *error)
{
	struct query slurm = { rehearsal->arena, rehearsal->slurm_directory,
			       (const char *const *)environ };
	struct slurm_options options = { rehearsal->arena, get_option, &rehearsal->script.options };
	struct take_setup setup = setup_for(rehearsal);
	enum rehearsed result = REHEARSED;

	describe_job(rehearsal, &options);
	rehearsal->bridge_tables = bridge_tables_in(rehearsal->arena, rehearsal->install->data_dir);
	rehearsal->searches = arena_alloc(rehearsal->arena, 1, sizeof(*rehearsal->searches));
	rehearsal->findings = (struct findings){ .arena = rehearsal->arena };
	rehearsal->files = script_file_context(rehearsal->arena, &rehearsal->script);
	if (!program_is_shell_script(rehearsal->arena, rehearsal->script.text)) {
		error_format(error, "it is not a script for bash, sh, dash, ksh or zsh");
		return REHEARSAL_IMPOSSIBLE;
	}
	if (is_scripts(rehearsal))
		result = run_for_plan(rehearsal, &setup, error);
	if (result == REHEARSED && !run_with_plan(rehearsal, &setup, &options, error))
		result = REHEARSAL_IMPOSSIBLE;
	if (result == REHEARSED)
		rehearsal->why_unchecked = why_unchecked(rehearsal);
	if (is_scripts(rehearsal)) {
		rehearsal_admit_unchecked(rehearsal);
		note_trainer_without_step(rehearsal);
	}
	judge_logs(rehearsal, &slurm);
	script_check_directives(&rehearsal->script, &rehearsal->findings);
	findings_drop_skipped(&rehearsal->findings, &rehearsal->job.recipe->skips);
	return result;
}

static bool ask_alike(const struct script *a, const struct script *b)
{
	static const char *const sizes[] = { "nodes", "ntasks",	       "ntasks-per-node",
					     "gpus",  "gpus-per-node", "gres" };

	for (size_t i = 0; i < COUNT_OF(sizes); i++)
		if (!text_equal(variables_value(&a->options, sizes[i]),
				variables_value(&b->options, sizes[i])))
			return false;
	return true;
}

void rehearsal_follow_submission(struct rehearsal *rehearsal)
{
	struct take_setup setup = setup_for(rehearsal);
	struct outcome plausible;
	struct outcome marked;
	struct outcome failing = { 0 };
	struct error error;

	if (!rehearsal->script.path ||
	    !program_is_shell_script(setup.arena, rehearsal->script.text) ||
	    !take_run(&setup, TAKE_PLAUSIBLE, NULL, &plausible, &error) || plausible.start_count ||
	    !plausible.submitted)
		return;
	struct script inner = *plausible.submitted;
	take_run(&setup, TAKE_MARKED, NULL, &marked, &error);
	if (plausible.ran.count)
		take_run(&setup, TAKE_FAILING, NULL, &failing, &error);
	inner.marked = marked.submitted;
	if (marked.submitted)
		doubt_add(&inner.doubt, marked.submitted->doubt);
	if (!marked.submitted || !ask_alike(&inner, marked.submitted) ||
	    (failing.submitted && !text_equal(failing.submitted->text, inner.text)))
		doubt_add(&inner.doubt,
			  text_format(setup.arena,
				      "what %s submits depends on another program's answer",
				      rehearsal->script.name));
	rehearsal->script = inner;
	rehearsal->budget = (struct budget){ .progress = rehearsal->budget.progress };
}

bool rehearsal_probe(struct arena *arena, const struct install *install, struct budget *budget,
		     struct error *error)
{
	struct rehearsal rehearsal = {
		.arena = arena,
		.install = install,
		.script = { .name = "probe",
			    .text = "#!/bin/bash\nsrun python pretrain_gpt.py\n",
			    .directory = "/" },
	};
	struct take_setup setup = setup_for(&rehearsal);
	struct outcome outcome;

	setup.budget = budget;
	return take_run(&setup, TAKE_PLAUSIBLE, NULL, &outcome, error) &&
	       (outcome.start_count ||
		error_set(error, "a trial script did not reach its trainer: %s",
			  text_excerpt(arena, outcome.output)));
}
