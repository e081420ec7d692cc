/* Which jobs a policy is about: its `when` and its `unless`. */
#include <fnmatch.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "core/base/unix_user.h"
#include "core/rules/policy.h"

#define NAME_BYTES 1024

struct identity policy_identify(struct arena *arena, const struct site *site, const char *user)
{
	struct identity identity = { .user = user };

	if (!user && site->policy_count)
		identity.user = unix_user_name(arena, getuid());
	if (site->names_groups)
		identity.groups = unix_user_groups(arena, identity.user);
	return identity;
}

/* `flags` is for fnmatch(): Slurm reads the names of accounts and QOS in any letter case. */
static bool holds(const struct globs *condition, const char *name, int flags)
{
	for (size_t i = 0; name && i < condition->patterns.count; i++)
		if (fnmatch(condition->patterns.items[i], name, flags) == 0)
			return true;
	return !condition->stated;
}

static bool holds_for_any(const struct globs *condition, const struct words *names)
{
	for (size_t i = 0; i < names->count; i++)
		if (holds(condition, names->items[i], 0))
			return true;
	return !condition->stated;
}

/* Whether Slurm could pick a name from the list that meets `when` and not `unless`. */
static bool could_pick(const char *list, const struct globs *when, const struct globs *unless,
		       int flags)
{
	char name[NAME_BYTES];

	if (!list || !list[strspn(list, ",")])
		return !when->stated && (!unless || unless->stated);
	for (list += strspn(list, ","); *list; list += strspn(list, ",")) {
		size_t length = strcspn(list, ",");

		(void)snprintf(name, sizeof(name), "%.*s", (int)length, list);
		if (holds(when, name, flags) && !(unless && holds(unless, name, flags)))
			return true;
		list += length;
	}
	return false;
}

static bool meets_when(const struct conditions *when, const struct policy_subject *subject)
{
	const struct identity *identity = &subject->identity;

	return holds(&when->user, identity->user, 0) &&
	       holds_for_any(&when->group, &identity->groups) &&
	       (subject->any_partition ||
		(holds(&when->partition, subject->partition, 0) &&
		 could_pick(identity->reservation, &when->reservation, NULL, 0))) &&
	       (subject->any_account ||
		(holds(&when->account, identity->account, FNM_CASEFOLD) &&
		 could_pick(identity->qos, &when->qos, NULL, FNM_CASEFOLD)));
}

static bool is_exempt(const struct conditions *when, const struct conditions *unless,
		      const struct policy_subject *subject)
{
	const struct identity *identity = &subject->identity;
	bool unsure = !identity->complete;

	if ((subject->any_partition && (unless->partition.stated || unless->reservation.stated)) ||
	    (subject->any_account && (unless->account.stated || unless->qos.stated)))
		return false;
	return ((unsure && !identity->user) ||
		(holds(&unless->user, identity->user, 0) &&
		 holds_for_any(&unless->group, &identity->groups))) &&
	       ((unsure && !subject->partition) ||
		holds(&unless->partition, subject->partition, 0)) &&
	       ((unsure && !identity->account) ||
		holds(&unless->account, identity->account, FNM_CASEFOLD)) &&
	       ((unsure && !identity->qos) ||
		!could_pick(identity->qos, &when->qos, &unless->qos, FNM_CASEFOLD)) &&
	       !could_pick(identity->reservation, &when->reservation, &unless->reservation, 0);
}

bool policy_covers(const struct policy *policy, const struct policy_subject *subject)
{
	if (!meets_when(&policy->when, subject))
		return false;
	for (size_t i = 0; i < policy->unless_count; i++)
		if (is_exempt(&policy->when, &policy->unless[i], subject))
			return false;
	return true;
}

bool policy_matches(const struct policy *policy, const struct policy_subject *subject)
{
	return subject->gpus >= policy->when.min_gpus && policy_covers(policy, subject);
}
