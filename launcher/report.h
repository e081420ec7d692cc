/* Verdicts, findings and fixes, for people. */
#ifndef SMOE_REPORT_H
#define SMOE_REPORT_H

#include <stdio.h>

#include "core/job/advice.h"

/* One printable line after its severity. On standard error it starts with "smoe: ". */
void report_line(struct arena *arena, enum severity severity, const char *line, FILE *out);

/* Gravest first. */
void report_findings(const struct findings *findings, enum severity min, FILE *out);

/* As options to add to the same command. */
void report_fixes(struct arena *arena, const struct job *job, const struct verdict *verdict,
		  const struct fixes *fixes, FILE *out);

/* "256 gb200 GPUs on 64 nodes of 4, segment 16". */
const char *report_size(struct arena *arena, const struct plan *plan);

/* The published TFLOP/s per GPU, or NULL if the figure is not for this very plan. */
const char *report_published(struct arena *arena, const struct plan *plan);

/* The same with its unit and its caveat. */
const char *report_throughput(struct arena *arena, const struct plan *plan);

/* The routing that a recipe's figure is for. NULL without a figure, or if nothing says. */
const char *report_published_routing(const struct recipe *recipe);

/*
 * For commands whose standard output is their product: reaches the verdict and puts warnings,
 * errors and fixes on standard error. True if the job passes.
 */
bool report_gate(struct arena *arena, const struct job *job, struct verdict *verdict);

#endif
