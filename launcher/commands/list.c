/* smoe list: lists the recipes or the models. */
#include <fnmatch.h>

#include "core/recipe/recipe_file.h"
#include "launcher/commands.h"
#include "launcher/job.h"
#include "launcher/json.h"
#include "launcher/report.h"
#include "launcher/terminal.h"

static const enum key_id shown[] = { KEY_MODEL, KEY_GPU, KEY_GPUS,	 KEY_PRECISION, KEY_TP,
				     KEY_PP,	KEY_EP,	 KEY_DISPATCHER, KEY_ROUTING };

/* A model is chosen by its name, its family ("qwen3") or a glob. */
static bool is_wanted(const struct cli *cli, const struct recipe *recipe)
{
	const char *model = cli_value(cli, "model");
	const char *gpu = cli_value(cli, "gpu");
	const char *own = text_or_else(recipe_text(recipe, KEY_MODEL), "");

	if (gpu && !recipe_is(recipe, KEY_GPU, text_lower(cli->arena, gpu)))
		return false;
	return !model || fnmatch(model, own, FNM_CASEFOLD) == 0 ||
	       fnmatch(text_format(cli->arena, "%s-*", model), own, FNM_CASEFOLD) == 0;
}

static bool filters_are_known(const struct cli *cli, const struct catalog *catalog,
			      struct error *error)
{
	struct words models = catalog_names(cli->arena, catalog, CATALOG_MODELS);
	const char *model = cli_value(cli, "model");
	const char *gpu = cli_value(cli, "gpu");
	struct value value;

	if (gpu && !value_parse(cli->arena, KEY_GPU, gpu, &value, error))
		return error_set(error, "--gpu: %s", error->message);
	for (size_t i = 0; model && i < models.count; i++)
		if (fnmatch(text_format(cli->arena, "%s*", model), models.items[i], FNM_CASEFOLD) ==
		    0)
			return true;
	return !model || catalog_unknown(cli->arena, catalog, CATALOG_MODELS, model, error);
}

static json_object *json_recipe(const struct recipe *recipe)
{
	json_object *object = JSON_OBJECT({ "name", json_text(recipe->name) },
					  { "origin", json_text(origin_names[recipe->origin]) },
					  { "description", json_text(recipe->description) });

	for (size_t i = 0; i < COUNT_OF(shown); i++)
		JSON_ADD(object, { keys[shown[i]].name, json_value(recipe, shown[i]) });
	return JSON_ADD(object, { "published_tflops", json_text(recipe->published_tflops) },
			{ "published_routing", json_text(report_published_routing(recipe)) });
}

static const char *routing_cell(const char *routing)
{
	if (text_equal(routing, "forced-balance"))
		return "forced";
	return routing;
}

static void add_row(struct table *table, const struct recipe *recipe)
{
	struct plan plan = plan_resolve(recipe, NULL, 0, 0);

	table_row(table, recipe->name, recipe_text(recipe, KEY_GPU), recipe_text(recipe, KEY_GPUS),
		  recipe_text(recipe, KEY_PRECISION),
		  text_format(table->arena, "%ld/%ld/%ld", plan.tp, plan.pp, plan.ep),
		  recipe_text(recipe, KEY_DISPATCHER),
		  routing_cell(recipe_text(recipe, KEY_ROUTING)), recipe->published_tflops,
		  routing_cell(report_published_routing(recipe)));
}

static int run(struct cli *cli)
{
	struct table table = {
		.arena = cli->arena, .columns = 9, .right_aligned = 1 << 2 | 1 << 7, .headed = true
	};
	struct error error;
	const struct site *site = job_site(cli, &error);

	if (!site)
		return cli_fail(&error);
	struct catalog catalog = job_catalog(cli, site);
	struct words names = catalog_names(cli->arena, &catalog, CATALOG_RECIPES);
	if (!filters_are_known(cli, &catalog, &error))
		return cli_fail(&error);

	json_object *recipes = json_object_new_array();
	table_row(&table, "RECIPE", "GPU", "GPUS", "PRECISION", "TP/PP/EP", "DISPATCHER", "ROUTING",
		  "TFLOP/S", "WITH");
	for (size_t i = 0; i < names.count; i++) {
		struct arena scratch = { 0 };
		const struct recipe *recipe =
			recipe_load(&scratch, &catalog, names.items[i], &error);

		if (!recipe) {
			fprintf(stderr, "smoe: warning: %s\n", error.message);
		} else if (is_wanted(cli, recipe)) {
			json_object_array_add(recipes, json_recipe(recipe));
			add_row(&table, recipe);
		}
		arena_release(&scratch);
	}
	if (cli_value(cli, "json")) {
		json_print(JSON_OBJECT({ "recipes", recipes }));
		return EXIT_FINE;
	}
	json_object_put(recipes);
	if (table.cells.count == table.columns) {
		fputs("smoe: no recipe matches; `smoe fit` adapts one to another GPU\n", stderr);
		return EXIT_FINE;
	}
	table_print(&table, stdout);
	fflush(stdout);
	fputs("TFLOP/s per GPU is a published planning figure, not a promise. WITH is the routing\n"
	      "that it is for: --set routing=forced-balance gives a benchmark's, which trains no\n"
	      "useful model. `smoe show RECIPE` has the sources.\n",
	      stderr);
	return EXIT_FINE;
}

const struct command list_command = {
	.name = "list",
	.summary = "list the recipes",
	.usage = "[OPTIONS]",
	.about = "Lists the site's recipes and the built-in ones.\n",
	.examples = "  smoe list --model dsv3 --gpu gb200\n"
		    "  smoe list --model qwen3\n",
	.groups = OPTIONS_SITE | OPTIONS_JSON,
	.options =
		(const struct cli_option[]){
			{ "model", 0, "NAME", "only this model, family or glob" },
			{ "gpu", 0, "NAME", "only recipes for this GPU" },
			{ 0 },
		},
	.run = run,
};
