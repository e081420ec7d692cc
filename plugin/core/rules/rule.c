#include "core/rules/rule.h"

#include <string.h>

#include "core/rules/findings.h"

const char *const severity_names[SEVERITY_COUNT] = { "error", "warning", "note" };

#define RAISED(rule, level) \
	{ \
		.name = (rule), .severity = SEVERITY_##level \
	}

/* An error that goes away at some other size, so that fixes are worth searching for. */
#define RESIZABLE(rule) \
	{ \
		.name = (rule), .severity = SEVERITY_ERROR, .knobs = KNOB_GPUS \
	}

static const struct rule raised_rules[] = {
	/* plan/request.c and plan/verdict.c */
	RAISED("gpu-type", ERROR),
	RAISED("gpus-per-node", ERROR),
	RESIZABLE("gpus-whole-nodes"),
	RESIZABLE("tasks-per-node"),
	RAISED("partition-no-gpus", ERROR),
	RAISED("spare-nodes", ERROR),
	RAISED("size-unknown", ERROR),
	RAISED("size-limit", ERROR),
	RAISED("node-range", ERROR),
	RAISED("heterogeneous-job", ERROR),
	RAISED("gpu-count", WARNING),
	RAISED("gpus-per-task", WARNING),
	/* plan/segment.c and step/racks.c */
	RESIZABLE("segment-splits-group"),
	RESIZABLE("segment-node-count"),
	RAISED("segment-exceeds-rack", WARNING),
	RAISED("segment-unfilled", WARNING),
	RAISED("segment-unsupported", WARNING),
	RAISED("segment-choice", NOTE),
	RAISED("group-exceeds-rack", WARNING),
	RAISED("group-spans-domains", ERROR),
	/* rules/env_rules.c */
	RAISED("env-connections-tp", ERROR),
	RAISED("env-connections-fsdp", ERROR),
	RAISED("env-connections-overlap", WARNING),
	RAISED("env-graph-register", ERROR),
	RAISED("env-offload", ERROR),
	RAISED("env-nccl-ub", ERROR),
	RAISED("env-determinism", ERROR),
	RAISED("env-hybridep-domain", ERROR),
	RAISED("env-differs", WARNING),
	RAISED("env-locked", WARNING),
	RAISED("env-yields", NOTE),
	/* step/ */
	RAISED("command-differs", WARNING),
	RAISED("torchrun-per-gpu", ERROR),
	RAISED("binding", WARNING),
	RAISED("binding-locality", NOTE),
	RAISED("nested-job", WARNING),
	/* site/policy.c */
	RAISED("policy-require-recipe", ERROR),
	RAISED("policy-recipe", ERROR),
	RAISED("policy-user-recipe", ERROR),
	RAISED("policy-set", ERROR),
	RAISED("policy-skip", ERROR),
	RESIZABLE("policy-max-gpus"),
	RAISED("policy-unbounded", ERROR),
	RAISED("policy-deterministic", ERROR),
	RAISED("policy-forced-routing", ERROR),
	/* controller/admission.c */
	RAISED("policy-plan", ERROR),
	RAISED("plan-damaged", ERROR),
	{ 0 },
};

static const struct rule *const tables[] = { grid_rules,  layout_rules,	 pipeline_rules,
					     model_rules, runtime_rules, raised_rules };

#define FOR_EACH_RULE(row) \
	for (size_t table = 0; table < COUNT_OF(tables); table++) \
		for (const struct rule *row = tables[table]; (row)->name; (row)++)

const struct rule *rule_find(const char *name)
{
	FOR_EACH_RULE(rule)
		if (strcmp(rule->name, name) == 0)
			return rule;
	return NULL;
}

struct words rule_names(struct arena *arena)
{
	struct words names = { 0 };

	FOR_EACH_RULE(rule)
		if (!words_contain(&names, rule->name))
			words_add(arena, &names, rule->name);
	return names;
}

const struct rule *rules_first_error(const struct plan *plan)
{
	FOR_EACH_RULE(rule)
		if (rule->broken && rule->severity == SEVERITY_ERROR && rule->broken(plan, NULL) &&
		    !words_contain(&plan->recipe->skips, rule->name))
			return rule;
	return NULL;
}

void rules_apply(const struct plan *plan, struct findings *findings)
{
	FOR_EACH_RULE(rule) {
		struct text why = { .arena = findings->arena };

		if (rule->broken && rule->broken(plan, &why))
			findings_add_rule(findings, rule, text_string(&why));
	}
}
