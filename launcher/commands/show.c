/* smoe show: prints a recipe's settings and where they come from. */
#include "core/base/file.h"
#include "core/job/amend.h"
#include "core/recipe/args_text.h"
#include "core/recipe/recipe_args.h"
#include "core/recipe/recipe_file.h"
#include "core/recipe/redact.h"
#include "launcher/bridge_recipe.h"
#include "launcher/commands.h"
#include "launcher/job.h"
#include "launcher/json.h"
#include "launcher/report.h"
#include "launcher/terminal.h"

#define PLAN_LOCATION "the job's plan"

static json_object *json_settings(const struct recipe *recipe)
{
	json_object *settings = json_object_new_object();

	for (enum key_id id = 0; id < KEY_COUNT; id++)
		if (recipe->values[id].state != VALUE_UNSET)
			json_object_object_add(
				settings, keys[id].name,
				JSON_OBJECT({ "value", json_value(recipe, id) },
					    { "from", json_text(recipe->values[id].location) }));
	return settings;
}

static const char *variable_location(const struct recipe *recipe,
				     const struct env_variable *variable)
{
	const struct variable *stored = variables_find(&recipe->env, variable->name);

	if (variable->source == FROM_RECIPE && stored)
		return stored->location;
	return env_source_names[variable->source];
}

static void print_json(struct arena *arena, const struct verdict *verdict,
		       const struct bridge_recipe *bridge)
{
	const struct recipe *recipe = verdict->plan.recipe;
	const char *figure = report_published(arena, &verdict->plan);
	const char *routing = figure ? report_published_routing(recipe) : NULL;
	json_object *locations = json_object_new_object();

	for (size_t i = 0; i < verdict->env.count; i++)
		JSON_ADD(locations,
			 { verdict->env.items[i].name,
			   json_text(variable_location(recipe, &verdict->env.items[i])) });
	json_print(JSON_OBJECT(
		{ "name", json_text(recipe->name) },
		{ "origin", json_text(origin_names[recipe->origin]) },
		{ "description", json_text(recipe->description) },
		{ "files", json_words(&recipe->files) },
		{ "sources", json_words(&recipe->sources) },
		{ "model_sources", json_words(&recipe->model_sources) },
		{ "bridge_recipe", json_text(bridge->function) },
		{ "bridge_source", json_text(bridge->source) },
		{ "bridge_own_recipe", json_text(bridge->own) },
		{ "notes", json_words(&recipe->notes) },
		{ "model_notes", json_words(&recipe->model_notes) },
		{ "published_tflops", json_text(figure) },
		{ "published_routing", json_text(routing) }, { "settings", json_settings(recipe) },
		{ "plan", json_plan(&verdict->plan) }, { "env", json_env(&verdict->env, true) },
		{ "env_from", locations }, { "findings", json_findings(&verdict->findings) }));
}

static void print_heading(struct arena *arena, const char *heading)
{
	printf("\n%s\n", terminal_styled(arena, stdout, STYLE_BOLD, heading));
}

static void print_lines(struct arena *arena, const char *heading, const struct words *lines)
{
	if (lines->count)
		print_heading(arena, heading);
	for (size_t i = 0; i < lines->count; i++)
		printf("  %s\n", text_printable(arena, lines->items[i]));
}

/* One flag on each line, with its values. */
static void add_flag_rows(struct table *table, const struct recipe *recipe, enum key_id id)
{
	struct arena *arena = table->arena;
	struct words words = recipe_args(arena, recipe, id);
	struct words shown = redact_arguments(arena, &words);
	struct arguments arguments = arguments_parse(arena, &shown, NEWEST_RELEASE);

	for (size_t i = 0; i < arguments.count; i++) {
		struct words line = { 0 };

		argument_write(arena, &arguments.items[i], &line);
		table_row(table, "", text_format(arena, "  %s", args_text_write(arena, &line)));
	}
}

/* The place comes before the value, since one long value would push every place off the screen. */
static void print_section(struct arena *arena, const struct recipe *recipe, enum section section)
{
	struct table table = { .arena = arena, .columns = 2, .indent = "  " };

	for (enum key_id id = 0; id < KEY_COUNT; id++) {
		const struct value *value = &recipe->values[id];
		bool has_flags = (id == KEY_ARGS || id == KEY_MODEL_ARGS) && recipe_has(recipe, id);

		if (keys[id].section != section || value->state == VALUE_UNSET)
			continue;
		const char *place = value->location ? path_base(value->location) : NULL;

		if (has_flags) {
			table_row(&table, place, text_format(arena, "%s: ", keys[id].name));
			add_flag_rows(&table, recipe, id);
		} else {
			table_row(&table, place,
				  text_format(arena, "%s: %s", keys[id].name, value->text));
		}
	}
	if (table.cells.count)
		print_heading(arena, section_names[section]);
	table_print(&table, stdout);
}

