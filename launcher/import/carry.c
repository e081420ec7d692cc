#include "launcher/import/carry.h"

#include <fnmatch.h>
#include <string.h>

#include "core/base/limits.h"
#include "core/base/text.h"
#include "core/recipe/args_fold.h"
#include "core/recipe/args_text.h"
#include "core/recipe/flag_keys.h"
#include "core/recipe/recipe_args.h"
#include "core/recipe/redact.h"

#define MAX_NAMES_SHOWN 32

/* The flags that describe the model, and so go when another model takes its place. */
static const char *const architecture[] = {
	"--activation-func-clamp-value",
	"--add-qkv-bias",
	"--apply-layernorm-1p",
	"--apply-residual-connection-post-layernorm",
	"--attention-output-gate",
	"--decoder-num-layers",
	"--dsa-indexer-*",
	"--enable-mhc-connections",
	"--experimental-attention-variant",
	"--gdp-num-householder",
	"--glu-linear-offset",
	"--heterogeneous-layers-*",
	"--hybrid-*-ratio",
	"--is-hybrid-model",
	"--linear-*",
	"--mhc-num-residual-streams",
	"--moe-apply-probs-on-input",
	"--moe-aux-loss-coeff",
	"--moe-router-bias-update-rate",
	"--moe-router-dtype",
	"--moe-router-enable-expert-bias",
	"--moe-router-load-balancing-type",
	"--moe-router-topk-scaling-factor",
	"--moe-shared-expert-gate",
	"--mrope-section",
	"--mscale*",
	"--mtp-hybrid-override-pattern",
	"--mtp-loss-scaling-factor",
	"--mtp-use-repeated-layer",
	"--no-dsa-indexer-*",
	"--no-rope-freq",
	"--norm-epsilon",
	"--normalization",
	"--openai-gelu",
	"--qk-l2-norm",
	"--qk-layernorm",
	"--relative-attention-*",
	"--rope-*",
	"--softmax-type",
	"--spec",
	"--squared-relu",
	"--use-rope-scaling",
	"--window-*",
	"--*-dropout",
	"--*init-method-*",
	"--*position-embedding*",
	"--*rotary-*",
	"--*vocab-size*",
	"--*yarn-*",
};

struct carrier {
	struct arena *arena;
	const struct flags *flags;
	struct words left_out;
};

bool carry_describes_model(enum flag_id id)
{
	for (size_t i = 0; id != FLAG_COUNT && i < COUNT_OF(architecture); i++)
		if (fnmatch(architecture[i], flag_table[id].name, 0) == 0)
			return true;
	return false;
}

static void leave_out(struct carrier *carrier, const char *name)
{
	name = text_excerpt(carrier->arena, name);
	if (carrier->left_out.count == MAX_NAMES_SHOWN)
		name = "and more";
	if (carrier->left_out.count <= MAX_NAMES_SHOWN && !words_contain(&carrier->left_out, name))
		words_add(carrier->arena, &carrier->left_out, name);
}

/* Whether `args` would give the flag back as it is. A recipe expands no variable. */
static bool survives(struct arena *arena, struct argument *argument)
{
	struct words words = flag_list_words(arena, &(struct flag_list){ argument, 1 });
	const char *text = words_join(arena, &words, " ");
	struct flag_list read;
	struct error error;

	if (strpbrk(text, "$`") || argument_drops(argument) ||
	    !args_text_parse(arena, text, &read, &error))
		return false;
	struct words back = flag_list_words(arena, &read);
	return back.count == words.count && text_equal(words_join(arena, &back, " "), text);
}

/* Megatron-LM takes commas for the spaces in this one value. */
static void close_up_schedule(struct arena *arena, struct argument *argument)
{
	if (argument->id != FLAG_step_batch_size_schedule || argument->values.count != 1)
		return;
	struct words steps = words_split(arena, argument->values.items[0], " \t\n");
	argument->values = (struct words){ 0 };
	words_add(arena, &argument->values, words_join(arena, &steps, ","));
}

/* A key that is already read may still have a flag that says more, as --fp8-format can. */
static bool is_said_elsewhere(const struct carrier *carrier, const struct argument *argument)
{
	enum key_id id = flag_key(argument->id);

	if (comma_list_has("--nnodes,--nproc-per-node,--nproc_per_node", argument->spelling))
		return true;
	return id != KEY_COUNT &&
	       (carrier->flags->unreadable[id] || !key_detail_flags(carrier->arena, id).count);
}

