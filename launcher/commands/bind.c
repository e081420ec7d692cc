/* smoe bind: shows the CPUs and memory that each rank of a node would get. */
#include <stdlib.h>

#include "core/base/limits.h"
#include "core/bind/cpu_share.h"
#include "launcher/commands.h"
#include "launcher/json.h"
#include "launcher/report.h"
#include "launcher/terminal.h"
#include "topology/binder.h"

struct outcome {
	const struct machine *machine;
	struct numbers gpus;
	const struct idset *shares; /* NULL for --mode none */
	struct findings findings;
};

static const char *gpu_of(const struct outcome *outcome, size_t rank)
{
	long gpu = outcome->gpus.items[rank];

	if (gpu < 0)
		return NULL;
	return outcome->machine->gpus[gpu].address;
}

static const char *cpus_of(const struct outcome *outcome, size_t rank)
{
	if (!outcome->shares)
		return NULL;
	return idset_format(outcome->findings.arena, &outcome->shares[rank]);
}

static const char *memory_of(const struct outcome *outcome)
{
	if (!outcome->shares)
		return NULL;
	return idset_format(outcome->findings.arena, &outcome->machine->memory_nodes);
}

static void print_json(const struct outcome *outcome)
{
	json_object *ranks = json_object_new_array();

	for (size_t rank = 0; rank < outcome->gpus.count; rank++)
		json_object_array_add(
			ranks, JSON_OBJECT({ "local_rank", json_object_new_int64((int64_t)rank) },
					   { "gpu", json_text(gpu_of(outcome, rank)) },
					   { "cpus", json_text(cpus_of(outcome, rank)) },
					   { "mems", json_text(memory_of(outcome)) }));
	json_print(
		JSON_OBJECT({ "ranks", ranks }, { "findings", json_findings(&outcome->findings) }));
}

static void print_text(struct arena *arena, const struct outcome *outcome)
{
	struct table table = { .arena = arena, .columns = 4, .right_aligned = 1, .headed = true };

	table_row(&table, "LOCAL_RANK", "GPU", "CPUS", "MEMORY NODES");
	for (size_t rank = 0; rank < outcome->gpus.count; rank++)
		table_row(&table, text_format(arena, "%zu", rank), gpu_of(outcome, rank),
			  cpus_of(outcome, rank), memory_of(outcome));
	table_print(&table, stdout);
	report_findings(&outcome->findings, SEVERITY_NOTE, stdout);
}

static bool place(const struct cli *cli, struct outcome *outcome, struct error *error)
{
	const struct machine *machine = outcome->machine;
	const char *visible = cli_value(cli, "visible");
	const char *cpus = cli_value(cli, "cpus");
	const char *mode_name = cli_value(cli, "mode");
	struct device_view view = { .visible =
					    text_or_else(visible, getenv("CUDA_VISIBLE_DEVICES")) };
	enum bind_mode mode = BIND_CORES;
	struct idset allowed = machine->allowed;

	if (mode_name && !bind_mode_parse(mode_name, &mode, error))
		return error_set(error, "--mode: %s", error->message);
	if (cpus && !idset_parse(cpus, &allowed, error))
		return error_set(error, "--cpus: %s", error->message);
	idset_intersect(&allowed, &machine->allowed);
	view.local_ranks = (long)words_split(cli->arena, view.visible, ", ").count;
	view.local_ranks = first_of(view.local_ranks, (long)machine->gpu_count);
	if (!view.local_ranks)
		return error_set(error, "the topology shows no NVIDIA GPU; describe a node with "
					"--topology FILE, from `lstopo --whole-io --of xml`");
	if (view.local_ranks > LIMIT_GPUS_PER_NODE)
		return error_set(error, "over the limit of %d GPUs on a node", LIMIT_GPUS_PER_NODE);
	outcome->gpus = devices_choose(cli->arena, machine, &view).gpus;
	if (mode == BIND_NONE)
		return true;
	struct cpu_shares shares =
		cpu_share_out(cli->arena, machine, &outcome->gpus, &allowed, mode, false);
	binder_report_shares(&shares, &outcome->findings);
	outcome->shares = shares.of_rank;
	return outcome->shares || error_set(error, "--cpus: this machine has only CPUs %s",
					    idset_format(cli->arena, &machine->allowed));
}

static int run(struct cli *cli)
{
	struct binder binder =
		binder_open(cli->arena, cli->install.module_dir, cli_value(cli, "topology"));
	struct error error;

	binder_close(&binder);
	if (binder.problem) {
		error_format(&error, "%s", binder.problem);
		return cli_fail(&error);
	}
	struct outcome outcome = { .machine = &binder.machine,
				   .findings = { .arena = cli->arena } };
	if (!place(cli, &outcome, &error))
		return cli_fail(&error);
	if (cli_value(cli, "json"))
		print_json(&outcome);
	else
		print_text(cli->arena, &outcome);
	return EXIT_FINE;
}

const struct command bind_command = {
	.name = "bind",
	.summary = "show the CPUs and memory that each rank of a node gets",
	.usage = "[--topology FILE] [OPTIONS]",
	.about = "Shows how a node's cores are shared out, one rank for each GPU. Binds nothing.\n",
	.examples = "  smoe bind --topology gb200.xml\n"
		    "  smoe bind --cpus 0-71 --visible 0,1\n",
	.groups = OPTIONS_JSON,
	.options =
		(const struct cli_option[]){
			{ "topology", 0, "FILE", "hwloc XML to read instead of this machine" },
			{ "mode", 0, "MODE", "cores (the default), numa or none" },
			{ "cpus", 0, "LIST", "the CPUs that the job may use, as in 0-35,72" },
			{ "visible", 0, "LIST",
			  "the job's GPUs; default CUDA_VISIBLE_DEVICES, else all" },
			{ 0 },
		},
	.run = run,
};
