#include "job_submit/fields.h"

#include <pwd.h>
#include <string.h>

#include "core/base/limits.h"
#include "core/base/number.h"
#include "core/base/text.h"

/* Slurm's values, the same in every release, so that one build serves them all. */
#define SLURM_UNSET 4294967294.0
#define SLURM_UNSET_SHORT 65534
#define SLURM_NOT_SHARED 0
#define SLURM_TAKES_JOBS 1

#define MOST_ALTERNATES 16
#define MOST_UNKNOWN_NAMES 64
#define PASSWD_BYTES 65536

static const char *pop_text(const struct call *call)
{
	const char *text = lua_type(call->lua, -1) == LUA_TSTRING
				   ? arena_strdup(call->arena, lua_tostring(call->lua, -1))
				   : NULL;

	lua_pop(call->lua, 1);
	return text;
}

const char *fields_text(const struct call *call, int table, const char *name)
{
	lua_getfield(call->lua, table, name);
	return pop_text(call);
}

/* Slurm takes an empty name to mean the default. */
static const char *name_in(const struct call *call, int table, const char *field)
{
	const char *name = fields_text(call, table, field);

	return name && *name ? name : NULL;
}

static double raw_number(const struct call *call, int table, const char *name)
{
	lua_getfield(call->lua, table, name);
	double number = lua_isnumber(call->lua, -1) ? lua_tonumber(call->lua, -1) : -1;
	lua_pop(call->lua, 1);
	return number;
}

long fields_number(const struct call *call, int table, const char *name)
{
	double number = raw_number(call, table, name);

	return number >= 0 && number < SLURM_UNSET ? (long)number : -1;
}

static long count_in(const struct call *call, int table, const char *name)
{
	return number_min(number_max(fields_number(call, table, name), 0), LIMIT_GPUS);
}

static long short_count_in(const struct call *call, int table, const char *name)
{
	long count = count_in(call, table, name);

	return count < SLURM_UNSET_SHORT ? count : 0;
}

/* Pushes table[name], and is true if that is a table. */
static bool push_table(const struct call *call, int table, const char *name)
{
	lua_getfield(call->lua, table, name);
	return lua_istable(call->lua, -1);
}

/* The last, as in the job's environment. The list is numbered from 0. */
static const char *plan_in(const struct call *call, int table)
{
	long count = count_in(call, table, "spank_job_env_size");
	const char *plan = NULL;

	if (!count)
		return NULL;
	for (bool listed = push_table(call, table, "spank_job_env"); listed && !plan && count--;) {
		lua_rawgeti(call->lua, -1, (int)count);
		const char *variable = pop_text(call);
		plan = variable ? text_after(variable, FROZEN_NAME "=") : NULL;
	}
	lua_pop(call->lua, 1);
	return plan;
}

/* What a request and a job's record both have. */
static struct demand shared_demand(const struct call *call, int table)
{
	return (struct demand){
		.min_nodes = count_in(call, table, "min_nodes"),
		.max_nodes = count_in(call, table, "max_nodes"),
		.features = fields_text(call, table, "features"),
		.cpus = count_in(call, table, "min_cpus"),
		.cpus_per_node = short_count_in(call, table, "pn_min_cpus"),
		.segment = short_count_in(call, table, "segment_size"),
		.resources = { [GPUS_PER_JOB] = fields_text(call, table, "tres_per_job"),
			       [GPUS_PER_NODE] = fields_text(call, table, "tres_per_node"),
			       [GPUS_PER_SOCKET] = fields_text(call, table, "tres_per_socket"),
			       [GPUS_PER_TASK] = fields_text(call, table, "tres_per_task") },
	};
}

static bool is_spread(const struct call *call)
{
	double flags = raw_number(call, call->request, "bitflags");

	lua_getglobal(call->lua, "slurm");
	long spread = fields_number(call, -1, "SPREAD_JOB");
	lua_pop(call->lua, 1);
	return flags > 0 && flags < 0x1p63 && ((long)flags & spread);
}

