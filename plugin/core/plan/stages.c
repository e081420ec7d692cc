#include "core/plan/stages.h"

#include "core/base/limits.h"
#include "core/base/number.h"
#include "core/base/text.h"

/* Counts the layers between the bars of a layout string or a hybrid pattern. */
static void split_at_bars(const char *symbols, bool every_symbol, struct stage *stage)
{
	for (; *symbols; symbols++) {
		if (*symbols == '|')
			stage++;
		else if (every_symbol || *symbols == 't')
			stage->layers++;
		else if (*symbols == 'm')
			stage->has_mtp = true;
	}
}

static bool split_by_count(const struct plan *plan, long count, struct stage *stages)
{
	long first = plan_number(plan, KEY_FIRST_STAGE_LAYERS);
	long last = plan_number(plan, KEY_LAST_STAGE_LAYERS);
	long middle_ranks = plan->pp - (first > 0) - (last > 0);
	long rest = plan->layers + plan->split_extra - first - last;

	if (middle_ranks < 0 || rest < 0)
		return false;
	for (long i = 0; i < count; i++) {
		long rank = i % plan->pp;
		long layers = rest / number_max(middle_ranks, 1);

		if (rank == 0 && first)
			layers = first;
		else if (rank == plan->pp - 1 && last)
			layers = last;
		stages[i].layers = layers / plan->vpp;
	}
	stages[0].layers -= plan_on(plan, KEY_EMBEDDING_IN_SPLIT);
	stages[count - 1].layers -= plan_on(plan, KEY_LOSS_IN_SPLIT);
	return stages[0].layers >= 0 && stages[count - 1].layers >= 0;
}

const struct stage *stages_split(struct arena *arena, const struct plan *plan)
{
	const struct recipe *recipe = plan->recipe;
	long count = plan->pp * plan->vpp;
	long total = 0;

	if (!plan->layers || plan->pp < 1 || plan->vpp < 1 || count > LIMIT_LAYOUT_SYMBOLS + 1)
		return NULL;
	struct stage *stages = arena_alloc(arena, (size_t)count, sizeof(*stages));
	bool by_layout = recipe->pp_layout && !recipe->hybrid;
	if (by_layout)
		split_at_bars(recipe->pp_layout->symbols, false, stages);
	else if (recipe->hybrid && recipe->hybrid->segments > 1)
		split_at_bars(recipe->hybrid->main, true, stages);
	else if (!split_by_count(plan, count, stages))
		return NULL;
	if (!by_layout)
		stages[count - 1].has_mtp = plan->mtp_layers > 0;
	for (long i = 0; i < count; i++)
		total += stages[i].layers;
	if (total != plan->layers)
		return NULL;
	return stages;
}

bool stages_balance_ends(long layers, long pp, long vpp, long *first, long *last)
{
	if (pp < 2 || !divides(vpp, layers) || layers / vpp < pp)
		return false;
	long chunks = layers / vpp;
	if (pp == 2) {
		/* Setting both ends would leave no middle, which interleaving cannot take. */
		*first = (chunks + 1) / 2 * vpp;
		*last = 0;
		return true;
	}
	/* The ends carry the embedding and the loss, so they should be the light ones. */
	long middle = (chunks + pp - 1) / pp;
	while (chunks - middle * (pp - 2) < 2)
		middle--;
	long ends = chunks - middle * (pp - 2);
	*first = (ends + 1) / 2 * vpp;
	*last = ends / 2 * vpp;
	return true;
}

static void add_layers(struct text *text, long layers)
{
	if (layers > 2)
		text_add(text, "t*%ld", layers);
	else
		text_append(text, "tt", (size_t)layers);
}

static void add_middle_stages(struct text *text, long layers, long stages)
{
	if (!stages)
		return;
	if (stages > 1)
		text_add(text, "(");
	add_layers(text, layers);
	text_add(text, "|");
	if (stages > 1)
		text_add(text, ")*%ld", stages);
}

const char *stages_balance_layout(struct arena *arena, long layers, long mtp_layers, long stages)
{
	struct text text = { .arena = arena };
	long weight = layers + mtp_layers + 2;

	if (stages < 2 || stages > weight - mtp_layers)
		return NULL;
	long last = number_max(weight / stages - 1 - mtp_layers, 0);
	long rest = layers - last + 1;
	long light = rest / (stages - 1);
	long heavy_stages = rest % (stages - 1);

	text_add(&text, "E");
	add_layers(&text, light - 1);
	text_add(&text, "|");
	add_middle_stages(&text, light + 1, heavy_stages);
	add_middle_stages(&text, light, stages - 2 - heavy_stages);
	add_layers(&text, last);
	if (mtp_layers > 1)
		text_add(&text, "m*%ld", mtp_layers);
	else if (mtp_layers == 1)
		text_add(&text, "m");
	text_add(&text, "L");
	return text_string(&text);
}

long stages_layers_on_rank(const struct plan *plan, const struct stage *stages, long rank)
{
	long layers = 0;

	for (long chunk = 0; chunk < plan->vpp; chunk++)
		layers += stages[chunk * plan->pp + rank].layers;
	return layers;
}
