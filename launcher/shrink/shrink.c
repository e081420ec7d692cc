#include "launcher/shrink/shrink.h"

#include <string.h>

#include "core/base/number.h"
#include "core/base/text.h"
#include "core/job/search.h"
#include "core/recipe/recipe_args.h"

const char *const shrink_outcome_names[SHRINK_OUTCOME_COUNT] = { "copy", "adaptation",
								 "impossible" };

static const enum key_id pipeline_keys[] = { KEY_VPP, KEY_LAYERS_PER_VIRTUAL_STAGE, KEY_LAYOUT,
					     KEY_FIRST_STAGE_LAYERS, KEY_LAST_STAGE_LAYERS };

/* Megatron-LM refuses these too without a pipeline, or without its interleaving. */
static const enum flag_id pipeline_flags[] = {
	FLAG_defer_embedding_wgrad_compute,
	FLAG_overlap_p2p_communication_warmup_flush,
	FLAG_overlap_param_gather_with_optimizer_step,
	FLAG_inference_batch_times_seqlen_threshold,
};

struct shrinker {
	struct arena *arena;
	const struct config *config;
	const struct shrink_target *target;
	const struct config_run *run;
	long gpus;
};

/* A run at one size, and the first error in it. */
struct trial {
	struct job job;
	struct verdict verdict;
	const struct finding *error;
};

static void put(struct arena *arena, struct recipe *recipe, enum key_id id, const char *text)
{
	struct error error;

	recipe_assign(arena, recipe, id, text, NULL, &error);
}

/* The file's own variables are judged; the caller's and the site's have no part in a test. */
static struct trial judge(struct arena *arena, const struct recipe *recipe, long gpus)
{
	struct trial trial = { .job = { .recipe = recipe, .request = { .world = gpus } } };

	verdict_reach_only(arena, &trial.job, PHASE_LAYOUT | PHASE_ENV, &trial.verdict);
	trial.error = findings_first_error(&trial.verdict.findings);
	return trial;
}

static struct recipe *recipe_as_written(const struct shrinker *shrinker, struct arena *arena)
{
	struct recipe *recipe = recipe_copy(arena, shrinker->run->imported.run.flags.recipe);

	recipe->skips = shrinker->target->skips;
	recipe_put(arena, recipe, KEY_GPUS, (struct value){ 0 });
	recipe_put(arena, recipe, KEY_GPUS_PER_NODE, (struct value){ 0 });
	if (shrinker->target->gpu)
		put(arena, recipe, KEY_GPU, shrinker->target->gpu);
	return recipe;
}

static void remove_pipeline(struct arena *arena, struct recipe *recipe)
{
	struct words stages = words_split(arena, recipe_text(recipe, KEY_HYBRID_PATTERN), "|");
	struct flag_list args = recipe_flags(arena, recipe, KEY_ARGS);

	for (size_t i = 0; i < COUNT_OF(pipeline_flags); i++)
		flag_list_remove(&args, &(struct argument){ .id = pipeline_flags[i] });
	recipe_put_flags(arena, recipe, KEY_ARGS, &args);
	for (size_t i = 0; i < COUNT_OF(pipeline_keys); i++)
		recipe_put(arena, recipe, pipeline_keys[i], (struct value){ 0 });
	if (stages.count)
		put(arena, recipe, KEY_HYBRID_PATTERN, words_join(arena, &stages, ""));
}

/* HybridEP is told how many ranks of the expert group share a domain, which must follow EP. */
static bool follows_ep(const struct search *search, const struct finding *finding)
{
	(void)search;
	return finding_is(finding, RULE_ENV_HYBRIDEP_DOMAIN) && finding->severity == SEVERITY_ERROR;
}

