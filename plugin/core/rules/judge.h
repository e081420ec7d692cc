/* The one judge: every rule about a run, whichever way the run came in. */
#ifndef SMOE_JUDGE_H
#define SMOE_JUDGE_H

#include "core/memory/peak.h"
#include "core/rules/rule.h"
#include "core/run/run.h"

enum phase {
	PHASE_LAYOUT = 1 << 0, /* the rules about keys; for a job, its segment too */
	PHASE_ENV = 1 << 1,
	PHASE_POLICY = 1 << 2, /* for a job only */
	PHASE_FLAGS = 1 << 3,
	PHASE_MEMORY = 1 << 4 /* the estimate of the peak; the floor is a rule about keys */
};

#define ALL_PHASES (PHASE_LAYOUT | PHASE_ENV | PHASE_FLAGS | PHASE_MEMORY | PHASE_POLICY)

/* Adds what those phases find, under the rules that have not said as much. Returns the peak. */
struct peak judge_run(const struct run *run, unsigned phases, struct findings *findings);

/* PHASE_LAYOUT alone, for the controller, which links nothing of the others. */
void judge_layout(const struct run *run, struct findings *findings);

/* The first rule about keys that refuses the plan, or NULL. Quick, since it writes no message. */
const struct rule *rules_first_error(const struct plan *plan);

#endif
