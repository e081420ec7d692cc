#include "core/plan/memory.h"

#include <string.h>

#include "core/base/text.h"
#include "core/plan/stages.h"

#define GRADIENT_BYTES 2.0   /* reduced in BF16; FP32 accumulation takes twice that */
#define OPTIMIZER_BYTES 12.0 /* Adam: an FP32 copy and two FP32 moments */
#define LARGEST_FIGURE 1e18  /* so that callers can add three and count in integers */

/* Parameters by how they are divided among ranks. */
struct weight {
	double dense;
	double expert;
};

static double given(const struct plan *plan, enum key_id id)
{
	return (double)plan_number(plan, id);
}

static double given_or(const struct plan *plan, enum key_id id, double fallback)
{
	return plan_number(plan, id) ? given(plan, id) : fallback;
}

static double latent_attention(const struct plan *plan)
{
	double hidden = given(plan, KEY_HIDDEN);
	double heads = given(plan, KEY_HEADS);
	double plain = given(plan, KEY_QK_HEAD_DIM);
	double rope = given(plan, KEY_QK_ROPE_DIM);
	double value = given(plan, KEY_V_HEAD_DIM);
	double query_rank = given(plan, KEY_Q_LORA_RANK);
	double rank = given(plan, KEY_KV_LORA_RANK);
	double query = hidden * query_rank +
		       given_or(plan, KEY_Q_LORA_RANK, hidden) * heads * (plain + rope);

	return query + hidden * (rank + rope) + rank * heads * (plain + value) +
	       heads * value * hidden;
}

static double attention(const struct plan *plan)
{
	double hidden = given(plan, KEY_HIDDEN);
	double heads = given_or(plan, KEY_HEADS, 1);
	double head_size = given_or(plan, KEY_KV_CHANNELS, hidden / heads);

	if (plan_uses_mla(plan))
		return latent_attention(plan);
	return 2 * hidden * head_size * (heads + given_or(plan, KEY_QUERY_GROUPS, heads));
}

static double mamba(const struct plan *plan)
{
	double hidden = given(plan, KEY_HIDDEN);
	double heads = given(plan, KEY_MAMBA_HEADS);
	double stated_inner = heads * given(plan, KEY_MAMBA_HEAD_DIM);
	double inner = stated_inner > 0 ? stated_inner : 2 * hidden;
	double states = given(plan, KEY_MAMBA_GROUPS) * given(plan, KEY_MAMBA_STATE_DIM);

	return hidden * (3 * inner + 2 * states + heads);
}

/* The hybrid symbols that are not some kind of attention. */
#define LAYER_KINDS "E-MG"

static struct weight layer_weight(const struct plan *plan, char symbol)
{
	double hidden = given(plan, KEY_HIDDEN);
	double matrices = plan_on(plan, KEY_GATED_MLP) ? 3 : 2;
	double experts = given(plan, KEY_EXPERTS);

	switch (symbol) {
	case 'E':
		return (struct weight){
			.dense = hidden * (experts + 2 * given(plan, KEY_MOE_LATENT) +
					   matrices * given(plan, KEY_SHARED_EXPERT_FFN)),
			.expert = experts * matrices * given_or(plan, KEY_MOE_LATENT, hidden) *
				  given_or(plan, KEY_MOE_FFN, given(plan, KEY_FFN)),
		};
	case '-':
		return (struct weight){ .dense = matrices * hidden * given(plan, KEY_FFN) };
	case 'M':
		return (struct weight){ .dense = mamba(plan) };
	case 'G': /* no key gives a gated delta net's size */
		return (struct weight){ 0 };
	default:
		return (struct weight){ .dense = attention(plan) };
	}
}

/* Walks the main model's layers in order. */
struct walk {
	const struct plan *plan;
	const char *pattern; /* NULL for a plain transformer */
	long layer;
	struct weight of_kind[sizeof(LAYER_KINDS)];
};

static struct walk walk_layers(const struct plan *plan)
{
	const struct hybrid *hybrid = plan->recipe->hybrid;
	struct walk walk = { .plan = plan, .pattern = hybrid ? hybrid->main : NULL };

	for (size_t kind = 0; kind < COUNT_OF(walk.of_kind); kind++)
		walk.of_kind[kind] = layer_weight(plan, LAYER_KINDS[kind]);
	return walk;
}

static void add_layer(const struct walk *walk, char symbol, struct weight *weight)
{
	size_t kind = 0;

	while (LAYER_KINDS[kind] && LAYER_KINDS[kind] != symbol)
		kind++;
	weight->dense += walk->of_kind[kind].dense;
	weight->expert += walk->of_kind[kind].expert;
}

static void add_plain_layer(const struct walk *walk, long layer, struct weight *weight)
{
	add_layer(walk, '*', weight);
	add_layer(walk, plan_mlp_symbol(walk->plan, layer), weight);
}

