/* speed-bubble: a large bubble, with an interleaving and a global batch that would shrink it. */
#include "core/job/search.h"
#include "core/run/certainty.h"
#include "launcher/fit/setting.h"
#include "launcher/speed/bubble.h"
#include "launcher/speed/notes.h"

/* The largest of a published recipe is 16%. */
#define LARGE_SHARE 0.20
#define MAX_STEPS 2000

static bool is_certain(struct arena *arena, const struct run *run)
{
	static const enum key_id reads[] = { KEY_GPUS,	 KEY_TP,  KEY_CP,
					     KEY_PP,	 KEY_MBS, KEY_GBS,
					     KEY_LAYOUT, KEY_VPP, KEY_LAYERS_PER_VIRTUAL_STAGE };

	for (size_t i = 0; i < COUNT_OF(reads); i++)
		if (run_key_doubt(arena, run, reads[i], true))
			return false;
	return true;
}

static const char *in_words(struct arena *arena, const struct subject *subject,
			    const struct words *pairs, const struct plan *after)
{
	return text_format(arena, "%s makes it %.0f%%", subject_spell(arena, subject, pairs, after),
			   100 * bubble_share(after));
}

/* The search splits the layers anew if they do not divide. NULL if nothing passes. */
static const char *try_vpp(struct arena *arena, const struct subject *subject, long vpp,
			   struct plan *after)
{
	struct search search = { .job = &subject->job,
				 .verdict = &subject->verdict,
				 .knobs = KNOB_LAYOUT,
				 .steps = MAX_STEPS };
	struct recipe start = *subject->job.recipe;
	struct error error;

	recipe_put_number(arena, &start, KEY_VPP, vpp);
	if (recipe_has(&start, KEY_LAYERS_PER_VIRTUAL_STAGE))
		recipe_assign(arena, &start, KEY_LAYERS_PER_VIRTUAL_STAGE, "none", NULL, &error);
	for (size_t edits = 0; edits <= 1; edits++) {
		struct candidates all =
			search_explore(arena, &search, &start, subject->verdict.plan.gpus, edits);

		for (size_t i = 0; i < all.count; i++)
			if (subject_accepts(arena, subject, &all.items[i].pairs, after) &&
			    after->vpp == vpp)
				return in_words(arena, subject, &all.items[i].pairs, after);
	}
	return NULL;
}

/* The least that is enough, or else the most that passes. */
static const char *interleaving(struct arena *arena, const struct subject *subject)
{
	const struct plan *plan = &subject->verdict.plan;
	const char *best = NULL;

	if (subject->may_resume)
		return NULL;
	for (long vpp = plan->vpp + 1; vpp <= setting_max_vpp(plan); vpp++) {
		struct plan after;
		const char *found = try_vpp(arena, subject, vpp, &after);

		if (found && bubble_share(&after) < LARGE_SHARE)
			return found;
		best = text_or_else(found, best);
	}
	return best;
}

/* The batch, doubled until that is enough. NULL if it does not pass. */
static const char *larger_batch(struct arena *arena, const struct subject *subject)
{
	struct plan after = subject->verdict.plan;
	struct words pairs = { 0 };

	while (bubble_share(&after) >= LARGE_SHARE)
		after.microbatches *= 2;
	words_add(arena, &pairs,
		  text_format(arena, "gbs=%ld",
			      after.microbatches * after.dp * plan_number(&after, KEY_MBS)));
	if (!subject_accepts(arena, subject, &pairs, &after))
		return NULL;
	return text_format(arena, "%s, but a larger batch changes the training",
			   in_words(arena, subject, &pairs, &after));
}

void note_bubble(const struct subject *subject, struct findings *findings)
{
	const struct plan *plan = &subject->verdict.plan;
	struct arena *arena = findings->arena;
	struct words ways = { 0 };

	if (bubble_share(plan) < LARGE_SHARE || !is_certain(arena, &subject->run))
		return;
	const char *found[] = { interleaving(arena, subject), larger_batch(arena, subject) };

	for (size_t i = 0; i < COUNT_OF(found); i++)
		if (found[i])
			words_add(arena, &ways, found[i]);
	if (ways.count)
		findings_add(findings, RULE_SPEED_BUBBLE,
			     "the pipeline's bubble is %.0f%% of a step, with PP %ld and %ld "
			     "micro-batch%s; %s",
			     100 * bubble_share(plan), plan->pp, plan->microbatches,
			     plan->microbatches == 1 ? "" : "es",
			     words_join(arena, &ways, "; or "));
}
