#include "core/recipe/recipe_set.h"

#include <string.h>

#include "core/base/limits.h"
#include "core/base/text.h"
#include "core/recipe/args_text.h"
#include "core/recipe/flag_keys.h"

/* Sinkhorn is a way to score the experts; the other kinds of load balancing have no key. */
static enum key_id owner_of(const struct argument *argument, const char *router_score)
{
	if (argument->id == FLAG_moe_router_load_balancing_type &&
	    !words_contain(&argument->values, "sinkhorn") && !text_equal(router_score, "sinkhorn"))
		return KEY_COUNT;
	return flag_key(argument->id);
}

static struct flag_list flags_owned_by(struct arena *arena, const struct recipe *recipe,
				       const struct flag_list *flags, enum key_id id)
{
	struct flag_list own = { 0 };

	for (size_t i = 0; flags && i < flags->count; i++)
		if (owner_of(&flags->items[i], recipe_text(recipe, KEY_ROUTER_SCORE)) == id)
			APPEND(arena, own.items, own.count, flags->items[i]);
	return own;
}

/* What a key is once the flag that states it is taken out. */
static const char *value_without(enum key_id id)
{
	if (id == KEY_ROUTING)
		return "natural";
	if (keys[id].type != TYPE_SWITCH)
		return "none";
	/* A switch without a flag of its own is one that Megatron-LM can only turn off. */
	if (keys[id].megatron)
		return "no";
	return "yes";
}

/* The value is left unset if Megatron-LM would ignore the flags. */
static bool read_key(struct arena *arena, const struct flag_list *flags, enum key_id id,
		     struct value *value, struct error *error)
{
	struct words words = flag_list_words(arena, flags);
	struct arguments arguments = arguments_parse(arena, &words, NEWEST_RELEASE);
	struct statement statement = key_read(arena, &arguments, id);
	enum flag_id gate = key_gate(id);

	*value = (struct value){ 0 };
	if (gate != FLAG_COUNT && !arguments_get(&arguments, gate))
		return true;
	if (gate != FLAG_COUNT && !statement.text)
		statement.text = flag_default(keys[id].flag, 0);
	if (!statement.text)
		return true;
	/* More flags may complete it; if none does, a rule says what it lacks. */
	if (key_is_half_said(id, statement.text))
		statement.text = "unspecified";
	return key_parse_flags(arena, &arguments, id, &statement, value, error) ||
	       error_set(error, "%s: %s", statement.flag, error->message);
}

/* Whether a flag still has to be stored, once its key has the value `text`. */
static bool adds_detail(struct arena *arena, const struct recipe *recipe,
			const struct flag_list *given, const struct argument *argument,
			const char *text)
{
	bool verbatim = recipe_on(recipe, KEY_WHOLE_COMMAND);

	if (text_equal(text, "none") || text_equal(text, "unspecified"))
		text = NULL;
	if (!argument_drops(argument))
		return flag_adds_to_key(arena, given, argument, text, verbatim);
	struct flag_list implied = key_spell(arena, flag_key(argument->id), text);
	return verbatim && flag_list_find(&implied, argument);
}

static struct flag_list *list_in(struct flag_changes *changes, enum key_id list)
{
	if (list == KEY_MODEL_ARGS)
		return &changes->model_args;
	return &changes->args;
}

/*
 * Lays the new flags of one key over those that its present value stands for, and reads the key
 * again. Of a key that any one flag states, only the last counts.
 */
static bool weigh_key(struct arena *arena, const struct recipe *recipe, enum key_id id,
		      struct flag_list fresh, struct flag_changes *changes, struct error *error)
{
	enum key_id beside = args_key_beside(id);
	struct flag_list stored = { 0 };
	struct flag_list whole = { 0 };
	struct value before;
	struct value after;

	if (key_is_compound(id)) {
		stored = flags_owned_by(arena, recipe, recipe->values[beside].flags, id);
		whole = key_spell(arena, id, recipe_text(recipe, id));
		flag_list_put_all(arena, &whole, &stored);
	} else {
		fresh = (struct flag_list){ &fresh.items[fresh.count - 1], 1 };
	}
	read_key(arena, &whole, id, &before, error);
	flag_list_put_all(arena, &whole, &fresh);
	if (!read_key(arena, &whole, id, &after, error))
		return false;
	if (key_is_compound(id) && !before.text && !after.text)
		return true;
	if (!after.text)
		after.text = value_without(id);
	changes->values[id] = after.text;
	/* Setting the key drops its old details, so those that still hold are added again. */
	if (after.state == VALUE_UNSPECIFIED)
		stored = whole;
	for (size_t i = 0; i < stored.count; i++) {
		const struct argument *old = &stored.items[i];
		bool still_holds = argument_drops(old) || flag_list_find(&whole, old);

		if (still_holds && !flag_list_find(&fresh, old) &&
		    adds_detail(arena, recipe, &stored, old, after.text))
			APPEND(arena, list_in(changes, beside)->items,
			       list_in(changes, beside)->count, *old);
	}
	return true;
}

static bool check_arity(const struct argument *argument, struct error *error)
{
	int arity = flag_form(argument->id, NEWEST_RELEASE)->arity;
	const char *flag = argument->spelling;

	if (!arity && argument->attached && !argument_drops(argument))
		return error_set(error, "%s takes no value; to take it out, write %s=", flag, flag);
	return !arity || argument->values.count ||
	       error_set(error, "%s needs a value after it", flag);
}

