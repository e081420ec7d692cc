/*
 * The distributed optimizer's default format saves each rank's buffers as they are. They load only
 * into buffers of the same sizes, and then whether or not those hold the same weights.
 */
#include "core/base/number.h"
#include "launcher/files/loading.h"

#define TIES_OF_EXPERTS (TIE_BIT(TIE_EP) | TIE_BIT(TIE_ETP))
#define TIES_APART (TIE_BIT(TIE_EXPERTS_APART_UNTIL_018) | TIE_BIT(TIE_EXPERTS_APART_SINCE_019))

static const struct {
	const char *name; /* NULL if it is no size */
	enum key_id key;  /* that it rests on most */
} about[TIE_COUNT] = {
	[TIE_TP] = { "TP", KEY_TP },
	[TIE_PP] = { "PP", KEY_PP },
	[TIE_EP] = { "EP", KEY_EP },
	[TIE_ETP] = { "ETP", KEY_ETP },
	[TIE_VPP] = { "VPP", KEY_VPP },
	[TIE_SPLIT] = { NULL, KEY_LAYOUT },
	[TIE_DP] = { "DP", KEY_GPUS },
	[TIE_EXPERTS_APART_UNTIL_018] = { NULL, KEY_EP },
	[TIE_EXPERTS_APART_SINCE_019] = { NULL, KEY_EP },
	[TIE_GBS] = { NULL, KEY_GBS },
};

bool optimizer_is_fixed(const struct loading *loading)
{
	return text_equal(loading->checkpoint->saved.sharding, "dp_reshardable") &&
	       loading->checkpoint->format == FORMAT_TORCH_DIST;
}

static void tie_to_saved(struct ties *ties, const struct loading *loading, enum tie first,
			 enum tie last)
{
	for (enum tie tie = first; tie <= last; tie++)
		ties->values[tie] = tie_value(&loading->plan, tie);
}

static enum tie tie_apart(bool is_since_019)
{
	return is_since_019 ? TIE_EXPERTS_APART_SINCE_019 : TIE_EXPERTS_APART_UNTIL_018;
}

static struct ties optimizer_ties(const struct run *run, const struct loading *loading)
{
	bool saved_since = loading->checkpoint->saved.is_since_019;
	bool loads_since = run->plan.release ? run->plan.release & SINCE(19) : saved_since;
	struct ties ties = { 0 };

	if (loading->checkpoint->format != FORMAT_TORCH_DIST ||
	    arguments_get(&loading->arguments, FLAG_no_save_optim))
		return ties;
	if (optimizer_is_fixed(loading))
		tie_to_saved(&ties, loading, TIE_TP, TIE_SPLIT);
	/* Another number of layers is the model's fault. */
	if (loading->plan.layers != run->plan.layers)
		ties.values[TIE_SPLIT] = ties.values[TIE_VPP] = 0;
	if (plan_has(&loading->plan, KEY_EXPERTS))
		ties.values[tie_apart(loads_since)] =
			tie_value(&loading->plan, tie_apart(saved_since));
	else
		ties.values[TIE_EP] = ties.values[TIE_ETP] = 0;
	return ties;
}

static bool loads_random_state(struct reading *reading, const struct loading *loading)
{
	const struct plan *plan = &reading->run->plan;

	return loading->resumes && !reading->run->resolved &&
	       loading->checkpoint->format == FORMAT_TORCH_DIST && plan->tp == loading->plan.tp &&
	       plan->pp == loading->plan.pp && !reading_flag(reading, FLAG_no_load_rng) &&
	       !arguments_get(&loading->arguments, FLAG_no_save_rng);
}

/* "TP 2 and EP 4", of the sizes among those ties. */
static const char *sizes_text(struct arena *arena, const struct plan *plan, unsigned ties)
{
	struct text text = { .arena = arena };

	for (enum tie tie = 0; tie < TIE_COUNT; tie++) {
		if (!(ties & TIE_BIT(tie)) || !about[tie].name)
			continue;
		text_separate(&text, ", ");
		text_add(&text, "%s %ld", about[tie].name, tie_value(plan, tie));
	}
	return text.data;
}

