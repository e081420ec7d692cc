/*
 * Checks that each name in a policy stands for something. Nothing else would notice a misspelt one,
 * and under `when` it lifts the policy.
 */
#include <grp.h>
#include <pwd.h>
#include <string.h>

#include "core/base/text.h"
#include "core/rules/rule.h"
#include "launcher/doctor/doctor.h"

/* The real names of one kind. */
struct kind {
	const char *noun;
	const char *cure;
	struct words names;
	bool complete; /* else a pattern that matches none of `names` may still match something */
	bool any_case;
	/* For a name service, which can look up a name that it does not list. */
	bool (*exists)(const char *name);
	struct words (*list)(struct arena *arena); /* slow, and so called only when needed */
};

struct kinds {
	struct kind partition, account, qos, user, group, reservation, recipe, rule, key;
};

static bool user_exists(const char *name)
{
	return getpwnam(name) != NULL;
}

static bool group_exists(const char *name)
{
	return getgrnam(name) != NULL;
}

static struct words list_users(struct arena *arena)
{
	struct words names = { 0 };

	setpwent();
	for (const struct passwd *entry; (entry = getpwent());)
		words_add(arena, &names, arena_strdup(arena, entry->pw_name));
	endpwent();
	return names;
}

static struct words list_groups(struct arena *arena)
{
	struct words names = { 0 };

	setgrent();
	for (const struct group *entry; (entry = getgrent());)
		words_add(arena, &names, arena_strdup(arena, entry->gr_name));
	endgrent();
	return names;
}

/* A directory service such as SSSD usually answers for a name, but lists none. */
static bool is_listed_locally(struct arena *arena, const char *database)
{
	static const char *const local[] = { "files", "systemd", "[SUCCESS=merge]", NULL };
	struct error absent;
	struct words lines = words_split(
		arena, file_read(arena, "/etc/nsswitch.conf", NULL, NULL, &absent), "\n");

	for (size_t i = 0; i < lines.count; i++) {
		struct words services =
			words_split(arena, text_after(lines.items[i], database), " \t");

		for (size_t j = 0; j < services.count; j++)
			if (!is_one_of(services.items[j], local))
				return false;
	}
	return true;
}

static bool names_nothing(struct arena *arena, struct kind *kind, const char *pattern)
{
	bool by_look_up = kind->exists && !strpbrk(pattern, "*?[\\");

	if (by_look_up && kind->exists(pattern))
		return false;
	if (!by_look_up && !kind->complete)
		return false;
	if (kind->list)
		words_add_all(arena, &kind->names, kind->list(arena));
	kind->list = NULL;
	/* Slurm keeps the names of accounts and QOS in lower case. */
	if (kind->any_case)
		pattern = text_lower(arena, pattern);
	return !doctor_matches_any(&(struct words){ &pattern, 1 }, &kind->names);
}

static void check_list(struct doctor *doctor, const struct policy *policy, const char *key,
		       const struct globs *globs, struct kind *kind)
{
	struct arena *arena = doctor->arena;

	for (size_t i = 0; i < globs->patterns.count; i++) {
		const char *pattern = globs->patterns.items[i];

		if (names_nothing(arena, kind, pattern))
			DOCTOR_WARN(doctor, CHECK_POLICY_NAMES, kind->cure,
				    "policy '%s' has '%s' under `%s`, which matches no %s%s",
				    policy->name, pattern, key, kind->noun,
				    words_suggest(arena, &kind->names, pattern));
	}
}

