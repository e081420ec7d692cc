/* What a flag of Megatron-LM's is about. */
#ifndef SMOE_TOPIC_H
#define SMOE_TOPIC_H

#include "core/flags/flag.h"

enum topic {
	TOPIC_RUN,   /* how the model is split, stored and computed */
	TOPIC_MODEL, /* its architecture, which goes when another model takes its place */
	TOPIC_JOB /* data, the schedule, checkpoints and logs: no effect on the layout or memory */
};

/* For a flag that has no key. FLAG_COUNT is of TOPIC_RUN. */
enum topic flag_topic(enum flag_id id);

#endif
