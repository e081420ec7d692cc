/* The programs that take a trainer's arguments. Each has defaults and a spelling of its own. */
#ifndef SMOE_FRONT_END_H
#define SMOE_FRONT_END_H

#include <stdbool.h>

enum front_end {
	FRONT_END_MEGATRON,
	FRONT_END_MODELZOO, /* a file of Megatron-MoE-ModelZoo, whose runner calls Megatron-LM */
	FRONT_END_BRIDGE,
	FRONT_END_NEMO,
	FRONT_END_SWIFT,
	FRONT_END_COUNT
};

/* A set of them is an unsigned of bits. */
#define FRONT_END_BIT(front_end) (1U << (front_end))
#define ALL_FRONT_ENDS (FRONT_END_BIT(FRONT_END_COUNT) - 1)

/* Those whose command Megatron-LM's own parser and argument check see. */
#define MEGATRON_LM (FRONT_END_BIT(FRONT_END_MEGATRON) | FRONT_END_BIT(FRONT_END_MODELZOO))
#define MEGATRON_BRIDGE FRONT_END_BIT(FRONT_END_BRIDGE)
#define OTHER_FRONT_ENDS (ALL_FRONT_ENDS & ~MEGATRON_LM)

static inline bool front_end_is_megatron(enum front_end front_end)
{
	return FRONT_END_BIT(front_end) & MEGATRON_LM;
}

#endif
