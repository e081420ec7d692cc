/* What the fuzz targets share. Besides crashes, they look for broken promises. */
#ifndef SMOE_FUZZ_SUPPORT_H
#define SMOE_FUZZ_SUPPORT_H

#include <string.h>

#include "core/job/verdict.h"

/*
 * Each target defines this. `bytes` has a NUL after its `length` bytes, and may have others; the
 * arena is released after each input.
 */
void fuzz(struct arena *arena, const char *bytes, size_t length);

#define promise(condition) ((condition) ? (void)0 : promise_broken(#condition, __FILE__, __LINE__))
_Noreturn void promise_broken(const char *condition, const char *file, int line);

/* A message must be there, and be safe for a terminal. */
void fuzz_message(struct arena *arena, const char *message);
void fuzz_findings(const struct findings *findings);

/* The recipes and models in etc/. */
extern const struct catalog fuzz_catalog;

/* A shipped recipe, or an empty one for NULL, with overrides. NULL if they are refused. */
struct recipe *fuzz_recipe(struct arena *arena, const char *name, const char *set);

/* Takes a job to its verdict and its fixes, each of which must pass. */
void fuzz_job(struct arena *arena, const struct job *job);

/* The same for a recipe without a site, which must also come back whole from a frozen plan. */
void fuzz_verdict(struct arena *arena, struct recipe *recipe, struct request request);

#endif