static void refuse_optimizer(const struct reading *reading, const struct loading *loading,
			     unsigned broken)
{
	struct arena *arena = reading->arena;
	const struct plan *plan = &reading->run->plan;
	unsigned shown = broken;
	const char *result = "its optimizer's state cannot be loaded";
	const char *cure = "";

	/* The sizes are the saved ones, and the two releases make different things of them. */
	if (broken & TIES_APART && plan->ep == loading->plan.ep && plan->tp == loading->plan.tp &&
	    plan->etp == loading->plan.etp) {
		reading_refuse(
			reading, RULE_RESUME_TIES,
			"with EP 1 and an ETP other than TP, the experts have an optimizer of "
			"their own only from Megatron-LM 0.19 on, so this release cannot load "
			"that of %s; use the release that saved it (%s also works, but "
			"restarts the optimizer and the schedule)",
			loading->name, reading_name(reading, FLAG_no_load_optim));
		return;
	}
	if (broken & TIES_APART && plan->ep != loading->plan.ep)
		shown |= TIE_BIT(TIE_EP);
	else if (broken & TIES_APART)
		shown |= TIE_BIT(TIE_TP) | TIES_OF_EXPERTS;
	if (broken == TIES_OF_EXPERTS &&
	    plan_expert_group(plan) == plan_expert_group(&loading->plan))
		result = "its optimizer's state would load into the wrong experts and silently "
			 "corrupt them";
	/* Not even the other format lets the experts gain or lose an optimizer of their own. */
	if (!(broken & TIES_APART))
		cure = text_format(arena, ", or first save one step with those and %s",
				   reading_name(reading, FLAG_dist_ckpt_optim_fully_reshardable));
	reading_refuse(reading, RULE_RESUME_TIES,
		       "%s was saved with %s, and with %s %s; keep the saved sizes%s (%s also "
		       "works, but restarts the optimizer and the schedule)",
		       loading->name,
		       text_or_else(sizes_text(arena, &loading->plan, shown),
				    "other layers on its pipeline stages"),
		       text_or_else(sizes_text(arena, plan, shown), "this split"), result, cure,
		       reading_name(reading, FLAG_no_load_optim));
}

/* With EP above 1, release 0.16 has a random state for each replica, and the others have one. */
static void judge_random_state(struct reading reading, const struct loading *loading,
			       struct ties *ties)
{
	const struct plan *plan = &reading.run->plan;
	bool is_016 = plan->release == RELEASE(16);
	long saved = 0;
	long own = 0;

	if ((!is_016 && (!plan->release || plan->release & RELEASE(16))) ||
	    !loads_random_state(&reading, loading))
		return;
	if (checkpoint_has_replica_states(reading.arena, loading->checkpoint))
		saved = first_of(tie_value(&loading->plan, TIE_DP), -1);
	if (is_016) {
		ties->values[TIE_DP] = number_max(saved, 0);
		reading_key(&reading, KEY_GPUS);
		if (reading_key(&reading, KEY_EP) > 1)
			own = first_of(tie_value(plan, TIE_DP), saved);
	}
	if (saved == own || (saved < 0 && own))
		return;
	reading_refuse(&reading, RULE_RESUME_TIES,
		       "%s was saved%s with EP %ld and DP %ld, and Megatron-LM %s cannot load its "
		       "random state with EP %ld and DP %ld; add --no-load-rng",
		       loading->name, saved && !is_016 ? " by release 0.16" : "", loading->plan.ep,
		       loading->plan.dp, releases_text(reading.arena, plan->release), plan->ep,
		       plan->dp);
}

/* The schedule counts samples, so a fix may not change the batch of a run of so many steps. */
static long tied_batch(struct reading reading, const struct loading *loading)
{
	if (!loading->loads_optimizer || !reading_flag(&reading, FLAG_train_iters) ||
	    reading_flag(&reading, FLAG_override_opt_param_scheduler) ||
	    reading_flag(&reading, FLAG_use_checkpoint_opt_param_scheduler) ||
	    reading_number(&reading, FLAG_train_iters) != loading_number(loading, "train_iters"))
		return 0;
	return tie_value(&loading->plan, TIE_GBS);
}

void judge_layout_ties(struct reading reading, const struct loading *loading)
{
	const struct run *run = reading.run;
	struct ties *ties = arena_alloc(reading.arena, 1, sizeof(*ties));
	bool is_per_rank = loading->checkpoint->format == FORMAT_TORCH;

	if (reading_flag(&reading, FLAG_use_mp_args_from_checkpoint_args))
		return;
	reading.inspection->ties = ties;
	if (is_per_rank)
		tie_to_saved(ties, loading, TIE_TP, TIE_EP);
	else if (loading->loads_optimizer)
		*ties = optimizer_ties(run, loading);
	unsigned broken = ties_broken(ties, &run->plan);

	for (enum tie tie = 0; tie < TIE_COUNT; tie++)
		if (broken & TIE_BIT(tie))
			reading_key(&reading, about[tie].key);
	if (broken && is_per_rank)
		reading_refuse(
			&reading, RULE_RESUME_TIES,
			"%s has a file for each rank of %s, so it cannot be loaded with %s; keep "
			"those sizes, or first save it with them and --ckpt-format torch_dist",
			loading->name, sizes_text(reading.arena, &loading->plan, broken),
			sizes_text(reading.arena, &run->plan, broken));
	else if (broken)
		refuse_optimizer(&reading, loading, broken);
	else
		judge_random_state(reading, loading, ties);
	ties->values[TIE_GBS] = tied_batch(reading, loading);
}

bool layout_fits_optimizer(const struct run *run, const struct loading *loading)
{
	struct ties ties = optimizer_ties(run, loading);

	return !ties_broken(&ties, &run->plan);
}
