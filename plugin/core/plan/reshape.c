#include "core/plan/reshape.h"

#include "core/base/number.h"
#include "core/plan/stages.h"
#include "core/rules/rule.h"

#define MOST_CURES 4
#define LARGEST_VPP 64
#define SPLIT_KNOBS (KNOB_VPP | KNOB_STAGES | KNOB_LAYOUT)

/* The ways of giving layers to stages, plainest first. */
enum split {
	SPLIT_EVEN,
	SPLIT_COUNTING_BOTH, /* the embedding and the loss each count as a layer */
	SPLIT_COUNTING_LOSS,
	SPLIT_UNEVEN_ENDS,
	SPLIT_LAYOUT,
	SPLIT_COUNT
};

struct shaper {
	struct arena *arena;
	const struct plan *from;
	struct recipe sized; /* the recipe with the new sizes, and nothing else changed */
	struct recipe trial;
	bool last_resort; /* an option may go even where another split might have saved it */
	bool cure_withheld;
	unsigned knobs;
	bool hopeless; /* a rule failed that no split or micro-batch reaches */
};

/* `text` is always valid for the key. What is already off keeps its spelling. */
static void set_text(struct arena *arena, struct recipe *recipe, enum key_id id, const char *text)
{
	bool is_off = keys[id].type == TYPE_SWITCH
			      ? !recipe_on(recipe, id) && !recipe_is(recipe, id, "auto")
			      : !recipe_has(recipe, id);
	struct error error;

	if (!is_off || !comma_list_has("no,none", text))
		recipe_assign(arena, recipe, id, text, NULL, &error);
}

static void set_number(struct arena *arena, struct recipe *recipe, enum key_id id, long number)
{
	set_text(arena, recipe, id, number ? text_format(arena, "%ld", number) : "none");
}

static struct plan plan_of(const struct shaper *shaper, const struct recipe *recipe)
{
	return plan_resolve(recipe, shaper->from->gpu, shaper->from->gpus,
			    shaper->from->gpus_per_node);
}

long reshape_micro_batch(const struct plan *from, long dp, long most)
{
	long batch = plan_number(from, KEY_GBS);

	if (!divides(dp, batch))
		return 0;
	long size = batch ? number_min(most, batch / dp) : most;
	while (size > 1 && !divides(size, batch / dp))
		size--;
	return size;
}

/* The fullest rank sets the pace, so it may hold only a little more than its share. */
static bool is_balanced(struct arena *arena, const struct plan *plan)
{
	const struct stage *stages = stages_split(arena, plan);
	long share = (plan->layers + plan->mtp_layers + 2 + plan->pp - 1) / plan->pp;

	for (long rank = 0; stages && rank < plan->pp; rank++) {
		long layers = 0;

		for (long chunk = 0; chunk < plan->vpp; chunk++)
			layers += stages[chunk * plan->pp + rank].layers;
		if (layers > share + share / 4)
			return false;
	}
	return stages || !plan->layers;
}

static void apply_cure(struct shaper *shaper, const char *cure)
{
	struct words parts = words_split(shaper->arena, cure, ",=");

	for (size_t i = 0; i + 1 < parts.count; i += 2)
		set_text(shaper->arena, &shaper->trial, key_find(parts.items[i]),
			 parts.items[i + 1]);
}

/* Turns off the options that the new sizes rule out. Returns the rule that still fails. */
static const struct rule *cure_trial(struct shaper *shaper)
{
	for (int round = 0;; round++) {
		struct plan plan = plan_of(shaper, &shaper->trial);
		const struct rule *rule = rules_first_error(&plan);

		if (!rule || !rule->cure || round == MOST_CURES)
			return rule;
		if (rule->knobs & SPLIT_KNOBS && !shaper->last_resort) {
			shaper->cure_withheld = true;
			return rule;
		}
		apply_cure(shaper, rule->cure);
	}
}

/* Tries the split that the trial holds, with ever smaller micro-batches while that might help. */
static bool try_split(struct shaper *shaper, bool is_own)
{
	struct plan plan = plan_of(shaper, &shaper->trial);
	long own_size = plan_number(shaper->from, KEY_MBS);
	long dp = plan.gpus / (plan.tp * plan.cp * plan.pp);

	if (!is_own && !is_balanced(shaper->arena, &plan))
		return false;
	for (long size = number_max(own_size, 1);
	     (size = reshape_micro_batch(shaper->from, dp, size)); size--) {
		if (own_size)
			set_number(shaper->arena, &shaper->trial, KEY_MBS, size);
		const struct rule *rule = cure_trial(shaper);
		if (!rule)
			return true;
		shaper->knobs |= rule->knobs;
		shaper->hopeless = !(rule->knobs & (SPLIT_KNOBS | KNOB_MBS));
		if (!(rule->knobs & KNOB_MBS) || !plan_has(&plan, KEY_GBS))
			break;
	}
	return false;
}

