#include "launcher/job.h"

#include <pwd.h>
#include <stdlib.h>
#include <unistd.h>

#include "core/base/limits.h"
#include "core/base/number.h"
#include "core/recipe/overrides.h"
#include "core/recipe/recipe_file.h"

const struct site *job_site(const struct cli *cli, struct error *error)
{
	struct site *site = arena_alloc(cli->arena, 1, sizeof(*site));
	const char *named = cli_value(cli, "site");
	const char *inherited = getenv(SITE_VARIABLE);
	/* These are the user's own choice of file, checked only for the user's own sake. */
	bool ok = named ? site_load(cli->arena, named, NULL, site, error)
			: site_load_optional(cli->arena,
					     inherited && *inherited ? inherited
								     : cli->install.site_file,
					     NULL, site, error);

	return ok ? site : NULL;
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
	struct identity identity = { cli_value(cli, "user"), cli_value(cli, "account"),
				     cli_value(cli, "qos") };
	const struct passwd *self =
		identity.user || !site->policy_count ? NULL : getpwuid(getuid());

	if (self)
		identity.user = arena_strdup(cli->arena, self->pw_name);
	return identity;
}

bool job_from_recipe(const struct cli *cli, const struct site *site, struct recipe *recipe,
		     struct job *job, struct error *error)
{
	struct catalog catalog = job_catalog(cli, site);
	struct words sets = cli_values(cli, "set");
	struct words skips = cli_values(cli, "skip");

	*job = (struct job){ .recipe = recipe,
			     .site = site,
			     .partitions = cli_value(cli, "partition"),
			     .identity = read_identity(cli, site),
			     .environment = (const char *const *)environ };
	if (!overrides_apply_texts(cli->arena, &catalog, recipe, &sets, error))
		return error_set(error, "--set: %s", error->message);
	if (!overrides_skip(cli->arena, recipe, words_join(cli->arena, &skips, ","), error))
		return error_set(error, "--skip: %s", error->message);
	return read_request(cli, &job->request, error);
}

bool job_from_imported(const struct cli *cli, const struct site *site,
		       const struct imported *imported, struct job *job, struct error *error)
{
	if (!job_from_recipe(cli, site, imported->flags.recipe, job, error))
		return false;
	enum key_id id = import_unsettled(imported);
	return id == KEY_COUNT || error_set(error, "%s (or give --set %s=VALUE)",
					    imported->problems[id], keys[id].name);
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

bool job_from_config(const struct cli *cli, const struct site *site, const struct source *source,
		     struct job *job, struct error *error)
{
	struct config config;

	if (!config_from_source(cli->arena, source, (const char *const *)environ, &config, error) ||
	    !job_from_imported(cli, site, &config.runs[0].imported, job, error))
		return false;
	if (config.runs[0].gpus_per_node)
		use_part_of_each_node(&job->request, config.runs[0].gpus_per_node);
	return true;
}

bool job_load(const struct cli *cli, struct job *job, struct error *error)
{
	const struct site *site = job_site(cli, error);
	const char *reference = cli->operands.count ? cli->operands.items[0] : NULL;
	struct source source;

	if (!site)
		return false;
	if (reference && catalog_is_path(reference) &&
	    source_read(cli->arena, reference, &source, error) && config_recognised(source.root))
		return job_from_config(cli, site, &source, job, error);
	struct catalog catalog = job_catalog(cli, site);
	struct recipe *recipe = reference ? recipe_load(cli->arena, &catalog, reference, error)
					  : arena_alloc(cli->arena, 1, sizeof(*recipe));
	return recipe && job_from_recipe(cli, site, recipe, job, error);
}
