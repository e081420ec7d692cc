/* Starts the search from each grid of parallel sizes in turn, until enough layouts have passed. */
#include "launcher/fit/fit.h"

#include "core/job/amend.h"
#include "core/memory/floor.h"
#include "core/plan/stages.h"
#include "launcher/fit/cost.h"
#include "launcher/fit/relief.h"
#include "launcher/fit/setting.h"

#define MAX_STEPS 200000 /* for the count asked for, and again for those on each side of it */
#define STEPS_PER_ESTIMATE 8
#define COUNTS_NAMED 2
#define MAX_USUAL_MBS 4

struct fitter {
	struct arena *arena;
	struct search search;		 /* its job is on the new GPU type already */
	struct words common;		 /* the pairs that put it there, and those assumed */
	const struct verdict *published; /* the recipe at its own size, on its own GPU */
	bool bare;
	bool chooses_batch;
	struct leeway leeway;
	double capacity; /* for the floor, of one GPU in bytes; 0 for no limit */
	bool limits_peak;
	long min_gpus;
	struct choices choices;
};

/* The fullest rank sets the pace, so it may hold only a little more than its share. */
static bool is_balanced(const struct plan *plan)
{
	struct arena scratch = { 0 };
	const struct stage *stages = stages_split(&scratch, plan);
	bool balanced = stages || !plan->layers;
	long share = (plan->layers + plan->mtp_layers + 2 + plan->pp - 1) / plan->pp;

	for (long rank = 0; stages && rank < plan->pp; rank++)
		balanced &= stages_layers_on_rank(plan, stages, rank) <= share + share / 4;
	arena_release(&scratch);
	return balanced;
}

static bool can_fit(const struct fitter *fitter, const struct plan *plan)
{
	struct floor floor;

	if (fitter->capacity > 0 && floor_find(plan, FLOOR_OPTIMIZER, &floor) &&
	    floor_total(&floor) > fitter->capacity)
		return false;
	return !fitter->limits_peak || relief_is_possible(plan, fitter->leeway);
}

/*
 * Rejects a layout that Megatron would run but that is not worth offering. The returned rule tells
 * the search which settings to change.
 */
static const struct rule *objects(const struct search *search, const struct plan *plan)
{
	static const struct rule unbalanced = { .knobs = KNOBS_SPLIT };
	static const struct rule other_micro_batch = { .knobs = KNOB_MBS };
	const struct fitter *fitter = search->context;
	const struct plan *own = &search->verdict->plan;
	const struct hybrid *hybrid = plan->recipe->hybrid;

	if (plan_number(plan, KEY_MBS) > plan_number(own, KEY_MBS) ||
	    (plan_has(plan, KEY_MBS) && plan_number(plan, KEY_MBS) < fitter->leeway.min_mbs))
		return &other_micro_batch;
	/* The bars of a hybrid pattern belong to the model, so they are the only split there is. */
	if (plan->pp != own->pp && !(hybrid && hybrid->segments > 1) && !is_balanced(plan))
		return &unbalanced;
	if (!can_fit(fitter, plan))
		return &rules[RULE_MEMORY_FLOOR];
	return NULL;
}

/*
 * Whether the search must get rid of this finding: any error, and any warning about a dispatcher's
 * limits that the original recipe does not have.
 */
static bool cures(const struct search *search, const struct finding *finding)
{
	const struct findings *known =
		&((const struct fitter *)search->context)->published->findings;
	bool anew = finding->row->limits_dispatcher;

	for (size_t i = 0; i < known->count; i++)
		anew &= known->items[i].row != finding->row;
	return anew || finding->severity == SEVERITY_ERROR;
}

/*
 * The index of the row with the same GPU count, TP, PP and EP, or else the number of rows. A bare
 * model gets only one such row.
 */
