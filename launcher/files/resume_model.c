/* A checkpoint's model beside the job's. Megatron compares three of these flags itself. */
#include <string.h>

#include "core/base/number.h"
#include "launcher/files/loading.h"

enum effect {
	RESHAPES, /* a weight has another shape */
	ADDS,	  /* there are more weights with it, of a shape that its value gives */
	KEEPS,	  /* the same for values that are saved but not trained */
	ALTERS,	  /* the same weights compute something else */
	EXTENDS	  /* likewise, but a fine-tuning often means to */
};

enum model_kind {
	ALL_MODELS,
	WITH_EXPERTS,
	WITH_DENSE_MLP,
	WITH_MLA,
	WITH_ROPE,
	WITHOUT_BIAS
};

static const struct model_flag {
	enum flag_id id;
	enum effect effect;
	enum model_kind models;
	const char *adding; /* the one value with which it ADDS; "none" for its absence */
	bool is_optional;   /* its absence means none, and not a value that Megatron works out */
} model_flags[] = {
	{ .id = FLAG_hidden_size, RESHAPES },
	{ .id = FLAG_num_experts, RESHAPES, .is_optional = true },
	{ .id = FLAG_multi_latent_attention, RESHAPES },
	{ .id = FLAG_swiglu, RESHAPES },
	{ .id = FLAG_ffn_hidden_size, RESHAPES, WITH_DENSE_MLP },
	{ .id = FLAG_q_lora_rank, RESHAPES, WITH_MLA, .is_optional = true },
	{ .id = FLAG_kv_lora_rank, RESHAPES, WITH_MLA },
	{ .id = FLAG_v_head_dim, RESHAPES, WITH_MLA },
	{ .id = FLAG_moe_shared_expert_intermediate_size, ADDS, WITH_EXPERTS, .is_optional = true },
	{ .id = FLAG_untie_embeddings_and_output_weights, ADDS },
	{ .id = FLAG_qk_layernorm, ADDS },
	{ .id = FLAG_disable_bias_linear, ADDS, .adding = "none" },
	{ .id = FLAG_add_qkv_bias, ADDS, WITHOUT_BIAS },
	{ .id = FLAG_normalization, ADDS, .adding = "LayerNorm" },
	{ .id = FLAG_position_embedding_type, ADDS, .adding = "learned_absolute" },
	{ .id = FLAG_moe_router_enable_expert_bias, KEEPS, WITH_EXPERTS },
	{ .id = FLAG_moe_router_topk, ALTERS, WITH_EXPERTS },
	{ .id = FLAG_moe_router_score_function, ALTERS, WITH_EXPERTS },
	{ .id = FLAG_moe_router_pre_softmax, EXTENDS, WITH_EXPERTS },
	{ .id = FLAG_moe_router_topk_scaling_factor, EXTENDS, WITH_EXPERTS, .is_optional = true },
	{ .id = FLAG_moe_router_group_topk, EXTENDS, WITH_EXPERTS, .is_optional = true },
	{ .id = FLAG_rotary_base, EXTENDS, WITH_ROPE },
	{ .id = FLAG_rotary_percent, EXTENDS, WITH_ROPE },
	{ .id = FLAG_rotary_interleaved, EXTENDS, WITH_ROPE },
	{ .id = FLAG_squared_relu, EXTENDS },
	{ .id = FLAG_norm_epsilon, EXTENDS },
};

/* With these, Megatron changes flags of the table for itself. */
static const enum flag_id obscuring[] = { FLAG_use_rotary_position_embeddings, FLAG_quick_geglu,
					  FLAG_heterogeneous_layers_config_path,
					  FLAG_no_position_embedding };

static bool is_of_kind(const struct plan *plan, const struct arguments *arguments,
		       enum model_kind models)
{
	if (models == WITH_EXPERTS)
		return plan_has(plan, KEY_EXPERTS);
	if (models == WITH_DENSE_MLP)
		return plan_has_dense_mlp(plan);
	if (models == WITH_MLA)
		return plan_uses_mla(plan);
	if (models == WITH_ROPE)
		return text_equal(arguments_value(arguments, FLAG_position_embedding_type), "rope");
	if (models == WITHOUT_BIAS)
		return arguments_get(arguments, FLAG_disable_bias_linear) != NULL;
	return true;
}

/* Whether a weight that the checkpoint lacks is left as it was initialised. */
static bool takes_partial(struct reading *reading, const struct loading *loading)
{
	const char *strictness = reading_text(reading, FLAG_dist_ckpt_strictness);

	return loading->checkpoint->format != FORMAT_TORCH_DIST ||
	       (!text_equal(strictness, "assume_ok_unexpected") &&
		!text_after(strictness, "raise"));
}