static struct demand requested_demand(const struct call *call)
{
	int table = call->request;
	struct demand demand = shared_demand(call, table);

	demand.node_list = fields_text(call, table, "req_nodes");
	demand.contiguous = short_count_in(call, table, "contiguous");
	demand.spread = is_spread(call);
	demand.cpus_per_task = short_count_in(call, table, "cpus_per_task");
	demand.tasks = count_in(call, table, "num_tasks");
	demand.tasks_per_node = short_count_in(call, table, "ntasks_per_node");
	demand.tasks_per_gpu = short_count_in(call, table, "ntasks_per_tres");
	demand.sockets_per_node = short_count_in(call, table, "sockets_per_node");
	demand.exclusive = fields_number(call, table, "shared") == SLURM_NOT_SHARED ||
			   short_count_in(call, table, "core_spec");
	return demand;
}

static const char *default_partition(const struct call *call)
{
	lua_State *lua = call->lua;

	for (lua_pushnil(lua); lua_next(lua, call->partitions); lua_pop(lua, 1)) {
		if (fields_number(call, -1, "flag_default") == 1) {
			lua_pop(lua, 1);
			return pop_text(call);
		}
	}
	return NULL;
}

static const char *reserved_partition(const struct call *call, const char *reservation)
{
	int top = lua_gettop(call->lua);
	const char *partition = NULL;

	lua_getglobal(call->lua, "slurm");
	if (push_table(call, -1, "reservations") && push_table(call, -1, reservation))
		partition = name_in(call, -1, "partition");
	lua_settop(call->lua, top);
	return partition;
}

/* A partition that takes no jobs hands them to its alternate. */
static struct placement placement_in(const struct call *call, const char *name)
{
	struct placement placement = { .partition = name };
	int top = lua_gettop(call->lua);

	for (int i = 0; name && i < MOST_ALTERNATES && push_table(call, call->partitions, name);
	     i++) {
		placement.exclusive = fields_number(call, -1, "max_share") == 0;
		placement.min_nodes = count_in(call, -1, "min_nodes");
		name = count_in(call, -1, "state_up") & SLURM_TAKES_JOBS
			       ? NULL
			       : name_in(call, -1, "alternate");
		placement.partition = name ? name : placement.partition;
		lua_settop(call->lua, top);
	}
	lua_settop(call->lua, top);
	return placement;
}

/* Slurm has not yet limited the list's length, nor refused the names that it does not know. */
static struct words partitions_in(const struct call *call, const char *list)
{
	struct words given = words_split(call->arena, list, ",");
	struct words names = { 0 };

	words_sort_unique(&given);
	for (size_t i = 0; i < given.count; i++) {
		if (push_table(call, call->partitions, given.items[i]) || i < MOST_UNKNOWN_NAMES)
			words_add(call->arena, &names, given.items[i]);
		lua_pop(call->lua, 1);
	}
	return names;
}

static struct seat seat_in(const struct call *call, const char *partitions)
{
	struct words names = partitions_in(call, partitions);
	const char *reservation = names.count ? NULL : name_in(call, call->request, "reservation");
	const char *reserved = reservation ? reserved_partition(call, reservation) : NULL;

	if (!names.count)
		words_add(call->arena, &names, reserved ? reserved : default_partition(call));
	struct seat seat = { .placements = arena_alloc(call->arena, names.count,
						       sizeof(*seat.placements)),
			     .count = names.count };
	for (size_t i = 0; i < names.count; i++)
		seat.placements[i] = placement_in(call, names.items[i]);
	return seat;
}

struct submission fields_submission(const struct call *call)
{
	return (struct submission){
		.demand = requested_demand(call),
		.seat = seat_in(call, fields_text(call, call->request, "partition")),
		.plan = plan_in(call, call->request),
		.heterogeneous = fields_number(call, call->request, "het_job_offset") >= 0,
	};
}

static bool is_changed(const struct call *call, const char *field)
{
	const char *value = fields_text(call, call->request, field);

	return value && !text_equal(value, fields_text(call, call->record, field));
}

