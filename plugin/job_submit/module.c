/* The Lua module that job_submit.lua loads into slurmctld. Slurm calls it one job at a time. */
#include <lauxlib.h>
#include <unistd.h>

#include "core/base/install.h"
#include "core/base/text.h"
#include "job_submit/fields.h"

#define EXPORTED __attribute__((visibility("default")))
#define GATE_TYPE "smoe.gate"
#define SLURM_STATE_MASK 0xff
#define SLURM_PENDING 0
#define MOST_LINES 8

/* For `smoe doctor`, which reads it from the file. */
EXPORTED const uint32_t smoe_lua_version = LUA_VERSION_NUM;

EXPORTED int luaopen_smoe(lua_State *lua);

/* A Lua error skips our cleanup, so Lua's garbage collector owns all of this. */
struct gate {
	struct shelf shelf;
	struct arena lasting;
	struct arena scratch;
};

/* Slurm passes the components of one job in order on one thread, with others' jobs in between. */
static _Thread_local long component_gpus;

/* Calls slurm.FUNCTION("smoe: %s", line): users' text is never the format. */
static void say(lua_State *lua, const char *function, const char *line)
{
	lua_getglobal(lua, "slurm");
	lua_getfield(lua, -1, function);
	lua_pushstring(lua, "smoe: %s");
	lua_pushstring(lua, line);
	lua_call(lua, 2, 0);
	lua_pop(lua, 1);
}

static int answer(lua_State *lua, const char *code)
{
	lua_getglobal(lua, "slurm");
	lua_getfield(lua, -1, code);
	return 1;
}

static struct gate *enter(lua_State *lua)
{
	struct gate *gate = luaL_checkudata(lua, 1, GATE_TYPE);

	arena_release(&gate->scratch);
	return gate;
}

/* Raises a Lua error while there is no good site file, for the script's on_error to settle. */
static void refresh(lua_State *lua, struct gate *gate)
{
	struct shelf *shelf = &gate->shelf;
	enum shelf_news news = shelf_refresh(shelf);

	if (!shelf->site) {
		lua_pushstring(lua, shelf->fault.message);
		lua_error(lua);
	} else if (news == SHELF_BROKEN) {
		say(lua, "log_error",
		    text_format(&gate->scratch, "keeping the last good policy: %s",
				shelf->fault.message));
	} else if (news == SHELF_LOADED && shelf->site->path) {
		say(lua, "log_info",
		    text_format(&gate->scratch, "read %s: mode %s, policies: %zu",
				shelf->site->path, shelf->site->warn_only ? "warn" : "enforce",
				shelf->site->policy_count));
	}
}

static void add_detail(struct text *line, const char *name, const char *value)
{
	if (value)
		text_add(line, " %s=%s", name,
			 text_encode(line->arena, text_excerpt(line->arena, value)));
}

static void log_decision(const struct call *call, const char *outcome, const struct seat *seat,
			 const struct decision *decision)
{
	const struct findings *findings = &decision->findings;
	struct text line = { .arena = call->arena };

	text_add(&line, "%s", outcome);
	if (call->record)
		text_add(&line, " update of job=%ld", fields_number(call, call->record, "job_id"));
	add_detail(&line, "user", seat->identity.user);
	add_detail(&line, "account", seat->identity.account);
	add_detail(&line, "qos", seat->identity.qos);
	for (size_t i = 0; i < seat->count && i < MOST_LINES; i++)
		add_detail(&line, "partition", seat->placements[i].partition);
	text_add(&line, " gpus=%ld", decision->gpus);
	if (decision->frozen) {
		add_detail(&line, "recipe", decision->frozen->recipe->name);
		add_detail(&line, "digest", decision->frozen->digest);
	}
	for (size_t i = 0; i < findings->count && i < MOST_LINES; i++)
		text_add(&line, ": %s", finding_line(call->arena, &findings->items[i]));
	say(call->lua, "log_info", line.data);
}

