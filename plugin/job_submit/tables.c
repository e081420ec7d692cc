#include "job_submit/tables.h"

#include "core/base/limits.h"
#include "core/base/number.h"
#include "core/base/text.h"

#define SLURM_UNSET_SHORT 65534

int table_of_job(const struct call *call)
{
	if (call->record)
		return call->record;
	return call->request;
}

const char *table_long_text(const struct call *call, int table, const char *name, size_t max)
{
	const char *text = NULL;

	lua_getfield(call->lua, table, name);
	if (lua_type(call->lua, -1) == LUA_TSTRING)
		text = arena_strndup(call->arena, lua_tostring(call->lua, -1), max + 1);
	lua_pop(call->lua, 1);
	return text;
}

const char *table_text(const struct call *call, int table, const char *name)
{
	return table_long_text(call, table, name, MAX_FIELD_BYTES);
}

const char *table_name(const struct call *call, int table, const char *field)
{
	const char *name = table_text(call, table, field);

	if (name && *name)
		return name;
	return NULL;
}

double table_raw_number(const struct call *call, int table, const char *name)
{
	lua_getfield(call->lua, table, name);
	double number = -1;

	if (lua_isnumber(call->lua, -1))
		number = lua_tonumber(call->lua, -1);
	lua_pop(call->lua, 1);
	return number;
}

long table_number(const struct call *call, int table, const char *name)
{
	double number = table_raw_number(call, table, name);

	if (number >= 0 && number < SLURM_UNSET)
		return (long)number;
	return -1;
}

long table_count(const struct call *call, int table, const char *name)
{
	return number_min(number_max(table_number(call, table, name), 0), LIMIT_GPUS);
}

long table_short_count(const struct call *call, int table, const char *name)
{
	long count = table_count(call, table, name);

	if (count >= SLURM_UNSET_SHORT)
		return 0;
	return count;
}

long table_constant(const struct call *call, const char *name)
{
	lua_getglobal(call->lua, "slurm");
	double number = table_raw_number(call, -1, name);
	lua_pop(call->lua, 1);
	if (number > 0 && number < 0x1p63)
		return (long)number;
	return 0;
}

bool table_push(const struct call *call, int table, const char *name)
{
	lua_getfield(call->lua, table, name);
	return lua_istable(call->lua, -1);
}

void table_set_text(const struct call *call, const char *field, const char *text)
{
	lua_pushstring(call->lua, text_or_else(text, ""));
	lua_setfield(call->lua, call->request, field);
}

void table_set_number(const struct call *call, const char *field, long number)
{
	lua_pushnumber(call->lua, (lua_Number)number);
	lua_setfield(call->lua, call->request, field);
}
