#include "core/recipe/recipe_args.h"

#include <string.h>
#include <stdlib.h>

#include "core/base/limits.h"
#include "core/base/text.h"
#include "core/recipe/args_fold.h"
#include "core/recipe/args_text.h"
#include "core/recipe/flag_keys.h"

static const enum key_id lists[] = { KEY_MODEL_ARGS, KEY_ARGS };

struct words recipe_args(struct arena *arena, const struct recipe *recipe, enum key_id id)
{
	return words_split(arena, recipe_text(recipe, id), " \t\n");
}

void recipe_put_args(struct arena *arena, struct recipe *recipe, enum key_id id,
		     const struct words *words)
{
	struct value value = { 0 };

	if (words->count)
		value = (struct value){ VALUE_GIVEN, 0, words_join(arena, words, " "),
					recipe->values[id].location };
	recipe_put(arena, recipe, id, value);
}

struct flag_list recipe_flags(struct arena *arena, const struct recipe *recipe, enum key_id id)
{
	struct words words = recipe_args(arena, recipe, id);

	return flag_list_of(arena, &words);
}

void recipe_put_flags(struct arena *arena, struct recipe *recipe, enum key_id id,
		      const struct flag_list *flags)
{
	struct words words = flag_list_words(arena, flags);

	recipe_put_args(arena, recipe, id, &words);
}

/* What follows the flag's name, or NULL. This is asked too often to parse the flags for. */
static const char *after_flag(const struct recipe *recipe, enum key_id id, const char *name)
{
	const char *text = recipe_text(recipe, id);
	size_t length = strlen(name);

	if (!text || !*text)
		return NULL;
	/* strstr() is slow where its first two bytes match, as the dashes do in every flag. */
	for (const char *at = text + 1; *at && (at = strstr(at + 1, name + 2));) {
		const char *flag = at - 2;

		if ((flag == text || flag[-1] == ' ') && text_after(flag, "--") &&
		    strchr(" =", flag[length]))
			return flag + length;
	}
	return NULL;
}

static bool stores_flag(const struct recipe *recipe, enum key_id id, const char *name)
{
	return after_flag(recipe, id, name) != NULL;
}

static const char *after_used_flag(const struct recipe *recipe, enum flag_id flag)
{
	if (flag_set_has(&recipe->left_out, flag))
		return NULL;
	const char *rest = after_flag(recipe, KEY_ARGS, flag_table[flag].name);
	return rest ? rest : after_flag(recipe, KEY_MODEL_ARGS, flag_table[flag].name);
}

bool recipe_uses_flag(const struct recipe *recipe, enum flag_id flag)
{
	return after_used_flag(recipe, flag) != NULL;
}

/* The flag's value and all that follows it, or else its default; NULL if it has neither. */
static const char *from_value(const struct recipe *recipe, enum flag_id flag)
{
	const char *rest = after_used_flag(recipe, flag);

	return rest && *rest ? rest + 1 : flag_default(flag, 0);
}

const char *recipe_flag_text(struct arena *arena, const struct recipe *recipe, enum flag_id flag)
{
	const char *value = from_value(recipe, flag);

	return value ? arena_strndup(arena, value, strcspn(value, " ")) : NULL;
}

bool recipe_flag_is(const struct recipe *recipe, enum flag_id flag, const char *text)
{
	const char *value = from_value(recipe, flag);
	const char *rest = value ? text_after(value, text) : NULL;

	return rest && strchr(" ", *rest);
}

double recipe_flag_number(const struct recipe *recipe, enum flag_id flag)
{
	const char *value = from_value(recipe, flag);
	double number = value ? strtod(value, NULL) : 0;

	if (number > (double)LIMIT_TOKENS)
		return (double)LIMIT_TOKENS;
	return number > 0 ? number : 0;
}

bool recipe_flag_is_builtin(const struct recipe *recipe, const char *spelling)
{
	enum flag_id flag = flag_find(spelling, NULL);

	return flag != FLAG_COUNT && !flag_set_has(&recipe->own_flags, flag) &&
	       (stores_flag(recipe, KEY_ARGS, spelling) ||
		stores_flag(recipe, KEY_MODEL_ARGS, spelling));
}

void recipe_drop_details(struct arena *arena, struct recipe *recipe, enum key_id id,
			 const char *text)
{
	struct words details = key_detail_flags(arena, id);

	if (!text_equal(text, "sinkhorn") && !recipe_is(recipe, id, "sinkhorn"))
		words_remove(&details, flag_table[FLAG_moe_router_load_balancing_type].name);
	for (size_t i = 0; i < details.count; i++) {
		const struct argument detail = { .id = flag_find(details.items[i], NULL) };

		for (size_t j = 0; j < COUNT_OF(lists); j++) {
			if (!stores_flag(recipe, lists[j], details.items[i]))
				continue;
			struct flag_list stored = recipe_flags(arena, recipe, lists[j]);
			flag_list_remove(&stored, &detail);
			recipe_put_flags(arena, recipe, lists[j], &stored);
		}
	}
}

