#include "launcher/rehearse/script_overrides.h"

#include "core/recipe/overrides.h"
#include "launcher/import/import.h"

static struct words flags_of(struct arena *arena, const struct recipe *recipe)
{
	struct plan plan = plan_resolve(recipe, NULL, 0, 0);
	struct words flags = flags_write_model(arena, &plan);

	words_add_all(arena, &flags, flags_write_megatron(arena, &plan));
	return flags;
}

/* A whole command also says something by leaving a flag out, except about the model's shape. */
static bool is_settled(const struct flags *flags, enum key_id id)
{
	if (flags->unreadable[id] || recipe_unspecified(flags->recipe, id))
		return false;
	if (flags->stated_by[id])
		return true;
	return flags->recipe->extent >= EXTENT_LIKELY && keys[id].section > SECTION_HARDWARE &&
	       id != KEY_MEGATRON;
}

static bool lacks_a_flag(struct arena *arena, const struct flags *flags,
			 const struct recipe *recipe)
{
	for (size_t i = 0; i < recipe->overrides.count; i++) {
		struct words words =
			words_split(arena, text_after(recipe->overrides.items[i], "args="), " ");
		struct arguments wanted = arguments_parse(arena, &words, NEWEST_RELEASE);

		for (enum flag_id flag = 0; flag < FLAG_COUNT; flag++)
			if (arguments_value(&wanted, flag) &&
			    !text_equal(arguments_value(&wanted, flag),
					arguments_value(&flags->arguments, flag)))
				return true;
	}
	return false;
}

static bool contradicts(struct arena *arena, const struct flags *flags, const struct recipe *recipe,
			enum key_id id)
{
	if (id == KEY_ARGS)
		return lacks_a_flag(arena, flags, recipe);
	struct recipe *changed = recipe_copy(arena, flags->recipe);
	struct words own = flags_of(arena, flags->recipe);

	recipe_put(arena, changed, id, recipe->values[id]);
	struct words wanted = flags_of(arena, changed);
	return !text_equal(words_join(arena, &own, " "), words_join(arena, &wanted, " "));
}

static const char *what_it_has(struct arena *arena, const struct flags *flags, enum key_id id)
{
	if (id == KEY_ARGS)
		return "other flags";
	if (recipe_has(flags->recipe, id))
		return text_format(arena, "%s=%s", keys[id].name,
				   text_excerpt(arena, recipe_text(flags->recipe, id)));
	return text_format(arena, "no %s", keys[id].megatron ? keys[id].megatron : "flag for it");
}

void script_overrides_judge(const struct recipe *recipe, const struct words *command,
			    struct findings *findings)
{
	struct arena *arena = findings->arena;

	if (!recipe->overrides.count)
		return;
	struct imported imported = import_flags(arena, command, NULL);
	for (enum key_id id = 0; id < KEY_COUNT; id++) {
		if (!overrides_include(recipe, id) || !is_settled(&imported.flags, id) ||
		    !contradicts(arena, &imported.flags, recipe, id))
			continue;
		const char *value = id == KEY_ARGS ? "..." : recipe->values[id].text;
		findings_add(findings, RULE_SCRIPT_OVERRIDE,
			     "you asked for %s=%s, but the trainer's command has %s, and smoe "
			     "never changes a script's flags; change the script, or drop the "
			     "override",
			     keys[id].name, text_excerpt(arena, value),
			     what_it_has(arena, &imported.flags, id));
	}
}
