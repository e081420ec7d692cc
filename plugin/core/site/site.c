#include "core/site/site.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

#include "core/base/limits.h"
#include "core/base/number.h"
#include "core/base/text.h"

long site_megabytes(const char *size)
{
	static const char units[] = "MGT";
	const char *rest = size;
	long megabytes = number_scan(&rest, LIMIT_TOKENS);
	const char *unit = *rest ? strchr(units, toupper((unsigned char)*rest)) : units;

	if (rest == size || megabytes > LIMIT_TOKENS || !unit || (*rest && rest[1]))
		return -1;
	return megabytes << 10 * (unit - units);
}

const struct partition *site_partition(const struct site *site, const char *name)
{
	static const struct partition defaults;
	const struct partition *found = &defaults;

	for (size_t i = 0; site && i < site->partition_count; i++) {
		if (text_equal(site->partitions[i].name, name))
			return &site->partitions[i];
		if (strcasecmp(site->partitions[i].name, "default") == 0)
			found = &site->partitions[i];
	}
	return found;
}

struct words site_partition_names(struct arena *arena, const struct site *site, const char *list)
{
	struct words given = words_split(arena, list, ",");
	struct words names = { 0 };

	for (size_t i = 0; i < given.count; i++)
		if (!words_contain(&names, given.items[i]))
			words_add(arena, &names, given.items[i]);
	if (!names.count)
		words_add(arena, &names, site ? site->default_partition : NULL);
	return names;
}

struct catalog site_catalog(const struct site *site, const char *data_dir,
			    const struct trust *trust)
{
	if (!site)
		return (struct catalog){ { 0 }, data_dir, trust };
	return (struct catalog){ site->recipe_dirs, data_dir, trust };
}

struct variables site_locked_env(struct arena *arena, const struct site *site,
				 const struct partition *partition)
{
	struct variables locked =
		variables_copy(arena, site ? &site->locked_env : &partition->locked_env);

	for (size_t i = 0; i < partition->locked_env.count; i++)
		variables_put(arena, &locked, partition->locked_env.items[i]);
	return locked;
}
