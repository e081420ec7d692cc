#include "core/recipe/flag_keys.h"

#include <string.h>

#include "core/base/text.h"
#include "core/recipe/recipe_args.h"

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

/*
 * The flags for values that cannot simply follow the key's own flag. The first row whose `start`
 * begins the value is used, and the rest of the value goes after the row's flags.
 */
static const struct spelling {
	enum key_id id;
	const char *start;
	const char *flags;
} spellings[] = {
	{ KEY_PRECISION, "fp32", "" },
	{ KEY_PRECISION, "bf16", "--bf16" },
	{ KEY_PRECISION, "fp16", "--fp16" },
	/* The formats are those of Megatron-Bridge's mixed-precision presets. */
	{ KEY_PRECISION, "fp8cs", "--bf16 --fp8-format hybrid --fp8-recipe tensorwise" },
	{ KEY_PRECISION, "fp8ds", "--bf16 --fp8-format hybrid --fp8-recipe delayed" },
	{ KEY_PRECISION, "fp8block", "--bf16 --fp8-format hybrid --fp8-recipe blockwise" },
	{ KEY_PRECISION, "mxfp8", "--bf16 --fp8-format e4m3 --fp8-recipe mxfp8" },
	{ KEY_PRECISION, "nvfp4", "--bf16 --fp4-format e2m1" },
	{ KEY_DISPATCHER, "allgather", "--moe-token-dispatcher-type allgather" },
	{ KEY_DISPATCHER, "alltoall", "--moe-token-dispatcher-type alltoall" },
	{ KEY_DISPATCHER, "", "--moe-token-dispatcher-type flex --moe-flex-dispatcher-backend" },
	{ KEY_RECOMPUTE, "selective:", "--recompute-granularity selective --recompute-modules" },
	{ KEY_RECOMPUTE, "selective", "--recompute-granularity selective" },
	{ KEY_RECOMPUTE, "full:block:",
	  "--recompute-granularity full --recompute-method block --recompute-num-layers" },
	{ KEY_RECOMPUTE, "full:uniform:",
	  "--recompute-granularity full --recompute-method uniform --recompute-num-layers" },
	{ KEY_ROUTER_SCORE, "sinkhorn", "--moe-router-load-balancing-type sinkhorn" },
	{ KEY_ROUTER_SCORE, "pre-softmax",
	  "--moe-router-score-function softmax --moe-router-pre-softmax" },
	{ KEY_ROUTER_SCORE, "", "--moe-router-score-function" },
	{ KEY_QUERY_GROUPS, "mla", "--multi-latent-attention" },
	{ KEY_QUERY_GROUPS, "", "--group-query-attention --num-query-groups" },
	{ KEY_OFFLOAD, "", "--fine-grained-activation-offloading --offload-modules" },
	{ KEY_ROUTING, "forced-balance", "--moe-router-force-load-balancing" },
	{ KEY_LINEAR_BIAS, "no", "--disable-bias-linear" },
	{ KEY_P2P_OVERLAP, "no", "--no-overlap-p2p-communication" },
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
	while (id < KEY_COUNT && keys[id].flag != flag)
		id++;
	return id;
}

bool key_has_flag(enum key_id id, enum flag_id flag)
{
	const struct key_flag *row = row_of(flag);

	if (row)
		return row->id == id;
	return flag != FLAG_COUNT && keys[id].flag == flag;
}

static enum flag_id flag_in_role(enum key_id id, enum role role)
{
	for (size_t i = 0; i < COUNT_OF(key_flags); i++)
		if (key_flags[i].id == id && key_flags[i].role == role)
			return key_flags[i].flag;
	return FLAG_COUNT;
}

bool key_has_variant(const struct recipe *recipe, enum key_id id)
{
	for (size_t i = 0; i < COUNT_OF(key_flags); i++)
		if (key_flags[i].id == id && key_flags[i].role <= ROLE_VARIANT &&
		    recipe_uses_flag(recipe, key_flags[i].flag))
			return true;
	return false;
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
	struct statement statement = { .flag = flag_table[flag].name };

	if (argument)
		statement.text = words_join(arena, &argument->values, ",");
	return statement;
}

static const char *value_or_default(const struct arguments *arguments, enum flag_id flag)
{
	return text_or_else(arguments_value(arguments, flag),
			    form_fallback(&flag_table[flag].form));
}

static const char *fp8_recipe_in(const char *flags)
{
	const char *recipe = strstr(flags, "--fp8-recipe ");

	if (!recipe)
		return NULL;
	return strchr(recipe, ' ') + 1;
}

static const char *precision_of(const struct arguments *arguments)
{
	const char *recipe = value_or_default(arguments, FLAG_fp8_recipe);

	if (arguments_get(arguments, FLAG_fp4_format))
		return "nvfp4";
	if (arguments_get(arguments, FLAG_fp8_format)) {
		for (size_t i = 0; i < COUNT_OF(spellings); i++)
			if (text_equal(fp8_recipe_in(spellings[i].flags), recipe))
				return spellings[i].start;
		/* The FP8 recipe is in a shell variable, or is a custom one. */
		return strchr(recipe, '$') ? recipe : "unspecified";
	}
	if (arguments_get(arguments, FLAG_bf16))
		return "bf16";
	if (arguments_get(arguments, FLAG_fp16))
		return "fp16";
	return NULL;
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
	if (!a || (b && b > a))
		return b;
	return a;
}

