#include "core/memory/chunks.h"

#include <string.h>

#include "core/base/number.h"
#include "core/base/text.h"
#include "core/memory/activations.h"
#include "core/memory/bytes.h"
#include "core/recipe/recipe_args.h"

/* An MTP depth normalizes two inputs, joins them and projects the result: six hidden tensors. */
#define MTP_HIDDEN_TENSORS 6

struct walker {
	const struct placement *placement;
	const struct recipe *recipe;
	struct batch batch;
	struct activations of_block[2][BLOCK_COUNT]; /* plain and quantized */
	long group_layers;			     /* for uniform full recomputation; else 0 */
	long block_layers;			     /* for the block method; else 0 */
	double checkpoint;			     /* the input that such a group keeps */
	long layers_on_host;			     /* whose activations are all offloaded */

	/* For the stage at hand. */
	struct chunk chunk;
	long layers_done;
	double group_saved; /* by the group that is being rebuilt */
};

static struct chunk measure_layer(const struct walker *walker, struct blocks blocks, bool quantized)
{
	struct chunk layer = { 0 };

	for (long i = 0; i < blocks.count; i++) {
		const struct activations *block = &walker->of_block[quantized][blocks.items[i]];

		layer.saved += block->saved;
		layer.offloaded += block->offloaded;
		/* The gradient of the block's output comes on top. */
		layer.highest =
			larger(layer.highest, layer.saved + block->passing + walker->batch.hidden);
	}
	return layer;
}

static void add_layer(struct walker *walker, const struct chunk *layer, bool is_mtp)
{
	struct chunk *chunk = &walker->chunk;
	long place = walker->layers_done++;
	bool rebuilt = walker->group_layers || (place < walker->block_layers && !is_mtp);

	chunk->largest_layer = larger(chunk->largest_layer, layer->saved);
	chunk->offloaded = larger(chunk->offloaded, layer->offloaded);
	if (place < walker->layers_on_host) {
		chunk->highest = larger(chunk->highest, chunk->saved + layer->highest);
		return;
	}
	if (!rebuilt || is_mtp || !walker->group_layers || place % walker->group_layers == 0) {
		walker->group_saved = 0;
		if (rebuilt)
			chunk->saved += walker->checkpoint;
	}
	chunk->highest =
		larger(chunk->highest, chunk->saved + walker->group_saved + layer->highest);
	if (rebuilt)
		walker->group_saved += layer->saved;
	else
		chunk->saved += layer->saved;
}

static void add_mtp(struct walker *walker)
{
	const struct placement *placement = walker->placement;
	struct chunk depth =
		measure_layer(walker, placement->model.mtp, placement_quantizes_mtp(placement));

	depth.saved += MTP_HIDDEN_TENSORS * walker->batch.hidden;
	for (long i = 0; i < placement->plan->mtp_layers; i++)
		add_layer(walker, &depth, true);
}

/* Bytes for each logit. */
struct loss {
	double kept; /* for the backward pass */
	double highest;
};

static bool fuses_loss(const struct recipe *recipe)
{
	return recipe_on(recipe, KEY_CROSS_ENTROPY_FUSION) ||
	       (recipe_is(recipe, KEY_CROSS_ENTROPY_FUSION, "auto") &&
		!recipe_on(recipe, KEY_DETERMINISTIC));
}

/*
 * Megatron's own cross-entropy functions keep an FP32 softmax, which the compiled one cannot
 * compute in place.
 */
static struct loss native_loss(const struct placement *placement)
{
	double plain = placement->formats.plain;

	if (fuses_loss(placement->plan->recipe))
		return (struct loss){ FP32_BYTES, plain + 2 * FP32_BYTES };
	if (plain < FP32_BYTES)
		return (struct loss){ FP32_BYTES, plain + FP32_BYTES };
	return (struct loss){ FP32_BYTES, plain };
}

/* Transformer Engine's kernel writes the gradient over the logits. */
static struct loss loss_of(const struct placement *placement)
{
	const struct recipe *recipe = placement->plan->recipe;

	if (fuses_loss(recipe) && recipe_flag_is(recipe, FLAG_cross_entropy_fusion_impl, "te"))
		return (struct loss){ placement->formats.plain, placement->formats.plain };
	return native_loss(placement);
}

double chunks_native_loss_growth(const struct placement *placement)
{
	struct loss native = native_loss(placement);
	struct loss used = loss_of(placement);

	return batch_of(placement).tokens * placement->vocab_rows *
	       (native.highest - used.highest +
		(double)placement->plan->mtp_layers * (native.kept - used.kept));
}

static double embedding_bytes(const struct placement *placement)
{
	return placement->vocab_rows * placement->model.hidden * placement->formats.plain;
}

