#include "core/plan/fit.h"

#include "core/plan/memory.h"
#include "launcher/commands.h"
#include "launcher/job.h"
#include "launcher/json.h"
#include "launcher/report.h"
#include "launcher/terminal.h"

#define USUAL_LIMIT 10
#define LARGEST_LIMIT 1000

#define ORDER \
	"Nearest to the recipe first, by how much TP, PP, EP, MBS, CP and ETP change.\n" \
	"That order is no throughput prediction, and the floor leaves out activations."

static json_object *json_fits(struct arena *arena, const struct fits *fits)
{
	json_object *list = json_object_new_array();

	for (size_t i = 0; i < fits->count; i++) {
		const struct fit *fit = &fits->items[i];
		json_object *object = json_object_new_object();

		json_put(object, "gpus", json_known(fit->verdict.plan.gpus));
		json_put(object, "set", json_text(words_join(arena, &fit->pairs, ",")));
		json_put(object, "floor_bytes", json_known((long)fit->floor));
		json_put(object, "spans_domains", json_object_new_boolean(fit->spans_domains));
		json_put(object, "plan", json_plan(&fit->verdict.plan));
		json_put(object, "findings", json_findings(&fit->verdict.findings));
		json_object_array_add(list, object);
	}
	return list;
}

static void print_json(struct arena *arena, const struct fitting *fitting)
{
	json_object *root = json_object_new_object();

	json_put(root, "layouts", json_fits(arena, &fitting->layouts));
	json_put(root, "nearest", json_fits(arena, &fitting->other_counts));
	json_put(root, "order", json_text(ORDER));
	json_print(root);
}

static const char *cell(struct arena *arena, long number)
{
	return number ? text_format(arena, "%ld", number) : NULL;
}

