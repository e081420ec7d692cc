#include <string.h>
#include <strings.h>

#include "core/base/file.h"
#include "core/base/limits.h"
#include "core/base/number.h"
#include "core/base/text.h"
#include "core/step/flags.h"

#define ORIGIN "the command line"

struct alias {
	const char *spelling;
	enum key_id id;
};

static const struct alias older_flags[] = {
	{ "--hybrid-override-pattern", KEY_HYBRID_PATTERN },
	{ "--cuda-graph-scope", KEY_CUDA_GRAPH_SCOPES },
	{ "--encoder-num-layers", KEY_LAYERS },
	{ "--encoder-seq-length", KEY_SEQ },
	{ "--use-torch-fsdp2", KEY_FSDP },
	{ "--quick-geglu", KEY_GATED_MLP },
};

/* Only Megatron-Bridge's own scripts mean these. */
static const struct alias short_flags[] = {
	{ "-tp", KEY_TP },  { "-pp", KEY_PP },	 { "-vp", KEY_VPP }, { "-cp", KEY_CP },
	{ "-ep", KEY_EP },  { "-etp", KEY_ETP }, { "-et", KEY_ETP }, { "-mb", KEY_MBS },
	{ "-gb", KEY_GBS }, { "-sl", KEY_SEQ },
};

/* The switches that are no key by themselves. */
static const char *const other_switches[] = {
	"--bf16",
	"--fp16",
	"--group-query-attention",
	"--disable-bias-linear",
	"--no-overlap-p2p-communication",
	"--moe-router-force-load-balancing",
	"--moe-router-pre-softmax",
	"--recompute-activations",
	"--external-cuda-graph",
	"--enable-cuda-graph",
	"--fine-grained-activation-offloading",
	"--use-checkpoint-args",
};

/* A key that takes more than one flag to say. */
struct compound {
	enum key_id id;
	const char *flag; /* the one to point a user to */
	const char *value;
};

struct reader {
	struct arena *arena;
	struct flags *flags;
	const struct words *words;
	size_t next;
	bool bridge_script;
};

static enum key_id find_alias(const struct alias *aliases, size_t count, const char *spelling)
{
	for (size_t i = 0; i < count; i++)
		if (text_equal(aliases[i].spelling, spelling))
			return aliases[i].id;
	return KEY_COUNT;
}

static enum key_id find_flag(const char *flag)
{
	for (enum key_id id = 0; id < KEY_COUNT; id++)
		if (text_equal(keys[id].megatron, flag))
			return id;
	return find_alias(older_flags, COUNT_OF(older_flags), flag);
}

bool flags_is_switch(const char *flag)
{
	enum key_id id = find_flag(flag);

	for (size_t i = 0; i < COUNT_OF(other_switches); i++)
		if (text_equal(other_switches[i], flag))
			return true;
	return id != KEY_COUNT && keys[id].type == TYPE_SWITCH;
}

/* NeMo has Bridge's names under other parents, and the parallel sizes under several. */
static enum key_id find_override(const char *name)
{
	const char *dot = strrchr(name, '.');
	const char *last = dot ? dot + 1 : name;
	bool nemo = text_after(name, "model.config.") == last || text_after(name, "data.") == last;

	for (enum key_id id = 0; id < KEY_COUNT; id++) {
		const char *own = keys[id].bridge;
		const char *own_dot = own ? strrchr(own, '.') : NULL;
		bool by_last_part =
			own_dot && (!dot || nemo || keys[id].section == SECTION_PARALLEL);

		if (by_last_part ? text_equal(own_dot + 1, last) : text_equal(own, name))
			return id;
	}
	return KEY_COUNT;
}

static void assign(struct arena *arena, struct flags *flags, enum key_id id, const char *text)
{
	struct error error;
	bool off = strcasecmp(text, "null") == 0 || (id == KEY_EXPERTS && text_equal(text, "0"));

	flags->unreadable[id] = NULL;
	if (!strpbrk(text, "$`") &&
	    recipe_assign(arena, flags->recipe, id, off ? "none" : text, ORIGIN, &error))
		return;
	flags->unreadable[id] = text;
	recipe_put(arena, flags->recipe, id, (struct value){ 0 });
}

