/*
 * Lists the tensors that each block saves, after Megatron Core's transformer/ and ssm/. What
 * Transformer Engine and the mixers' kernels save is inferred from their inputs and outputs.
 */
#include "core/memory/activations.h"

#include <string.h>

#include "core/base/text.h"
#include "core/memory/bytes.h"
#include "core/plan/features.h"
#include "core/recipe/recipe_args.h"

#define MAMBA_CHUNK_TOKENS 128
#define DELTA_NET_CHUNK_TOKENS 64

/* The names of `recompute` and `offload`. A tensor belongs to any number of them. */
enum module {
	RECOMPUTED_CORE_ATTN = 1 << 0,
	RECOMPUTED_LAYERNORM = 1 << 1,
	RECOMPUTED_MLA_UP_PROJ = 1 << 2,
	RECOMPUTED_MLP = 1 << 3,
	RECOMPUTED_MOE = 1 << 4,
	RECOMPUTED_MOE_ACT = 1 << 5,
	RECOMPUTED_SHARED_EXPERTS = 1 << 6,
	RECOMPUTED_GDN_NORM_OUT = 1 << 7,
	OFFLOADED_ATTN_NORM = 1 << 8,
	OFFLOADED_QKV_LINEAR = 1 << 9,
	OFFLOADED_CORE_ATTN = 1 << 10,
	OFFLOADED_ATTN_PROJ = 1 << 11,
	OFFLOADED_MLP_NORM = 1 << 12,
	OFFLOADED_EXPERT_FC1 = 1 << 13,
	OFFLOADED_MOE_ACT = 1 << 14,
	OFFLOADED_FUSED_GROUP_MLP = 1 << 15
};

static const char *const recomputable[] = {
	"core_attn", "layernorm", "mla_up_proj",    "mlp",
	"moe",	     "moe_act",	  "shared_experts", "gdn_norm_out"
};
static const char *const offloadable[] = {
	"attn_norm", "qkv_linear", "core_attn", "attn_proj",
	"mlp_norm",  "expert_fc1", "moe_act",	"fused_group_mlp"
};

struct ledger {
	const struct placement *placement;
	const struct recipe *recipe;
	const struct model *model;
	struct batch batch;
	double tp;
	double plain;	   /* bytes for each number */
	double gemm_input; /* likewise */
	unsigned recomputed;
	unsigned moved;
	struct activations totals;
};

static unsigned modules_in(const char *list, const char *const *names, size_t count, unsigned first)
{
	unsigned modules = 0;

	for (size_t i = 0; i < count; i++)
		if (comma_list_has(list, names[i]))
			modules |= first << i;
	return modules;
}

static unsigned recomputed_modules(const struct recipe *recipe)
{
	const char *list = recipe_recomputed(recipe);
	unsigned modules =
		modules_in(list, recomputable, COUNT_OF(recomputable), RECOMPUTED_CORE_ATTN);

	if (recipe_uses_flag(recipe, FLAG_moe_layer_recompute))
		modules |= RECOMPUTED_MOE;
	return modules;
}

static void pass(struct ledger *ledger, double bytes)
{
	ledger->totals.passing += bytes;
}

/* A tensor that the backward pass needs, and the modules that it belongs to. */
static void save(struct ledger *ledger, double bytes, unsigned modules)
{
	double moved = 0;

	if (modules & ledger->recomputed) {
		pass(ledger, bytes);
		return;
	}
	if (modules & ledger->moved &&
	    bytes >= ledger->plain *
			     recipe_flag_number(ledger->recipe, FLAG_min_offloaded_tensor_size))
		moved = bytes * smaller(recipe_flag_number(ledger->recipe,
							   FLAG_activation_offload_fraction),
					1);
	ledger->totals.offloaded += moved;
	ledger->totals.saved += bytes - moved;
}

/* A block's normalized input, in the format in which its first GEMM saves it. */
static double normed_input(const struct ledger *ledger)
{
	return ledger->batch.own_tokens * ledger->model->hidden * ledger->gemm_input;
}

/* The bytes of one number for each token and unit of `width`, over the tensor-parallel ranks. */
static double across(const struct ledger *ledger, double width)
{
	return ledger->batch.tokens * width / ledger->tp;
}