/* For a key that any one of its flags states: the last of them counts. */
static struct statement last_stated(struct arena *arena, const struct arguments *arguments,
				    enum key_id id)
{
	const struct argument *last = NULL;

	if (keys[id].megatron)
		last = arguments_get(arguments, keys[id].flag);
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

bool key_is_half_said(enum key_id id, const char *text)
{
	return id == KEY_RECOMPUTE && (strstr(text, "::") || text_ends_with(text, ":"));
}

static bool check_values(struct arena *arena, const struct argument *argument, struct error *error)
{
	const struct flag_form *form = flag_form(argument->id, NEWEST_RELEASE);
	struct words choices = words_split(arena, form_choices(form), ",");

	if (!form->arity && argument->values.count)
		return error_set(error, "takes no value");
	for (size_t i = 0; i < argument->values.count; i++) {
		const char *value = argument->values.items[i];

		if (choices.count && !words_contain(&choices, value))
			return error_set(error, "'%s' is not %s%s", text_excerpt(arena, value),
					 words_alternatives(arena, &choices),
					 words_suggest(arena, &choices, value));
		if (form->arity < 0 && strpbrk(value, ", "))
			return error_set(error, "'%s' is one value; put spaces between several",
					 text_excerpt(arena, value));
	}
	return true;
}

/* A key takes any letter case, and words such as none, where Megatron-LM takes neither. */
static bool is_read_as_written(const struct arguments *arguments, enum key_id id, const char *text,
			       const struct value *value)
{
	if (!text_equal(text, value->text))
		return false;
	if (keys[id].type != TYPE_NUMBER || value->number || text_equal(text, "0"))
		return true;
	return id == KEY_EXPERTS && text_equal(arguments_value(arguments, FLAG_num_experts), "0");
}

bool key_parse_flags(struct arena *arena, const struct arguments *arguments, enum key_id id,
		     struct statement *statement, struct value *value, struct error *error)
{
	const char *text = statement->text;

	for (size_t i = 0; i < arguments->count; i++) {
		const struct argument *argument = &arguments->items[i];

		if (!key_has_flag(id, argument->id) ||
		    arguments_get(arguments, argument->id) != argument)
			continue;
		if (!check_values(arena, argument, error)) {
			statement->flag = argument->spelling;
			return false;
		}
	}
	if (!*text)
		return error_set(error, "needs a value after it");
	if (!value_parse(arena, id, text, value, error))
		return false;
	return is_read_as_written(arguments, id, text, value) ||
	       error_set(error, "Megatron-LM does not read '%s' as %s", text_excerpt(arena, text),
			 text_excerpt(arena, value->text));
}

static const struct spelling *spelling_of(enum key_id id, const char *text)
{
	for (size_t i = 0; i < COUNT_OF(spellings); i++)
		if (spellings[i].id == id && text_after(text, spellings[i].start))
			return &spellings[i];
	return NULL;
}

struct flag_list key_spell(struct arena *arena, enum key_id id, const char *text)
{
	struct argument own = { .spelling = keys[id].megatron, .id = keys[id].flag };
	struct flag_list list = { 0 };

	if (!text)
		return list;
	const struct spelling *row = spelling_of(id, text);
	if (row) {
		struct words words = words_split(arena, row->flags, " ");

		words_add_all(arena, &words, words_split(arena, text + strlen(row->start), ","));
		return flag_list_of(arena, &words);
	}
	if (!own.spelling || (keys[id].type == TYPE_SWITCH && !text_equal(text, "yes")))
		return list;
	if (keys[id].type == TYPE_LIST)
		own.values = words_split(arena, text, ",");
	else if (keys[id].type != TYPE_SWITCH)
		words_add(arena, &own.values, text);
	APPEND(arena, list.items, list.count, own);
	return list;
}

/* Whether the flag says anything that its key, with the value `text`, does not. */
static bool says_more(struct arena *arena, const struct argument *argument, const char *text,
		      bool verbatim)
{
	const struct key_flag *row = row_of(argument->id);

	if (!row)
		return false;
	if (!verbatim && (row->role == ROLE_SYNONYM || argument->id == FLAG_recompute_activations))
		return false;
	struct flag_list spelled = key_spell(arena, row->id, text);
	return !flag_list_says(&spelled, argument);
}

bool flag_adds_to_key(struct arena *arena, const struct flag_list *given,
		      const struct argument *argument, const char *text, bool verbatim)
{
	enum key_id id = flag_key(argument->id);

	if (says_more(arena, argument, text, verbatim))
		return true;
	/* A stored flag replaces the key's own flag, so if two flags clash, both are stored. */
	if (key_is_compound(id) && argument->id != FLAG_bf16)
		return false;
	for (size_t i = 0; i < given->count; i++) {
		const struct argument *other = &given->items[i];
		bool is_rival = !key_is_compound(id) || other->id == FLAG_fp16;

		if (is_rival && key_has_flag(id, other->id) && !argument_drops(other) &&
		    says_more(arena, other, text, verbatim))
			return true;
	}
	return false;
}
