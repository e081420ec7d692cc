#include "core/recipe/keys.h"

#include <string.h>

#include "core/base/limits.h"
#include "core/base/number.h"
#include "core/base/text.h"
#include "core/flags/release.h"
#include "core/recipe/moe_layers.h"

#define WORD_CHARACTERS "abcdefghijklmnopqrstuvwxyz0123456789_"

#define WORDS(...) ((const char *const[]){ __VA_ARGS__, NULL })
#define NUMBER(min, max) TYPE_NUMBER, min, max, NULL
#define SIZE NUMBER(1, LIMIT_SIZE)
#define SIZE_OR(word) TYPE_NUMBER, 1, LIMIT_SIZE, WORDS(word)
#define SWITCH TYPE_SWITCH, 0, 0, NULL
#define SWITCH_OR(word) TYPE_SWITCH, 0, 0, WORDS(word)
#define CHOICE(...) TYPE_CHOICE, 0, 0, WORDS(__VA_ARGS__)
#define LIST TYPE_LIST, 0, 0, NULL
#define TEXT TYPE_TEXT, 0, 0, NULL
#define MEGATRON(id) flag_table[FLAG_##id].name, FLAG_##id
#define NO_FLAG NULL, FLAG_COUNT
#define GPU_NAME TYPE_CHOICE, 0, 0, gpu_names

static const char *const gpu_names[] = {
#define GPU(name, ...) name,
#include "core/recipe/gpus.def"
#undef GPU
	NULL
};

const struct key keys[KEY_COUNT] = {
#define KEY(id, name, section, type, help, megatron, bridge) \
	{ name, SECTION_##section, type, help, megatron, bridge },
#include "core/recipe/keys.def"
#undef KEY
};

const char *const section_names[SECTION_COUNT] = { "model", "hardware", "parallel", "batch",
						   "runtime" };

static int folded(char character)
{
	if (character >= 'A' && character <= 'Z')
		return character - 'A' + 'a';
	return character == '-' ? '_' : character;
}

static bool same_word(const char *a, const char *b)
{
	for (; *a && folded(*a) == folded(*b); a++)
		b++;
	return !*a && !*b;
}

bool key_is_named(enum key_id id, const char *name)
{
	return same_word(keys[id].name, name);
}

enum key_id key_find(const char *name)
{
	int first = folded(*name);
	enum key_id id = 0;

	while (id < KEY_COUNT && (keys[id].name[0] != first || !same_word(keys[id].name, name)))
		id++;
	return id;
}

struct words key_names(struct arena *arena)
{
	struct words names = { 0 };

	for (enum key_id id = 0; id < KEY_COUNT; id++)
		words_add(arena, &names, keys[id].name);
	return names;
}

static bool wrong_choice(struct arena *arena, const struct key *key, const char *text,
			 struct error *error)
{
	struct words choices = words_from(arena, key->words);

	return error_set(error, "'%s' is not %s%s", text_excerpt(arena, text),
			 words_alternatives(arena, &choices), words_suggest(arena, &choices, text));
}

static bool parse_list(struct arena *arena, const char *text, const char **list,
		       struct error *error)
{
	struct words items = words_split(arena, text_lower(arena, text), ", ");

	for (size_t i = 0; i < items.count; i++)
		if (items.items[i][strspn(items.items[i], WORD_CHARACTERS)])
			return error_set(error, "'%s' is not a list of words, such as a,b",
					 text_excerpt(arena, text));
	*list = words_join(arena, &items, ",");
	return items.count || error_set(error, "the list is empty; write none to turn it off");
}

static bool parse_recompute(struct arena *arena, struct value *value, struct error *error)
{
	const char *text = text_lower(arena, value->text);
	const char *modules = text_after(text, "selective:");
	const char *layers = text_after(text, "full:block:");
	long count = 0;

	value->text = text;
	if (text_equal(text, "selective"))
		return true;
	if (modules && !parse_list(arena, modules, &modules, error))
		return false;
	if (modules) {
		value->text = text_format(arena, "selective:%s", modules);
		return true;
	}
	if (!layers)
		layers = text_after(text, "full:uniform:");
	if (layers)
		return number_parse(layers, 1, LIMIT_LAYERS, &count, error);
	return error_set(
		error, "'%s' is not selective:MODULE,..., full:block:LAYERS or full:uniform:LAYERS",
		text_excerpt(arena, text));
}

static bool check_sizes(struct arena *arena, const char *list, struct error *error)
{
	struct words sizes = words_split(arena, list, ",");
	long size = 0;

	for (size_t i = 0; i < sizes.count; i++)
		if (!number_parse(sizes.items[i], 1, LIMIT_SIZE, &size, error))
			return false;
	return true;
}

/* Always false: adds the word that a number or a switch also takes, if there is one. */
static bool mention_word(const struct key *key, struct error *error)
{
	return key->words && error_set(error, "%s (or write %s)", error->message, key->words[0]);
}

static bool parse_given(struct arena *arena, enum key_id id, struct value *value,
			struct error *error)
{
	const struct key *key = &keys[id];
	bool on = false;

	switch (key->type) {
	case TYPE_NUMBER:
		return number_parse(value->text, key->min, key->max, &value->number, error) ||
		       mention_word(key, error);
	case TYPE_SWITCH:
		if (!switch_parse(value->text, &on, error))
			return mention_word(key, error);
		value->number = on;
		value->text = on ? "yes" : "no";
		return true;
	case TYPE_CHOICE:
		return wrong_choice(arena, key, value->text, error);
	case TYPE_LIST:
		return parse_list(arena, value->text, &value->text, error) &&
		       (id != KEY_CP_HIERARCHY || check_sizes(arena, value->text, error));
	case TYPE_TEXT:
		break;
	}
	if (id == KEY_RECOMPUTE)
		return parse_recompute(arena, value, error);
	return id != KEY_MOE_LAYER_FREQ || moe_layers_parse(arena, value->text, error);
}

bool value_parse(struct arena *arena, enum key_id id, const char *text, struct value *value,
		 struct error *error)
{
	if (strlen(text) > LIMIT_VALUE_BYTES)
		return error_set(error, "the value is over the limit of %d bytes",
				 LIMIT_VALUE_BYTES);
	*value = (struct value){ .state = VALUE_GIVEN, .text = text_trim(arena, text) };
	if (!*value->text)
		return error_set(error, "has no value; give one, or none to turn it off");
	if (same_word(value->text, "none")) {
		*value = (struct value){ .state = VALUE_NONE, .text = "none" };
		return true;
	}
	if (same_word(value->text, "unspecified")) {
		*value = (struct value){ .state = VALUE_UNSPECIFIED, .text = "unspecified" };
		return true;
	}
	if (id == KEY_MEGATRON && release_find(value->text))
		value->text = releases_text(arena, release_find(value->text));
	if (id == KEY_BRIDGE && bridge_release_find(value->text))
		value->text = bridge_release_name(bridge_release_find(value->text));
	for (const char *const *word = keys[id].words; word && *word; word++) {
		if (same_word(value->text, *word)) {
			value->text = *word;
			return true;
		}
	}
	return parse_given(arena, id, value, error);
}
