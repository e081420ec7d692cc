/* Splitting layers by count: evenly, with uneven ends, and interleaved. */
#include "core/base/number.h"
#include "core/rules/plan_rules.h"

/* Whether the layers are known, and no layout string or bar says where they go. */
static bool split_by_count(const struct plan *plan)
{
	const struct hybrid *hybrid = plan->recipe->hybrid;

	if (hybrid)
		return plan->layers && hybrid->segments == 1 && !hybrid->main_has_stray;
	return plan->layers && !plan->recipe->pp_layout;
}

static bool split_evenly(const struct plan *plan)
{
	return split_by_count(plan) && !plan->recipe->hybrid && !plan_is_uneven(plan);
}

static const char *counted_layers(struct arena *arena, const struct plan *plan)
{
	return text_format(arena, "%ld layers%s%s", plan->layers,
			   plan_on(plan, KEY_EMBEDDING_IN_SPLIT) ? " + the embedding" : "",
			   plan_on(plan, KEY_LOSS_IN_SPLIT) ? " + the loss" : "");
}

bool breaks_vpp_flags_exclusive(const struct plan *plan, struct text *why)
{
	bool layout = plan->recipe->pp_layout != NULL;
	/* A recipe may state a vpp that agrees with its layout, since only one becomes a flag. */
	bool vpp = plan_has(plan, KEY_VPP) && (!layout || recipe_vpp_excludes_layout(plan->recipe));

	return !plan->recipe->hybrid &&
	       layout + vpp + plan_has(plan, KEY_LAYERS_PER_VIRTUAL_STAGE) > 1 &&
	       because(why, "Megatron takes only one of vpp, layers_per_virtual_stage and layout");
}

bool breaks_vpp_needs_pp(const struct plan *plan, struct text *why)
{
	return plan->vpp > 1 && plan->pp == 1 &&
	       because(why, "%ld virtual stages need a pipeline, but PP is 1", plan->vpp);
}

bool breaks_vpp_no_p2p_overlap(const struct plan *plan, struct text *why)
{
	return plan->vpp > 1 && plan->pp == 2 && recipe_off(plan->recipe, KEY_P2P_OVERLAP) &&
	       because(why, "interleaving without p2p_overlap needs PP above 2");
}

bool breaks_layers_pp(const struct plan *plan, struct text *why)
{
	return split_evenly(plan) && !plan_has(plan, KEY_LAYERS_PER_VIRTUAL_STAGE) &&
	       !divides(plan->pp, plan->layers + plan->split_extra) &&
	       because(why, "%s do not split evenly over PP %ld", counted_layers(why->arena, plan),
		       plan->pp);
}

bool breaks_layers_vpp(const struct plan *plan, struct text *why)
{
	long layers = plan->layers + plan->split_extra;

	return split_evenly(plan) && plan->vpp && divides(plan->pp, layers) &&
	       !divides(plan->vpp, layers / plan->pp) &&
	       because(why,
		       "%s over PP %ld make %ld per rank, which do not split into VPP %ld chunks",
		       counted_layers(why->arena, plan), plan->pp, layers / plan->pp, plan->vpp);
}

bool breaks_vpp_layers_per_stage(const struct plan *plan, struct text *why)
{
	long chunk = plan_number(plan, KEY_LAYERS_PER_VIRTUAL_STAGE);

	if (!chunk || !split_by_count(plan) || plan->recipe->hybrid)
		return false;
	if (plan_is_uneven(plan))
		return because(why, "layers_per_virtual_stage cannot go with first_stage_layers or "
				    "last_stage_layers; give vpp instead");
	return !divides(plan->pp * chunk, plan->layers + plan->split_extra) &&
	       because(why, "%s do not split over PP %ld in chunks of %ld layers",
		       counted_layers(why->arena, plan), plan->pp, chunk);
}

/* What the first and last ranks leave for the others. */
struct middle {
	bool applies;
	long layers;
	long ranks;
};

bool breaks_uneven_positive(const struct plan *plan, struct text *why)
{
	for (enum key_id id = KEY_FIRST_STAGE_LAYERS; id <= KEY_LAST_STAGE_LAYERS; id++)
		if (plan_has(plan, id) && !plan_number(plan, id))
			return because(why, "%s is 0; give at least 1, or use a layout string",
				       keys[id].name);
	return false;
}

