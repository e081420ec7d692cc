#include "core/job/edits.h"

#include <stdlib.h>

#include "core/base/limits.h"
#include "core/base/number.h"
#include "core/plan/stages.h"

#define NEAREST_SIZES 7
#define NEAREST_WORLDS 4 /* on each side */
#define MAX_VPP 64
#define ASSUMED_WORLD 64 /* to have sizes to try for a job without a size */

struct maker {
	struct arena *arena;
	const struct plan *plan;
	enum knob knob;
	struct edits edits;
};

static bool changes_recipe(const struct recipe *recipe, enum key_id id, const struct value *value,
			   bool turns_off)
{
	if (!turns_off)
		return !recipe_is(recipe, id, value->text);
	if (keys[id].type == TYPE_SWITCH)
		return recipe_on(recipe, id);
	return recipe_has(recipe, id);
}

/* Adds a setting unless the recipe already has it. `text` is always valid for the key. */
static void set_text(const struct maker *maker, struct edit *edit, enum key_id id, const char *text)
{
	const struct recipe *recipe = maker->plan->recipe;
	struct value value;
	struct error error;

	if (!value_parse(maker->arena, id, text, &value, &error))
		return;
	bool turns_off = value.state == VALUE_NONE || text_equal(text, "no");
	if (changes_recipe(recipe, id, &value, turns_off))
		edit->settings[edit->count++] = (struct setting){ id, value };
}

static void set_number(const struct maker *maker, struct edit *edit, enum key_id id, long number)
{
	set_text(maker, edit, id, number ? text_format(maker->arena, "%ld", number) : "none");
}

static void offer(struct maker *maker, struct edit edit, double distance)
{
	struct edits *edits = &maker->edits;

	if (!edit.count && !edit.gpus)
		return;
	edit.knob = maker->knob;
	edit.distance = distance;
	APPEND(maker->arena, edits->items, edits->count, edit);
}

static int compare_numbers(const void *a, const void *b)
{
	return (*(const long *)a > *(const long *)b) - (*(const long *)a < *(const long *)b);
}

/* The `max` values nearest to `now` by ratio, each once and without `now` itself. */
static struct numbers nearest(struct arena *arena, struct numbers values, long now, size_t max)
{
	struct numbers near = { 0 };
	size_t above = 0;

	if (!values.count)
		return near;
	qsort(values.items, values.count, sizeof(long), compare_numbers);
	while (above < values.count && values.items[above] < now)
		above++;
	for (size_t below = above; near.count < max && (below > 0 || above < values.count);) {
		bool down = above == values.count ||
			    (below > 0 && number_ratio(values.items[below - 1], now) <=
						  number_ratio(values.items[above], now));
		long value = 0;

		if (down)
			value = values.items[--below];
		else
			value = values.items[above++];
		if (value != now && (!near.count || near.items[near.count - 1] != value))
			numbers_add(arena, &near, value);
	}
	return near;
}

/*
 * Offers sizes that divide `cut`, such as the heads for TP, or the world if `cut` is 0. Those that
 * also divide the world come first.
 */
static void size_edits(struct maker *maker, enum key_id id, long now, long cut)
{
	const struct plan *plan = maker->plan;
	long world = first_of(plan->gpus, ASSUMED_WORLD);
	struct numbers all = number_divisors(maker->arena, first_of(cut, world));
	struct numbers fitting = { 0 };

	for (size_t i = 0; i < all.count; i++)
		if (divides(all.items[i], plan->gpus))
			numbers_add(maker->arena, &fitting, all.items[i]);
	struct numbers sizes = nearest(maker->arena, fitting, now, NEAREST_SIZES);
	/* These need another world size too, which a later edit can give. */
	struct numbers others = nearest(maker->arena, all, now, 3);
	for (size_t i = 0; i < others.count; i++)
		if (!divides(others.items[i], plan->gpus))
			numbers_add(maker->arena, &sizes, others.items[i]);
	bool has_one = now == 1;
	for (size_t i = 0; i < sizes.count; i++)
		has_one |= sizes.items[i] == 1;
	if (!has_one)
		numbers_add(maker->arena, &sizes, 1);
	for (size_t i = 0; i < sizes.count; i++) {
		struct edit edit = { 0 };
		set_number(maker, &edit, id, sizes.items[i]);
		offer(maker, edit, number_ratio(sizes.items[i], now));
	}
}

