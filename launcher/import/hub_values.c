#include "launcher/import/hub_values.h"

#include <stdlib.h>
#include <string.h>

#include "core/base/limits.h"
#include "core/base/number.h"
#include "core/base/text.h"

static const struct node *node_at(const struct hub_file *file, const char *key)
{
	const char *dot = strchr(key, '.');
	const struct node *node;

	if (dot) {
		const char *outer = arena_strndup(file->arena, key, (size_t)(dot - key));

		node = node_get(node_get(file->text, outer), dot + 1);
	} else {
		node = node_get(file->text, key);
	}

	/* A nested configuration may leave this one to the file around it. */
	if (!node && text_equal(key, "tie_word_embeddings"))
		node = node_get(file->outer, key);
	if (!node || node_is_null(node))
		return NULL;
	return node;
}

static const char *text_of(const struct hub_file *file, const char *source)
{
	return hub_value_of(file, source).text;
}

/* 0 unless it is a positive whole number. */
static long count_of(const struct hub_file *file, const char *source)
{
	return number_or(text_of(file, source), 1, LIMIT_TOKENS, 0);
}

static const char *from_count(const struct hub_file *file, long count)
{
	if (count <= 0)
		return NULL;
	return text_format(file->arena, "%ld", count);
}

static const char *from_truth(bool truth)
{
	return truth ? "true" : NULL;
}

static long layer_count(const struct hub_file *file)
{
	return number_min(count_of(file, "num_hidden_layers"), LIMIT_LAYERS);
}

static const char *grouped(const struct hub_file *file)
{
	long groups = count_of(file, "num_key_value_heads|num_attention_groups");

	return from_truth(groups && groups != count_of(file, "num_attention_heads"));
}

static const char *rotary_share(const struct hub_file *file)
{
	long rotated = count_of(file, "rotary_dim");
	long head = count_of(file, "head_dim");
	const char *share =
		text_of(file, "partial_rotary_factor|rope_parameters.partial_rotary_factor");

	if (rotated && head)
		share = text_format(file->arena, "%g", (double)rotated / (double)head);
	if (text_equal(share, "1"))
		return NULL;
	return share;
}

static const char *shared_width(const struct hub_file *file)
{
	return from_count(
		file,
		count_of(file, "moe_intermediate_size") *
			count_of(file,
				 "n_shared_experts|num_shared_experts|moe_num_shared_experts"));
}

/* A single group does not restrict the router, so it needs no flag. */
static const char *router_groups(const struct hub_file *file)
{
	if (count_of(file, "n_group") <= 1)
		return NULL;
	return text_of(file, "n_group");
}

static const char *router_group_topk(const struct hub_file *file)
{
	if (!router_groups(file))
		return NULL;
	return text_of(file, "topk_group");
}

static const char *unnormalized(const struct hub_file *file)
{
	return from_truth(text_equal(text_of(file, "norm_topk_prob"), "false"));
}

static const char *said_untied(const struct hub_file *file)
{
	return from_truth(text_equal(text_of(file, "tie_word_embeddings"), "false"));
}

static const char *scales_rope(const struct hub_file *file)
{
	return from_truth(text_equal(
		text_of(file, "rope_scaling.rope_type|rope_parameters.rope_type"), "llama3"));
}

/* Some files give the rotary part only as what is left of the whole head. */
static const char *rope_size(const struct hub_file *file)
{
	long rest = count_of(file, "qk_head_dim") - count_of(file, "qk_nope_head_dim");

	return text_or_else(from_count(file, rest), text_of(file, "qk_rope_head_dim"));
}

static const char *unrotated_size(const struct hub_file *file)
{
	return from_count(file, count_of(file, "head_dim") - count_of(file, "qk_rope_head_dim"));
}

static const char *window(const struct hub_file *file)
{
	long size = count_of(file, "sliding_window");

	if (!size)
		return NULL;
	return text_format(file->arena, "%ld,0", size - 1);
}

/* One flag for each layer, as "[0]*3+[1]*58"; NULL if all of them are set. */
static const char *layer_list(const struct hub_file *file, const bool *flags)
{
	struct text list = { .arena = file->arena };
	long layers = layer_count(file);
	bool all = true;

	for (long first = 0, end = 0; first < layers; first = end) {
		while (end < layers && flags[end] == flags[first])
			end++;
		text_separate(&list, "+");
		text_add(&list, "[%d]*%ld", flags[first], end - first);
		all &= flags[first];
	}
	if (all)
		return NULL;
	return text_string(&list);
}

