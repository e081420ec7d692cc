#include "core/trainer/omissions.h"

#include "core/base/text.h"
#include "core/trainer/spelling.h"
#include "core/recipe/recipe_args.h"

struct omission {
	enum flag_id flag;
	/* NULL to leave it out of the releases that lack it. */
	bool (*when)(const struct plan *plan);
};

static bool has_early_muon(const struct plan *plan)
{
	const char *optimizer = recipe_flag_text(plan->recipe, FLAG_optimizer);

	return plan->release & UNTIL(16) && optimizer && text_ends_with(optimizer, "muon");
}

static bool is_deterministic(const struct plan *plan)
{
	return plan_on(plan, KEY_DETERMINISTIC);
}

static bool refuses_te_loss(const struct plan *plan)
{
	return spelling_release(plan) & SINCE(18) &&
	       text_equal(recipe_flag_text(plan->recipe, FLAG_cross_entropy_fusion_impl), "te");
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

static bool is_unusable(const struct plan *plan, const struct omission *row)
{
	if (row->when)
		return row->when(plan);
	return !(flag_table[row->flag].form.releases & spelling_release(plan));
}

struct words omissions_apply(struct arena *arena, const struct plan *plan, struct flag_list *args)
{
	struct words left_out = { 0 };

	for (const struct omission *row = omissions; row < omissions + COUNT_OF(omissions); row++) {
		if (is_unusable(plan, row) && flag_list_get(args, row->flag) &&
		    recipe_flag_is_builtin(plan->recipe, row->flag)) {
			flag_list_remove(args, &(struct argument){ .id = row->flag });
			words_add(arena, &left_out, flag_table[row->flag].name);
		}
	}
	return left_out;
}
