#include "launcher/files/blend.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "core/base/document.h"
#include "launcher/files/spot.h"

#define MAX_BLEND_FILE_BYTES (16L << 20)
#define BLANKS " \t\r\n"

static bool is_number(const char *word, double *number)
{
	char *end = NULL;

	/* strtod() would also take a prefix that is named nan or inf. */
	if (isalpha((unsigned char)*word))
		return false;
	*number = strtod(word, &end);
	return end != word && !*end;
}

static bool take_weights(struct reading *reading, const struct words *words, struct blend *blend)
{
	double sum = 0;

	blend->weights = arena_alloc(reading->arena, words->count / 2, sizeof(double));
	for (size_t i = 0; i < words->count; i += 2) {
		is_number(words->items[i], &blend->weights[i / 2]);
		sum += blend->weights[i / 2];
		words_add(reading->arena, &blend->prefixes, words->items[i + 1]);
		/* Megatron does not look at the weight of a part's only data set. */
		if (blend->weights[i / 2] > 0 || words->count == 2)
			continue;
		reading_refuse(reading, RULE_DATA_BLEND,
			       "%s gives %s the weight %s; Megatron takes only weights above 0, so "
			       "leave that data set out",
			       blend->name, words->items[i + 1], words->items[i]);
		return false;
	}
	for (size_t i = 0; i < blend->prefixes.count; i++)
		blend->weights[i] = sum > 0 ? blend->weights[i] / sum : 1;
	return true;
}

/* An even count of words, of which every first of two is a number, has weights. */
static bool take_words(struct reading *reading, const struct words *words, struct blend *blend)
{
	const char *stray = NULL;
	size_t weights = 0;
	double number = 0;

	for (size_t i = 0; i < words->count; i++) {
		if (!is_number(words->items[i], &number))
			continue;
		weights += i % 2 == 0;
		stray = text_or_else(stray, words->items[i]);
	}
	if (words->count && 2 * weights == words->count)
		return take_weights(reading, words, blend);
	blend->prefixes = *words;
	if (!stray || words->count == 1)
		return true;
	const char *directory = text_or_else(reading->inspection->context->directory, "");

	if (file_exists(text_format(reading->arena, "%s/%s.idx", directory, stray)))
		return true;
	reading_refuse(reading, RULE_DATA_BLEND,
		       "%s is not in pairs of a weight and a prefix, so Megatron would take %s for "
		       "a prefix; write WEIGHT PREFIX WEIGHT PREFIX, or prefixes alone",
		       blend->name, text_excerpt(reading->arena, stray));
	return false;
}

static bool read_flag(struct reading *reading, enum flag_id id, struct blend *blend)
{
	const struct argument *argument = reading_flag(reading, id);
	struct words words = { 0 };

	blend->name = flag_table[id].name;
	for (size_t i = 0; argument && i < argument->values.count; i++)
		words_add(reading->arena, &words,
			  text_trim(reading->arena, argument->values.items[i]));
	return !reading->unknown && take_words(reading, &words, blend);
}

/* NULL if it cannot be read, or the job may write it first. */
static const char *read_file(struct reading *reading, enum flag_id id)
{
	const char *path = reading_path(reading, id);
	struct error error;
	struct spot spot;

	if (!path || !spot_find(reading, flag_table[id].name, path, &spot) ||
	    !spot_is_readable(*reading, &spot, ""))
		return NULL;
	*reading = spot_trust(*reading, &spot, spot.here);
	if (reading->unknown)
		return NULL;
	const char *text =
		file_read_up_to(reading->arena, spot.here, MAX_BLEND_FILE_BYTES, NULL, &error);

	if (!text || !text_after(text, BYTE_ORDER_MARK))
		return text;
	reading_refuse(reading, RULE_DATA_BLEND,
		       "%s starts with a byte order mark, which Megatron takes for a part of its "
		       "first word; save it as UTF-8 without one",
		       spot_title(reading->arena, &spot));
	return NULL;
}

static bool read_list_file(struct reading *reading, struct blend *blend)
{
	const char *text = read_file(reading, FLAG_data_args_path);
	struct words words = words_split(reading->arena, text, BLANKS);

	blend->name = "--data-args-path's";
	return words.count && take_words(reading, &words, blend);
}

