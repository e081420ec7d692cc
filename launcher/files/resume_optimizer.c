/* What a saved optimizer demands of the job's flags, besides its layout. */
#include "core/base/number.h"
#include "core/memory/model.h"
#include "core/plan/stages.h"
#include "launcher/files/loading.h"
#include "launcher/files/vocabulary.h"

/* Megatron's bucket of gradients, unless a flag gives another. */
#define LEAST_BUCKET 40000000L
#define BUCKET_PER_REPLICA 1000000L

static const char *with_or_without(struct reading *reading, const struct loading *loading,
				   enum flag_id id)
{
	bool was_given = arguments_get(&loading->arguments, id) != NULL;

	if (!loading->spellings[id] || was_given == (reading_text(reading, id) != NULL))
		return NULL;
	return text_format(reading->arena, "%s %s", was_given ? "with" : "without",
			   reading_name(reading, id));
}

/* 0 if the gradients are not cut into buckets, and -1 if their size is not known. */
static long bucket_of(const struct arguments *arguments, const struct plan *plan)
{
	long replicas = tie_value(plan, TIE_DP);

	if (!arguments_get(arguments, FLAG_overlap_grad_reduce))
		return 0;
	if (arguments_get(arguments, FLAG_ddp_bucket_size))
		return number_or(arguments_value(arguments, FLAG_ddp_bucket_size), 1, 1L << 48, -1);
	if (!replicas || arguments_get(arguments, FLAG_ddp_num_buckets))
		return -1;
	return number_max(LEAST_BUCKET, BUCKET_PER_REPLICA * replicas);
}

/* No more weights than lie before the embedding in the buffer of the model's first chunk. */
static double least_first_chunk(struct arena *arena, const struct plan *plan)
{
	const struct stage *stages = stages_split(arena, plan);
	bool has_experts = tie_value(plan, TIE_EXPERTS_APART_SINCE_019) == 1;
	struct model model;
	double total = 0;

	if (!stages || !model_read(arena, plan, &model))
		return 0;
	struct blocks blocks = model_layers(&model, 0, stages[0].layers);

	for (long i = 0; i < blocks.count; i++) {
		struct block_weights weights =
			model_block_weights(&model, blocks.items[i], plan->tp, plan->etp);

		total += matrices_size(weights.dense, MAX_MATRICES);
		if (has_experts)
			total += model.experts * matrices_size(weights.expert, 2);
	}
	return total;
}

static const char *bucket_text(struct arena *arena, long bucket)
{
	if (!bucket)
		return "without --overlap-grad-reduce";
	return text_format(arena, "with --overlap-grad-reduce --ddp-bucket-size %ld", bucket);
}

/* Two sizes that are near each other may happen to cut the buffers alike. */
static const char *bucket_obstacle(struct reading *reading, const struct loading *loading)
{
	const struct run *run = reading->run;
	long saved = bucket_of(&loading->arguments, &loading->plan);
	long own = bucket_of(&run->flags.arguments, &run->plan);
	long smaller = saved && own ? number_min(saved, own) : saved + own;

	if (saved < 0 || own < 0 || saved == own ||
	    (double)smaller > least_first_chunk(reading->arena, &run->plan))
		return NULL;
	reading_flag(reading, FLAG_overlap_grad_reduce);
	reading_flag(reading, FLAG_ddp_bucket_size);
	if (saved && own)
		reading->file_doubt = "both sizes may cut the buffers alike";
	return bucket_text(reading->arena, saved);
}

static const char *padding_obstacle(struct reading *reading, const struct loading *loading)
{
	struct reading own = *reading;
	struct vocabulary vocabulary = vocabulary_of(&own);
	long saved = loading_number(loading, "padded_vocab_size");

	if (!saved || own.unknown || vocabulary.padded == saved)
		return NULL;
	if (!vocabulary.padded && (!vocabulary.multiple || divides(vocabulary.multiple, saved)))
		return NULL;
	*reading = own;
	return text_format(reading->arena, "with its vocabulary padded to %ld", saved);
}

/* How the checkpoint was saved, where the job must do the same and does not; else NULL. */
static const char *obstacle_of(struct reading *reading, const struct loading *loading)
{
	static const enum flag_id of_buffers[] = { FLAG_bf16, FLAG_fp16 };
	const char *saved = loading_saved(reading->arena, loading, FLAG_optimizer);
	const char *own = reading_text(reading, FLAG_optimizer);

	if (!loading->by_same_trainer || reading->run->resolved ||
	    loading->checkpoint->format != FORMAT_TORCH_DIST)
		return NULL;
	if (text_equal(saved, "sgd") != text_equal(own, "sgd"))
		return text_format(reading->arena, "with --optimizer %s", saved);
	/* The others change these flags for themselves. */
	if (!text_equal(saved, "adam") || !text_equal(own, "adam"))
		return NULL;
	const char *obstacle = with_or_without(reading, loading, FLAG_use_distributed_optimizer);

	if (obstacle || !optimizer_is_fixed(loading))
		return obstacle;
	for (size_t i = 0; !obstacle && i < COUNT_OF(of_buffers); i++)
		obstacle = with_or_without(reading, loading, of_buffers[i]);
	if (!obstacle && reading_flag(reading, FLAG_bf16))
		obstacle = with_or_without(reading, loading, FLAG_grad_reduce_in_bf16);
	if (obstacle || !layout_fits_optimizer(reading->run, loading))
		return obstacle;
	obstacle = padding_obstacle(reading, loading);
	return obstacle ? obstacle : bucket_obstacle(reading, loading);
}

bool optimizer_is_unloadable(struct reading reading, const struct loading *loading)
{
	return arguments_get(&loading->arguments, FLAG_no_save_optim) ||
	       !layout_fits_optimizer(reading.run, loading) || obstacle_of(&reading, loading);
}

static void judge_kept_values(struct reading reading, const struct loading *loading)
{
	static const enum flag_id kept[] = { FLAG_adam_beta1, FLAG_adam_beta2, FLAG_adam_eps };

	for (size_t i = 0; loading->by_same_trainer && i < COUNT_OF(kept); i++) {
		const char *saved = loading_saved(reading.arena, loading, kept[i]);

		if (loading->spellings[kept[i]] &&
		    !values_equal(saved, reading_text(&reading, kept[i])))
			reading_warn(&reading, RULE_RESUME_DIFFERS,
				     "%s would be ignored, since the optimizer keeps the %s of %s; "
				     "only a new one takes it, as with %s",
				     reading_name(&reading, kept[i]), saved, loading->name,
				     reading_name(&reading, FLAG_no_load_optim));
	}
}

void judge_optimizer(struct reading reading, const struct loading *loading)
{
	if (!loading->loads_optimizer)
		return;
	if (arguments_get(&loading->arguments, FLAG_no_save_optim)) {
		/* Megatron-Bridge starts a new one, and says so. */
		if (!reading.run->resolved)
			reading_refuse(
				&reading, RULE_RESUME_OPTIMIZER,
				"%s has no optimizer's state, so it cannot be resumed; give it to "
				"--pretrained-checkpoint, or add --no-load-optim to keep its step",
				loading->name);
		return;
	}
	const char *obstacle = obstacle_of(&reading, loading);

	if (obstacle)
		reading_refuse(
			&reading, RULE_RESUME_OPTIMIZER,
			"%s was saved %s, and its optimizer's state loads only so; do the same "
			"(--no-load-optim also works, but restarts the optimizer and the schedule)",
			loading->name, obstacle);
	else
		judge_kept_values(reading, loading);
}
