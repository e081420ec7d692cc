/*
 * Where a job that is under way gets the site's settings: from the site file, or while that cannot
 * be used, from the job's own copy. The clients, the nodes and the smoe command all decide it here.
 */
#ifndef SMOE_SITE_SOURCE_H
#define SMOE_SITE_SOURCE_H

#include "core/rules/rule.h"
#include "core/site/site_copy.h"

struct site_source {
	struct site site;
	const char *path;
	const char
		*problem; /* why the file cannot be used; NULL if it was read, or may be absent */
};

/* Reads the file alone, and so is safe as root. After a problem, `site` is that of no file. */
struct site_source site_source_open(struct arena *arena, const char *path,
				    const struct trust *trust);

/*
 * If the file has a problem, or has gone since the job's `copy` of it was made, takes the settings
 * from the copy and adds one warning. `copy` may be NULL. With `trust`, leaves out the recipe
 * directories that other users could write to.
 */
void site_source_fall_back(struct site_source *source, const char *copy, const struct trust *trust,
			   struct findings *findings);

#endif