static size_t twin_of(const struct fits *fits, const struct sizes *sizes, long gpus)
{
	size_t at = 0;

	for (; at < fits->count; at++) {
		const struct plan *plan = &fits->items[at].verdict.plan;

		if (plan->gpus == gpus && plan->tp == sizes->tp && plan->pp == sizes->pp &&
		    plan->ep == sizes->ep)
			break;
	}
	return at;
}

static void keep(struct fitter *fitter, const struct grid *grid, struct candidate found,
		 double cost, struct fits *fits)
{
	struct arena *arena = fitter->arena;
	struct fit fit = { .pairs = words_copy(arena, &fitter->common),
			   .cost = cost,
			   .spans_domains = grid->spans_domains };
	size_t at = fits->count;

	if (fitter->bare && fits->items)
		at = twin_of(fits, &grid->sizes, found.gpus);
	if (at < fits->count && fits->items[at].cost <= cost)
		return;
	for (size_t i = 0; i < found.pairs.count; i++)
		overrides_put(arena, &fit.pairs, found.pairs.items[i]);
	found.pairs = words_copy(arena, &found.pairs);
	search_confirm(arena, &fitter->search, &found, &fit.verdict);
	if (at >= fits->count)
		APPEND(arena, fits->items, fits->count, fit);
	for (; at > 0 && fits->items[at - 1].cost > cost; at--)
		fits->items[at] = fits->items[at - 1];
	fits->items[at] = fit;
}

/*
 * Searches in three passes. The first may lower the micro-batch, the second may also split the
 * layers differently, and the third may also turn options off.
 */
static void try_grid(struct fitter *fitter, const struct plan *from, const struct grid *grid,
		     struct fits *fits)
{
	struct search *search = &fitter->search;
	struct arena scratch = { 0 };
	struct recipe start = setting_for(&scratch, from, &grid->sizes);
	struct candidate found = { 0 };
	struct verdict verdict;
	bool ok = false;

	search->knobs_met = 0;
	search->steps -= STEPS_PER_ESTIMATE + from->layers / 16;
	for (int pass = 0; pass < 3 && !ok; pass++) {
		search->knobs = KNOB_OPTION | KNOB_MBS;
		if (pass > 0)
			search->knobs |= KNOBS_SPLIT;
		search->keeps_options = pass < 2;
		ok = search_nearest(&scratch, search, &start, from->gpus, &found, &verdict);
		/*
		 * A candidate was found. If the full verdict refused it, another pass would not
		 * help.
		 */
		if (found.gpus)
			break;
	}
	if (ok && (!fitter->limits_peak ||
		   relief_apply(&scratch, search, fitter->leeway, &found, &verdict)))
		keep(fitter, grid, found, fitter->bare ? cost_of(&verdict.plan) : 0, fits);
	*grid->dead = !found.gpus && !(search->knobs_met & (KNOB_EP | KNOB_ETP));
	arena_release(&scratch);
}

/* Some recipes span domains by design, on the GPU that they were tuned for. */
static bool is_published(const struct fitter *fitter, const struct grid *grid)
{
	const struct plan *own = &fitter->published->plan;
	const struct sizes *sizes = &grid->sizes;

	return own->gpu == fitter->search.verdict->plan.gpu && sizes->tp == own->tp &&
	       sizes->cp == own->cp && sizes->pp == own->pp && sizes->ep == own->ep &&
	       sizes->etp == own->etp;
}

/* Whether a grid of a bare model could still be cheaper than the row at this place. */
static bool may_beat(const struct fitter *fitter, const struct grid *grid, const struct fits *fits,
		     size_t at)
{
	return at >= fits->count || (fitter->bare && grid->distance < fits->items[at].cost);
}