/* Always false. The flag is neither stored nor Megatron-LM's, so the one that was meant would stay.
 */
static bool refuse_drop(struct arena *arena, const struct argument *drop, struct error *error)
{
	struct words names = { 0 };

	for (enum flag_id flag = 0; flag < FLAG_COUNT; flag++)
		words_add(arena, &names, flag_table[flag].name);
	return error_set(error, "there is no %s to take out%s", text_excerpt(arena, drop->spelling),
			 words_suggest(arena, &names, drop->spelling));
}

bool recipe_add_flags(struct arena *arena, struct recipe *recipe, enum key_id id,
		      const struct flag_list *flags, const char *location, struct error *error)
{
	if (!flags->count)
		return true;
	struct flag_list stored = recipe_flags(arena, recipe, id);
	struct flag_list model = { 0 };

	if (id == KEY_ARGS)
		model = recipe_flags(arena, recipe, KEY_MODEL_ARGS);
	size_t model_count = model.count;
	for (size_t i = 0; i < flags->count; i++) {
		const struct argument *flag = &flags->items[i];

		if (argument_drops(flag) && flag->id == FLAG_COUNT &&
		    !flag_list_find(&stored, flag) && !flag_list_find(&model, flag))
			return refuse_drop(arena, flag, error);
		/* A user who takes a flag out need not know which of the two keys holds it. */
		if (argument_drops(flag))
			flag_list_remove(&model, flag);
		flag_set_put(&recipe->own_flags, flag->id, !argument_drops(flag));
		flag_list_put(arena, &stored, flag);
	}
	if (model.count != model_count)
		recipe_put_flags(arena, recipe, KEY_MODEL_ARGS, &model);
	recipe->values[id].location = location;
	recipe_put_flags(arena, recipe, id, &stored);
	if (stored.count > LIMIT_FLAGS ||
	    (stored.count && strlen(recipe_text(recipe, id)) > LIMIT_VALUE_BYTES))
		return error_set(
			error,
			"the flags add up to more than the limit of %d flags or %d bytes; "
			"put long ones, such as --data-path, on the trainer's command line",
			LIMIT_FLAGS, LIMIT_VALUE_BYTES);
	return true;
}

static bool add_text(struct arena *arena, struct recipe *recipe, enum key_id list, const char *text,
		     const char *location, struct error *error)
{
	struct flag_list flags;
	struct folded folded;

	if (!args_text_parse(arena, text, &flags, error) ||
	    !args_fold(arena, recipe, list, &flags, &folded, error))
		return false;
	for (enum key_id id = 0; id < KEY_COUNT; id++)
		if (folded.values[id] &&
		    !recipe_set(arena, recipe, id, folded.values[id], location, error))
			return false;
	return recipe_add_flags(arena, recipe, KEY_MODEL_ARGS, &folded.model_args, location,
				error) &&
	       recipe_add_flags(arena, recipe, KEY_ARGS, &folded.args, location, error);
}

bool recipe_set(struct arena *arena, struct recipe *recipe, enum key_id id, const char *text,
		const char *location, struct error *error)
{
	struct value value;

	if (!value_parse(arena, id, text, &value, error))
		return false;
	if (key_holds_flags(id) && value.state == VALUE_GIVEN)
		return add_text(arena, recipe, id, value.text, location, error);
	value.location = location;
	recipe_drop_details(arena, recipe, id, value.text);
	recipe_put(arena, recipe, id, value);
	return true;
}

bool recipe_refold(struct arena *arena, struct recipe *recipe, struct error *error)
{
	struct value stored[COUNT_OF(lists)];
	struct flag_set own = recipe->own_flags;

	for (size_t i = 0; i < COUNT_OF(lists); i++) {
		stored[i] = recipe->values[lists[i]];
		if (stored[i].state == VALUE_GIVEN)
			recipe_put(arena, recipe, lists[i], (struct value){ 0 });
	}
	for (size_t i = 0; i < COUNT_OF(lists); i++)
		if (stored[i].state == VALUE_GIVEN &&
		    !add_text(arena, recipe, lists[i], stored[i].text, stored[i].location, error))
			return error_set(error, "%s: %s", keys[lists[i]].name, error->message);
	recipe->own_flags = own;
	return true;
}
