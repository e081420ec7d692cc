#include "core/recipe/recipe_args.h"

#include <stdlib.h>

#include "core/base/limits.h"
#include "core/base/text.h"
#include "core/recipe/args_text.h"

struct flag_list recipe_flags(struct arena *arena, const struct recipe *recipe, enum key_id id)
{
	struct flag_list copy = { 0 };

	if (recipe->values[id].flags)
		flag_list_add_all(arena, &copy, recipe->values[id].flags);
	return copy;
}

void recipe_put_flags(struct arena *arena, struct recipe *recipe, enum key_id id,
		      const struct flag_list *flags)
{
	struct flag_list *kept = arena_alloc(arena, 1, sizeof(*kept));
	struct words words = flag_list_words(arena, flags);
	struct value value = { .state = VALUE_GIVEN,
			       .text = args_text_write(arena, &words),
			       .location = recipe->values[id].location,
			       .flags = kept };

	*kept = *flags;
	if (!flags->count)
		value = (struct value){ 0 };
	recipe_put(arena, recipe, id, value);
}

struct words recipe_args(struct arena *arena, const struct recipe *recipe, enum key_id id)
{
	if (!recipe->values[id].flags)
		return (struct words){ 0 };
	return flag_list_words(arena, recipe->values[id].flags);
}

const struct argument *recipe_stored_flag(const struct recipe *recipe, enum flag_id flag)
{
	const struct flag_list *args = recipe->values[KEY_ARGS].flags;
	const struct flag_list *model = recipe->values[KEY_MODEL_ARGS].flags;
	const struct argument *found = NULL;

	if (args)
		found = flag_list_get(args, flag);
	if (model && !found)
		found = flag_list_get(model, flag);
	return found;
}

static const struct argument *used_flag(const struct recipe *recipe, enum flag_id flag)
{
	const struct argument *stored = recipe_stored_flag(recipe, flag);

	if (!stored || stored->negated || argument_drops(stored) ||
	    flag_set_has(&recipe->left_out, flag))
		return NULL;
	return stored;
}

bool recipe_uses_flag(const struct recipe *recipe, enum flag_id flag)
{
	return used_flag(recipe, flag) != NULL;
}

const char *recipe_flag_text(const struct recipe *recipe, enum flag_id flag)
{
	const struct argument *used = used_flag(recipe, flag);

	if (used && used->values.count)
		return used->values.items[0];
	return flag_default(flag, 0);
}

bool recipe_flag_is(const struct recipe *recipe, enum flag_id flag, const char *text)
{
	return text_equal(recipe_flag_text(recipe, flag), text);
}

double recipe_flag_number(const struct recipe *recipe, enum flag_id flag)
{
	const char *value = recipe_flag_text(recipe, flag);

	if (!value)
		return 0;
	double number = strtod(value, NULL);
	if (number > (double)LIMIT_TOKENS)
		return (double)LIMIT_TOKENS;
	if (number > 0)
		return number;
	return 0;
}

bool recipe_flag_is_builtin(const struct recipe *recipe, enum flag_id flag)
{
	if (flag == FLAG_COUNT || flag_set_has(&recipe->own_flags, flag))
		return false;
	const struct argument *stored = recipe_stored_flag(recipe, flag);
	return stored && !argument_drops(stored);
}