/* Starts the search at these sizes, and allows it no knob: nothing else in a test may change. */
static struct trial try_sizes(const struct shrinker *shrinker, struct arena *arena, long pp,
			      long ep)
{
	struct recipe *recipe = recipe_as_written(shrinker, arena);

	if (pp < recipe_number(recipe, KEY_PP)) {
		recipe_put_number(arena, recipe, KEY_PP, pp);
		if (pp == 1)
			remove_pipeline(arena, recipe);
	}
	if (ep < recipe_number(recipe, KEY_EP))
		recipe_put_number(arena, recipe, KEY_EP, ep);
	struct trial trial = judge(arena, recipe, shrinker->gpus);
	struct verdict uncured = trial.verdict;
	struct search search = { .job = &trial.job, .verdict = &uncured, .cures = follows_ep };
	struct candidate found;

	search_nearest(arena, &search, recipe, shrinker->gpus, &found, &trial.verdict);
	trial.error = findings_first_error(&trial.verdict.findings);
	return trial;
}

static bool sizes_work(const struct shrinker *shrinker, long pp, long ep)
{
	struct arena scratch = { 0 };
	struct trial trial = try_sizes(shrinker, &scratch, pp, ep);
	/*
	 * With a fixed first or last stage, a lower PP cannot be checked unless the layer count is
	 * known.
	 */
	bool unchecked = plan_is_uneven(&trial.verdict.plan) && !trial.verdict.plan.layers &&
			 pp < recipe_number(shrinker->run->imported.run.flags.recipe, KEY_PP);
	bool ok = !trial.error && !unchecked;

	arena_release(&scratch);
	return ok;
}

/* Tries only divisors of PP and EP, so that layers and experts still divide evenly. */
static struct trial largest_that_works(const struct shrinker *shrinker, const struct plan *plan)
{
	struct numbers eps = number_divisors(shrinker->arena, number_gcd(plan->ep, shrinker->gpus));
	struct numbers pps = number_divisors(shrinker->arena, number_gcd(plan->pp, shrinker->gpus));

	for (size_t e = eps.count; e-- > 0;)
		for (size_t p = pps.count; p-- > 0;)
			if (divides(eps.items[e] * pps.items[p], shrinker->gpus) &&
			    sizes_work(shrinker, pps.items[p], eps.items[e]))
				return try_sizes(shrinker, shrinker->arena, pps.items[p],
						 eps.items[e]);
	/* Nothing works. Try PP 1 with the largest EP that fits, to get an error to report. */
	long room = 1;

	if (divides(plan->etp, shrinker->gpus))
		room = shrinker->gpus / plan->etp;
	return try_sizes(shrinker, shrinker->arena, 1, number_gcd(plan->ep, room));
}

static void note_changes(const struct shrinker *shrinker, const struct recipe *fitted,
			 struct changes *changes)
{
	struct arena *arena = shrinker->arena;
	const struct config_run *run = shrinker->run;
	const struct flags *flags = &run->imported.run.flags;
	const struct variable *before = variables_find(&flags->recipe->env, HYBRIDEP_RANKS);
	const struct variable *after = variables_find(&fitted->set_env, HYBRIDEP_RANKS);
	bool pipeline_gone =
		recipe_number(flags->recipe, KEY_PP) > 1 && recipe_number(fitted, KEY_PP) == 1;

	for (enum key_id id = 0; id < KEY_COUNT; id++)
		if (flags->stated_by[id] &&
		    !text_equal(recipe_text(flags->recipe, id), recipe_text(fitted, id)))
			changes_add(arena, changes, shrinker->config, run->name,
				    flags->stated_by[id], recipe_text(fitted, id));
	for (size_t i = 0; pipeline_gone && i < COUNT_OF(pipeline_flags); i++)
		changes_add(arena, changes, shrinker->config, run->name,
			    flag_table[pipeline_flags[i]].name, NULL);
	if (before && after && !text_equal(before->value, after->value))
		changes_add(arena, changes, shrinker->config, CONFIG_ENV, HYBRIDEP_RANKS,
			    after->value);
}

static void conclude(const struct shrinker *shrinker, struct shrunk *shrunk,
		     enum shrink_outcome outcome, const char *reason)
{
	if (shrunk->reason && outcome <= shrunk->outcome)
		return;
	shrunk->outcome = outcome;
	if (shrinker->run != shrinker->config->runs)
		reason = text_format(shrinker->arena, "%s: %s", shrinker->run->name, reason);
	shrunk->reason = reason;
}