static bool has_fused_attention(const struct ledger *ledger)
{
	const struct recipe *recipe = ledger->recipe;

	return ledger->plain < FP32_BYTES &&
	       !recipe_flag_is(recipe, FLAG_transformer_impl, "local") &&
	       !recipe_flag_is(recipe, FLAG_attention_backend, "unfused") &&
	       !recipe_flag_is(recipe, FLAG_attention_backend, "local");
}

/* Unfused attention holds a score for every pair of tokens in every head. */
static void list_scores(struct ledger *ledger, double queries, double output)
{
	const struct recipe *recipe = ledger->recipe;
	const struct model *model = ledger->model;
	double scores = across(ledger, model->heads) * (double)recipe_number(recipe, KEY_SEQ);
	double bytes = ledger->plain;

	if (bytes < FP32_BYTES && recipe_uses_flag(recipe, FLAG_no_masked_softmax_fusion) &&
	    recipe_uses_flag(recipe, FLAG_attention_softmax_in_fp32))
		bytes += FP32_BYTES;
	/* Dropout keeps its result and a mask. Without it, softmax needs one more gradient. */
	if (recipe_flag_number(recipe, FLAG_attention_dropout) > 0)
		bytes += ledger->plain + 1;
	else
		pass(ledger, scores * ledger->plain);
	pass(ledger, scores * ledger->plain);
	save(ledger, scores * bytes, RECOMPUTED_CORE_ATTN | OFFLOADED_CORE_ATTN);
	/* Keys and values are repeated for each head of their group. */
	if (model->groups < model->heads)
		save(ledger, 2 * queries, RECOMPUTED_CORE_ATTN | OFFLOADED_CORE_ATTN);
	save(ledger, output / ledger->plain * ledger->gemm_input, OFFLOADED_ATTN_PROJ);
}

static void list_attention(struct ledger *ledger)
{
	const struct model *model = ledger->model;
	double groups = larger(model->groups, ledger->tp);
	double queries = across(ledger, model->heads * model->query_size) * ledger->plain;
	double output = across(ledger, model->heads * model->value_size) * ledger->plain;
	double head_keys = across(ledger, groups * model->query_size) * ledger->plain;
	double values = across(ledger, groups * model->value_size) * ledger->plain;
	double latents = ledger->batch.own_tokens * (model->query_rank + model->kv_rank);

	if (model->mla) {
		save(ledger, ledger->batch.hidden, OFFLOADED_ATTN_NORM);
		save(ledger, normed_input(ledger), RECOMPUTED_LAYERNORM | OFFLOADED_QKV_LINEAR);
		save(ledger, latents * ledger->plain, 0);
		save(ledger, latents * ledger->gemm_input, RECOMPUTED_MLA_UP_PROJ);
	} else {
		/* The norm is part of the projection here, and so no module of its own. */
		save(ledger, ledger->batch.hidden, 0);
		save(ledger, normed_input(ledger), OFFLOADED_QKV_LINEAR);
		if (recipe_uses_flag(ledger->recipe, FLAG_qk_layernorm))
			save(ledger, queries + head_keys, 0);
	}
	save(ledger, queries + head_keys + values,
	     OFFLOADED_CORE_ATTN | (model->mla ? RECOMPUTED_MLA_UP_PROJ : 0));
	if (model->output_gate)
		save(ledger, 2 * output, 0);
	if (!has_fused_attention(ledger)) {
		list_scores(ledger, queries, output);
		return;
	}
	save(ledger, output, OFFLOADED_ATTN_PROJ);
	if (ledger->gemm_input < ledger->plain && ledger->placement->formats.scaled_by_tensor)
		save(ledger, output / ledger->plain * ledger->gemm_input, 0);
	if (ledger->placement->plan->cp > 1)
		save(ledger, head_keys + values, 0);
	/* The four gradients, and the queries' once more as an FP32 sum. */
	pass(ledger, queries + head_keys + values + output + queries / ledger->plain * FP32_BYTES);
}

/* What an MLP saves: the output of its first GEMM, and the input of its second. */
static double mlp_bytes(const struct ledger *ledger, double width)
{
	return across(ledger, width) * (ledger->model->gates * ledger->plain + ledger->gemm_input);
}