static void read_key(struct reader *reader, enum key_id id, const char *name, const char *value,
		     bool megatron)
{
	size_t length = strlen(value);

	reader->flags->stated_by[id] = name;
	/* Hydra's quotes and list brackets. */
	if (!megatron && length > 1 && strchr("\"'[", value[0]) &&
	    strchr("\"']", value[length - 1]))
		value = length > 2 ? arena_strndup(reader->arena, value + 1, length - 2) : "none";
	assign(reader->arena, reader->flags, id,
	       keys[id].type == TYPE_SWITCH && !*value ? "yes" : value);
	if (keys[id].type == TYPE_NUMBER) {
		reader->flags->megatron |= megatron;
		reader->flags->other |= !megatron;
	}
}

/* Takes up to `most` following words as one flag's value. A lone * or - starts no flag. */
static const char *take_values(struct reader *reader, size_t most)
{
	struct words values = { 0 };

	while (values.count < most && reader->next < reader->words->count &&
	       !text_after(reader->words->items[reader->next], "--"))
		words_add(reader->arena, &values, reader->words->items[reader->next++]);
	return words_join(reader->arena, &values, ",");
}

static bool next_is_switch_value(const struct reader *reader)
{
	struct error error;
	bool on = false;

	return reader->next < reader->words->count &&
	       switch_parse(reader->words->items[reader->next], &on, &error);
}

static void read_long_flag(struct reader *reader, const char *name, const char *value)
{
	char *dashed = arena_strdup(reader->arena, name);

	for (char *at = dashed; (at = strchr(at, '_'));)
		*at = '-';
	bool megatron = text_equal(dashed, name);
	enum key_id id = find_flag(dashed);
	if (id == KEY_COUNT && !megatron)
		id = find_override(name + 2);

	if (!value && id == KEY_COUNT) {
		/* Someone else's flag may be a switch, so the words after it are only looked at. */
		size_t next = reader->next;
		value = take_values(reader, text_equal(dashed, "--recompute-modules") ? 32 : 1);
		reader->next = next;
	} else if (!value) {
		value = take_values(reader, keys[id].type == TYPE_LIST ? 32
					    : keys[id].type == TYPE_SWITCH
						    ? !megatron && next_is_switch_value(reader)
						    : 1);
	}
	if (reader->flags->given.count < LIMIT_YAML_KEYS)
		variables_put(reader->arena, &reader->flags->given,
			      (struct variable){ dashed, value, NULL });
	if (id != KEY_COUNT)
		read_key(reader, id, name, value, megatron);
}

static void read_word(struct reader *reader, const char *word)
{
	const char *equals = strchr(word, '=');
	const char *name =
		equals ? arena_strndup(reader->arena, word, (size_t)(equals - word)) : word;
	enum key_id id = KEY_COUNT;

	reader->bridge_script |=
		comma_list_has("run_script.py,run_recipe.py,setup_experiment.py", path_base(word));
	if (text_after(word, "--")) {
		read_long_flag(reader, name, equals ? equals + 1 : NULL);
		return;
	}
	if (reader->bridge_script)
		id = find_alias(short_flags, COUNT_OF(short_flags), name);
	if (id == KEY_COUNT && equals && strchr(name, '.'))
		id = find_override(name + strspn(name, "+"));
	if (id != KEY_COUNT)
		read_key(reader, id, name, equals ? equals + 1 : take_values(reader, 1), false);
}

const char *flags_given(const struct flags *flags, const char *flag)
{
	const struct variable *found = variables_find(&flags->given, flag);

	return found ? found->value : NULL;
}

static const char *given_or(const struct flags *flags, const char *flag, const char *fallback)
{
	return flags_given(flags, flag) ? flags_given(flags, flag) : fallback;
}

