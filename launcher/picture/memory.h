/* A plan's memory, for people and as JSON. */
#ifndef SMOE_PICTURE_MEMORY_H
#define SMOE_PICTURE_MEMORY_H

#include "core/job/verdict.h"
#include "launcher/json.h"
#include "launcher/terminal.h"

/* The model's size, and the peak or else the floor. */
void memory_add_rows(struct table *table, const struct verdict *verdict);

/* One bar for each pipeline rank, by part and against the GPU's size; nothing without a peak. */
void memory_print_bars(struct arena *arena, const struct peak *peak, FILE *out);

/* NULL if the shape says too little. */
json_object *memory_json(const struct verdict *verdict);

#endif
