/*
 * The copy of the site's settings that travels inside a job, beside its plan. It is read only while
 * the site file cannot be used, so that a slip in that file ends no job. Like the plan it is one
 * line of text and never trusted. It holds no policy. docs/architecture.md has the format.
 */
#ifndef SMOE_SITE_COPY_H
#define SMOE_SITE_COPY_H

#include "core/site/site.h"

/* Its name for spank_job_control_setenv(), and in a job's environment. */
#define SITE_COPY_NAME "SMOE_SITE_COPY"
#define SITE_COPY_VARIABLE "SLURM_SPANK_" SITE_COPY_NAME

#define SITE_COPY_MAX_BYTES 32768

struct site_copy {
	struct site site;
	bool partial; /* some settings did not fit */
};

/*
 * NULL for a site without a file. Every partition is copied, since a queued job can be moved, but
 * those of the comma-separated `partitions` come first where not all fit.
 */
const char *site_copy_write(struct arena *arena, const struct site *site, const char *partitions);

/* Opens no file. False if `text` is NULL or damaged. Passes over fields that it does not know. */
bool site_copy_read(struct arena *arena, const char *text, struct site_copy *copy);

#endif
