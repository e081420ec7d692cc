#include "core/recipe/flag_keys.h"

#include <string.h>

#include "core/base/text.h"

enum role {
	ROLE_SYNONYM, /* says no more than the key does */
	ROLE_VARIANT, /* sets the key, but is not the flag that the key is written as */
	ROLE_PART,    /* decides the key together with others */
	ROLE_GATE     /* a part, without which the key's own flag is ignored */
};

/* The flags of a key, besides the one in keys.def. */
static const struct key_flag {
	enum flag_id flag;
	enum key_id id;
	enum role role;
	const char *value; /* what a switch sets the key to, if not yes */
} key_flags[] = {
	{ FLAG_hybrid_override_pattern, KEY_HYBRID_PATTERN, ROLE_SYNONYM, NULL },
	{ FLAG_cuda_graph_scope, KEY_CUDA_GRAPH_SCOPES, ROLE_SYNONYM, NULL },
	{ FLAG_encoder_num_layers, KEY_LAYERS, ROLE_SYNONYM, NULL },
	{ FLAG_encoder_seq_length, KEY_SEQ, ROLE_SYNONYM, NULL },
	{ FLAG_disable_bias_linear, KEY_LINEAR_BIAS, ROLE_SYNONYM, "no" },
	{ FLAG_no_overlap_p2p_communication, KEY_P2P_OVERLAP, ROLE_SYNONYM, "no" },
	{ FLAG_moe_router_force_load_balancing, KEY_ROUTING, ROLE_SYNONYM, "forced-balance" },
	{ FLAG_enable_cuda_graph, KEY_CUDA_GRAPH, ROLE_SYNONYM, "local" },
	{ FLAG_external_cuda_graph, KEY_CUDA_GRAPH, ROLE_SYNONYM, "transformer_engine" },
	{ FLAG_use_torch_fsdp2, KEY_FSDP, ROLE_VARIANT, NULL },
	{ FLAG_quick_geglu, KEY_GATED_MLP, ROLE_VARIANT, NULL },
	{ FLAG_group_query_attention, KEY_QUERY_GROUPS, ROLE_GATE, NULL },
	{ FLAG_num_query_groups, KEY_QUERY_GROUPS, ROLE_PART, NULL },
	{ FLAG_fine_grained_activation_offloading, KEY_OFFLOAD, ROLE_GATE, NULL },
	{ FLAG_offload_modules, KEY_OFFLOAD, ROLE_PART, NULL },
	{ FLAG_bf16, KEY_PRECISION, ROLE_PART, NULL },
	{ FLAG_fp16, KEY_PRECISION, ROLE_PART, NULL },
	{ FLAG_fp8_format, KEY_PRECISION, ROLE_PART, NULL },
	{ FLAG_fp8_recipe, KEY_PRECISION, ROLE_PART, NULL },
	{ FLAG_fp4_format, KEY_PRECISION, ROLE_PART, NULL },
	{ FLAG_moe_token_dispatcher_type, KEY_DISPATCHER, ROLE_PART, NULL },
	{ FLAG_moe_flex_dispatcher_backend, KEY_DISPATCHER, ROLE_PART, NULL },
	{ FLAG_recompute_activations, KEY_RECOMPUTE, ROLE_PART, NULL },
	{ FLAG_recompute_granularity, KEY_RECOMPUTE, ROLE_PART, NULL },
	{ FLAG_recompute_modules, KEY_RECOMPUTE, ROLE_PART, NULL },
	{ FLAG_recompute_method, KEY_RECOMPUTE, ROLE_PART, NULL },
	{ FLAG_recompute_num_layers, KEY_RECOMPUTE, ROLE_PART, NULL },
	{ FLAG_moe_router_score_function, KEY_ROUTER_SCORE, ROLE_PART, NULL },
	{ FLAG_moe_router_pre_softmax, KEY_ROUTER_SCORE, ROLE_PART, NULL },
	{ FLAG_moe_router_load_balancing_type, KEY_ROUTER_SCORE, ROLE_PART, NULL },
};

/* The formats are those of Megatron-Bridge's mixed-precision presets. */
static const struct {
	const char *name;
	const char *recipe;
	const char *format;
} fp8_precisions[] = {
	{ "fp8cs", "tensorwise", "hybrid" },
	{ "fp8ds", "delayed", "hybrid" },
	{ "fp8block", "blockwise", "hybrid" },
	{ "mxfp8", "mxfp8", "e4m3" },
};

