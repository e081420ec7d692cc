#include "core/job/search.h"

#include <stdlib.h>

#include "core/job/amend.h"
#include "core/job/edits.h"

#define MAX_CANDIDATES 256
#define MAX_CURE_ROUNDS 4
#define MAX_CONFIRMED 4 /* by search_nearest(), for each number of edits */
#define STEPS_PER_VERDICT 50

struct explorer {
	struct arena *arena;
	struct search *search;
	struct recipe trial; /* the start, under the edits made so far */
	struct candidates found;
	bool stuck; /* a rule failed that no allowed knob reaches */
};

/* Inputs near the limits make each step slower, so they get fewer. */
static long steps_per_edit(const struct plan *plan)
{
	const struct pp_layout *layout = plan->recipe->pp_layout;
	long stages = number_min(plan->pp * plan->vpp, LIMIT_LAYOUT_SYMBOLS);

	if (layout)
		stages = layout->stages;
	return 1 + (plan->layers + stages) / 128 +
	       (plan_number(plan, KEY_GBS) + plan->gpus) / (1L << 22) +
	       (long)plan->recipe->skips.count / 64;
}

static long steps_per_verdict(const struct verdict *verdict)
{
	long variables = (long)verdict->env.count;

	return STEPS_PER_VERDICT + variables * variables / 32 + 8 * steps_per_edit(&verdict->plan);
}

static void keep(struct explorer *explorer, struct candidate candidate)
{
	const struct recipe *original = explorer->search->job->recipe;
	struct candidates *found = &explorer->found;
	struct arena *arena = explorer->arena;

	for (enum key_id id = 0; id < KEY_COUNT; id++) {
		const char *text = explorer->trial.values[id].text;

		if (text != original->values[id].text &&
		    !text_equal(text, original->values[id].text))
			words_add(arena, &candidate.pairs,
				  text_format(arena, "%s=%s", keys[id].name, text));
	}
	APPEND(arena, found->items, found->count, candidate);
}

static const struct rule *first_failure(const struct search *search, const struct plan *plan)
{
	if (plan->gpus_per_node && !divides(plan->gpus_per_node, plan->gpus))
		return &rules[RULE_GPUS_WHOLE_NODES];
	const struct rule *rule = rules_first_error(plan);
	if (!rule)
		rule = ties_object(search->job->ties, plan);
	if (!rule && search->objects)
		return search->objects(search, plan);
	return rule;
}

static unsigned knobs_for(const struct search *search, const struct rule *rule)
{
	bool curable =
		*rule->cure[0].value && !(search->keeps_options && rule->knobs & KNOBS_SPLIT);
	unsigned knobs = rule->knobs;

	if (curable)
		knobs |= KNOB_OPTION;
	return knobs & search->knobs;
}

static void explore(struct explorer *explorer, struct candidate so_far, size_t edits_left);

static void try_edit(struct explorer *explorer, struct arena *scratch, const struct edit *edit,
		     struct candidate so_far, size_t edits_left)
{
	struct recipe *trial = &explorer->trial;
	const struct pp_layout *layout = trial->pp_layout;
	struct value before[MAX_EDIT_SETTINGS];

	for (size_t i = 0; i < edit->count; i++) {
		before[i] = trial->values[edit->settings[i].id];
		recipe_put(scratch, trial, edit->settings[i].id, edit->settings[i].value);
	}
	so_far.gpus = first_of(edit->gpus, so_far.gpus);
	so_far.knobs |= edit->knob;
	so_far.distance *= edit->distance;
	explore(explorer, so_far, edits_left - 1);
	for (size_t i = 0; i < edit->count; i++)
		trial->values[edit->settings[i].id] = before[i];
	trial->pp_layout = layout;
}

static void explore(struct explorer *explorer, struct candidate so_far, size_t edits_left)
{
	struct search *search = explorer->search;
	long per_node = search->verdict->size.full_per_node;
	struct plan plan = plan_resolve(&explorer->trial, search->verdict->plan.gpu, so_far.gpus,
					number_min(per_node, first_of(so_far.gpus, per_node)));
	plan = plan_under(plan, search->verdict->plan.release);
	const struct rule *rule = first_failure(search, &plan);
	struct arena scratch = { 0 };

	if (!rule && !edits_left && explorer->found.count < MAX_CANDIDATES)
		keep(explorer, so_far);
	if (!rule)
		return;
	/* Each knob is turned once, but two rules may each need their own option. */
	unsigned knobs = knobs_for(search, rule) & (~so_far.knobs | KNOB_OPTION);
	search->knobs_met |= rule->knobs;
	explorer->stuck |= !knobs_for(search, rule);
	explorer->found.deeper |= knobs && !edits_left;
	for (unsigned knob = 1; edits_left && knob <= knobs; knob <<= 1) {
		struct edits edits = { 0 };

		if (knobs & knob && search->steps > 0)
			edits = edits_for(&scratch, &plan, rule, knob, per_node);
		for (size_t i = 0; i < edits.count && search->steps > 0; i++) {
			search->steps -= steps_per_edit(&plan);
			try_edit(explorer, &scratch, &edits.items[i], so_far, edits_left);
		}
	}
	arena_release(&scratch);
}