static struct flag_list flags_to_carry(struct carrier *carrier)
{
	const struct arguments *arguments = &carrier->flags->arguments;
	struct flag_list list = { 0 };

	for (size_t i = 0; i < arguments->count; i++) {
		struct argument argument = arguments->items[i];

		if (!argument.spelling) {
			leave_out(carrier, redact_word(carrier->arena, argument.values.items[0]));
			continue;
		}
		if ((argument.id != FLAG_COUNT && arguments->last[argument.id] != i + 1) ||
		    is_said_elsewhere(carrier, &argument))
			continue;
		close_up_schedule(carrier->arena, &argument);
		if (list.count < 2 * (size_t)LIMIT_FLAGS && survives(carrier->arena, &argument))
			APPEND(carrier->arena, list.items, list.count, argument);
		else
			leave_out(carrier, argument.spelling);
	}
	return list;
}

static void store(struct carrier *carrier, enum key_id id, struct argument *argument)
{
	struct recipe *recipe = carrier->flags->recipe;
	struct value before = recipe->values[id];
	struct arena scratch = { 0 };
	struct error error;

	/* Each call makes the whole text anew, so only the result is kept. */
	if (recipe_add_flags(&scratch, recipe, id, &(struct flag_list){ argument, 1 },
			     "the imported flags", &error)) {
		recipe->values[id].text = arena_strdup(carrier->arena, recipe->values[id].text);
	} else {
		recipe->values[id] = before;
		leave_out(carrier, argument->spelling);
	}
	arena_release(&scratch);
}

/* Stores those of one key's flags that say more than the key does. */
static void store_details(struct carrier *carrier, const struct flag_list *list, enum key_id id)
{
	struct flag_list own = { 0 };
	struct folded folded;
	struct error error;

	for (size_t i = 0; i < list->count; i++)
		if (flag_key(list->items[i].id) == id)
			APPEND(carrier->arena, own.items, own.count, list->items[i]);
	if (!own.count)
		return;
	enum key_id beside = args_key_beside(id);
	if (!args_fold(carrier->arena, &(struct recipe){ 0 }, beside, &own, &folded, &error)) {
		leave_out(carrier, own.items[own.count - 1].spelling);
		return;
	}
	own = beside == KEY_ARGS ? folded.args : folded.model_args;
	for (size_t i = 0; i < own.count; i++)
		store(carrier, beside, &own.items[i]);
}

static void add_note(struct arena *arena, const struct flags *flags, const char *note)
{
	words_add(arena, &flags->recipe->notes, text_printable(arena, note));
}

static bool quantizes_fp32(const struct arguments *arguments)
{
	return (arguments_get(arguments, FLAG_fp8_format) ||
		arguments_get(arguments, FLAG_fp4_format)) &&
	       !arguments_get(arguments, FLAG_bf16) && !arguments_get(arguments, FLAG_fp16);
}

void carry_flags(struct arena *arena, const struct flags *flags)
{
	struct carrier carrier = { .arena = arena, .flags = flags };

	/* With another front end's defaults left behind, its other settings would be half a job. */
	if (!front_end_is_megatron(flags->front_end)) {
		add_note(arena, flags,
			 "Only the settings that have a key were read, since the others are not "
			 "Megatron-LM's flags.");
		return;
	}
	struct flag_list list = flags_to_carry(&carrier);
	for (size_t i = 0; i < list.count; i++) {
		struct argument *argument = &list.items[i];

		if (flag_key(argument->id) == KEY_COUNT)
			store(&carrier,
			      carry_describes_model(argument->id) ? KEY_MODEL_ARGS : KEY_ARGS,
			      argument);
	}
	for (enum key_id id = 0; id < KEY_COUNT; id++)
		store_details(&carrier, &list, id);
	if (quantizes_fp32(&flags->arguments))
		add_note(arena, flags, "The flags lack --bf16, which smoe adds to FP8 and FP4.");
	if (carrier.left_out.count)
		add_note(arena, flags,
			 text_format(
				 arena,
				 "Left out of args, which holds no variable, no value with a space "
				 "and nothing very long; keep these on the command line: %s.",
				 words_join(arena, &carrier.left_out, ", ")));
}