static double gathered_hidden(const struct walker *walker)
{
	return walker->batch.hidden * walker->batch.tokens / walker->batch.own_tokens;
}

/* Each MTP depth has a final norm and logits of its own. */
static void add_loss(struct walker *walker)
{
	const struct placement *placement = walker->placement;
	struct chunk *chunk = &walker->chunk;
	struct loss loss = loss_of(placement);
	double logits = walker->batch.tokens * placement->vocab_rows;
	double depths = (double)placement->plan->mtp_layers;
	double backward = logits * placement->formats.plain + gathered_hidden(walker);

	if (recipe_uses_flag(walker->recipe, FLAG_no_gradient_accumulation_fusion))
		backward += embedding_bytes(placement);
	chunk->saved += (1 + depths) * 2 * walker->batch.hidden + depths * logits * loss.kept;
	chunk->highest =
		larger(chunk->highest, chunk->saved + larger(logits * loss.highest, backward));
	chunk->saved += logits * loss.kept;
}

/*
 * Unless told not to, the data loader gives the first and last stages a mask, with a byte for every
 * pair of tokens.
 */
static void add_attention_mask(struct walker *walker)
{
	double mask = walker->batch.tokens * (double)recipe_number(walker->recipe, KEY_SEQ);

	if (recipe_uses_flag(walker->recipe, FLAG_no_create_attention_mask_in_dataloader))
		return;
	walker->chunk.saved += mask;
	walker->chunk.highest += mask;
}

static void measure_stage(struct walker *walker, long stage, long first_layer)
{
	const struct placement *placement = walker->placement;
	bool is_last = stage == placement->plan->pp * placement->plan->vpp - 1;
	struct chunk *chunk = &walker->chunk;

	*chunk = (struct chunk){ 0 };
	walker->layers_done = 0;
	if (stage == 0 && recipe_flag_number(walker->recipe, FLAG_hidden_dropout) > 0)
		chunk->saved = walker->batch.hidden / placement->formats.plain;
	for (long i = first_layer; i < first_layer + placement->stages[stage].layers; i++) {
		struct chunk layer = measure_layer(walker, model_layers(&placement->model, i, 1),
						   formats_quantize(&placement->formats, i));
		add_layer(walker, &layer, false);
	}
	if (placement->stages[stage].has_mtp)
		add_mtp(walker);
	if (is_last)
		add_loss(walker);
	else
		chunk->highest = larger(chunk->highest, chunk->saved + walker->batch.hidden);
	if (stage == 0 || is_last)
		add_attention_mask(walker);
	/* The embedding's gradient is dense, however few rows the batch used. */
	if (stage == 0)
		chunk->afterwards = embedding_bytes(placement) + gathered_hidden(walker);
	chunk->highest = larger(chunk->highest, chunk->saved);
}

static void read_recompute(struct walker *walker)
{
	const struct plan *plan = walker->placement->plan;
	const char *text = recipe_text(walker->recipe, KEY_RECOMPUTE);

	walker->checkpoint = walker->batch.hidden;
	if (!plan->sp && recipe_uses_flag(walker->recipe, FLAG_distribute_saved_activations))
		walker->checkpoint /= (double)plan->tp;
	if (!text || !text_after(text, "full:"))
		return;
	long layers = number_or(strrchr(text, ':') + 1, 1, plan->layers, plan->layers);
	if (text_after(text, "full:block:"))
		walker->block_layers = layers;
	else
		walker->group_layers = layers;
}

const struct chunk *chunks_measure(struct arena *arena, const struct placement *placement)
{
	const struct plan *plan = placement->plan;
	struct chunk *chunks = arena_alloc(arena, (size_t)(plan->pp * plan->vpp), sizeof(*chunks));
	struct walker walker = {
		.placement = placement,
		.recipe = plan->recipe,
		.batch = batch_of(placement),
		.layers_on_host =
			(long)recipe_flag_number(plan->recipe, FLAG_cpu_offloading_num_layers),
	};

	for (enum block block = 0; block < BLOCK_COUNT; block++) {
		bool used = false;

		for (long rank = 0; rank < plan->pp; rank++)
			used |= placement->shares[rank].has_block[block];
		for (int quantized = 0; used && quantized <= placement->formats.quantized;
		     quantized++)
			walker.of_block[quantized][block] =
				activations_of(placement, block, quantized);
	}
	read_recompute(&walker);
	for (long stage = 0, layer = 0; stage < plan->pp * plan->vpp; stage++) {
		measure_stage(&walker, stage, layer);
		chunks[stage] = walker.chunk;
		layer += placement->stages[stage].layers;
	}
	return chunks;
}