static int announce(const struct call *call, const struct seat *seat,
		    const struct decision *decision)
{
	const struct findings *findings = &decision->findings;
	bool refused = findings_refuse(findings);

	log_decision(call,
		     refused	       ? "refused"
		     : findings->count ? "warned"
				       : "admitted",
		     seat, decision);
	for (size_t i = 0; i < findings->count && i < MOST_LINES; i++)
		say(call->lua, "log_user", finding_line(call->arena, &findings->items[i]));
	return answer(call->lua, refused ? "ESLURM_ACCESS_DENIED" : "SUCCESS");
}

static void add_to_comment(const struct call *call, const char *stamp)
{
	const char *old = fields_text(call, call->request, "admin_comment");

	lua_pushstring(call->lua,
		       old && *old ? text_format(call->arena, "%s %s", old, stamp) : stamp);
	lua_setfield(call->lua, call->request, "admin_comment");
}

/* gate:submit(job_desc, part_list) */
static int submit(lua_State *lua)
{
	struct gate *gate = enter(lua);
	const struct call call = { lua, &gate->scratch, .request = 2, .partitions = 3 };
	struct submission job = fields_submission(&call);
	bool by_root = fields_number(&call, call.request, "user_id") == 0;

	if (fields_number(&call, call.request, "het_job_offset") <= 0)
		component_gpus = 0;
	if (!admission_concerns(call.arena, &job) || (by_root && !job.plan))
		return answer(lua, "SUCCESS");
	refresh(lua, gate);
	fields_identify(&call, &job.seat);
	job.sibling_gpus = component_gpus;
	struct decision decision = admission_of_job(call.arena, &gate->shelf, &job);
	component_gpus += decision.gpus;
	if (by_root)
		decision.findings.count = 0;
	if (decision.stamp && !findings_refuse(&decision.findings))
		add_to_comment(&call, decision.stamp);
	return announce(&call, &job.seat, &decision);
}

/* gate:modify(job_desc, job_rec, part_list, modify_uid) */
static int modify(lua_State *lua)
{
	struct gate *gate = enter(lua);
	const struct call call = { lua, &gate->scratch, .request = 2, .record = 3,
				   .partitions = 4 };
	long state = fields_number(&call, call.record, "job_state") & SLURM_STATE_MASK;

	/* Slurm lets a running job only shrink. */
	if (state != SLURM_PENDING || luaL_checknumber(lua, 5) == 0 ||
	    fields_number(&call, call.record, "user_id") == 0)
		return answer(lua, "SUCCESS");
	struct update update = fields_update(&call);
	if (!admission_concerns_update(call.arena, &update))
		return answer(lua, "SUCCESS");
	refresh(lua, gate);
	fields_identify(&call, &update.new_seat);
	struct decision decision = admission_of_update(call.arena, gate->shelf.site, &update);
	return announce(&call, &update.new_seat, &decision);
}

static int close_gate(lua_State *lua)
{
	struct gate *gate = enter(lua);

	shelf_release(&gate->shelf);
	arena_release(&gate->lasting);
	return 0;
}

static void add_method(lua_State *lua, const char *name, lua_CFunction function)
{
	lua_pushcfunction(lua, function);
	lua_setfield(lua, -2, name);
}

/* Takes the site file's path, or nil for the installation's, and returns a gate. */
int luaopen_smoe(lua_State *lua)
{
#if LUA_VERSION_NUM >= 502
	luaL_checkversion(lua);
#endif
	const char *named = luaL_optstring(lua, 1, NULL);
	struct gate *gate = lua_newuserdata(lua, sizeof(*gate));

	*gate = (struct gate){ 0 };
	luaL_newmetatable(lua, GATE_TYPE);
	add_method(lua, "submit", submit);
	add_method(lua, "modify", modify);
	add_method(lua, "__gc", close_gate);
	lua_pushvalue(lua, -1);
	lua_setfield(lua, -2, "__index");
	lua_setmetatable(lua, -2);

	struct install install = install_locate(&gate->lasting, INSTALL_MODULE);
	gate->shelf = (struct shelf){
		.site_file = named ? arena_strdup(&gate->lasting, named) : install.site_file,
		.site_optional = !named,
		.data_dir = install.data_dir,
		.trust = { geteuid() },
	};
	return 1;
}