/* Returns whether the weights load all the same. */
static bool report(struct reading *reading, const struct loading *loading, enum effect effect,
		   bool job_has_more, const char *saved, const char *own)
{
	bool are_trained = effect == ADDS && loading->loads_optimizer;
	bool counts = effect == ADDS || effect == KEEPS;
	const char *result = "its weights would silently compute something else";
	bool fails = effect == RESHAPES;

	if (counts && job_has_more) {
		result = "the weights that it lacks would stay random";
		fails = are_trained || !takes_partial(reading, loading);
	} else if (counts) {
		result = "some of its weights would silently be dropped";
		fails = are_trained && optimizer_is_fixed(loading);
	}
	if (fails)
		reading_refuse(reading, RULE_RESUME_MODEL,
			       "%s was saved with %s, so it cannot be loaded with %s; give the job "
			       "the saved model, which `smoe import %s` shows",
			       loading->name, saved, own,
			       text_shell_word(reading->arena, loading->name));
	else
		reading_warn(reading, RULE_RESUME_MODEL,
			     "%s was saved with %s, so with %s %s; `smoe import %s` shows the "
			     "saved model",
			     loading->name, saved, own, result,
			     text_shell_word(reading->arena, loading->name));
	return !fails;
}

static bool adds_weights(const struct model_flag *row, const char *value)
{
	if (row->adding)
		return text_equal(text_or_else(value, "none"), row->adding);
	return value != NULL;
}

static bool judge_flag(struct reading reading, const struct loading *loading,
		       const struct model_flag *row)
{
	const struct run *run = reading.run;
	const char *saved = loading_saved(reading.arena, loading, row->id);
	const char *own = reading_text(&reading, row->id);
	bool may_be_absent = row->is_optional || !flag_table[row->id].form.arity;
	enum effect effect = row->effect;

	if (reading.unknown || !loading->spellings[row->id] || values_equal(saved, own) ||
	    (!may_be_absent && (!saved || !own)))
		return true;
	if (!is_of_kind(&run->plan, &run->flags.arguments, row->models) ||
	    !is_of_kind(&loading->plan, &loading->arguments, row->models))
		return true;
	if (effect == EXTENDS && !(loading->resumes && loading->by_same_trainer))
		return true;
	if (effect == ADDS && adds_weights(row, saved) == adds_weights(row, own))
		effect = row->adding ? EXTENDS : RESHAPES;
	if (effect == EXTENDS && !loading->by_same_trainer)
		return true;
	return report(&reading, loading, effect, adds_weights(row, own),
		      reading_spelled(&reading, row->id, saved),
		      reading_spelled(&reading, row->id, own));
}

/* Megatron saves each weight of all the layers as one tensor, unless the layers differ. */
static bool has_stacked_layers(const struct plan *plan)
{
	return !plan_has(plan, KEY_EXPERTS) || !plan_has_dense_mlp(plan);
}

static bool judge_layers(struct reading reading, const struct loading *loading)
{
	const struct plan *saved = &loading->plan;
	const struct plan *own = &reading.run->plan;
	enum effect effect = RESHAPES;

	reading_key(&reading, KEY_LAYERS);
	if (reading.unknown || !saved->layers || !own->layers || saved->layers == own->layers)
		return true;
	if (!loading->resumes &&
	    (!has_stacked_layers(saved) || loading->checkpoint->format == FORMAT_TORCH))
		effect = ADDS;
	return report(&reading, loading, effect, own->layers > saved->layers,
		      text_format(reading.arena, "%ld layers", saved->layers),
		      text_format(reading.arena, "%ld", own->layers));
}

static bool judge_experts(struct reading reading, const struct loading *loading)
{
	const struct plan *saved = &loading->plan;
	const struct plan *own = &reading.run->plan;
	long saved_width = first_of(loading_number(loading, "moe_ffn_hidden_size"),
				    loading_number(loading, "ffn_hidden_size"));
	long width = reading_key(&reading, KEY_MOE_FFN);

	if (!width)
		width = reading_key(&reading, KEY_FFN);
	if (!plan_has(saved, KEY_EXPERTS) || !plan_has(own, KEY_EXPERTS) || reading.unknown)
		return true;
	if (width && saved_width && width != saved_width)
		return report(&reading, loading, RESHAPES, false,
			      text_format(reading.arena, "experts of width %ld", saved_width),
			      text_format(reading.arena, "%ld", width));
	reading_key(&reading, KEY_MOE_LAYER_FREQ);
	for (long layer = 0; !reading.unknown && layer < number_min(saved->layers, own->layers);
	     layer++)
		if (plan_mlp_symbol(saved, layer) != plan_mlp_symbol(own, layer))
			return report(&reading, loading, ADDS, true,
				      text_format(reading.arena, "another kind of MLP in layer %ld",
						  layer + 1),
				      "this --moe-layer-freq");
	return true;
}

/* A fine-tuning often does without these layers, and means to. */
static bool judge_mtp(struct reading reading, const struct loading *loading)
{
	bool had = loading->plan.mtp_layers > 0;
	bool has = reading_key(&reading, KEY_MTP_LAYERS) > 0;

	if (reading.unknown || !loading->spellings[FLAG_mtp_num_layers] || had == has ||
	    (had && !loading->resumes))
		return true;
	return report(&reading, loading, ADDS, has, had ? "MTP layers" : "no MTP layers",
		      has ? "some" : "none");
}