static void shrink_run(const struct shrinker *shrinker, struct shrunk *shrunk)
{
	struct arena *arena = shrinker->arena;
	struct trial written = judge(arena, recipe_as_written(shrinker, arena), shrinker->gpus);

	if (!written.error) {
		conclude(shrinker, shrunk, SHRINK_COPY,
			 text_format(arena, "fits as it is: %s",
				     plan_describe(arena, &written.verdict.plan)));
		return;
	}
	struct trial unsized = judge(arena, recipe_as_written(shrinker, arena), 0);

	if (unsized.error) {
		conclude(shrinker, shrunk, SHRINK_IMPOSSIBLE,
			 text_format(arena, "refused at any size: %s",
				     finding_line(arena, unsized.error)));
		return;
	}
	struct trial fitted = largest_that_works(shrinker, &written.verdict.plan);

	if (fitted.error) {
		conclude(shrinker, shrunk, SHRINK_IMPOSSIBLE,
			 text_format(arena, "no lower PP or EP helps; with PP %ld and EP %ld, %s",
				     fitted.verdict.plan.pp, fitted.verdict.plan.ep,
				     finding_line(arena, fitted.error)));
	} else {
		conclude(shrinker, shrunk, SHRINK_ADAPTATION, finding_line(arena, written.error));
		note_changes(shrinker, fitted.verdict.plan.recipe, &shrunk->changes);
	}
}

/* A message if the file fixes the run's GPU count above the target; else NULL. */
static const char *fixed_size_exceeded(const struct shrinker *shrinker)
{
	const struct config_run *run = shrinker->run;
	long fixed = run->gpus_per_node;
	const char *where = "MODEL_ENV_VARS";

	if (!fixed) {
		fixed = recipe_number(run->imported.run.flags.recipe, KEY_GPUS);
		where = "trainer.devices and trainer.num_nodes";
	}
	if (fixed <= shrinker->target->gpus)
		return NULL;
	return text_format(shrinker->arena, "the file itself asks for %ld GPUs, in %s", fixed,
			   where);
}

static struct shrinker shrinker_for(struct arena *arena, const struct config *config,
				    const struct shrink_target *target, size_t index)
{
	const struct config_run *run = &config->runs[index];

	return (struct shrinker){ arena, config, target, run,
				  first_of(run->gpus_per_node, target->gpus) };
}

/* Checks the rewritten file again, since runs share ENV_VARS and a key may have two spellings. */
static bool result_passes(struct arena *arena, const struct config *result,
			  const struct shrink_target *target, struct error *error)
{
	for (size_t i = 0; i < result->count; i++) {
		struct shrinker shrinker = shrinker_for(arena, result, target, i);
		struct trial trial =
			judge(arena, recipe_as_written(&shrinker, arena), shrinker.gpus);

		if (trial.error)
			return error_set(error, "%s: %s would still fail once rewritten: %s",
					 result->source.root->path, result->runs[i].name,
					 finding_line(arena, trial.error));
	}
	return true;
}

bool shrink_config(struct arena *arena, const struct config *config,
		   const struct shrink_target *target, struct shrunk *shrunk, struct error *error)
{
	*shrunk = (struct shrunk){ .config = *config };
	for (size_t i = 0; i < config->count; i++) {
		struct shrinker shrinker = shrinker_for(arena, config, target, i);
		enum key_id unsettled = import_unsettled(&shrinker.run->imported);
		const char *exceeded = fixed_size_exceeded(&shrinker);

		if (unsettled != KEY_COUNT)
			return error_set(error, "%s", shrinker.run->imported.problems[unsettled]);
		if (exceeded)
			conclude(&shrinker, shrunk, SHRINK_IMPOSSIBLE, exceeded);
		else
			shrink_run(&shrinker, shrunk);
	}
	if (shrunk->outcome != SHRINK_ADAPTATION) {
		shrunk->changes.count = 0;
		return true;
	}
	return changes_apply(arena, &shrunk->changes, config, &shrunk->config, error) &&
	       result_passes(arena, &shrunk->config, target, error);
}