static void pp_edits(struct maker *maker)
{
	const struct plan *plan = maker->plan;
	const struct recipe *recipe = plan->recipe;
	long stages = 0;

	if (recipe->hybrid && recipe->hybrid->segments > 1)
		stages = recipe->hybrid->segments;
	else if (recipe->pp_layout)
		stages = recipe->pp_layout->stages;
	size_edits(maker, KEY_PP, plan->pp, stages);
}

/* Offers nearby GPU counts that both grids divide, and those whose DP divides the batch. */
static void world_edits(struct maker *maker, long per_node)
{
	const struct plan *plan = maker->plan;
	long grid = number_lcm(plan->dense_grid, plan->expert_grid);
	long batch = 0;
	struct numbers worlds = { 0 };
	struct numbers batched = { 0 };

	if (!plan->gpus || number_max(grid, plan->tp * plan->cp * plan->pp) > LIMIT_GPUS)
		return;
	if (plan_number(plan, KEY_MBS))
		batch = plan_number(plan, KEY_GBS) / plan_number(plan, KEY_MBS);
	long unit = number_lcm(grid, number_max(per_node, 1));
	for (long step = 1 - NEAREST_WORLDS; step <= NEAREST_WORLDS; step++)
		numbers_add(maker->arena, &worlds, (plan->gpus / unit + step) * unit);
	struct numbers replicas = number_divisors(maker->arena, number_max(batch, 1));
	for (size_t i = 0; i < replicas.count; i++) {
		long world = replicas.items[i] * plan->tp * plan->cp * plan->pp;
		if (divides(unit, world) || (world < per_node && divides(grid, world)))
			numbers_add(maker->arena, &batched, world);
	}
	batched = nearest(maker->arena, batched, plan->gpus, 2 * (size_t)NEAREST_WORLDS);
	for (size_t i = 0; i < batched.count; i++)
		numbers_add(maker->arena, &worlds, batched.items[i]);
	numbers_add(maker->arena, &worlds, plan_number(plan, KEY_GPUS));
	worlds = nearest(maker->arena, worlds, plan->gpus, worlds.count);
	for (size_t i = 0; i < worlds.count; i++)
		if (worlds.items[i] > 0 && worlds.items[i] <= LIMIT_GPUS)
			offer(maker, (struct edit){ .gpus = worlds.items[i] },
			      number_ratio(worlds.items[i], plan->gpus));
}

static void vpp_edits(struct maker *maker)
{
	const struct plan *plan = maker->plan;
	struct numbers sizes = { 0 };
	long now = number_max(plan->vpp, 1);

	for (long vpp = 2; vpp <= MAX_VPP && !plan->recipe->hybrid && !plan->recipe->pp_layout;
	     vpp++)
		if (divides(vpp, plan->layers + plan->split_extra) || divides(vpp, plan->layers))
			numbers_add(maker->arena, &sizes, vpp);
	sizes = nearest(maker->arena, sizes, plan_number(plan, KEY_VPP), NEAREST_SIZES);
	numbers_add(maker->arena, &sizes, 0);
	for (size_t i = 0; i < sizes.count; i++) {
		struct edit edit = { 0 };
		set_number(maker, &edit, KEY_VPP, sizes.items[i]);
		set_number(maker, &edit, KEY_LAYERS_PER_VIRTUAL_STAGE, 0);
		offer(maker, edit, number_ratio(number_max(sizes.items[i], 1), now));
	}
}

static void offer_ends(struct maker *maker, long first, long last, bool embedding, bool loss)
{
	struct edit edit = { 0 };

	set_number(maker, &edit, KEY_FIRST_STAGE_LAYERS, first);
	set_number(maker, &edit, KEY_LAST_STAGE_LAYERS, last);
	set_text(maker, &edit, KEY_EMBEDDING_IN_SPLIT, embedding ? "yes" : "no");
	set_text(maker, &edit, KEY_LOSS_IN_SPLIT, loss ? "yes" : "no");
	offer(maker, edit, (double)edit.count);
}

static void stage_edits(struct maker *maker)
{
	const struct plan *plan = maker->plan;
	long first = 0;
	long last = 0;

	offer_ends(maker, 0, 0, false, false);
	if (plan->recipe->pp_layout)
		return;
	if (stages_balance_ends(plan->layers, plan->pp, number_max(plan->vpp, 1), &first, &last) ||
	    stages_balance_ends(plan->layers, plan->pp, 1, &first, &last))
		offer_ends(maker, first, last, false, false);
	if (plan_is_uneven(plan) && plan->split_extra)
		offer_ends(maker, plan_number(plan, KEY_FIRST_STAGE_LAYERS),
			   plan_number(plan, KEY_LAST_STAGE_LAYERS), false, false);
	if (!plan->recipe->hybrid && plan->pp > 1) {
		offer_ends(maker, 0, 0, true, true);
		offer_ends(maker, 0, 0, false, true);
	}
}