static void add_next_layers(struct walk *walk, long count, struct weight *weight)
{
	for (; count > 0; count--, walk->layer++) {
		while (walk->pattern && *walk->pattern == '|')
			walk->pattern++;
		if (walk->pattern)
			add_layer(walk, *walk->pattern++, weight);
		else
			add_plain_layer(walk, walk->layer, weight);
	}
}

/* One depth only, since several may share their weights. */
static void add_mtp(const struct walk *walk, struct weight *weight)
{
	const struct plan *plan = walk->plan;
	const struct hybrid *hybrid = plan->recipe->hybrid;

	weight->dense += 2 * given(plan, KEY_HIDDEN) * given(plan, KEY_HIDDEN);
	if (!hybrid)
		add_plain_layer(walk, plan->layers - 1, weight);
	for (const char *symbol = hybrid ? hybrid->mtp : ""; *symbol; symbol++)
		add_layer(walk, *symbol, weight);
}

static double capped(double figure)
{
	return figure < LARGEST_FIGURE ? figure : LARGEST_FIGURE;
}

static double embedding(const struct plan *plan)
{
	return given(plan, KEY_VOCAB) * given(plan, KEY_HIDDEN);
}

double memory_parameters(const struct plan *plan)
{
	struct weight weight = { embedding(plan) * (1 + plan_on(plan, KEY_UNTIED_EMBEDDINGS)), 0 };
	struct walk walk = walk_layers(plan);

	if (!plan->layers || !plan_has(plan, KEY_HIDDEN))
		return 0;
	add_next_layers(&walk, plan->layers, &weight);
	return capped(weight.dense + weight.expert);
}

/* FP8 and FP4 runs can keep their weights in the small format. */
static double weight_bytes(const struct plan *plan)
{
	const char *precision = recipe_text(plan->recipe, KEY_PRECISION);

	if (text_equal(precision, "nvfp4"))
		return 0.5;
	return precision && strstr(precision, "fp8") ? 1 : 2;
}

static struct memory rank_memory(const struct plan *plan, struct weight weight, long rank)
{
	long stage_gpus = plan->gpus / plan->pp;
	long dense_shards = plan->dense_grid / (plan->cp * plan->pp);
	long expert_shards = plan->expert_grid / plan->pp;
	double held = weight.dense / (double)dense_shards + weight.expert / (double)expert_shards;
	double spread = (weight.dense + weight.expert) / (double)stage_gpus;
	double optimized = spread * given_or(plan, KEY_OPTIMIZER_INSTANCES, 1);

	if (plan_on(plan, KEY_FSDP))
		held = optimized = spread;
	else if (recipe_off(plan->recipe, KEY_DISTRIBUTED_OPTIMIZER))
		optimized = held;
	return (struct memory){ .stage = rank,
				.weights = capped(held * weight_bytes(plan)),
				.gradients = capped(held * GRADIENT_BYTES),
				.optimizer = capped(optimized * OPTIMIZER_BYTES) };
}

static void find_heaviest(struct arena *arena, const struct plan *plan, const struct stage *stages,
			  struct memory *heaviest)
{
	struct weight *ranks = arena_alloc(arena, (size_t)plan->pp, sizeof(*ranks));
	struct walk walk = walk_layers(plan);
	double most = 0;

	ranks[0].dense += embedding(plan);
	if (plan->pp > 1 || plan_on(plan, KEY_UNTIED_EMBEDDINGS))
		ranks[plan->pp - 1].dense += embedding(plan);
	for (long i = 0; i < plan->pp * plan->vpp; i++) {
		add_next_layers(&walk, stages[i].layers, &ranks[i % plan->pp]);
		if (stages[i].has_mtp)
			add_mtp(&walk, &ranks[i % plan->pp]);
	}
	for (long rank = 0; rank < plan->pp; rank++) {
		struct memory memory = rank_memory(plan, ranks[rank], rank);

		if (memory_total(&memory) > memory_total(heaviest))
			*heaviest = memory;
		if (memory.weights + memory.gradients > most)
			most = memory.weights + memory.gradients;
	}
	heaviest->most_without_optimizer = most;
}

bool memory_floor(const struct plan *plan, struct memory *memory)
{
	struct arena scratch = { 0 };

	*memory = (struct memory){ 0 };
	if (!plan->dp || !plan->edp || !plan_has(plan, KEY_HIDDEN))
		return false;
	const struct stage *stages = stages_split(&scratch, plan);
	if (stages) {
		find_heaviest(&scratch, plan, stages, memory);
		memory->parameters = memory_parameters(plan);
	}
	arena_release(&scratch);
	return stages != NULL;
}

double memory_total(const struct memory *memory)
{
	return memory->weights + memory->gradients + memory->optimizer;
}
