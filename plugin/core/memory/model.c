#include "core/memory/model.h"

#include <string.h>

#include "core/base/text.h"
#include "core/memory/bytes.h"
#include "core/recipe/recipe_args.h"

static double given_or(const struct plan *plan, enum key_id id, double fallback)
{
	if (!plan_number(plan, id))
		return fallback;
	return (double)plan_number(plan, id);
}

static double given(const struct plan *plan, enum key_id id)
{
	return given_or(plan, id, 0);
}

/* For a key whose flag has a default. */
static double setting(const struct plan *plan, enum key_id id, enum flag_id flag)
{
	return given_or(plan, id, flag_default_number(flag));
}

static void read_attention(const struct plan *plan, struct model *model)
{
	model->heads = given_or(plan, KEY_HEADS, 1);
	model->groups = given_or(plan, KEY_QUERY_GROUPS, model->heads);
	model->query_size = given_or(plan, KEY_KV_CHANNELS, model->hidden / model->heads);
	model->value_size = model->query_size;
	model->output_gate = recipe_uses_flag(plan->recipe, FLAG_attention_output_gate);
	model->mla = plan_uses_mla(plan);
	if (!model->mla)
		return;
	model->groups = model->heads;
	model->query_rank = given(plan, KEY_Q_LORA_RANK);
	model->kv_rank = setting(plan, KEY_KV_LORA_RANK, FLAG_kv_lora_rank);
	model->rope_size = setting(plan, KEY_QK_ROPE_DIM, FLAG_qk_pos_emb_head_dim);
	model->query_size = setting(plan, KEY_QK_HEAD_DIM, FLAG_qk_head_dim) + model->rope_size;
	model->value_size = setting(plan, KEY_V_HEAD_DIM, FLAG_v_head_dim);
}

static void read_mlps(const struct plan *plan, struct model *model)
{
	model->gates = 1 + plan_on(plan, KEY_GATED_MLP);
	model->ffn = given(plan, KEY_FFN);
	model->experts = given(plan, KEY_EXPERTS);
	model->topk = setting(plan, KEY_TOPK, FLAG_moe_router_topk);
	model->expert_ffn = given_or(plan, KEY_MOE_FFN, model->ffn);
	model->latent_experts = plan_has(plan, KEY_MOE_LATENT);
	model->expert_input = given_or(plan, KEY_MOE_LATENT, model->hidden);
	model->shared_ffn = given(plan, KEY_SHARED_EXPERT_FFN);
}

/* The projection gives a gate, the input with B and C, and a step size for each head. */
static struct mixer read_mamba(const struct plan *plan, double hidden)
{
	double head_size = setting(plan, KEY_MAMBA_HEAD_DIM, FLAG_mamba_head_dim);
	double heads = given_or(plan, KEY_MAMBA_HEADS, 2 * hidden / head_size);
	struct mixer mixer = { .inner = heads * head_size,
			       .state = setting(plan, KEY_MAMBA_STATE_DIM, FLAG_mamba_state_dim) };

	mixer.convolved = mixer.inner +
			  2 * setting(plan, KEY_MAMBA_GROUPS, FLAG_mamba_num_groups) * mixer.state;
	mixer.projected = mixer.inner + mixer.convolved + heads;
	return mixer;
}

/* The projection gives queries, keys, values, a gate, and two numbers for each value head. */
static struct mixer read_delta_net(const struct recipe *recipe)
{
	double heads = recipe_flag_number(recipe, FLAG_linear_num_value_heads);
	struct mixer mixer = {
		.inner = heads * recipe_flag_number(recipe, FLAG_linear_value_head_dim),
		.state = recipe_flag_number(recipe, FLAG_linear_key_head_dim),
	};

	mixer.convolved = mixer.inner +
			  2 * recipe_flag_number(recipe, FLAG_linear_num_key_heads) * mixer.state;
	mixer.projected = mixer.inner + mixer.convolved + 2 * heads;
	return mixer;
}

static enum block block_of(char symbol)
{
	switch (symbol) {
	case 'E':
		return BLOCK_EXPERTS;
	case '-':
		return BLOCK_MLP;
	case 'M':
		return BLOCK_MAMBA;
	case 'G':
		return BLOCK_DELTA_NET;
	default:
		return BLOCK_ATTENTION;
	}
}

static struct blocks blocks_of_pattern(struct arena *arena, const char *pattern)
{
	unsigned char *items = arena_alloc(arena, strlen(pattern) + 1, 1);
	long count = 0;

	for (; *pattern; pattern++)
		if (*pattern != '|')
			items[count++] = (unsigned char)block_of(*pattern);
	return (struct blocks){ items, count };
}

static void order_hybrid(struct arena *arena, const struct recipe *recipe, struct model *model)
{
	const char *depth = recipe_flag_text(arena, recipe, FLAG_mtp_hybrid_override_pattern);

	if (recipe->hybrid->mtp_depths || !depth)
		depth = recipe->hybrid->mtp;
	model->blocks_per_layer = 1;
	model->main = blocks_of_pattern(arena, recipe->hybrid->main);
	model->mtp = blocks_of_pattern(arena, depth);
}

/* A period makes every Nth layer the one with full attention, and a list marks the linear ones. */
static bool is_linear(const struct moe_layers *linear, long layer)
{
	if (linear && linear->period)
		return (layer + 1) % linear->period != 0;
	return linear && moe_layers_has_experts(linear, layer);
}

