/* Chooses a few of the search's fixes: of different kinds, and without needless changes. */
#include "core/job/fixes.h"

#include <stdlib.h>

#include "core/job/memory_cures.h"
#include "core/job/resume.h"
#include "core/job/search.h"
#include "core/recipe/overrides.h"

#define MAX_TRIALS 48	/* candidates put through the verdict, for each number of edits */
#define MAX_STEPS 60000 /* for each set of knobs that is tried */

#define ALL_KNOBS (~0U)
#define MAX_DETOUR 4 /* the distance of a fix that is worth naming beside a mended override */

/* The sizes that have a nearest good value. */
static const enum knob knob_of_key[KEY_COUNT] = {
	[KEY_TP] = KNOB_TP, [KEY_PP] = KNOB_PP,	  [KEY_VPP] = KNOB_VPP, [KEY_CP] = KNOB_CP,
	[KEY_EP] = KNOB_EP, [KEY_ETP] = KNOB_ETP, [KEY_MBS] = KNOB_MBS, [KEY_GBS] = KNOB_GBS,
};

struct trial {
	struct candidate candidate; /* first, for candidate_compare() */
	size_t rank;		    /* among those that turn the same knobs */
	struct size size;
	bool doubtful; /* it passes, with a warning that it will probably fail */
};

typedef bool check(struct arena *arena, struct search *search, struct candidate *candidate,
		   struct verdict *verdict);

static bool passes(struct arena *arena, struct search *search, check *how, struct trial *trial)
{
	struct arena scratch = { 0 };
	struct candidate cured = trial->candidate;
	struct verdict verdict;
	bool ok = how(&scratch, search, &cured, &verdict);

	/* Reject a fix that is far short of memory: the full command would be refused later. */
	ok &= !memory_is_hopeless(&verdict) || memory_is_hopeless(search->verdict);
	trial->size = verdict.size;
	trial->doubtful = false;
	for (size_t i = 0; i < verdict.findings.count; i++)
		trial->doubtful |= verdict.findings.items[i].row->likely_fatal;
	trial->candidate.pairs = (struct words){ 0 };
	if (ok)
		trial->candidate.pairs = words_duplicate(arena, &cured.pairs);
	arena_release(&scratch);
	return ok;
}

/* These two are never trimmed: one alone may pass, but splits the layers less evenly. */
static bool is_an_end(const char *pair)
{
	return text_after(pair, "first_stage_layers=") || text_after(pair, "last_stage_layers=");
}

/*
 * Tries the fix without `pair`, or at the job's own size if that is NULL. Keeps the smaller fix if
 * it passes.
 */
static bool drop(struct arena *arena, struct search *search, struct trial *trial, const char *pair)
{
	struct trial smaller = *trial;

	smaller.candidate.pairs = words_copy(arena, &trial->candidate.pairs);
	if (pair)
		words_remove(&smaller.candidate.pairs, pair);
	else
		smaller.candidate.gpus = search->verdict->plan.gpus;
	size_t count = smaller.candidate.pairs.count;
	if ((pair && is_an_end(pair)) || !passes(arena, search, search_screen, &smaller) ||
	    smaller.candidate.pairs.count > count)
		return false;
	*trial = smaller;
	return true;
}

/* A later edit may have made an earlier one, or a part of it, needless. */
static void trim(struct arena *arena, struct search *search, struct trial *trial)
{
	const struct candidate *now = &trial->candidate;
	long own_gpus = search->verdict->plan.gpus;

	if (now->pairs.count + (now->gpus != own_gpus) < 2)
		return;
	for (size_t i = 0; i < now->pairs.count + (now->gpus != own_gpus);) {
		const char *pair = NULL;

		if (i < now->pairs.count)
			pair = now->pairs.items[i];
		if (drop(arena, search, trial, pair))
			i = 0;
		else
			i++;
	}
}

/* Whether `first` makes `second` pointless: it is safer, or the same change but smaller. */
static bool supersedes(const struct search *search, const struct trial *first,
		       const struct trial *second)
{
	const struct candidate *a = &first->candidate;
	const struct candidate *b = &second->candidate;
	long now = search->verdict->plan.gpus;
	bool on_the_way =
		number_min(now, b->gpus) <= a->gpus && a->gpus <= number_max(now, b->gpus);
	bool tuned_size = b->gpus == recipe_number(search->job->recipe, KEY_GPUS);

	if (first->doubtful != second->doubtful)
		return second->doubtful;
	for (size_t i = 0; i < a->pairs.count; i++)
		if (!words_contain(&b->pairs, a->pairs.items[i]))
			return false;
	return a->gpus == b->gpus || a->gpus == now || (on_the_way && !tuned_size);
}

