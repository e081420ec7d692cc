#include "core/recipe/recipe_write.h"
#include "launcher/commands.h"
#include "launcher/job.h"
#include "launcher/json.h"
#include "launcher/report.h"

static bool states_something(const struct flags *flags)
{
	for (enum key_id id = 0; id < KEY_COUNT; id++)
		if (flags->stated_by[id])
			return true;
	return false;
}

static bool load(const struct cli *cli, const struct site *site, struct job *job,
		 struct error *error)
{
	struct source source;

	if (cli->operands.count)
		return source_read(cli->arena, cli->operands.items[0], &source, error) &&
		       job_from_config(cli, site, &source, job, error);
	struct imported imported = import_flags(cli->arena, &cli->words, NULL);
	if (!states_something(&imported.flags))
		return error_set(error, "no word after -- is a flag that a recipe can hold; give "
					"each as a word of its own, as in -- --num-layers 12");
	return job_from_imported(cli, site, &imported, job, error);
}

static void put_size(struct arena *arena, struct recipe *recipe, enum key_id id, long size)
{
	struct error out_of_range_is_a_finding;

	recipe_assign(arena, recipe, id, text_format(arena, "%ld", size), NULL,
		      &out_of_range_is_a_finding);
}

static struct recipe *recipe_to_print(const struct cli *cli, const struct job *job,
				      const struct verdict *verdict)
{
	struct recipe *recipe = recipe_copy(cli->arena, job->recipe);

	if (job->request.world || job->request.nodes)
		put_size(cli->arena, recipe, KEY_GPUS, verdict->size.gpus);
	if (job->request.gpus_per_node)
		put_size(cli->arena, recipe, KEY_GPUS_PER_NODE, job->request.gpus_per_node);
	recipe->description = text_format(cli->arena, "Imported from %s",
					  recipe->name ? recipe->name : "a command line");
	return recipe;
}

static void print_json(const char *yaml, const struct verdict *verdict)
{
	json_object *root = json_object_new_object();

	json_put(root, "ok", json_object_new_boolean(!findings_refuse(&verdict->findings)));
	json_put(root, "recipe", json_text(yaml));
	json_put(root, "plan", json_plan(&verdict->plan));
	json_put(root, "findings", json_findings(&verdict->findings));
	json_print(root);
}

static int run(struct cli *cli)
{
	struct error error;
	struct verdict verdict;
	struct job job;

	if (!cli->operands.count == !cli->words.count)
		return cli_misuse(cli, "give either a " CONFIG_FILE ", or flags after --");
	const struct site *site = job_site(cli, &error);
	if (!site)
		return cli_fail(&error);
	/* Writing a recipe starts no job, so neither policy nor the caller's shell has a say. */
	struct site lenient = *site;
	lenient.policy_count = 0;
	if (!load(cli, &lenient, &job, &error))
		return cli_fail(&error);
	job.environment = NULL;
	bool ok = verdict_reach(cli->arena, &job, &verdict);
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
	.summary = "make a recipe from Megatron-LM's flags or test configuration",
	.usage = "FILE [OPTIONS] | [OPTIONS] -- FLAGS...",
	.about =
		"Prints the recipe for a model_config.yaml, or for the flags after --. Flags that\n"
		"no recipe key stands for, such as the learning rate, stay on your command line.\n"
		"A layout that Megatron would refuse is printed too, with exit status 1.\n",
	.examples = "  smoe import model_config.yaml --gpus 8 --set gpu=gb200 >mine.yaml\n"
		    "  smoe import -- --num-layers 24 --pipeline-model-parallel-size 4\n",
	.groups = OPTIONS_JOB | OPTIONS_JSON,
	.most_operands = 1,
	.takes_words = true,
	.run = run,
};
