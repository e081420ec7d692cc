/*
 * Any fix must turn a knob of the first rule that fails, so the search tries each such move and
 * goes on from the next failing rule, first with one move, then two, and so on. That uses only the
 * quick layout rules; whatever survives is put through the whole verdict before it is offered.
 */
#include "core/plan/fixes.h"

#include <stdlib.h>
#include <string.h>

#include "core/base/limits.h"
#include "core/base/number.h"
#include "core/plan/moves.h"
#include "core/recipe/overrides.h"

#define MOST_MOVES 5
#define MOST_CANDIDATES 256
#define MOST_TRIALS 48 /* candidates put through the verdict, for each number of moves */
#define MOST_STEPS \
	60000 /* a step is one move on a usual model; twice, if the batch must change \
	       */
#define STEPS_PER_VERDICT 50
#define CURE_ROUNDS 3

/* Warnings that a job will probably fail all the same. */
#define DOUBTS "memory-floor,group-exceeds-rack,hybridep-limits,deepep-group-size"

struct candidate {
	long gpus;
	struct words pairs;
	unsigned knobs;
	double distance;
	size_t rank; /* among candidates that turn the same knobs */
	struct size size;
	bool doubtful;
};

struct search {
	struct arena *arena;
	const struct job *job;
	const struct verdict *verdict;
	struct recipe trial; /* the job's recipe under the moves made so far */
	unsigned allowed;
	long steps;	 /* left to spend */
	long partitions; /* each of which a verdict goes through */
	struct move path[MOST_MOVES];
	struct candidate *candidates;
	size_t count;
};

static void keep_candidate(struct search *search, size_t moves, long gpus)
{
	const struct recipe *original = search->job->recipe;
	struct candidate candidate = { .gpus = gpus, .distance = 1 };

	for (size_t i = 0; i < moves; i++) {
		candidate.knobs |= search->path[i].knob;
		candidate.distance *= search->path[i].distance;
	}
	for (enum key_id id = 0; id < KEY_COUNT; id++) {
		const char *text = search->trial.values[id].text;
		if (text != original->values[id].text &&
		    !text_equal(text, original->values[id].text))
			words_add(search->arena, &candidate.pairs,
				  text_format(search->arena, "%s=%s", keys[id].name, text));
	}
	search->candidates[search->count++] = candidate;
}

/* Inputs near the limits make each step slower, so they get fewer. */
static long steps_per_move(const struct plan *plan)
{
	const struct layout *layout = plan->recipe->layout;
	long stages =
		layout ? layout->stages : number_min(plan->pp * plan->vpp, LIMIT_LAYOUT_SYMBOLS);

	return 1 + (plan->layers + stages) / 128 +
	       (plan_number(plan, KEY_GBS) + plan->gpus) / (1L << 22) +
	       (long)plan->recipe->skips.count / 64;
}

static long steps_per_verdict(const struct verdict *verdict)
{
	long variables = (long)verdict->env.count;

	return STEPS_PER_VERDICT + variables * variables / 32 + 8 * steps_per_move(&verdict->plan);
}

static void explore(struct search *search, size_t made, size_t wanted, long gpus, unsigned turned);

static void try_move(struct search *search, struct arena *scratch, size_t made, size_t wanted,
		     long gpus, unsigned turned)
{
	const struct move *move = &search->path[made];
	const struct layout *layout = search->trial.layout;
	struct value before[MOST_SETTINGS_IN_A_MOVE];

	for (size_t i = 0; i < move->count; i++) {
		before[i] = search->trial.values[move->settings[i].id];
		recipe_put(scratch, &search->trial, move->settings[i].id, move->settings[i].value);
	}
	/* Two different rules may each need their own option. */
	explore(search, made + 1, wanted, move->gpus ? move->gpus : gpus,
		turned | (move->knob & ~(unsigned)KNOB_OPTION));
	for (size_t i = 0; i < move->count; i++)
		search->trial.values[move->settings[i].id] = before[i];
	search->trial.layout = layout;
}

