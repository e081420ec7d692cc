/* smoe fit: lists the layouts that work for a model on some number of GPUs. */
#include "launcher/fit/fit.h"

#include <strings.h>

#include "launcher/commands.h"
#include "launcher/job_files.h"
#include "launcher/json.h"
#include "launcher/report.h"
#include "launcher/terminal.h"
#include "core/memory/floor.h"
#include "core/memory/model.h"
#include "core/recipe/overrides.h"
#include "launcher/fit/cost.h"
#include "launcher/fit/setting.h"
#include "launcher/picture/memory.h"

#define USUAL_LIMIT 10
#define MAX_LIMIT 1000

#define NEAREST_IN_WORDS \
	"Nearest to the recipe first, by how much TP, PP, EP, MBS, CP and ETP change."
#define NO_PROMISE "That order is no throughput prediction, and the peak is an estimate."

static const char *order_of(const struct fitting *fitting)
{
	if (fitting->bare)
		return COST_IN_WORDS "\n" NO_PROMISE;
	return NEAREST_IN_WORDS "\n" NO_PROMISE;
}

/* 0 if the shape says too little. */
static double floor_bytes(const struct plan *plan)
{
	struct floor floor;

	if (!floor_find(plan, FLOOR_OPTIMIZER, &floor))
		return 0;
	return floor_total(&floor);
}

/* The nearest counts have no numbers, so their `first_row` is 0. */
static json_object *json_fits(struct arena *arena, const struct fits *fits, long first_row)
{
	json_object *list = json_object_new_array();

	for (size_t i = 0; i < fits->count; i++) {
		const struct fit *fit = &fits->items[i];

		json_object *row = NULL;

		if (first_row)
			row = json_known(first_row + (long)i);
		json_object_array_add(
			list,
			JSON_OBJECT(
				{ "row", row }, { "gpus", json_known(fit->verdict.plan.gpus) },
				{ "set", json_text(words_join(arena, &fit->pairs, ",")) },
				{ "floor_bytes",
				  json_known((long)floor_bytes(&fit->verdict.plan)) },
				{ "memory", memory_json(&fit->verdict) },
				{ "cost", json_figure(fit->cost) },
				{ "spans_domains", json_object_new_boolean(fit->spans_domains) },
				{ "plan", json_plan(&fit->verdict.plan) },
				{ "findings", json_findings(&fit->verdict.findings) }));
	}
	return list;
}

static void print_json(struct arena *arena, const struct fitting *fitting, long first_row)
{
	json_print(JSON_OBJECT({ "layouts", json_fits(arena, &fitting->layouts, first_row) },
			       { "nearest", json_fits(arena, &fitting->other_counts, 0) },
			       { "fewest_gpus", json_known(fitting->fewest_gpus) },
			       { "order", json_text(order_of(fitting)) }));
}

static const char *cell(struct arena *arena, long number)
{
	return number ? text_format(arena, "%ld", number) : NULL;
}

/* The peak, or else the floor. NULL if neither is known. */
static const char *memory_cell(struct arena *arena, const struct verdict *verdict)
{
	double bytes = verdict->peak.total;

	if (!verdict->peak.ranks)
		bytes = floor_bytes(&verdict->plan);
	if (bytes > 0)
		return text_format(arena, "%.1f", bytes / GIB);
	return NULL;
}

static void add_fit_row(struct table *table, const struct fit *fit, long row)
{
	struct arena *arena = table->arena;
	const struct plan *plan = &fit->verdict.plan;
	const char *mark = fit->spans_domains ? "* " : "";
	const char *vpp = plan->vpp > 1 ? cell(arena, plan->vpp) : NULL;
	const char *overrides = "(as it is)";

	if (fit->pairs.count)
		overrides = text_shell_word(arena, words_join(arena, &fit->pairs, ","));
	table_row(table, cell(arena, row), text_format(arena, "%s%ld", mark, plan->gpus),
		  cell(arena, plan->tp), cell(arena, plan->pp), vpp, cell(arena, plan->cp),
		  cell(arena, plan->ep), cell(arena, plan->etp), cell(arena, plan->dp),
		  cell(arena, plan_number(plan, KEY_MBS)), memory_cell(arena, &fit->verdict),
		  recipe_text(plan->recipe, KEY_DISPATCHER), overrides);
}

