#include "launcher/picture/picture.h"

#include <string.h>

#include "core/base/hostlist.h"
#include "core/base/number.h"
#include "core/base/text.h"

#define NODES_IN_A_PLAIN_ROW 16

bool picture_has_racks(const struct job_map *map)
{
	return map->domains != DOMAINS_UNKNOWN && map->domains != DOMAINS_NODES;
}

struct span picture_row(const struct job_map *map, long first)
{
	bool racks = picture_has_racks(map);
	long max = (racks ? NVL72_NODES : NODES_IN_A_PLAIN_ROW) * map->per_node;
	struct span row = { first, first };

	while (row.end < number_min(first + max, map->plan->gpus) &&
	       (!racks || rank_map_rack(&map->ranks, row.end) == rank_map_rack(&map->ranks, first)))
		row.end += map->per_node;
	return row;
}

const char *picture_range(struct arena *arena, long first, long last)
{
	if (first == last)
		return text_format(arena, "%ld", first);
	return text_format(arena, "%ld-%ld", first, last);
}

const char *picture_nodes(struct arena *arena, const struct job_map *map, struct span span,
			  size_t width)
{
	long first = span.first / map->per_node;
	long end = span.end / map->per_node;

	if (!map->hosts.count)
		return picture_range(arena, first, end - 1);
	const char *names = hosts_compress(
		arena, &(struct words){ map->hosts.items + first, (size_t)(end - first) });
	/* Names tend to differ at the end. */
	if (strlen(names) <= width)
		return names;
	return text_format(arena, "...%s", names + strlen(names) - width + 3);
}

long picture_block(const struct job_map *map, long cell)
{
	return number_lcm(plan_expert_group(map->plan), cell);
}

bool picture_is_split(const struct job_map *map, struct span span)
{
	const long sizes[] = { map->plan->tp, plan_expert_group(map->plan) };

	for (size_t i = 0; i < COUNT_OF(sizes); i++)
		for (long rank = span.first - span.first % sizes[i]; rank < span.end;
		     rank += sizes[i])
			if (rank_map_splits(&map->ranks, sizes[i], rank))
				return true;
	return false;
}

static void note_splits(struct arena *arena, const struct job_map *map, const char *kind, long size,
			struct words *notes)
{
	long count = rank_map_split_count(&map->ranks, size);

	if (count)
		words_add(arena, notes,
			  text_format(arena, "Split across NVLink domains: %ld of %ld %s groups.",
				      count, map->plan->gpus / size, kind));
}

struct words picture_notes(struct arena *arena, const struct job_map *map)
{
	static const char *const sources[] = {
		[DOMAINS_UNKNOWN] =
			"The GPU or the node size is not stated, so NVLink domains are unknown.",
		[DOMAINS_NODES] = "Each node is one NVLink domain.",
		[DOMAINS_SEGMENTS] =
			"Each segment is drawn as a rack; Slurm may put several in one.",
		[DOMAINS_NAMED] = "Racks are the site's nvlink_domains, counted from 0.",
		[DOMAINS_EXAMPLE] =
			"No segment holds the racks: this is one way that Slurm could fill them.",
	};
	const struct plan *plan = map->plan;
	struct words notes = { 0 };

	words_add(arena, &notes, sources[map->domains]);
	note_splits(arena, map, "expert", plan_expert_group(plan), &notes);
	note_splits(arena, map, "TP", plan->tp, &notes);
	if (notes.count == 1 && map->domains != DOMAINS_UNKNOWN)
		words_add(arena, &notes, "Every TP and expert group is inside one NVLink domain.");
	return notes;
}