static void explore(struct search *search, size_t made, size_t wanted, long gpus, unsigned turned)
{
	static const struct rule part_node = { .name = "gpus-whole-nodes", .knobs = KNOB_GPUS };
	long per_node = search->verdict->size.full_per_node;
	struct plan plan = plan_resolve(&search->trial, search->verdict->plan.gpu, gpus, per_node);
	const struct rule *rule = per_node && gpus > per_node && gpus % per_node
					  ? &part_node
					  : rules_first_error(&plan);
	struct arena scratch = { 0 };

	if (made == wanted && !rule && search->count < MOST_CANDIDATES)
		keep_candidate(search, made, gpus);
	if (made == wanted || !rule)
		return;
	unsigned knobs = (rule->knobs | (rule->cure ? KNOB_OPTION : 0)) & search->allowed & ~turned;
	for (unsigned knob = 1; knob <= knobs; knob <<= 1) {
		struct moves moves = { 0 };

		if (knobs & knob && search->steps > 0)
			moves = moves_for(&scratch, &plan, rule, knob, per_node);
		for (size_t i = 0; i < moves.count && search->steps > 0; i++) {
			search->steps -= steps_per_move(&plan);
			search->path[made] = moves.items[i];
			try_move(search, &scratch, made, wanted, gpus, turned);
		}
	}
	arena_release(&scratch);
}

/* Adds what the remaining errors ask for. False if one of them has no cure. */
static bool add_cures(struct arena *arena, const struct findings *findings, struct words *pairs)
{
	struct error error;

	for (size_t i = 0; i < findings->count; i++) {
		const struct finding *finding = &findings->items[i];
		if (finding->severity == SEVERITY_ERROR &&
		    (!finding->cure ||
		     !overrides_split(arena, arena_strdup(arena, finding->cure), pairs, &error)))
			return false;
	}
	return true;
}

static bool is_doubtful(const struct findings *findings)
{
	for (size_t i = 0; i < findings->count; i++)
		if (comma_list_has(DOUBTS, findings->items[i].rule))
			return true;
	return false;
}

static bool passes(struct search *search, struct candidate *candidate)
{
	static const struct catalog no_catalog;
	struct arena scratch = { 0 };
	struct job job = *search->job;
	struct verdict verdict;
	struct error error;
	bool ok = false;

	if (candidate->gpus != search->verdict->plan.gpus)
		job.request =
			request_resized(&job.request, &search->verdict->size, candidate->gpus);
	for (int round = 0; round < CURE_ROUNDS && !ok; round++) {
		struct recipe *recipe = recipe_copy(&scratch, search->job->recipe);

		if (!overrides_apply(&scratch, &no_catalog, recipe, &candidate->pairs, &error))
			break;
		for (size_t i = 0; i < candidate->pairs.count; i++)
			if (text_after(candidate->pairs.items[i], "segment="))
				job.request.segment = 0;
		job.recipe = recipe;
		ok = verdict_reach(&scratch, &job, &verdict);
		search->steps -= steps_per_verdict(&verdict) * search->partitions;
		candidate->size = verdict.size;
		candidate->doubtful = is_doubtful(&verdict.findings);
		if (!ok && !add_cures(search->arena, &verdict.findings, &candidate->pairs))
			break;
	}
	arena_release(&scratch);
	return ok;
}

/* Either end alone may split the layers too, but less evenly. */
static bool is_an_end(const char *pair)
{
	return text_after(pair, "first_stage_layers=") || text_after(pair, "last_stage_layers=");
}

static bool try_smaller(struct search *search, struct candidate *candidate,
			struct candidate smaller)
{
	size_t count = smaller.pairs.count;

	if (!passes(search, &smaller) || smaller.pairs.count > count)
		return false;
	*candidate = smaller;
	return true;
}

/* A later move may have made an earlier one, or a part of it, needless. */
static void trim(struct search *search, struct candidate *candidate)
{
	long now = search->verdict->plan.gpus;

	if (candidate->pairs.count + (candidate->gpus != now) < 2)
		return;
	/* The pass after the last pair tries the job's own size. */
	for (size_t i = 0; i < candidate->pairs.count + (candidate->gpus != now);) {
		struct candidate smaller = *candidate;
		const char *pair = i < candidate->pairs.count ? candidate->pairs.items[i] : NULL;

		smaller.pairs = words_copy(search->arena, &candidate->pairs);
		if (pair)
			words_remove(&smaller.pairs, pair);
		else
			smaller.gpus = now;
		bool dropped =
			!(pair && is_an_end(pair)) && try_smaller(search, candidate, smaller);
		i = dropped ? 0 : i + 1;
	}
}

static int by_size_of_change(const void *left, const void *right)
{
	const struct candidate *a = left;
	const struct candidate *b = right;

	if (a->knobs != b->knobs)
		return a->knobs < b->knobs ? -1 : 1;
	if (a->distance < b->distance || a->distance > b->distance)
		return a->distance < b->distance ? -1 : 1;
	return (a->gpus > b->gpus) - (a->gpus < b->gpus);
}

static int by_variety(const void *left, const void *right)
{
	const struct candidate *a = left;
	const struct candidate *b = right;

	return a->rank == b->rank ? by_size_of_change(a, b) : a->rank < b->rank ? -1 : 1;
}