struct attention {
	long heads;
	long groups;
	long channels;
};

static struct attention attention_of(const struct plan *plan)
{
	long heads = plan_number(plan, KEY_HEADS);

	return (struct attention){ heads, first_of(plan_number(plan, KEY_QUERY_GROUPS), heads),
				   first_of(plan_number(plan, KEY_KV_CHANNELS),
					    exact_quotient(plan_number(plan, KEY_HIDDEN), heads)) };
}

static const char *attention_text(struct arena *arena, const struct attention *attention)
{
	return text_format(arena, "%ld heads of size %ld in %ld groups", attention->heads,
			   attention->channels, attention->groups);
}

static bool judge_attention(struct reading reading, const struct loading *loading)
{
	struct attention saved = attention_of(&loading->plan);
	struct attention own = attention_of(&reading.run->plan);

	reading_key(&reading, KEY_HEADS);
	reading_key(&reading, KEY_QUERY_GROUPS);
	reading_key(&reading, KEY_KV_CHANNELS);
	if (reading.unknown || !saved.channels || !own.channels)
		return true;
	if (plan_uses_mla(&loading->plan) ? saved.heads == own.heads
					  : !memcmp(&saved, &own, sizeof(own)))
		return true;
	bool has_same_shapes = saved.heads * saved.channels == own.heads * own.channels &&
			       saved.groups * saved.channels == own.groups * own.channels &&
			       !plan_uses_mla(&loading->plan);

	/* Megatron-LM compares the heads itself, unless it loads only the weights. */
	return report(&reading, loading, has_same_shapes && !loading->resumes ? ALTERS : RESHAPES,
		      false, attention_text(reading.arena, &saved),
		      attention_text(reading.arena, &own));
}

/* --use-checkpoint-args takes the rest from the checkpoint, whatever the command says. */
static bool judge_given_sizes(struct reading reading, const struct loading *loading)
{
	static const enum flag_id sizes[] = { FLAG_num_layers, FLAG_hidden_size,
					      FLAG_num_attention_heads };

	for (size_t i = 0; i < COUNT_OF(sizes); i++) {
		const char *saved = loading_saved(reading.arena, loading, sizes[i]);
		const char *own =
			reading_flag(&reading, sizes[i]) ? reading_text(&reading, sizes[i]) : NULL;

		if (!saved || !own || values_equal(saved, own) ||
		    (sizes[i] != FLAG_hidden_size && !loading->resumes))
			continue;
		reading_refuse(&reading, RULE_RESUME_MODEL,
			       "%s was saved with %s, and the job's %s beats "
			       "--use-checkpoint-args; remove that flag",
			       loading->name, reading_spelled(&reading, sizes[i], saved),
			       reading_spelled(&reading, sizes[i], own));
		return false;
	}
	return true;
}

static void judge_tokenizer_flags(struct reading reading, const struct loading *loading)
{
	static const enum flag_id flags[] = { FLAG_tokenizer_type, FLAG_vocab_size };
	const char *type = loading_saved(reading.arena, loading, FLAG_tokenizer_type);

	for (size_t i = 0;
	     loading->by_same_trainer && !reading.run->resolved && i < COUNT_OF(flags); i++) {
		const char *saved = loading_saved(reading.arena, loading, flags[i]);
		const char *own = reading_text(&reading, flags[i]);

		if (saved && own && !values_equal(saved, own) && (i || loading->resumes))
			reading_warn(&reading, RULE_RESUME_DIFFERS,
				     "%s was saved with %s, so with %s its embeddings may stand "
				     "for other tokens; use the tokenizer that it was trained with",
				     loading->name, reading_spelled(&reading, flags[i], saved),
				     reading_spelled(&reading, flags[i], own));
		/* Any other has a size of its own. */
		if (!text_equal(type, own) || !text_equal(type, "NullTokenizer"))
			return;
	}
}

bool judge_model(struct reading reading, const struct loading *loading)
{
	const struct run *run = reading.run;
	bool loads = true;

	if (!run->resolved && reading_flag(&reading, FLAG_use_checkpoint_args))
		return judge_given_sizes(reading, loading);
	if (arguments_get_any(&run->flags.arguments, obscuring, COUNT_OF(obscuring)))
		return judge_layers(reading, loading);
	/* A hybrid model may take the layers of another kind. */
	if (plan_has(&run->plan, KEY_HYBRID_PATTERN) !=
	    plan_has(&loading->plan, KEY_HYBRID_PATTERN))
		return true;
	judge_tokenizer_flags(reading, loading);
	for (size_t i = 0; i < COUNT_OF(model_flags); i++) {
		loads &= judge_flag(reading, loading, &model_flags[i]);
		if (!loads && model_flags[i].effect == RESHAPES)
			return false;
	}
	if (plan_has(&run->plan, KEY_HYBRID_PATTERN))
		return judge_layers(reading, loading) && loads;
	return judge_layers(reading, loading) && judge_attention(reading, loading) &&
	       judge_experts(reading, loading) && judge_mtp(reading, loading) && loads;
}
