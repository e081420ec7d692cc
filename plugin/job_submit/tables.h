/* Reading and writing the Lua tables that Slurm gives a job_submit script. */
#ifndef SMOE_TABLES_H
#define SMOE_TABLES_H

#include <lua.h>

#include "core/base/words.h"

/* Slurm's value for a number that is not set, the same in every release. */
#define SLURM_UNSET 4294967294.0

/* Slurm refuses a longer list of names, features or GRES, but only after it has called us. */
#define MAX_FIELD_BYTES 1024

/* One call from Slurm. The numbers are places on Lua's stack. Any read may raise a Lua error. */
struct call {
	lua_State *lua;
	struct arena *arena;
	int request;	/* job_desc */
	int record;	/* job_rec; 0 for a new job */
	int partitions; /* part_list */
};

/* The table that describes the job: its record in an update, and else the request. */
int table_of_job(const struct call *call);

/* NULL if it is not text. A longer text is cut to `max` + 1 bytes, so that the caller can tell. */
const char *table_long_text(const struct call *call, int table, const char *name, size_t max);

/* The same up to MAX_FIELD_BYTES. */
const char *table_text(const struct call *call, int table, const char *name);

/* NULL for an empty text too, which Slurm takes to mean the default. */
const char *table_name(const struct call *call, int table, const char *field);

/* -1 if it is not a number. */
double table_raw_number(const struct call *call, int table, const char *name);

/* -1 where Slurm has no value. */
long table_number(const struct call *call, int table, const char *name);

/* 0 where Slurm has no value, and at most LIMIT_GPUS. */
long table_count(const struct call *call, int table, const char *name);

/* The same for a field of 16 bits. */
long table_short_count(const struct call *call, int table, const char *name);

/* slurm.NAME; 0 if this release has none. */
long table_constant(const struct call *call, const char *name);

/* Pushes table[name], and is true if that is a table. */
bool table_push(const struct call *call, int table, const char *name);

/* These set a field of the request. */
void table_set_text(const struct call *call, const char *field, const char *text);
void table_set_number(const struct call *call, const char *field, long number);

#endif