static bool read_json_file(struct reading *reading, struct blends *blends)
{
	static const char *const names[SPLIT_PARTS] = { "train", "valid", "test" };
	const char *text = read_file(reading, FLAG_per_split_data_args_path);
	struct arena *arena = reading->arena;
	struct error error;

	if (!text)
		return false;
	const struct node *root = document_parse_foreign(arena, "", text, strlen(text), &error);

	for (enum split_part part = 0; root && part < SPLIT_PARTS; part++) {
		const struct node *node = node_get(root, names[part]);
		struct words words = { 0 };

		if (!node) {
			reading_refuse(reading, RULE_DATA_BLEND,
				       "the file of --per-split-data-args-path has no \"%s\"; give "
				       "it a blend, or null",
				       names[part]);
			return false;
		}
		if (!node_is_null(node))
			words = words_split(arena, node->text, BLANKS);
		for (size_t i = 0; i < node->count; i++)
			words_add(arena, &words, text_trim(arena, node->entries[i].value->text));
		blends->parts[part].name = "--per-split-data-args-path's";
		if (!take_words(reading, &words, &blends->parts[part]))
			return false;
	}
	return root != NULL;
}

/* Its blend is [[PREFIX, ...], [WEIGHT, ...]], and its data_path as Megatron-LM's flag. */
static bool read_bridges(struct reading *reading, struct blend *blend)
{
	const char *pairs = reading_field(reading, "dataset.blend");
	const char *path = text_or_else(pairs, reading_field(reading, "dataset.data_path"));
	struct words items = words_split(reading->arena, path, "[], '\"");
	struct words words = { 0 };
	double number = 0;

	words_remove(&items, "null");
	blend->name = pairs ? "dataset.blend" : "dataset.data_path";
	if (!items.count)
		return false;
	if (!pairs || !is_number(items.items[items.count - 1], &number))
		return take_words(reading, &items, blend);
	for (size_t i = 0, half = items.count / 2; i < half; i++) {
		words_add(reading->arena, &words, items.items[half + i]);
		words_add(reading->arena, &words, items.items[i]);
	}
	return take_words(reading, &words, blend);
}

bool blends_read(struct reading *reading, struct blends *blends)
{
	static const enum flag_id flags[SPLIT_PARTS] = { FLAG_train_data_path, FLAG_valid_data_path,
							 FLAG_test_data_path };
	const struct arguments *arguments = &reading->run->flags.arguments;
	bool has_any = false;

	*blends = (struct blends){ .is_split = true };
	if (reading->run->resolved)
		return read_bridges(reading, blends->parts);
	if (arguments_get(arguments, FLAG_data_args_path))
		return read_list_file(reading, blends->parts);
	if (arguments_get(arguments, FLAG_data_path))
		return read_flag(reading, FLAG_data_path, blends->parts);
	blends->is_split = false;
	if (arguments_get(arguments, FLAG_per_split_data_args_path))
		return read_json_file(reading, blends);
	for (enum split_part part = 0; part < SPLIT_PARTS; part++) {
		if (!read_flag(reading, flags[part], &blends->parts[part]))
			return false;
		has_any |= blends->parts[part].prefixes.count > 0;
	}
	return has_any;
}

bool split_parse(const char *text, double bounds[SPLIT_PARTS + 1])
{
	static const char digits[] = ".0123456789";
	double shares[SPLIT_PARTS] = { 0 };
	double sum = 0;
	char number[32];

	for (size_t count = 0; *(text += strcspn(text, digits)); count++) {
		size_t length = strspn(text, digits);

		if (count == SPLIT_PARTS || length >= sizeof(number))
			return false;
		*(char *)mempcpy(number, text, length) = '\0';
		if (!is_number(number, &shares[count]))
			return false;
		sum += shares[count];
		text += length;
	}
	bounds[0] = 0;
	for (enum split_part part = 0; sum > 0 && part < SPLIT_PARTS; part++)
		bounds[part + 1] = bounds[part] + shares[part] / sum;
	return sum > 0;
}
