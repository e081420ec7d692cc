/* Amounts of memory, which are doubles so that no shape can overflow them. */
#ifndef SMOE_MEMORY_BYTES_H
#define SMOE_MEMORY_BYTES_H

#define MIB 1048576.0
#define GIB 1073741824.0

#define FP32_BYTES 4.0
#define BF16_BYTES 2.0

static inline double larger(double a, double b)
{
	return a > b ? a : b;
}

static inline double smaller(double a, double b)
{
	return a < b ? a : b;
}

/* Small enough that several can be added and then counted in integers. */
static inline double capped(double figure)
{
	return smaller(figure, 1e18);
}

#endif