static void print_env(struct arena *arena, const struct verdict *verdict)
{
	struct table table = { .arena = arena, .columns = 2, .indent = "  " };

	for (size_t i = 0; i < verdict->env.count; i++) {
		const struct env_variable *variable = &verdict->env.items[i];
		const char *place = path_base(variable_location(verdict->plan.recipe, variable));

		if (variable->value)
			table_row(&table, place,
				  text_format(arena, "%s=%s", variable->name,
					      env_shown_value(variable)));
		else
			table_row(&table, place, text_format(arena, "%s is unset", variable->name));
	}
	print_heading(arena, "env");
	table_print(&table, stdout);
}

static void print_text(struct arena *arena, const struct verdict *verdict,
		       const struct bridge_recipe *bridge)
{
	const struct plan *plan = &verdict->plan;
	const struct recipe *recipe = plan->recipe;
	const char *remark = bridge_recipe_remark(arena, bridge);
	struct table table = { .arena = arena, .columns = 2, .indent = "  " };

	puts(terminal_styled(arena, stdout, STYLE_BOLD,
			     text_printable(arena, recipe_label(recipe))));
	if (recipe->description)
		printf("  %s\n", text_printable(arena, text_trim(arena, recipe->description)));
	table_row(&table, "size", report_size(arena, plan));
	table_row(&table, "layout", plan_describe(arena, plan));
	table_row(&table, "published",
		  text_or_else(report_throughput(arena, plan),
			       "no throughput figure for these settings"));
	if (bridge->function)
		table_row(&table, "Bridge recipe", bridge_recipe_option(arena, bridge));
	if (remark)
		table_row(&table, "", remark);
	table_print(&table, stdout);
	for (enum section section = 0; section < SECTION_COUNT; section++)
		print_section(arena, recipe, section);
	print_env(arena, verdict);
	print_lines(arena, "notes", &recipe->notes);
	print_lines(arena, "notes on the model", &recipe->model_notes);
	print_lines(arena, "sources", &recipe->sources);
	print_lines(arena, "sources of the model", &recipe->model_sources);
	print_lines(arena, "files", &recipe->files);
	if (verdict->findings.count)
		putchar('\n');
	report_findings(&verdict->findings, SEVERITY_NOTE, stdout);
}

/*
 * A plan holds only settings. The files that it came from have the rest, as long as they still
 * give the same settings.
 */
static const struct recipe *with_provenance(struct arena *arena, const struct catalog *catalog,
					    const struct recipe *frozen)
{
	struct error error;
	struct recipe *recipe = NULL;

	if (frozen->origin != ORIGIN_USER)
		recipe = recipe_load(arena, catalog, frozen->name, &error);
	if (recipe && amend_recipe(arena, catalog, recipe, &frozen->overrides, &error) &&
	    !recipe_difference(arena, recipe, frozen)) {
		recipe->skips = frozen->skips;
		return recipe;
	}
	recipe = recipe_copy(arena, frozen);
	for (enum key_id id = 0; id < KEY_COUNT; id++)
		if (!recipe->values[id].location)
			recipe->values[id].location = PLAN_LOCATION;
	for (size_t i = 0; i < recipe->env.count; i++)
		recipe->env.items[i].location = PLAN_LOCATION;
	return recipe;
}

static int run(struct cli *cli)
{
	struct error error;
	struct verdict verdict;
	struct job job;

	if (!job_has_recipe(cli) && !cli_value(cli, "set"))
		return cli_misuse(cli, "an argument is missing: name a recipe");
	if (!job_load(cli, &job, &error))
		return cli_fail(&error);
	if (job_is_enclosing(cli))
		job.recipe = with_provenance(cli->arena, job.catalog, job.recipe);
	struct bridge_recipe bridge = bridge_recipe_for(cli->arena, job.catalog, job.recipe);
	bool ok = verdict_reach(cli->arena, &job, &verdict);
	if (cli_value(cli, "json"))
		print_json(cli->arena, &verdict, &bridge);
	else
		print_text(cli->arena, &verdict, &bridge);
	return ok ? EXIT_FINE : EXIT_REFUSED;
}

const struct command show_command = {
	.name = "show",
	.summary = "show a recipe, and where each value comes from",
	.usage = "[RECIPE] [OPTIONS]",
	.about = "Shows every key and variable beside the file and line that set it, then the\n"
		 "recipe's caveats and sources. It names the Megatron-Bridge recipe that\n"
		 "$SMOE_BRIDGE_ARGS goes with.\n" JOB_WITHOUT_RECIPE,
	.examples = "  smoe show qwen3-235b-gb200-128\n"
		    "  smoe show ./mine.yaml --set tp=2\n",
	.groups = OPTIONS_JOB | OPTIONS_JSON,
	.max_operands = 1,
	.takes_runs = true,
	.run = run,
};