struct shortlist {
	struct trial items[MAX_FIXES];
	size_t count;
};

static bool is_superseded(const struct search *search, const struct shortlist *list,
			  const struct trial *trial)
{
	for (size_t i = 0; i < list->count; i++)
		if (supersedes(search, &list->items[i], trial))
			return true;
	return false;
}

static void consider(const struct search *search, struct shortlist *list, const struct trial *trial)
{
	size_t kept = 0;

	if (is_superseded(search, list, trial))
		return;
	for (size_t i = 0; i < list->count; i++)
		if (!supersedes(search, trial, &list->items[i]))
			list->items[kept++] = list->items[i];
	if (kept < MAX_FIXES)
		list->items[kept++] = *trial;
	list->count = kept;
}

static int by_variety(const void *left, const void *right)
{
	const struct trial *a = left;
	const struct trial *b = right;

	if (a->rank == b->rank)
		return candidate_compare(a, b);
	return a->rank < b->rank ? -1 : 1;
}

/*
 * Orders the best of each kind of change before the second best of any. For node counts, the best
 * two share a rank.
 */
static struct trial *order_for_variety(struct arena *arena, const struct candidates *all)
{
	struct trial *trials = arena_alloc(arena, all->count, sizeof(*trials));

	for (size_t i = 0, first = 0; i < all->count; i++) {
		if (all->items[i].knobs != all->items[first].knobs)
			first = i;
		trials[i].candidate = all->items[i];
		trials[i].rank = i - first;
		if (all->items[i].knobs == KNOB_GPUS)
			trials[i].rank /= 2;
	}
	qsort(trials, all->count, sizeof(*trials), by_variety);
	return trials;
}

static unsigned knobs_set_by(struct arena *arena, const struct words *pairs)
{
	unsigned knobs = 0;

	for (size_t i = 0; i < pairs->count; i++) {
		enum key_id id = key_find(text_before_equals(arena, pairs->items[i]));

		if (id != KEY_COUNT)
			knobs |= knob_of_key[id];
	}
	return knobs;
}

/* The full verdict is slow and comes last, since most trimmed fixes are in the list already. */
static bool deserves_a_place(struct arena *arena, struct search *search,
			     const struct shortlist *list, struct trial *trial)
{
	if (!passes(arena, search, search_screen, trial))
		return false;
	struct trial whole = *trial;
	trim(arena, search, trial);
	if (is_superseded(search, list, trial))
		return false;
	if (passes(arena, search, search_confirm, trial))
		return true;
	/* What was trimmed may be what a rule about flags needs. */
	*trial = whole;
	return passes(arena, search, search_confirm, trial);
}

/* If `needed` has any knobs, each fix must turn one of them. */
static struct shortlist choose(struct arena *arena, struct search *search,
			       const struct candidates *all, unsigned needed)
{
	struct trial *trials = order_for_variety(arena, all);
	struct shortlist list = { 0 };

	for (size_t i = 0; i < all->count && i < MAX_TRIALS; i++) {
		if (deserves_a_place(arena, search, &list, &trials[i]) &&
		    (!needed || needed & knobs_set_by(arena, &trials[i].candidate.pairs)))
			consider(search, &list, &trials[i]);
		/*
		 * The search may have spent all its steps, so allow some more to check its results.
		 */
		if ((list.count == MAX_FIXES && !list.items[0].doubtful) ||
		    search->steps < -MAX_STEPS / 4)
			break;
	}
	qsort(list.items, list.count, sizeof(*list.items), candidate_compare);
	return list;
}

/* The fixes with the fewest edits of these knobs. */
static struct shortlist find(struct arena *arena, struct search search, unsigned knobs,
			     unsigned needed)
{
	struct candidates all = { .deeper = true };
	struct shortlist list = { 0 };

	search.knobs = knobs;
	search.steps = MAX_STEPS;
	for (size_t edits = 0; all.deeper && !list.count; edits++) {
		all = search_explore(arena, &search, search.job->recipe, search.verdict->plan.gpus,
				     edits);
		list = choose(arena, &search, &all, needed);
	}
	return list;
}

/*
 * The sizes that the user overrode, unless the recipe takes them at its own size: then it is the
 * job's size that is at fault. Keys given without a recipe override nothing.
 */
