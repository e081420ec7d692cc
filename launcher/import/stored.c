#include "launcher/import/stored.h"

#include <string.h>

#include "core/base/limits.h"
#include "core/base/text.h"
#include "core/flags/topic.h"
#include "core/recipe/args_text.h"
#include "core/recipe/flag_keys.h"
#include "core/recipe/recipe_args.h"
#include "core/recipe/redact.h"

#define MAX_NAMES_SHOWN 32

static void add_name(struct arena *arena, struct words *names, const char *name)
{
	name = text_excerpt(arena, name);
	if (names->count == MAX_NAMES_SHOWN)
		name = "and more";
	if (names->count <= MAX_NAMES_SHOWN && !words_contain(names, name))
		words_add(arena, names, name);
}

static void add_note(struct arena *arena, struct recipe *recipe, const char *what,
		     const struct words *names)
{
	if (names->count)
		words_add(arena, &recipe->notes,
			  text_printable(arena, text_format(arena, "%s: %s.", what,
							    words_join(arena, names, ", "))));
}

/*
 * Its text in `args`, or NULL if that would not give the flag back. A recipe expands no variable.
 */
static const char *stored_text(struct arena *arena, struct argument *argument)
{
	struct words words = flag_list_words(arena, &(struct flag_list){ argument, 1 });
	const char *text = args_text_write(arena, &words);
	struct flag_list read;
	struct error error;

	if (word_is_unexpanded(text) || !args_text_parse(arena, text, &read, &error) ||
	    read.count != 1 || !flag_list_says(&read, argument))
		return NULL;
	return text;
}

/* Megatron-LM takes commas for the spaces in this one value, and so it needs no quotes. */
static void close_up_schedule(struct arena *arena, struct argument *argument)
{
	if (argument->id != FLAG_step_batch_size_schedule || argument->values.count != 1)
		return;
	struct words steps = words_split(arena, argument->values.items[0], " \t\n");
	argument->values = (struct words){ 0 };
	words_add(arena, &argument->values, words_join(arena, &steps, ","));
}

struct store {
	struct flag_list flags;
	size_t bytes;
};

static bool store_put(struct arena *arena, struct store *store, struct argument argument)
{
	close_up_schedule(arena, &argument);
	const char *text = stored_text(arena, &argument);

	if (!text || store->flags.count == LIMIT_FLAGS ||
	    store->bytes + strlen(text) > LIMIT_VALUE_BYTES)
		return false;
	flag_list_remove(&store->flags, &argument);
	APPEND(arena, store->flags.items, store->flags.count, argument);
	store->bytes += strlen(text) + 1;
	return true;
}

static bool describes_model(const struct argument *argument)
{
	enum key_id id = flag_key(argument->id);

	if (id != KEY_COUNT)
		return args_key_beside(id) == KEY_MODEL_ARGS;
	return flag_topic(argument->id) == TOPIC_MODEL;
}

static void put_store(struct arena *arena, struct recipe *recipe, enum key_id id,
		      const struct store *store)
{
	recipe->values[id].location = "the imported flags";
	recipe_put_flags(arena, recipe, id, &store->flags);
	for (size_t i = 0; i < store->flags.count; i++)
		flag_set_put(&recipe->own_flags, store->flags.items[i].id, true);
}

bool stored_flags_sort(struct arena *arena, const struct run *run)
{
	static const char *const torchruns[] = { "--nnodes", "--nproc-per-node", "--nproc_per_node",
						 NULL };
	const struct arguments *arguments = &run->flags.arguments;
	struct recipe *recipe = run->flags.recipe;
	struct flag_list all = recipe_flags(arena, recipe, KEY_ARGS);
	struct store model = { 0 };
	struct store rest = { 0 };
	struct words left_out = { 0 };

	/*
	 * Another front end's other settings only make sense with its defaults, which a recipe
	 * lacks.
	 */
	if (!front_end_is_megatron(run->flags.front_end)) {
		recipe_put_flags(arena, recipe, KEY_ARGS, &rest.flags);
		words_add(arena, &recipe->notes,
			  "Only the settings that have a key were read, since the others are not "
			  "Megatron-LM's flags.");
		return false;
	}
	for (size_t i = 0; i < arguments->count; i++)
		if (!arguments->items[i].spelling)
			add_name(arena, &left_out,
				 redact_word(arena, arguments->items[i].values.items[0]));
	for (size_t i = 0; i < all.count; i++) {
		const struct argument *flag = &all.items[i];
		struct store *store = &rest;

		if (describes_model(flag))
			store = &model;
		if (is_one_of(flag->spelling, torchruns))
			continue;
		/* An empty value would be read as taking the flag out, which only --bf16= means. */
		if ((argument_drops(flag) && flag->id != FLAG_bf16) ||
		    !store_put(arena, store, *flag))
			add_name(arena, &left_out, flag->spelling);
	}
	put_store(arena, recipe, KEY_MODEL_ARGS, &model);
	put_store(arena, recipe, KEY_ARGS, &rest);
	add_note(arena, recipe,
		 "Left out of args, which holds no variable and nothing very long; keep these on "
		 "the command line",
		 &left_out);
	return !left_out.count;
}

