/*
 * What Megatron-Bridge makes of a command, once its recipe, its runner and its own defaults have
 * had their say. Only the smoe command has the tables to work that out (launcher/bridge), so the
 * plugin's runs have none of it.
 */
#ifndef SMOE_RESOLVED_H
#define SMOE_RESOLVED_H

#include "core/flags/flag.h"
#include "core/run/fields.h"

struct resolved {
	const char *name;		   /* of its recipe; NULL for a saved configuration */
	struct variables fields;	   /* see fields.h */
	struct words flags;		   /* the same as Megatron-LM's flags */
	const char *spellings[FLAG_COUNT]; /* how a user would write each flag; NULL if no way */
	struct variables variables;	   /* that Bridge sets, unless the job has */
	unsigned release;		   /* of Megatron-LM, under this release of Bridge */
	bool is_release_stated;
	bool needs_other_core; /* than that release, so its rules between flags say nothing */

	/* What it was worked out for, which its command or its recipe's name may have told. */
	const struct gpu *gpu; /* may be NULL */
	long gpus;	       /* may be 0 */
};

/* A fault that was met on the way there. The judge raises it among the others. */
struct objection {
	const struct rule *rule;
	const char *message;
	const char *word; /* the option or the key that it is about, as written; may be NULL */
	bool likely;	  /* as in struct fault */
};

struct objections {
	struct objection *items;
	size_t count;
};

#endif
