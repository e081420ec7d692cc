#include "core/trainer/omissions.h"

#include "core/base/text.h"
#include "core/trainer/spelling.h"
#include "core/recipe/recipe_args.h"

struct omission {
	enum flag_id flag;
	/* NULL to leave it out of the releases that lack it. */
	bool (*when)(const struct plan *plan, const struct arguments *args);
};

static bool has_early_muon(const struct plan *plan, const struct arguments *args)
{
	const char *optimizer = arguments_value(args, FLAG_optimizer);

	return plan->release & UNTIL(16) && optimizer && text_ends_with(optimizer, "muon");
}

static bool is_deterministic(const struct plan *plan, const struct arguments *args)
{
	(void)args;
	return plan_on(plan, KEY_DETERMINISTIC);
}

static bool refuses_te_loss(const struct plan *plan, const struct arguments *args)
{
	return spelling_release(plan) & SINCE(18) &&
	       text_equal(arguments_value(args, FLAG_cross_entropy_fusion_impl), "te");
}

static const struct omission omissions[] = {
	{ FLAG_cross_entropy_fusion_impl, refuses_te_loss },
	{ FLAG_fp8_output_proj, NULL },
	{ FLAG_high_priority_a2a_comm_stream, NULL },
	{ FLAG_megatron_fsdp_enable_fine_grained_param_gather, NULL },
	{ FLAG_moe_hybridep_num_sms_preprocessing, NULL },
	{ FLAG_moe_mlp_glu_interleave_size, NULL },
	{ FLAG_moe_permute_fusion_into_hybridep, NULL },
	{ FLAG_use_transformer_engine_op_fuser, NULL },
	/* Muon overlaps nothing in 0.16. */
	{ FLAG_overlap_grad_reduce, has_early_muon },
	{ FLAG_overlap_param_gather, has_early_muon },
	/* The fused router adds up its auxiliary loss in no fixed order. */
	{ FLAG_moe_router_fusion, is_deterministic },
};

struct words omissions_apply(struct arena *arena, const struct plan *plan, struct arguments *args)
{
	struct words left_out = { 0 };

	for (const struct omission *row = omissions; row < omissions + COUNT_OF(omissions); row++) {
		const struct flag *flag = &flag_table[row->flag];
		bool unusable = row->when ? row->when(plan, args)
					  : !(flag->form.releases & spelling_release(plan));

		if (unusable && arguments_get(args, row->flag) &&
		    recipe_flag_is_builtin(plan->recipe, flag->name)) {
			spelling_drop(args, row->flag);
			words_add(arena, &left_out, flag->name);
		}
	}
	return left_out;
}
