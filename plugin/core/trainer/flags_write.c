/* Writes a plan's keys as Megatron-LM's flags or as Megatron-Bridge's overrides. */
#include "core/base/text.h"
#include "core/plan/features.h"
#include "core/recipe/flag_keys.h"
#include "core/recipe/overrides.h"
#include "core/trainer/bridge_args.h"
#include "core/trainer/flags.h"
#include "core/trainer/omissions.h"
#include "core/trainer/spelling.h"

struct writer {
	struct arena *arena;
	const struct plan *plan;
	bool bridge;
	struct words words;
};

/* One setting in the writer's dialect. A NULL name means that the dialect has no spelling. */
static void put(struct writer *writer, const char *flag, const char *override, const char *value)
{
	if (writer->bridge && override) {
		words_add(writer->arena, &writer->words,
			  text_format(writer->arena, "%s=%s", override, value));
	} else if (!writer->bridge && flag) {
		spelling_put(writer->arena, &writer->words, flag, value);
	}
}

static void put_switch(struct writer *writer, const char *flag, const char *override, bool on)
{
	if (writer->bridge)
		put(writer, NULL, override, on ? "true" : "false");
	else if (on && flag)
		words_add(writer->arena, &writer->words, flag);
}

static void put_list(struct writer *writer, const char *flag, const char *override,
		     const char *list)
{
	if (writer->bridge) {
		put(writer, NULL, override, text_format(writer->arena, "[%s]", list));
		return;
	}
	words_add(writer->arena, &writer->words, flag);
	words_add_all(writer->arena, &writer->words, words_split(writer->arena, list, ","));
}

