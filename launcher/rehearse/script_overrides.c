#include "launcher/rehearse/script_overrides.h"

#include "core/recipe/overrides.h"
#include "core/run/certainty.h"

static struct words flags_of(struct arena *arena, const struct recipe *recipe)
{
	struct plan plan = plan_resolve(recipe, NULL, 0, 0);

	return flags_write_all(arena, &plan);
}

/*
 * Whether the command decides this key. In a complete command an absent flag means the default,
 * except for the model's and the hardware's keys.
 */
static bool is_settled(const struct flags *flags, enum key_id id)
{
	if (flags->unreadable[id] || recipe_unspecified(flags->recipe, id))
		return false;
	if (flags->stated_by[id])
		return true;
	return flags->recipe->extent >= EXTENT_LIKELY && keys[id].section > SECTION_HARDWARE &&
	       !key_is_a_release(id) && id != KEY_WHOLE_COMMAND;
}

static bool lacks_a_flag(struct arena *arena, const struct flags *flags,
			 const struct recipe *recipe)
{
	struct flag_list wanted = overrides_flags(arena, recipe, KEY_ARGS);
	const struct flag_list given = { flags->arguments.items, flags->arguments.count };

	for (size_t i = 0; i < wanted.count; i++)
		if (wanted.items[i].id != FLAG_COUNT && !argument_drops(&wanted.items[i]) &&
		    !flag_list_says(&given, &wanted.items[i]))
			return true;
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
	return text_format(arena, "no %s", text_or_else(keys[id].megatron, "flag for it"));
}

void script_overrides_judge(const struct recipe *recipe, const struct run *run,
			    struct findings *findings)
{
	struct arena *arena = findings->arena;
	const struct flags *flags = &run->flags;

	for (enum key_id id = 0; recipe->overrides.count && id < KEY_COUNT; id++) {
		if (!overrides_include(recipe, id) || !is_settled(flags, id) ||
		    !contradicts(arena, flags, recipe, id))
			continue;
		struct fault fault = { RULE_SCRIPT_OVERRIDE,
				       .doubt = run_key_doubt(arena, run, id, true) };
		const char *value = recipe->values[id].text;

		if (id == KEY_ARGS)
			value = "...";
		findings_raise(findings, fault,
			       "you asked for %s=%s, but the trainer's command has %s, and smoe "
			       "never changes a script's flags; change the script, or drop the "
			       "override",
			       keys[id].name, text_excerpt(arena, value),
			       what_it_has(arena, flags, id));
	}
}
