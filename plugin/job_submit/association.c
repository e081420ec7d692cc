#include "job_submit/association.h"

#include <string.h>

#include "core/base/text.h"

#define SLURM_TAKES_JOBS 1
#define MAX_ALTERNATES 16
#define MAX_LEVELS 16 /* a job that names more QOS is held to every policy on any */

/*
 * The field from the request if it is given there, else from the job's record. NULL means the
 * default.
 */
static const char *chosen(const struct call *call, const char *field, const char *record_field)
{
	bool kept = call->record && !table_text(call, call->request, field);

	if (kept)
		return table_name(call, call->record, record_field);
	return table_name(call, call->request, field);
}

static const char *default_partition(const struct call *call)
{
	lua_State *lua = call->lua;

	for (lua_pushnil(lua); lua_next(lua, call->partitions); lua_pop(lua, 1)) {
		if (table_number(call, -1, "flag_default") == 1) {
			const char *name = table_text(call, -1, "name");

			lua_pop(lua, 2);
			return name;
		}
	}
	return NULL;
}

static const char *reserved_partition(const struct call *call, const char *reservation)
{
	int top = lua_gettop(call->lua);
	const char *partition = NULL;

	lua_getglobal(call->lua, "slurm");
	if (table_push(call, -1, "reservations") && table_push(call, -1, reservation))
		partition = table_name(call, -1, "partition");
	lua_settop(call->lua, top);
	return partition;
}

/*
 * Whether slurm.reservations has all of these. Slurm rebuilds that table at most once a second, so
 * a reservation made within the same second may never appear in it.
 */
static bool shows_reservations(const struct call *call, const char *list)
{
	struct words names = words_split(call->arena, list, ",");
	int top = lua_gettop(call->lua);
	bool shown = true;

	for (size_t i = 0; shown && i < names.count; i++) {
		lua_getglobal(call->lua, "slurm");
		shown = table_push(call, -1, "reservations") &&
			table_push(call, -1, names.items[i]);
		lua_settop(call->lua, top);
	}
	return shown;
}

/* A partition that takes no jobs hands them to its alternate. */
static struct slurm_partition partition_in(const struct call *call, const char *name)
{
	struct slurm_partition target = { .partition = name };
	int top = lua_gettop(call->lua);

	for (int i = 0; name && i < MAX_ALTERNATES && table_push(call, call->partitions, name);
	     i++) {
		target.exclusive = table_number(call, -1, "max_share") == 0;
		target.min_nodes = table_count(call, -1, "min_nodes");
		target.max_nodes = table_count(call, -1, "max_nodes");
		target.total_nodes = table_count(call, -1, "total_nodes");
		target.total_cpus = table_count(call, -1, "total_cpus");
		name = NULL;
		if (!(table_count(call, -1, "state_up") & SLURM_TAKES_JOBS))
			name = table_name(call, -1, "alternate");
		target.partition = text_or_else(name, target.partition);
		lua_settop(call->lua, top);
	}
	lua_settop(call->lua, top);
	return target;
}

/*
 * The first name and every known one. Slurm will refuse a job with an unknown partition, so the
 * other unknown names need no checking.
 */
static struct words partitions_in(const struct call *call, const char *list)
{
	struct words given = words_split(call->arena, list, ",");
	struct words names = { 0 };

	words_sort_unique(&given);
	for (size_t i = 0; i < given.count; i++) {
		if (table_push(call, call->partitions, given.items[i]) || i == 0)
			words_add(call->arena, &names, given.items[i]);
		lua_pop(call->lua, 1);
	}
	return names;
}

/* Without a partition, a job goes to its reservation's. With several it starts out in the default
 * one, and may move to any of theirs. */
static struct words implied_partitions(const struct call *call, const char *list)
{
	struct words reservations = words_split(call->arena, list, ",");
	struct words names = { 0 };

	for (size_t i = 0; i < reservations.count; i++) {
		const char *reserved = reserved_partition(call, reservations.items[i]);

		if (reserved && !words_contain(&names, reserved))
			words_add(call->arena, &names, reserved);
	}
	if (!names.count || strchr(list, ',')) {
		const char *usual = default_partition(call);

		if (!names.count || (usual && !words_contain(&names, usual)))
			words_add(call->arena, &names, usual);
	}
	return names;
}

struct association association_read(const struct call *call)
{
	const char *partitions = chosen(call, "partition", "partition");
	const char *reservations = chosen(call, "reservation", "resv_name");
	struct words names = partitions_in(call, partitions);
	struct association association = { 0 };

	/* A record does not show whether the default partition was the user's choice or Slurm's. */
	if (!names.count || (call->record && reservations && strchr(reservations, ',') &&
			     text_equal(partitions, default_partition(call)))) {
		names = implied_partitions(call, reservations);
		association.place_unsure = !shows_reservations(call, reservations);
	}
	for (size_t i = 0; i < names.count; i++)
		APPEND(call->arena, association.partitions, association.count,
		       partition_in(call, names.items[i]));
	return association;
}

/* Slurm works out default_qos from the request's account and partition, so we put the real ones
 * there for a moment. */
static const char *default_levels(const struct call *call, const struct association *association)
{
	const char *account = table_text(call, call->request, "account");
	const char *partition = table_text(call, call->request, "partition");
	struct words levels = { 0 };

	table_set_text(call, "account", association->identity.account);
	for (size_t i = 0; i < association->count; i++) {
		table_set_text(call, "partition", association->partitions[i].partition);
		const char *qos = table_name(call, call->request, "default_qos");

		/* Never read assoc_qos: without an association, that crashes slurmctld 24.11. */
		if (!qos)
			qos = "normal";
		if (!words_contain(&levels, qos))
			words_add(call->arena, &levels, qos);
	}
	table_set_text(call, "account", account);
	table_set_text(call, "partition", partition);
	return words_join(call->arena, &levels, ",");
}

static bool is_empty(const struct call *call, const char *field)
{
	return text_equal(table_text(call, call->request, field), "");
}

void association_identify(const struct call *call, struct association *association)
{
	struct identity *identity = &association->identity;
	bool owners = !call->record || table_number(call, call->record, "user_id") ==
					       table_number(call, call->request, "user_id");
	struct words reservations =
		words_split(call->arena, chosen(call, "reservation", "resv_name"), ",");

	words_sort_unique(&reservations);
	identity->complete = true;
	identity->reservation = NULL;
	if (reservations.count)
		identity->reservation = words_join(call->arena, &reservations, ",");
	identity->account = chosen(call, "account", "account");
	if (!identity->account) {
		identity->account = table_name(call, call->request, "default_account");
		association->unsure = !owners && is_empty(call, "account");
	}
	identity->qos = chosen(call, "qos", "qos");
	size_t levels = words_split(call->arena, identity->qos, ",").count;
	if (levels && levels <= MAX_LEVELS)
		return;
	/* default_levels() could not restore an empty name, which Slurm reads as unset. */
	bool askable = !levels && !is_empty(call, "account") && !is_empty(call, "partition");
	if (askable)
		identity->qos = default_levels(call, association);
	else
		identity->qos = "normal";
	association->unsure |= !askable || (!owners && is_empty(call, "qos"));
}
