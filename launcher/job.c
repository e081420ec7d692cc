#include "launcher/job.h"

#include <stdlib.h>
#include <unistd.h>
#include <string.h>

#include "core/base/limits.h"
#include "core/base/number.h"
#include "core/recipe/recipe_file.h"
#include "core/recipe/redact.h"
#include "launcher/bridge_job.h"
#include "launcher/report.h"
#include "task/setup.h"
#include "core/job/amend.h"

/* Whether the job's script or the plugin set SMOE_SITE, which they do only for a file in use. */
static bool smoe_named_site(struct arena *arena, const char *path)
{
	struct saved_env saved = saved_env_read(arena, (const char *const *)environ);
	struct site_copy copy;

	if (!getenv(FROZEN_VARIABLE))
		return false;
	/* A script from release 0.1.0 carries no copy to compare with. */
	return variables_find(&saved.ours, SITE_VARIABLE) ||
	       !site_copy_read(arena, getenv(SITE_COPY_VARIABLE), &copy) ||
	       text_equal(copy.site.path, path);
}

/*
 * The user chooses this file and it affects only the user, so its owner and mode are not checked.
 */
static bool open_site(const struct cli *cli, struct site_source *source, struct error *error)
{
	const char *named = cli_value(cli, "site");
	const char *path = getenv(SITE_VARIABLE);

	*source = (struct site_source){ .path = named };
	if (named)
		return site_load(cli->arena, named, NULL, &source->site, error);
	if (!path || !*path) {
		*source = site_source_open(cli->arena, cli->install.site_file, NULL);
		return true;
	}
	*source = site_source_open(cli->arena, path, NULL);
	if (source->site.path || source->problem)
		return true;
	source->problem = text_format(cli->arena, "%s no longer exists", path);
	return smoe_named_site(cli->arena, path) ||
	       error_set(error,
			 SITE_VARIABLE " names %s, which does not exist; correct the path, or "
				       "unset " SITE_VARIABLE " to use %s",
			 path, cli->install.site_file);
}

bool job_site_source(const struct cli *cli, bool under_way, struct site_source *source,
		     struct findings *findings, struct error *error)
{
	if (!open_site(cli, source, error))
		return false;
	if (under_way)
		site_source_fall_back(source, getenv(SITE_COPY_VARIABLE), NULL, findings);
	return under_way || !source->problem || error_set(error, "%s", source->problem);
}

const struct site *job_site(const struct cli *cli, struct error *error)
{
	struct site_source *source = arena_alloc(cli->arena, 1, sizeof(*source));
	struct findings findings = { .arena = cli->arena };

	if (!job_site_source(cli, getenv(FROZEN_VARIABLE) != NULL, source, &findings, error))
		return NULL;
	report_findings(&findings, SEVERITY_WARNING, stderr);
	return &source->site;
}

struct catalog job_catalog(const struct cli *cli, const struct site *site)
{
	return site_catalog(site, cli->install.data_dir, NULL);
}

static bool read_request(const struct cli *cli, struct request *request, struct error *error)
{
	if (!cli_number(cli, "gpus", LIMIT_GPUS, &request->world, error) ||
	    !cli_number(cli, "nodes", LIMIT_GPUS, &request->nodes, error) ||
	    !cli_number(cli, "gpus-per-node", LIMIT_GPUS, &request->gpus_per_node, error))
		return false;
	if (request->world && request->nodes) {
		request->gpus = request->world;
		request->world = 0;
	}
	return true;
}

static struct identity read_identity(const struct cli *cli, const struct site *site)
{
	struct identity identity = policy_identify(cli->arena, site, cli_value(cli, "user"));

	identity.account = cli_value(cli, "account");
	identity.qos = cli_value(cli, "qos");
	identity.reservation = cli_value(cli, "reservation");
	return identity;
}

bool job_from_recipe(const struct cli *cli, const struct site *site, struct recipe *recipe,
		     struct job *job, struct error *error)
{
	struct catalog *catalog = arena_alloc(cli->arena, 1, sizeof(*catalog));
	struct words sets = cli_values(cli, "set");
	struct words skips = cli_values(cli, "skip");

	*catalog = job_catalog(cli, site);
	*job = (struct job){ .recipe = recipe,
			     .catalog = catalog,
			     .site = site,
			     .partitions = cli_value(cli, "partition"),
			     .identity = read_identity(cli, site),
			     .environment = (const char *const *)environ };
	if (!amend_recipe_texts(cli->arena, catalog, recipe, &sets, error))
		return error_set(error, "--set: %s", error->message);
	if (!amend_skips(cli->arena, recipe, words_join(cli->arena, &skips, ","), error))
		return error_set(error, "--skip: %s", error->message);
	return read_request(cli, &job->request, error);
}

