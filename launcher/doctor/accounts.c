/* Finds the jobs that a policy by account or QOS would miss, given what Slurm's database holds. */
#include <string.h>

#include "core/base/text.h"
#include "core/rules/policy.h"
#include "launcher/doctor/doctor.h"

/* What the controller's check assumes when Slurm names no default. */
#define ASSUMED_QOS "normal"

struct uses {
	bool account;
	bool qos;
	bool user;
};

static struct uses uses_of(const struct policy *policy)
{
	const struct conditions *when = &policy->when;
	struct uses uses = { when->account.stated, when->qos.stated, when->user.stated };

	for (size_t i = 0; i < policy->unless_count; i++) {
		uses.account |= policy->unless[i].account.stated;
		uses.qos |= policy->unless[i].qos.stated;
		uses.user |= policy->unless[i].user.stated;
	}
	return uses;
}

static void check_enforced(struct doctor *doctor, const struct policy *policy, struct uses uses)
{
	const char *cure = "set AccountingStorageEnforce=associations,qos in slurm.conf";
	const char *enforced = cluster_setting(&doctor->cluster, "AccountingStorageEnforce");

	if (!doctor->cluster.config_file || (!uses.account && !uses.qos))
		return;
	if (!enforced || text_equal(enforced, "none"))
		DOCTOR_WARN(doctor, CHECK_POLICY_ACCOUNTING, cure,
			    "policy '%s' goes by account or QOS, but Slurm lets users name any",
			    policy->name);
	else if (uses.qos && !strcasestr(enforced, "qos") && !strcasestr(enforced, "all"))
		DOCTOR_WARN(doctor, CHECK_POLICY_ACCOUNTING, cure,
			    "policy '%s' goes by QOS, but Slurm lets users name any", policy->name);
}

static bool names_account(struct arena *arena, const struct globs *globs, const char *account)
{
	for (size_t i = 0; i < globs->patterns.count; i++) {
		const char *pattern = text_lower(arena, globs->patterns.items[i]);

		if (words_match(&(struct words){ &pattern, 1 }, account))
			return true;
	}
	return false;
}

/* An account under `unless` is left out on purpose. */
static bool mentions_account(struct arena *arena, const struct policy *policy, const char *account)
{
	for (size_t i = 0; i < policy->unless_count; i++)
		if (names_account(arena, &policy->unless[i].account, account))
			return true;
	return names_account(arena, &policy->when.account, account);
}

/* The accounts below `parent`, at any depth, that the policy does not mention. */
static struct words missed_below(struct doctor *doctor, const struct policy *policy,
				 const char *parent)
{
	const struct accounting *accounting = &doctor->accounting;
	struct words found = { 0 };

	words_add(doctor->arena, &found, parent);
	for (size_t next = 0; next < found.count; next++) {
		for (size_t i = 0; i < accounting->association_count; i++) {
			const struct cluster_association *child = &accounting->associations[i];

			if (!*child->user && text_equal(child->parent, found.items[next]) &&
			    !mentions_account(doctor->arena, policy, child->account) &&
			    !words_contain(&found, child->account))
				words_add(doctor->arena, &found, child->account);
		}
	}
	words_remove(&found, parent);
	return found;
}

static void check_children(struct doctor *doctor, const struct policy *policy)
{
	const struct words *accounts = &doctor->accounting.accounts;

	for (size_t i = 0; i < accounts->count; i++) {
		if (!names_account(doctor->arena, &policy->when.account, accounts->items[i]))
			continue;
		struct words missed = missed_below(doctor, policy, accounts->items[i]);
		if (missed.count)
			DOCTOR_WARN(
				doctor, CHECK_POLICY_CHILD_ACCOUNTS,
				"add them to `account` under `when`, or under `unless` if they "
				"are meant to be free of it",
				"policy '%s' covers account %s, but not the accounts below it: %s",
				policy->name, accounts->items[i],
				doctor_some_of(doctor->arena, missed));
	}
}

static bool covers(const struct site *site, const struct policy *policy,
		   const struct cluster_association *association, const char *qos)
{
	struct arena scratch = { 0 };
	struct policy_subject subject = { .identity = policy_identify(&scratch, site,
								      association->user),
					  .any_partition = true };

	subject.identity.account = association->account;
	subject.identity.qos = qos;
	subject.identity.complete = true;
	bool covered = policy_covers(policy, &subject);
	arena_release(&scratch);
	return covered;
}

/* Slurm gives such a user's job the one QOS, but only after the controller's script has run. */
static bool has_hidden_qos(const struct cluster_association *association)
{
	return *association->user && !text_equal(association->user, "root") &&
	       !*association->default_qos && *association->qos && !strchr(association->qos, ',') &&
	       !text_equal(association->qos, ASSUMED_QOS);
}

/*
 * Warns of users that the policy misjudges for lack of a DefaultQOS: with `missed`, those that it
 * should cover and does not; otherwise those that it wrongly covers.
 */
static void check_default_qos(struct doctor *doctor, const struct policy *policy, bool missed)
{
	struct arena *arena = doctor->arena;
	const struct cluster_association *example = NULL;
	struct words users = { 0 };

	for (size_t i = 0; i < doctor->accounting.association_count; i++) {
		const struct cluster_association *association = &doctor->accounting.associations[i];

		if (!has_hidden_qos(association) ||
		    covers(&doctor->site, policy, association, association->qos) != missed ||
		    covers(&doctor->site, policy, association, ASSUMED_QOS) == missed)
			continue;
		example = association;
		words_add(arena, &users,
			  text_format(arena, "%s (account %s, QOS %s)", association->user,
				      association->account, association->qos));
	}
	if (!example)
		return;
	DOCTOR_WARN(doctor, CHECK_POLICY_DEFAULT_QOS,
		    text_format(arena,
				"give each a default, as in `sacctmgr modify user %s where "
				"account=%s set DefaultQOS=%s`",
				text_shell_word(arena, example->user),
				text_shell_word(arena, example->account),
				text_shell_word(arena, example->qos)),
		    "policy '%s' %s users with one QOS and no DefaultQOS, whose jobs count as QOS "
		    "%s unless they give --qos: %s",
		    policy->name, missed ? "misses" : "wrongly covers", ASSUMED_QOS,
		    doctor_some_of(arena, users));
}

static void survey(struct doctor *doctor, struct uses uses)
{
	struct error error;

	if (!doctor->cluster.running || !cluster_has_database(&doctor->cluster))
		return;
	doctor->has_accounting = accounting_survey(&doctor->cluster, &doctor->accounting, &error);
	if (!doctor->has_accounting && (uses.account || uses.qos))
		DOCTOR_WARN(doctor, CHECK_POLICY_ACCOUNTING,
			    "run this as root or a Slurm operator, where sacctmgr works",
			    "the policies' accounts and QOS are not checked: %s", error.message);
}

void doctor_accounts(struct doctor *doctor)
{
	const struct site *site = &doctor->site;
	struct uses all = { 0 };

	for (size_t i = 0; i < site->policy_count; i++) {
		struct uses uses = uses_of(&site->policies[i]);

		check_enforced(doctor, &site->policies[i], uses);
		all.account |= uses.account;
		all.qos |= uses.qos;
		all.user |= uses.user;
	}
	if (all.account || all.qos || all.user)
		survey(doctor, all);
	for (size_t i = 0; doctor->has_accounting && i < site->policy_count; i++) {
		check_children(doctor, &site->policies[i]);
		if (!uses_of(&site->policies[i]).qos)
			continue;
		check_default_qos(doctor, &site->policies[i], true);
		check_default_qos(doctor, &site->policies[i], false);
	}
}
