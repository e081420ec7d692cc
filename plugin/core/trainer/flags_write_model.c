/* Writes a plan's model as Megatron-LM's flags. */
#include <string.h>

#include "core/base/limits.h"
#include "core/base/text.h"
#include "core/trainer/flags.h"
#include "core/trainer/spelling.h"

#define HYBRID_SPEC "--spec megatron.core.models.hybrid.hybrid_layer_specs hybrid_stack_spec"

struct writer {
	struct arena *arena;
	const struct plan *plan;
	struct arguments stored; /* model_args */
	struct arguments args;
	struct words words;
};

static void put(struct writer *writer, const char *flag, const char *value)
{
	spelling_put(writer->arena, &writer->words, flag, value);
}

static void put_words(struct writer *writer, const char *words)
{
	words_add_all(writer->arena, &writer->words, words_split(writer->arena, words, " "));
}

static bool is_stored(const struct writer *writer, enum flag_id id)
{
	return arguments_get(&writer->stored, id) || arguments_get(&writer->args, id);
}

static void put_query_groups(struct writer *writer, const char *groups)
{
	if (text_equal(groups, "mla")) {
		put_words(writer, keys[KEY_MLA].megatron);
		return;
	}
	put_words(writer, "--group-query-attention");
	put(writer, keys[KEY_QUERY_GROUPS].megatron, groups);
}

static void put_dense_layers(struct writer *writer, long dense)
{
	const struct plan *plan = writer->plan;

	if (dense && dense <= plan->layers && !plan->recipe->hybrid && !plan->recipe->moe_layers &&
	    plan_has(plan, KEY_EXPERTS))
		put(writer, keys[KEY_MOE_LAYER_FREQ].megatron,
		    text_format(writer->arena, "[0]*%ld+[1]*%ld", dense, plan->layers - dense));
}

static void put_router_score(struct writer *writer, const char *score)
{
	if (text_equal(score, "pre-softmax"))
		put_words(writer, "--moe-router-pre-softmax");
	else if (text_equal(score, "sinkhorn"))
		put(writer, "--moe-router-load-balancing-type", score);
	else
		put(writer, "--moe-router-score-function", score);
}

/*
 * A model keeps the layers of one MTP depth in the flag that Megatron-LM has deprecated, so that
 * mtp_layers can say how many there are. The pattern takes them instead.
 */
static void put_pattern(struct writer *writer, const char *pattern)
{
	const char *depth = arguments_value(&writer->stored, FLAG_mtp_hybrid_override_pattern);
	long depths = depth && !strchr(pattern, '/') ? writer->plan->mtp_layers : 0;
	struct text whole = { .arena = writer->arena };

	text_add(&whole, "%s", pattern);
	if (!depth || (size_t)depths * (strlen(depth) + 1) <= LIMIT_VALUE_BYTES) {
		for (long i = 0; i < depths; i++)
			text_add(&whole, "/%s", depth);
		spelling_drop(&writer->stored, FLAG_mtp_hybrid_override_pattern);
	}
	put(writer, keys[KEY_HYBRID_PATTERN].megatron, text_string(&whole));
	put_words(writer, HYBRID_SPEC);
}

static void put_given(struct writer *writer, enum key_id id)
{
	const struct value *value = &writer->plan->recipe->values[id];
	const char *flag = keys[id].megatron;

	if (id == KEY_QUERY_GROUPS)
		put_query_groups(writer, value->text);
	else if (id == KEY_DENSE_LAYERS)
		put_dense_layers(writer, value->number);
	else if (id == KEY_ROUTER_SCORE)
		put_router_score(writer, value->text);
	else if (id == KEY_HYBRID_PATTERN)
		put_pattern(writer, value->text);
	else if (!flag || (id == KEY_GATED_MLP && is_stored(writer, FLAG_quick_geglu)))
		return;
	else if (keys[id].type == TYPE_SWITCH && value->number)
		put_words(writer, flag);
	else if (keys[id].type == TYPE_TEXT || value->number)
		put(writer, flag, value->text);
}

/* The rules take a model with experts to have no bias unless it says so. */
static bool lacks_bias(const struct plan *plan)
{
	return recipe_off(plan->recipe, KEY_LINEAR_BIAS) ||
	       (plan->recipe->values[KEY_LINEAR_BIAS].state == VALUE_UNSET &&
		plan_has(plan, KEY_EXPERTS));
}

static void put_key(struct writer *writer, enum key_id id)
{
	const struct plan *plan = writer->plan;

	if (id == KEY_LAYERS && plan->layers)
		put(writer, keys[id].megatron, text_format(writer->arena, "%ld", plan->layers));
	else if (id == KEY_LINEAR_BIAS && lacks_bias(plan))
		put_words(writer, "--disable-bias-linear");
	else if (plan_has(plan, id))
		put_given(writer, id);
	/* Megatron-LM demands it, and takes nothing shorter than the sequence. */
	else if (id == KEY_MAX_POSITIONS && plan->layers && plan_has(plan, KEY_SEQ))
		put(writer, keys[id].megatron, recipe_text(plan->recipe, KEY_SEQ));
}

/* Where `args` has a flag of the model's, both lists say the same, whichever comes last. */
static void amend_stored(struct writer *writer)
{
	for (size_t i = 0; i < writer->stored.count; i++) {
		struct argument *argument = &writer->stored.items[i];

		if (argument->id != FLAG_COUNT && writer->args.last[argument->id])
			*argument = writer->args.items[writer->args.last[argument->id] - 1];
	}
}

struct words flags_write_model(struct arena *arena, const struct plan *plan)
{
	struct writer writer = { .arena = arena,
				 .plan = plan,
				 .stored = spelling_stored(arena, plan, KEY_MODEL_ARGS),
				 .args = spelling_stored(arena, plan, KEY_ARGS) };

	for (enum key_id id = 0; id < KEY_COUNT; id++)
		if (keys[id].section == SECTION_MODEL)
			put_key(&writer, id);
	amend_stored(&writer);
	/* 0.16 lacks the flag, and can still train the model without its MTP layers. */
	if (!plan->mtp_layers && plan->recipe->values[KEY_MTP_LAYERS].state != VALUE_UNSET)
		spelling_drop(&writer.stored, FLAG_mtp_use_repeated_layer);
	return spelling_join(arena, plan, &writer.words, &writer.stored);
}
