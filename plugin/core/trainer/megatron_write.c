/* Writes a plan as Megatron-LM's flags: those of its keys, and then the stored ones. */
#include <string.h>

#include "core/base/limits.h"
#include "core/base/text.h"
#include "core/plan/features.h"
#include "core/recipe/flag_keys.h"
#include "core/recipe/recipe_args.h"
#include "core/trainer/flags.h"
#include "core/trainer/omissions.h"
#include "core/trainer/spelling.h"

#define HYBRID_SPEC "--spec megatron.core.models.hybrid.hybrid_layer_specs hybrid_stack_spec"

/* NULL for 0, which Megatron-LM is told by leaving the flag out. */
static const char *count_text(struct arena *arena, long count)
{
	if (!count)
		return NULL;
	return text_format(arena, "%ld", count);
}

/*
 * A model keeps the layers of one MTP depth in the flag that Megatron-LM has deprecated, so that
 * mtp_layers can say how many there are. This is that depth, if the pattern takes it in instead.
 */
static const char *mtp_depth(const struct plan *plan)
{
	const char *depth = recipe_flag_text(plan->recipe, FLAG_mtp_hybrid_override_pattern);

	if (!depth || !plan->recipe->hybrid ||
	    (size_t)plan->mtp_layers * (strlen(depth) + 1) > LIMIT_VALUE_BYTES)
		return NULL;
	return depth;
}

static const char *whole_pattern(struct arena *arena, const struct plan *plan)
{
	const char *pattern = recipe_text(plan->recipe, KEY_HYBRID_PATTERN);
	const char *depth = mtp_depth(plan);
	struct text whole = { .arena = arena };

	if (!depth || strchr(pattern, '/'))
		return pattern;
	text_add(&whole, "%s", pattern);
	for (long i = 0; i < plan->mtp_layers; i++)
		text_add(&whole, "/%s", depth);
	return text_string(&whole);
}

static const char *moe_layer_list(struct arena *arena, const struct plan *plan)
{
	long dense = plan_number(plan, KEY_DENSE_LAYERS);

	if (plan->recipe->moe_layers || plan->recipe->hybrid || !dense || dense > plan->layers ||
	    !plan_has(plan, KEY_EXPERTS))
		return recipe_text(plan->recipe, KEY_MOE_LAYER_FREQ);
	return text_format(arena, "[0]*%ld+[1]*%ld", dense, plan->layers - dense);
}

static const char *model_value(struct arena *arena, const struct plan *plan, enum key_id id)
{
	const struct recipe *recipe = plan->recipe;

	if (id == KEY_LAYERS)
		return count_text(arena, plan->layers);
	if (id == KEY_MOE_LAYER_FREQ)
		return moe_layer_list(arena, plan);
	if (id == KEY_HYBRID_PATTERN)
		return whole_pattern(arena, plan);
	/* The rules take a model with experts to have no bias unless it says so. */
	if (id == KEY_LINEAR_BIAS && recipe->values[id].state == VALUE_UNSET &&
	    plan_has(plan, KEY_EXPERTS))
		return "no";
	if (id == KEY_LINEAR_BIAS && recipe_off(recipe, id))
		return "no";
	/* Megatron-LM demands it, and takes nothing shorter than the sequence. */
	if (id == KEY_MAX_POSITIONS && !plan_has(plan, id) && plan->layers &&
	    !plan_on(plan, KEY_WHOLE_COMMAND))
		return recipe_text(recipe, KEY_SEQ);
	if (recipe_is(recipe, id, "0") && !plan_on(plan, KEY_WHOLE_COMMAND))
		return NULL;
	return recipe_text(recipe, id);
}

