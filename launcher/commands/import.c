/* smoe import: writes a recipe from a trainer's own configuration. */
#include <unistd.h>

#include "launcher/commands.h"
#include "launcher/import/recipe_write.h"
#include "launcher/import/stored.h"
#include "launcher/job.h"
#include "launcher/json.h"
#include "launcher/rehearse/script_plan.h"
#include "launcher/report.h"
#include "launcher/script_job.h"

static bool states_something(const struct flags *flags)
{
	for (enum key_id id = 0; id < KEY_COUNT; id++)
		if (flags->stated_by[id])
			return true;
	for (enum flag_id flag = 0; flag < FLAG_COUNT; flag++)
		if (flags->arguments.last[flag])
			return true;
	return false;
}

static bool load_file(const struct cli *cli, const struct site *site, struct job *job,
		      struct error *error)
{
	const char *path = cli->operands.items[0];
	struct brought brought;

	if (!brought_read(cli->arena, path, (const char *const *)environ, &brought, error))
		return false;
	if (brought.kind == BROUGHT_RECIPE)
		return error_set(
			error,
			"%s is empty or a recipe already, and has no MODEL_ARGS; smoe imports a "
			"config.json, a run_config.yaml, a log or a model_config.yaml",
			path);
	return job_from_brought(cli, site, &brought, job, error);
}

static bool load_flags(const struct cli *cli, const struct site *site, struct job *job,
		       struct error *error)
{
	struct imported imported = import_flags(cli->arena, &cli->words, NULL);
	if (!states_something(&imported.run.flags))
		return error_set(error, "no word after -- is a flag that a recipe can hold; give "
					"each as a word of its own, as in -- --num-layers 12");
	import_seal(cli->arena, &imported);
	return job_from_imported(cli, site, &imported, job, error);
}

static bool load_script(const struct cli *cli, struct job *job, struct error *error)
{
	struct rehearsal rehearsal;

	if (!script_job_rehearse(cli, true, &rehearsal, error))
		return false;
	const struct start *start = script_plan_start(cli->arena, &rehearsal.outcome);
	if (!start) {
		report_findings(&rehearsal.findings, SEVERITY_WARNING, stderr);
		return error_set(error,
				 "%s starts no trainer with flags that a recipe can hold; `smoe "
				 "check --show-output` shows what it does",
				 rehearsal.script.name);
	}
	struct imported imported = import_flags(cli->arena, &start->words, NULL);
	struct recipe *recipe = imported.run.flags.recipe;
	struct launch launch = launch_of(start, &rehearsal.verdict.size);

	recipe->name = rehearsal.script.name;
	recipe->env = script_plan_exports(&rehearsal);
	if (rehearsal.verdict.plan.gpu)
		recipe_assign(cli->arena, recipe, KEY_GPU, rehearsal.verdict.plan.gpu->name, NULL,
			      error);
	recipe_put_number(cli->arena, recipe, KEY_GPUS_PER_NODE, launch.ranks_per_node);
	recipe_put_number(cli->arena, recipe, KEY_GPUS,
			  gpus_times(launch.nodes, launch.ranks_per_node));
	if (start_any_doubt(start))
		words_add(cli->arena, &recipe->notes,
			  text_format(cli->arena, "The job's flags may differ, since %s.",
				      start_any_doubt(start)));
	else
		import_seal(cli->arena, &imported);
	if (!job_from_imported(cli, rehearsal.job.site, &imported, job, error))
		return false;
	job->front_ends = rehearsal.job.front_ends;
	return true;
}

static bool load(const struct cli *cli, const struct site *site, bool is_script, struct job *job,
		 struct error *error)
{
	if (is_script)
		return load_script(cli, job, error);
	if (cli->operands.count)
		return load_file(cli, site, job, error);
	return load_flags(cli, site, job, error);
}

static struct recipe *recipe_to_print(const struct cli *cli, const struct job *job,
				      const struct verdict *verdict)
{
	struct recipe *recipe = recipe_copy(cli->arena, job->recipe);

	stored_flags_publish(cli->arena, recipe);
	if (job->request.world || job->request.nodes)
		recipe_put_number(cli->arena, recipe, KEY_GPUS, verdict->size.gpus);
	if (job->request.gpus_per_node)
		recipe_put_number(cli->arena, recipe, KEY_GPUS_PER_NODE,
				  job->request.gpus_per_node);
	recipe->description = text_format(cli->arena, "Imported from %s",
					  text_or_else(recipe->name, "a command line"));
	return recipe;
}

static void print_json(const char *yaml, const struct verdict *verdict)
{
	json_print(
		JSON_OBJECT({ "ok", json_object_new_boolean(!findings_refuse(&verdict->findings)) },
			    { "recipe", json_text(yaml) }, { "plan", json_plan(&verdict->plan) },
			    { "findings", json_findings(&verdict->findings) }));
}

static int run(struct cli *cli)
{
	struct error error;
	struct verdict verdict;
	struct job job;
	bool is_script = script_job_is_named(cli);

	if (!is_script && cli->operands.count > 1)
		return cli_unexpected(cli, 1);
	if (!is_script && !cli->operands.count == !cli->words.count)
		return cli_misuse(cli, "give either a file, or flags after --");
	const struct site *site = job_site(cli, &error);
	if (!site)
		return cli_fail(&error);
	if (!load(cli, site, is_script, &job, &error))
		return cli_fail(&error);
	/* Writing a recipe starts no job, so neither policy nor the caller's shell has a say. */
	job.environment = NULL;
	bool ok = verdict_reach_only(cli->arena, &job, PHASE_LAYOUT | PHASE_ENV, &verdict);
	const char *yaml = recipe_write(cli->arena, recipe_to_print(cli, &job, &verdict));
	if (cli_value(cli, "json")) {
		print_json(yaml, &verdict);
	} else {
		fputs(yaml, stdout);
		fflush(stdout);
		report_findings(&verdict.findings, SEVERITY_ERROR, stderr);
	}
	return ok ? EXIT_FINE : EXIT_REFUSED;
}

const struct command import_command = {
	.name = "import",
	.summary = "make a recipe from a script, a config.json, a log or flags",
	.usage = "[OPTIONS] FILE | SCRIPT [ARGUMENT...] | -- FLAGS...",
	.about = "Prints the recipe for a job script, a Hugging Face config.json,\n"
		 "Megatron-Bridge's run_config.yaml, a Megatron-LM log or model_config.yaml, a\n"
		 "checkpoint's directory, or the flags after --. Flags that no key stands for go\n"
		 "to its args, and its notes say what was left out.\n"
		 "A layout that Megatron would refuse is printed too, with exit status 1.\n",
	.examples = "  smoe import job.sh >mine.yaml\n"
		    "  smoe import config.json >mine.yaml\n"
		    "  smoe import slurm-1234.out --set gpu=gb200 >mine.yaml\n"
		    "  smoe import -- --num-layers 24 --pipeline-model-parallel-size 4\n",
	.groups = OPTIONS_JOB | OPTIONS_JSON,
	.max_operands = SIZE_MAX,
	.takes_words = true,
	.run = run,
};
