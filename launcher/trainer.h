/* The trainers whose flags smoe can write. */
#ifndef SMOE_TRAINER_H
#define SMOE_TRAINER_H

#include "core/flags/front_end.h"
#include "core/plan/plan.h"

struct trainer {
	const char *name;
	enum front_end front_end;
	struct words (*flags)(struct arena *arena, const struct plan *plan);
};

/* NULL, with a suggestion in the error, for any other name. */
const struct trainer *trainer_find(struct arena *arena, const char *name, struct error *error);

#endif
