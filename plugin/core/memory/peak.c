#include "core/memory/peak.h"

#include "core/base/number.h"
#include "core/memory/activations.h"
#include "core/memory/schedule.h"
#include "core/memory/state.h"
#include "core/plan/features.h"
#include "core/recipe/recipe_args.h"

/* PyTorch gives cuBLAS one for the forward thread and one for the backward. */
#define CUBLAS_WORKSPACES (2 * 32 * MIB)
#define TE_WORKSPACE (32 * MIB)
#define TE_WORKSPACE_BEFORE_HOPPER (4 * MIB)
#define GROUPED_GEMM_STREAMS 4

static double workspaces(const struct placement *placement)
{
	const struct plan *plan = placement->plan;
	double each = plan->gpu && plan->gpu->ampere ? TE_WORKSPACE_BEFORE_HOPPER : TE_WORKSPACE;

	if (recipe_flag_is(plan->recipe, FLAG_transformer_impl, "local"))
		return CUBLAS_WORKSPACES;
	if (placement->model.experts > 0 && recipe_uses_flag(plan->recipe, FLAG_moe_grouped_gemm))
		return CUBLAS_WORKSPACES + (1 + GROUPED_GEMM_STREAMS) * each;
	return CUBLAS_WORKSPACES + each;
}

struct shapes {
	struct matrix items[BLOCK_COUNT * (MAX_MATRICES + 2) + 2];
	size_t count;
};

static void note_shapes(struct shapes *shapes, const struct matrix *matrices, size_t count)
{
	for (const struct matrix *matrix = matrices; matrix < matrices + count; matrix++) {
		size_t at = 0;

		while (at < shapes->count &&
		       ((long)shapes->items[at].rows != (long)matrix->rows ||
			(long)shapes->items[at].columns != (long)matrix->columns))
			at++;
		if (at == shapes->count)
			shapes->items[shapes->count++] = *matrix;
	}
}

/* Fused accumulation hands autograd a stand-in gradient, and keeps one for each shape of weight. */
static double stand_in_gradients(const struct placement *placement, const struct rates *rates,
				 long rank)
{
	const struct plan *plan = placement->plan;
	double hidden = placement->model.hidden;
	struct shapes shapes = { .count = 0 };

	if (rates->frozen || plan_on(plan, KEY_FSDP) ||
	    recipe_uses_flag(plan->recipe, FLAG_no_gradient_accumulation_fusion))
		return 0;
	for (enum block block = 0; block < BLOCK_COUNT; block++) {
		if (!placement->shares[rank].has_block[block])
			continue;
		note_shapes(&shapes, placement->weights[block].dense, MAX_MATRICES);
		note_shapes(&shapes, placement->weights[block].expert, 2);
	}
	if (rank == plan->pp - 1)
		note_shapes(&shapes, &(struct matrix){ placement->vocab_rows, hidden }, 1);
	if (rank == plan->pp - 1 && plan->mtp_layers)
		note_shapes(&shapes, &(struct matrix){ hidden / (double)plan->tp, 2 * hidden }, 1);
	return matrices_size(shapes.items, shapes.count) * placement->formats.plain;
}

/* The output layer's input and gradient, for each micro-batch that waits for the pipeline's flush.
 */
static double deferred_gradients(const struct placement *placement)
{
	const struct plan *plan = placement->plan;
	struct batch batch = batch_of(placement);
	long limit = (long)recipe_flag_number(plan->recipe, FLAG_wgrad_deferral_limit);
	long waiting = number_max(plan->microbatches - 1, 0);

	if (!recipe_uses_flag(plan->recipe, FLAG_defer_embedding_wgrad_compute))
		return 0;
	return (double)number_min(first_of(limit, waiting), waiting) *
	       (batch.tokens * placement->vocab_rows * placement->formats.plain + batch.hidden);
}

