/* Tries the candidates in order of distance, until enough have passed the whole verdict. */
#include "core/plan/fit.h"

#include "core/base/limits.h"
#include "core/base/number.h"
#include "core/plan/memory.h"
#include "core/plan/grids.h"
#include "core/recipe/overrides.h"

#define MOST_STEPS 200000 /* for the count asked for, and again for those on each side of it */
#define VERDICT_STEPS 50
#define CURE_ROUNDS 4
#define COUNTS_NAMED 2

/* Adam's state, gradients, and weights of one byte: the least that any parameter costs. */
#define LEAST_BYTES 15.0

struct search {
	struct arena *arena;
	const struct job *job;
	struct words retarget; /* the pairs that another GPU type calls for */
	const struct verdict *unchanged;
	const struct verdict *published; /* the recipe at its own size, on its own GPU */
	double capacity;		 /* of one GPU in bytes; 0 for no limit */
	long least_gpus;
	struct choices choices;
	long steps;
};

/* Adds a pair, in place of an earlier one for the same key. */
static void put_pair(struct arena *arena, struct words *pairs, const char *pair)
{
	const char *key = text_format(arena, "%s=", override_key(arena, pair));
	size_t at = 0;

	while (at < pairs->count && !text_after(pairs->items[at], key))
		at++;
	if (at == pairs->count)
		words_add(arena, pairs, NULL);
	pairs->items[at] = arena_strdup(arena, pair);
}

/* The verdict on the job with these pairs, at `gpus` or for 0 the size that it asks for. */
static bool judge(struct arena *arena, const struct search *search, const struct words *pairs,
		  long gpus, struct verdict *verdict)
{
	static const struct catalog no_catalog;
	struct recipe *recipe = recipe_copy(arena, search->job->recipe);
	struct job job = *search->job;
	struct error error;
	bool applied = overrides_apply(arena, &no_catalog, recipe, pairs, &error);

	job.recipe = recipe;
	if (gpus)
		job.request = request_resized(&job.request, &search->unchanged->size, gpus);
	return verdict_reach(arena, &job, verdict) && applied;
}

/* A dispatcher's limits are only warnings, but no layout should walk into one anew. */
static const char *cure_for(const struct search *search, const struct finding *finding)
{
	if (comma_list_has("deepep-group-size,deepep-node-size,hybridep-limits", finding->rule))
		return findings_get(&search->published->findings, finding->rule)
			       ? NULL
			       : "dispatcher=alltoall";
	return finding->severity == SEVERITY_ERROR ? finding->cure : NULL;
}

/* Adds what the whole verdict asks for, such as another segment. True once it passes. */
static bool settle(struct arena *arena, struct search *search, struct words *pairs, long gpus)
{
	for (int round = 0; round < CURE_ROUNDS; round++) {
		struct words cures = { 0 };
		struct verdict verdict;
		struct error error;
		bool ok = judge(arena, search, pairs, gpus, &verdict);

		search->steps -= VERDICT_STEPS;
		for (size_t i = 0; i < verdict.findings.count; i++) {
			const char *cure = cure_for(search, &verdict.findings.items[i]);
			if (cure && !overrides_split(arena, cure, &cures, &error))
				return false;
		}
		if (!cures.count)
			return ok;
		for (size_t i = 0; i < cures.count; i++)
			put_pair(arena, pairs, cures.items[i]);
	}
	return false;
}

static double floor_of(const struct plan *plan)
{
	struct memory memory;

	return memory_floor(plan, &memory) ? memory_total(&memory) : 0;
}

static void keep(struct search *search, const struct candidate *candidate,
		 const struct words *pairs, long gpus, struct fits *fits)
{
	struct fit fit = { .spans_domains = candidate->spans_domains };

	for (size_t i = 0; i < pairs->count; i++)
		words_add(search->arena, &fit.pairs, arena_strdup(search->arena, pairs->items[i]));
	judge(search->arena, search, &fit.pairs, gpus, &fit.verdict);
	fit.floor = floor_of(&fit.verdict.plan);
	fits->items = arena_grow(search->arena, fits->items, fits->count, sizeof(fit));
	fits->items[fits->count++] = fit;
}

