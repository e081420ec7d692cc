#include "core/trainer/spelling.h"

#include <string.h>

#include "core/base/text.h"
#include "core/recipe/recipe_args.h"

/* No file's name matches a pattern this long by accident. */
#define LONG_PATTERN 32

struct speller {
	struct arena *arena;
	const struct plan *plan;
	const struct arguments *stored;
	struct words words;
};

/* How older releases say what the newest says with `flag`. The first row that fits is used. */
struct respelling {
	enum flag_id flag;
	const char *value; /* its first; NULL for any, which are then kept */
	bool (*when)(const struct speller *speller);
	unsigned releases;
	const char *words;
};

static bool has_plain_pattern(const struct speller *speller)
{
	const struct hybrid *hybrid = speller->plan->recipe->hybrid;

	return hybrid && hybrid->segments == 1 && !speller->plan->mtp_layers;
}

static bool uses_hybridep(const struct speller *speller)
{
	return plan_is(speller->plan, KEY_DISPATCHER, "hybridep");
}

static bool uses_deepep(const struct speller *speller)
{
	return plan_is(speller->plan, KEY_DISPATCHER, "deepep");
}

static bool shards_muon(const struct speller *speller)
{
	return plan_on(speller->plan, KEY_DISTRIBUTED_OPTIMIZER) &&
	       text_equal(arguments_value(speller->stored, FLAG_optimizer), "muon");
}

static const struct respelling respellings[] = {
	{ FLAG_cuda_graph_impl, "full_iteration", NULL, UNTIL(17),
	  "--cuda-graph-impl local --cuda-graph-scope full_iteration" },
	{ FLAG_cuda_graph_modules, NULL, NULL, UNTIL(17), "--cuda-graph-scope" },
	{ FLAG_hybrid_layer_pattern, NULL, has_plain_pattern, UNTIL(16),
	  "--is-hybrid-model --hybrid-override-pattern" },
	{ FLAG_spec, "megatron.core.models.hybrid.hybrid_layer_specs", NULL, UNTIL(17),
	  "--spec megatron.core.models.mamba.mamba_layer_specs mamba_stack_spec" },
	{ FLAG_moe_flex_dispatcher_num_sms, NULL, uses_hybridep, UNTIL(18),
	  "--moe-hybridep-num-sms" },
	{ FLAG_moe_flex_dispatcher_num_sms, NULL, uses_deepep, UNTIL(18), "--moe-deepep-num-sms" },
	{ FLAG_optimizer, "muon", shards_muon, UNTIL(17), "--optimizer dist_muon" },
	{ FLAG_use_distributed_optimizer, NULL, shards_muon, UNTIL(17), "" },
	{ FLAG_muon_nesterov, NULL, NULL, UNTIL(17), "--muon-use-nesterov" },
	/* Before 0.18 the default is to shard nothing. */
	{ FLAG_use_megatron_fsdp, NULL, NULL, UNTIL(17),
	  "--data-parallel-sharding-strategy optim_grads_params --use-megatron-fsdp" },
};

unsigned spelling_release(const struct plan *plan)
{
	return plan->release ? plan->release : NEWEST_RELEASE;
}

const char *spelling_one_word(struct arena *arena, const char *text)
{
	struct words pieces = words_split(arena, text, " \t\n");

	return words_join(arena, &pieces, "");
}

/*
 * Unquoted, *E would become README and [0,1]*24 would become 1024, if there are such files. Joined
 * to its flag, a value matches none.
 */
static bool may_match_a_file(const char *value)
{
	return strpbrk(value, "*?[") && !strpbrk(value, "+|") && strlen(value) < LONG_PATTERN;
}

void spelling_put(struct arena *arena, struct words *words, const char *flag, const char *value)
{
	value = spelling_one_word(arena, value);
	if (*value == '-' || may_match_a_file(value)) {
		words_add(arena, words, text_format(arena, "%s=%s", flag, value));
		return;
	}
	words_add(arena, words, flag);
	words_add(arena, words, value);
}

struct arguments spelling_stored(struct arena *arena, const struct plan *plan, enum key_id id)
{
	struct words words = recipe_args(arena, plan->recipe, id);

	struct arguments stored = arguments_parse(arena, &words, spelling_release(plan));

	for (size_t i = 0; i < stored.count; i++)
		if (flag_set_has(&plan->recipe->left_out, stored.items[i].id))
			spelling_drop(&stored, stored.items[i].id);
	return stored;
}

static const struct respelling *respelling_of(const struct speller *speller,
					      const struct argument *argument)
{
	const char *value = argument->values.count ? argument->values.items[0] : NULL;

	for (const struct respelling *row = respellings; row < respellings + COUNT_OF(respellings);
	     row++)
		if (row->flag == argument->id && row->releases & speller->plan->release &&
		    (!row->value || text_equal(row->value, value)) &&
		    (!row->when || row->when(speller)))
			return row;
	return NULL;
}

static void respell(struct speller *speller, struct argument argument)
{
	const struct respelling *row = respelling_of(speller, &argument);

	if (row) {
		struct words words = words_split(speller->arena, row->words, " ");
		bool keeps_values = !row->value && words.count;

		if (keeps_values)
			argument.spelling = words.items[--words.count];
		words_add_all(speller->arena, &speller->words, words);
		if (!keeps_values)
			return;
	}
	if (argument.spelling && argument.values.count == 1 &&
	    may_match_a_file(argument.values.items[0]))
		argument.attached = true;
	argument_write(speller->arena, &argument, &speller->words);
}

static bool is_last(const struct arguments *arguments, size_t index)
{
	enum flag_id id = arguments->items[index].id;

	return id == FLAG_COUNT || arguments->last[id] == index + 1;
}

struct words spelling_join(struct arena *arena, const struct plan *plan,
			   const struct words *of_keys, const struct arguments *stored)
{
	struct arguments arguments = arguments_parse(arena, of_keys, NEWEST_RELEASE);
	struct speller speller = { .arena = arena, .plan = plan, .stored = stored };
	struct words words = { 0 };

	for (size_t i = 0; i < arguments.count; i++)
		respell(&speller, arguments.items[i]);
	for (size_t i = 0; i < stored->count; i++)
		if (is_last(stored, i))
			respell(&speller, stored->items[i]);

	arguments = arguments_parse(arena, &speller.words, spelling_release(plan));
	for (size_t i = 0; i < arguments.count; i++)
		if (is_last(&arguments, i))
			argument_write(arena, &arguments.items[i], &words);
	return words;
}
