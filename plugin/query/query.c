#include "query/query.h"

#include "core/base/text.h"
#include "core/step/racks.h"

#define TIMEOUT_SECONDS 15

/* Variables such as SINFO_PARTITION would narrow the answer. */
static bool changes_answer(const char *variable)
{
	static const char *const prefixes[] = { "SINFO_", "SCONTROL_", "SQUEUE_", "SACCT_",
						"SLURM_TOPO_LEN=" };

	for (size_t i = 0; i < COUNT_OF(prefixes); i++)
		if (text_after(variable, prefixes[i]))
			return true;
	return false;
}

static const char *const *plain_environment(const struct query *query)
{
	struct words kept = { 0 };

	for (const char *const *variable = query->environment; *variable; variable++)
		if (!changes_answer(*variable))
			words_add(query->arena, &kept, *variable);
	words_add(query->arena, &kept, NULL);
	return kept.items;
}

struct process query_process(const struct query *query, const char *const *argv)
{
	struct process process = { .argv = words_from(query->arena, argv),
				   .environment = plain_environment(query),
				   .output = STREAM_CAPTURED,
				   .errors = STREAM_CAPTURED,
				   .timeout_seconds = TIMEOUT_SECONDS };

	process.argv.items[0] = text_format(query->arena, "%s%s", query->directory, argv[0]);
	return process;
}

const char *query_run(const struct query *query, const char *const *argv, struct error *error)
{
	struct process process = query_process(query, argv);
	const char *output = NULL;
	int status = process_run(query->arena, &process, &output, error);

	if (status > 0) {
		struct words lines = words_split(query->arena, output, "\n");
		const char *reason = "it failed";

		if (lines.count)
			reason = lines.items[lines.count - 1];
		error_format(error, "%s %s: %s", argv[0], argv[1], reason);
	}
	if (status != 0)
		return NULL;
	return output;
}

const char *query_field(struct arena *arena, const char *record, const char *name)
{
	struct words fields = words_split(arena, record, " \n");

	for (size_t i = 0; i < fields.count; i++) {
		const char *rest = text_after(fields.items[i], name);

		if (rest && *rest == '=')
			return rest + 1;
	}
	return NULL;
}

struct words query_blocks(const struct query *query, const char *topology)
{
	struct error error;

	return racks_from_topology(query->arena,
				   QUERY(query, &error, "scontrol", "show", "topology", topology));
}

struct words query_partition_blocks(const struct query *query, const char *partition)
{
	struct error error;
	const char *record = NULL;

	if (partition)
		record = QUERY(query, &error, "scontrol", "--all", "show", "partition", partition);
	return query_blocks(query, query_field(query->arena, record, "Topology"));
}