static void print_fits(struct arena *arena, const struct fits *fits)
{
	struct table table = {
		.arena = arena, .columns = 11, .right_aligned = (1 << 10) - 1, .headed = true
	};
	bool any_spans = false;

	table_row(&table, "GPUS", "TP", "PP", "VPP", "CP", "EP", "ETP", "DP", "MBS", "FLOOR GiB",
		  "--set");
	for (size_t i = 0; i < fits->count; i++) {
		const struct fit *fit = &fits->items[i];
		const struct plan *plan = &fit->verdict.plan;

		any_spans |= fit->spans_domains;
		table_row(&table,
			  text_format(arena, "%s%ld", fit->spans_domains ? "* " : "", plan->gpus),
			  cell(arena, plan->tp), cell(arena, plan->pp),
			  cell(arena, plan->vpp > 1 ? plan->vpp : 0), cell(arena, plan->cp),
			  cell(arena, plan->ep), cell(arena, plan->etp), cell(arena, plan->dp),
			  cell(arena, plan_number(plan, KEY_MBS)),
			  fit->floor > 0 ? text_format(arena, "%.1f", fit->floor / GIB) : NULL,
			  fit->pairs.count
				  ? text_shell_word(arena, words_join(arena, &fit->pairs, ","))
				  : "(as it is)");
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

	return recipe_is(after, id, was) || !was
		       ? recipe_text(after, id)
		       : text_format(arena, "%s, since %s does not suit this GPU",
				     recipe_text(after, id), was);
}

static void print_summary(struct arena *arena, const struct recipe *recipe, const struct plan *plan)
{
	struct plan own = plan_resolve(recipe, NULL, recipe_number(recipe, KEY_GPUS),
				       recipe_number(recipe, KEY_GPUS_PER_NODE));
	struct table table = { .arena = arena, .columns = 2, .indent = "  " };

	table_row(&table, "tuned for", report_size(arena, &own));
	table_row(&table, "", plan_describe(arena, &own));
	if (report_throughput(arena, &own))
		table_row(&table, "", report_throughput(arena, &own));
	table_row(&table, "global batch", recipe_text(recipe, KEY_GBS));
	table_row(&table, "dispatcher", changed(arena, recipe, plan->recipe, KEY_DISPATCHER));
	table_row(&table, "precision", changed(arena, recipe, plan->recipe, KEY_PRECISION));
	if (plan->gpu)
		table_row(&table, "GPU memory",
			  text_format(arena, "%ld GiB", plan->gpu->memory_gib));
	table_print(&table, stdout);
}

static void print_layouts(struct arena *arena, const struct recipe *recipe,
			  const struct fitting *fitting)
{
	const struct verdict *first = &fitting->layouts.items[0].verdict;
	const struct plan *plan = &fitting->unchanged.plan;
	struct findings caveats = findings_for(arena, NULL);

	print_fits(arena, &fitting->layouts);
	puts(ORDER);
	if (plan->gpu && recipe_has(recipe, KEY_MODEL) &&
	    !recipe_is(recipe, KEY_GPU, plan->gpu->name))
		printf("A recipe tuned for this GPU is a better start: smoe list --model %s --gpu "
		       "%s\n",
		       text_printable(arena,
				      text_shell_word(arena, recipe_text(recipe, KEY_MODEL))),
		       plan->gpu->name);
	for (size_t i = 0; i < first->findings.count; i++) {
		const struct finding *finding = &first->findings.items[i];

		if (finding->severity == SEVERITY_WARNING &&
		    !text_equal(finding->rule, "gpu-count"))
			findings_add(&caveats, finding->rule, "%s", finding->message)->severity =
				SEVERITY_WARNING;
	}
	report_findings(&caveats, SEVERITY_WARNING, stdout);
}

static void print_refusal(struct arena *arena, const struct fitting *fitting)
{
	const struct findings *findings = &fitting->unchanged.findings;
	const struct plan *plan = &fitting->unchanged.plan;

	puts("\nNo layout fits with this model and global batch. As the recipe stands:");
	report_findings(findings, findings_refuse(findings) ? SEVERITY_ERROR : SEVERITY_WARNING,
			stdout);
	if (fitting->other_counts.count) {
		puts("\nThe nearest counts that fit:");
		print_fits(arena, &fitting->other_counts);
	}
	if (plan->gpus < fitting->least_gpus)
		printf("Weights, gradients and FP32 Adam state fill at least %ld of these GPUs. "
		       "With an\n"
		       "offloaded or low-precision optimizer, add --skip memory-floor.\n",
		       fitting->least_gpus);
	else if (plan_has(plan, KEY_GBS))
		puts("Another global batch (--set gbs=N) allows other counts.");
}

static int run(struct cli *cli)
{
	const char *type = cli_value(cli, "gpu");
	struct value gpu = { 0 };
	long limit = USUAL_LIMIT;
	struct error error;
	struct job job;

	if (type && !value_parse(cli->arena, KEY_GPU, type, &gpu, &error))
		return cli_misuse(cli, "--gpu: %s", error.message);
	if (!cli_number(cli, "limit", LARGEST_LIMIT, &limit, &error) ||
	    !job_load(cli, &job, &error))
		return cli_fail(&error);
	if (!job.request.world && !job.request.nodes && !recipe_has(job.recipe, KEY_GPUS))
		return cli_misuse(cli, "give the size with --gpus or --nodes");

	struct fitting fitting = fit_find(cli->arena, &job, gpu_find(gpu.text), (size_t)limit);
	struct plan size = fitting.unchanged.plan;
	size.segment = 0;
	if (cli_value(cli, "json")) {
		print_json(cli->arena, &fitting);
	} else {
		printf("%s on %s\n", text_printable(cli->arena, recipe_label(job.recipe)),
		       report_size(cli->arena, &size));
		print_summary(cli->arena, job.recipe, &size);
		if (fitting.layouts.count)
			print_layouts(cli->arena, job.recipe, &fitting);
		else
			print_refusal(cli->arena, &fitting);
	}
	return fitting.layouts.count ? EXIT_FINE : EXIT_REFUSED;
}

const struct command fit_command = {
	.name = "fit",
	.summary = "list the layouts that run a recipe on other GPUs",
	.usage = "RECIPE [--gpus N] [--gpu TYPE] [OPTIONS]",
	.about = "Lists layouts for another GPU count or type. The model and the global batch are\n"
		 "kept, the memory floor fits the GPU, and TP and expert groups stay inside one\n"
		 "NVLink domain if they can. Give a row back to any command as --gpus and --set.\n"
		 "If nothing fits, it names the nearest counts that do.\n\n" ORDER "\n",
	.examples = "  smoe fit nemotron3-ultra-256 --gpus 128\n"
		    "  smoe fit dsv3-gb200-256 --gpu h100 --gpus 1024\n",
	.groups = OPTIONS_JOB | OPTIONS_JSON,
	.options =
		(const struct cli_option[]){
			{ "gpu", 0, "TYPE", "h100, b200, b300, gb200 or gb300" },
			{ "limit", 0, "N", "list up to N layouts (10)" },
			{ 0 },
		},
	.least_operands = 1,
	.most_operands = 1,
	.run = run,
};
