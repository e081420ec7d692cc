/* Who wrote a line, going by what srun, torchrun, PyTorch and NCCL put before it. */
#ifndef SMOE_WHY_SPEAKER_H
#define SMOE_WHY_SPEAKER_H

#include "launcher/why/pattern.h"

/* Each number may be UNKNOWN, and the node empty. */
struct speaker {
	long task; /* from srun --label: the rank too, unless the task is a launcher */
	long rank;
	long gpu;
	char node[NODE_BYTES];
	bool under_torchrun;
	const char *body; /* the line without those prefixes */
};

void speaker_read(const char *line, struct speaker *speaker);

#endif
