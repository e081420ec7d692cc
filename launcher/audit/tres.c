#include "launcher/audit/tres.h"

#include <string.h>

#include "core/base/limits.h"
#include "core/base/number.h"
#include "core/base/text.h"

static const char *const gpu_gres[] = { "gpu", NULL };
static const char *const shared_gres[] = { "shard", "mps", NULL };

struct tres_setup tres_setup_of(const struct cluster *cluster)
{
	struct arena *arena = cluster->arena;
	const char *tracked = cluster_setting(cluster, "AccountingStorageTRES");
	const char *selection = cluster_setting(cluster, "SelectTypeParameters");
	struct words shared = words_from(arena, shared_gres);
	struct tres_setup setup = {
		.tracks_gpus = comma_list_has(tracked, "gres/gpu"),
		.shares_spread = selection && strcasestr(selection, "MULTIPLE_SHARING_GRES_PJ"),
	};

	for (size_t i = 0; i < shared.count; i++)
		setup.hides_shares |=
			comma_list_has(cluster_setting(cluster, "GresTypes"), shared.items[i]) &&
			!comma_list_has(tracked, text_format(arena, "gres/%s", shared.items[i]));
	return setup;
}

/* Slurm lists a GRES in total and again by type, as far as AccountingStorageTRES names each. */
static long count_gres(struct arena *arena, const char *list, const char *const *names)
{
	struct words items = words_split(arena, list, ",");
	long total = 0;
	long typed = 0;

	for (size_t i = 0; i < items.count; i++) {
		if (!text_after(items.items[i], "gres"))
			continue;
		struct words parts = words_split(arena, items.items[i], ":/=");
		if (parts.count < 2 || !is_one_of(parts.items[1], names))
			continue;
		long count = number_or(parts.items[parts.count - 1], 0, LIMIT_GPUS, 1);
		if (parts.count > 3)
			typed += count;
		else
			total += count;
	}
	return number_min(number_max(total, typed), LIMIT_GPUS);
}

long tres_gpus(struct arena *arena, const char *list)
{
	return count_gres(arena, list, gpu_gres);
}

long tres_shares(struct arena *arena, const char *list)
{
	return count_gres(arena, list, shared_gres);
}

long tres_shared_gpus(struct tres_setup setup, long shares, long nodes, long whole)
{
	if (setup.shares_spread)
		return number_min(shares, whole);
	return number_min(shares, nodes);
}