static void list_mlp(struct ledger *ledger)
{
	const struct model *model = ledger->model;

	save(ledger, ledger->batch.hidden, 0);
	save(ledger, normed_input(ledger) + mlp_bytes(ledger, model->ffn), RECOMPUTED_MLP);
	pass(ledger, across(ledger, model->ffn) * model->gates * ledger->plain);
	if (ledger->placement->plan->sp)
		pass(ledger, ledger->batch.hidden * ledger->tp);
}

/*
 * The ratio of the rows that the experts allocate to those that balanced routing would send them.
 */
static double capacity_factor(const struct ledger *ledger)
{
	const struct recipe *recipe = ledger->recipe;
	enum flag_id flag = FLAG_moe_expert_rank_capacity_factor;

	if (recipe_uses_flag(recipe, FLAG_moe_pad_expert_input_to_capacity))
		flag = FLAG_moe_expert_capacity_factor;
	else if (recipe_uses_flag(recipe, FLAG_moe_paged_stash) &&
		 ledger->placement->formats.quantized)
		flag = FLAG_moe_paged_stash_buffer_size_factor_cuda;
	double factor = recipe_flag_number(recipe, flag);
	if (factor > 0)
		return factor;
	return 1;
}

static bool has_fused_activation(const struct ledger *ledger)
{
	const struct recipe *recipe = ledger->recipe;

	if (recipe_uses_flag(recipe, FLAG_use_transformer_engine_op_fuser) ||
	    plan_features(ledger->placement->plan) & WITH_FUSED_OFFLOAD)
		return true;
	if (recipe_on(recipe, KEY_GATED_MLP))
		return !recipe_uses_flag(recipe, FLAG_no_bias_swiglu_fusion);
	return recipe_uses_flag(recipe, FLAG_use_fused_weighted_squared_relu);
}

static void list_routed_experts(struct ledger *ledger)
{
	const struct plan *plan = ledger->placement->plan;
	const struct model *model = ledger->model;
	double tokens = ledger->batch.own_tokens;
	double rows = tokens * model->topk * (double)plan->etp * capacity_factor(ledger);
	double inputs = rows * model->expert_input;
	double inner = rows * model->expert_ffn / (double)plan->etp;
	double product = inner * model->gates * ledger->plain;
	unsigned all = RECOMPUTED_MOE | OFFLOADED_FUSED_GROUP_MLP;

	save(ledger, inputs * ledger->gemm_input, all | OFFLOADED_EXPERT_FC1);
	save(ledger, product, all | OFFLOADED_MOE_ACT);
	save(ledger, inner * ledger->gemm_input + (has_fused_activation(ledger) ? 0 : product),
	     all | RECOMPUTED_MOE_ACT);

	/* The exchange holds the rows as sent and as received, and alltoall sorts them once more.
	 */
	double copies = plan_is(plan, KEY_DISPATCHER, "alltoall") ? 3 : 2;
	pass(ledger, larger(copies * inputs * ledger->plain, inputs * ledger->plain + product));
	if (!plan_has(plan, KEY_DISPATCHER) || plan_is(plan, KEY_DISPATCHER, "allgather"))
		pass(ledger, tokens * (double)plan_expert_group(plan) * model->expert_input *
				     ledger->plain);
}

static void list_experts(struct ledger *ledger)
{
	const struct model *model = ledger->model;
	double tokens = ledger->batch.own_tokens;

	save(ledger, ledger->batch.hidden, OFFLOADED_MLP_NORM);
	save(ledger, ledger->batch.hidden, RECOMPUTED_LAYERNORM);
	/* The router's scores and probabilities, and a byte for its map. */
	save(ledger, tokens * model->experts * (2 * FP32_BYTES + 1), RECOMPUTED_MOE);
	save(ledger, mlp_bytes(ledger, model->shared_ffn),
	     RECOMPUTED_MOE | RECOMPUTED_SHARED_EXPERTS);
	if (model->shared_ffn > 0 && ledger->gemm_input < ledger->plain)
		save(ledger, normed_input(ledger), RECOMPUTED_MOE | RECOMPUTED_LAYERNORM);
	if (model->latent_experts)
		save(ledger, tokens * model->expert_input * ledger->gemm_input, RECOMPUTED_MOE);
	list_routed_experts(ledger);
}

