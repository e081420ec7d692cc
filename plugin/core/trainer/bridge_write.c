/* Writes a plan's keys as Megatron-Bridge's overrides. */
#include "core/base/text.h"
#include "core/plan/features.h"
#include "core/recipe/flag_keys.h"
#include "core/recipe/overrides.h"
#include "core/trainer/bridge_args.h"
#include "core/trainer/flags.h"
#include "core/trainer/spelling.h"

struct writer {
	struct arena *arena;
	const struct plan *plan;
	struct words words;
};

/* A NULL field means that Bridge has none. */
static void put(struct writer *writer, const char *field, const char *value)
{
	if (field && value)
		words_add(writer->arena, &writer->words,
			  text_format(writer->arena, "%s=%s", field, value));
}

static void put_switch(struct writer *writer, const char *field, bool on)
{
	if (on)
		put(writer, field, "true");
	else
		put(writer, field, "false");
}

static void put_list(struct writer *writer, const char *field, const char *list)
{
	put(writer, field, text_format(writer->arena, "[%s]", list));
}

/* The value of one of the flags that a key is written as; NULL if it has no such flag. */
static const char *flag_value(const struct writer *writer, enum key_id id, enum flag_id flag)
{
	struct flag_list flags = flags_of_key(writer->arena, writer->plan, id);
	const struct argument *argument = flag_list_get(&flags, flag);

	if (!argument)
		return NULL;
	return words_join(writer->arena, &argument->values, ",");
}

/*
 * Many of Bridge's recipes, Nemotron 3 Ultra's among them, have no comm_overlap section and only a
 * name for mixed_precision, and Hydra refuses a key below either. So what is off there is said
 * only if an override turned it off.
 */
static bool is_overridden(const struct writer *writer, enum key_id id)
{
	return overrides_include(writer->plan->recipe, id);
}

static void put_precision(struct writer *writer)
{
	const char *fp8 = flag_value(writer, KEY_PRECISION, FLAG_fp8_format);
	const char *fp4 = flag_value(writer, KEY_PRECISION, FLAG_fp4_format);

	if (fp8) {
		put(writer, "mixed_precision.fp8", fp8);
		put(writer, "mixed_precision.fp8_recipe",
		    flag_value(writer, KEY_PRECISION, FLAG_fp8_recipe));
	} else if (is_overridden(writer, KEY_PRECISION)) {
		put(writer, "mixed_precision.fp8", "null");
		put(writer, "mixed_precision.fp8_param_gather", "false");
	}
	if (fp4) {
		put(writer, "mixed_precision.fp4", fp4);
	} else if (is_overridden(writer, KEY_PRECISION)) {
		put(writer, "mixed_precision.fp4", "null");
		put(writer, "mixed_precision.fp4_param_gather", "false");
	}
}

/* Bridge tunes for the backend that it finds named, whatever the dispatcher. */
static void put_dispatcher(struct writer *writer)
{
	const char *backend = flag_value(writer, KEY_DISPATCHER, FLAG_moe_flex_dispatcher_backend);

	put(writer, "model.moe_token_dispatcher_type",
	    flag_value(writer, KEY_DISPATCHER, FLAG_moe_token_dispatcher_type));
	put(writer, "model.moe_flex_dispatcher_backend", text_or_else(backend, "null"));
}

/* Megatron Core refuses a method and a count of layers beside selective recomputation. */
static void put_recompute(struct writer *writer)
{
	const char *modules = flag_value(writer, KEY_RECOMPUTE, FLAG_recompute_modules);
	const char *method = flag_value(writer, KEY_RECOMPUTE, FLAG_recompute_method);
	const char *layers = flag_value(writer, KEY_RECOMPUTE, FLAG_recompute_num_layers);

	put(writer, "model.recompute_granularity",
	    flag_value(writer, KEY_RECOMPUTE, FLAG_recompute_granularity));
	if (modules)
		put_list(writer, "model.recompute_modules", modules);
	put(writer, "model.recompute_method", text_or_else(method, "null"));
	put(writer, "model.recompute_num_layers", text_or_else(layers, "null"));
}

/* Bridge starts from a recipe of its own, so what ours turns off has to be said. */
static void put_none(struct writer *writer, enum key_id id)
{
	static const char *const nothing[] = { [TYPE_NUMBER] = "null",
					       [TYPE_SWITCH] = "false",
					       [TYPE_CHOICE] = "null",
					       [TYPE_LIST] = "[]",
					       [TYPE_TEXT] = "null" };

	if (id == KEY_OFFLOAD)
		put(writer, "model.fine_grained_activation_offloading", "false");
	if (id == KEY_RECOMPUTE)
		put(writer, "model.recompute_granularity", "null");
	else if (id == KEY_CUDA_GRAPH)
		put(writer, keys[id].bridge, "none");
	else if (keys[id].section != SECTION_BATCH)
		put(writer, keys[id].bridge, nothing[keys[id].type]);
}

static void put_given(struct writer *writer, enum key_id id, const char *text)
{
	const char *field = keys[id].bridge;
	bool on = text_equal(text, "yes");
	bool is_overlap = id == KEY_EP_OVERLAP || id == KEY_TP_OVERLAP;

	if (id == KEY_OFFLOAD)
		put_switch(writer, "model.fine_grained_activation_offloading", true);
	if (is_overlap && !on && !is_overridden(writer, id))
		return;
	if (id == KEY_PRECISION)
		put_precision(writer);
	else if (id == KEY_DISPATCHER)
		put_dispatcher(writer);
	else if (id == KEY_RECOMPUTE)
		put_recompute(writer);
	else if (id == KEY_ROUTING)
		put_switch(writer, "model.moe_router_force_load_balancing",
			   text_equal(text, "forced-balance"));
	else if (id == KEY_P2P_OVERLAP)
		put_switch(writer, "comm_overlap.overlap_p2p_comm", on);
	else if (id == KEY_LAYOUT)
		put(writer, field,
		    text_format(writer->arena, "\"%s\"", spelling_one_word(writer->arena, text)));
	else if (keys[id].type == TYPE_SWITCH)
		put_switch(writer, field, on);
	else if (keys[id].type == TYPE_LIST)
		put_list(writer, field, text);
	else
		put(writer, field, text);
	if (id == KEY_SEQ)
		put(writer, "dataset.seq_length", text);
}

static void put_key(struct writer *writer, enum key_id id)
{
	const struct plan *plan = writer->plan;
	const char *text = flags_written_value(writer->arena, plan, id);

	/* Bridge wants the count of virtual stages to agree with what implies it. */
	if (id == KEY_VPP && plan_implies_vpp(plan) && plan->vpp > 1)
		put(writer, keys[id].bridge, text_format(writer->arena, "%ld", plan->vpp));
	else if (text)
		put_given(writer, id, text);
	else if (plan->recipe->values[id].state == VALUE_NONE ||
		 (id == KEY_VPP && plan_implies_vpp(plan)))
		put_none(writer, id);
}

struct words flags_write_bridge(struct arena *arena, const struct plan *plan)
{
	struct writer writer = { .arena = arena, .plan = plan };
	unsigned features = plan_features(plan);

	for (enum key_id id = 0; id < KEY_COUNT; id++) {
		if (keys[id].section < SECTION_PARALLEL)
			continue;
		put_key(&writer, id);
		words_add_all(arena, &writer.words, flags_companions(arena, features, id, true));
	}
	bridge_args_write(arena, plan, &writer.words);
	return writer.words;
}
