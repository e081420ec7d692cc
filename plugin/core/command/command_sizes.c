/*
 * Holding a command's sizes and settings against the plan. What the command leaves out may come
 * from Megatron's defaults, from a recipe of the trainer's own, or from a variable, so it is
 * refused only for what fails under every reading that is open.
 */
#include <string.h>

#include "core/base/number.h"
#include "core/command/command_rules.h"
#include "core/rules/plan_rules.h"

static const enum key_id sizes[] = {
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

/* They leave the layout as it is, but the variables and the policy went by them. */
static const enum key_id settings[] = { KEY_PRECISION, KEY_DISPATCHER, KEY_ROUTING,
					KEY_DETERMINISTIC };

/* What Megatron-LM does without their flags. */
static const char *const default_settings[KEY_COUNT] = { [KEY_PRECISION] = "fp32",
							 [KEY_DISPATCHER] = "allgather",
							 [KEY_ROUTING] = "natural",
							 [KEY_DETERMINISTIC] = "no" };

struct differences {
	struct text theirs;
	struct text ours;
};

static bool states(const struct recipe *recipe, enum key_id id)
{
	return recipe->values[id].state != VALUE_UNSET;
}

bool command_states_a_setting(const struct flags *flags, bool uses_plan)
{
	/* Many programs besides Megatron-LM take --bf16 and --fp16. */
	bool anyones = !uses_plan && (recipe_is(flags->recipe, KEY_PRECISION, "bf16") ||
				      recipe_is(flags->recipe, KEY_PRECISION, "fp16"));

	for (size_t i = 0; i < COUNT_OF(settings); i++)
		if (states(flags->recipe, settings[i]) &&
		    !(settings[i] == KEY_PRECISION && anyones))
			return true;
	return false;
}

/* A key's effective value as text; NULL where the plan does not say. */
static const char *effective(struct arena *arena, const struct plan *plan, enum key_id id)
{
	const struct pp_layout *layout = plan->recipe->pp_layout;
	long derived = id == KEY_VPP ? plan->vpp : plan_size(plan, id);
	long number = first_of(derived, plan_number(plan, id));

	if (recipe_unspecified(plan->recipe, id))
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

/* A command that gives TP and EP itself has taken over the layout, so an absent ETP is a default.
 */
static bool leaves_etp_out(const struct trainer_run *run)
{
	const struct flags *flags = &run->flags;
	bool has_defaults = flags->front_end == FRONT_END_SWIFT ||
			    (front_end_is_megatron(flags->front_end) && !flags->other);

	return has_defaults && !run->open && states(flags->recipe, KEY_TP) &&
	       states(flags->recipe, KEY_EP) && !flags->stated_by[KEY_ETP] &&
	       !flags_given(flags, "--use-checkpoint-args");
}

static bool size_is_default(const struct trainer_run *run, enum key_id id)
{
	const char *const *unreadable = run->flags.unreadable;

	if (id == KEY_ETP && leaves_etp_out(run))
		return true;
	return is_complete(run) && keys[id].section == SECTION_PARALLEL && !unreadable[id] &&
	       !(id == KEY_ETP && unreadable[KEY_TP]) &&
	       !(id == KEY_VPP && (unreadable[KEY_PP] || unreadable[KEY_LAYOUT]));
}

static void compare(struct differences *differences, const struct trainer_run *run, enum key_id id,
		    const char *said, const char *planned)
{
	struct arena *arena = differences->ours.arena;
	/* Other flags may imply a count of virtual stages. */
	bool by_default = !run->flags.stated_by[id] && (id != KEY_VPP || text_equal(said, "1"));

	if (!said || !planned || text_equal(said, planned))
		return;
	text_separate(&differences->theirs, ", ");
	text_separate(&differences->ours, ", ");
	text_add(&differences->theirs, "%s=%s%s", keys[id].name, text_excerpt(arena, said),
		 by_default ? " (by default)" : "");
	text_add(&differences->ours, "%s=%s", keys[id].name, text_excerpt(arena, planned));
}

static void compare_sizes(struct differences *differences, const struct trainer_run *run,
			  const struct plan *plan)
{
	struct arena *arena = differences->ours.arena;
	struct flags flags = run->flags;

	if (flags.front_end == FRONT_END_SWIFT) {
		flags.recipe = recipe_copy(arena, flags.recipe);
		flags_assume_defaults(arena, &flags);
	}
	struct plan own = plan_resolve(flags.recipe, NULL, 0, 0);
	for (size_t i = 0; i < COUNT_OF(sizes); i++)
		if (states(run->flags.recipe, sizes[i]) || size_is_default(run, sizes[i]))
			compare(differences, run, sizes[i], effective(arena, &own, sizes[i]),
				effective(arena, plan, sizes[i]));
}

/* Whether a flag that a variable holds could still turn what the command says into the plan's. */
static bool may_become(const struct flags *flags, enum key_id id, const char *planned)
{
	const struct recipe *own = flags->recipe;

	if (id == KEY_DISPATCHER)
		return recipe_is(own, id, "deepep") && !text_after(planned, "all") &&
		       !arguments_get(&flags->arguments, FLAG_moe_flex_dispatcher_backend);
	if (id == KEY_PRECISION && recipe_is(own, id, "fp8ds"))
		return strstr(planned, "fp8") && !arguments_get(&flags->arguments, FLAG_fp8_recipe);
	return id == KEY_PRECISION && recipe_is(own, id, "bf16") &&
	       (strstr(planned, "fp8") || strstr(planned, "fp4"));
}

/* NULL where the plan does not say. Forced routing and determinism are off unless it does. */
static const char *planned_setting(const struct plan *plan, enum key_id id)
{
	bool off_unless_said = id == KEY_ROUTING || id == KEY_DETERMINISTIC;

	if ((id == KEY_DISPATCHER || id == KEY_ROUTING) && plan_is_dense(plan))
		return NULL;
	if (plan_has(plan, id))
		return recipe_text(plan->recipe, id);
	if (off_unless_said && !recipe_unspecified(plan->recipe, id))
		return default_settings[id];
	return NULL;
}

static void compare_settings(struct differences *differences, const struct trainer_run *run,
			     const struct plan *plan)
{
	for (size_t i = 0; i < COUNT_OF(settings); i++) {
		enum key_id id = settings[i];
		const char *said = recipe_text(run->flags.recipe, id);
		const char *planned = planned_setting(plan, id);

		if (!run->flags.stated_by[id] && is_complete(run))
			said = default_settings[id];
		if (planned && !(run->open && may_become(&run->flags, id, planned)))
			compare(differences, run, id, said, planned);
	}
}

/* Returns whether a size is among the differences. */
static bool warn_of_differences(const struct trainer_run *run, const struct plan *plan,
				struct findings *findings)
{
	struct differences differences = { .theirs.arena = findings->arena,
					   .ours.arena = findings->arena };
	bool is_bridge = run->flags.front_end == FRONT_END_BRIDGE;

	compare_sizes(&differences, run, plan);
	bool resized = differences.theirs.length > 0;
	compare_settings(&differences, run, plan);
	if (differences.theirs.length)
		findings_add(
			findings, RULE_COMMAND_DIFFERS,
			"the command has %s, but the plan was checked and tuned for %s; change "
			"the plan with --moe-set, or use %s",
			differences.theirs.data, differences.ours.data,
			is_bridge ? "$SMOE_BRIDGE_ARGS" : "$SMOE_MEGATRON_ARGS");
	return resized;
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
	struct findings findings = { .arena = arena, .skips = &planned->recipe->skips };

	plan = plan_under(plan, planned->release);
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

	for (size_t i = 0; i < own.count; i++) {
		struct finding *found = &own.items[i];
		if (found->severity != SEVERITY_ERROR ||
		    (hides_a_size(run) && !found->row->survives_hidden_sizes))
			continue;
		found->message =
			text_format(findings->arena, "the command's own layout cannot start: %s",
				    found->message);
		findings_append(findings, *found);
	}
}

/* The run as its trainer will see it, with the plan's flags in place of their variables. */
static struct trainer_run expanded(struct arena *arena, const struct trainer_run *run,
				   const struct plan *plan)
{
	struct trainer_run whole = { .certain = run->certain };

	if (!run->open || !command_expand_plan(arena, &run->words, plan, &whole.words))
		return *run;
	whole.flags = command_read_flags(arena, &whole.words);
	whole.open = command_has_loose_variable(&whole.words);
	return whole;
}

static bool compare_run(const struct trainer_run *written, const struct plan *plan,
			struct findings *findings)
{
	struct trainer_run run = expanded(findings->arena, written, plan);
	struct findings own = findings_like(findings);
	bool resized = warn_of_differences(&run, plan, &own);

	if (resized || is_complete(written))
		judge_run(&run, plan, &own);
	bool departs = resized || findings_refuse(&own);
	if (!run.certain)
		findings_soften(&own);
	findings_take(findings, &own, SEVERITY_NOTE);
	return departs;
}

bool command_compare(const struct invocation *invocation, const struct plan *plan,
		     struct findings *findings)
{
	bool any = false;

	for (size_t i = 0; i < invocation->run_count; i++)
		any |= compare_run(&invocation->runs[i], plan, findings);
	for (size_t i = 0; i < invocation->sizeless_run_count; i++)
		any |= compare_run(&invocation->sizeless_runs[i], plan, findings);
	return any;
}