static void print_fits(struct arena *arena, const struct fits *fits, bool numbered)
{
	struct table table = {
		.arena = arena, .columns = 13, .right_aligned = (1 << 11) - 1, .headed = true
	};
	const char *memory = fits->items[0].verdict.peak.ranks ? "PEAK GiB" : "FLOOR GiB";
	bool any_spans = false;

	table_row(&table, "ROW", "GPUS", "TP", "PP", "VPP", "CP", "EP", "ETP", "DP", "MBS", memory,
		  "DISPATCHER", "--set");
	for (size_t i = 0; i < fits->count; i++) {
		any_spans |= fits->items[i].spans_domains;
		add_fit_row(&table, &fits->items[i], numbered ? (long)i + 1 : 0);
	}
	putchar('\n');
	table_print(&table, stdout);
	putchar('\n');
	if (any_spans)
		puts("* A TP or expert group spans NVLink domains.");
}

static const char *changed(struct arena *arena, const struct recipe *before,
			   const struct recipe *after, enum key_id id)
{
	const char *was = recipe_text(before, id);

	if (!was || recipe_is(after, id, was))
		return recipe_text(after, id);
	return text_format(arena, "%s, since %s does not suit this GPU", recipe_text(after, id),
			   was);
}

static void add_recipe_rows(struct table *table, const struct recipe *recipe,
			    const struct plan *plan)
{
	struct arena *arena = table->arena;
	struct plan own = plan_resolve(recipe, NULL, recipe_number(recipe, KEY_GPUS),
				       recipe_number(recipe, KEY_GPUS_PER_NODE));

	table_row(table, "tuned for", report_size(arena, &own));
	table_row(table, "", plan_describe(arena, &own));
	if (report_throughput(arena, &own))
		table_row(table, "", report_throughput(arena, &own));
	table_row(table, "global batch", recipe_text(recipe, KEY_GBS));
	table_row(table, "dispatcher", changed(arena, recipe, plan->recipe, KEY_DISPATCHER));
	table_row(table, "precision", changed(arena, recipe, plan->recipe, KEY_PRECISION));
}

static void add_setting_row(struct table *table, const char *title, const struct recipe *recipe,
			    const struct plan *plan, enum key_id id)
{
	const char *text = recipe_text(plan->recipe, id);

	if (!text)
		return;
	if (!recipe_has(recipe, id))
		text = text_format(table->arena, "%s, assumed; --set %s= gives another", text,
				   keys[id].name);
	table_row(table, title, text);
}

static void print_summary(struct arena *arena, const struct recipe *recipe,
			  const struct fitting *fitting)
{
	struct plan plan = fitting->unchanged.plan;
	struct table table = { .arena = arena, .columns = 2, .indent = "  " };

	if (fitting->bare && fitting->layouts.count)
		plan = fitting->layouts.items[0].verdict.plan;
	plan.segment = 0;
	printf("%s on %s\n", text_printable(arena, recipe_label(recipe)),
	       report_size(arena, &plan));
	if (fitting->bare) {
		if (model_parameters(&plan) > 0)
			table_row(&table, "model",
				  text_format(arena, "%.1fB parameters",
					      model_parameters(&plan) / 1e9));
		add_setting_row(&table, "global batch", recipe, &plan, KEY_GBS);
		add_setting_row(&table, "sequence", recipe, &plan, KEY_SEQ);
		add_setting_row(&table, "precision", recipe, &plan, KEY_PRECISION);
	} else {
		add_recipe_rows(&table, recipe, &plan);
	}
	if (plan_gpu_gib(&plan))
		table_row(&table, "GPU memory", text_format(arena, "%ld GiB", plan_gpu_gib(&plan)));
	if (fitting->fewest_gpus)
		table_row(&table, "fewest GPUs",
			  text_format(arena, "%ld hold the model", fitting->fewest_gpus));
	table_print(&table, stdout);
}

