/* A new allocation with a recipe, from sbatch, salloc or a first srun. */
#include <stdlib.h>

#include "core/base/number.h"
#include "core/plan/fixes.h"
#include "core/plan/segment.h"
#include "spank/client.h"
#include "spank/internals.h"

void submit_refuse_heterogeneous(void)
{
	client_refuse(
		"a recipe describes one set of identical nodes, not a heterogeneous job; submit "
		"the training part on its own [heterogeneous-job]");
}

/* A fix in the user's own spelling, to add at the end of the same command. */
static const char *fix_options(struct arena *arena, const struct request *asked,
			       const struct verdict *verdict, const struct fix *fix)
{
	const struct size *size = &fix->size;
	struct words options = { 0 };
	struct words pairs = { 0 };

	if (fix->gpus != verdict->plan.gpus) {
		words_add(arena, &options, text_format(arena, "--nodes=%ld", size->nodes));
		if (asked->tasks)
			words_add(arena, &options,
				  text_format(arena, "--ntasks=%ld",
					      size->nodes * size->tasks_per_node));
		if (asked->gpus)
			words_add(arena, &options,
				  text_format(arena, "--gpus=%s%s%ld",
					      asked->gpu_type ? asked->gpu_type : "",
					      asked->gpu_type ? ":" : "",
					      size->nodes * size->gpus_per_node));
		else if (size->gpus_per_node != size->full_per_node)
			words_add(arena, &options,
				  text_format(arena, "--gpus-per-node=%ld", size->gpus_per_node));
	}
	for (size_t i = 0; i < fix->pairs.count; i++) {
		const char *pair = fix->pairs.items[i];

		if (asked->segment && text_after(pair, "segment="))
			words_add(arena, &options, text_format(arena, "--%s", pair));
		else
			words_add(arena, &pairs, pair);
	}
	if (pairs.count)
		words_add(arena, &options,
			  text_format(arena, "--moe-set=%s",
				      text_shell_word(arena, words_join(arena, &pairs, ","))));
	return words_join(arena, &options, " ");
}

static _Noreturn void refuse(struct arena *arena, const struct job *job,
			     const struct verdict *verdict)
{
	struct fixes fixes = fixes_find(arena, job, verdict);
	struct words ways = { 0 };

	client_report(&verdict->findings);
	for (size_t i = 0; i < fixes.count; i++)
		words_add(arena, &ways,
			  fix_options(arena, &job->request, verdict, &fixes.items[i]));
	if (ways.count)
		client_refuse("try %s", words_join(arena, &ways, " or "));
	exit(1);
}

static const char *as_options(struct arena *arena, const struct variables *options)
{
	struct text text = { .arena = arena };

	for (size_t i = 0; i < options->count; i++)
		text_add(&text, " --%s%s%s", options->items[i].name,
			 *options->items[i].value ? "=" : "", options->items[i].value);
	return text_string(&text);
}

static void fill_segment(struct variables *missing, struct verdict *verdict)
{
	const struct variable *segment = variables_find(missing, "segment");
	const char *lack = "block topology, and ignores --segment";

	if (!segment)
		return;
	if (!internals_set("segment", segment->value)) {
		variables_remove(missing, "segment");
		lack = "--segment";
	} else if (internals_may_have_blocks(verdict->findings.arena)) {
		return;
	}
	findings_drop(&verdict->findings, "segment-choice");
	if (segment_unit(&verdict->plan) > 1)
		findings_add(
			&verdict->findings, "segment-unsupported",
			"this Slurm has no %s, so nothing holds each group of %ld nodes in one "
			"rack, and the step may be refused; --nodelist can choose the nodes",
			lack, segment_unit(&verdict->plan));
}

static void fill(struct arena *arena, const struct variables *missing, const struct size *size)
{
	for (size_t i = 0; i < missing->count; i++) {
		const struct variable *option = &missing->items[i];

		if (!internals_set(option->name, *option->value ? option->value : NULL))
			client_refuse("Slurm does not take --%s=%s; give that option yourself",
				      option->name, option->value);
	}
	/* The clients worked this variable out before we filled its option. */
	if (variables_find(missing, "ntasks-per-node"))
		setenv("SLURM_NTASKS_PER_NODE", text_format(arena, "%ld", size->tasks_per_node), 1);
}

/* Without the option table we know neither what was asked for nor how to change it. */
static void advise(struct arena *arena, const struct job *job, const struct verdict *verdict)
{
	struct variables missing = geometry_missing(arena, &job->request, verdict);

	client_say(
		arena, SEVERITY_WARNING,
		text_format(arena,
			    "cannot read this Slurm's options, so the size is neither checked nor "
			    "filled in until the job starts; pass%s",
			    verdict->size.nodes ? as_options(arena, &missing) : " them yourself"));
}

struct verdict submit_job(spank_t spank, struct plugin *plugin, const struct site *site,
			  struct frozen *frozen)
{
	struct arena *arena = &plugin->arena;
	struct job job = { .recipe = frozen->recipe,
			   .site = site,
			   .partitions = internals_get(arena, "partition"),
			   .identity = client_identity(arena, site),
			   .request = geometry_read(arena),
			   .environment = client_exported_environment(arena) };
	struct request asked = job.request;
	struct verdict verdict;

	/* A successor is as large as the job that it inherits from, unless it says otherwise. */
	if (!asked.nodes && !asked.tasks && !asked.gpus && !asked.listed_nodes)
		job.request.nodes = frozen->nodes;
	if (!geometry_names_gpus(arena))
		job.request.gpus_per_node = frozen->gpus_per_node;
	bool ok = verdict_reach(arena, &job, &verdict);
	*frozen = (struct frozen){ .recipe = frozen->recipe, .bind = frozen->bind };
	if (!internals_have_options()) {
		advise(arena, &job, &verdict);
		client_freeze(spank, arena, frozen);
		return verdict;
	}
	if (!ok)
		refuse(arena, &job, &verdict);
	if (!verdict.size.nodes)
		client_refuse(
			"neither the recipe nor the options give the job's size; add --nodes=N and "
			"--gpus-per-node=N [size-unknown]");
	geometry_check_gpu_binding(&asked, verdict.size.gpus_per_node, &verdict.findings);

	struct variables missing = geometry_missing(arena, &asked, &verdict);
	fill_segment(&missing, &verdict);
	fill(arena, &missing, &verdict.size);
	client_report(&verdict.findings);
	if (missing.count)
		client_say(arena, SEVERITY_NOTE,
			   text_format(arena, "%s: filled in%s", recipe_label(frozen->recipe),
				       as_options(arena, &missing)));
	frozen->nodes = verdict.size.nodes;
	frozen->gpus_per_node = verdict.size.gpus_per_node;
	if (variables_find(&missing, "ntasks"))
		frozen->filled_tasks = verdict.size.nodes * verdict.size.tasks_per_node;
	client_freeze(spank, arena, frozen);
	return verdict;
}
