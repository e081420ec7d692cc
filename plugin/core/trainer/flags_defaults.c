/* What each front end makes of the flags that a command does not have. */
#include "core/base/text.h"
#include "core/recipe/flag_keys.h"
#include "core/trainer/flags.h"

#define DEFAULT "Megatron's default"

static void assume(struct arena *arena, struct flags *flags, enum key_id id, const char *text,
		   const char *location)
{
	struct error error;

	if (flags->recipe->values[id].state == VALUE_UNSET && !flags->unreadable[id])
		recipe_assign(arena, flags->recipe, id, text, location, &error);
}

static void forget(struct arena *arena, struct flags *flags, enum key_id id)
{
	flags->unreadable[id] = flags->problems[id] = NULL;
	recipe_put(arena, flags->recipe, id, (struct value){ 0 });
}

/* For a model that is defined elsewhere: an absent flag then does not mean an absent feature. */
static void leave_model_open(struct arena *arena, struct flags *flags, const char *location)
{
	static const enum key_id open[] = { KEY_MTP_LAYERS, KEY_HIDDEN, KEY_HEADS, KEY_KV_CHANNELS,
					    KEY_EXPERTS };

	if (!flags->recipe->hybrid)
		assume(arena, flags, KEY_LAYERS, "unspecified", location);
	if (recipe_has(flags->recipe, KEY_EXPERTS))
		assume(arena, flags, KEY_MOE_FFN, "unspecified", location);
	for (size_t i = 0; i < COUNT_OF(open); i++)
		assume(arena, flags, open[i], "unspecified", location);
}

static bool has(const struct flags *flags, enum flag_id flag)
{
	return arguments_get(&flags->arguments, flag) != NULL;
}

static void assume_default_of(struct arena *arena, struct flags *flags, enum flag_id flag)
{
	unsigned release = release_find(recipe_text(flags->recipe, KEY_MEGATRON));

	assume(arena, flags, flag_key(flag), flag_default(flag, release), DEFAULT);
}

static void assume_model(struct arena *arena, struct flags *flags)
{
	long hidden = recipe_number(flags->recipe, KEY_HIDDEN);
	long ffn = 4 * hidden;

	if (has(flags, FLAG_swiglu))
		ffn = 8 * hidden / 3 / 64 * 64;
	if (has(flags, FLAG_group_query_attention))
		assume_default_of(arena, flags, FLAG_num_query_groups);
	if (ffn)
		assume(arena, flags, KEY_FFN, text_format(arena, "%ld", ffn), DEFAULT);
	if (recipe_has(flags->recipe, KEY_EXPERTS)) {
		assume_default_of(arena, flags, FLAG_moe_router_topk);
		assume_default_of(arena, flags, FLAG_moe_router_score_function);
		assume(arena, flags, KEY_LINEAR_BIAS, "yes", DEFAULT);
	}
}

void flags_forget_ignored(struct arena *arena, struct flags *flags)
{
	for (enum key_id id = 0; id < KEY_COUNT; id++)
		if (key_gate(id) != FLAG_COUNT && !has(flags, key_gate(id)))
			forget(arena, flags, id);
	if (flags->recipe->hybrid)
		forget(arena, flags, KEY_LAYERS);
}

static void assume_for_megatron(struct arena *arena, struct flags *flags)
{
	if (has(flags, FLAG_use_checkpoint_args))
		leave_model_open(arena, flags, "the checkpoint");
	else
		assume_model(arena, flags);
	if (recipe_has(flags->recipe, KEY_EXPERTS))
		assume_default_of(arena, flags, FLAG_moe_token_dispatcher_type);
	if (has(flags, FLAG_use_mp_args_from_checkpoint_args)) {
		assume(arena, flags, KEY_TP, "unspecified", "the checkpoint");
		assume(arena, flags, KEY_PP, "unspecified", "the checkpoint");
	}
	if (has(flags, FLAG_step_batch_size_schedule))
		assume(arena, flags, KEY_GBS, "unspecified", "--step-batch-size-schedule");
}

/* The others start from a model and a batch of their own, not from Megatron-LM's defaults. */
static void assume_for_another(struct arena *arena, struct flags *flags)
{
	static const char own[] = "the trainer's own recipe";

	leave_model_open(arena, flags, own);
	if (recipe_has(flags->recipe, KEY_MBS))
		assume(arena, flags, KEY_GBS, "unspecified", own);
	if (flags->front_end == FRONT_END_SWIFT) {
		assume(arena, flags, KEY_ETP, "1", "ms-swift's default");
		return;
	}
	if (recipe_number(flags->recipe, KEY_TP) > 1)
		assume(arena, flags, KEY_SP, "unspecified", own);
	if (flags->front_end == FRONT_END_BRIDGE)
		assume(arena, flags, KEY_ETP, "1", "Megatron-Bridge's default");
}

void flags_assume_defaults(struct arena *arena, struct flags *flags)
{
	if (front_end_is_megatron(flags->front_end))
		assume_for_megatron(arena, flags);
	else
		assume_for_another(arena, flags);
}