static bool *new_flags(const struct hub_file *file)
{
	return arena_alloc(file->arena, (size_t)layer_count(file) + 1, sizeof(bool));
}

static const char *first_sparse(const struct hub_file *file)
{
	long first = number_or(text_of(file, "moe_layer_start_index"), 0, LIMIT_LAYERS, 1);
	bool *flags = new_flags(file);

	for (long layer = first; layer < layer_count(file); layer++)
		flags[layer] = true;
	return layer_list(file, flags);
}

/* A list of numbers, or a text with commas between them. */
static void mark_listed(const struct hub_file *file, const char *key, bool value, bool *flags)
{
	const struct node *node = node_at(file, key);

	if (!node)
		return;
	struct words listed = words_split(file->arena, node->text, ", ");

	for (size_t i = 0; i < node->count; i++)
		words_add(file->arena, &listed, node->entries[i].value->text);
	for (size_t i = 0; i < listed.count; i++)
		flags[number_or(listed.items[i], 0, layer_count(file), layer_count(file))] = value;
}

static const char *sparse_step(const struct hub_file *file)
{
	long step = first_of(count_of(file, "decoder_sparse_step"), 1);
	bool *flags = new_flags(file);

	for (long layer = step - 1; layer < layer_count(file); layer += step)
		flags[layer] = true;
	mark_listed(file, "mlp_only_layers", false, flags);
	return layer_list(file, flags);
}

static const char *listed_layers(const struct hub_file *file)
{
	bool *flags = new_flags(file);

	if (!node_at(file, "moe_layers_enum"))
		return NULL;
	mark_listed(file, "moe_layers_enum", true, flags);
	return layer_list(file, flags);
}

static const char *layers_other_than(const struct hub_file *file, const char *key, const char *kind)
{
	const struct node *kinds = node_at(file, key);
	bool *flags = new_flags(file);

	if (!kinds || (long)kinds->count < layer_count(file))
		return NULL;
	for (long layer = 0; layer < layer_count(file); layer++)
		flags[layer] = !text_equal(kinds->entries[layer].value->text, kind);
	return text_or_else(layer_list(file, flags),
			    text_format(file->arena, "[1]*%ld", layer_count(file)));
}

static const char *mlp_types(const struct hub_file *file)
{
	return layers_other_than(file, "mlp_layer_types", "dense");
}

/* Which layers have experts, if the file has a list that says so of each; else NULL. */
static const bool *sparse_flags(const struct hub_file *file)
{
	static const char *const lists[] = { "mlp_layer_types", "moe_layer_freq", "is_moe_layer" };
	static const char *const dense[] = { "dense", "0", "false", NULL };
	long layers = layer_count(file);

	for (size_t i = 0; layers && i < COUNT_OF(lists); i++) {
		const struct node *list = node_at(file, lists[i]);

		if (!list || (long)list->count < layers)
			continue;
		bool *flags = new_flags(file);

		for (long layer = 0; layer < layers; layer++)
			flags[layer] = !is_one_of(list->entries[layer].value->text, dense);
		return flags;
	}
	return NULL;
}

static long first_set(const struct hub_file *file, const bool *flags)
{
	long layer = 0;

	while (layer < layer_count(file) && !flags[layer])
		layer++;
	return layer;
}

static const char *leading_dense(const struct hub_file *file)
{
	const bool *flags = sparse_flags(file);

	if (!flags)
		return NULL;
	return text_format(file->arena, "%ld", first_set(file, flags));
}

/* A list is needed only if a dense layer follows one with experts. */
static const char *mixed_layers(const struct hub_file *file)
{
	const bool *flags = sparse_flags(file);

	if (!flags)
		return NULL;
	for (long layer = first_set(file, flags); layer < layer_count(file); layer++)
		if (!flags[layer])
			return layer_list(file, flags);
	return NULL;
}

/* Kimi lists its linear layers by number, counting from 1. */
static const char *delta_layers(const struct hub_file *file)
{
	const struct node *listed = node_at(file, "linear_attn_config.kda_layers");
	bool *flags = new_flags(file);

	if (!listed)
		return NULL;
	for (size_t i = 0; i < listed->count; i++)
		flags[number_or(listed->entries[i].value->text, 1, layer_count(file), 0)] = true;
	return layer_list(file, flags + 1);
}