bool job_from_imported(const struct cli *cli, const struct site *site,
		       const struct imported *imported, struct job *job, struct error *error)
{
	if (!job_from_recipe(cli, site, imported->run.flags.recipe, job, error))
		return false;
	enum key_id id = import_unsettled(imported);
	return id == KEY_COUNT || error_set(error, "%s (or give --set %s=VALUE)",
					    imported->problems[id], keys[id].name);
}

bool job_from_command(const struct cli *cli, const struct site *site,
		      const struct invocation *command, struct job *job, struct error *error)
{
	struct run *run = import_as_job(cli->arena, &command->first);

	if (!job_from_recipe(cli, site, run->flags.recipe, job, error))
		return false;
	job->command = command;
	job->run = run;
	return true;
}

/* The runner starts only this many ranks on each node, however many GPUs the job has there. */
static void use_part_of_each_node(struct request *request, long gpus_per_node)
{
	long nodes = request->nodes;

	if (!nodes && divides(request->gpus_per_node, request->world))
		nodes = request->world / request->gpus_per_node;
	*request =
		(struct request){ .nodes = number_max(nodes, 1), .gpus_per_node = gpus_per_node };
}

bool job_from_brought(const struct cli *cli, const struct site *site, const struct brought *brought,
		      struct job *job, struct error *error)
{
	const struct words *notes = &brought->imported.run.flags.recipe->notes;

	if (!job_from_imported(cli, site, &brought->imported, job, error))
		return false;
	if (brought->kind == BROUGHT_RUN_CONFIG)
		job->front_ends = FRONT_END_BIT(FRONT_END_BRIDGE);
	if (brought->gpus_per_node)
		use_part_of_each_node(&job->request, brought->gpus_per_node);
	for (size_t i = 0; brought->kind == BROUGHT_MODEL && i < notes->count; i++)
		report_line(cli->arena, SEVERITY_NOTE, notes->items[i], stderr);
	return true;
}

/* A recipe's name wins over a file that happens to have it too. */
static bool names_a_file(const struct cli *cli, const struct catalog *catalog,
			 const char *reference)
{
	size_t place = 0;

	return catalog_is_path(reference) || text_ends_with(reference, ".json") ||
	       (file_exists(reference) &&
		(strchr(reference, '.') || brought_is_checkpoint(cli->arena, reference)) &&
		!catalog_find(cli->arena, catalog, CATALOG_RECIPES, reference, &place));
}

bool job_names_a_checkpoint(const struct cli *cli, const struct job *job)
{
	return cli->operands.count && names_a_file(cli, job->catalog, cli->operands.items[0]) &&
	       brought_is_checkpoint(cli->arena, cli->operands.items[0]);
}

static bool load_named(const struct cli *cli, const struct site *site, struct job *job,
		       struct bridge_place *place, struct error *error)
{
	const char *reference = cli->operands.items[0];
	struct catalog catalog = job_catalog(cli, site);
	struct brought brought = { .kind = BROUGHT_RECIPE };

	if (names_a_file(cli, &catalog, reference)) {
		if (!brought_read(cli->arena, reference, (const char *const *)environ, &brought,
				  error))
			return false;
		if (!catalog_is_path(reference))
			reference = text_format(cli->arena, "./%s", reference);
	}
	if (brought.resolved && cli->command->takes_runs)
		return bridge_job_from_saved(cli, site, &brought, job, error);
	if (brought.kind != BROUGHT_RECIPE)
		return job_from_brought(cli, site, &brought, job, error);
	if (bridge_job_is_named(cli, &catalog))
		return bridge_job_from_name(cli, site, job, place, error);
	struct recipe *recipe = recipe_load(cli->arena, &catalog, reference, error);
	return recipe && job_from_recipe(cli, site, recipe, job, error);
}

bool job_load_on(const struct cli *cli, const struct site *site, struct job *job,
		 struct error *error)
{
	return load_named(cli, site, job, &(struct bridge_place){ 0 }, error);
}

bool job_is_enclosing(const struct cli *cli)
{
	const char *plan = getenv(FROZEN_VARIABLE);

	return !cli->operands.count && plan && *plan;
}

bool job_has_recipe(const struct cli *cli)
{
	if (!cli->operands.count)
		return job_is_enclosing(cli);
	return cli->command->min_operands || !text_equal(cli->operands.items[0], "none");
}

