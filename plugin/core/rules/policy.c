#include "core/rules/policy.h"

#include <stdio.h>
#include <string.h>

#include "core/base/limits.h"
#include "core/base/number.h"
#include "core/base/text.h"
#include "core/recipe/overrides.h"

#define MAX_NAMES_SHOWN 8
#define MAX_NAME_BYTES 256 /* above that of any key, variable or rule */

struct policy_check {
	const struct site *site;
	const struct policy *policy;
	const struct policy_subject *subject;
	struct findings *findings;
};

PRINTF_LIKE(3, 4)
static void refuse(const struct policy_check *check, struct fault fault, const char *format, ...)
{
	struct text reason = { .arena = check->findings->arena };

	TEXT_ADD_ARGUMENTS(&reason, format);
	fault.on_trial = check->site->warn_only;
	findings_raise(check->findings, fault, "policy '%s' %s this job: %s", check->policy->name,
		       policy_verb(check->site), reason.data);
}

const char *policy_verb(const struct site *site)
{
	if (site->warn_only)
		return "would refuse";
	return "refuses";
}

static bool allows(const struct globs *globs, const char *word)
{
	return !globs->stated || (word && words_match(&globs->patterns, word));
}

static const char *allowed(const struct policy_check *check, const struct globs *globs)
{
	if (!globs->stated)
		return "any";
	if (!globs->patterns.count)
		return "none";
	return words_alternatives(check->findings->arena, &globs->patterns);
}

static void judge_origin(const struct policy_check *check, const struct recipe *recipe)
{
	const struct policy *policy = check->policy;

	if (check->subject->plan_difference && policy->forbid_user_recipes)
		refuse(check, (struct fault){ .rule = RULE_POLICY_PLAN },
		       "%s; submit again with --moe-recipe=NAME, from a machine with the "
		       "controller's smoe and recipes",
		       check->subject->plan_difference);
	else if (recipe->origin == ORIGIN_USER && policy->forbid_user_recipes)
		refuse(check, (struct fault){ .rule = RULE_POLICY_USER_RECIPE },
		       "%s is your own file; name a site or built-in recipe (allowed: %s)",
		       recipe_label(recipe), allowed(check, &policy->allow_recipes));
	else if (recipe->origin != ORIGIN_USER && !allows(&policy->allow_recipes, recipe->name))
		refuse(check, (struct fault){ .rule = RULE_POLICY_RECIPE },
		       "recipe %s is not allowed (allowed: %s)", recipe_label(recipe),
		       allowed(check, &policy->allow_recipes));
}

static bool is_always_allowed(const char *pair)
{
	return text_equal(pair, "deterministic=yes") || text_equal(pair, "routing=natural") ||
	       text_after(pair, "rank_variables=");
}

/* The first few of the overrides' keys, or of the skipped rules, that are not allowed; NULL if all
 * are. */
static const char *not_allowed(struct arena *arena, const struct globs *globs,
			       const struct words *changes)
{
	struct words refused = { 0 };
	char name[MAX_NAME_BYTES];

	for (size_t i = 0; globs->stated && i < changes->count && refused.count < MAX_NAMES_SHOWN;
	     i++) {
		(void)snprintf(name, sizeof(name), "%.*s", (int)strcspn(changes->items[i], "="),
			       changes->items[i]);
		if (!allows(globs, name) && !is_always_allowed(changes->items[i]))
			words_add(arena, &refused, text_excerpt(arena, arena_strdup(arena, name)));
	}
	return refused.count ? words_alternatives(arena, &refused) : NULL;
}

/* A model file of the user's own may hold any flags. */
static struct words keys_changed(struct arena *arena, const struct recipe *recipe)
{
	struct words changes = recipe->overrides;

	if (overrides_name_a_model_file(recipe)) {
		changes = words_copy(arena, &changes);
		words_add(arena, &changes, keys[KEY_MODEL_ARGS].name);
	}
	return changes;
}