static struct middle middle_of(const struct plan *plan)
{
	return (struct middle){
		.applies = split_by_count(plan) && plan_is_uneven(plan) &&
			   !breaks_uneven_positive(plan, NULL),
		.layers = plan->layers - plan_number(plan, KEY_FIRST_STAGE_LAYERS) -
			  plan_number(plan, KEY_LAST_STAGE_LAYERS),
		.ranks = plan->pp - plan_has(plan, KEY_FIRST_STAGE_LAYERS) -
			 plan_has(plan, KEY_LAST_STAGE_LAYERS),
	};
}

bool breaks_uneven_with_split(const struct plan *plan, struct text *why)
{
	return plan_is_uneven(plan) && plan->split_extra && !plan->recipe->hybrid &&
	       because(why, "first_stage_layers and last_stage_layers cannot go with "
			    "embedding_in_split or loss_in_split");
}

bool breaks_uneven_vpp(const struct plan *plan, struct text *why)
{
	for (enum key_id id = KEY_FIRST_STAGE_LAYERS; id <= KEY_LAST_STAGE_LAYERS; id++)
		if (plan->vpp && !plan->recipe->pp_layout && !plan->recipe->hybrid &&
		    !divides(plan->vpp, plan_number(plan, id)))
			return because(why, "%s %ld does not split into VPP %ld chunks",
				       keys[id].name, plan_number(plan, id), plan->vpp);
	return false;
}

/* Megatron accepts this and the next, and then builds another model than the one asked for. */
bool breaks_uneven_exceeds_layers(const struct plan *plan, struct text *why)
{
	struct middle middle = middle_of(plan);

	/* With a remainder Megatron does refuse, and uneven-middle-pp gives the same sum. */
	return middle.applies && middle.layers < 0 && middle.ranks > 0 &&
	       divides(middle.ranks, middle.layers) &&
	       because(why, "the first and last stages take %ld layers, but the model has %ld",
		       plan->layers - middle.layers, plan->layers);
}

bool breaks_uneven_needs_pp(const struct plan *plan, struct text *why)
{
	return plan->pp == 1 && plan_has(plan, KEY_FIRST_STAGE_LAYERS) &&
	       plan_has(plan, KEY_LAST_STAGE_LAYERS) &&
	       because(why, "first_stage_layers and last_stage_layers need PP above 1; with one "
			    "stage Megatron would build only the last stage's layers");
}

bool breaks_uneven_middle_mismatch(const struct plan *plan, struct text *why)
{
	struct middle middle = middle_of(plan);

	if (!middle.applies || (middle.layers == 0) == (middle.ranks == 0))
		return false;
	if (middle.ranks < 0)
		return because(why, "PP 1 has one stage, which cannot be both of the stated ones");
	if (middle.ranks)
		return because(why,
			       "the first and last stages take all %ld layers, which suits only a "
			       "pipeline without other stages, not PP %ld",
			       plan->layers, plan->pp);
	return because(
		why, "PP %ld has no other stage, so the stated ones must take %ld layers, not %ld",
		plan->pp, plan->layers, plan->layers - middle.layers);
}

bool breaks_uneven_middle_pp(const struct plan *plan, struct text *why)
{
	struct middle middle = middle_of(plan);

	return middle.applies && middle.ranks > 0 && !divides(middle.ranks, middle.layers) &&
	       because(why,
		       "%ld layers less %ld in the first and last stages leave %ld, which do not "
		       "split evenly over the other %ld stages",
		       plan->layers, plan->layers - middle.layers, middle.layers, middle.ranks);
}

bool breaks_uneven_middle_vpp(const struct plan *plan, struct text *why)
{
	struct middle middle = middle_of(plan);

	return middle.applies && middle.ranks > 0 && plan->vpp &&
	       divides(middle.ranks, middle.layers) &&
	       !divides(plan->vpp, middle.layers / middle.ranks) &&
	       because(why, "the %ld layers of each other stage do not split into VPP %ld chunks",
		       middle.layers / middle.ranks, plan->vpp);
}

bool breaks_uneven_vpp_no_middle(const struct plan *plan, struct text *why)
{
	struct middle middle = middle_of(plan);

	return middle.applies && plan->pp == 2 && middle.ranks == 0 && plan->vpp > 1 &&
	       because(why,
		       "with PP 2 and VPP %ld, Megatron divides by zero if both first_stage_layers "
		       "and last_stage_layers are set; set only one",
		       plan->vpp);
}
