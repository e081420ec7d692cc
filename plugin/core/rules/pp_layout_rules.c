/* Layout strings and hybrid patterns: the two ways of spelling out every stage. */
#include "core/base/number.h"
#include "core/rules/plan_rules.h"

/* The layout string, if there is one and it parses. */
static const struct pp_layout *parsed(const struct plan *plan)
{
	const struct pp_layout *layout = plan->recipe->pp_layout;

	if (!layout || layout->problem || plan->recipe->hybrid)
		return NULL;
	return layout;
}

bool breaks_layout_syntax(const struct plan *plan, struct text *why)
{
	const struct pp_layout *layout = plan->recipe->pp_layout;

	return layout && layout->problem &&
	       because(why, "layout '%s' does not parse: %s",
		       text_excerpt(why->arena, recipe_text(plan->recipe, KEY_LAYOUT)),
		       layout->problem);
}

bool breaks_layout_stages_pp(const struct plan *plan, struct text *why)
{
	const struct pp_layout *layout = parsed(plan);

	return layout && !divides(plan->pp, layout->stages) &&
	       because(why, "the layout has %ld stages, not a multiple of PP %ld", layout->stages,
		       plan->pp);
}

bool breaks_layout_vpp(const struct plan *plan, struct text *why)
{
	const struct pp_layout *layout = parsed(plan);
	long vpp = plan_number(plan, KEY_VPP);

	return layout && vpp && plan->vpp && vpp != plan->vpp &&
	       !recipe_vpp_excludes_layout(plan->recipe) &&
	       because(why, "vpp is %ld, but the layout's %ld stages over PP %ld make it %ld", vpp,
		       layout->stages, plan->pp, plan->vpp);
}

bool breaks_layout_exclusive(const struct plan *plan, struct text *why)
{
	return plan->recipe->pp_layout && !plan->recipe->hybrid &&
	       (plan_is_uneven(plan) || plan->split_extra) &&
	       because(why, "a layout string already places every layer, so it excludes "
			    "first_stage_layers, last_stage_layers, embedding_in_split and "
			    "loss_in_split");
}

bool breaks_layout_embedding_first(const struct plan *plan, struct text *why)
{
	const struct pp_layout *layout = parsed(plan);

	return layout && layout->first != 'E' &&
	       because(why, "the layout must start with the embedding, E");
}

bool breaks_layout_loss_last(const struct plan *plan, struct text *why)
{
	const struct pp_layout *layout = parsed(plan);

	return layout && layout->last != 'L' &&
	       because(why, "the layout must end with the loss, L");
}

bool breaks_layout_embedding_once(const struct plan *plan, struct text *why)
{
	const struct pp_layout *layout = parsed(plan);

	return layout && layout->embeddings > 1 &&
	       because(why, "the layout has %ld embeddings (E); keep the first",
		       layout->embeddings);
}

bool breaks_layout_loss_once(const struct plan *plan, struct text *why)
{
	const struct pp_layout *layout = parsed(plan);

	return layout && layout->losses > 1 &&
	       because(why, "the layout has %ld losses (L); keep the last", layout->losses);
}

bool breaks_layout_layer_count(const struct plan *plan, struct text *why)
{
	const struct pp_layout *layout = parsed(plan);

	return layout && plan->layers && layout->decoders != plan->layers &&
	       because(why, "the layout places %ld layers (t), but the model has %ld",
		       layout->decoders, plan->layers);
}

bool breaks_layout_mtp_count(const struct plan *plan, struct text *why)
{
	const struct pp_layout *layout = parsed(plan);
	enum value_state stated = plan->recipe->values[KEY_MTP_LAYERS].state;

	/* A model that is stated without mtp_layers has none. */
	if (stated == VALUE_UNSPECIFIED || (stated == VALUE_UNSET && !plan->layers))
		return false;
	return layout && layout->mtps != plan->mtp_layers &&
	       because(why, "the layout places %ld MTP layer%s (m), but mtp_layers is %ld",
		       layout->mtps, plural(layout->mtps), plan->mtp_layers);
}

