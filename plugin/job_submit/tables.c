#include "job_submit/tables.h"

#include "core/base/limits.h"
#include "core/base/number.h"

#define SLURM_UNSET_SHORT 65534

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

	return name && *name ? name : NULL;
}

double table_raw_number(const struct call *call, int table, const char *name)
{
	lua_getfield(call->lua, table, name);
	double number = lua_isnumber(call->lua, -1) ? lua_tonumber(call->lua, -1) : -1;
	lua_pop(call->lua, 1);
	return number;
}

long table_number(const struct call *call, int table, const char *name)
{
	double number = table_raw_number(call, table, name);

	return number >= 0 && number < SLURM_UNSET ? (long)number : -1;
}

long table_count(const struct call *call, int table, const char *name)
{
	return number_min(number_max(table_number(call, table, name), 0), LIMIT_GPUS);
}

long table_short_count(const struct call *call, int table, const char *name)
{
	long count = table_count(call, table, name);

	return count < SLURM_UNSET_SHORT ? count : 0;
}

long table_constant(const struct call *call, const char *name)
{
	lua_getglobal(call->lua, "slurm");
	double number = table_raw_number(call, -1, name);
	lua_pop(call->lua, 1);
	return number > 0 && number < 0x1p63 ? (long)number : 0;
}

bool table_push(const struct call *call, int table, const char *name)
{
	lua_getfield(call->lua, table, name);
	return lua_istable(call->lua, -1);
}

void table_set_text(const struct call *call, const char *field, const char *text)
{
	lua_pushstring(call->lua, text ? text : "");
	lua_setfield(call->lua, call->request, field);
}

void table_set_number(const struct call *call, const char *field, long number)
{
	lua_pushnumber(call->lua, (lua_Number)number);
	lua_setfield(call->lua, call->request, field);
}