/* Whether the catalog may have a recipe for the same model that is tuned for this GPU. */
static bool may_have_better_recipe(const struct recipe *recipe, const struct gpu *gpu)
{
	if (!gpu || gpu->tuned_as || recipe_is(recipe, KEY_GPU, gpu->name))
		return false;
	return recipe_has(recipe, KEY_MODEL) && !catalog_is_path(recipe_text(recipe, KEY_MODEL));
}

static void print_layouts(struct arena *arena, const struct recipe *recipe,
			  const struct fitting *fitting)
{
	const struct verdict *first = &fitting->layouts.items[0].verdict;
	const struct plan *plan = &fitting->unchanged.plan;
	struct findings caveats = { .arena = arena };

	print_fits(arena, &fitting->layouts, true);
	puts(order_of(fitting));
	if (may_have_better_recipe(recipe, plan->gpu))
		printf("A recipe tuned for this GPU is a better start: smoe list --model %s --gpu "
		       "%s\n",
		       text_printable(arena,
				      text_shell_word(arena, recipe_text(recipe, KEY_MODEL))),
		       plan->gpu->name);
	for (size_t i = 0; i < first->findings.count; i++) {
		const struct finding *finding = &first->findings.items[i];

		if (finding->severity == SEVERITY_WARNING && !finding_is(finding, RULE_GPU_COUNT))
			findings_append(&caveats, *finding);
	}
	report_findings(&caveats, SEVERITY_WARNING, stdout);
}

static void print_refusal(struct arena *arena, const struct fitting *fitting)
{
	const struct findings *findings = &fitting->unchanged.findings;
	const struct plan *plan = &fitting->unchanged.plan;
	const char *heading = fitting->bare ? "With no size changed" : "As the recipe stands";
	enum severity shown = findings_refuse(findings) ? SEVERITY_ERROR : SEVERITY_WARNING;

	printf("\nNo layout fits with this model and global batch. %s:\n", heading);
	report_findings(findings, shown, stdout);
	if (fitting->other_counts.count) {
		puts("\nThe nearest counts that fit:");
		print_fits(arena, &fitting->other_counts, false);
	}
	if (plan->gpus < fitting->min_gpus)
		printf("Weights, gradients and the optimizer's state fill at least %ld of these "
		       "GPUs.\nIf your flags shrink or offload those, give them with --set "
		       "args=.\n--skip memory-floor lifts the limit.\n",
		       fitting->min_gpus);
	else if (plan_has(plan, KEY_GBS))
		puts("Another global batch (--set gbs=N) allows other counts.");
}

static const char *place_note(struct arena *arena, const struct job *job, const struct gpu *gpu)
{
	if (job->request.other_cluster)
		return text_format(arena,
				   "no partition has %s GPUs, so this is for another cluster",
				   gpu->name);
	if (strcasecmp(job->partitions, "default") == 0)
		return text_format(arena,
				   "this is for the partitions that the site file does not list, "
				   "which have %s GPUs",
				   gpu->name);
	return text_format(
		arena, "this is for partition %s, which has %s GPUs; give it to -p with each row",
		text_printable(arena, job->partitions), gpu->name);
}

/* Standard output goes into another command's --set, so it gets the row or nothing. */
static int print_row(const struct cli *cli, const struct job *job, struct fitting fitting, long row)
{
	size_t count = fitting.layouts.count;

	if (!count) {
		fprintf(stderr,
			"smoe: there is no row %ld, since no layout fits; leave out --row to see "
			"why\n",
			row);
		return EXIT_REFUSED;
	}
	if ((size_t)row > count) {
		fprintf(stderr, "smoe: there is no row %ld; the table has %zu row%s\n", row, count,
			plural((long)count));
		return EXIT_USAGE;
	}
	fitting.layouts = (struct fits){ &fitting.layouts.items[row - 1], 1 };
	if (cli_value(cli, "json"))
		print_json(cli->arena, &fitting, row);
	else
		puts(fit_overrides(cli->arena, job, fitting.layouts.items));
	return EXIT_FINE;
}

/*
 * A recipe's layouts are found in their order. A bare model's are sorted afterwards, so a search
 * that stopped early could number them differently.
 */
static size_t rows_to_find(const struct job *job, long wanted)
{
	if (setting_is_bare(job->recipe))
		return MAX_LIMIT;
	return (size_t)wanted;
}

