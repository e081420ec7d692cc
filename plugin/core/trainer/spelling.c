#include "core/trainer/spelling.h"

#include <ctype.h>
#include <string.h>

#include "core/base/text.h"
#include "core/recipe/flag_keys.h"
#include "core/recipe/overrides.h"
#include "core/recipe/recipe_args.h"
#include "core/trainer/flags.h"

/* No file's name matches a pattern this long by accident. */
#define LONG_PATTERN 32

/* How older releases say what the newest says with `flag`. The first row that fits is used. */
struct respelling {
	enum flag_id flag;
	const char *value; /* its first; NULL for any, which are then kept */
	bool (*when)(const struct plan *plan);
	unsigned releases;
	const char *words;
};

static bool has_plain_pattern(const struct plan *plan)
{
	const struct hybrid *hybrid = plan->recipe->hybrid;

	return hybrid && hybrid->segments == 1 && !plan->mtp_layers;
}

static bool uses_hybridep(const struct plan *plan)
{
	return plan_is(plan, KEY_DISPATCHER, "hybridep");
}

static bool uses_deepep(const struct plan *plan)
{
	return plan_is(plan, KEY_DISPATCHER, "deepep");
}

static bool shards_muon(const struct plan *plan)
{
	return plan_on(plan, KEY_DISTRIBUTED_OPTIMIZER) &&
	       recipe_flag_is(plan->recipe, FLAG_optimizer, "muon");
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
	if (plan->release)
		return plan->release;
	return NEWEST_RELEASE;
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

struct flag_list spelling_stored(struct arena *arena, const struct plan *plan, enum key_id id)
{
	const struct flag_list *stored = plan->recipe->values[id].flags;
	struct flag_list used = { 0 };

	for (size_t i = 0; stored && i < stored->count; i++)
		if (!flag_set_has(&plan->recipe->left_out, stored->items[i].id))
			APPEND(arena, used.items, used.count, stored->items[i]);
	return used;
}

/* A whole command keeps its own spelling, but for the keys that are overridden. */
static bool is_as_imported(const struct plan *plan, const struct argument *argument)
{
	if (!plan_on(plan, KEY_WHOLE_COMMAND))
		return false;
	enum key_id id = flag_key(argument->id);
	return id == KEY_COUNT || !overrides_include(plan->recipe, id);
}

static const struct respelling *respelling_of(const struct plan *plan,
					      const struct argument *argument)
{
	if (!plan->release || is_as_imported(plan, argument))
		return NULL;
	for (size_t i = 0; i < COUNT_OF(respellings); i++) {
		const struct respelling *row = &respellings[i];

		if (row->flag == argument->id && row->releases & plan->release &&
		    (!row->value || words_contain(&argument->values, row->value)) &&
		    (!row->when || row->when(plan)))
			return row;
	}
	return NULL;
}

/* Adds the flag in the plan's release's spelling. A later flag replaces any that this adds. */
static void respell(struct arena *arena, const struct plan *plan, const struct argument *argument,
		    struct flag_list *list)
{
	const struct respelling *row = respelling_of(plan, argument);

	if (!row) {
		flag_list_put(arena, list, argument);
		return;
	}
	struct words words = words_split(arena, row->words, " ");
	struct flag_list older = flag_list_of(arena, &words);
	if (!row->value && older.count)
		older.items[older.count - 1].values = argument->values;
	flag_list_put_all(arena, list, &older);
}

/* Whether the parser or a shell could mistake the value, unless it is joined to its flag. */
static bool needs_attaching(const struct argument *argument)
{
	if (!argument->spelling || argument->values.count != 1)
		return false;
	const char *value = argument->values.items[0];
	return may_match_a_file(value) ||
	       (*value == '-' && !isdigit((unsigned char)value[1]) && value[1] != '.');
}

struct words spelling_write(struct arena *arena, const struct plan *plan,
			    const struct flag_list *flags)
{
	struct flag_list list = { 0 };

	for (size_t i = 0; i < flags->count; i++)
		respell(arena, plan, &flags->items[i], &list);
	for (size_t i = 0; i < list.count; i++)
		list.items[i].attached |= needs_attaching(&list.items[i]);
	return flag_list_words(arena, &list);
}

bool flags_need_quotes(const struct words *flags)
{
	for (size_t i = 0; i < flags->count; i++)
		if (strchr(flags->items[i], ' '))
			return true;
	return false;
}

const char *flags_as_text(struct arena *arena, const struct words *flags)
{
	struct words words = words_copy(arena, flags);
	bool quoted = flags_need_quotes(flags);

	for (size_t i = 0; quoted && i < words.count; i++)
		words.items[i] = text_shell_word(arena, words.items[i]);
	return words_join(arena, &words, " ");
}