/* Writes one way of splitting into the trial. False if this model cannot be split so. */
static bool write_split(struct shaper *shaper, enum split split, long vpp)
{
	struct arena *arena = shaper->arena;
	struct recipe *trial = &shaper->trial;
	struct plan plan = plan_of(shaper, &shaper->sized);
	long extra = split == SPLIT_COUNTING_BOTH ? 2 : split == SPLIT_COUNTING_LOSS;
	long layers =
		plan.layers || !plan.recipe->layout ? plan.layers : plan.recipe->layout->decoders;
	long mtp =
		plan.recipe->layout && !plan.layers ? plan.recipe->layout->mtps : plan.mtp_layers;
	const char *layout = "none";
	long first = 0;
	long last = 0;

	if (split == SPLIT_LAYOUT)
		layout = stages_balance_layout(arena, layers, mtp, plan.pp * vpp);
	else if (split == SPLIT_UNEVEN_ENDS
			 ? !stages_balance_ends(layers, plan.pp, vpp, &first, &last)
			 : !divides(plan.pp * vpp, layers + extra))
		return false;
	if (!layout || (split != SPLIT_EVEN && !layers))
		return false;
	*trial = shaper->sized;
	set_text(arena, trial, KEY_LAYOUT, layout);
	set_number(arena, trial, KEY_VPP, vpp > 1 && split != SPLIT_LAYOUT ? vpp : 0);
	set_number(arena, trial, KEY_LAYERS_PER_VIRTUAL_STAGE, 0);
	set_number(arena, trial, KEY_FIRST_STAGE_LAYERS, first);
	set_number(arena, trial, KEY_LAST_STAGE_LAYERS, last);
	set_text(arena, trial, KEY_EMBEDDING_IN_SPLIT, extra == 2 ? "yes" : "no");
	set_text(arena, trial, KEY_LOSS_IN_SPLIT, extra ? "yes" : "no");
	return true;
}

static bool try_interleaving(struct shaper *shaper, long vpp)
{
	bool piped = recipe_number(&shaper->sized, KEY_PP) > 1;

	/* A recipe with a layout string keeps one for as long as it has a pipeline. */
	for (enum split split = piped && shaper->sized.layout ? SPLIT_LAYOUT : SPLIT_EVEN;
	     split < SPLIT_COUNT && !shaper->hopeless; split++)
		if (write_split(shaper, split, vpp) && try_split(shaper, false))
			return true;
	return false;
}

static bool try_splits(struct shaper *shaper, long pp)
{
	const struct plan *from = shaper->from;
	const struct hybrid *hybrid = from->recipe->hybrid;
	bool interleaved = from->vpp > 1 || plan_on(from, KEY_EP_OVERLAP);
	/* As many stages as before keeps the chunks as large as they were tuned to be. */
	long vpp = number_min(number_max((from->pp * from->vpp + pp / 2) / pp, 2), LARGEST_VPP);

	shaper->trial = shaper->sized;
	shaper->hopeless = false;
	/* The bars of a hybrid pattern belong to the model, so they are the only split there is. */
	if (hybrid && hybrid->segments > 1)
		return try_split(shaper, true);
	if (try_split(shaper, pp == from->pp))
		return true;
	for (vpp = interleaved && !hybrid && pp > 1 ? vpp : 1; vpp > 0 && !shaper->hopeless; vpp--)
		if (try_interleaving(shaper, vpp))
			return true;
	return false;
}

static void put_sizes(struct shaper *shaper, const struct sizes *sizes)
{
	const struct plan *from = shaper->from;
	const struct {
		enum key_id id;
		long before;
		long after;
	} changes[] = {
		{ KEY_TP, from->tp, sizes->tp },
		{ KEY_CP, from->cp, sizes->cp },
		{ KEY_PP, from->pp, sizes->pp },
		{ KEY_EP, from->ep, sizes->ep },
		{ KEY_ETP, plan_has(from, KEY_ETP) ? from->etp : sizes->tp, sizes->etp },
	};

	shaper->sized = *from->recipe;
	for (size_t i = 0; i < COUNT_OF(changes); i++)
		if (changes[i].before != changes[i].after)
			set_number(shaper->arena, &shaper->sized, changes[i].id, changes[i].after);
}

const struct recipe *reshape(struct arena *arena, const struct plan *from,
			     const struct sizes *sizes, unsigned *knobs)
{
	struct shaper *shaper = arena_alloc(arena, 1, sizeof(*shaper));

	shaper->arena = arena;
	shaper->from = from;
	put_sizes(shaper, sizes);
	bool found = try_splits(shaper, sizes->pp);
	shaper->last_resort = true;
	if (found || (shaper->cure_withheld && try_splits(shaper, sizes->pp)))
		return &shaper->trial;
	*knobs = shaper->knobs;
	return NULL;
}
