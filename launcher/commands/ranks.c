#include <errno.h>
#include <string.h>

#include "core/base/hostlist.h"
#include "launcher/commands.h"
#include "launcher/job.h"
#include "launcher/json.h"
#include "launcher/picture/picture.h"
#include "launcher/report.h"

static json_object *json_index(bool known, long index)
{
	return known ? json_object_new_int64(index) : NULL;
}

static json_object *json_rank(const struct placement *placement, long rank)
{
	struct coordinates at = ranks_locate(placement->plan, rank);
	long group = plan_expert_group(placement->plan);
	bool on_nodes = placement->plan->nodes > 0;
	bool is_certain =
		placement->domains != DOMAINS_UNKNOWN && placement->domains != DOMAINS_EXAMPLE;
	const struct {
		const char *name;
		bool known;
		long index;
	} fields[] = {
		{ "rank", true, rank },
		{ "tp_rank", true, at.tp },
		{ "cp_rank", true, at.cp },
		{ "dp_rank", true, at.dp },
		{ "pp_rank", true, at.pp },
		{ "etp_rank", true, at.etp },
		{ "ep_rank", true, at.ep },
		{ "edp_rank", true, at.edp },
		{ "expert_group", true, rank / group },
		{ "node", on_nodes, rank / placement->per_node },
		{ "local_rank", on_nodes, rank % placement->per_node },
		{ "rack", is_certain && picture_has_racks(placement),
		  placement_domain(placement, rank) },
	};
	json_object *object = json_object_new_object();

	for (size_t i = 0; i < COUNT_OF(fields); i++)
		json_put(object, fields[i].name, json_index(fields[i].known, fields[i].index));
	if (placement->hosts.count)
		json_put(object, "host",
			 json_text(placement->hosts.items[rank / placement->per_node]));
	json_put(object, "split",
		 is_certain ? json_object_new_boolean(
				      picture_is_split(placement, (struct span){ rank, rank + 1 }))
			    : NULL);
	return object;
}

/* A rank at a time, so that a large job needs no more memory than a small one. */
static void print_json(const struct placement *placement)
{
	long gpus = placement->plan->gpus;

	puts("{\"ranks\": [");
	for (long rank = 0; rank < gpus && !ferror(stdout); rank++) {
		json_object *object = json_rank(placement, rank);

		printf("  %s%s\n", json_object_to_json_string(object), rank + 1 < gpus ? "," : "");
		json_object_put(object);
	}
	puts("]}");
}

static bool write_file(const char *path, const char *text, struct error *error)
{
	FILE *file = fopen(path, "we");
	bool ok = file && fputs(text, file) != EOF;

	if (file && fclose(file) != 0)
		ok = false;
	return ok || error_set(error, "cannot write %s: %s", path, strerror(errno));
}

static bool read_hosts(const struct cli *cli, struct job *job, struct words *hosts,
		       struct error *error)
{
	const char *list = cli_value(cli, "nodelist");

	if (list && !hosts_expand(cli->arena, list, hosts, error))
		return error_set(error, "--nodelist: %s", error->message);
	if (!job->request.nodes && !job->request.world)
		job->request.nodes = (long)hosts->count;
	return true;
}

static int run(struct cli *cli)
{
	const char *svg = cli_value(cli, "svg");
	struct placement placement;
	struct words hosts = { 0 };
	struct verdict verdict;
	struct error error;
	struct job job;

	if (!cli->operands.count && !cli_value(cli, "set") && !cli_value(cli, "gpus"))
		return cli_misuse(cli, "name a recipe, or describe a layout with --set");
	if (!job_load(cli, &job, &error) || !read_hosts(cli, &job, &hosts, &error))
		return cli_fail(&error);
	/* A refused job is still drawn if it has ranks, since the picture may show what is wrong.
	 */
	int code = report_gate(cli->arena, &job, &verdict) ? EXIT_FINE : EXIT_REFUSED;
	if (!verdict.plan.gpus && code == EXIT_FINE)
		return cli_misuse(cli, "give the size with --gpus or --nodes");
	if (!verdict.plan.dp || !verdict.plan.edp)
		return EXIT_REFUSED;
	if (!placement_make(cli->arena, &verdict.plan, verdict.partition, &hosts, &placement,
			    &error)) {
		error_format(&error, "--nodelist: %s", error.message);
		return cli_fail(&error);
	}
	if (text_equal(svg, "-"))
		fputs(picture_svg(cli->arena, &placement), stdout);
	else if (svg && !write_file(svg, picture_svg(cli->arena, &placement), &error))
		return cli_fail(&error);
	else if (cli_value(cli, "json"))
		print_json(&placement);
	else
		picture_print(cli->arena, &placement, stdout);
	return code;
}

const struct command ranks_command = {
	.name = "ranks",
	.summary = "draw which node and rack holds which stage and expert group",
	.usage = "[RECIPE] [--svg FILE] [OPTIONS]",
	.about =
		"Draws the job's racks and nodes by pipeline stage and expert group, and marks "
		"the\n"
		"groups that leave an NVLink domain. Racks follow the segment, or with --nodelist\n"
		"the site's nvlink_domains. With neither, it shows how groups could split.\n",
	.examples = "  smoe ranks nemotron3-ultra-256 --svg ultra.svg\n"
		    "  smoe ranks nemotron3-ultra-256 --set segment=none\n"
		    "  smoe ranks dsv3-gb200-256 --nodelist \"$SLURM_JOB_NODELIST\"\n",
	.groups = OPTIONS_JOB | OPTIONS_JSON,
	.options =
		(const struct cli_option[]){
			{ "svg", 0, "FILE", "also write a picture; - for standard output" },
			{ "nodelist", 'w', "NODES", "the job's nodes, in rank order" },
			{ 0 },
		},
	.most_operands = 1,
	.run = run,
};