static const struct key_flag *row_of(enum flag_id flag)
{
	for (size_t i = 0; i < COUNT_OF(key_flags); i++)
		if (key_flags[i].flag == flag)
			return &key_flags[i];
	return NULL;
}

enum key_id flag_key(enum flag_id flag)
{
	const struct key_flag *row = row_of(flag);
	enum key_id id = 0;

	if (row)
		return row->id;
	if (flag == FLAG_COUNT)
		return KEY_COUNT;
	while (id < KEY_COUNT && !text_equal(keys[id].megatron, flag_table[flag].name))
		id++;
	return id;
}

struct words key_detail_flags(struct arena *arena, enum key_id id)
{
	struct words names = { 0 };

	for (size_t i = 0; i < COUNT_OF(key_flags); i++)
		if (key_flags[i].id == id && key_flags[i].role != ROLE_SYNONYM)
			words_add(arena, &names, flag_table[key_flags[i].flag].name);
	return names;
}

static enum flag_id flag_in_role(enum key_id id, enum role role)
{
	for (size_t i = 0; i < COUNT_OF(key_flags); i++)
		if (key_flags[i].id == id && key_flags[i].role == role)
			return key_flags[i].flag;
	return FLAG_COUNT;
}

bool key_is_compound(enum key_id id)
{
	return flag_in_role(id, ROLE_PART) != FLAG_COUNT;
}

enum flag_id key_gate(enum key_id id)
{
	return flag_in_role(id, ROLE_GATE);
}

/* A flag's values with commas between them. */
static struct statement stated(struct arena *arena, const struct arguments *arguments,
			       enum flag_id flag)
{
	const struct argument *argument = arguments_get(arguments, flag);

	return (struct statement){ argument ? words_join(arena, &argument->values, ",") : NULL,
				   flag_table[flag].name };
}

static const char *value_or_default(const struct arguments *arguments, enum flag_id flag)
{
	const char *value = arguments_value(arguments, flag);

	return value ? value : form_fallback(&flag_table[flag].form);
}

static const char *precision_of(const struct arguments *arguments)
{
	const char *recipe = value_or_default(arguments, FLAG_fp8_recipe);

	if (arguments_get(arguments, FLAG_fp4_format))
		return "nvfp4";
	if (arguments_get(arguments, FLAG_fp8_format)) {
		for (size_t i = 0; i < COUNT_OF(fp8_precisions); i++)
			if (text_equal(fp8_precisions[i].recipe, recipe))
				return fp8_precisions[i].name;
		/* One that a variable holds, or a custom one. */
		return strchr(recipe, '$') ? recipe : "unspecified";
	}
	if (arguments_get(arguments, FLAG_bf16))
		return "bf16";
	return arguments_get(arguments, FLAG_fp16) ? "fp16" : NULL;
}

static struct statement dispatcher_of(struct arena *arena, const struct arguments *arguments)
{
	struct statement type = stated(arena, arguments, FLAG_moe_token_dispatcher_type);

	if (!text_equal(type.text, "flex"))
		return type;
	if (arguments_get(arguments, FLAG_moe_flex_dispatcher_backend))
		return stated(arena, arguments, FLAG_moe_flex_dispatcher_backend);
	type.text = value_or_default(arguments, FLAG_moe_flex_dispatcher_backend);
	return type;
}

static struct statement recompute_of(struct arena *arena, const struct arguments *arguments)
{
	struct statement whole = stated(arena, arguments, FLAG_recompute_granularity);
	struct statement modules = stated(arena, arguments, FLAG_recompute_modules);

	if (arguments_get(arguments, FLAG_recompute_activations))
		whole.text = "selective";
	if (text_equal(whole.text, "full"))
		whole.text = text_format(arena, "full:%s:%s",
					 value_or_default(arguments, FLAG_recompute_method),
					 value_or_default(arguments, FLAG_recompute_num_layers));
	if (!text_equal(whole.text, "selective") || !modules.text || !*modules.text)
		return whole;
	modules.text = text_format(arena, "selective:%s", modules.text);
	return modules;
}

static struct statement router_score_of(struct arena *arena, const struct arguments *arguments)
{
	struct statement function = stated(arena, arguments, FLAG_moe_router_score_function);

