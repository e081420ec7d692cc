#include "core/recipe/args_fold.h"

#include "core/base/text.h"
#include "core/recipe/flag_keys.h"
#include "core/recipe/recipe_args.h"

struct folder {
	struct arena *arena;
	const struct recipe *recipe;
	const struct flag_list *flags;
	enum key_id *owners; /* of each of the flags */
	bool *absorbed;	     /* its key says all that it does */
	struct folded *folded;
	struct error *error;
};

static struct flag_list *list_for(struct folded *folded, enum key_id list)
{
	return list == KEY_MODEL_ARGS ? &folded->model_args : &folded->args;
}

/* Sinkhorn is a way to score the experts; the other kinds of load balancing have no key. */
static enum key_id owner_of(const struct recipe *recipe, const struct argument *argument)
{
	if (argument->id == FLAG_moe_router_load_balancing_type &&
	    !words_contain(&argument->values, "sinkhorn") &&
	    !recipe_is(recipe, KEY_ROUTER_SCORE, "sinkhorn"))
		return KEY_COUNT;
	return flag_key(argument->id);
}

static bool check_values(const struct folder *folder, const struct argument *argument)
{
	const struct flag_form *form = &flag_table[argument->id].form;
	const char *flag = argument->spelling;

	if (argument_drops(argument))
		return true;
	if (!form->arity && argument->attached)
		return error_set(folder->error,
				 "%s takes no value; to take it out, write %s=", flag, flag);
	if (form->arity && !argument->values.count)
		return error_set(folder->error, "%s needs a value after it", flag);
	for (size_t i = 0; *form_choices(form) && i < argument->values.count; i++) {
		const char *value = argument->values.items[i];
		struct words choices = words_split(folder->arena, form_choices(form), ",");

		if (!words_contain(&choices, value))
			return error_set(folder->error, "%s: '%s' is not %s%s", flag,
					 text_excerpt(folder->arena, value),
					 words_alternatives(folder->arena, &choices),
					 words_suggest(folder->arena, &choices, value));
	}
	return true;
}

static struct statement read_list(struct arena *arena, const struct flag_list *list, enum key_id id)
{
	struct words words = flag_list_words(arena, list);
	struct arguments arguments = arguments_parse(arena, &words, NEWEST_RELEASE);
	struct statement statement = key_read(arena, &arguments, id);
	enum flag_id gate = key_gate(id);

	if (gate != FLAG_COUNT && !arguments_get(&arguments, gate))
		statement.text = NULL;
	else if (gate != FLAG_COUNT && !statement.text)
		statement.text = flag_default(flag_find(keys[id].megatron, NULL), 0);
	/* More flags may complete it; if none does, a rule says what it lacks. */
	if (id == KEY_RECOMPUTE && statement.text && text_after(statement.text, "full:") &&
	    (!arguments_get(&arguments, FLAG_recompute_method) ||
	     !arguments_get(&arguments, FLAG_recompute_num_layers)))
		statement.text = "unspecified";
	return statement;
}

static bool set_value(const struct folder *folder, enum key_id id, struct statement statement,
		      struct value *value)
{
	if (!value_parse(folder->arena, id, statement.text, value, folder->error))
		return error_set(folder->error, "%s: %s", statement.flag, folder->error->message);
	folder->folded->values[id] = value->text;
	return true;
}

/* What a key is once the flag that states it is taken out. */
static const char *value_without(enum key_id id)
{
	if (id == KEY_ROUTING)
		return "natural";
	if (keys[id].type != TYPE_SWITCH)
		return "none";
	/* A switch without a flag of its own is one that Megatron-LM can only turn off. */
	return keys[id].megatron ? "no" : "yes";
}

static bool fold_plain(const struct folder *folder, enum key_id id)
{
	struct words variants = key_detail_flags(folder->arena, id);
	size_t last = 0;
	struct value value;

	for (size_t i = 0; i < folder->flags->count; i++) {
		if (folder->owners[i] == id) {
			folder->absorbed[i] = true;
			last = i;
		}
	}
	struct argument *argument = &folder->flags->items[last];
	if (argument_drops(argument))
		return set_value(folder, id,
				 (struct statement){ value_without(id), argument->spelling },
				 &value);
	folder->absorbed[last] = !words_contain(&variants, argument->spelling);
	return set_value(folder, id,
			 read_list(folder->arena, &(struct flag_list){ argument, 1 }, id), &value);
}

static struct flag_list spelled(struct arena *arena, enum key_id id, const char *text)
{
	struct words words = key_spell(arena, id, text);

	return flag_list_of(arena, &words);
}

static bool says_the_same(struct arena *arena, const struct flag_list *list,
			  const struct argument *argument)
{
	const struct argument *twin = flag_list_find(list, argument);

	return twin && text_equal(words_join(arena, &twin->values, " "),
				  words_join(arena, &argument->values, " "));
}

