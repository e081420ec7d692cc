/* Megatron-LM's saved schedule of learning rate and weight decay, beside the job's. */
#include "launcher/files/loading.h"

/* One value of the saved schedule, which a resumed job must repeat. */
struct term {
	const char *key;
	const char *title;
	const char *own; /* the job's; NULL if it is not known */
};

static const char *real_text(struct arena *arena, double number)
{
	return text_format(arena, "%.15g", number);
}

/* A run's length is in steps or in samples, and so are the flags of its schedule. */
static double samples_in(struct reading *reading, enum flag_id steps, enum flag_id samples,
			 double fallback)
{
	bool by_steps = reading_flag(reading, FLAG_train_iters) != NULL;

	if (!reading_text(reading, by_steps ? steps : samples))
		return fallback;
	if (by_steps)
		return (double)reading_number(reading, steps) *
		       (double)reading_key(reading, KEY_GBS);
	return (double)reading_number(reading, samples);
}

static const char *weight_decay(struct reading *reading, enum flag_id id)
{
	if (text_equal(reading_text(reading, FLAG_weight_decay_incr_style), "constant"))
		return reading_text(reading, FLAG_weight_decay);
	return reading_text(reading, id);
}

/* The first value that differs, as both have it; else NULL. */
static const char *schedule_difference(struct reading *reading, const struct loading *loading)
{
	struct arena *arena = reading->arena;
	double length = (double)reading_samples(reading);
	double decay = samples_in(reading, FLAG_lr_decay_iters, FLAG_lr_decay_samples, length);
	double warm_up = samples_in(reading, FLAG_lr_warmup_iters, FLAG_lr_warmup_samples, 0);

	if (length <= 0)
		return NULL;
	if (reading_flag(reading, FLAG_lr_warmup_fraction))
		warm_up = reading_real(reading, FLAG_lr_warmup_fraction) * decay;
	const struct term terms[] = {
		{ "wd_incr_steps", "a length, in samples, of", real_text(arena, length) },
		{ "lr_decay_steps", "a decay, in samples, of", real_text(arena, decay) },
		{ "lr_warmup_steps", "a warm-up, in samples, of", real_text(arena, warm_up) },
		{ "lr_decay_style", "--lr-decay-style",
		  reading_text(reading, FLAG_lr_decay_style) },
		{ "wd_incr_style", "--weight-decay-incr-style",
		  reading_text(reading, FLAG_weight_decay_incr_style) },
		{ "start_wd", "a weight decay of", weight_decay(reading, FLAG_start_weight_decay) },
		{ "end_wd", "a last weight decay of",
		  weight_decay(reading, FLAG_end_weight_decay) },
	};

	for (size_t i = 0; i < COUNT_OF(terms); i++) {
		const char *saved = pickle_print(
			arena, pickle_get(loading->checkpoint->saved.schedule, terms[i].key));

		if (saved && terms[i].own && !values_equal(saved, terms[i].own))
			return text_format(arena, "%s %s, and the job has %s", terms[i].title,
					   saved, text_excerpt(arena, terms[i].own));
	}
	return NULL;
}

/*
 * Each group of parameters keeps its own rates. Since 0.19 they are also how it is found, and
 * before that they silently beat the schedule's.
 */
static bool judge_rate(struct reading reading, const struct loading *loading, enum flag_id id,
		       const char *key)
{
	const char *saved =
		pickle_print(reading.arena, pickle_get(loading->checkpoint->saved.schedule, key));
	const char *own = reading_text(&reading, id);
	unsigned releases = reading.run->plan.release;

	if (!saved || !own || values_equal(saved, own))
		return true;
	bool keeps = reading_flag(&reading, FLAG_use_checkpoint_opt_param_scheduler) != NULL;
	bool overrides = reading_flag(&reading, FLAG_override_opt_param_scheduler) != NULL;
	const char *message = text_format(
		reading.arena,
		"%s was saved with %s %s, and no flag about the schedule makes its optimizer take "
		"%s; keep the saved rate (--no-load-optim takes a new one, but restarts the "
		"optimizer and the schedule)",
		loading->name, flag_table[id].name, saved, text_excerpt(reading.arena, own));

	if (!releases && !loading->checkpoint->saved.is_since_019)
		releases = UNTIL(18);
	if (releases & UNTIL(18) && keeps)
		return true;
	if (releases & UNTIL(18) && overrides)
		reading_warn(&reading, RULE_RESUME_SCHEDULE, "%s", message);
	else
		reading_refuse(&reading, RULE_RESUME_SCHEDULE, "%s", message);
	return false;
}

void judge_schedule(struct reading reading, const struct loading *loading)
{
	if (!loading->loads_optimizer || reading.run->resolved ||
	    !loading->checkpoint->saved.schedule ||
	    !judge_rate(reading, loading, FLAG_lr, "max_lr") ||
	    !judge_rate(reading, loading, FLAG_min_lr, "min_lr"))
		return;
	if (reading_flag(&reading, FLAG_override_opt_param_scheduler) ||
	    reading_flag(&reading, FLAG_use_checkpoint_opt_param_scheduler))
		return;
	const char *difference = schedule_difference(&reading, loading);

	if (difference)
		reading_refuse(&reading, RULE_RESUME_SCHEDULE,
			       "the schedule of %s has %s; add --override-opt-param-scheduler to "
			       "go on with the job's, or --use-checkpoint-opt-param-scheduler with "
			       "the saved one",
			       loading->name, difference);
}
