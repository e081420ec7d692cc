#include "core/step/racks.h"

#include <stdlib.h>
#include <string.h>

#include "core/base/hostlist.h"
#include "core/base/limits.h"
#include "core/base/number.h"
#include "core/job/segment.h"

struct named_node {
	const char *name;
	size_t index;
};

static int by_name(const void *a, const void *b)
{
	return strcmp(((const struct named_node *)a)->name, ((const struct named_node *)b)->name);
}

struct racks racks_locate(struct arena *arena, const struct words *nodes,
			  const struct words *domains)
{
	struct racks racks = { *nodes, arena_alloc(arena, nodes->count, sizeof(long)),
			       domains->count };
	struct named_node *sorted = arena_alloc(arena, nodes->count, sizeof(*sorted));

	for (size_t i = 0; i < nodes->count; i++) {
		sorted[i] = (struct named_node){ nodes->items[i], i };
		racks.of_node[i] = RACK_UNKNOWN;
	}
	qsort(sorted, nodes->count, sizeof(*sorted), by_name);
	for (size_t rack = 0; rack < domains->count; rack++) {
		struct arena scratch = { 0 };
		struct words members = { 0 };
		struct error error;

		hosts_expand(&scratch, domains->items[rack], &members, &error);
		for (size_t i = 0; i < members.count; i++) {
			struct named_node wanted = { members.items[i], 0 };
			const struct named_node *node =
				bsearch(&wanted, sorted, nodes->count, sizeof(*sorted), by_name);
			if (node && racks.of_node[node->index] == RACK_UNKNOWN)
				racks.of_node[node->index] = (long)rack;
		}
		arena_release(&scratch);
	}
	return racks;
}

const char *racks_describe(struct arena *arena, const struct racks *racks)
{
	/* The nodes of no known rack go in the first list. */
	struct words *members = arena_alloc(arena, racks->count + 1, sizeof(*members));
	struct text text = { .arena = arena };

	for (size_t i = 0; i < racks->nodes.count; i++)
		words_add(arena, &members[racks->of_node[i] + 1], racks->nodes.items[i]);
	for (size_t rack = 1; rack <= racks->count; rack++) {
		if (!members[rack].count)
			continue;
		text_separate(&text, " | ");
		text_add(&text, "%s", hosts_compress(arena, &members[rack]));
	}
	if (members[0].count) {
		text_separate(&text, " | ");
		text_add(&text, "unknown for %s", hosts_compress(arena, &members[0]));
	}
	return text_string(&text);
}

struct words racks_from_topology(struct arena *arena, const char *output)
{
	struct words lines = words_split(arena, output, "\n");
	struct words domains = { 0 };

	for (size_t i = 0; i < lines.count; i++) {
		const char *nodes = strstr(lines.items[i], " Nodes=");

		if (nodes && text_after(lines.items[i], "BlockName=")) {
			nodes = strchr(nodes, '=') + 1;
			words_add(arena, &domains,
				  arena_strndup(arena, nodes, strcspn(nodes, " ")));
		}
	}
	return domains;
}

/* Where a domain is one node, experts are meant to span several; only TP must stay inside. */
static bool experts_need_a_domain(const struct plan *plan)
{
	return !plan->gpu || plan->gpu->nvl72;
}

bool racks_matter(const struct plan *plan)
{
	long per_node = plan->gpus_per_node;

	return plan->gpus > per_node &&
	       (plan->tp > 1 || (experts_need_a_domain(plan) && plan_expert_group(plan) > 1));
}

struct rack_check {
	const struct plan *plan;
	const struct racks *racks;
	const struct rank_map *map;
	struct findings *findings;
};

static const char *describe_group(const struct rack_check *check, long first, long size)
{
	struct arena *arena = check->findings->arena;
	struct racks group = { .of_node = arena_alloc(arena, (size_t)size, sizeof(long)),
			       .count = check->racks->count };
	bool *listed = arena_alloc(arena, check->racks->nodes.count, sizeof(*listed));

	for (long rank = first; rank < first + size; rank++) {
		long node = rank_map_node(check->map, rank);

		if (listed[node])
			continue;
		listed[node] = true;
		group.of_node[group.nodes.count] = check->racks->of_node[node];
		words_add(arena, &group.nodes, check->racks->nodes.items[node]);
	}
	return racks_describe(arena, &group);
}

/* Reports the groups of `size` consecutive ranks that are split, if there are any. */
static bool report(const struct rack_check *check, enum rule_id rule, const char *what, long size,
		   const char *consequence)
{
	long first = 0;
	long split = rank_map_split_count(check->map, size);

	if (!split)
		return false;
	while (!rank_map_splits(check->map, size, first))
		first += size;
	findings_add(check->findings, rule,
		     "%ld of %ld %s span NVLink domains, first ranks %ld-%ld on %s; %s. Each "
		     "run of %ld nodes, in Slurm's order, must share a rack: use --segment, "
		     "or --nodelist where node names interleave",
		     split, check->plan->gpus / size, what, first, first + size - 1,
		     describe_group(check, first, size), consequence, segment_unit(check->plan));
	return true;
}

/* How many consecutive ranks HybridEP is told can reach each other's memory; 0 if it is not. */
static long hybridep_expects(const struct plan *plan, const struct env *env)
{
	if (!plan->gpu || !plan->gpu->nvl72 || !plan_is(plan, KEY_DISPATCHER, "hybridep"))
		return 0;
	return number_or(env_value(env, HYBRIDEP_RANKS), 1, LIMIT_GPUS, 0);
}

static void report_unknown_racks(const struct rack_check *check)
{
	const struct plan *plan = check->plan;
	const struct racks *racks = check->racks;
	struct arena *arena = check->findings->arena;
	struct words unknown = { 0 };

	if (!plan->gpu || !plan->gpu->nvl72 || segment_unit(plan) <= 1)
		return;
	for (size_t i = 0; i < racks->nodes.count; i++)
		if (racks->of_node[i] == RACK_UNKNOWN)
			words_add(arena, &unknown, racks->nodes.items[i]);
	/* A script's user did not ask for a placement. */
	enum rule_id rule = RULE_RACKS_UNKNOWN;
	if (recipe_is_scripts(plan->recipe))
		rule = RULE_RACKS_UNKNOWN_TO_SCRIPT;
	if (unknown.count)
		findings_add(
			check->findings, rule,
			"each group of %ld nodes must share a rack, but neither Slurm's blocks "
			"nor the site file say which rack holds %s, so that is not checked; an "
			"admin can list the racks as nvlink_domains",
			segment_unit(plan), text_excerpt(arena, hosts_compress(arena, &unknown)));
}

void racks_check(const struct plan *plan, const struct env *env, const struct racks *racks,
		 const struct rank_map *map, struct findings *findings)
{
	const struct rack_check check = { plan, racks, map, findings };
	long expected = hybridep_expects(plan, env);

	report_unknown_racks(&check);
	if (expected && report(&check, RULE_GROUP_SPANS_DOMAINS, "HybridEP groups", expected,
			       "HybridEP would hang or fail"))
		return;
	if (experts_need_a_domain(plan) &&
	    report(&check, RULE_GROUP_LEAVES_NVLINK, "expert groups", plan_expert_group(plan),
		   "their exchange leaves NVLink, and may be slow or hang"))
		return;
	report(&check, RULE_GROUP_LEAVES_NVLINK, "TP groups", plan->tp,
	       "their traffic leaves NVLink");
}
