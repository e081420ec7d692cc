#include "core/job/advice.h"

#include "core/job/resume.h"
#include "core/job/siblings.h"
#include "core/job/memory_cures.h"

enum suitability {
	UNSUITABLE,
	NEEDS_A_FIX,
	PASSES
};

/* At the recipe's own size, on the nodes that the job asked for. */
static enum suitability suitability_of(const struct job *refused, const struct recipe *recipe)
{
	struct arena scratch = { 0 };
	struct job job = { .recipe = recipe,
			   .site = refused->site,
			   .partitions = refused->partitions,
			   .identity = refused->identity,
			   .request = { .gpu_type = refused->request.gpu_type,
					.constraint = refused->request.constraint,
					.prefer = refused->request.prefer,
					.other_cluster = refused->request.other_cluster } };
	struct verdict verdict;
	enum suitability suitability = NEEDS_A_FIX;

	if (verdict_reach(&scratch, &job, &verdict))
		suitability = PASSES;
	for (size_t i = 0; i < verdict.findings.count; i++)
		if (finding_is(&verdict.findings.items[i], RULE_GPU_TYPE) ||
		    finding_is(&verdict.findings.items[i], RULE_POLICY_RECIPE))
			suitability = UNSUITABLE;
	arena_release(&scratch);
	return suitability;
}

static const struct recipe *sibling_for_gpu(struct arena *arena, const struct job *job)
{
	struct siblings siblings = siblings_find(arena, job->catalog, job->recipe);
	enum suitability best = UNSUITABLE;
	const struct recipe *chosen = NULL;

	for (size_t i = 0; i < siblings.count && best != PASSES; i++) {
		const struct recipe *recipe = siblings.items[i].recipe;

		if (!recipe_has(recipe, KEY_GPU))
			continue;
		enum suitability suitability = suitability_of(job, recipe);
		if (suitability > best) {
			best = suitability;
			chosen = recipe;
		}
	}
	return chosen;
}

static void name_sibling(struct arena *arena, const struct job *job, struct findings *findings)
{
	const struct recipe *sibling = NULL;

	for (size_t i = 0; job->catalog && i < findings->count; i++) {
		const struct finding *finding = &findings->items[i];

		if (!finding_is(finding, RULE_GPU_TYPE) || finding->severity != SEVERITY_ERROR ||
		    !finding->advice)
			continue;
		if (!sibling)
			sibling = sibling_for_gpu(arena, job);
		/* A recipe is its own sibling where an override changed its GPU. */
		if (!sibling || text_equal(sibling->name, job->recipe->name))
			return;
		findings_advise(findings, finding,
				text_format(arena, "or use the recipe %s, which is tuned for %s",
					    sibling->name, recipe_text(sibling, KEY_GPU)));
	}
}

/* Whether the user may be about to change the layout, by a fix of ours or by one of their own. */
static bool invites_another_layout(const struct findings *findings)
{
	for (size_t i = 0; i < findings->count; i++)
		if (findings->items[i].severity == SEVERITY_ERROR &&
		    findings->items[i].row->knobs & ~(unsigned)KNOBS_RESUMABLE)
			return true;
	return false;
}

struct fixes advice_give(struct arena *arena, const struct job *job, struct verdict *verdict)
{
	struct fixes fixes;

	if (findings_refuse(&verdict->findings) || ties_object(job->ties, &verdict->plan))
		fixes = fixes_find(arena, job, verdict);
	else
		fixes = memory_cures_find(arena, job, verdict);
	name_sibling(arena, job, &verdict->findings);
	if (invites_another_layout(&verdict->findings) && resume_ties_layout(arena, job))
		findings_add(
			&verdict->findings, RULE_RESUME_LAYOUT,
			"the job resumes (--load), and Megatron's default optimizer checkpoint "
			"cannot be loaded across a change of TP or PP, nor is it made for one of "
			"EP or the stages, so the fixes keep those where they can; to change them, "
			"first save a checkpoint with --dist-ckpt-optim-fully-reshardable, or drop "
			"the optimizer's state with --no-load-optim");
	return fixes;
}