int candidate_compare(const void *left, const void *right)
{
	const struct candidate *a = left;
	const struct candidate *b = right;

	if (a->knobs != b->knobs)
		return a->knobs < b->knobs ? -1 : 1;
	if (a->distance < b->distance)
		return -1;
	if (a->distance > b->distance)
		return 1;
	return (a->gpus > b->gpus) - (a->gpus < b->gpus);
}

struct candidates search_explore(struct arena *arena, struct search *search,
				 const struct recipe *start, long gpus, size_t edits)
{
	struct explorer explorer = { .arena = arena, .search = search, .trial = *start };

	explore(&explorer, (struct candidate){ .gpus = gpus, .distance = 1 }, edits);
	if (explorer.found.count)
		qsort(explorer.found.items, explorer.found.count, sizeof(struct candidate),
		      candidate_compare);
	explorer.found.deeper &= !explorer.stuck && edits < MAX_EDITS && search->steps > 0;
	return explorer.found;
}

static bool takes_cure(const struct search *search, const struct finding *finding)
{
	if (search->cures)
		return search->cures(search, finding);
	return finding->severity == SEVERITY_ERROR;
}

/* Adds the overrides that the findings suggest to `pairs`. False if none is new. */
static bool add_cures(struct arena *arena, const struct search *search,
		      const struct findings *findings, struct words *pairs)
{
	bool added = false;

	for (size_t i = 0; i < findings->count; i++) {
		const struct finding *finding = &findings->items[i];
		const struct rule *rule = finding->row;

		if (!takes_cure(search, finding))
			continue;
		if (finding->cure)
			added |= overrides_put(arena, pairs, finding->cure);
		for (size_t j = 0; j < MAX_CURE_SETTINGS && *rule->cure[j].value; j++)
			added |= overrides_put(arena, pairs,
					       text_format(arena, "%s=%s",
							   keys[rule->cure[j].id].name,
							   rule->cure[j].value));
	}
	return added;
}

static bool try_candidate(struct arena *arena, struct search *search, unsigned phases,
			  struct candidate *candidate, struct verdict *verdict)
{
	struct job job = *search->job;
	long partitions = (long)site_partition_names(arena, job.site, job.partitions).count;
	struct error error;

	if (candidate->gpus != search->verdict->plan.gpus)
		job.request =
			request_resized(&job.request, &search->verdict->size, candidate->gpus);
	candidate->pairs = words_copy(arena, &candidate->pairs);
	for (int round = 0; round < MAX_CURE_ROUNDS; round++) {
		struct recipe *recipe = recipe_copy(arena, search->job->recipe);
		bool amended = false;

		if (phases & PHASE_FLAGS)
			amended = amend_recipe(arena, NULL, recipe, &candidate->pairs, &error);
		else
			amended = amend_settings(arena, NULL, recipe, &candidate->pairs, &error);
		for (size_t i = 0; i < candidate->pairs.count; i++)
			if (text_after(candidate->pairs.items[i], "segment="))
				job.request.segment = 0;
		job.recipe = recipe;
		bool ok = verdict_reach_only(arena, &job, phases, verdict) && amended &&
			  !ties_object(job.ties, &verdict->plan);
		search->steps -= steps_per_verdict(verdict) * partitions;
		if (!amended || !add_cures(arena, search, &verdict->findings, &candidate->pairs))
			return ok;
	}
	return false;
}

bool search_confirm(struct arena *arena, struct search *search, struct candidate *candidate,
		    struct verdict *verdict)
{
	return try_candidate(arena, search, ALL_PHASES, candidate, verdict);
}

bool search_screen(struct arena *arena, struct search *search, struct candidate *candidate,
		   struct verdict *verdict)
{
	return try_candidate(arena, search, ALL_PHASES & ~(unsigned)PHASE_FLAGS, candidate,
			     verdict);
}

bool search_nearest(struct arena *arena, struct search *search, const struct recipe *start,
		    long gpus, struct candidate *found, struct verdict *verdict)
{
	struct candidates all = { .deeper = true };

	for (size_t edits = 0; all.deeper; edits++) {
		all = search_explore(arena, search, start, gpus, edits);
		for (size_t i = 0; i < all.count && i < MAX_CONFIRMED; i++) {
			*found = all.items[i];
			if (search_confirm(arena, search, found, verdict))
				return true;
		}
	}
	return false;
}