static struct flag_list written_flags(struct arena *arena, const struct recipe *recipe)
{
	struct plan plan = plan_resolve(recipe, NULL, 0, 0);
	struct words words = flags_write_all(arena, &plan);

	return flag_list_of(arena, &words);
}

void stored_flags_seal(struct arena *arena, const struct run *run)
{
	const struct arguments *given = &run->flags.arguments;
	struct recipe *recipe = run->flags.recipe;
	struct words left_out = { 0 };
	struct error error;

	recipe_assign(arena, recipe, KEY_WHOLE_COMMAND, "yes", NULL, &error);
	/*
	 * If the command names no dispatcher, leave the key unset, so that smoe still warns of the
	 * default.
	 */
	if (!run->flags.stated_by[KEY_DISPATCHER])
		recipe_put(arena, recipe, KEY_DISPATCHER, (struct value){ 0 });
	run_keep_flags(arena, run);
	stored_flags_sort(arena, run);
	struct flag_list written = written_flags(arena, recipe);
	struct flag_list args = recipe_flags(arena, recipe, KEY_ARGS);

	/*
	 * Drop each flag that smoe would add but the command lacks. A flag with a recipe key can
	 * stay, since smoe writes it with the trainer's own default.
	 */
	for (size_t i = 0; i < written.count; i++) {
		enum flag_id id = written.items[i].id;

		if (id != FLAG_COUNT && !given->last[id] && flag_key(id) == KEY_COUNT)
			APPEND(arena, args.items, args.count, argument_dropping(arena, id));
	}
	recipe_put_flags(arena, recipe, KEY_ARGS, &args);
	for (size_t i = 0; i < given->count; i++) {
		const struct argument *flag = &given->items[i];

		if (flag->id == FLAG_COUNT)
			continue;
		const struct flag_list last = { &given->items[given->last[flag->id] - 1], 1 };
		if (!flag_list_get(&written, flag->id) || !flag_list_says(&last, flag))
			add_name(arena, &left_out, flag->spelling);
	}
	add_note(arena, recipe, "Left out, since they say nothing or a later flag overrides them",
		 &left_out);
}

/* A recipe gets shared and committed, so it takes only values that are known to be no secret. */
static void leave_out_private_values(struct arena *arena, struct recipe *recipe)
{
	struct flag_list flags = recipe_flags(arena, recipe, KEY_ARGS);
	struct variables env = recipe->env;
	struct flag_list kept = { 0 };
	struct words names = { 0 };

	for (size_t i = 0; i < flags.count; i++) {
		if (argument_is_public(&flags.items[i]))
			APPEND(arena, kept.items, kept.count, flags.items[i]);
		else
			words_add(arena, &names, flags.items[i].spelling);
	}
	if (names.count)
		recipe_put_flags(arena, recipe, KEY_ARGS, &kept);
	recipe->env = (struct variables){ 0 };
	for (size_t i = 0; i < env.count; i++) {
		if (variable_is_public(env.items[i].name))
			variables_put(arena, &recipe->env, env.items[i]);
		else
			words_add(arena, &names, env.items[i].name);
	}
	if (names.count)
		words_add(arena, &recipe->notes,
			  text_format(
				  arena,
				  "Left out, since smoe does not know these names and their values "
				  "may be private; keep them in the job script: %s.",
				  words_join(arena, &names, ", ")));
}

void stored_flags_publish(struct arena *arena, struct recipe *recipe)
{
	leave_out_private_values(arena, recipe);
	const struct argument *bf16 = recipe_stored_flag(recipe, FLAG_bf16);
	struct words words = recipe_args(arena, recipe, KEY_ARGS);

	if (bf16 && argument_drops(bf16) && !recipe_on(recipe, KEY_WHOLE_COMMAND))
		words_add(arena, &recipe->notes,
			  "The flags lack --bf16, which smoe adds to FP8 and FP4.");
	if (flags_need_quotes(&words))
		words_add(arena, &recipe->notes,
			  "A value holds a space, so expand $SMOE_MEGATRON_ARGS under eval.");
}