	if (comma_list_has(stated(arena, arguments, FLAG_moe_router_load_balancing_type).text,
			   "sinkhorn"))
		function.text = "sinkhorn";
	else if (arguments_get(arguments, FLAG_moe_router_pre_softmax) &&
		 (!function.text || text_equal(function.text, "softmax")))
		function.text = "pre-softmax";
	return function;
}

static const struct argument *later_of(const struct argument *a, const struct argument *b)
{
	return !a || (b && b > a) ? b : a;
}

/* For a key that any one of its flags states: the last of them counts. */
static struct statement last_stated(struct arena *arena, const struct arguments *arguments,
				    enum key_id id)
{
	const struct argument *last = NULL;

	if (keys[id].megatron)
		last = arguments_get(arguments, flag_find(keys[id].megatron, NULL));
	for (size_t i = 0; i < COUNT_OF(key_flags); i++)
		if (key_flags[i].id == id && key_flags[i].role != ROLE_GATE)
			last = later_of(last, arguments_get(arguments, key_flags[i].flag));
	if (!last)
		return (struct statement){ 0 };
	const struct key_flag *row = row_of(last->id);
	struct statement statement = { words_join(arena, &last->values, ","), last->spelling };

	if (row && row->value)
		statement.text = row->value;
	else if (keys[id].type == TYPE_SWITCH && !*statement.text)
		statement.text = "yes";
	else if (id == KEY_EXPERTS && text_equal(statement.text, "0"))
		statement.text = "none";
	return statement;
}

struct statement key_read(struct arena *arena, const struct arguments *arguments, enum key_id id)
{
	switch (id) {
	case KEY_PRECISION:
		return (struct statement){ precision_of(arguments),
					   flag_table[FLAG_fp8_recipe].name };
	case KEY_DISPATCHER:
		return dispatcher_of(arena, arguments);
	case KEY_RECOMPUTE:
		return recompute_of(arena, arguments);
	case KEY_ROUTER_SCORE:
		return router_score_of(arena, arguments);
	default:
		return last_stated(arena, arguments, id);
	}
}

static const char *spell_precision(struct arena *arena, const char *name)
{
	for (size_t i = 0; i < COUNT_OF(fp8_precisions); i++)
		if (text_equal(fp8_precisions[i].name, name))
			return text_format(arena, "--bf16 --fp8-format %s --fp8-recipe %s",
					   fp8_precisions[i].format, fp8_precisions[i].recipe);
	if (text_equal(name, "nvfp4"))
		return "--bf16 --fp4-format e2m1";
	return text_equal(name, "fp32") ? NULL : text_format(arena, "--%s", name);
}

static const char *spell_recompute(struct arena *arena, const char *text)
{
	struct words parts = words_split(arena, text, ":");

	if (parts.count == 3)
		return text_format(arena,
				   "--recompute-granularity full --recompute-method %s "
				   "--recompute-num-layers %s",
				   parts.items[1], parts.items[2]);
	if (parts.count == 2)
		return text_format(arena,
				   "--recompute-granularity selective --recompute-modules %s",
				   parts.items[1]);
	return "--recompute-granularity selective";
}

static const char *spell(struct arena *arena, enum key_id id, const char *text)
{
	if (id == KEY_PRECISION)
		return spell_precision(arena, text);
	if (id == KEY_RECOMPUTE)
		return spell_recompute(arena, text);
	if (id == KEY_DISPATCHER)
		return text_format(
			arena, "--moe-token-dispatcher-type %s%s",
			text_after(text, "all") ? "" : "flex --moe-flex-dispatcher-backend ", text);
	if (text_equal(text, "sinkhorn") && id == KEY_ROUTER_SCORE)
		return "--moe-router-load-balancing-type sinkhorn";
	if (text_equal(text, "pre-softmax"))
		return "--moe-router-score-function softmax --moe-router-pre-softmax";
	if (id == KEY_ROUTER_SCORE)
		return text_format(arena, "--moe-router-score-function %s", text);
	if (text_equal(text, "mla") && id == KEY_QUERY_GROUPS)
		return NULL;
	return text_format(arena, "%s %s %s", flag_table[key_gate(id)].name, keys[id].megatron,
			   text);
}

struct words key_spell(struct arena *arena, enum key_id id, const char *text)
{
	return words_split(arena, text ? spell(arena, id, text) : NULL, " ,");
}
