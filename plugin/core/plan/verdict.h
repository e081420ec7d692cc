/* The whole check of a job: the one entry that the plugin, the controller and the launcher share.
 */
#ifndef SMOE_VERDICT_H
#define SMOE_VERDICT_H

#include "core/env/env.h"
#include "core/plan/request.h"
#include "core/site/policy.h"

struct job {
	const struct recipe *recipe;
	const struct site *site; /* never NULL; zeroed without a site file */
	const char *partitions;	 /* as given to -p; NULL for the default */
	struct identity identity;
	struct request request;
	const char *const *environment; /* the user's NAME=VALUE, NULL-terminated; may be NULL */
};

/* All but the findings describe the job on its first partition. */
struct verdict {
	const struct partition *partition;
	struct size size;
	struct plan plan;
	struct env env;
	struct findings findings;
};

/* True if nothing refuses the job, on any of its partitions. */
bool verdict_reach(struct arena *arena, const struct job *job, struct verdict *verdict);

#endif