/* Every task of a step may run the same command, and one of them is enough to say it. */
static void note_once(struct arena *arena, const char *message)
{
	if (!number_or(getenv("SLURM_PROCID"), 0, LIMIT_TOKENS, 0))
		fprintf(stderr, "smoe: note: %s\n", text_printable(arena, message));
}

/* Whether the options ask about another job than the one that is running. */
static bool changes_the_job(const struct cli *cli)
{
	static const char *const options[] = { "set",		"skip",	     "gpus",	    "nodes",
					       "gpus-per-node", "partition", "site",	    "user",
					       "account",	"qos",	     "reservation", NULL };

	for (size_t i = 0; i < cli->given_count; i++)
		if (is_one_of(cli->given[i].name, options))
			return true;
	return false;
}

/*
 * Uses the running job's size, unless the user changes it. The first `own` overrides are the plan's
 * own.
 */
static void take_size(struct arena *arena, const struct frozen *frozen, size_t own, struct job *job)
{
	struct request running = task_job_request(frozen, job->environment);
	struct request *request = &job->request;

	for (size_t i = own; i < job->recipe->overrides.count; i++) {
		enum key_id id =
			key_find(text_before_equals(arena, job->recipe->overrides.items[i]));

		if (id == KEY_GPUS)
			running.nodes = 0;
		if (id == KEY_GPU || id == KEY_GPUS_PER_NODE)
			running = (struct request){ 0 };
	}
	request->gpus_per_node = first_of(request->gpus_per_node, running.gpus_per_node);
	if (!request->nodes && !request->world)
		request->nodes = running.nodes;
}

static void inherit(const char **value, const char *variable)
{
	if (!*value)
		*value = getenv(variable);
}

static bool load_enclosing(const struct cli *cli, const struct site *site, struct job *job,
			   struct error *error)
{
	struct arena *arena = cli->arena;
	struct frozen frozen;

	if (!frozen_read(arena, getenv(FROZEN_VARIABLE), &frozen, error))
		return false;
	size_t own = frozen.recipe->overrides.count;
	if (!job_from_recipe(cli, site, frozen.recipe, job, error))
		return false;
	take_size(arena, &frozen, own, job);
	inherit(&job->partitions, "SLURM_JOB_PARTITION");
	inherit(&job->identity.account, "SLURM_JOB_ACCOUNT");
	inherit(&job->identity.qos, "SLURM_JOB_QOS");
	inherit(&job->identity.reservation, "SLURM_JOB_RESERVATION");
	if (changes_the_job(cli)) {
		note_once(
			arena,
			text_format(arena,
				    "starting from this job's plan, %s; `smoe %s none ...` starts "
				    "from nothing",
				    recipe_label(job->recipe), cli->command->name));
		return true;
	}
	/* The job has been admitted, and a policy that came later must not stop its script. */
	struct site *admitted = arena_alloc(arena, 1, sizeof(*admitted));
	*admitted = *site;
	admitted->policy_count = 0;
	job->site = admitted;
	job->running = true;
	job->request.segment = number_or(getenv("SLURM_JOB_SEGMENT_SIZE"), 1, LIMIT_SIZE, 0);
	return true;
}

/* `smoe args $SMOE_RECIPE` seems to print the job's own flags, but it lacks the job's overrides. */
static void note_lost_overrides(const struct cli *cli, const struct recipe *named)
{
	const char *plan = getenv(FROZEN_VARIABLE);
	struct arena *arena = cli->arena;
	struct frozen frozen;
	struct error error;

	if (!plan || cli->command->min_operands || cli_value(cli, "set"))
		return;
	if (!frozen_read(arena, plan, &frozen, &error))
		return;
	if (!frozen.recipe->overrides.count || !text_equal(frozen.recipe->name, named->name))
		return;
	const char *overrides = redact_overrides(arena, &frozen.recipe->overrides);
	note_once(arena, text_format(arena,
				     "this is %s without the job's %s; leave the name out to get "
				     "the job's plan",
				     named->name, text_excerpt(arena, overrides)));
}

bool job_load_placed(const struct cli *cli, struct job *job, struct bridge_place *place,
		     struct error *error)
{
	const struct site *site = job_site(cli, error);

	if (!site)
		return false;
	if (job_is_enclosing(cli))
		return load_enclosing(cli, site, job, error);
	if (!job_has_recipe(cli))
		return job_from_recipe(cli, site, arena_alloc(cli->arena, 1, sizeof(struct recipe)),
				       job, error);
	if (!load_named(cli, site, job, place, error))
		return false;
	note_lost_overrides(cli, job->recipe);
	return true;
}

bool job_load(const struct cli *cli, struct job *job, struct error *error)
{
	return job_load_placed(cli, job, &(struct bridge_place){ 0 }, error);
}