static const char *precision_of(const struct flags *flags)
{
	const char *recipe = given_or(flags, "--fp8-recipe", "delayed");

	if (flags_given(flags, "--fp4-format"))
		return "nvfp4";
	for (const struct precision *row = precisions; row->name; row++)
		if (flags_given(flags, "--fp8-format") && text_equal(row->fp8_recipe, recipe))
			return row->name;
	/* A custom recipe, or one that a variable holds. */
	if (flags_given(flags, "--fp8-format"))
		return strchr(recipe, '$') ? recipe : "unspecified";
	return flags_given(flags, "--bf16") ? "bf16" : flags_given(flags, "--fp16") ? "fp16" : NULL;
}

static const char *dispatcher_of(const struct flags *flags)
{
	const char *type = flags_given(flags, "--moe-token-dispatcher-type");

	return text_equal(type, "flex") ? given_or(flags, "--moe-flex-dispatcher-backend", "deepep")
					: type;
}

static const char *recompute_of(struct arena *arena, const struct flags *flags)
{
	const char *granularity = flags_given(flags, "--recompute-activations")
					  ? "selective"
					  : flags_given(flags, "--recompute-granularity");
	const char *modules = flags_given(flags, "--recompute-modules");

	if (text_equal(granularity, "full"))
		return text_format(arena, "full:%s:%s", given_or(flags, "--recompute-method", ""),
				   given_or(flags, "--recompute-num-layers", ""));
	return granularity && modules && *modules
		       ? text_format(arena, "%s:%s", granularity, modules)
		       : granularity;
}

static const char *router_score_of(const struct flags *flags)
{
	const char *function = flags_given(flags, "--moe-router-score-function");

	if (comma_list_has(flags_given(flags, "--moe-router-load-balancing-type"), "sinkhorn"))
		return "sinkhorn";
	if (function && !text_equal(function, "softmax"))
		return function;
	return flags_given(flags, "--moe-router-pre-softmax") ? "pre-softmax" : function;
}

static struct compound if_given(const struct flags *flags, const char *flag, enum key_id id,
				const char *value)
{
	return (struct compound){ id, flag, flags_given(flags, flag) ? value : NULL };
}

/* `detail` where `flag` has the value that leaves the rest to it, and else `flag`. */
static const char *deciding_flag(const struct flags *flags, const char *flag, const char *value,
				 const char *detail)
{
	return text_equal(flags_given(flags, flag), value) && flags_given(flags, detail) ? detail
											 : flag;
}

static void read_compounds(struct arena *arena, struct flags *flags)
{
	const struct compound compounds[] = {
		{ KEY_PRECISION, "--fp8-recipe", precision_of(flags) },
		{ KEY_DISPATCHER,
		  deciding_flag(flags, "--moe-token-dispatcher-type", "flex",
				"--moe-flex-dispatcher-backend"),
		  dispatcher_of(flags) },
		{ KEY_RECOMPUTE,
		  deciding_flag(flags, "--recompute-granularity", "selective",
				"--recompute-modules"),
		  recompute_of(arena, flags) },
		{ KEY_ROUTER_SCORE, "--moe-router-score-function", router_score_of(flags) },
		if_given(flags, "--disable-bias-linear", KEY_LINEAR_BIAS, "no"),
		if_given(flags, "--no-overlap-p2p-communication", KEY_P2P_OVERLAP, "no"),
		if_given(flags, "--moe-router-force-load-balancing", KEY_ROUTING, "forced-balance"),
		if_given(flags, "--enable-cuda-graph", KEY_CUDA_GRAPH, "local"),
		if_given(flags, "--external-cuda-graph", KEY_CUDA_GRAPH, "transformer_engine"),
	};

	for (size_t i = 0; i < COUNT_OF(compounds); i++) {
		if (compounds[i].value) {
			assign(arena, flags, compounds[i].id, compounds[i].value);
			flags->stated_by[compounds[i].id] = compounds[i].flag;
		}
	}
}

struct flags flags_read(struct arena *arena, const struct words *words)
{
	struct flags flags = { .recipe = arena_alloc(arena, 1, sizeof(struct recipe)) };
	struct reader reader = { .arena = arena, .flags = &flags, .words = words };

	while (reader.next < words->count)
		read_word(&reader, words->items[reader.next++]);
	read_compounds(arena, &flags);
	return flags;
}
