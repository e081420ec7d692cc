#include "launcher/import/hub.h"

#include <stdlib.h>
#include <string.h>

#include "core/base/limits.h"
#include "core/base/number.h"
#include "core/base/text.h"
#include "core/recipe/recipe_args.h"
#include "launcher/import/hub_values.h"
#include "launcher/import/import.h"

#define EXPERTS "num_experts|num_local_experts|n_routed_experts|moe_num_experts"

#define TRAITS(...) ((const char *const[]){ __VA_ARGS__, NULL })
#define TYPE(...) { __VA_ARGS__ },
#define MAP(...)
static const struct type {
	const char *name;
	const char *const *traits;
	const char *lacks;
} types[] = {
#include "launcher/import/hub_types.def"
};
#undef TYPE
#undef MAP

#define TYPE(...)
#define MAP(...) { __VA_ARGS__ },
static const struct mapping {
	const char *trait;
	const char *flag;
	const char *source;
} mappings[] = {
#include "launcher/import/hub_types.def"
};

/* Without these the shape would be Megatron-LM's default, and not the model's. */
static const char *const needed[] = {
	"--num-layers",	  "--hybrid-layer-pattern",  "--hidden-size",	  "--num-attention-heads",
	"--vocab-size",	  "--num-experts",	     "--moe-router-topk", "--moe-ffn-hidden-size",
	"--kv-lora-rank", "--linear-attention-freq",
};

bool hub_recognised(const struct node *root)
{
	return node_get(root, "model_type") || node_get(root, "architectures") ||
	       node_get(root, "text_config") || node_get(root, "num_hidden_layers");
}

static const struct node *language_model(const struct node *root)
{
	static const char *const nests[] = { "thinker_config", "text_config", "llm_config",
					     "language_config" };

	for (size_t i = 0; i < COUNT_OF(nests); i++)
		if (node_get(root, nests[i]) && node_get(root, nests[i])->kind == NODE_MAP)
			root = node_get(root, nests[i]);
	return root;
}

/* Where the value stands in the file, or else where the language model does. */
static const char *location_of(const struct hub_file *file, struct hub_value value)
{
	if (value.node)
		return node_location(file->arena, value.node);
	return node_location(file->arena, file->text);
}

static const struct type *type_of(const struct hub_file *file, struct error *error)
{
	struct hub_value name = hub_value_of(file, "model_type");
	struct words known = { 0 };

	/* Some nested configurations leave their type to the file around them. */
	if (!name.text)
		name = hub_value_of(&(struct hub_file){ file->arena, file->outer, file->outer },
				    "model_type");
	for (const struct type *type = types; type < types + COUNT_OF(types); type++) {
		if (text_equal(type->name, name.text))
			return type;
		words_add(file->arena, &known, type->name);
	}
	const char *problem = "the model has no model_type";

	if (name.text)
		problem = text_format(file->arena, "the model_type '%s' is unknown",
				      text_excerpt(file->arena, name.text));
	error_format(
		error,
		"%s: %s; import the model's Megatron-LM flags, or write its keys. smoe knows %s",
		location_of(file, name), problem, words_join(file->arena, &known, ", "));
	return NULL;
}

static bool has_experts(const struct hub_file *file, const struct type *type)
{
	if (is_one_of("dense_or_not", type->traits))
		return hub_value_of(file, EXPERTS).text != NULL;
	return !is_one_of("dense", type->traits);
}

static bool applies(const struct hub_file *file, const struct type *type, const struct mapping *row)
{
	if (!has_experts(file, type) &&
	    (text_equal(row->trait, "experts") || text_after(row->flag, "--moe-")))
		return false;
	if (text_equal(row->trait, "*") || text_equal(row->trait, "experts"))
		return true;
	return text_equal(row->trait, type->name) || is_one_of(row->trait, type->traits);
}

static bool is_replaced(const struct hub_file *file, const struct type *type,
			const struct mapping *row)
{
	for (const struct mapping *later = row + 1; later < mappings + COUNT_OF(mappings); later++)
		if (text_equal(later->flag, row->flag) && applies(file, type, later))
			return true;
	return false;
}

/* JSON writes 1000000.0 and 1e-06 where Megatron-LM may want a whole number. NULL if it is none. */
static const char *as_kind(struct arena *arena, enum flag_kind kind, const char *text)
{
	char *end = NULL;
	double number = strtod(text, &end);
	bool is_boolean = text_equal(text, "true") || text_equal(text, "false");
	bool is_one_word = *text && !strpbrk(text, " \t\r\n$`") && *text != '-';

	if (kind == KIND_SWITCH)
		return is_boolean ? text : NULL;
	if (kind != KIND_INTEGER && kind != KIND_REAL)
		return is_one_word ? text : NULL;
	if (end == text || *end || !(number >= 0 && number < 1e15))
		return NULL;
	if (kind == KIND_REAL)
		return text;
	if ((double)(long)number < number)
		return NULL;
	return text_format(arena, "%ld", (long)number);
}

