/* The figures in PyTorch's message about a full GPU. */
#ifndef SMOE_WHY_OUT_OF_MEMORY_H
#define SMOE_WHY_OUT_OF_MEMORY_H

#include <stdbool.h>

/* In bytes; 0 for those that it does not give. */
struct out_of_memory {
	double asked;
	double allocated;
	double unused; /* reserved by PyTorch, but in pieces too small */
	double in_use; /* by this process, with CUDA's and NCCL's own */
	double free;
	double capacity;
};

struct out_of_memory out_of_memory_read(const char *message);

/* What other processes hold on the GPU, if that is a large part of it; else 0. */
double out_of_memory_of_others(const struct out_of_memory *figures);

#endif