static unsigned knobs_at_fault(struct arena *arena, const struct plan *plan)
{
	const struct recipe *recipe = plan->recipe;
	long tuned = first_of(recipe_number(recipe, KEY_GPUS), plan->gpus);
	struct plan as_tuned = plan_under(
		plan_resolve(recipe, plan->gpu, tuned, plan->gpus_per_node), plan->release);

	if (!recipe->name || !rules_first_error(&as_tuned))
		return 0;
	return knobs_set_by(arena, &recipe->overrides);
}

static int by_distance(const void *left, const void *right)
{
	const struct candidate *a = left;
	const struct candidate *b = right;

	if (a->distance < b->distance)
		return -1;
	if (a->distance > b->distance)
		return 1;
	return candidate_compare(a, b);
}

/* The nearest good value of each faulty override. A batch may be rounded either way. */
static struct shortlist mend_overrides(struct arena *arena, const struct search *search)
{
	unsigned own = knobs_at_fault(arena, &search->verdict->plan);
	struct shortlist nearest = { 0 };
	unsigned taken = 0;

	if (!own)
		return nearest;
	struct shortlist all = find(arena, *search, own, own);
	if (!all.count)
		all = find(arena, *search, own | KNOB_GPUS | KNOB_OPTION, own);
	qsort(all.items, all.count, sizeof(*all.items), by_distance);
	for (size_t i = 0; i < all.count && nearest.count < MAX_FIXES - 1; i++) {
		unsigned knobs = all.items[i].candidate.knobs;

		if (knobs & own & ~taken || knobs == KNOB_GBS)
			nearest.items[nearest.count++] = all.items[i];
		taken |= knobs;
	}
	return nearest;
}

static bool has_sound_fix(const struct shortlist *list)
{
	return list->count && !list->items[0].doubtful;
}

/* Adds fixes that turn only these knobs, and the batch if there is no other. */
static void add_fixes(struct arena *arena, const struct search *search, unsigned knobs,
		      struct shortlist *list)
{
	struct shortlist more = find(arena, *search, knobs & ~(unsigned)KNOB_GBS, 0);
	bool mended = has_sound_fix(list);
	unsigned mended_knobs = 0;

	if (mended)
		mended_knobs = list->items[0].candidate.knobs;
	if (!more.count && !list->count)
		more = find(arena, *search, knobs, 0);
	for (size_t i = 0; i < more.count; i++) {
		const struct candidate *candidate = &more.items[i].candidate;

		if (!mended || candidate->knobs == mended_knobs ||
		    candidate->distance <= MAX_DETOUR)
			consider(search, list, &more.items[i]);
	}
}

/*
 * An error with no knob and no cure is about the model, the hardware or the site's policy. The peak
 * is the exception, since it moves with whatever mends the other errors.
 */
static bool is_hopeless(const struct findings *findings)
{
	for (size_t i = 0; i < findings->count; i++) {
		const struct finding *finding = &findings->items[i];

		if (finding_is_memory_peak(finding))
			continue;
		if (finding->severity == SEVERITY_ERROR && !finding->cure &&
		    !*finding->row->cure[0].value && !finding->row->knobs)
			return true;
	}
	return false;
}

struct fixes fixes_find(struct arena *arena, const struct job *job, struct verdict *verdict)
{
	const struct search search = { .job = job, .verdict = verdict };
	bool is_loadable = !ties_object(job->ties, &verdict->plan);
	struct fixes fixes = { 0 };

	if (is_loadable && findings_refuse(&verdict->findings) &&
	    memory_cures_apply(&verdict->findings))
		return memory_cures_find(arena, job, verdict);
	/* A range has no size to start from, and its finding names the counts that work. */
	if ((is_loadable && !findings_refuse(&verdict->findings)) ||
	    is_hopeless(&verdict->findings) || job->request.max_nodes > job->request.nodes)
		return fixes;
	struct shortlist list = mend_overrides(arena, &search);
	bool resumes = resume_ties_layout(arena, job);
	if (resumes)
		add_fixes(arena, &search, KNOBS_RESUMABLE, &list);
	if (resumes && !has_sound_fix(&list))
		add_fixes(arena, &search, ~(unsigned)(KNOB_TP | KNOB_PP), &list);
	if (!resumes || !has_sound_fix(&list))
		add_fixes(arena, &search, ALL_KNOBS, &list);
	for (const struct trial *next = list.items; fixes.count < list.count; next++)
		fixes.items[fixes.count++] = (struct fix){ next->candidate.gpus, next->size,
							   .pairs = next->candidate.pairs };
	return fixes;
}
