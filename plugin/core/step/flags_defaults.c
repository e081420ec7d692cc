/* What Megatron-LM makes of the flags that a command does not have. */
#include "core/base/text.h"
#include "core/step/flags.h"

#define DEFAULT "Megatron's default"

static void assume(struct arena *arena, struct flags *flags, enum key_id id, const char *text,
		   const char *origin)
{
	struct error error;

	if (flags->recipe->values[id].state == VALUE_UNSET && !flags->unreadable[id])
		recipe_assign(arena, flags->recipe, id, text, origin, &error);
}

static void forget(struct arena *arena, struct flags *flags, enum key_id id)
{
	flags->unreadable[id] = NULL;
	recipe_put(arena, flags->recipe, id, (struct value){ 0 });
}

void flags_leave_model_open(struct arena *arena, struct flags *flags, const char *origin)
{
	static const enum key_id open[] = { KEY_MTP_LAYERS, KEY_HIDDEN, KEY_HEADS, KEY_KV_CHANNELS,
					    KEY_EXPERTS };

	if (!flags->recipe->hybrid)
		assume(arena, flags, KEY_LAYERS, "unspecified", origin);
	if (recipe_has(flags->recipe, KEY_EXPERTS))
		assume(arena, flags, KEY_MOE_FFN, "unspecified", origin);
	for (size_t i = 0; i < COUNT_OF(open); i++)
		assume(arena, flags, open[i], "unspecified", origin);
}

static void assume_model(struct arena *arena, struct flags *flags)
{
	long hidden = recipe_number(flags->recipe, KEY_HIDDEN);
	long ffn = flags_given(flags, "--swiglu") ? 8 * hidden / 3 / 64 * 64 : 4 * hidden;

	if (flags_given(flags, "--group-query-attention"))
		assume(arena, flags, KEY_QUERY_GROUPS, "1", DEFAULT);
	if (ffn)
		assume(arena, flags, KEY_FFN, text_format(arena, "%ld", ffn), DEFAULT);
	if (recipe_has(flags->recipe, KEY_EXPERTS)) {
		assume(arena, flags, KEY_TOPK, "2", DEFAULT);
		assume(arena, flags, KEY_ROUTER_SCORE, "softmax", DEFAULT);
		assume(arena, flags, KEY_LINEAR_BIAS, "yes", DEFAULT);
	}
}

static void forget_what_is_ignored(struct arena *arena, struct flags *flags)
{
	if (!flags_given(flags, "--group-query-attention"))
		forget(arena, flags, KEY_QUERY_GROUPS);
	if (flags->recipe->hybrid)
		forget(arena, flags, KEY_LAYERS);
	if (!flags_given(flags, "--fine-grained-activation-offloading"))
		forget(arena, flags, KEY_OFFLOAD);
}

void flags_assume_defaults(struct arena *arena, struct flags *flags)
{
	flags->recipe->from_flags = true;
	forget_what_is_ignored(arena, flags);
	if (flags_given(flags, "--use-checkpoint-args"))
		flags_leave_model_open(arena, flags, "the checkpoint");
	else
		assume_model(arena, flags);
	if (recipe_has(flags->recipe, KEY_EXPERTS))
		assume(arena, flags, KEY_DISPATCHER, "allgather", DEFAULT);
	if (flags_given(flags, "--step-batch-size-schedule"))
		assume(arena, flags, KEY_GBS, "unspecified", "--step-batch-size-schedule");
}