static void try_grids(struct fitter *fitter, const struct plan *from, const struct grids *all,
		      bool last_resorts, size_t max, struct fits *fits)
{
	for (size_t i = 0; i < all->count; i++) {
		const struct grid *grid = &all->items[i];

		if (!may_beat(fitter, grid, fits, max - 1) || fitter->search.steps <= 0)
			break;
		bool is_last_resort = grid->last_resort && !is_published(fitter, grid);

		if (is_last_resort != last_resorts || *grid->dead)
			continue;
		if (!fitter->bare ||
		    may_beat(fitter, grid, fits, twin_of(fits, &grid->sizes, from->gpus)))
			try_grid(fitter, from, grid, fits);
	}
	if (fits->count > max)
		fits->count = max;
}

static struct fits fit_count(struct fitter *fitter, long gpus, size_t max)
{
	const struct verdict *unchanged = fitter->search.verdict;
	long per_node = number_min(unchanged->size.full_per_node, gpus);
	struct recipe recipe = *unchanged->plan.recipe;
	struct arena scratch = { 0 };
	struct fits fits = { 0 };

	if (gpus < fitter->min_gpus || (per_node && !divides(per_node, gpus)))
		return fits;
	if (fitter->chooses_batch)
		recipe_put_number(&scratch, &recipe, KEY_GBS, setting_usual_batch(gpus));
	struct plan from = plan_resolve(&recipe, unchanged->plan.gpu, gpus, per_node);
	struct grids all = grids_for_count(&scratch, &fitter->choices, &from);
	fitter->search.steps -= 1 + (long)all.count / 16;
	try_grids(fitter, &from, &all, false, max, &fits);
	if (!fits.count || (fits.count == 1 && fits.items[0].spans_domains))
		try_grids(fitter, &from, &all, true, max, &fits);
	arena_release(&scratch);
	return fits;
}

/* Appends one layout for each of the nearest counts on one side of `gpus`. */
static void fit_nearby(struct fitter *fitter, long gpus, bool above, size_t wanted,
		       struct fits *fits)
{
	const struct verdict *unchanged = fitter->search.verdict;
	struct plan plan = unchanged->plan;
	size_t enough = fits->count + wanted;

	plan.gpus = gpus;
	struct numbers counts =
		grids_nearby_counts(fitter->arena, &fitter->choices, &plan,
				    unchanged->size.full_per_node, fitter->min_gpus, above);
	fitter->search.steps = MAX_STEPS;
	for (size_t i = 0; i < counts.count && fits->count < enough && fitter->search.steps > 0;
	     i++) {
		struct fits one = fit_count(fitter, counts.items[i], 1);

		if (one.count)
			APPEND(fitter->arena, fits->items, fits->count, one.items[0]);
	}
}

static struct fits other_counts(struct fitter *fitter, long gpus)
{
	struct fits fits = { 0 };

	fit_nearby(fitter, gpus, false, COUNTS_NAMED, &fits);
	for (size_t i = 0; i < fits.count / 2; i++) {
		struct fit nearer = fits.items[i];

		fits.items[i] = fits.items[fits.count - 1 - i];
		fits.items[fits.count - 1 - i] = nearer;
	}
	fit_nearby(fitter, gpus, true, COUNTS_NAMED, &fits);
	return fits;
}

static long fewest_gpus(struct fitter *fitter)
{
	struct fits fits = { 0 };

	if (fitter->capacity > 0)
		fit_nearby(fitter, 0, true, 1, &fits);
	if (!fits.count)
		return 0;
	return fits.items[0].verdict.plan.gpus;
}

/*
 * The rules only warn of a peak or an optimizer that does not fit, but no such layout is offered.
 */
static void limit_memory(struct fitter *fitter, const struct plan *plan)
{
	const struct words *skips = &plan->recipe->skips;

	fitter->min_gpus = 1;
	if (!plan_gpu_gib(plan) || words_contain(skips, rules[RULE_MEMORY_FLOOR].name))
		return;
	fitter->capacity = (double)plan_gpu_gib(plan) * GIB;
	fitter->limits_peak = !words_contain(skips, rules[RULE_MEMORY_PEAK].name);
	fitter->min_gpus += (long)smaller(floor_of_model(plan) / fitter->capacity, LIMIT_GPUS);
}

