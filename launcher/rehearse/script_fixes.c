#include "launcher/rehearse/script_fixes.h"

#include <string.h>

#include "core/recipe/overrides.h"
#include "launcher/bridge/fixes.h"

/* The sizes that the failed rules blame, as overrides, since the search changes overrides first. */
static struct words suspects(struct arena *arena, const struct lone_start *lone)
{
	static const struct {
		enum rule_id rule;
		enum key_id key;
	} blamed[] = { { RULE_HEADS_TP, KEY_TP },
		       { RULE_EXPERTS_EP, KEY_EP },
		       { RULE_LAYERS_PP, KEY_PP },
		       { RULE_GBS_DIVISIBLE, KEY_GBS } };
	const struct findings *findings = &lone->verdict.findings;
	struct words pairs = { 0 };

	for (size_t i = 0; i < findings->count; i++)
		for (size_t j = 0; j < COUNT_OF(blamed); j++)
			if (finding_is(&findings->items[i], blamed[j].rule) &&
			    recipe_has(lone->job.recipe, blamed[j].key))
				words_add(
					arena, &pairs,
					text_format(arena, "%s=%s", keys[blamed[j].key].name,
						    recipe_text(lone->job.recipe, blamed[j].key)));
	return pairs;
}

static bool has_unknown_size(const struct run *run)
{
	for (enum key_id id = 0; id < KEY_COUNT; id++)
		if (run->flags.unreadable[id] && keys[id].section == SECTION_PARALLEL)
			return true;
	return run->loose != NULL;
}

struct fixes script_fixes_find(struct arena *arena, const struct lone_start *lone)
{
	struct recipe *recipe = recipe_copy(arena, lone->job.recipe);
	struct verdict verdict = lone->verdict;
	struct job job = lone->job;
	struct fixes kept = { 0 };

	if (has_unknown_size(job.run))
		return kept;
	recipe->overrides = suspects(arena, lone);
	job.recipe = verdict.plan.recipe = recipe;
	struct fixes all = fixes_find(arena, &job, &verdict);
	for (size_t i = 0; i < all.count; i++)
		if (all.items[i].size.gpus_per_node == verdict.size.gpus_per_node)
			kept.items[kept.count++] = all.items[i];
	bridge_fixes_spell(arena, &lone->place, &lone->job, &kept);
	return kept;
}

/* The key that KEY=VALUE sets to a number; else NULL. */
static const struct key *numeric_key(struct arena *arena, const char *pair)
{
	enum key_id id = key_find(text_before_equals(arena, pair));

	if (id == KEY_COUNT || keys[id].type != TYPE_NUMBER)
		return NULL;
	if (text_equal(strchr(pair, '=') + 1, "none"))
		return NULL;
	return &keys[id];
}

const char *script_fix_text(struct arena *arena, const struct lone_start *lone,
			    const struct fix *fix, const char *nodes_option)
{
	const struct invocation *command = lone->job.command;
	bool is_swift = lone->job.run->flags.front_end == FRONT_END_SWIFT;
	struct text text = { .arena = arena };

	if (fix->words.count)
		text_add(&text, "%s", fix_in_words(arena, fix));
	for (size_t i = 0; !fix->words.count && i < fix->pairs.count; i++) {
		const char *pair = fix->pairs.items[i];
		const char *value = strchr(pair, '=') + 1;
		const struct key *key = numeric_key(arena, pair);

		text_separate(&text, " ");
		if (text_after(pair, "env."))
			text_add(&text, "export %s", text_after(pair, "env."));
		else if (key && key->bridge && is_swift)
			text_add(&text, "--%s %s", strrchr(key->bridge, '.') + 1, value);
		else if (key && key->bridge && command->other_trainer)
			text_add(&text, "%s=%s", key->bridge, value);
		else if (key && key->megatron)
			text_add(&text, "%s %s", key->megatron, value);
		else
			text_add(&text, "%s", pair);
	}
	if (text.length)
		text_add(&text, " in the script");
	if (fix->gpus != lone->verdict.plan.gpus) {
		text_separate(&text, ", with ");
		text_add(&text, "%s%ld", nodes_option, fix->size.nodes);
	}
	return text_string(&text);
}
