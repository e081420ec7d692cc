#include "core/command/differences.h"

#include <string.h>

#include "core/base/number.h"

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

/* These do not change the layout, but the variables and the site's policy depend on them. */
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

static bool states(const struct flags *flags, enum key_id id)
{
	return flags->stated_by[id] && !flags->unreadable[id];
}

bool command_states_a_setting(const struct flags *flags, bool uses_plan)
{
	/* Many programs besides Megatron-LM take --bf16 and --fp16. */
	bool anyones = !uses_plan && (recipe_is(flags->recipe, KEY_PRECISION, "bf16") ||
				      recipe_is(flags->recipe, KEY_PRECISION, "fp16"));

	for (size_t i = 0; i < COUNT_OF(settings); i++)
		if (states(flags, settings[i]) && !(settings[i] == KEY_PRECISION && anyones))
			return true;
	return false;
}

/* A key's effective value as text; NULL where the plan does not say. */
static const char *effective(struct arena *arena, const struct plan *plan, enum key_id id)
{
	const struct pp_layout *layout = plan->recipe->pp_layout;
	long number = first_of(plan_size(plan, id), plan_number(plan, id));

	if (recipe_unspecified(plan->recipe, id))
		return NULL;
	if (id == KEY_VPP)
		number = first_of(plan->vpp, number);
	if (id == KEY_LAYOUT && layout && layout->problem)
		return recipe_text(plan->recipe, id);
	if (id == KEY_LAYOUT && layout)
		return layout->symbols;
	if (number)
		return text_format(arena, "%ld", number);
	if (keys[id].section == SECTION_PARALLEL)
		return "none";
	return NULL;
}

/* Whether what the command leaves out has Megatron-LM's default. */
static bool has_defaults(const struct run *run)
{
	return run->plan.recipe->extent >= EXTENT_LAYOUT && !run->flags.other &&
	       !arguments_get(&run->flags.arguments, FLAG_use_checkpoint_args);
}

/*
 * A command that gives both TP and EP sets the layout itself, so without an ETP it gets its front
 * end's default.
 */
static const char *default_etp(const struct run *run)
{
	const struct flags *flags = &run->flags;

	if (run->loose || !states(flags, KEY_TP) || !states(flags, KEY_EP) ||
	    flags_given(flags, "--use-checkpoint-args"))
		return NULL;
	if (flags->front_end == FRONT_END_SWIFT)
		return "1";
	if (front_end_is_megatron(flags->front_end) && !flags->other)
		return recipe_text(flags->recipe, KEY_TP);
	return NULL;
}

/* NULL if the command does not settle it. */
static const char *size_said(struct arena *arena, const struct run *run, enum key_id id)
{
	const struct flags *flags = &run->flags;

	if (id == KEY_VPP && states(flags, id) && recipe_has(flags->recipe, id))
		return recipe_text(flags->recipe, id);
	if (flags->stated_by[id])
		return effective(arena, &run->plan, id);
	if (id == KEY_VPP && (flags->unreadable[KEY_PP] || flags->unreadable[KEY_LAYOUT]))
		return NULL;
	if (has_defaults(run) && keys[id].section == SECTION_PARALLEL)
		return effective(arena, &run->plan, id);
	if (id == KEY_ETP)
		return default_etp(run);
	return NULL;
}

static void compare(struct differences *differences, const struct run *run, enum key_id id,
		    const char *said, const char *planned)
{
	struct arena *arena = differences->ours.arena;

	if (!said || !planned || text_equal(said, planned))
		return;
	text_separate(&differences->theirs, ", ");
	text_separate(&differences->ours, ", ");
	text_add(&differences->theirs, "%s=%s", keys[id].name, text_excerpt(arena, said));
	text_add(&differences->ours, "%s=%s", keys[id].name, text_excerpt(arena, planned));
	/* Other flags may imply a count of virtual stages. */
	if (!run->resolved && !run->flags.stated_by[id] && (id != KEY_VPP || text_equal(said, "1")))
		text_add(&differences->theirs, " (by default)");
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

/* The command's value for a setting; NULL if the command or the plan does not say. */
static const char *setting_said(const struct run *run, enum key_id id, const char *planned)
{
	if (!planned || (run->loose && may_become(&run->flags, id, planned)))
		return NULL;
	if (run->flags.stated_by[id])
		return recipe_text(run->flags.recipe, id);
	if (has_defaults(run))
		return default_settings[id];
	return NULL;
}

/* Fewer layers or experts make a smaller trial of one model, but these make another. */
static bool is_another_model(const struct run *run, const struct plan *plan)
{
	static const enum key_id widths[] = { KEY_HIDDEN, KEY_HEADS, KEY_MOE_FFN };

	for (size_t i = 0; run->resolved && i < COUNT_OF(widths); i++)
		if (plan_has(plan, widths[i]) && plan_has(&run->plan, widths[i]) &&
		    plan_number(plan, widths[i]) != plan_number(&run->plan, widths[i]))
			return true;
	return run->resolved && plan_has(plan, KEY_EXPERTS) && plan_is_dense(&run->plan);
}

bool differences_report(const struct run *run, const struct plan *plan, struct findings *findings)
{
	struct arena *arena = findings->arena;
	struct differences differences = { .theirs.arena = arena, .ours.arena = arena };
	const char *variable = "$SMOE_MEGATRON_ARGS";

	if (is_another_model(run, plan)) {
		findings_add(findings, RULE_COMMAND_DIFFERS,
			     "%s is another model than the one that %s was checked and tuned for; "
			     "`smoe show` names the --recipe that goes with the plan",
			     run->resolved->name, recipe_label(plan->recipe));
		return true;
	}
	for (size_t i = 0; i < COUNT_OF(sizes); i++)
		compare(&differences, run, sizes[i], size_said(arena, run, sizes[i]),
			effective(arena, plan, sizes[i]));
	bool resized = differences.theirs.length > 0;
	for (size_t i = 0; i < COUNT_OF(settings); i++) {
		const char *planned = planned_setting(plan, settings[i]);

		compare(&differences, run, settings[i], setting_said(run, settings[i], planned),
			planned);
	}
	if (run->flags.front_end == FRONT_END_BRIDGE)
		variable = "$SMOE_BRIDGE_ARGS";
	if (differences.theirs.length)
		findings_add(
			findings, RULE_COMMAND_DIFFERS,
			"the command has %s, but the plan was checked and tuned for %s; change "
			"the plan with --moe-set, or use %s",
			differences.theirs.data, differences.ours.data, variable);
	return resized;
}
