#include "core/job/memory_cures.h"

#include "core/job/resume.h"
#include "core/job/search.h"
#include "core/memory/recompute.h"

#define MAX_STEPS 20000
#define MAX_RUNGS 6 /* values tried of one kind */

enum cure_kind {
	CURE_MBS,
	CURE_RECOMPUTE,
	CURE_EP,
	CURE_PP,
	CURE_GPUS,
	CURE_CP,
	CURE_KINDS
};

struct curer {
	struct arena *arena;
	struct search search;
	struct recipe base; /* the job's, with what every cure includes */
	struct fixes fixes;
	double first_peak;
};

/* Rejects a plan that leaves too little memory before the slow verdict. No knob mends that. */
static const struct rule *objects(const struct search *search, const struct plan *plan)
{
	struct arena scratch = { 0 };
	struct peak peak = peak_estimate(&scratch, plan);
	bool fits = peak_leaves_room(&peak);

	(void)search;
	arena_release(&scratch);
	return fits ? NULL : &rules[RULE_MEMORY_PEAK];
}

static bool draws_a_new_doubt(const struct findings *before, const struct findings *after)
{
	for (size_t i = 0; i < after->count; i++) {
		bool anew = after->items[i].row->likely_fatal;

		for (size_t j = 0; j < before->count; j++)
			anew &= before->items[j].row != after->items[i].row;
		if (anew)
			return true;
	}
	return memory_is_short(after);
}

/* Keeps the change, with whatever else it needs in order to pass, if that is a cure. */
static bool try_cure(struct curer *curer, enum key_id id, const char *value, long gpus)
{
	struct search *search = &curer->search;
	struct arena scratch = { 0 };
	struct recipe start = curer->base;
	struct candidate found = { 0 };
	struct verdict verdict;
	struct error error;
	bool cures =
		(id == KEY_COUNT || recipe_assign(&scratch, &start, id, value, NULL, &error)) &&
		search->steps > 0 &&
		search_nearest(&scratch, search, &start, gpus, &found, &verdict) &&
		!draws_a_new_doubt(&search->verdict->findings, &verdict.findings);

	if (cures) {
		struct fix fix = { gpus, verdict.size,
				   .pairs = words_duplicate(curer->arena, &found.pairs) };

		if (!curer->fixes.count)
			curer->first_peak = verdict.peak.total;
		curer->fixes.items[curer->fixes.count++] = fix;
	}
	arena_release(&scratch);
	return cures;
}

static bool try_size(struct curer *curer, enum key_id id, long size)
{
	return try_cure(curer, id, text_format(curer->arena, "%ld", size),
			curer->search.verdict->plan.gpus);
}

/* The divisors of `whole` above `now`, nearest first. */
static void try_larger(struct curer *curer, enum key_id id, long now, long whole)
{
	struct numbers sizes = number_divisors(curer->arena, number_max(whole, 1));
	int rungs = 0;

	for (size_t i = 0; i < sizes.count && rungs < MAX_RUNGS; i++) {
		if (sizes.items[i] <= now)
			continue;
		rungs++;
		if (try_size(curer, id, sizes.items[i]))
			return;
	}
}

static void try_smaller_batches(struct curer *curer, const struct plan *plan)
{
	long now = recipe_number(&curer->base, KEY_MBS);
	long share = exact_quotient(plan_number(plan, KEY_GBS), plan->dp);
	struct numbers sizes = number_divisors(curer->arena, first_of(share, now));

	for (size_t i = sizes.count; i-- > 0;)
		if (sizes.items[i] < now && try_size(curer, KEY_MBS, sizes.items[i]))
			return;
}

static void try_recomputing(struct curer *curer, const struct plan *plan)
{
	for (enum recompute_level level = RECOMPUTE_CHEAP; level < RECOMPUTE_LEVELS; level++) {
		const char *value = recompute_raised(curer->arena, plan, level);

		if (value && try_cure(curer, KEY_RECOMPUTE, value, plan->gpus))
			return;
	}
}

static void try_more_gpus(struct curer *curer, const struct plan *plan)
{
	for (long times = 2; times <= 8 && plan->gpus * times <= LIMIT_GPUS; times *= 2)
		if (try_cure(curer, KEY_COUNT, NULL, plan->gpus * times))
			return;
}

