/* What the files behind run.h share. */
#ifndef SMOE_SETTLE_H
#define SMOE_SETTLE_H

#include "core/run/run.h"

/* A command's run, with `plan` for its keys and the context's variables and doubts. */
struct run run_settle(struct arena *arena, struct run run, const struct plan *plan,
		      const struct run_context *context);

/* Fills in the model that its command names, if there is one. The defaults come first. */
void run_take_named_model(struct arena *arena, struct run *run);

#endif