static int run(struct cli *cli)
{
	const char *type = cli_value(cli, "gpu");
	struct value gpu = { 0 };
	long limit = USUAL_LIMIT;
	long row = 0;
	struct error error;
	struct job job;

	if (type && !value_parse(cli->arena, KEY_GPU, type, &gpu, &error))
		return cli_misuse(cli, "--gpu: %s", error.message);
	if (!cli_number(cli, "limit", MAX_LIMIT, &limit, &error) ||
	    !cli_number(cli, "row", MAX_LIMIT, &row, &error) || !job_load(cli, &job, &error))
		return cli_fail(&error);
	if (!job_has_recipe(cli) && !cli_value(cli, "set"))
		return cli_misuse(cli, "name a recipe or a config.json, or a model with --set");

	if (!type && overrides_include(job.recipe, KEY_GPU))
		gpu = job.recipe->values[KEY_GPU];
	const struct gpu *wanted = gpu_find(gpu.text);
	bool moved = wanted && setting_move_to_gpu(cli->arena, &job, wanted);
	if (moved && cli_value(cli, "partition"))
		return cli_misuse(
			cli, "partition %s has no %s GPUs; leave out the partition or the GPU",
			text_excerpt(cli->arena, cli_value(cli, "partition")), wanted->name);
	if (moved)
		report_line(cli->arena, SEVERITY_NOTE, place_note(cli->arena, &job, wanted),
			    stderr);

	job_files_judge(cli, &job, job_files_here(cli), FILES_CHECKPOINT);
	if (job.ties && ties_bind(job.ties))
		report_line(cli->arena, SEVERITY_NOTE,
			    "only layouts that can load the checkpoint's state are listed", stderr);
	struct fitting fitting =
		fit_find(cli->arena, &job, wanted, rows_to_find(&job, first_of(row, limit)));
	if (!fitting.unchanged.plan.gpus && !job.request.world && !job.request.nodes &&
	    !plan_gpu_gib(&fitting.unchanged.plan))
		return cli_misuse(cli,
				  "give the size with --gpus or --nodes, or the GPU with --gpu");
	if (row)
		return print_row(cli, &job, fitting, row);
	if (fitting.layouts.count > (size_t)limit)
		fitting.layouts.count = (size_t)limit;
	if (cli_value(cli, "json")) {
		print_json(cli->arena, &fitting, 1);
	} else {
		print_summary(cli->arena, job.recipe, &fitting);
		if (fitting.layouts.count)
			print_layouts(cli->arena, job.recipe, &fitting);
		else
			print_refusal(cli->arena, &fitting);
	}
	return fitting.layouts.count ? EXIT_FINE : EXIT_REFUSED;
}

const struct command fit_command = {
	.name = "fit",
	.summary = "list the layouts that fit a model or a recipe on some GPUs",
	.usage = "[RECIPE | config.json | CHECKPOINT] [--gpus N] [OPTIONS]",
	.about =
		"Lists layouts whose peak memory fits, with recomputation where they need it. The\n"
		"model and the global batch are kept. Give what --row prints to any command as\n"
		"--set. Without --gpus it names the fewest GPUs that hold the model, and if\n"
		"nothing fits, the nearest counts that do.\n\n" NEAREST_IN_WORDS "\n"
		"For a model that has no recipe:\n" COST_IN_WORDS "\n" NO_PROMISE "\n",
	.examples = "  smoe fit nemotron3-ultra-256 --gpus 128\n"
		    "  smoe fit dsv3-gb200-256 --gpu h100 --gpus 1024\n"
		    "  smoe fit --set model=qwen3-235b,gbs=2048 --gpu gb200 --gpus 128\n",
	.groups = OPTIONS_JOB | OPTIONS_JSON,
	.options =
		(const struct cli_option[]){
			{ "gpu", 0, "TYPE", "another GPU, such as h100 or gb300" },
			{ "limit", 0, "N", "list up to N layouts (10)" },
			{ "row", 0, "N", "print only row N, as overrides for --set" },
			{ 0 },
		},
	.max_operands = 1,
	.takes_runs = true,
	.run = run,
};
