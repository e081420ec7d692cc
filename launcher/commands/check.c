#include "core/plan/memory.h"
#include "launcher/commands.h"
#include "launcher/job.h"
#include "launcher/json.h"
#include "launcher/report.h"
#include "launcher/terminal.h"

static json_object *json_memory(const struct plan *plan)
{
	struct memory memory;

	if (!memory_floor(plan, &memory))
		return NULL;
	json_object *object = json_object_new_object();
	json_put(object, "pipeline_rank", json_object_new_int64(memory.stage));
	json_put(object, "weight_bytes", json_object_new_int64((int64_t)memory.weights));
	json_put(object, "gradient_bytes", json_object_new_int64((int64_t)memory.gradients));
	json_put(object, "optimizer_bytes", json_object_new_int64((int64_t)memory.optimizer));
	json_put(object, "floor_bytes", json_object_new_int64((int64_t)memory_total(&memory)));
	json_put(object, "gpu_bytes", json_known(plan->gpu ? plan->gpu->memory_gib << 30 : 0));
	return object;
}

static json_object *json_fixes(struct arena *arena, const struct fixes *fixes)
{
	json_object *list = json_object_new_array();

	for (size_t i = 0; i < fixes->count; i++) {
		json_object *object = json_object_new_object();

		json_put(object, "gpus", json_known(fixes->items[i].gpus));
		json_put(object, "set", json_text(words_join(arena, &fixes->items[i].pairs, ",")));
		json_object_array_add(list, object);
	}
	return list;
}

static void print_json(struct arena *arena, const struct verdict *verdict,
		       const struct fixes *fixes)
{
	json_object *root = json_object_new_object();

	json_put(root, "ok", json_object_new_boolean(!findings_refuse(&verdict->findings)));
	json_put(root, "plan", json_plan(&verdict->plan));
	json_put(root, "findings", json_findings(&verdict->findings));
	json_put(root, "fixes", json_fixes(arena, fixes));
	json_put(root, "env", json_env(&verdict->env));
	json_put(root, "parameters", json_known((long)memory_parameters(&verdict->plan)));
	json_put(root, "memory", json_memory(&verdict->plan));
	json_print(root);
}

static void add_memory_rows(struct table *table, const struct plan *plan)
{
	struct arena *arena = table->arena;
	struct memory memory;

	if (!memory_floor(plan, &memory))
		return;
	const char *capacity =
		plan->gpu ? text_format(arena, " of %ld", plan->gpu->memory_gib) : "";
	table_row(table, "model", text_format(arena, "%.1fB parameters", memory.parameters / 1e9));
	table_row(table, "memory",
		  text_format(arena,
			      "at least %.1f%s GiB: weights %.1f, gradients %.1f, optimizer %.1f",
			      memory_total(&memory) / GIB, capacity, memory.weights / GIB,
			      memory.gradients / GIB, memory.optimizer / GIB));
	table_row(table, "",
		  text_format(arena,
			      "(a floor for pipeline rank %ld, without activations or buffers)",
			      memory.stage));
}

static void print_text(struct arena *arena, const struct job *job, const struct verdict *verdict,
		       const struct fixes *fixes)
{
	const struct plan *plan = &verdict->plan;
	struct table table = { .arena = arena, .columns = 2, .indent = "  " };
	bool refused = findings_refuse(&verdict->findings);

	printf("%s: %s\n", text_printable(arena, recipe_label(job->recipe)),
	       terminal_styled(arena, stdout, refused ? STYLE_RED : STYLE_GREEN,
			       refused ? "refused" : "ok"));
	table_row(&table, "size", report_size(arena, plan));
	table_row(&table, "layout", plan_describe(arena, plan));
	add_memory_rows(&table, plan);
	if (report_throughput(arena, plan))
		table_row(&table, "published", report_throughput(arena, plan));
	table_print(&table, stdout);
	report_findings(&verdict->findings, refused ? SEVERITY_WARNING : SEVERITY_NOTE, stdout);
	report_fixes(arena, job, verdict, fixes, stdout);
}

static int run(struct cli *cli)
{
	struct error error;
	struct verdict verdict;
	struct job job;

	if (!cli->operands.count && !cli_value(cli, "set"))
		return cli_misuse(cli, "name a recipe, or describe a layout with --set");
	if (!job_load(cli, &job, &error))
		return cli_fail(&error);
	bool ok = verdict_reach(cli->arena, &job, &verdict);
	struct fixes fixes = fixes_find(cli->arena, &job, &verdict);
	if (cli_value(cli, "json"))
		print_json(cli->arena, &verdict, &fixes);
	else
		print_text(cli->arena, &job, &verdict, &fixes);
	return ok ? EXIT_FINE : EXIT_REFUSED;
}

const struct command check_command = {
	.name = "check",
	.summary = "say whether a layout can run, and how to fix it",
	.usage = "[RECIPE] [OPTIONS]",
	.about = "Checks a recipe, or the keys given with --set alone, against Megatron's rules,\n"
		 "your environment and the site's policy. A refusal comes with fixes that pass.\n",
	.examples = "  smoe check nemotron3-ultra-256 --nodes 63\n"
		    "  smoe check --set model=qwen3-30b,tp=2,sp=yes,ep=8 --gpus 16\n"
		    "  smoe check dsv3-gb200-256 --site new-site.yaml --account research\n",
	.groups = OPTIONS_JOB | OPTIONS_JSON,
	.options =
		(const struct cli_option[]){
			{ "user", 0, "NAME", "try the policy as this user" },
			{ "account", 'A', "NAME", "try the policy with this account" },
			{ "qos", 'q', "NAME", "try the policy with this QOS" },
			{ 0 },
		},
	.most_operands = 1,
	.run = run,
};