static struct words pairs_for(struct arena *arena, const struct search *search,
			      const struct recipe *recipe)
{
	const struct recipe *before = search->unchanged->plan.recipe;
	struct words pairs = words_copy(arena, &search->retarget);

	for (enum key_id id = 0; id < KEY_COUNT; id++)
		if (!text_equal(recipe->values[id].text, before->values[id].text))
			put_pair(arena, &pairs,
				 text_format(arena, "%s=%s", keys[id].name,
					     recipe->values[id].text));
	return pairs;
}

static bool has_room(const struct search *search, const struct plan *from,
		     const struct recipe *recipe)
{
	struct plan plan = plan_resolve(recipe, from->gpu, from->gpus, from->gpus_per_node);

	return search->capacity <= 0 || floor_of(&plan) <= search->capacity;
}

static void try_candidate(struct search *search, const struct plan *from,
			  const struct candidate *candidate, struct fits *fits)
{
	struct arena scratch = { 0 };
	unsigned knobs = 0;
	const struct recipe *recipe = reshape(&scratch, from, &candidate->sizes, &knobs);

	search->steps -= 1 + from->layers / 16;
	if (!recipe) {
		*candidate->dead = !(knobs & (KNOB_EP | KNOB_ETP));
	} else if (has_room(search, from, recipe)) {
		struct words pairs = pairs_for(&scratch, search, recipe);

		if (settle(&scratch, search, &pairs, from->gpus))
			keep(search, candidate, &pairs, from->gpus, fits);
	}
	arena_release(&scratch);
}

/* Some recipes span domains by design, on the GPU that they were tuned for. */
static bool is_published(const struct search *search, const struct candidate *candidate)
{
	const struct plan *own = &search->published->plan;
	const struct sizes *sizes = &candidate->sizes;

	return own->gpu == search->unchanged->plan.gpu && sizes->tp == own->tp &&
	       sizes->cp == own->cp && sizes->pp == own->pp && sizes->ep == own->ep &&
	       sizes->etp == own->etp;
}

static void try_candidates(struct search *search, const struct plan *from,
			   const struct candidates *all, bool spanning, size_t most,
			   struct fits *fits)
{
	for (size_t i = 0; i < all->count && fits->count < most && search->steps > 0; i++) {
		const struct candidate *candidate = &all->items[i];
		bool last_resort = candidate->spans_domains && !is_published(search, candidate);

		if (last_resort == spanning && !*candidate->dead)
			try_candidate(search, from, candidate, fits);
	}
}

/* Appends to `fits` until it holds `most`. */
static void fit_count(struct search *search, long gpus, size_t most, struct fits *fits)
{
	const struct verdict *unchanged = search->unchanged;
	long per_node = number_min(unchanged->size.full_per_node, gpus);
	struct plan from =
		plan_resolve(unchanged->plan.recipe, unchanged->plan.gpu, gpus, per_node);
	struct arena scratch = { 0 };
	size_t before = fits->count;

	if (gpus < search->least_gpus || (per_node && !divides(per_node, gpus)))
		return;
	struct candidates all = grids_for_count(&scratch, &search->choices, &from);
	search->steps -= (long)all.count / 16;
	try_candidates(search, &from, &all, false, most, fits);
	if (fits->count == before ||
	    (fits->count == before + 1 && fits->items[before].spans_domains))
		try_candidates(search, &from, &all, true, most, fits);
	arena_release(&scratch);
}

