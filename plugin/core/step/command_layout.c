/*
 * Holding a command's literal sizes against the plan. What the command leaves out may come from
 * Megatron's defaults, from a recipe of the trainer's own, or from a variable, so it is refused
 * only for what fails under every reading that is open.
 */
#include "core/step/command.h"

static const enum key_id compared[] = {
	KEY_TP,
	KEY_PP,
	KEY_VPP,
	KEY_CP,
	KEY_EP,
	KEY_ETP,
	KEY_LAYOUT,
	KEY_FIRST_STAGE_LAYERS,
	KEY_LAST_STAGE_LAYERS,
	KEY_MBS,
	KEY_GBS,
	KEY_SEQ,
	KEY_LAYERS,
	KEY_EXPERTS,
};

/* No value of a size that we cannot see would satisfy these. */
#define CERTAIN_RULES "world-dense-grid,world-expert-grid,heads-tp,experts-ep,seq-cp"

static bool states(const struct recipe *recipe, enum key_id id)
{
	return recipe->values[id].state != VALUE_UNSET;
}

/* A key's effective value as text; NULL where the plan does not say. */
static const char *effective(struct arena *arena, const struct plan *plan, enum key_id id)
{
	const struct layout *layout = plan->recipe->layout;
	const long derived[KEY_COUNT] = {
		[KEY_TP] = plan->tp, [KEY_PP] = plan->pp, [KEY_VPP] = plan->vpp,
		[KEY_CP] = plan->cp, [KEY_EP] = plan->ep, [KEY_ETP] = plan->etp
	};
	long number = derived[id] ? derived[id] : plan_number(plan, id);

	if (plan->recipe->values[id].state == VALUE_UNSPECIFIED)
		return NULL;
	if (id == KEY_LAYOUT && layout)
		return layout->problem ? recipe_text(plan->recipe, id) : layout->symbols;
	if (number)
		return text_format(arena, "%ld", number);
	return keys[id].section == SECTION_PARALLEL ? "none" : NULL;
}

/* A whole Megatron-LM command line, in which what is absent has its default. */
static bool is_complete(const struct trainer_run *run)
{
	const struct recipe *own = run->flags.recipe;

	return !run->open && !run->flags.other && states(own, KEY_HIDDEN) && states(own, KEY_MBS) &&
	       (states(own, KEY_LAYERS) || own->hybrid) &&
	       !variables_find(&run->flags.given, "--use-checkpoint-args");
}

static bool differs(const struct trainer_run *run, const struct plan *plan,
		    struct findings *findings)
{
	struct arena *arena = findings->arena;
	struct plan own = plan_resolve(run->flags.recipe, NULL, 0, 0);
	struct text theirs = { .arena = arena };
	struct text ours = { .arena = arena };

	for (size_t i = 0; i < COUNT_OF(compared); i++) {
		enum key_id id = compared[i];
		bool defaulted = is_complete(run) && keys[id].section == SECTION_PARALLEL &&
				 !run->flags.unreadable[id] &&
				 !(id == KEY_ETP && run->flags.unreadable[KEY_TP]) &&
				 !(id == KEY_VPP && (run->flags.unreadable[KEY_PP] ||
						     run->flags.unreadable[KEY_LAYOUT]));
		const char *said =
			states(own.recipe, id) || defaulted ? effective(arena, &own, id) : NULL;
		const char *planned = effective(arena, plan, id);

		if (!said || !planned || text_equal(said, planned))
			continue;
		text_separate(&theirs, ", ");
		text_separate(&ours, ", ");
		text_add(&theirs, "%s=%s", keys[id].name, text_excerpt(arena, said));
		text_add(&ours, "%s=%s", keys[id].name, text_excerpt(arena, planned));
	}
	if (theirs.length)
		findings_add(
			findings, "command-differs",
			"the command has %s, but the plan was checked and tuned for %s; change "
			"the plan with --moe-set, or use $SMOE_MEGATRON_ARGS",
			theirs.data, ours.data);
	return theirs.length > 0;
}

/* The command's keys on top of the plan's, of which only sections up to `last` are kept. */
static struct recipe *overlaid(struct arena *arena, const struct trainer_run *run,
			       const struct recipe *planned, enum section last)
{
	struct recipe *recipe = recipe_copy(arena, planned);

	for (enum key_id id = 0; id < KEY_COUNT; id++)
		if (states(run->flags.recipe, id) || run->flags.unreadable[id] ||
		    keys[id].section > last)
			recipe_put(arena, recipe, id, run->flags.recipe->values[id]);
	return recipe;
}

static struct findings judged(struct arena *arena, const struct recipe *recipe,
			      const struct plan *planned, const struct gpu *gpu)
{
	struct plan plan = plan_resolve(recipe, gpu, planned->gpus, planned->gpus_per_node);
	struct findings findings = findings_for(arena, planned->recipe);

	rules_apply(&plan, &findings);
	return findings;
}

static bool hides_a_size(const struct trainer_run *run)
{
	for (enum key_id id = 0; id < KEY_COUNT; id++)
		if (run->flags.unreadable[id])
			return true;
	return run->open;
}

/* The findings under the reading that decides, which for a hidden size is the mildest. */
static struct findings judge_reading(struct arena *arena, const struct trainer_run *run,
				     const struct plan *plan)
{
	struct recipe *alone = overlaid(arena, run, plan->recipe, SECTION_MODEL);
	struct error error;

	if (hides_a_size(run)) {
		if (!states(alone, KEY_ETP))
			recipe_assign(arena, alone, KEY_ETP, "1", NULL, &error);
		return judged(arena, alone, plan, NULL);
	}
	if (is_complete(run)) {
		struct flags whole = run->flags;

		whole.recipe = recipe_copy(arena, whole.recipe);
		flags_assume_defaults(arena, &whole);
		return judged(arena, whole.recipe, plan, plan->gpu);
	}
	if (!states(alone, KEY_SP))
		recipe_assign(arena, alone, KEY_SP, "auto", NULL, &error);
	struct findings with_defaults = judged(arena, alone, plan, NULL);
	if (!run->flags.other && !findings_refuse(&with_defaults))
		return with_defaults;
	return judged(arena, overlaid(arena, run, plan->recipe, SECTION_COUNT), plan, plan->gpu);
}

static void judge_run(const struct trainer_run *run, const struct plan *plan,
		      struct findings *findings)
{
	struct findings own = judge_reading(findings->arena, run, plan);

	for (size_t i = 0; i < own.count; i++)
		if (own.items[i].severity == SEVERITY_ERROR &&
		    (!hides_a_size(run) || comma_list_has(CERTAIN_RULES, own.items[i].rule)))
			findings_add(findings, own.items[i].rule,
				     "the command's own layout cannot start: %s",
				     own.items[i].message);
}

bool command_compare(const struct invocation *invocation, const struct plan *plan,
		     struct findings *findings)
{
	bool any = false;

	for (size_t i = 0; i < invocation->run_count; i++) {
		const struct trainer_run *run = &invocation->runs[i];
		struct findings own = findings_for(findings->arena, plan->recipe);
		bool different = differs(run, plan, &own);

		if (different || is_complete(run))
			judge_run(run, plan, &own);
		findings_take(findings, &own, SEVERITY_NOTE);
		any |= different || findings_refuse(&own);
	}
	return any;
}