static void check_conditions(struct doctor *doctor, const struct policy *policy, const char *key,
			     const struct conditions *conditions, struct kinds *kinds)
{
	const struct {
		const struct globs *globs;
		struct kind *kind;
	} lists[] = { { &conditions->partition, &kinds->partition },
		      { &conditions->account, &kinds->account },
		      { &conditions->qos, &kinds->qos },
		      { &conditions->user, &kinds->user },
		      { &conditions->group, &kinds->group },
		      { &conditions->reservation, &kinds->reservation } };

	for (size_t i = 0; i < COUNT_OF(lists); i++) {
		const struct globs *globs = lists[i].globs;

		if (conditions == &policy->when && globs->stated && !globs->patterns.count)
			DOCTOR_WARN(doctor, CHECK_POLICY_NAMES,
				    "fill the list in, or leave its key out to match every job",
				    "policy '%s' has an empty list under `when`, so it matches no "
				    "%s, and so no job",
				    policy->name, lists[i].kind->noun);
		check_list(doctor, policy, key, globs, lists[i].kind);
	}
}

/* Any variable may be named, so only the other patterns can be wrong. */
static struct globs without_variables(struct arena *arena, const struct globs *globs)
{
	struct globs kept = { 0 };

	for (size_t i = 0; i < globs->patterns.count; i++)
		if (!text_after(globs->patterns.items[i], "env"))
			words_add(arena, &kept.patterns, globs->patterns.items[i]);
	return kept;
}

static struct kind partitions(const struct cluster *cluster)
{
	struct words names = cluster_partition_names(cluster);

	return (struct kind){ "partition",
			      text_format(cluster->arena, "Slurm's partitions are %s",
					  words_join(cluster->arena, &names, ", ")),
			      names, .complete = cluster->running };
}

static struct kind reservations(const struct cluster *cluster)
{
	struct kind kind = { "reservation",
			     .cure = "`scontrol show reservations` shows the names; one that you "
				     "have yet to create needs no change" };

	kind.complete = cluster_reservations(cluster, &kind.names);
	return kind;
}

void doctor_policy_names(struct doctor *doctor)
{
	struct arena *arena = doctor->arena;
	const struct accounting *accounting = &doctor->accounting;
	struct catalog catalog = site_catalog(&doctor->site, doctor->install.data_dir, NULL);

	if (!doctor->site.policy_count)
		return;
	struct kinds kinds = {
		.partition = partitions(&doctor->cluster),
		.account = { "account", "`sacctmgr show associations` shows the names",
			     accounting->accounts, doctor->has_accounting, .any_case = true },
		.qos = { "QOS", "`sacctmgr show qos` shows the names", accounting->qos,
			 doctor->has_accounting, .any_case = true },
		.user = { "user", "write the login name, as `getent passwd` shows it",
			  words_copy(arena, &accounting->users),
			  doctor->has_accounting || is_listed_locally(arena, "passwd:"),
			  .exists = user_exists, .list = list_users },
		.group = { "Unix group", "write the name that `getent group` shows",
			   .complete = is_listed_locally(arena, "group:"), .exists = group_exists,
			   .list = list_groups },
		.reservation = reservations(&doctor->cluster),
		.recipe = { "recipe", "`smoe list` shows the names",
			    catalog_names(arena, &catalog, CATALOG_RECIPES), .complete = true },
		.rule = { "rule", "write the name that a refusal shows in brackets",
			  rule_names(arena), .complete = true },
		.key = { "recipe key", "smoe-recipe(5) lists the keys", key_names(arena),
			 .complete = true },
	};

	for (size_t i = 0; i < doctor->site.policy_count; i++) {
		const struct policy *policy = &doctor->site.policies[i];
		struct globs settings = without_variables(arena, &policy->allow_set);

		check_conditions(doctor, policy, "when", &policy->when, &kinds);
		for (size_t j = 0; j < policy->unless_count; j++)
			check_conditions(doctor, policy, "unless", &policy->unless[j], &kinds);
		check_list(doctor, policy, "allow_recipes", &policy->allow_recipes, &kinds.recipe);
		check_list(doctor, policy, "allow_skip", &policy->allow_skip, &kinds.rule);
		check_list(doctor, policy, "allow_set", &settings, &kinds.key);
	}
}
