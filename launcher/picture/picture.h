/* Drawing a job's racks and nodes by pipeline stage and expert group. */
#ifndef SMOE_PICTURE_H
#define SMOE_PICTURE_H

#include <stdio.h>

#include "launcher/picture/ranks.h"

/* Consecutive ranks, from `first` up to but not including `end`. */
struct span {
	long first;
	long end;
};

/* The row that starts at `first`: nodes of one rack, or where racks do not matter, any. */
struct span picture_row(const struct job_map *map, long first);

bool picture_has_racks(const struct job_map *map);

/* "3" or "3-5". */
const char *picture_range(struct arena *arena, long first, long last);

/* The nodes of a span, by name if they have names, which are cut to `width`. */
const char *picture_nodes(struct arena *arena, const struct job_map *map, struct span span,
			  size_t width);

/* The fewest whole cells of `cell` ranks that hold whole expert groups, in ranks. */
long picture_block(const struct job_map *map, long cell);

/* Whether any TP or expert group with a rank in the span is in more than one NVLink domain. */
bool picture_is_split(const struct job_map *map, struct span span);

/* Sentences that say where the racks come from and how many groups are split. */
struct words picture_notes(struct arena *arena, const struct job_map *map);

/* Fits 80 x 24, leaving out the middle of a large job. */
void picture_print(struct arena *arena, const struct job_map *map, FILE *out);

const char *picture_svg(struct arena *arena, const struct job_map *map);

#endif
