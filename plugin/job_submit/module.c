/*
 * The Lua module that job_submit.lua loads into slurmctld. It reads a job or an update from Slurm's
 * tables, has admission.h decide, and reports to the log and the user. Slurm calls it for one job
 * at a time.
 */
#include <errno.h>
#include <lauxlib.h>
#include <unistd.h>

#include "core/base/install.h"
#include "core/base/text.h"
#include "job_submit/association.h"
#include "job_submit/fields.h"
#include "job_submit/probe.h"
#include "job_submit/report.h"
#include "job_submit/slurmctld.h"
#include "job_submit/user_cache.h"

#define EXPORTED __attribute__((visibility("default")))
#define MODULE_TYPE "smoe.module"
#define SLURM_STATE_MASK 0xff
#define SLURM_PENDING 0

EXPORTED int luaopen_smoe(lua_State *lua);

/* A Lua error skips our cleanup, so Lua's garbage collector owns all of this. */
struct module {
	struct site_cache cache;
	struct user_cache users;
	struct arena lasting;
	struct arena scratch;
};

/*
 * The GPUs of a heterogeneous job's components so far. Slurm passes them in order on one thread,
 * while other threads may submit other jobs in between.
 */
static _Thread_local long component_gpus;

/* The state that called us last on this thread. */
static _Thread_local lua_State *caller;

/* Replaces the engine's abort(). The script's on_error decides, as for any other failure. */
void arena_exhausted(void)
{
	luaL_error(caller, "out of memory");
	__builtin_unreachable();
}

static int answer(lua_State *lua, const char *code)
{
	lua_getglobal(lua, "slurm");
	lua_getfield(lua, -1, code);
	return 1;
}

static struct module *enter(lua_State *lua)
{
	caller = lua;
	return luaL_checkudata(lua, 1, MODULE_TYPE);
}

static void refresh(lua_State *lua, struct module *module)
{
	struct site_cache *cache = &module->cache;
	enum site_cache_state state = site_cache_refresh(cache);

	if (state == SITE_BROKEN && cache->site) {
		report_line(lua, "log_error",
			    text_format(&module->scratch, "keeping the last good policy: %s",
					cache->fault.message));
	} else if (state == SITE_LOADED) {
		user_cache_release(&module->users);
		report_line(lua, "log_info",
			    text_format(&module->scratch, "read %s: mode %s, policies: %zu",
					cache->site->path,
					cache->site->warn_only ? "warn" : "enforce",
					cache->site->policy_count));
	}
}

/* Goes by the uid, since Slurm's field user_name would ask the name service on this thread. */
static bool find_owner(const struct call *call, struct module *module, struct identity *identity,
		       struct error *error)
{
	double uid = table_raw_number(call, table_of_job(call), "user_id");

	return user_cache_identify(&module->users, call->arena, module->cache.site,
				   (uid_t)(long long)uid, identity, error);
}

static void tell_doctor(const struct call *call, const char *name, const char *value)
{
	report_line(call->lua, "log_user", text_format(call->arena, "%s=%s", name, value));
}

static int answer_probe(const struct call *call, struct module *module)
{
	const struct site_cache *cache = &module->cache;
	struct identity identity;
	struct error error;

	report_line(call->lua, "log_user", "built_for=" LUA_VERSION);
	report_line(call->lua, "log_user", "version=" PACKAGE_VERSION);
	tell_doctor(call, "site", cache->site_file);
	refresh(call->lua, module);
	if (!file_exists(cache->site_file))
		tell_doctor(call, "site_missing", "yes");
	if (cache->site && !find_owner(call, module, &identity, &error))
		tell_doctor(call, "user_problem", error.message);
	return answer(call->lua, "ESLURM_ACCESS_DENIED");
}

/* The script's on_error then decides. */
static void give_up(lua_State *lua, const struct error *error)
{
	lua_pushstring(lua, error->message);
	lua_error(lua);
}

/* Reads the site, and finds out as whom the job would run. */
static void identify(const struct call *call, struct module *module,
		     struct association *association)
{
	struct error error;

	refresh(call->lua, module);
	if (!module->cache.site)
		give_up(call->lua, &module->cache.fault);
	if (!find_owner(call, module, &association->identity, &error))
		give_up(call->lua, &error);
	association_identify(call, association);
}