bool recipe_weigh_flags(struct arena *arena, const struct recipe *recipe, enum key_id list,
			const char *text, struct flag_changes *changes, struct error *error)
{
	bool touched[KEY_COUNT + 1] = { false };
	struct flag_list flags;

	*changes = (struct flag_changes){ 0 };
	if (!args_text_parse(arena, text, &flags, error))
		return false;
	enum key_id *owners = arena_alloc(arena, flags.count, sizeof(*owners));
	for (size_t i = 0; i < flags.count; i++) {
		owners[i] = owner_of(&flags.items[i], recipe_text(recipe, KEY_ROUTER_SCORE));
		touched[owners[i]] = true;
		if (owners[i] != KEY_COUNT && !check_arity(&flags.items[i], error))
			return false;
	}
	for (enum key_id id = 0; id < KEY_COUNT; id++)
		if (touched[id] &&
		    !weigh_key(arena, recipe, id, flags_owned_by(arena, recipe, &flags, id),
			       changes, error))
			return false;
	for (size_t i = 0; i < flags.count; i++) {
		const struct argument *flag = &flags.items[i];
		enum key_id id = owners[i];
		struct flag_list *kept = list_in(changes, list);

		if (id != KEY_COUNT)
			kept = list_in(changes, args_key_beside(id));
		if (id == KEY_COUNT || !changes->values[id] ||
		    adds_detail(arena, recipe, &flags, flag, changes->values[id]))
			APPEND(arena, kept->items, kept->count, *flag);
	}
	return true;
}

static bool is_detail_of(const struct recipe *recipe, const struct argument *argument,
			 enum key_id id, const char *text)
{
	if (!key_has_flag(id, argument->id))
		return false;
	return argument->id != FLAG_moe_router_load_balancing_type ||
	       text_equal(text, "sinkhorn") || recipe_is(recipe, id, "sinkhorn");
}

void recipe_drop_details(struct arena *arena, struct recipe *recipe, enum key_id id,
			 const char *text)
{
	enum key_id beside = args_key_beside(id);
	const struct flag_list *stored = recipe->values[beside].flags;
	size_t first = 0;

	while (stored && first < stored->count &&
	       !is_detail_of(recipe, &stored->items[first], id, text))
		first++;
	if (!stored || first == stored->count)
		return;
	struct flag_list kept = { 0 };
	for (size_t i = 0; i < stored->count; i++)
		if (!is_detail_of(recipe, &stored->items[i], id, text))
			APPEND(arena, kept.items, kept.count, stored->items[i]);
	recipe_put_flags(arena, recipe, beside, &kept);
}

/* Always false. Without this a misspelt name would leave the flag that was meant in place. */
static bool refuse_drop(struct arena *arena, const struct argument *drop, struct error *error)
{
	struct words names = { 0 };

	for (enum flag_id flag = 0; flag < FLAG_COUNT; flag++)
		words_add(arena, &names, flag_table[flag].name);
	return error_set(error, "there is no %s to take out%s", text_excerpt(arena, drop->spelling),
			 words_suggest(arena, &names, drop->spelling));
}

bool recipe_add_flags(struct arena *arena, struct recipe *recipe, enum key_id list,
		      const struct flag_list *flags, const char *location, struct error *error)
{
	if (!flags->count)
		return true;
	struct flag_list stored = recipe_flags(arena, recipe, list);
	struct flag_list model = { 0 };

	if (list == KEY_ARGS)
		model = recipe_flags(arena, recipe, KEY_MODEL_ARGS);
	size_t model_count = model.count;
	for (size_t i = 0; i < flags->count; i++) {
		const struct argument *flag = &flags->items[i];
		bool drops = argument_drops(flag);

		if (drops && flag->id == FLAG_COUNT && !flag_list_find(&stored, flag) &&
		    !flag_list_find(&model, flag))
			return refuse_drop(arena, flag, error);
		/* A user who takes a flag out need not know which of the two keys holds it. */
		if (drops)
			flag_list_remove(&model, flag);
		flag_set_put(&recipe->own_flags, flag->id, !drops);
		flag_list_put(arena, &stored, flag);
		if (drops && flag->id != FLAG_COUNT && recipe_on(recipe, KEY_WHOLE_COMMAND))
			APPEND(arena, stored.items, stored.count, *flag);
	}
	if (model.count != model_count)
		recipe_put_flags(arena, recipe, KEY_MODEL_ARGS, &model);
	recipe->values[list].location = location;
	recipe_put_flags(arena, recipe, list, &stored);
	if (stored.count > LIMIT_FLAGS ||
	    (stored.count && strlen(recipe_text(recipe, list)) > LIMIT_VALUE_BYTES))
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
	struct flag_changes changes;

	if (!recipe_weigh_flags(arena, recipe, list, text, &changes, error))
		return false;
	for (enum key_id id = 0; id < KEY_COUNT; id++)
		if (changes.values[id] &&
		    !recipe_set(arena, recipe, id, changes.values[id], location, error))
			return false;
	return recipe_add_flags(arena, recipe, KEY_MODEL_ARGS, &changes.model_args, location,
				error) &&
	       recipe_add_flags(arena, recipe, KEY_ARGS, &changes.args, location, error);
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
