/* What an audit could not know, so that nobody takes its silence for a clean result. */
#ifndef SMOE_AUDIT_GAPS_H
#define SMOE_AUDIT_GAPS_H

#include "launcher/audit/replay.h"
#include "launcher/cluster/cluster.h"

struct gap {
	const char *name; /* public: it appears in the output and the JSON */
	const char *message;
};

struct gaps {
	struct gap *items;
	size_t count;
};

struct gaps gaps_find(const struct cluster *cluster, const struct replay *replay);

#endif
