/* The parts of judge_run(), and what they share. Each raises its findings in the list that it is
 * given. */
#ifndef SMOE_PHASES_H
#define SMOE_PHASES_H

#include "core/rules/judge.h"

/* The list's circumstances, with the run's front end, releases and doubt. */
struct findings findings_for_run(const struct run *run, const struct findings *findings);

/*
 * A fault under a rule, with the doubts about the keys that the rule reads. False if it rests on a
 * key that is unknown, so that there is nothing to say.
 */
bool fault_of_keys(struct arena *arena, const struct run *run, enum rule_id id,
		   struct fault *fault);

void layout_rules_judge(const struct run *run, struct findings *findings);
void env_rules_judge(const struct run *run, struct findings *findings);
void flag_rules_judge(const struct run *run, struct findings *findings);
void plan_flags_judge(const struct run *run, struct findings *findings);
struct peak peak_rules_judge(const struct run *run, struct findings *findings);

#endif