/* As flag_list_put(), for the parts of a key, of which some replace each other. */
static void put_part(struct arena *arena, struct flag_list *list, const struct argument *argument)
{
	static const enum flag_id rivals[][2] = {
		{ FLAG_bf16, FLAG_fp16 },
		{ FLAG_fp16, FLAG_bf16 },
	};

	for (size_t i = 0; i < COUNT_OF(rivals) && !argument_drops(argument); i++)
		if (argument->id == rivals[i][0])
			flag_list_remove(list, &(struct argument){ .id = rivals[i][1] });
	flag_list_put(arena, list, argument);
}

/* The flags of a key that stand in the recipe beside it. */
static struct flag_list stored_details(const struct folder *folder, enum key_id id)
{
	struct flag_list stored = recipe_flags(folder->arena, folder->recipe, args_key_beside(id));
	struct flag_list details = { 0 };

	for (size_t i = 0; i < stored.count; i++)
		if (owner_of(folder->recipe, &stored.items[i]) == id)
			flag_list_put(folder->arena, &details, &stored.items[i]);
	return details;
}

static bool is_given(const struct folder *folder, enum flag_id flag)
{
	const struct argument *argument =
		flag_list_find(folder->flags, &(struct argument){ .id = flag });

	return argument && !argument_drops(argument);
}

/* Keeps those of `said`, which are new or stored flags, that the key's new value does not imply. */
static void keep_details(const struct folder *folder, enum key_id id, const struct flag_list *said,
			 const struct value *value)
{
	struct arena *arena = folder->arena;
	struct flag_list implied =
		spelled(arena, id, value->state == VALUE_GIVEN ? value->text : NULL);

	for (size_t i = 0; i < folder->flags->count; i++)
		if (folder->owners[i] == id)
			folder->absorbed[i] = true;
	for (size_t i = 0; i < said->count; i++) {
		const struct argument *argument = &said->items[i];
		const struct argument *fresh = flag_list_find(folder->flags, argument);

		if (says_the_same(arena, &implied, argument) ||
		    argument->id == FLAG_recompute_activations)
			continue;
		if (fresh)
			folder->absorbed[fresh - folder->flags->items] = false;
		else
			flag_list_put(arena, list_for(folder->folded, args_key_beside(id)),
				      argument);
	}
}

/* The new flags amend those that the key's present value stands for. */
static bool fold_compound(const struct folder *folder, enum key_id id)
{
	struct arena *arena = folder->arena;
	struct flag_list whole = spelled(arena, id, recipe_text(folder->recipe, id));
	struct flag_list said = stored_details(folder, id);
	struct value value;

	if (id == KEY_PRECISION && is_given(folder, FLAG_bf16) && is_given(folder, FLAG_fp16))
		return error_set(folder->error, "--bf16 and --fp16 exclude each other; keep one");
	for (size_t i = 0; i < said.count; i++)
		put_part(arena, &whole, &said.items[i]);
	const char *before = read_list(arena, &whole, id).text;
	for (size_t i = 0; i < folder->flags->count; i++) {
		if (folder->owners[i] == id) {
			put_part(arena, &whole, &folder->flags->items[i]);
			put_part(arena, &said, &folder->flags->items[i]);
		}
	}
	struct statement after = read_list(arena, &whole, id);
	/* Megatron-LM ignores these flags, until another turns them on. */
	if (!before && !after.text)
		return true;
	if (!after.text)
		after.text = value_without(id);
	if (!set_value(folder, id, after, &value))
		return false;
	keep_details(folder, id, value.state == VALUE_UNSPECIFIED ? &whole : &said, &value);
	return true;
}

bool args_fold(struct arena *arena, const struct recipe *recipe, enum key_id list,
	       const struct flag_list *flags, struct folded *folded, struct error *error)
{
	const struct folder folder = { .arena = arena,
				       .recipe = recipe,
				       .flags = flags,
				       .owners = arena_alloc(arena, flags->count,
							     sizeof(enum key_id)),
				       .absorbed = arena_alloc(arena, flags->count, sizeof(bool)),
				       .folded = folded,
				       .error = error };
	bool touched[KEY_COUNT + 1] = { false };

	*folded = (struct folded){ 0 };
	for (size_t i = 0; i < flags->count; i++) {
		folder.owners[i] = owner_of(recipe, &flags->items[i]);
		touched[folder.owners[i]] = true;
		if (folder.owners[i] != KEY_COUNT && !check_values(&folder, &flags->items[i]))
			return false;
	}
	for (enum key_id id = 0; id < KEY_COUNT; id++)
		if (touched[id] && !(key_is_compound(id) ? fold_compound : fold_plain)(&folder, id))
			return false;
	for (size_t i = 0; i < flags->count; i++) {
		enum key_id owner = folder.owners[i];
		struct flag_list *kept =
			list_for(folded, owner == KEY_COUNT ? list : args_key_beside(owner));

		if (!folder.absorbed[i])
			APPEND(arena, kept->items, kept->count, flags->items[i]);
	}
	return true;
}