static void order_transformer(struct arena *arena, const struct plan *plan, struct model *model)
{
	const char *frequency = recipe_flag_text(arena, plan->recipe, FLAG_linear_attention_freq);
	unsigned char *items = arena_alloc(arena, (size_t)plan->layers, 2);
	const struct moe_layers *linear = NULL;
	struct error error;

	if (frequency && recipe_uses_flag(plan->recipe, FLAG_experimental_attention_variant))
		linear = moe_layers_parse(arena, frequency, &error);
	for (long layer = 0; layer < plan->layers; layer++) {
		items[2 * layer] = is_linear(linear, layer) ? BLOCK_DELTA_NET : BLOCK_ATTENTION;
		items[2 * layer + 1] = (unsigned char)block_of(plan_mlp_symbol(plan, layer));
	}
	model->blocks_per_layer = 2;
	model->main = (struct blocks){ items, 2 * plan->layers };
	model->mtp = model_layers(model, plan->layers - 1, 1);
}

bool model_read(struct arena *arena, const struct plan *plan, struct model *model)
{
	if (!plan->layers || !plan_has(plan, KEY_HIDDEN))
		return false;
	*model = (struct model){
		.hidden = given(plan, KEY_HIDDEN),
		.vocab = given_or(plan, KEY_VOCAB,
				  recipe_flag_number(plan->recipe, FLAG_padded_vocab_size)),
		.untied = plan_on(plan, KEY_UNTIED_EMBEDDINGS),
	};
	read_attention(plan, model);
	read_mlps(plan, model);
	model->mamba = read_mamba(plan, model->hidden);
	model->delta_net = read_delta_net(plan->recipe);
	if (plan->recipe->hybrid)
		order_hybrid(arena, plan->recipe, model);
	else
		order_transformer(arena, plan, model);
	return true;
}

/* The projections into MLA's two latents are whole on every rank. */
static void weigh_attention(const struct model *model, double tp, struct matrix *dense)
{
	double queries = model->heads * model->query_size / tp;
	double keys_and_values = model->groups * (model->query_size + model->value_size) / tp;
	double rotary_keys = model->heads * model->rope_size / tp;

	dense[0] = (struct matrix){ model->hidden, model->heads * model->value_size / tp };
	if (!model->mla) {
		dense[1] = (struct matrix){ queries * (1 + model->output_gate) + keys_and_values,
					    model->hidden };
		return;
	}
	dense[1] = (struct matrix){ model->query_rank, model->hidden };
	dense[2] = (struct matrix){ queries, model->query_rank };
	if (model->query_rank <= 0)
		dense[2].columns = model->hidden;
	dense[3] = (struct matrix){ model->kv_rank + model->rope_size, model->hidden };
	dense[4] = (struct matrix){ keys_and_values - rotary_keys, model->kv_rank };
}

static void weigh_mlp(const struct model *model, double input, double width, struct matrix *pair)
{
	pair[0] = (struct matrix){ model->gates * width, input };
	pair[1] = (struct matrix){ input, width };
}

struct block_weights model_block_weights(const struct model *model, enum block block, long tp,
					 long etp)
{
	struct block_weights weights = { .unquantized = model->hidden };
	const struct mixer *mixer = block == BLOCK_MAMBA ? &model->mamba : &model->delta_net;
	double ranks = (double)tp;

	if (block == BLOCK_ATTENTION) {
		weigh_attention(model, ranks, weights.dense);
	} else if (block == BLOCK_MLP) {
		weigh_mlp(model, model->hidden, model->ffn / ranks, weights.dense);
	} else if (block == BLOCK_EXPERTS) {
		weights.unquantized += model->experts * model->hidden;
		weigh_mlp(model, model->expert_input, model->expert_ffn / (double)etp,
			  weights.expert);
		weigh_mlp(model, model->hidden, model->shared_ffn / ranks, weights.dense);
	} else {
		weights.dense[0] = (struct matrix){ mixer->projected / ranks, model->hidden };
		weights.dense[1] = (struct matrix){ model->hidden, mixer->inner / ranks };
	}
	if (block == BLOCK_EXPERTS && model->latent_experts) {
		weights.dense[2] = (struct matrix){ model->expert_input, model->hidden };
		weights.dense[3] = (struct matrix){ model->hidden, model->expert_input };
	}
	return weights;
}

double matrices_size(const struct matrix *matrices, size_t count)
{
	double size = 0;

	for (size_t i = 0; i < count; i++)
		size += matrices[i].rows * matrices[i].columns;
	return size;
}

double model_parameters(const struct plan *plan)
{
	struct arena scratch = { 0 };
	struct model model;
	double of_block[BLOCK_COUNT];

	if (!model_read(&scratch, plan, &model))
		return 0;
	for (enum block block = 0; block < BLOCK_COUNT; block++) {
		struct block_weights weights = model_block_weights(&model, block, 1, 1);

		of_block[block] = weights.unquantized + matrices_size(weights.dense, MAX_MATRICES) +
				  model.experts * matrices_size(weights.expert, 2);
	}
	double total = model.vocab * model.hidden * (1 + model.untied);
	for (long i = 0; i < model.main.count; i++)
		total += of_block[model.main.items[i]];
	arena_release(&scratch);
	return capped(total);
}
