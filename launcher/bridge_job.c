#include "launcher/bridge_job.h"

#include <fnmatch.h>
#include <string.h>

#include "launcher/bridge/fixes.h"
#include "launcher/resolve.h"

/* The job's keys become the command's, under the same --set. */
static bool take_run(const struct cli *cli, const struct invocation *command, struct job *job,
		     struct error *error)
{
	const struct resolved *resolved = command->first.resolved;
	struct arena *arena = cli->arena;

	if (!job_from_command(cli, job->site, command, job, error))
		return false;
	if (!resolved)
		return true;
	struct recipe *recipe = job->run->flags.recipe;

	recipe->name = resolved->name;
	recipe->notes = (struct words){ 0 };
	if (resolved->gpu && !recipe_has(recipe, KEY_GPU))
		recipe_assign(arena, recipe, KEY_GPU, resolved->gpu->name, NULL, error);
	if (!request_states_size(&job->request) && !recipe_has(recipe, KEY_GPUS))
		recipe_put_number(arena, recipe, KEY_GPUS, resolved->gpus);
	for (size_t i = 0; i < resolved->variables.count; i++)
		variables_put(arena, &recipe->env, resolved->variables.items[i]);
	return true;
}

static bool resolve_job(const struct cli *cli, struct invocation *command, struct job *job,
			struct bridge_place *place, struct error *error)
{
	place->more = bridge_overrides_of(cli->arena, place->plan, 0);
	resolve_bridge(cli->arena, place, command);
	if (!take_run(cli, command, job, error))
		return false;
	if (place->plan->gpus || !request_states_size(&job->request))
		return true;
	/* A count of nodes gives a size only now that the recipe has told its GPU. */
	place->plan =
		resolve_place_here(cli->arena, job, cli->install.data_dir, &command->first).plan;
	resolve_bridge(cli->arena, place, command);
	return take_run(cli, command, job, error);
}

bool bridge_job_from_command(const struct cli *cli, struct invocation *command, struct job *job,
			     struct bridge_place *place, struct error *error)
{
	if (!bridge_is_called(&command->first.words))
		return true;
	*place = resolve_place_here(cli->arena, job, cli->install.data_dir, &command->first);
	return resolve_job(cli, command, job, place, error);
}

void bridge_job_resolve_beside(const struct cli *cli, const struct job *job,
			       struct invocation *command)
{
	struct job alone = *job;
	struct verdict verdict;

	alone.command = NULL;
	alone.front_ends = MEGATRON_BRIDGE;
	if (!bridge_is_called(&command->first.words) ||
	    !verdict_reach(cli->arena, &alone, &verdict))
		return;
	struct bridge_place place =
		resolve_place_here(cli->arena, job, cli->install.data_dir, &command->first);

	resolve_bridge(cli->arena, &place, command);
}

static struct words runner_words(struct arena *arena, const char *name)
{
	return words_from(arena, (const char *const[]){ "run_recipe.py", "--recipe", name, NULL });
}

struct findings bridge_job_try_plan(const struct cli *cli, const struct job *job, const char *base)
{
	struct words words = runner_words(cli->arena, base);
	struct findings errors = { .arena = cli->arena };
	struct job tried = *job;
	struct verdict verdict;

	words_add(cli->arena, &words, "$SMOE_BRIDGE_ARGS");
	struct invocation command = command_inspect(cli->arena, &words);

	bridge_job_resolve_beside(cli, job, &command);
	tried.command = &command;
	verdict_reach(cli->arena, &tried, &verdict);
	findings_take(&errors, &verdict.findings, SEVERITY_ERROR);
	return errors;
}

bool bridge_job_is_named(const struct cli *cli, const struct catalog *catalog)
{
	size_t place = 0;

	if (!cli->command->takes_runs || !cli->operands.count)
		return false;
	const char *name = cli->operands.items[0];

	return text_ends_with(name, "_config") && !catalog_is_path(name) &&
	       !catalog_find(cli->arena, catalog, CATALOG_RECIPES, name, &place);
}

static bool is_file(const char *word)
{
	return !strchr(word, '=') && (fnmatch("*.yaml", word, FNM_CASEFOLD) == 0 ||
				      fnmatch("*.yml", word, FNM_CASEFOLD) == 0);
}

/* A name that gave no run is bad input, unless Bridge would refuse it: that is a verdict. */
static bool is_refusal(const struct trainer_command *command, const char *name, struct error *error)
{
	const struct objections *objections = &command->objections;

	for (size_t i = 0; i < objections->count; i++)
		if (objections->items[i].rule->severity == SEVERITY_ERROR)
			return true;
	if (objections->count)
		return error_set(error, "%s", objections->items[objections->count - 1].message);
	return error_set(
		error,
		"smoe cannot follow these arguments of %s; give only its runner's options, "
		"and overrides with plain values",
		name);
}

bool bridge_job_from_name(const struct cli *cli, const struct site *site, struct job *job,
			  struct bridge_place *place, struct error *error)
{
	struct arena *arena = cli->arena;
	struct invocation *command = arena_alloc(arena, 1, sizeof(*command));
	const char *name = cli->operands.items[0];
	struct words words = runner_words(arena, name);
	const struct node *file = NULL;

	for (size_t i = 0; i < cli->words.count; i++) {
		const char *word = cli->words.items[i];

		if (i || !is_file(word))
			words_add(arena, &words, word);
		else if (!(file = document_read(arena, word, NULL, DUPLICATES_KEPT, error)))
			return false;
	}
	*command = command_inspect(arena, &words);
	if (!job_from_command(cli, site, command, job, error))
		return false;
	*place = resolve_place_here(arena, job, cli->install.data_dir, &command->first);
	place->file = file;
	place->is_recipe_alone = true;
	if (!resolve_job(cli, command, job, place, error))
		return false;
	return job->run->resolved || is_refusal(&command->first, name, error);
}

bool bridge_job_from_saved(const struct cli *cli, const struct site *site,
			   const struct brought *brought, struct job *job, struct error *error)
{
	const struct recipe *imported = brought->imported.run.flags.recipe;
	struct invocation *command = arena_alloc(cli->arena, 1, sizeof(*command));

	command->other_trainer = true;
	command->first = (struct trainer_command){ imported->files, .resolved = brought->resolved };
	*job = (struct job){ .site = site };
	if (!take_run(cli, command, job, error))
		return false;
	struct recipe *recipe = job->run->flags.recipe;

	recipe->name = imported->name;
	recipe->files = imported->files;
	if (!recipe_has(recipe, KEY_GPUS))
		recipe_put(cli->arena, recipe, KEY_GPUS, imported->values[KEY_GPUS]);
	return true;
}