static void offer_layout(struct maker *maker, long vpp, double distance)
{
	const struct plan *plan = maker->plan;
	const char *layout =
		stages_balance_layout(maker->arena, plan->layers, plan->mtp_layers, plan->pp * vpp);
	struct edit edit = { 0 };

	if (!layout)
		return;
	set_text(maker, &edit, KEY_LAYOUT, layout);
	/* A vpp that agrees with the layout may stay, but Megatron's flags cannot have both. */
	if (plan_number(plan, KEY_VPP) != vpp ||
	    (plan->recipe->from_flags && !plan->recipe->front_ends))
		set_text(maker, &edit, KEY_VPP, "none");
	set_text(maker, &edit, KEY_EMBEDDING_IN_SPLIT, "no");
	set_text(maker, &edit, KEY_LOSS_IN_SPLIT, "no");
	offer(maker, edit, distance);
}

static void layout_edits(struct maker *maker)
{
	const struct plan *plan = maker->plan;
	const struct pp_layout *layout = plan->recipe->pp_layout;
	long vpp = plan->vpp;
	struct edit without = { 0 };

	if (layout)
		vpp = first_of(plan_number(plan, KEY_VPP),
			       (layout->stages + plan->pp / 2) / plan->pp);
	vpp = number_max(vpp, 1);
	if (plan->layers && plan->pp > 1 && !plan->recipe->hybrid) {
		offer_layout(maker, vpp, 1);
		offer_layout(maker, vpp == 1 ? 2 : 1, 2);
	}
	set_text(maker, &without, KEY_LAYOUT, "none");
	offer(maker, without, 3);
}

static void gbs_edits(struct maker *maker)
{
	const struct plan *plan = maker->plan;
	long gbs = plan_number(plan, KEY_GBS);
	long group = number_max(plan->pp, plan_number(plan, KEY_MICROBATCH_GROUP));
	long step = number_min(plan_number(plan, KEY_MBS) * plan->dp, LIMIT_TOKENS + 1);

	if (!step)
		return;
	if (plan->vpp > 1)
		step *= group;
	for (long times = gbs / step; times <= gbs / step + 1; times++) {
		struct edit edit = { 0 };
		if (times)
			set_number(maker, &edit, KEY_GBS, times * step);
		offer(maker, edit, number_ratio(times * step, first_of(gbs, step)));
	}
}

static void option_edit(struct maker *maker, const struct rule *rule)
{
	struct edit edit = { 0 };

	for (size_t i = 0; i < MAX_CURE_SETTINGS && *rule->cure[i].value; i++)
		set_text(maker, &edit, rule->cure[i].id, rule->cure[i].value);
	offer(maker, edit, 1);
}

struct edits edits_for(struct arena *arena, const struct plan *plan, const struct rule *rule,
		       enum knob knob, long per_node)
{
	struct maker maker = { .arena = arena, .plan = plan, .knob = knob };

	switch (knob) {
	case KNOB_GPUS:
		world_edits(&maker, per_node);
		break;
	case KNOB_OPTION:
		option_edit(&maker, rule);
		break;
	case KNOB_EP:
		if (plan_is_dense(plan))
			size_edits(&maker, KEY_EP, plan->ep, 1);
		else
			size_edits(&maker, KEY_EP, plan->ep, plan_number(plan, KEY_EXPERTS));
		break;
	case KNOB_ETP:
		size_edits(&maker, KEY_ETP, plan->etp, number_lcm(plan->tp, 8));
		break;
	case KNOB_VPP:
		vpp_edits(&maker);
		break;
	case KNOB_TP:
		size_edits(&maker, KEY_TP, plan->tp, plan_number(plan, KEY_HEADS));
		break;
	case KNOB_CP:
		size_edits(&maker, KEY_CP, plan->cp, 0);
		break;
	case KNOB_PP:
		pp_edits(&maker);
		break;
	case KNOB_STAGES:
		stage_edits(&maker);
		break;
	case KNOB_LAYOUT:
		layout_edits(&maker);
		break;
	case KNOB_MBS:
		size_edits(&maker, KEY_MBS, plan_number(plan, KEY_MBS), plan_number(plan, KEY_GBS));
		break;
	case KNOB_GBS:
		gbs_edits(&maker);
		break;
	}
	return maker.edits;
}
