#include "launcher/rehearse/script_plan.h"

#include "core/command/command_rules.h"
#include "core/job/amend.h"
#include "core/job/rehearsal_protocol.h"
#include "core/recipe/frozen.h"
#include "core/rules/operand.h"
#include "launcher/import/command.h"

static const struct partition *partition_of(const struct rehearsal *rehearsal)
{
	const struct job *job = &rehearsal->job;

	return site_partition(
		job->site,
		site_partition_names(rehearsal->arena, job->site, job->partitions).items[0]);
}

static bool states_size(const struct request *request)
{
	return request->nodes || request->tasks || request->gpus || request->listed_nodes;
}

struct size script_plan_size(const struct rehearsal *rehearsal)
{
	struct request request = rehearsal->job.request;
	struct findings ignored = { .arena = rehearsal->arena };

	if (!states_size(&request) && !rehearsal->size_is_open)
		request.nodes = 1;
	return request_resolve(&request, &(struct recipe){ 0 }, partition_of(rehearsal), &ignored);
}

/* A checkpoint's converter has parallel sizes but no batch, and a trial run has fewer nodes. */
static long claim_to_plan(struct arena *arena, const struct start *start)
{
	if (!start_states_a_job(arena, start))
		return 0;
	const struct recipe *stated = command_read_flags(arena, &start->words).recipe;
	if (!recipe_has(stated, KEY_GBS) && !recipe_has(stated, KEY_MBS))
		return 1;
	return 1 + number_or(variables_value(&start->variables, CONTEXT_NODES), 1, LIMIT_GPUS, 1);
}

const struct start *script_plan_start(struct arena *arena, const struct outcome *outcome)
{
	const struct start *best = NULL;
	long strongest = 0;

	for (size_t i = 0; i < outcome->start_count; i++) {
		long claim = claim_to_plan(arena, &outcome->starts[i]);

		if (claim > strongest) {
			strongest = claim;
			best = &outcome->starts[i];
		}
	}
	return best;
}

/* One allocation must hold every torchrun of the script. */
static struct launch widened(struct launch launch, const struct outcome *outcome,
			     const struct size *size)
{
	for (size_t i = 0; launch.by_torchrun && i < outcome->start_count; i++) {
		struct launch other = launch_of(&outcome->starts[i], size);

		if (other.by_torchrun && launch.nodes)
			launch.nodes = number_max(launch.nodes, other.nodes);
		if (other.by_torchrun && launch.ranks_per_node)
			launch.ranks_per_node =
				number_max(launch.ranks_per_node, other.ranks_per_node);
	}
	return launch;
}

/* What the options leave open is as the script's own launcher has it, or else as Slurm would. */
static void take_size(struct rehearsal *rehearsal, const struct start *start,
		      const struct size *size, struct recipe *recipe)
{
	struct arena *arena = rehearsal->arena;
	struct request *request = &rehearsal->job.request;
	const struct gpu *gpu = request_gpu(request, partition_of(rehearsal));
	struct launch launch = widened(launch_of(start, size), &rehearsal->outcome, size);
	long per_node = first_of(size->gpus_per_node, launch.ranks_per_node);
	struct error error;

	if (gpu)
		recipe_assign(arena, recipe, KEY_GPU, gpu->name, NULL, &error);
	if (launch.by_torchrun && !size->gpus_per_node)
		recipe_put_number(arena, recipe, KEY_GPUS_PER_NODE, per_node);
	if (!states_size(request) && (launch.by_torchrun ? launch.nodes : size->nodes))
		recipe_put_number(
			arena, recipe, KEY_GPUS,
			gpus_times(launch.by_torchrun ? launch.nodes : size->nodes, per_node));
	if (!launch.one_rank_per_task && !request->tasks && !request->tasks_per_node &&
	    !request->tasks_per_gpu && !request->gpus_per_task)
		request->tasks_per_node = 1;
}

/* Where the trainer's own recipe has some sizes, the plan must not go by their defaults. */
static void leave_open(struct arena *arena, const struct flags *flags)
{
	static const enum key_id open[] = { KEY_TP, KEY_PP, KEY_CP };
	struct recipe *recipe = flags->recipe;
	struct error error;

	if (!(command_unsaid_sizes(flags) & (KNOB_TP | KNOB_PP)))
		return;
	for (size_t i = 0; i < COUNT_OF(open); i++)
		if (!recipe_has(recipe, open[i]))
			recipe_assign(arena, recipe, open[i], "unspecified", NULL, &error);
	recipe_assign(arena, recipe, KEY_GBS, "unspecified", NULL, &error);
	/* The number of queues depends on whether there is any TP or CP. */
	if (recipe_number(recipe, KEY_TP) < 2 && recipe_number(recipe, KEY_CP) < 2)
		variables_set(arena, &recipe->env, CONNECTIONS, NULL);
}