static struct rank_peak rank_peak(const struct placement *placement, const struct rates *rates,
				  const struct chunk *chunks, long rank)
{
	const struct plan *plan = placement->plan;
	struct state state = state_of(placement, rates, rank);
	double activations = schedule_highest(plan, chunks, rank);
	struct rank_peak peak = { .parts = {
					  [PART_WEIGHTS] = state.weights,
					  [PART_GRADIENTS] = state.gradients,
					  [PART_OPTIMIZER] = state.optimizer,
					  [PART_BUFFERS] =
						  workspaces(placement) +
						  stand_in_gradients(placement, rates, rank),
				  } };

	if (rank == plan->pp - 1)
		activations += deferred_gradients(placement);
	/* The output layer gathers its input into a buffer that stays. */
	if (rank == plan->pp - 1 && plan->sp)
		peak.parts[PART_BUFFERS] += batch_of(placement).hidden * (double)plan->tp;
	/* The peak comes in the passes or in the optimizer's step, which never coincide. */
	if (state.step > activations + state.gathered) {
		peak.parts[PART_OPTIMIZER] += state.step;
	} else {
		peak.parts[PART_ACTIVATIONS] = activations;
		peak.parts[PART_BUFFERS] += state.gathered;
	}
	for (enum peak_part part = 0; part < PART_COUNT; part++) {
		peak.parts[part] = capped(peak.parts[part]);
		peak.total += peak.parts[part];
	}
	return peak;
}

static void estimate_ranks(struct arena *arena, struct arena *scratch,
			   const struct placement *placement, struct peak *peak)
{
	const struct plan *plan = placement->plan;
	struct rank_peak *ranks = arena_alloc(arena, (size_t)plan->pp, sizeof(*ranks));
	struct rates rates = state_rates(plan, &placement->formats);
	const struct chunk *chunks = chunks_measure(scratch, placement);

	for (long rank = 0; rank < plan->pp; rank++) {
		ranks[rank] = rank_peak(placement, &rates, chunks, rank);
		if (ranks[rank].total > ranks[peak->heaviest].total)
			peak->heaviest = rank;
	}
	peak->ranks = ranks;
	peak->count = plan->pp;
	peak->total = ranks[peak->heaviest].total;
	peak->with_native_loss =
		capped(ranks[plan->pp - 1].total + chunks_native_loss_growth(placement));
	peak->lacks_vocab = placement->vocab_rows <= 0;
}

struct peak peak_estimate(struct arena *arena, const struct plan *plan)
{
	struct peak peak = { .capacity = (double)plan_gpu_gib(plan) * GIB };
	struct arena scratch = { 0 };
	struct placement placement;

	if (plan_has(plan, KEY_MBS) && plan_has(plan, KEY_SEQ) && !recipe_is_open(plan->recipe) &&
	    placement_make(&scratch, plan, &placement) && schedule_is_replayable(plan))
		estimate_ranks(arena, &scratch, &placement, &peak);
	arena_release(&scratch);
	return peak;
}

/* No large measured run had any of these. docs/memory.md lists them too. */
static const enum flag_id unvalidated_flags[] = {
	FLAG_cpu_offloading_num_layers,
	FLAG_distribute_saved_activations,
	FLAG_enable_mhc_connections,
	FLAG_experimental_attention_variant,
	FLAG_fp16_lm_cross_entropy,
	FLAG_heterogeneous_layers_config_encoded_json,
	FLAG_heterogeneous_layers_config_path,
	FLAG_hybrid_context_parallel,
	FLAG_mlp_chunks_for_training,
	FLAG_moe_expert_capacity_factor,
	FLAG_moe_paged_stash,
	FLAG_optimizer_cpu_offload,
	FLAG_perform_rl_step,
	FLAG_sft,
	FLAG_use_checkpoint_args,
	FLAG_use_torch_fsdp2,
	FLAG_yaml_cfg,
};

bool peak_is_validated(const struct plan *plan)
{
	const struct recipe *recipe = plan->recipe;
	struct formats formats = formats_read(plan);

	for (size_t i = 0; i < COUNT_OF(unvalidated_flags); i++)
		if (recipe_uses_flag(recipe, unvalidated_flags[i]))
			return false;
	if (recipe->hybrid && (hybrid_has(recipe->hybrid, 'G') || hybrid_has(recipe->hybrid, 'D')))
		return false;
	if (plan_number(plan, KEY_WEIGHT_SHARDS) > plan->tp ||
	    plan_number(plan, KEY_EXPERT_WEIGHT_SHARDS) > plan->etp)
		return false;
	if (plan_features(plan) & WITH_WHOLE_GRAPH || state_rates(plan, &formats).frozen)
		return false;
	return recipe_flag_is(recipe, FLAG_optimizer, "adam");
}
