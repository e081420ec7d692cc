#include "job_submit/fields.h"

#include <string.h>

#include "job_submit/association.h"
#include "job_submit/slurmctld.h"

#define SLURM_NOT_SHARED 0
#define SLURM_MAX_JOB_ID 0xffffffefL
#define MAX_NODE_LIST_BYTES (256L << 10)
#define MAX_RESERVATIONS 32
#define MAX_COMMENT_BYTES (64L << 10)

static const char *const gres_fields[GPU_SCOPE_COUNT] = { [GPUS_PER_JOB] = "tres_per_job",
							  [GPUS_PER_NODE] = "tres_per_node",
							  [GPUS_PER_SOCKET] = "tres_per_socket",
							  [GPUS_PER_TASK] = "tres_per_task" };

/* The last, as in the job's environment. The list is numbered from 0. */
static const char *frozen_plan_in(const struct call *call, int table)
{
	long count = table_count(call, table, "spank_job_env_size");
	const char *plan = NULL;

	if (!count)
		return NULL;
	for (bool listed = table_push(call, table, "spank_job_env"); listed && !plan && count--;) {
		lua_rawgeti(call->lua, -1, (int)count);
		const char *variable = lua_tostring(call->lua, -1);
		const char *value = text_after(text_or_else(variable, ""), FROZEN_NAME "=");
		if (value)
			plan = arena_strndup(call->arena, value, LIMIT_FROZEN_BYTES + 1);
		lua_pop(call->lua, 1);
	}
	lua_pop(call->lua, 1);
	return plan;
}

static const char *overlong_field(const struct call *call)
{
	static const char *const fields[] = { "partition",    "account",       "qos",
					      "reservation",  "features",      "prefer",
					      "tres_per_job", "tres_per_node", "tres_per_socket",
					      "tres_per_task" };

	for (size_t i = 0; i < COUNT_OF(fields); i++) {
		const char *text = table_text(call, call->request, fields[i]);

		if (text && strlen(text) > MAX_FIELD_BYTES)
			return fields[i];
	}
	/* Every policy is asked about each reservation, on each partition. */
	if (words_split(call->arena, table_text(call, call->request, "reservation"), ",").count >
	    MAX_RESERVATIONS)
		return "reservation";
	return NULL;
}

/* What a request and a job's record both have. */
static struct slurm_request common_request(const struct call *call, int table)
{
	struct slurm_request asked = {
		.min_nodes = table_count(call, table, "min_nodes"),
		.max_nodes = table_count(call, table, "max_nodes"),
		.features = table_text(call, table, "features"),
		.cpus = table_count(call, table, "min_cpus"),
		.cpus_per_node = table_short_count(call, table, "pn_min_cpus"),
		.segment = table_short_count(call, table, "segment_size"),
	};

	for (enum gpu_scope scope = 0; scope < GPU_SCOPE_COUNT; scope++)
		asked.gres[scope] =
			gres_list_read(call->arena, table_text(call, table, gres_fields[scope]));
	return asked;
}

/* Slurm's flags fit in the 53 bits that a Lua number holds exactly. */
static long request_flags(const struct call *call)
{
	double flags = table_raw_number(call, call->request, "bitflags");

	if (flags > 0 && flags < 0x1p63)
		return (long)flags;
	return 0;
}

/*
 * A node list that is too long to read becomes "[", which is malformed and so counts as unbounded.
 */
static const char *node_list_in(const struct call *call, const char *field)
{
	const char *list = table_long_text(call, call->request, field, MAX_NODE_LIST_BYTES);

	if (list && strlen(list) > MAX_NODE_LIST_BYTES)
		return "[";
	return list;
}

static struct slurm_request new_request(const struct call *call)
{
	int table = call->request;
	struct slurm_request asked = common_request(call, table);
	long flags = request_flags(call);

	asked.node_list = node_list_in(call, "req_nodes");
	asked.listed_nodes = slurm_request_count_list(asked.node_list);
	asked.excluded_nodes = node_list_in(call, "exc_nodes");
	asked.prefer = table_text(call, table, "prefer");
	asked.contiguous = table_short_count(call, table, "contiguous");
	asked.spread = flags & table_constant(call, "SPREAD_JOB");
	asked.fewest_nodes = flags & table_constant(call, "USE_MIN_NODES");
	asked.cpus_per_task = table_short_count(call, table, "cpus_per_task");
	asked.tasks = table_count(call, table, "num_tasks");
	asked.tasks_per_node = table_short_count(call, table, "ntasks_per_node");
	asked.tasks_per_socket = table_short_count(call, table, "ntasks_per_socket");
	asked.tasks_per_gpu = table_short_count(call, table, "ntasks_per_tres");
	asked.sockets_per_node = table_short_count(call, table, "sockets_per_node");
	asked.exclusive = table_number(call, table, "shared") == SLURM_NOT_SHARED ||
			  table_short_count(call, table, "core_spec");
	return asked;
}

