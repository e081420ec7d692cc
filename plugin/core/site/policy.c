#include "core/site/policy.h"

#include <fnmatch.h>

#include "core/base/text.h"
#include "core/recipe/overrides.h"

struct hearing {
	const struct site *site;
	const struct policy *policy;
	const struct applicant *applicant;
	struct findings *findings;
};

static struct finding *object(const struct hearing *hearing, const char *rule, const char *format,
			      ...) PRINTF_LIKE(3, 4);

static struct finding *object(const struct hearing *hearing, const char *rule, const char *format,
			      ...)
{
	struct text reason = { .arena = hearing->findings->arena };
	bool warn = hearing->site->warn_only;
	va_list args;

	va_start(args, format);
	text_addv(&reason, format, args);
	va_end(args);
	struct finding *finding =
		findings_add(hearing->findings, rule, "policy '%s' %s this job: %s",
			     hearing->policy->name, warn ? "would refuse" : "refuses", reason.data);
	if (warn)
		finding->severity = SEVERITY_WARNING;
	return finding;
}

static bool allows(const struct globs *globs, const char *word)
{
	return !globs->stated || (word && words_match(&globs->patterns, word));
}

/* Slurm reads the names of accounts and QOS in any letter case. */
static bool allows_any_case(const struct globs *globs, const char *word)
{
	for (size_t i = 0; word && i < globs->patterns.count; i++)
		if (fnmatch(globs->patterns.items[i], word, FNM_CASEFOLD) == 0)
			return true;
	return !globs->stated;
}

static const char *allowed(const struct hearing *hearing, const struct globs *globs)
{
	return globs->patterns.count
		       ? words_alternatives(hearing->findings->arena, &globs->patterns)
		       : "none";
}

bool policy_matches(const struct policy *policy, const struct applicant *applicant)
{
	const struct identity *identity = &applicant->identity;

	return applicant->gpus >= policy->when.min_gpus &&
	       allows(&policy->when.user, identity->user) &&
	       (applicant->any_partition ||
		allows(&policy->when.partition, applicant->partition)) &&
	       (applicant->any_account ||
		(allows_any_case(&policy->when.account, identity->account) &&
		 allows_any_case(&policy->when.qos, identity->qos)));
}

static void judge_origin(const struct hearing *hearing, const struct recipe *recipe)
{
	const struct policy *policy = hearing->policy;

	if (recipe->origin == ORIGIN_USER && policy->forbid_user_recipes)
		object(hearing, "policy-user-recipe",
		       "%s is your own file; name a site or built-in recipe (allowed: %s)",
		       recipe_label(recipe),
		       policy->allow_recipes.stated ? allowed(hearing, &policy->allow_recipes)
						    : "any");
	else if (recipe->origin != ORIGIN_USER && !allows(&policy->allow_recipes, recipe->name))
		object(hearing, "policy-recipe", "recipe %s is not allowed (allowed: %s)",
		       recipe_label(recipe), allowed(hearing, &policy->allow_recipes));
}

static void judge_changes(const struct hearing *hearing, const struct recipe *recipe)
{
	const struct policy *policy = hearing->policy;
	struct arena *arena = hearing->findings->arena;
	struct words refused = { 0 };

	for (size_t i = 0; policy->allow_set.stated && i < recipe->overrides.count; i++) {
		const char *pair = recipe->overrides.items[i];
		const char *key = override_key(arena, pair);

		if (!allows(&policy->allow_set, key) && !text_equal(pair, "deterministic=yes") &&
		    !text_equal(pair, "routing=natural"))
			words_add(arena, &refused, text_excerpt(arena, key));
	}
	if (refused.count)
		object(hearing, "policy-set", "--moe-set may not change %s (allowed: %s)",
		       words_alternatives(arena, &refused), allowed(hearing, &policy->allow_set));
	refused = (struct words){ 0 };
	for (size_t i = 0; i < recipe->skips.count; i++)
		if (!allows(&policy->allow_skip, recipe->skips.items[i]))
			words_add(arena, &refused, text_excerpt(arena, recipe->skips.items[i]));
	if (refused.count)
		object(hearing, "policy-skip", "--moe-skip may not name %s (allowed: %s)",
		       words_alternatives(arena, &refused), allowed(hearing, &policy->allow_skip));
}

static void judge_recipe(const struct hearing *hearing, const struct recipe *recipe)
{
	const struct policy *policy = hearing->policy;

	judge_origin(hearing, recipe);
	judge_changes(hearing, recipe);
	if (policy->require_deterministic && !recipe_on(recipe, KEY_DETERMINISTIC))
		object(hearing, "policy-deterministic",
		       "runs must be deterministic; add --moe-deterministic")
			->cure = "deterministic=yes";
	if (policy->forbid_forced_routing && recipe_is(recipe, KEY_ROUTING, "forced-balance"))
		object(hearing, "policy-forced-routing",
		       "forced-balance routing is not allowed; add --moe-set=routing=natural")
			->cure = "routing=natural";
}

static void judge_without_recipe(const struct hearing *hearing)
{
	const struct policy *policy = hearing->policy;
	struct text way_out = { .arena = hearing->findings->arena };

	if (policy->allow_recipes.stated)
		text_add(&way_out, " (allowed: %s)", allowed(hearing, &policy->allow_recipes));
	if (policy->when.min_gpus > 1)
		text_add(&way_out, ", or ask for fewer than %ld GPUs", policy->when.min_gpus);
	object(hearing, "policy-require-recipe", "it needs a recipe; add --moe-recipe=NAME%s",
	       text_string(&way_out));
}

static void judge(const struct hearing *hearing)
{
	const struct policy *policy = hearing->policy;
	const struct applicant *applicant = hearing->applicant;
	bool lacks_recipe = policy->require_recipe && !applicant->recipe;
	bool too_large = policy->has_max_gpus && applicant->gpus > policy->max_gpus;
	bool open = applicant->how_to_bound || applicant->gpus == GPUS_UNBOUNDED;

	if (open && (too_large || (lacks_recipe && policy->when.min_gpus > 1))) {
		object(hearing, "policy-unbounded",
		       "it goes by GPU count, and nothing bounds the GPUs that this request could "
		       "get; %s",
		       applicant->how_to_bound ? applicant->how_to_bound : "add --nodes=N");
		return;
	}
	if (too_large)
		object(hearing, "policy-max-gpus", "it could get %ld GPUs; ask for at most %ld",
		       applicant->gpus, policy->max_gpus);
	if (applicant->recipe)
		judge_recipe(hearing, applicant->recipe);
	else if (lacks_recipe)
		judge_without_recipe(hearing);
}

void policy_judge(const struct site *site, const struct applicant *applicant,
		  struct findings *findings)
{
	for (size_t i = 0; i < site->policy_count; i++)
		if (policy_matches(&site->policies[i], applicant))
			judge(&(struct hearing){ site, &site->policies[i], applicant, findings });
}
