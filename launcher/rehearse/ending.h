/* What to say of a rehearsal that reached no trainer, or was cut short. */
#ifndef SMOE_REHEARSE_ENDING_H
#define SMOE_REHEARSE_ENDING_H

#include "launcher/rehearse/take.h"

void ending_judge(const struct script *script, const struct outcome *outcome,
		  struct findings *findings);

#endif