struct update fields_update(const struct call *call)
{
	struct update update = {
		.job = { .demand = shared_demand(call, call->record),
			 .seat = seat_in(call, fields_text(call, call->record, "partition")),
			 .plan = plan_in(call, call->record),
			 .heterogeneous = fields_number(call, call->record, "het_job_id") > 0 },
		.comment = fields_text(call, call->record, "admin_comment"),
		.change = requested_demand(call),
		/* 26.05 does and 24.11 does not; only the former has this field. */
		.limit_follows_tasks = fields_number(call, call->request, "segment_size") >= 0,
		.moves = is_changed(call, "partition") || is_changed(call, "account") ||
			 is_changed(call, "qos"),
	};
	double most_nodes = raw_number(call, call->request, "max_nodes");

	/* Either of these lifts the job's limit. */
	if (most_nodes == 0 || most_nodes > SLURM_UNSET)
		update.change.max_nodes = LIMIT_GPUS;
	update.new_seat = is_changed(call, "partition")
				  ? seat_in(call, fields_text(call, call->request, "partition"))
				  : update.job.seat;
	return update;
}

static void put_text(const struct call *call, const char *field, const char *text)
{
	lua_pushstring(call->lua, text ? text : "");
	lua_setfield(call->lua, call->request, field);
}

/* Slurm answers for the request's own account and partition, so it is lent the real ones. */
static const char *default_levels(const struct call *call, const struct seat *seat)
{
	const char *account = fields_text(call, call->request, "account");
	const char *partition = fields_text(call, call->request, "partition");
	struct words levels = { 0 };

	put_text(call, "account", seat->identity.account);
	for (size_t i = 0; i < seat->count; i++) {
		put_text(call, "partition", seat->placements[i].partition);
		const char *qos = name_in(call, call->request, "default_qos");

		/* Never read assoc_qos: without an association, that crashes slurmctld 24.11. */
		if (!qos)
			qos = "normal";
		if (!words_contain(&levels, qos))
			words_add(call->arena, &levels, qos);
	}
	put_text(call, "account", account);
	put_text(call, "partition", partition);
	return words_join(call->arena, &levels, ",");
}

static bool is_empty(const struct call *call, const char *field)
{
	return text_equal(fields_text(call, call->request, field), "");
}

/* As the request says, else as the job has it. NULL for the default. */
static const char *chosen(const struct call *call, const char *field)
{
	bool kept = call->record && !fields_text(call, call->request, field);

	return name_in(call, kept ? call->record : call->request, field);
}

/* A queued job's record has no user name on 22.05, and an update may name any user. */
static const char *owner_name(const struct call *call, bool request_is_owners)
{
	struct passwd entry;
	struct passwd *found = NULL;

	if (request_is_owners)
		return fields_text(call, call->request, "user_name");
	getpwuid_r((uid_t)fields_number(call, call->record, "user_id"), &entry,
		   arena_alloc(call->arena, PASSWD_BYTES, 1), PASSWD_BYTES, &found);
	return found ? found->pw_name : NULL;
}

void fields_identify(const struct call *call, struct seat *seat)
{
	struct identity *identity = &seat->identity;
	bool owners = !call->record || fields_number(call, call->record, "user_id") ==
					       fields_number(call, call->request, "user_id");

	identity->user = owner_name(call, owners);
	identity->account = chosen(call, "account");
	if (!identity->account) {
		identity->account = name_in(call, call->request, "default_account");
		seat->unsure = !owners && is_empty(call, "account");
	}
	identity->qos = chosen(call, "qos");
	size_t levels = words_split(call->arena, identity->qos, ",").count;
	if (levels && levels <= MOST_UNKNOWN_NAMES)
		return;
	/* An empty name, once lent over, could not be put back. */
	bool askable = !levels && !is_empty(call, "account") && !is_empty(call, "partition");
	identity->qos = askable ? default_levels(call, seat) : "normal";
	seat->unsure |= !askable || (!owners && is_empty(call, "qos"));
}