const char *flags_written_value(struct arena *arena, const struct plan *plan, enum key_id id)
{
	if (keys[id].section == SECTION_MODEL)
		return model_value(arena, plan, id);
	if (plan_size(plan, id))
		return count_text(arena, plan_size(plan, id));
	if (id == KEY_SP && (plan->sp || (plan_on(plan, id) && plan_on(plan, KEY_WHOLE_COMMAND))))
		return "yes";
	if (id == KEY_SP)
		return "no";
	if (id == KEY_VPP && plan_implies_vpp(plan) && !plan_on(plan, KEY_WHOLE_COMMAND))
		return NULL;
	/*
	 * A layout that does not parse stays as written: the user skipped its rule, and may run a
	 * fork that accepts it.
	 */
	if (id == KEY_LAYOUT && plan->recipe->pp_layout && !plan->recipe->pp_layout->problem)
		return plan->recipe->pp_layout->symbols;
	if (id == KEY_CROSS_ENTROPY_FUSION && plan_is(plan, id, "auto")) {
		if (plan_on(plan, KEY_DETERMINISTIC))
			return "no";
		return "yes";
	}
	if (keys[id].type == TYPE_SWITCH && recipe_off(plan->recipe, id))
		return "no";
	return recipe_text(plan->recipe, id);
}

static void put_words(struct arena *arena, struct flag_list *list, struct words words)
{
	struct flag_list more = flag_list_of(arena, &words);

	flag_list_put_all(arena, list, &more);
}

struct flag_list flags_of_key(struct arena *arena, const struct plan *plan, enum key_id id)
{
	if (key_holds_flags(id) || key_has_variant(plan->recipe, id))
		return (struct flag_list){ 0 };
	const char *value = flags_written_value(arena, plan, id);

	if (value && keys[id].type == TYPE_TEXT)
		value = spelling_one_word(arena, value);
	return key_spell(arena, id, value);
}

static struct flag_list of_sections(struct arena *arena, const struct plan *plan,
				    enum section first, enum section last)
{
	unsigned features = plan_features(plan);
	struct flag_list list = { 0 };

	for (enum key_id id = 0; id < KEY_COUNT; id++) {
		if (keys[id].section < first || keys[id].section > last)
			continue;
		struct flag_list own = flags_of_key(arena, plan, id);

		flag_list_put_all(arena, &list, &own);
		if (id == KEY_HYBRID_PATTERN && own.count)
			put_words(arena, &list, words_split(arena, HYBRID_SPEC, " "));
		if (!key_has_variant(plan->recipe, id))
			put_words(arena, &list, flags_companions(arena, features, id, false));
	}
	return list;
}

struct words flags_write_model(struct arena *arena, const struct plan *plan)
{
	struct flag_list list = of_sections(arena, plan, SECTION_MODEL, SECTION_MODEL);
	struct flag_list stored = spelling_stored(arena, plan, KEY_MODEL_ARGS);
	struct flag_list args = spelling_stored(arena, plan, KEY_ARGS);

	if (mtp_depth(plan))
		flag_list_remove(&stored,
				 &(struct argument){ .id = FLAG_mtp_hybrid_override_pattern });
	/* 0.16 lacks the flag, and can still train the model without its MTP layers. */
	if (!plan->mtp_layers && plan->recipe->values[KEY_MTP_LAYERS].state != VALUE_UNSET)
		flag_list_remove(&stored, &(struct argument){ .id = FLAG_mtp_use_repeated_layer });
	flag_list_put_all(arena, &list, &stored);
	/* Where `args` has a flag of the model's, both lists say the same, whichever comes last. */
	for (size_t i = 0; i < args.count; i++)
		if (flag_list_find(&list, &args.items[i]))
			flag_list_put(arena, &list, &args.items[i]);
	return spelling_write(arena, plan, &list);
}

struct words flags_write_megatron(struct arena *arena, const struct plan *plan)
{
	struct flag_list list = of_sections(arena, plan, SECTION_PARALLEL, SECTION_RUNTIME);
	struct flag_list stored = spelling_stored(arena, plan, KEY_ARGS);

	omissions_apply(arena, plan, &stored);
	flag_list_put_all(arena, &list, &stored);
	return spelling_write(arena, plan, &list);
}

struct words flags_write_all(struct arena *arena, const struct plan *plan)
{
	struct words words = flags_write_model(arena, plan);

	words_add_all(arena, &words, flags_write_megatron(arena, plan));
	return words;
}