/* For a message: the row's first key, or its flag's name if the value is worked out. */
static const char *source_name(struct arena *arena, const struct mapping *row)
{
	if (*row->source == '@')
		return row->flag + strlen("--");
	return arena_strndup(arena, row->source, strcspn(row->source, "|"));
}

static bool add_flag(const struct hub_file *file, const struct mapping *row, struct words *words,
		     struct error *error)
{
	static const char *const expected[] = {
		[KIND_SWITCH] = "true or false",   [KIND_INTEGER] = "a whole number",
		[KIND_REAL] = "a number",	   [KIND_TEXT] = "one word",
		[KIND_PATTERN] = "a whole number", [KIND_PAIR] = "a whole number"
	};
	struct arena *arena = file->arena;
	struct hub_value value = hub_value_of(file, row->source);
	enum flag_kind kind = flag_table[flag_find(row->flag, NULL)].form.kind;
	bool is_needed = text_index(needed, COUNT_OF(needed), row->flag) < COUNT_OF(needed);

	if (!value.text && is_needed && *row->source)
		return error_set(error,
				 "%s: nothing here gives the model's %s; take the whole file from "
				 "the model's page",
				 node_location(arena, file->text), source_name(arena, row));
	if (!value.text)
		return true;
	const char *text = as_kind(arena, kind, value.text);
	if (!text)
		return error_set(error, "%s: '%s' stands for %s, and must be %s",
				 location_of(file, value), text_excerpt(arena, value.text),
				 row->flag, expected[kind]);
	/* A count of 0 says that the model has no such part. */
	if (text_equal(text, "false") ||
	    (kind == KIND_INTEGER && text_equal(text, "0") && !is_needed))
		return true;
	words_add(arena, words, row->flag);
	if (kind != KIND_SWITCH)
		words_add(arena, words, text);
	return true;
}

/*
 * A config.json describes only the model, so all of its flags go to `model_args`, and none to
 * `args`.
 */
static struct recipe *model_of(struct arena *arena, const struct recipe *imported)
{
	struct recipe *recipe = arena_alloc(arena, 1, sizeof(*recipe));
	struct flag_list flags = recipe_flags(arena, imported, KEY_MODEL_ARGS);
	struct flag_list others = recipe_flags(arena, imported, KEY_ARGS);

	for (enum key_id id = 0; id < KEY_COUNT; id++)
		if (keys[id].section == SECTION_MODEL)
			recipe_put(arena, recipe, id, imported->values[id]);
	flag_list_add_all(arena, &flags, &others);
	recipe_put_flags(arena, recipe, KEY_MODEL_ARGS, &flags);
	recipe->own_flags = imported->own_flags;
	return recipe;
}

static void add_notes(const struct hub_file *file, const struct type *type, struct recipe *recipe)
{
	struct arena *arena = file->arena;
	const char *scaling = hub_value_of(file, "rope_scaling.type|rope_scaling.rope_type").text;

	if (type->lacks)
		words_add(arena, &recipe->notes,
			  text_format(arena,
				      "This is only near to %s: Megatron-LM's flags cannot say %s.",
				      type->name, type->lacks));
	if (file->text != file->outer)
		words_add(arena, &recipe->notes,
			  "Only the language model was read, and none of the file's other parts.");
	if (recipe_flag_number(recipe, FLAG_dsa_indexer_topk_freq) > 1)
		words_add(arena, &recipe->notes,
			  "Its layers share an index, so Megatron-LM needs each pipeline stage to "
			  "start with one that computes it. smoe does not check that.");
	if (text_equal(scaling, "yarn") && !recipe_uses_flag(recipe, FLAG_rotary_scaling_factor))
		words_add(arena, &recipe->notes, "The file's YaRN scaling was left out.");
}

struct recipe *hub_read(struct arena *arena, const struct node *root, struct error *error)
{
	const struct hub_file file = { arena, language_model(root), root };
	const struct type *type = type_of(&file, error);
	struct words words = { 0 };

	if (!type)
		return NULL;
	for (const struct mapping *row = mappings; row < mappings + COUNT_OF(mappings); row++)
		if (applies(&file, type, row) && !is_replaced(&file, type, row) &&
		    !add_flag(&file, row, &words, error))
			return NULL;
	struct imported imported = import_flags(arena, &words, NULL);
	enum key_id id = import_unsettled(&imported);
	if (id != KEY_COUNT) {
		error_format(error, "%s: %s", root->path, imported.problems[id]);
		return NULL;
	}
	struct recipe *recipe = model_of(arena, imported.run.flags.recipe);
	/* Unlike a list of layers, this key stays right when the user changes their number. */
	long dense = number_or(hub_value_of(&file, "@leading_dense|first_k_dense_replace").text, 1,
			       LIMIT_LAYERS, 0);
	if (dense && recipe_has(recipe, KEY_EXPERTS) && !recipe->moe_layers)
		recipe_put_number(arena, recipe, KEY_DENSE_LAYERS, dense);
	add_notes(&file, type, recipe);
	return recipe;
}