/*
 * A bare model keeps a micro-batch that it states. Recomputation that an override sets is kept too.
 */
static struct leeway leeway_of(const struct recipe *recipe, bool bare)
{
	long mbs = recipe_number(recipe, KEY_MBS);
	struct leeway leeway = { 1, number_max(mbs, 1), !overrides_include(recipe, KEY_RECOMPUTE) };

	if (bare && mbs)
		leeway.min_mbs = mbs;
	else if (bare)
		leeway.max_mbs = MAX_USUAL_MBS;
	return leeway;
}

struct fitting fit_find(struct arena *arena, const struct job *job, const struct gpu *gpu,
			size_t max)
{
	struct recipe *recipe = recipe_copy(arena, job->recipe);
	struct job moved = *job;
	struct fitting fitting = { .bare = setting_is_bare(job->recipe) };
	struct verdict published;
	struct fitter fitter = { .arena = arena,
				 .search = { .job = &moved,
					     .verdict = &fitting.unchanged,
					     .objects = objects,
					     .cures = cures,
					     .context = &fitter },
				 .common = setting_retarget(arena, job, gpu),
				 .published = &published,
				 .bare = fitting.bare,
				 .chooses_batch = fitting.bare && !recipe_has(recipe, KEY_GBS),
				 .leeway = leeway_of(job->recipe, fitting.bare) };
	const struct plan *plan = &fitting.unchanged.plan;
	struct error error;

	verdict_reach_only(arena, &(struct job){ .recipe = job->recipe }, PHASE_LAYOUT, &published);
	if (fitting.bare)
		fitting.assumed = setting_assume(arena, recipe);
	words_add_all(arena, &fitter.common, fitting.assumed);
	bool amended = amend_recipe(arena, NULL, recipe, &fitter.common, &error);
	moved.recipe = recipe;
	verdict_reach(arena, &moved, &fitting.unchanged);
	if (!amended)
		return fitting;
	limit_memory(&fitter, plan);
	fitting.min_gpus = fitter.min_gpus;
	fitter.choices = grids_choose_sizes(arena, plan, fitting.bare ? job->recipe : NULL);
	if (!job->request.world && !job->request.nodes)
		fitting.fewest_gpus = fewest_gpus(&fitter);
	long gpus = first_of(plan->gpus, fitting.fewest_gpus);
	if (!gpus)
		return fitting;
	fitter.search.steps = MAX_STEPS;
	fitting.layouts = fit_count(&fitter, gpus, max);
	if (!fitting.layouts.count)
		fitting.other_counts = other_counts(&fitter, gpus);
	return fitting;
}

/* Only a number is sure to leave nothing behind when a later pair replaces it. */
static bool is_replaced(struct arena *arena, const struct words *pairs, size_t at)
{
	const char *name = text_before_equals(arena, pairs->items[at]);
	enum key_id id = key_find(name);

	if (id == KEY_COUNT || keys[id].type != TYPE_NUMBER)
		return false;
	for (size_t i = at + 1; i < pairs->count; i++)
		if (text_equal(text_before_equals(arena, pairs->items[i]), name))
			return true;
	return false;
}

const char *fit_overrides(struct arena *arena, const struct job *job, const struct fit *fit)
{
	const struct plan *plan = &fit->verdict.plan;
	struct words pairs = words_copy(arena, &plan->recipe->overrides);
	struct words kept = { 0 };

	words_add(arena, &pairs, text_format(arena, "gpus=%ld", plan->gpus));
	if (job->request.gpus_per_node || job->request.gpus)
		words_add(arena, &pairs,
			  text_format(arena, "gpus_per_node=%ld", plan->gpus_per_node));
	for (size_t i = 0; i < pairs.count; i++)
		if (!is_replaced(arena, &pairs, i))
			words_add(arena, &kept, pairs.items[i]);
	return words_join(arena, &kept, ",");
}