/* Both mixers rebuild their state at each chunk's start in the backward pass, with its gradient. */
static void list_mixer(struct ledger *ledger, const struct mixer *mixer, double chunk_states)
{
	double projected = across(ledger, mixer->projected) * ledger->plain;

	save(ledger, ledger->batch.hidden + normed_input(ledger) + projected, 0);
	pass(ledger, projected + 2 * across(ledger, mixer->convolved) * ledger->plain);
	pass(ledger, 2 * across(ledger, mixer->inner * mixer->state) * chunk_states);
}

/* One kernel does the convolution and the scan. The gated norm then saves two inputs. */
static void list_mamba(struct ledger *ledger)
{
	const struct mixer *mixer = &ledger->model->mamba;

	list_mixer(ledger, mixer, FP32_BYTES / MAMBA_CHUNK_TOKENS);
	save(ledger, across(ledger, mixer->inner) * (2 * ledger->plain + ledger->gemm_input), 0);
}

static void list_delta_net(struct ledger *ledger)
{
	const struct mixer *mixer = &ledger->model->delta_net;
	double inner = across(ledger, mixer->inner);

	list_mixer(ledger, mixer, ledger->plain / DELTA_NET_CHUNK_TOKENS);
	/* The convolution's result and the normalized queries and keys. */
	save(ledger, (2 * across(ledger, mixer->convolved) - inner) * ledger->plain, 0);
	/* The delta rule's three inputs, one for each value head; its result; and the gate. */
	save(ledger, 5 * inner * ledger->plain, 0);
	save(ledger, inner * (ledger->plain + ledger->gemm_input), RECOMPUTED_GDN_NORM_OUT);
}

struct batch batch_of(const struct placement *placement)
{
	const struct plan *plan = placement->plan;
	struct batch batch = { .tokens = (double)plan_number(plan, KEY_MBS) *
					 (double)plan_number(plan, KEY_SEQ) / (double)plan->cp };

	batch.own_tokens = batch.tokens;
	if (plan->sp)
		batch.own_tokens /= (double)plan->tp;
	batch.hidden = batch.own_tokens * placement->model.hidden * placement->formats.plain;
	return batch;
}

/* Without fused accumulation, a weight's gradient is a temporary tensor until it is added up. */
static void list_weight_gradient(struct ledger *ledger, enum block block)
{
	const struct block_weights *weights = &ledger->placement->weights[block];
	double largest =
		matrices_size(weights->expert, 1) * placement_local_experts(ledger->placement);

	for (size_t i = 0; i < MAX_MATRICES; i++)
		largest = larger(largest, matrices_size(&weights->dense[i], 1));
	pass(ledger, largest * ledger->plain);
}

struct activations activations_of(const struct placement *placement, enum block block,
				  bool quantized)
{
	static void (*const listers[BLOCK_COUNT])(struct ledger *) = {
		[BLOCK_ATTENTION] = list_attention, [BLOCK_MLP] = list_mlp,
		[BLOCK_EXPERTS] = list_experts,	    [BLOCK_MAMBA] = list_mamba,
		[BLOCK_DELTA_NET] = list_delta_net,
	};
	const struct recipe *recipe = placement->plan->recipe;
	struct ledger ledger = {
		.placement = placement,
		.recipe = recipe,
		.model = &placement->model,
		.batch = batch_of(placement),
		.tp = (double)placement->plan->tp,
		.plain = placement->formats.plain,
		.gemm_input = quantized ? placement->formats.gemm_input : placement->formats.plain,
		.recomputed = recomputed_modules(recipe),
		.moved = modules_in(recipe_text(recipe, KEY_OFFLOAD), offloadable,
				    COUNT_OF(offloadable), OFFLOADED_ATTN_NORM),
	};

	listers[block](&ledger);
	if (recipe_flag_number(recipe, FLAG_hidden_dropout) > 0)
		save(&ledger, ledger.batch.hidden / ledger.plain, 0);
	if (recipe_uses_flag(recipe, FLAG_no_gradient_accumulation_fusion))
		list_weight_gradient(&ledger, block);
	return ledger.totals;
}