bool breaks_layout_mtp_after_decoders(const struct plan *plan, struct text *why)
{
	const struct pp_layout *layout = parsed(plan);

	return layout && layout->decoder_after_mtp &&
	       because(why,
		       "the layout has a layer (t) after an MTP layer (m); move every m behind "
		       "the last t");
}

bool breaks_layout_mtp_last_chunk(const struct plan *plan, struct text *why)
{
	const struct pp_layout *layout = parsed(plan);

	return layout && layout->mtps && plan->vpp &&
	       layout->first_mtp_stage < layout->stages - plan->pp &&
	       because(why,
		       "an MTP layer (m) is in stage %ld of %ld, but must be in the last %ld (PP)",
		       layout->first_mtp_stage + 1, layout->stages, plan->pp);
}

bool breaks_layout_mtp_together(const struct plan *plan, struct text *why)
{
	const struct pp_layout *layout = parsed(plan);

	return layout && layout->first_mtp_stage != layout->last_mtp_stage &&
	       because(why, "the MTP layers (m) are in stages %ld to %ld; put them in one",
		       layout->first_mtp_stage + 1, layout->last_mtp_stage + 1);
}

bool breaks_hybrid_symbol(const struct plan *plan, struct text *why)
{
	const struct hybrid *hybrid = plan->recipe->hybrid;

	return hybrid && hybrid->stray &&
	       because(why,
		       "hybrid_pattern holds '%c'; write one of M G * + D - E for each layer, with "
		       "bars only before the first /",
		       hybrid->stray);
}

bool breaks_hybrid_attention_mix(const struct plan *plan, struct text *why)
{
	return plan->recipe->hybrid && plan->recipe->hybrid->mixed_attention &&
	       because(why, "hybrid_pattern mixes plain attention (*) with + or D; use one kind");
}

bool breaks_hybrid_mtp_identical(const struct plan *plan, struct text *why)
{
	return plan->recipe->hybrid && plan->recipe->hybrid->unequal_mtp &&
	       because(why, "the MTP parts of hybrid_pattern, after each /, must all be the same");
}

bool breaks_hybrid_layer_count(const struct plan *plan, struct text *why)
{
	const struct hybrid *hybrid = plan->recipe->hybrid;
	long layers = plan_number(plan, KEY_LAYERS);

	if (hybrid && !hybrid->layers)
		return because(why, "hybrid_pattern has no layers");
	return hybrid && !hybrid->main_has_stray && layers && layers != hybrid->layers &&
	       because(why, "layers is %ld, but hybrid_pattern has %ld; change both or neither",
		       layers, hybrid->layers);
}

bool breaks_hybrid_exclusive(const struct plan *plan, struct text *why)
{
	const struct hybrid *hybrid = plan->recipe->hybrid;
	const char *culprit = NULL;

	if (!hybrid)
		return false;
	if (plan_has(plan, KEY_VPP) || plan_has(plan, KEY_LAYERS_PER_VIRTUAL_STAGE))
		culprit = "vpp or layers_per_virtual_stage";
	else if (plan->recipe->pp_layout)
		culprit = "layout string";
	else if (plan->split_extra)
		culprit = "embedding_in_split or loss_in_split";
	else if (hybrid->segments > 1 && plan_is_uneven(plan))
		culprit = "first_stage_layers or last_stage_layers beside its bars";
	return culprit &&
	       because(why, "a hybrid model takes no %s; bars in hybrid_pattern split the pipeline",
		       culprit);
}

bool breaks_hybrid_segments_pp(const struct plan *plan, struct text *why)
{
	const struct hybrid *hybrid = plan->recipe->hybrid;

	return hybrid && !hybrid->main_has_stray && !plan->vpp &&
	       because(why, "the bars of hybrid_pattern make %ld stages, not a multiple of PP %ld",
		       hybrid->segments, plan->pp);
}

bool breaks_hybrid_layers_pp(const struct plan *plan, struct text *why)
{
	const struct hybrid *hybrid = plan->recipe->hybrid;

	return hybrid && !hybrid->main_has_stray && hybrid->segments == 1 &&
	       !plan_is_uneven(plan) && !divides(plan->pp, plan->layers) &&
	       because(why, "the %ld layers of hybrid_pattern do not split evenly over PP %ld",
		       plan->layers, plan->pp);
}