static bool pairs_within(const struct words *part, const struct words *whole)
{
	for (size_t i = 0; i < part->count; i++)
		if (!words_contain(whole, part->items[i]))
			return false;
	return true;
}

/* Whether `a` leaves nothing to be said for `b`, which goes the same way but further. */
static bool supersedes(const struct search *search, const struct candidate *a,
		       const struct candidate *b)
{
	long now = search->verdict->plan.gpus;
	bool on_the_way =
		number_min(now, b->gpus) <= a->gpus && a->gpus <= number_max(now, b->gpus);
	bool tuned_size = b->gpus == recipe_number(search->job->recipe, KEY_GPUS);

	if (a->doubtful != b->doubtful)
		return b->doubtful;
	return pairs_within(&a->pairs, &b->pairs) &&
	       (a->gpus == b->gpus || a->gpus == now || (on_the_way && !tuned_size));
}

struct shortlist {
	struct candidate items[MOST_FIXES];
	size_t count;
};

static void consider(const struct search *search, struct shortlist *list,
		     const struct candidate *candidate)
{
	size_t kept = 0;

	for (size_t i = 0; i < list->count; i++)
		if (supersedes(search, &list->items[i], candidate))
			return;
	for (size_t i = 0; i < list->count; i++)
		if (!supersedes(search, candidate, &list->items[i]))
			list->items[kept++] = list->items[i];
	if (kept < MOST_FIXES)
		list->items[kept++] = *candidate;
	list->count = kept;
}

/* Prefers the best of each kind of change to several of one kind; node counts come in pairs. */
static void order_for_variety(struct candidate *all, size_t count)
{
	qsort(all, count, sizeof(*all), by_size_of_change);
	for (size_t i = 0, first = 0; i < count; i++) {
		first = all[i].knobs == all[first].knobs ? first : i;
		all[i].rank = (i - first) / (all[i].knobs == KNOB_GPUS ? 2 : 1);
	}
	qsort(all, count, sizeof(*all), by_variety);
}

static struct fixes choose(struct search *search)
{
	struct shortlist list = { 0 };
	struct fixes fixes = { 0 };

	order_for_variety(search->candidates, search->count);
	for (size_t i = 0; i < search->count && i < MOST_TRIALS; i++) {
		struct candidate *candidate = &search->candidates[i];

		if (passes(search, candidate)) {
			trim(search, candidate);
			consider(search, &list, candidate);
		}
		/* The moves may have used up the steps, and what they found deserves a look. */
		if ((list.count == MOST_FIXES && !list.items[0].doubtful) ||
		    search->steps < -MOST_STEPS / 4)
			break;
	}
	qsort(list.items, list.count, sizeof(*list.items), by_size_of_change);
	for (const struct candidate *next = list.items; fixes.count < list.count; next++)
		fixes.items[fixes.count++] = (struct fix){ next->gpus, next->size, next->pairs };
	return fixes;
}

/* An error with no knob and no cure is about the model, the hardware or the site's policy. */
static bool is_hopeless(const struct findings *findings)
{
	for (size_t i = 0; i < findings->count; i++) {
		const struct finding *finding = &findings->items[i];
		const struct rule *rule = rule_find(finding->rule);

		if (finding->severity == SEVERITY_ERROR && !finding->cure && !(rule && rule->knobs))
			return true;
	}
	return false;
}

struct fixes fixes_find(struct arena *arena, const struct job *job, const struct verdict *verdict)
{
	static const unsigned passes_allow[] = { ~(unsigned)KNOB_GBS, ~0U };
	struct search search = { .arena = arena, .job = job, .verdict = verdict };
	struct fixes fixes = { 0 };

	/* A range has no size to start from, and its finding names the counts that work. */
	if (!findings_refuse(&verdict->findings) || is_hopeless(&verdict->findings) ||
	    job->request.max_nodes > job->request.nodes)
		return fixes;
	search.trial = *job->recipe;
	search.partitions = (long)site_partition_names(arena, job->site, job->partitions).count;
	search.candidates = arena_alloc(arena, MOST_CANDIDATES, sizeof(*search.candidates));
	for (size_t pass = 0; pass < COUNT_OF(passes_allow) && !fixes.count; pass++) {
		search.allowed = passes_allow[pass];
		search.steps = MOST_STEPS;
		for (size_t moves = 0; moves <= MOST_MOVES && search.steps > 0 && !fixes.count;
		     moves++) {
			search.count = 0;
			explore(&search, 0, moves, verdict->plan.gpus, 0);
			fixes = choose(&search);
		}
	}
	return fixes;
}
