#include "core/job/ties.h"

#include <limits.h>

#include "core/base/number.h"
#include "core/plan/stages.h"

static const struct rule demands[TIE_COUNT] = {
	[TIE_TP] = { .knobs = KNOB_TP },
	[TIE_PP] = { .knobs = KNOB_PP },
	[TIE_EP] = { .knobs = KNOB_EP },
	[TIE_ETP] = { .knobs = KNOB_ETP },
	[TIE_VPP] = { .knobs = KNOB_VPP | KNOB_LAYOUT },
	[TIE_SPLIT] = { .knobs = KNOBS_SPLIT },
	[TIE_DP] = { .knobs = KNOBS_DENSE_GRID },
	[TIE_EXPERTS_APART_UNTIL_018] = { .knobs = KNOB_EP },
	[TIE_EXPERTS_APART_SINCE_019] = { .knobs = KNOB_EP | KNOB_ETP },
	[TIE_GBS] = { .knobs = KNOB_GBS },
};

static bool knows_stages(const struct plan *plan)
{
	for (enum key_id id = KEY_LAYOUT; id <= KEY_LAYERS_PER_VIRTUAL_STAGE; id++)
		if (recipe_key_is_unknown(plan->recipe, id))
			return false;
	return plan_known_size(plan, KEY_PP) && !recipe_key_is_unknown(plan->recipe, KEY_VPP);
}

static long split_hash(const struct plan *plan)
{
	struct arena scratch = { 0 };
	const struct stage *stages = stages_split(&scratch, plan);
	struct text layers = { .arena = &scratch };
	long hash = 0;

	for (long i = 0; stages && i < plan->pp * plan->vpp; i++)
		text_add(&layers, "%ld,", stages[i].layers);
	if (stages)
		hash = 1 + (long)(text_hash(layers.data, layers.length) >> 32);
	arena_release(&scratch);
	return hash;
}

long tie_value(const struct plan *plan, enum tie tie)
{
	static const enum key_id sizes[] = {
		[TIE_TP] = KEY_TP, [TIE_PP] = KEY_PP, [TIE_EP] = KEY_EP, [TIE_ETP] = KEY_ETP
	};
	long ep = plan_known_size(plan, KEY_EP);
	bool knows_experts = ep && plan_known_size(plan, KEY_ETP) && plan_known_size(plan, KEY_TP);

	if (tie <= TIE_ETP)
		return plan_known_size(plan, sizes[tie]);
	if (tie == TIE_VPP && knows_stages(plan))
		return plan->vpp;
	if (tie == TIE_SPLIT && knows_stages(plan))
		return split_hash(plan);
	if (tie == TIE_DP)
		return plan_without_guesses(*plan).dp * plan->cp;
	if (tie == TIE_EXPERTS_APART_UNTIL_018 && ep)
		return 1 + (ep > 1);
	if (tie == TIE_EXPERTS_APART_SINCE_019 && knows_experts)
		return 1 + (ep > 1 || plan->etp != plan->tp);
	if (tie == TIE_GBS)
		return plan_number(plan, KEY_GBS);
	return 0;
}

bool ties_bind(const struct ties *ties)
{
	for (enum tie tie = 0; tie < TIE_GBS; tie++)
		if (ties->values[tie])
			return true;
	return false;
}

unsigned ties_broken(const struct ties *ties, const struct plan *plan)
{
	unsigned broken = 0;

	for (enum tie tie = 0; tie < TIE_COUNT; tie++) {
		if (!ties->values[tie])
			continue;
		long value = tie_value(plan, tie);

		if (value && value != ties->values[tie])
			broken |= TIE_BIT(tie);
	}
	return broken;
}

const struct rule *ties_object(const struct ties *ties, const struct plan *plan)
{
	if (!ties)
		return NULL;
	unsigned broken = ties_broken(ties, plan);

	for (enum tie tie = 0; tie < TIE_COUNT; tie++)
		if (broken & TIE_BIT(tie))
			return &demands[tie];
	return NULL;
}

struct words ties_write(struct arena *arena, const struct ties *ties)
{
	struct words fields = { 0 };

	for (enum tie tie = 0; ties && tie < TIE_COUNT; tie++)
		words_add(arena, &fields, text_format(arena, "%ld", ties->values[tie]));
	return fields;
}

const struct ties *ties_read(struct arena *arena, struct words fields)
{
	if (fields.count != TIE_COUNT)
		return NULL;
	struct ties *ties = arena_alloc(arena, 1, sizeof(*ties));

	for (enum tie tie = 0; tie < TIE_COUNT; tie++)
		ties->values[tie] = number_or(fields.items[tie], 0, LONG_MAX / 16, 0);
	return ties;
}
