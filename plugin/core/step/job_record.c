#include "core/step/job_record.h"

#include "core/recipe/redact.h"

static const char *changed_variables(struct arena *arena, const struct recipe *recipe,
				     const struct env *env)
{
	struct text text = { .arena = arena };

	for (size_t i = 0; i < env->count; i++) {
		const struct env_variable *variable = &env->items[i];

		if (text_equal(variable->value, variable->tuned))
			continue;
		const char *value = redact_variable(variable->name, variable->value);
		text_separate(&text, ", ");
		if (value)
			text_add(&text, "%s=%s", variable->name, text_shell_word(arena, value));
		else
			text_add(&text, "%s unset", variable->name);
		text_add(&text, " (%s)", env_source_names[variable->source]);
	}
	for (size_t i = 0; i < recipe->left_alone.count; i++) {
		text_separate(&text, ", ");
		text_add(&text, "%s (left to the script)", recipe->left_alone.items[i]);
	}
	return text.length ? text.data : "none";
}

struct words job_record(struct arena *arena, const struct frozen *frozen, const struct plan *plan,
			const struct env *env, const struct racks *racks)
{
	const struct recipe *recipe = frozen->recipe;
	struct text first = { .arena = arena };
	struct words lines = { 0 };

	text_add(&first, "version " PACKAGE_VERSION ", recipe %s (%s), digest %s",
		 recipe_label(recipe), origin_names[recipe->origin], frozen->digest);
	if (recipe->overrides.count)
		text_add(&first, ", set %s",
			 text_shell_word(arena, redact_overrides(arena, &recipe->overrides)));
	if (recipe->skips.count)
		text_add(&first, ", skip %s", words_join(arena, &recipe->skips, ","));
	words_add(arena, &lines, first.data);
	if (recipe_is_scripts(recipe)) {
		words_add(arena, &lines, "layout and variables: each trainer's step says its own");
	} else {
		words_add(arena, &lines,
			  text_format(arena, "layout: %ld GPU%s, %s", plan->gpus,
				      plural(plan->gpus), plan_describe(arena, plan)));
		words_add(arena, &lines,
			  text_format(arena, "variables that differ from the recipe: %s",
				      changed_variables(arena, recipe, env)));
	}
	if (racks)
		words_add(arena, &lines,
			  text_format(arena, "racks: %s", racks_describe(arena, racks)));
	for (size_t i = 0; i < lines.count; i++)
		lines.items[i] = text_printable(arena, lines.items[i]);
	return lines;
}
