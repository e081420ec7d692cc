/* smoe ranks: shows which ranks form each group, and where they run. */
#include <stdlib.h>
#include <string.h>

#include "core/base/hostlist.h"
#include "launcher/commands.h"
#include "launcher/job.h"
#include "launcher/json.h"
#include "launcher/picture/picture.h"
#include "launcher/report.h"
#include "launcher/save.h"

static json_object *json_rank(const struct job_map *map, long rank)
{
	struct coordinates at = ranks_locate(map->plan, rank);
	bool on_nodes = map->plan->nodes > 0;
	bool is_certain = map->domains != DOMAINS_UNKNOWN && map->domains != DOMAINS_EXAMPLE;
	bool in_rack = is_certain && picture_has_racks(map);
	bool split = is_certain && picture_is_split(map, (struct span){ rank, rank + 1 });
	json_object *object = JSON_OBJECT(
		{ "rank", json_object_new_int64(rank) },
		{ "tp_rank", json_object_new_int64(at.tp) },
		{ "cp_rank", json_object_new_int64(at.cp) },
		{ "dp_rank", json_object_new_int64(at.dp) },
		{ "pp_rank", json_object_new_int64(at.pp) },
		{ "etp_rank", json_object_new_int64(at.etp) },
		{ "ep_rank", json_object_new_int64(at.ep) },
		{ "edp_rank", json_object_new_int64(at.edp) },
		{ "expert_group", json_object_new_int64(rank / plan_expert_group(map->plan)) },
		{ "node", NULL }, { "local_rank", NULL }, { "rack", NULL });

	/* Adding a key again replaces its null, and keeps its place. */
	if (on_nodes)
		JSON_ADD(object, { "node", json_object_new_int64(rank / map->per_node) },
			 { "local_rank", json_object_new_int64(rank % map->per_node) });
	if (in_rack)
		JSON_ADD(object,
			 { "rack", json_object_new_int64(rank_map_rack(&map->ranks, rank)) });

	if (map->hosts.count)
		JSON_ADD(object, { "host", json_text(map->hosts.items[rank / map->per_node]) });
	if (!is_certain)
		return JSON_ADD(object, { "split", NULL });
	return JSON_ADD(object, { "split", json_object_new_boolean(split) });
}

/* A rank at a time, so that a large job needs no more memory than a small one. */
static void print_json(const struct job_map *map)
{
	long gpus = map->plan->gpus;

	puts("{\"ranks\": [");
	for (long rank = 0; rank < gpus && !ferror(stdout); rank++) {
		json_object *object = json_rank(map, rank);

		printf("  %s%s\n", json_object_to_json_string(object), rank + 1 < gpus ? "," : "");
		json_object_put(object);
	}
	puts("]}");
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

/* A picture without names is still of use, so nodes that do not suit the plan are left out. */
static void place_on_own_nodes(struct arena *arena, const struct verdict *verdict,
			       struct job_map *map)
{
	const char *list = getenv("SLURM_JOB_NODELIST");
	struct words hosts = { 0 };
	struct job_map placed;
	struct error error;

	if (list && hosts_expand(arena, list, &hosts, &error) &&
	    job_map_make(arena, &verdict->plan, verdict->partition, &hosts, &placed, &error))
		*map = placed;
}

static int run(struct cli *cli)
{
	const char *svg = cli_value(cli, "svg");
	struct job_map map;
	struct words hosts = { 0 };
	struct verdict verdict;
	struct error error;
	struct job job;

	if (!job_has_recipe(cli) && !cli_value(cli, "set") && !cli_value(cli, "gpus"))
		return cli_misuse(cli, "name a recipe, or describe a layout with --set");
	if (!job_load(cli, &job, &error) || !read_hosts(cli, &job, &hosts, &error))
		return cli_fail(&error);
	/*
	 * A refused job is still drawn if it has ranks, since the picture may show what is wrong.
	 */
	int code = report_gate(cli->arena, &job, &verdict) ? EXIT_FINE : EXIT_REFUSED;
	if (!verdict.plan.gpus && code == EXIT_FINE)
		return cli_misuse(cli, "give the size with --gpus or --nodes");
	if (!verdict.plan.dp || !verdict.plan.edp)
		return EXIT_REFUSED;
	if (!job_map_make(cli->arena, &verdict.plan, verdict.partition, &hosts, &map, &error)) {
		error_format(&error, "--nodelist: %s", error.message);
		return cli_fail(&error);
	}
	if (!hosts.count && job_is_enclosing(cli))
		place_on_own_nodes(cli->arena, &verdict, &map);
	const char *picture = "";

	if (svg)
		picture = picture_svg(cli->arena, &map);
	if (text_equal(svg, "-"))
		fputs(picture, stdout);
	else if (svg && !save_over(cli->arena, svg, picture, strlen(picture), &error))
		return cli_fail(&error);
	else if (cli_value(cli, "json"))
		print_json(&map);
	else
		picture_print(cli->arena, &map, stdout);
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
		"the site's nvlink_domains. With neither, it shows how groups could "
		"split.\n" JOB_WITHOUT_RECIPE,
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
	.max_operands = 1,
	.takes_runs = true,
	.run = run,
};