static int carry_out(const struct call *call, const struct association *association,
		     const struct decision *decision)
{
	bool refused = findings_refuse(&decision->findings);

	if (!refused)
		fields_amend(call, &decision->amendments);
	report_decision(call, association, decision);
	if (refused)
		return answer(call->lua, "ESLURM_ACCESS_DENIED");
	return answer(call->lua, "SUCCESS");
}

/* module:submit(job_desc, part_list, submit_uid) */
static int submit(lua_State *lua)
{
	struct module *module = enter(lua);
	const struct call call = { lua, &module->scratch, .request = 2, .partitions = 3 };
	struct job_desc job = fields_job_desc(&call, (uid_t)luaL_checknumber(lua, 4));
	bool by_root = table_number(&call, call.request, "user_id") == 0;

	if (text_equal(table_text(&call, call.request, "comment"), PROBE_COMMENT))
		return answer_probe(&call, module);
	if (table_number(&call, call.request, "het_job_offset") <= 0)
		component_gpus = 0;
	if (!admission_concerns(&job) || (by_root && (!job.frozen_plan || job.overlong_field)))
		return answer(lua, "SUCCESS");
	identify(&call, module, &job.association);
	job.sibling_gpus = component_gpus;
	struct decision decision = admission_of_job(call.arena, &module->cache, &job);
	component_gpus += decision.gpus;
	if (by_root)
		decision = (struct decision){ .frozen = decision.frozen,
					      .gpus = decision.gpus,
					      .comment = decision.comment };
	return carry_out(&call, &job.association, &decision);
}

/* module:modify(job_desc, job_rec, part_list, modify_uid) */
static int modify(lua_State *lua)
{
	struct module *module = enter(lua);
	const struct call call = { lua, &module->scratch, .request = 2, .record = 3,
				   .partitions = 4 };
	long state = table_number(&call, call.record, "job_state") & SLURM_STATE_MASK;

	/* Slurm lets a running job only shrink, or change the reservation that it would be requeued
	 * in. */
	if ((state != SLURM_PENDING && !table_text(&call, call.request, "reservation")) ||
	    table_number(&call, call.record, "user_id") == 0 ||
	    slurmctld_is_operator((uid_t)luaL_checknumber(lua, 5)))
		return answer(lua, "SUCCESS");
	struct update update = fields_update(&call);
	if (!admission_concerns_update(call.arena, &update))
		return answer(lua, "SUCCESS");
	identify(&call, module, &update.job.association);
	struct decision decision = admission_of_update(call.arena, module->cache.site, &update);
	return carry_out(&call, &update.job.association, &decision);
}

/* Calls the method that is its upvalue, and frees what that allocated, even after an error. */
static int call_and_release(lua_State *lua)
{
	struct module *module = enter(lua);

	lua_pushvalue(lua, lua_upvalueindex(1));
	lua_insert(lua, 1);
	int failed = lua_pcall(lua, lua_gettop(lua) - 1, 1, 0);
	arena_release(&module->scratch);
	/* Slurm 22.05 fails a change of partition with whatever errno it finds. */
	errno = 0;
	if (failed)
		return lua_error(lua);
	return 1;
}

static int close_module(lua_State *lua)
{
	struct module *module = enter(lua);

	site_cache_release(&module->cache);
	user_cache_release(&module->users);
	arena_release(&module->lasting);
	return 0;
}

static void add_method(lua_State *lua, const char *name, lua_CFunction function)
{
	lua_pushcfunction(lua, function);
	lua_pushcclosure(lua, call_and_release, 1);
	lua_setfield(lua, -2, name);
}

/* Takes the site file's path, or nil for the installation's, and returns a struct module. */
int luaopen_smoe(lua_State *lua)
{
#if LUA_VERSION_NUM >= 502
	luaL_checkversion(lua);
#endif
	const char *named = luaL_optstring(lua, 1, NULL);
	struct module *module = lua_newuserdata(lua, sizeof(*module));

	caller = lua;
	*module = (struct module){ 0 };
	luaL_newmetatable(lua, MODULE_TYPE);
	add_method(lua, "submit", submit);
	add_method(lua, "modify", modify);
	add_method(lua, "__gc", close_module);
	lua_pushvalue(lua, -1);
	lua_setfield(lua, -2, "__index");
	lua_setmetatable(lua, -2);

	struct install install = install_locate(&module->lasting, INSTALL_MODULE);
	module->cache = (struct site_cache){
		.site_file = named ? arena_strdup(&module->lasting, named) : install.site_file,
		.data_dir = install.data_dir,
		.trust = { geteuid() },
	};
	return 1;
}