static const char *linear_layers(const struct hub_file *file)
{
	return layers_other_than(file, "layer_types", "full_attention");
}

/*
 * A hybrid pattern, from its text or from a list of layer kinds. An unknown kind becomes ?, so that
 * the pattern is refused later.
 */
static const char *symbols(const struct hub_file *file, const char *as_text, const char *as_list)
{
	static const char *const kinds[] = { "mamba",	  "linear_attention",
					     "attention", "full_attention",
					     "moe",	  "mlp" };
	const struct node *list = node_at(file, as_list);
	struct text text = { .arena = file->arena };

	if (node_at(file, as_text) || !list)
		return text_of(file, as_text);
	for (size_t i = 0; i < list->count; i++)
		text_append(&text,
			    &"MM**E-?"[text_index(kinds, COUNT_OF(kinds),
						  list->entries[i].value->text)],
			    1);
	return text_string(&text);
}

static const char *mtp_symbols(const struct hub_file *file)
{
	return symbols(file, "mtp_hybrid_override_pattern", "mtp_layers_block_type");
}

static const char *has_mtp(const struct hub_file *file)
{
	return from_truth(count_of(file, "num_nextn_predict_layers") && mtp_symbols(file));
}

static const char *pattern(const struct hub_file *file)
{
	const char *main = symbols(file, "hybrid_override_pattern", "layers_block_type");
	long depths = count_of(file, "num_nextn_predict_layers");
	struct text text = { .arena = file->arena };

	if (!main)
		return NULL;
	if (!has_mtp(file))
		return main;
	text_add(&text, "%s", main);
	for (; depths > 0 && text.length <= LIMIT_VALUE_BYTES; depths--)
		text_add(&text, "/%s", mtp_symbols(file));
	return text_string(&text);
}

#define DERIVED(name) \
	{ \
		"@" #name, name \
	}

static const struct {
	const char *name;
	const char *(*work_out)(const struct hub_file *file);
} derived[] = {
	DERIVED(delta_layers),	    DERIVED(first_sparse),   DERIVED(grouped),
	DERIVED(has_mtp),	    DERIVED(leading_dense),  DERIVED(linear_layers),
	DERIVED(listed_layers),	    DERIVED(mixed_layers),   DERIVED(mlp_types),
	DERIVED(pattern),	    DERIVED(rope_size),	     DERIVED(rotary_share),
	DERIVED(router_group_topk), DERIVED(router_groups),  DERIVED(said_untied),
	DERIVED(scales_rope),	    DERIVED(shared_width),   DERIVED(sparse_step),
	DERIVED(unnormalized),	    DERIVED(unrotated_size), DERIVED(window),
};

/* If the value is a list, with an item for each layer or modality, this takes the first item. */
static struct hub_value stated(const struct hub_file *file, const char *key)
{
	const struct node *node = node_at(file, key);

	if (node && node->kind == NODE_LIST)
		node = node->count ? node->entries[0].value : NULL;
	if (!node)
		return (struct hub_value){ 0 };
	const char *text = node->text;

	/* Some programs write every number with a point. */
	if (text && node->plain && text_ends_with(text, ".0") &&
	    !text[strspn(text, "0123456789") + 2])
		text = arena_strndup(file->arena, text, strlen(text) - 2);
	return (struct hub_value){ text, node };
}

static struct hub_value alternative(const struct hub_file *file, const char *word)
{
	for (size_t i = 0; *word == '@' && i < COUNT_OF(derived); i++)
		if (text_equal(derived[i].name, word))
			return (struct hub_value){ derived[i].work_out(file), NULL };
	if (*word == '=')
		return (struct hub_value){ word + 1, NULL };
	if (*word == '!')
		return (struct hub_value){
			from_truth(!text_equal(stated(file, word + 1).text, "true")), NULL
		};
	return stated(file, word);
}

struct hub_value hub_value_of(const struct hub_file *file, const char *source)
{
	struct words words = words_split(file->arena, source, "|");
	struct hub_value value = { 0 };

	for (size_t i = 0; !value.text && i < words.count; i++)
		value = alternative(file, words.items[i]);
	return value;
}
