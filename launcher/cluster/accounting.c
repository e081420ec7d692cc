#include "launcher/cluster/accounting.h"

#include <string.h>

#include "core/base/text.h"

static void add_association(struct arena *arena, struct accounting *accounting, const char *line)
{
	char *rest = arena_strdup(arena, line);
	struct cluster_association association;

	association.account = strsep(&rest, "|");
	association.user = strsep(&rest, "|");
	association.parent = strsep(&rest, "|");
	association.qos = strsep(&rest, "|");
	association.default_qos = rest;
	/* A line with fewer columns is one of sacctmgr's own messages. */
	if (!association.default_qos)
		return;
	APPEND(arena, accounting->associations, accounting->association_count, association);
	words_add(arena, &accounting->accounts, association.account);
	if (*association.user)
		words_add(arena, &accounting->users, association.user);
}

bool accounting_survey(const struct cluster *cluster, struct accounting *accounting,
		       struct error *error)
{
	struct arena *arena = cluster->arena;
	const char *associations =
		QUERY(&cluster->query, error, "sacctmgr", "show", "associations",
		      text_format(arena, "cluster=%s", cluster_name(cluster)), "--noheader",
		      "--parsable2", "format=Account,User,ParentName,QOS,DefaultQOS");

	*accounting = (struct accounting){ 0 };
	if (!associations)
		return false;
	const char *qos = QUERY(&cluster->query, error, "sacctmgr", "show", "qos", "--noheader",
				"--parsable2", "format=Name");
	if (!qos)
		return false;
	struct words lines = words_split(arena, associations, "\n");
	for (size_t i = 0; i < lines.count; i++)
		add_association(arena, accounting, lines.items[i]);
	words_sort_unique(&accounting->accounts);
	words_sort_unique(&accounting->users);
	accounting->qos = words_split(arena, qos, "\n");
	/* Every cluster has an association for root, which PrivateData=users hides from others. */
	return words_contain_sorted(&accounting->users, "root") ||
	       error_set(error, "slurmdbd's PrivateData hides other users' associations");
}