bool script_plan_make(struct rehearsal *rehearsal, const struct size *size, struct error *error)
{
	struct arena *arena = rehearsal->arena;
	const struct start *start = script_plan_start(arena, &rehearsal->outcome);
	struct imported imported = { .flags.recipe = arena_alloc(arena, 1, sizeof(struct recipe)) };

	if (start)
		imported = import_flags(arena, &start->words, NULL);
	struct recipe *recipe = imported.flags.recipe;
	if (rehearsal->outcome.start_count)
		take_size(rehearsal, start ? start : rehearsal->outcome.starts, size, recipe);
	recipe->name = SCRIPT_RECIPE;
	rehearsal->job.recipe = recipe;
	rehearsal->job.flags_rehearsed = true;
	if (!amend_recipe_texts(arena, rehearsal->job.catalog, recipe, &rehearsal->sets, error))
		return error_set(error, "set: %s", error->message);
	if (!amend_skips(arena, recipe, rehearsal->skips, error))
		return error_set(error, "skip: %s", error->message);
	if (start &&
	    (import_unsettled(&imported) != KEY_COUNT || command_has_loose_variable(&start->words)))
		rehearsal->why_no_plan =
			"its layout depends on something that only the job can know";
	leave_open(arena, &imported.flags);
	return true;
}

/* Slurm's options and the site's policy are no matter of the script's text. */
static bool is_about_the_trainer(const struct finding *finding)
{
	return finding->severity == SEVERITY_ERROR && rehearsal_says_better(finding);
}

static const char *why_no_plan(const struct rehearsal *rehearsal)
{
	const struct findings *planned = &rehearsal->verdict.findings;
	struct error error;

	if (rehearsal->outcome.ending == ENDING_CUT)
		return CUT_SHORT;
	if (!rehearsal->outcome.start_count)
		return "its rehearsal reaches no trainer";
	if (!script_plan_start(rehearsal->arena, &rehearsal->outcome))
		return "its trainer's command states no layout";
	if (rehearsal->why_no_plan)
		return rehearsal->why_no_plan;
	for (size_t i = 0; i < planned->count; i++)
		if (is_about_the_trainer(&planned->items[i]))
			return text_format(rehearsal->arena,
					   "as a recipe for the whole job it would break %s",
					   planned->items[i].rule);
	return frozen_fits(rehearsal->arena, rehearsal->job.recipe, LIMIT_GPUS, 1, &error)
		       ? NULL
		       : "its flags are too many to store";
}

static bool needs_plan(const struct finding *finding)
{
	return finding_is(finding, RULE_ENV_DIFFERS) || finding_is(finding, RULE_BINDING_REPLACED);
}

void script_plan_confirm(struct rehearsal *rehearsal)
{
	rehearsal->why_no_plan = why_no_plan(rehearsal);
	if (!rehearsal->why_no_plan || findings_refuse(&rehearsal->findings))
		return;
	findings_drop(&rehearsal->findings, needs_plan);
	findings_add(&rehearsal->findings, RULE_SCRIPT_UNSEEN,
		     "%s gives no plan, since %s, so the job is neither tuned nor bound; name a "
		     "recipe for that",
		     rehearsal->script.name, rehearsal->why_no_plan);
}

struct variables script_plan_exports(const struct rehearsal *rehearsal)
{
	const struct start *start = script_plan_start(rehearsal->arena, &rehearsal->outcome);
	struct variables exports = { 0 };
	struct error error;

	for (size_t i = 0; start && i < start->variables.count; i++) {
		struct variable variable = start->variables.items[i];

		if (command_rules_read(variable.name) && !word_is_unexpanded(variable.value) &&
		    !text_equal(variable.name, "CUDA_VISIBLE_DEVICES") &&
		    !text_equal(variable.value,
				env_value(&rehearsal->verdict.env, variable.name)) &&
		    !text_equal(variable.value,
				environ_get(rehearsal->job.environment, variable.name)))
			variables_accept(rehearsal->arena, &exports, variable, &error);
	}
	return exports;
}
