/* Reads past jobs from sacct. A job that never started counts with the GPUs that it requested. */
#include "core/base/text.h"
#include "core/job/request.h"
#include "launcher/audit/sources.h"
#include "launcher/audit/tres.h"
#include "query/rows.h"

/* In the order of FORMAT. */
enum column {
	JOB_ID,
	USER,
	USER_ID,
	ACCOUNT,
	QOS,
	PARTITION,
	RESERVATION,
	END,
	NODES,
	ALLOCATED,
	REQUESTED,
	ADMIN_COMMENT,
	SUBMIT_LINE,
	COLUMN_COUNT
};

#define FORMAT \
	"JobID,User,UID,Account,QOS,Partition,Reservation,End,NNodes,AllocTRES,ReqTRES," \
	"AdminComment,SubmitLine"

static long gpus_on(struct arena *scratch, struct tres_setup setup, const char *const *row,
		    const struct cluster_partition *partition)
{
	const char *tres = text_or_else(row[ALLOCATED], row[REQUESTED]);
	long nodes = number_or(row[NODES], 1, LIMIT_GPUS, 1);
	long gpus = tres_gpus(scratch, tres);
	long node_gpus = partition ? partition->max_gpus : 1;

	/* A job on whole nodes has their shards too, which come from the same GPUs. */
	if (!gpus)
		gpus = tres_shared_gpus(setup, tres_shares(scratch, tres), nodes,
					gpus_times(nodes, node_gpus));
	if (!gpus && node_gpus && !setup.tracks_gpus)
		return GPUS_UNKNOWN;
	return gpus;
}

static void add_job(const struct cluster *cluster, struct arena *scratch, struct tres_setup setup,
		    const char *const *row, struct audited_jobs *records)
{
	struct arena *arena = cluster->arena;
	struct words partitions = words_split(scratch, row[PARTITION], ",");
	const char *id = text_or_else(row[JOB_ID], ""); /* "12", "12_3", "12_[4-9]" or "12+1" */
	struct audited_job record = {
		.id = number_scan(&id, UINT32_MAX),
		.user = text_or_else(row[USER], row[USER_ID]),
		.by_root = text_equal(row[USER_ID], "0"),
		.account = row[ACCOUNT],
		.qos = row[QOS],
		.reservation = row[RESERVATION],
		.admin_comment = row[ADMIN_COMMENT],
		.submit_line = row[SUBMIT_LINE],
		.is_unfinished = text_equal(row[END], "Unknown"),
	};

	record.component = number_or(text_after(id, "+"), 0, LIMIT_SIZE, 0);
	for (size_t i = 0; record.user && i < partitions.count; i++) {
		record.partition = arena_strdup(arena, partitions.items[i]);
		record.gpus =
			gpus_on(scratch, setup, row, cluster_partition(cluster, record.partition));
		APPEND(arena, records->items, records->count, record);
	}
}

bool history_read(const struct cluster *cluster, const char *start, struct audited_jobs *records,
		  struct error *error)
{
	static const char format[] = "--format=" FORMAT;
	struct arena *arena = cluster->arena;
	struct arena scratch = { 0 };
	struct tres_setup setup = tres_setup_of(cluster);
	struct rows rows = rows_prepare(arena);
	const char *row[COLUMN_COUNT];

	if (!ROWS_QUERY(&cluster->query, &rows, error, "sacct", "--allusers", "--allocations",
			"--noheader", "--noconvert", "--parsable", format,
			text_format(arena, "--clusters=%s", cluster_name(cluster)),
			text_format(arena, "--delimiter=%s", rows.mark),
			text_format(arena, "--starttime=%s", start)))
		return false;
	while (rows_next(&rows, row, COLUMN_COUNT)) {
		add_job(cluster, &scratch, setup, row, records);
		arena_release(&scratch);
	}
	return rows_ended(&rows, error);
}
