#include "core/base/file.h"
#include "launcher/commands.h"
#include "launcher/job.h"
#include "launcher/json.h"
#include "launcher/report.h"
#include "launcher/terminal.h"

static json_object *json_settings(const struct recipe *recipe)
{
	json_object *settings = json_object_new_object();

	for (enum key_id id = 0; id < KEY_COUNT; id++) {
		if (recipe->values[id].state == VALUE_UNSET)
			continue;
		json_object *setting = json_object_new_object();
		json_put(setting, "value", json_value(recipe, id));
		json_put(setting, "from", json_text(recipe->values[id].origin));
		json_put(settings, keys[id].name, setting);
	}
	return settings;
}

static const char *variable_origin(const struct recipe *recipe, const struct env_variable *variable)
{
	const struct variable *stored = variables_find(&recipe->env, variable->name);

	return variable->source == FROM_RECIPE && stored ? stored->origin
							 : env_source_names[variable->source];
}

static void print_json(const struct verdict *verdict)
{
	const struct recipe *recipe = verdict->plan.recipe;
	json_object *root = json_object_new_object();
	json_object *origins = json_object_new_object();

	for (size_t i = 0; i < verdict->env.count; i++)
		json_put(origins, verdict->env.items[i].name,
			 json_text(variable_origin(recipe, &verdict->env.items[i])));
	json_put(root, "name", json_text(recipe->name));
	json_put(root, "origin", json_text(origin_names[recipe->origin]));
	json_put(root, "description", json_text(recipe->description));
	json_put(root, "files", json_words(&recipe->files));
	json_put(root, "sources", json_words(&recipe->sources));
	json_put(root, "model_sources", json_words(&recipe->model_sources));
	json_put(root, "notes", json_words(&recipe->notes));
	json_put(root, "published_tflops", json_text(recipe->published_tflops));
	json_put(root, "settings", json_settings(recipe));
	json_put(root, "plan", json_plan(&verdict->plan));
	json_put(root, "env", json_env(&verdict->env));
	json_put(root, "env_from", origins);
	json_put(root, "findings", json_findings(&verdict->findings));
	json_print(root);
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

/* The place comes before the value, since one long value would push every place off the screen. */
static void print_section(struct arena *arena, const struct recipe *recipe, enum section section)
{
	struct table table = { .arena = arena, .columns = 2, .indent = "  " };

	for (enum key_id id = 0; id < KEY_COUNT; id++) {
		const struct value *value = &recipe->values[id];

		if (keys[id].section == section && value->state != VALUE_UNSET)
			table_row(&table, value->origin ? path_base(value->origin) : NULL,
				  text_format(arena, "%s: %s", keys[id].name, value->text));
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

		table_row(&table, path_base(variable_origin(verdict->plan.recipe, variable)),
			  text_format(arena, "%s%s%s", variable->name,
				      variable->value ? "=" : " is unset",
				      variable->value ? variable->value : ""));
	}
	print_heading(arena, "env");
	table_print(&table, stdout);
}

static void print_text(struct arena *arena, const struct verdict *verdict)
{
	const struct plan *plan = &verdict->plan;
	const struct recipe *recipe = plan->recipe;
	struct table table = { .arena = arena, .columns = 2, .indent = "  " };

	puts(terminal_styled(arena, stdout, STYLE_BOLD,
			     text_printable(arena, recipe_label(recipe))));
	if (recipe->description)
		printf("  %s\n", text_printable(arena, text_trim(arena, recipe->description)));
	table_row(&table, "size", report_size(arena, plan));
	table_row(&table, "layout", plan_describe(arena, plan));
	table_row(&table, "published",
		  report_throughput(arena, plan) ? report_throughput(arena, plan)
						 : "no throughput figure for these settings");
	table_print(&table, stdout);
	for (enum section section = 0; section < SECTION_COUNT; section++)
		print_section(arena, recipe, section);
	print_env(arena, verdict);
	print_lines(arena, "notes", &recipe->notes);
	print_lines(arena, "sources", &recipe->sources);
	print_lines(arena, "sources of the model", &recipe->model_sources);
	print_lines(arena, "files", &recipe->files);
	if (verdict->findings.count)
		putchar('\n');
	report_findings(&verdict->findings, SEVERITY_NOTE, stdout);
}

static int run(struct cli *cli)
{
	struct error error;
	struct verdict verdict;
	struct job job;

	if (!job_load(cli, &job, &error))
		return cli_fail(&error);
	bool ok = verdict_reach(cli->arena, &job, &verdict);
	if (cli_value(cli, "json"))
		print_json(&verdict);
	else
		print_text(cli->arena, &verdict);
	return ok ? EXIT_FINE : EXIT_REFUSED;
}

const struct command show_command = {
	.name = "show",
	.summary = "show a recipe, and where each value comes from",
	.usage = "RECIPE [OPTIONS]",
	.about = "Shows every key and variable beside the file and line that set it, then the\n"
		 "recipe's caveats and sources.\n",
	.examples = "  smoe show qwen3-235b-gb200-128\n"
		    "  smoe show ./mine.yaml --set tp=2\n",
	.groups = OPTIONS_JOB | OPTIONS_JSON,
	.least_operands = 1,
	.most_operands = 1,
	.run = run,
};