static void fit_nearby(struct search *search, bool above, struct fits *fits)
{
	const struct verdict *unchanged = search->unchanged;
	struct numbers counts =
		grids_nearby_counts(search->arena, &search->choices, &unchanged->plan,
				    unchanged->size.full_per_node, search->least_gpus, above);
	size_t enough = fits->count + COUNTS_NAMED;

	search->steps = MOST_STEPS;
	for (size_t i = 0; i < counts.count && fits->count < enough && search->steps > 0; i++)
		fit_count(search, counts.items[i], fits->count + 1, fits);
}

static struct fits other_counts(struct search *search)
{
	struct fits fits = { 0 };

	fit_nearby(search, false, &fits);
	for (size_t i = 0; i < fits.count / 2; i++) {
		struct fit nearer = fits.items[i];

		fits.items[i] = fits.items[fits.count - 1 - i];
		fits.items[fits.count - 1 - i] = nearer;
	}
	fit_nearby(search, true, &fits);
	return fits;
}

static struct words retarget(struct arena *arena, const struct job *job, const struct gpu *gpu)
{
	const struct recipe *recipe = job->recipe;
	const char *name = site_partition_names(arena, job->site, job->partitions).items[0];
	const struct partition *partition = site_partition(job->site, name);
	struct words pairs = { 0 };

	if (!gpu && recipe_has(recipe, KEY_GPU))
		gpu = request_gpu(&job->request, partition);
	if (!gpu || recipe_is(recipe, KEY_GPU, gpu->name))
		return pairs;
	long per_node = partition->gpus_per_node ? partition->gpus_per_node : gpu->usual_per_node;
	words_add(arena, &pairs, text_format(arena, "gpu=%s", gpu->name));
	if (recipe_number(recipe, KEY_GPUS_PER_NODE) != per_node)
		words_add(arena, &pairs, text_format(arena, "gpus_per_node=%ld", per_node));
	if (recipe_has(recipe, KEY_SEGMENT) && !gpu->nvl72)
		words_add(arena, &pairs, "segment=none");
	if (!gpu->blackwell && (recipe_is(recipe, KEY_PRECISION, "mxfp8") ||
				recipe_is(recipe, KEY_PRECISION, "nvfp4")))
		words_add(arena, &pairs, "precision=bf16");
	if (gpu->nvl72 && recipe_is(recipe, KEY_DISPATCHER, "deepep"))
		words_add(arena, &pairs, "dispatcher=hybridep");
	return pairs;
}

/* The rules only warn of optimizer state that does not fit, but no such layout is offered. */
static void limit_memory(struct search *search, const struct plan *plan)
{
	search->least_gpus = 1;
	if (!plan->gpu || words_contain(&plan->recipe->skips, "memory-floor"))
		return;
	search->capacity = (double)plan->gpu->memory_gib * GIB;
	double least = memory_parameters(plan) * LEAST_BYTES / search->capacity;
	search->least_gpus += least > LIMIT_GPUS ? LIMIT_GPUS : (long)least;
}

struct fitting fit_find(struct arena *arena, const struct job *job, const struct gpu *gpu,
			size_t most)
{
	static const struct site no_site;
	struct fitting fitting = { 0 };
	struct verdict published;
	struct search search = { .arena = arena,
				 .job = job,
				 .retarget = retarget(arena, job, gpu),
				 .unchanged = &fitting.unchanged,
				 .published = &published,
				 .steps = MOST_STEPS };
	const struct plan *plan = &fitting.unchanged.plan;

	verdict_reach(arena, &(struct job){ .recipe = job->recipe, .site = &no_site }, &published);
	judge(arena, &search, &search.retarget, 0, &fitting.unchanged);
	if (!plan->gpus)
		return fitting;
	limit_memory(&search, plan);
	fitting.least_gpus = search.least_gpus;
	grids_choose_sizes(arena, plan, &search.choices);
	fit_count(&search, plan->gpus, most, &fitting.layouts);
	if (!fitting.layouts.count)
		fitting.other_counts = other_counts(&search);
	return fitting;
}
