#include "core/job/segment.h"

#include "core/base/number.h"
#include "core/base/text.h"

long segment_unit(const struct plan *plan)
{
	long ranks = number_lcm(plan->tp, plan_expert_group(plan));

	if (!plan->gpus_per_node)
		return 0;
	return ranks / number_gcd(ranks, plan->gpus_per_node);
}

/* Ascending: the multiples of the unit that divide the job and fit a rack. */
static struct numbers safe_segments(struct arena *arena, const struct plan *plan)
{
	struct numbers safe = { 0 };
	long unit = segment_unit(plan);

	for (long segment = unit; segment <= NVL72_NODES; segment += unit)
		if (divides(segment, plan->nodes))
			numbers_add(arena, &safe, segment);
	return safe;
}

static long preferred(const struct numbers *safe, const struct partition *partition)
{
	long cap = first_of(partition->max_segment, DEFAULT_MAX_SEGMENT);
	long chosen = safe->items[0];

	for (size_t i = 0; partition->segment != SEGMENT_SMALLEST && i < safe->count; i++)
		if (safe->items[i] <= cap)
			chosen = safe->items[i];
	return chosen;
}

static const char *groups(struct arena *arena, const struct plan *plan)
{
	return text_format(arena, "TP %ld and ETP %ld x EP %ld take %ld nodes of %ld GPUs",
			   plan->tp, plan->etp, plan->ep, segment_unit(plan), plan->gpus_per_node);
}

static void check_given(const struct plan *plan, long segment, const struct numbers *safe,
			const struct partition *partition, struct findings *findings)
{
	struct arena *arena = findings->arena;
	const char *way_out = "no size works for this node count";
	const char *cure = NULL;
	long unit = segment_unit(plan);

	if (safe->count) {
		way_out = text_format(arena, "use %s", numbers_alternatives(arena, safe));
		cure = text_format(arena, "segment=%ld", preferred(safe, partition));
	}
	if (segment < plan->nodes && unit <= NVL72_NODES && !divides(unit, segment))
		findings_raise(findings, (struct fault){ RULE_SEGMENT_SPLITS_GROUP, .cure = cure },
			       "a segment of %ld nodes cuts a group in two: %s; %s", segment,
			       groups(arena, plan), way_out);
	else if (segment < plan->nodes && !divides(segment, plan->nodes))
		findings_raise(findings, (struct fault){ RULE_SEGMENT_NODE_COUNT, .cure = cure },
			       "%ld nodes are not a multiple of the segment %ld; %s", plan->nodes,
			       segment, way_out);
	else if (segment > NVL72_NODES)
		findings_add(findings, RULE_SEGMENT_EXCEEDS_RACK,
			     "a segment of %ld nodes is more than a rack of %d; %s", segment,
			     NVL72_NODES, way_out);
}

static long choose(const struct plan *plan, const struct request *request,
		   const struct numbers *safe, const struct partition *partition,
		   struct findings *findings)
{
	long unit = segment_unit(plan);

	if (!safe->count) {
		if (unit <= NVL72_NODES)
			findings_add(
				findings, RULE_SEGMENT_UNFILLED,
				"no segment is set, so a group may span racks: %s, and with the "
				"spares %ld nodes are no multiple of that; make spare_nodes a "
				"multiple of %ld",
				groups(findings->arena, plan), plan->nodes, unit);
		return 0;
	}
	if (request->listed_nodes) {
		if (unit > 1)
			findings_add(
				findings, RULE_SEGMENT_UNFILLED,
				"no segment is set, since Slurm refuses one beside --nodelist: "
				"list nodes so that each run of %ld is in one rack",
				unit);
		return 0;
	}
	long chosen = preferred(safe, partition);
	if (chosen != safe->items[0])
		findings_add(
			findings, RULE_SEGMENT_CHOICE,
			"segment %ld keeps every group in one rack; the smallest safe one, %ld, "
			"starts soonest",
			chosen, safe->items[0]);
	return chosen;
}

long segment_settle(const struct plan *plan, const struct request *request,
		    const struct partition *partition, struct findings *findings)
{
	long given = first_of(request->segment, plan_number(plan, KEY_SEGMENT));

	/* Before 26.05, Slurm finds no place for a segment that is larger than its job. */
	if (plan->nodes)
		given = number_min(given, plan->nodes);
	bool has_racks = plan->gpu && plan->gpu->nvl72;
	bool is_sized = plan->nodes && plan->dp && plan->edp;
	if (!has_racks || !is_sized)
		return given;
	struct numbers safe = safe_segments(findings->arena, plan);
	if (segment_unit(plan) > NVL72_NODES)
		findings_add(
			findings, RULE_GROUP_EXCEEDS_RACK,
			"%s, more than a rack of %d, so no segment can keep a group on NVLink; "
			"lower ep or etp",
			groups(findings->arena, plan), NVL72_NODES);
	if (given) {
		check_given(plan, given, &safe, partition, findings);
		return given;
	}
	if (partition->segment == SEGMENT_NONE || recipe_off(plan->recipe, KEY_SEGMENT))
		return 0;
	return choose(plan, request, &safe, partition, findings);
}