static void put_size(struct writer *writer, enum key_id id, long size)
{
	put(writer, keys[id].megatron, keys[id].bridge, text_format(writer->arena, "%ld", size));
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

static void put_precision(struct writer *writer, const char *name)
{
	struct words words = key_spell(writer->arena, KEY_PRECISION, name);
	bool overridden = is_overridden(writer, KEY_PRECISION);

	if (!writer->bridge) {
		words_add_all(writer->arena, &writer->words, words);
		return;
	}
	struct arguments flags = arguments_parse(writer->arena, &words, NEWEST_RELEASE);
	if (arguments_get(&flags, FLAG_fp8_format)) {
		put(writer, NULL, "mixed_precision.fp8", arguments_value(&flags, FLAG_fp8_format));
		put(writer, NULL, "mixed_precision.fp8_recipe",
		    arguments_value(&flags, FLAG_fp8_recipe));
	} else if (overridden) {
		put(writer, NULL, "mixed_precision.fp8", "null");
		put(writer, NULL, "mixed_precision.fp8_param_gather", "false");
	}
	if (arguments_get(&flags, FLAG_fp4_format)) {
		put(writer, NULL, "mixed_precision.fp4", arguments_value(&flags, FLAG_fp4_format));
	} else if (overridden) {
		put(writer, NULL, "mixed_precision.fp4", "null");
		put(writer, NULL, "mixed_precision.fp4_param_gather", "false");
	}
}

static void put_overlap(struct writer *writer, enum key_id id)
{
	bool on = plan_on(writer->plan, id);

	if (writer->bridge && !on && id != KEY_P2P_OVERLAP && !is_overridden(writer, id))
		return;
	if (id == KEY_P2P_OVERLAP)
		put_switch(writer, "--no-overlap-p2p-communication",
			   "comm_overlap.overlap_p2p_comm", writer->bridge ? on : !on);
	else
		put_switch(writer, keys[id].megatron, keys[id].bridge, on);
}

static void put_dispatcher(struct writer *writer, const char *name)
{
	bool flex = !text_after(name, "all");

	put(writer, "--moe-token-dispatcher-type", "model.moe_token_dispatcher_type",
	    flex ? "flex" : name);
	/* Bridge tunes for the backend that it finds named, whatever the dispatcher. */
	put(writer, flex ? "--moe-flex-dispatcher-backend" : NULL,
	    "model.moe_flex_dispatcher_backend", flex ? name : "null");
}

static void put_recompute(struct writer *writer, const char *text)
{
	struct words parts = words_split(writer->arena, text, ":");

	put(writer, "--recompute-granularity", "model.recompute_granularity", parts.items[0]);
	if (parts.count == 2)
		put_list(writer, "--recompute-modules", "model.recompute_modules", parts.items[1]);
	if (parts.count == 3) {
		put(writer, "--recompute-method", "model.recompute_method", parts.items[1]);
		put(writer, "--recompute-num-layers", "model.recompute_num_layers", parts.items[2]);
	} else {
		/* Megatron Core refuses these beside selective recomputation. */
		put(writer, NULL, "model.recompute_method", "null");
		put(writer, NULL, "model.recompute_num_layers", "null");
	}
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
		put(writer, NULL, "model.fine_grained_activation_offloading", "false");
	if (id == KEY_RECOMPUTE)
		put(writer, NULL, "model.recompute_granularity", "null");
	else if (id == KEY_CUDA_GRAPH)
		put(writer, NULL, keys[id].bridge, "none");
	else if (keys[id].section != SECTION_BATCH)
		put(writer, NULL, keys[id].bridge, nothing[keys[id].type]);
}

static void put_layout(struct writer *writer, const struct pp_layout *layout)
{
	const char *symbols = layout->symbols;

	/* The user has skipped the rule, and may have a fork that reads more than smoe does. */
	if (layout->problem)
		symbols = spelling_one_word(writer->arena,
					    recipe_text(writer->plan->recipe, KEY_LAYOUT));
	put(writer, keys[KEY_LAYOUT].megatron, keys[KEY_LAYOUT].bridge,
	    writer->bridge ? text_format(writer->arena, "\"%s\"", symbols) : symbols);
}

/* Megatron-LM refuses the flag beside another way of interleaving; Bridge wants it to agree. */
static bool put_implied_vpp(struct writer *writer)
{
	const struct plan *plan = writer->plan;

	if (!plan->recipe->pp_layout && !plan_has(plan, KEY_LAYERS_PER_VIRTUAL_STAGE) &&
	    plan_number(plan, KEY_VPP) != 1)
		return false;
	put(writer, NULL, keys[KEY_VPP].bridge,
	    plan->vpp > 1 ? text_format(writer->arena, "%ld", plan->vpp) : "null");
	return true;
}

/* The keys that the plan derives, whatever the recipe says. */
static bool put_derived(struct writer *writer, enum key_id id)
{
	const struct plan *plan = writer->plan;
	long size = plan_size(plan, id);
	bool is_overlap = id == KEY_EP_OVERLAP || id == KEY_TP_OVERLAP || id == KEY_P2P_OVERLAP;

	if (size)
		put_size(writer, id, size);
	else if (id == KEY_SP)
		put_switch(writer, keys[id].megatron, keys[id].bridge, plan->sp);
	else if (id == KEY_LAYOUT && plan->recipe->pp_layout)
		put_layout(writer, plan->recipe->pp_layout);
	else if (is_overlap && (plan_on(plan, id) || recipe_off(plan->recipe, id)))
		put_overlap(writer, id);
	else
		return id == KEY_VPP && put_implied_vpp(writer);
	return true;
}

static void put_given(struct writer *writer, enum key_id id, const char *text)
{
	const struct key *key = &keys[id];
	bool on = plan_on(writer->plan, id);

	if (id == KEY_OFFLOAD)
		put_switch(writer, "--fine-grained-activation-offloading",
			   "model.fine_grained_activation_offloading", true);
	if (id == KEY_PRECISION)
		put_precision(writer, text);
	else if (id == KEY_DISPATCHER)
		put_dispatcher(writer, text);
	else if (id == KEY_RECOMPUTE)
		put_recompute(writer, text);
	else if (id == KEY_ROUTING)
		put_switch(writer, "--moe-router-force-load-balancing",
			   "model.moe_router_force_load_balancing",
			   text_equal(text, "forced-balance"));
	else if (id == KEY_CROSS_ENTROPY_FUSION && text_equal(text, "auto"))
		put_switch(writer, key->megatron, key->bridge,
			   !plan_on(writer->plan, KEY_DETERMINISTIC));
	else if (key->type == TYPE_SWITCH)
		put_switch(writer, key->megatron, key->bridge, on);
	else if (key->type == TYPE_LIST)
		put_list(writer, key->megatron, key->bridge, text);
	else
		put(writer, key->megatron, key->bridge, text);
	if (id == KEY_SEQ)
		put(writer, NULL, "dataset.seq_length", text);
}

static struct words write_flags(struct arena *arena, const struct plan *plan, bool bridge)
{
	struct writer writer = { .arena = arena, .plan = plan, .bridge = bridge };
	unsigned features = plan_features(plan);

	for (enum key_id id = 0; id < KEY_COUNT; id++) {
		const struct value *value = &plan->recipe->values[id];

		if (keys[id].section < SECTION_PARALLEL || put_derived(&writer, id))
			continue;
		if (value->state == VALUE_GIVEN)
			put_given(&writer, id, value->text);
		else if (value->state == VALUE_NONE)
			put_none(&writer, id);
		flags_add_companions(arena, features, id, bridge, &writer.words);
	}
	return writer.words;
}

struct words flags_write_megatron(struct arena *arena, const struct plan *plan)
{
	struct words words = write_flags(arena, plan, false);
	struct arguments stored = spelling_stored(arena, plan, KEY_ARGS);

	omissions_apply(arena, plan, &stored);
	return spelling_join(arena, plan, &words, &stored);
}

struct words flags_write_bridge(struct arena *arena, const struct plan *plan)
{
	struct words words = write_flags(arena, plan, true);

	bridge_args_write(arena, plan, &words);
	return words;
}