static void judge_changes(const struct policy_check *check, const struct recipe *recipe)
{
	const struct policy *policy = check->policy;
	struct words changes = keys_changed(check->findings->arena, recipe);
	const char *keys_set = not_allowed(check->findings->arena, &policy->allow_set, &changes);
	const char *skipped =
		not_allowed(check->findings->arena, &policy->allow_skip, &recipe->skips);

	if (keys_set)
		refuse(check, (struct fault){ .rule = RULE_POLICY_SET },
		       "--moe-set may not change %s (allowed: %s)", keys_set,
		       allowed(check, &policy->allow_set));
	if (skipped)
		refuse(check, (struct fault){ .rule = RULE_POLICY_SKIP },
		       "--moe-skip may not name %s (allowed: %s)", skipped,
		       allowed(check, &policy->allow_skip));
}

static void judge_recipe(const struct policy_check *check, const struct recipe *recipe)
{
	const struct policy *policy = check->policy;

	judge_origin(check, recipe);
	judge_changes(check, recipe);
	if (policy->require_deterministic && !recipe_on(recipe, KEY_DETERMINISTIC))
		refuse(check,
		       (struct fault){ RULE_POLICY_DETERMINISTIC, .cure = "deterministic=yes" },
		       "runs must be deterministic; add --moe-deterministic");
	if (policy->forbid_forced_routing && recipe_is(recipe, KEY_ROUTING, "forced-balance"))
		refuse(check,
		       (struct fault){ RULE_POLICY_FORCED_ROUTING, .cure = "routing=natural" },
		       "forced-balance routing is not allowed; add --moe-set=routing=natural");
}

static void judge_without_recipe(const struct policy_check *check)
{
	const struct policy *policy = check->policy;
	struct text way_out = { .arena = check->findings->arena };

	if (policy->allow_recipes.stated)
		text_add(&way_out, " (allowed: %s)", allowed(check, &policy->allow_recipes));
	if (policy->when.min_gpus > 1)
		text_add(&way_out, ", or ask for fewer than %ld GPUs", policy->when.min_gpus);
	refuse(check, (struct fault){ .rule = RULE_POLICY_REQUIRE_RECIPE },
	       "it needs a recipe; add --moe-recipe=NAME%s", text_string(&way_out));
}

static void judge_subject(const struct policy_check *check)
{
	const struct policy *policy = check->policy;
	const struct policy_subject *subject = check->subject;
	bool lacks_recipe = policy->require_recipe && !subject->recipe;
	bool too_large = policy->has_max_gpus && subject->gpus > policy->max_gpus;

	if (subject->how_to_bound && (too_large || (lacks_recipe && policy->when.min_gpus > 1))) {
		refuse(check, (struct fault){ .rule = RULE_POLICY_UNBOUNDED },
		       "it goes by GPU count, and nothing bounds the GPUs that this request could "
		       "get; %s",
		       subject->how_to_bound);
		return;
	}
	if (too_large)
		refuse(check, (struct fault){ .rule = RULE_POLICY_MAX_GPUS },
		       "it could get %ld GPUs; ask for at most %ld", subject->gpus,
		       policy->max_gpus);
	if (subject->recipe)
		judge_recipe(check, subject->recipe);
	else if (lacks_recipe)
		judge_without_recipe(check);
}

void policy_apply(const struct site *site, const struct policy *policy,
		  const struct policy_subject *subject, struct findings *findings)
{
	judge_subject(&(struct policy_check){ site, policy, subject, findings });
}

void policy_judge(const struct site *site, const struct policy_subject *subject,
		  struct findings *findings)
{
	for (size_t i = 0; i < site->policy_count; i++)
		if (policy_matches(&site->policies[i], subject))
			policy_apply(site, &site->policies[i], subject, findings);
}

long policy_gpu_limit(struct arena *arena, const struct site *site, const struct policy *policy,
		      const struct recipe *recipe)
{
	struct findings objections = { .arena = arena };
	long unmatched = number_max(policy->when.min_gpus - 1, 0);

	policy_apply(site, policy, &(struct policy_subject){ .recipe = recipe }, &objections);
	if (objections.count)
		return unmatched;
	if (!policy->has_max_gpus)
		return LIMIT_GPUS;
	return number_max(policy->max_gpus, unmatched);
}
