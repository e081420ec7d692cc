#include "core/memory/share.h"

#include <string.h>

#include "core/base/number.h"
#include "core/memory/bytes.h"
#include "core/recipe/recipe_args.h"

static double vocab_rows(const struct plan *plan, const struct model *model)
{
	long unit = (long)recipe_flag_number(plan->recipe, FLAG_make_vocab_size_divisible_by);
	double padded = recipe_flag_number(plan->recipe, FLAG_padded_vocab_size);

	if (padded > 0)
		return padded / (double)plan->tp;
	if (!unit || recipe_uses_flag(plan->recipe, FLAG_no_pad_vocab_size))
		return model->vocab / (double)plan->tp;
	return (double)(quotient_up((long)model->vocab, unit * plan->tp) * unit);
}

/* A block's parameters on one GPU. */
struct block_size {
	double matrices;
	double experts;
	double unquantized;
};

static void add_layer(const struct block_size *sizes, struct blocks layer, bool quantized,
		      struct share *share)
{
	double whole = 0;

	for (long i = 0; i < layer.count; i++) {
		const struct block_size *size = &sizes[layer.items[i]];

		share->has_block[layer.items[i]] = true;
		share->dense += size->matrices + size->unquantized;
		share->expert += size->experts;
		whole += size->matrices + size->experts;
	}
	if (quantized)
		share->quantized += whole;
	share->largest_layer = larger(share->largest_layer, whole);
}

static void add_mtp(const struct placement *placement, const struct block_size *sizes,
		    struct share *share)
{
	const struct plan *plan = placement->plan;
	double hidden = placement->model.hidden;
	double depths = (double)plan->mtp_layers;
	struct share depth = { .dense = 2 * hidden * hidden / (double)plan->tp };

	if (recipe_uses_flag(plan->recipe, FLAG_mtp_use_repeated_layer))
		depths = smaller(depths, 1);
	add_layer(sizes, placement->model.mtp, placement_quantizes_mtp(placement), &depth);
	share->dense += depths * depth.dense;
	share->expert += depths * depth.expert;
	share->quantized += depths * depth.quantized;
	share->largest_layer = larger(share->largest_layer, depth.largest_layer);
	for (enum block block = 0; block < BLOCK_COUNT; block++)
		share->has_block[block] |= depth.has_block[block];
}

/* MTP needs the embedding too, and a tied output layer needs a copy where there is none yet. */
static void add_embeddings(struct placement *placement, long mtp_rank)
{
	const struct plan *plan = placement->plan;
	const struct recipe *recipe = plan->recipe;
	double table = placement->vocab_rows * placement->model.hidden;
	struct share *shares = placement->shares;
	long last = plan->pp - 1;

	shares[0].embeddings = table;
	if (recipe_flag_is(recipe, FLAG_position_embedding_type, "learned_absolute") &&
	    !recipe_uses_flag(recipe, FLAG_use_rotary_position_embeddings))
		shares[0].embeddings +=
			(double)plan_number(plan, KEY_MAX_POSITIONS) * placement->model.hidden;
	if (mtp_rank > 0)
		shares[mtp_rank].embeddings += table;
	if (placement->model.untied || (last > 0 && mtp_rank != last))
		shares[last].embeddings += table;
	for (long rank = 0; rank <= last; rank++)
		shares[rank].dense += shares[rank].embeddings;
}

static void deal_layers(struct placement *placement)
{
	const struct plan *plan = placement->plan;
	struct block_size sizes[BLOCK_COUNT];
	long mtp_rank = 0;
	long layer = 0;

	for (enum block block = 0; block < BLOCK_COUNT; block++) {
		const struct block_weights *weights = &placement->weights[block];

		sizes[block] = (struct block_size){
			matrices_size(weights->dense, MAX_MATRICES),
			matrices_size(weights->expert, 2) * placement_local_experts(placement),
			weights->unquantized,
		};
	}
	for (long stage = 0; stage < plan->pp * plan->vpp; stage++) {
		struct share *share = &placement->shares[stage % plan->pp];

		for (long i = 0; i < placement->stages[stage].layers; i++, layer++)
			add_layer(sizes, model_layers(&placement->model, layer, 1),
				  formats_quantize(&placement->formats, layer), share);
		if (placement->stages[stage].has_mtp) {
			add_mtp(placement, sizes, share);
			mtp_rank = stage % plan->pp;
		}
	}
	add_embeddings(placement, mtp_rank);
}

/* A layout that gives the MTP layers no place leaves them with the loss. */
static const struct stage *stages_with_mtp(struct arena *arena, const struct plan *plan)
{
	const struct stage *stages = stages_split(arena, plan);
	size_t count = (size_t)(plan->pp * plan->vpp);

	for (size_t i = 0; stages && i < count; i++)
		if (stages[i].has_mtp || !plan->mtp_layers)
			return stages;
	if (!stages)
		return NULL;
	struct stage *placed =
		memcpy(arena_alloc(arena, count, sizeof(*stages)), stages, count * sizeof(*stages));
	placed[count - 1].has_mtp = true;
	return placed;
}

bool placement_make(struct arena *arena, const struct plan *plan, struct placement *placement)
{
	*placement = (struct placement){ .plan = plan };
	if (!plan->dp || !plan->edp || !model_read(arena, plan, &placement->model))
		return false;
	placement->stages = stages_with_mtp(arena, plan);
	if (!placement->stages)
		return false;
	placement->formats = formats_read(plan);
	placement->vocab_rows = vocab_rows(plan, &placement->model);
	placement->shares = arena_alloc(arena, (size_t)plan->pp, sizeof(struct share));
	for (enum block block = 0; block < BLOCK_COUNT; block++)
		placement->weights[block] =
			model_block_weights(&placement->model, block, plan->tp, plan->etp);
	deal_layers(placement);
	return true;
}