/* Pushes the record of a job from slurm.jobs, and is true if it can be read. */
static bool push_job(const struct call *call, long job_id)
{
	lua_State *lua = call->lua;

	lua_getglobal(lua, "slurm");
	if (!table_push(call, -1, "jobs") ||
	    !table_push(call, -1, text_format(call->arena, "%ld", job_id)) ||
	    !lua_getmetatable(lua, -1))
		return false;
	lua_getfield(lua, -1, "_job_rec_ptr");
	const void *record = lua_touserdata(lua, -1);
	lua_pop(lua, 2);
	return slurmctld_has_job((uint32_t)job_id, record);
}

/* sbatch passes on SLURM_JOB_ID under any --export. Users can set it, but only to a job of their
 * own. */
static struct parent_job find_parent(const void *source)
{
	const struct call *call = source;
	int top = lua_gettop(call->lua);
	struct parent_job parent = { 0 };
	long job_id = 0;

	if (table_push(call, call->request, "environment"))
		job_id = number_or(table_text(call, -1, "SLURM_JOB_ID"), 1, SLURM_MAX_JOB_ID, 0);
	if (job_id && push_job(call, job_id) &&
	    table_number(call, -1, "user_id") == table_number(call, call->request, "user_id"))
		parent = (struct parent_job){ frozen_plan_in(call, lua_gettop(call->lua)),
					      table_long_text(call, -1, "admin_comment",
							      MAX_COMMENT_BYTES) };
	lua_settop(call->lua, top);
	return parent;
}

/* A job from another cluster of a federation comes as root's submission, with an offset of 0. */
static bool is_component(const struct call *call, uid_t submitter)
{
	long offset = table_number(call, call->request, "het_job_offset");

	return offset > 0 || (offset == 0 && (submitter != 0 ||
					      table_number(call, call->request, "user_id") == 0));
}

struct job_desc fields_job_desc(const struct call *call, uid_t submitter)
{
	return (struct job_desc){
		.asked = new_request(call),
		.association = association_read(call),
		.frozen_plan = frozen_plan_in(call, call->request),
		.overlong_field = overlong_field(call),
		.heterogeneous = is_component(call, submitter),
		.find_parent = find_parent,
		.source = call,
	};
}

static bool is_changed(const struct call *call, const char *field, const char *record_field)
{
	const char *value = table_text(call, call->request, field);

	return value && !text_equal(value, table_text(call, call->record, record_field));
}

static bool is_given(const struct call *call, const char *field)
{
	return table_raw_number(call, call->request, field) != SLURM_UNSET;
}

static double number_after_update(const struct call *call, const char *field)
{
	if (is_given(call, field))
		return table_raw_number(call, call->request, field);
	return table_raw_number(call, call->record, field);
}

/* Whether the update would leave the job with a minimum and a maximum that Slurm refuses. */
static bool range_is_invalid(const struct call *call, const char *min_field, const char *max_field)
{
	double min = number_after_update(call, min_field);
	double max = number_after_update(call, max_field);

	return min < 1 || (max > 0 && max < min);
}

struct update fields_update(const struct call *call)
{
	struct update update = {
		.job = { .asked = common_request(call, call->record),
			 .association = association_read(call),
			 .frozen_plan = frozen_plan_in(call, call->record),
			 .overlong_field = overlong_field(call),
			 .heterogeneous = table_number(call, call->record, "het_job_id") > 0 },
		.admin_comment =
			table_long_text(call, call->record, "admin_comment", MAX_COMMENT_BYTES),
		.change = new_request(call),
		.changes_association = is_changed(call, "partition", "partition") ||
				       is_changed(call, "account", "account") ||
				       is_changed(call, "qos", "qos") ||
				       is_changed(call, "reservation", "resv_name"),
		.fails_at_cpus = range_is_invalid(call, "min_cpus", "max_cpus"),
		.fails_after_cpus = range_is_invalid(call, "min_nodes", "max_nodes") ||
				    table_number(call, call->request, "cpus_per_task") == 0,
		/*
		 * Tell Slurm's release by names that appeared with each behaviour, or one release
		 * after it.
		 */
		.limit_follows_tasks = table_number(call, call->request, "segment_size") >= 0,
		.list_is_required = !table_constant(call, "GRES_ONE_TASK_PER_SHARING"),
	};
	double node_bound = table_raw_number(call, call->request, "max_nodes");

	/* Either of these lifts the job's limit. */
	if (node_bound == 0 || node_bound > SLURM_UNSET)
		update.change.max_nodes = LIMIT_GPUS;
	return update;
}

void fields_amend(const struct call *call, const struct amendments *amendments)
{
	if (amendments->max_nodes)
		table_set_number(call, "max_nodes", amendments->max_nodes);
	if (amendments->fewest_nodes)
		table_set_number(call, "bitflags",
				 request_flags(call) | table_constant(call, "USE_MIN_NODES"));
	if (amendments->features)
		table_set_text(call, "features", amendments->features);
	if (amendments->prefer)
		table_set_text(call, "prefer", amendments->prefer);
	for (enum gpu_scope scope = 0; scope < GPU_SCOPE_COUNT; scope++)
		if (amendments->gres[scope])
			table_set_text(call, gres_fields[scope], amendments->gres[scope]);
}