static void try_kind(struct curer *curer, enum cure_kind kind, bool keeps_layout)
{
	const struct plan *plan = &curer->search.verdict->plan;

	if (kind == CURE_MBS)
		try_smaller_batches(curer, plan);
	else if (kind == CURE_RECOMPUTE)
		try_recomputing(curer, plan);
	else if (kind == CURE_EP && !keeps_layout && plan_has(plan, KEY_EXPERTS))
		try_larger(curer, KEY_EP, plan->ep,
			   number_gcd(plan_number(plan, KEY_EXPERTS), plan->ep * plan->edp));
	else if (kind == CURE_PP && !keeps_layout)
		try_larger(curer, KEY_PP, plan->pp, plan->pp * number_gcd(plan->dp, plan->edp));
	else if (kind == CURE_GPUS)
		try_more_gpus(curer, plan);
	else if (kind == CURE_CP)
		try_larger(curer, KEY_CP, plan->cp, plan->cp * plan->dp);
}

static void try_kinds(struct curer *curer, enum cure_kind first, bool keeps_layout)
{
	for (enum cure_kind kind = first; kind < CURE_KINDS && curer->fixes.count < MAX_CURES;
	     kind++)
		try_kind(curer, kind, keeps_layout);
}

static const char *in_words(const struct curer *curer)
{
	const struct fix *fix = curer->fixes.items;
	struct words changes = words_copy(curer->arena, &fix->pairs);

	if (!curer->fixes.count)
		return "no small change is enough, so see `smoe fit`";
	if (fix->gpus != curer->search.verdict->plan.gpus)
		words_add(curer->arena, &changes, text_format(curer->arena, "%ld GPUs", fix->gpus));
	return text_format(curer->arena, "with %s it takes about %.0f",
			   words_join(curer->arena, &changes, " and "), curer->first_peak / GIB);
}

bool memory_is_short(const struct findings *findings)
{
	for (size_t i = 0; i < findings->count; i++)
		if (finding_is_memory_floor(&findings->items[i]) ||
		    finding_is_memory_peak(&findings->items[i]))
			return true;
	return false;
}

bool memory_is_hopeless(const struct verdict *verdict)
{
	const struct peak *peak = &verdict->peak;

	if (findings_include(&verdict->findings, rules[RULE_MEMORY_FLOOR].name, SEVERITY_WARNING))
		return true;
	return peak->capacity > 0 && peak->total > HOPELESS_SHARE * peak->capacity;
}

bool memory_cures_apply(const struct findings *findings)
{
	bool has_peak = false;

	for (size_t i = 0; i < findings->count; i++) {
		if (finding_is_memory_peak(&findings->items[i]))
			has_peak = true;
		else if (findings->items[i].severity == SEVERITY_ERROR)
			return false;
	}
	return has_peak;
}

struct fixes memory_cures_find(struct arena *arena, const struct job *job, struct verdict *verdict)
{
	struct findings *findings = &verdict->findings;
	const struct finding *peak = findings->items;
	struct curer curer = { .arena = arena,
			       .search = { .job = job,
					   .verdict = verdict,
					   .knobs = KNOB_OPTION | KNOBS_SPLIT,
					   .steps = MAX_STEPS,
					   .objects = objects },
			       .base = *job->recipe };
	struct error error;

	if (!memory_cures_apply(findings))
		return curer.fixes;
	while (!finding_is_memory_peak(peak))
		peak++;
	bool resumes = resume_ties_layout(arena, job);
	const char *everything = recompute_raised(arena, &verdict->plan, RECOMPUTE_ALL);

	try_kinds(&curer, CURE_MBS, resumes);
	if (!curer.fixes.count && recipe_number(&curer.base, KEY_MBS) > 1) {
		recipe_put_number(arena, &curer.base, KEY_MBS, 1);
		try_kinds(&curer, CURE_RECOMPUTE, resumes);
	}
	if (!curer.fixes.count && everything &&
	    recipe_assign(arena, &curer.base, KEY_RECOMPUTE, everything, NULL, &error))
		try_kinds(&curer, CURE_EP, resumes);
	findings_advise(findings, peak, in_words(&curer));
	return curer.fixes;
}
