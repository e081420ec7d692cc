/* From the tables that Slurm gives a job_submit script to the engine's values. */
#ifndef SMOE_FIELDS_H
#define SMOE_FIELDS_H

#include <lua.h>

#include "core/controller/admission.h"

/* One call from Slurm. The numbers are places on Lua's stack. Any read may raise a Lua error. */
struct call {
	lua_State *lua;
	struct arena *arena;
	int request;	/* job_desc */
	int record;	/* job_rec; 0 for a new job */
	int partitions; /* part_list */
};

/* NULL if it is not text. */
const char *fields_text(const struct call *call, int table, const char *name);

/* -1 where Slurm has no value. */
long fields_number(const struct call *call, int table, const char *name);

/* These two leave out the identities, which cost look-ups that most jobs do not need. */
struct submission fields_submission(const struct call *call);
struct update fields_update(const struct call *call);

void fields_identify(const struct call *call, struct seat *seat);

#endif
