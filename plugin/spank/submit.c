/* A new allocation with a recipe, from sbatch, salloc or a first srun. */
#include <stdlib.h>
#include <string.h>

#include "core/job/advice.h"
#include "spank/client.h"
#include "spank/explain.h"
#include "spank/internals.h"

void submit_refuse_heterogeneous(void)
{
	client_refuse(
		"a recipe describes one set of identical nodes, not a heterogeneous job; submit "
		"the training part on its own [heterogeneous-job]");
}

static const char *gpus_option(struct arena *arena, const char *type, long gpus)
{
	if (type)
		return text_format(arena, "--gpus=%s:%ld", type, gpus);
	return text_format(arena, "--gpus=%ld", gpus);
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
				  gpus_option(arena, asked->gpu_type,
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

/* Prints the findings, and the options that would fix them. */
static void report(struct arena *arena, const struct job *job, struct verdict *verdict)
{
	struct fixes fixes = advice_give(arena, job, verdict);
	struct words ways = { 0 };
	enum severity severity = SEVERITY_WARNING;

	if (findings_refuse(&verdict->findings))
		severity = SEVERITY_ERROR;
	client_report(&verdict->findings);
	for (size_t i = 0; i < fixes.count; i++)
		words_add(arena, &ways,
			  fix_options(arena, &job->request, verdict, &fixes.items[i]));
	if (ways.count)
		client_say(arena, severity,
			   text_format(arena, "try %s", words_join(arena, &ways, " or ")));
}

static const char *as_options(struct arena *arena, const struct variables *options)
{
	struct text text = { .arena = arena };

	for (size_t i = 0; i < options->count; i++) {
		text_add(&text, " --%s", options->items[i].name);
		if (*options->items[i].value)
			text_add(&text, "=%s", options->items[i].value);
	}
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
	slurm_options_lack_segments(lack, verdict);
}

static void fill(struct arena *arena, const struct variables *missing, const struct size *size)
{
	for (size_t i = 0; i < missing->count; i++) {
		const struct variable *option = &missing->items[i];
		const char *value = NULL;

		if (*option->value)
			value = option->value;
		if (!internals_set(option->name, value))
			client_refuse("Slurm does not take --%s=%s; give that option yourself",
				      option->name, option->value);
	}
	/* To srun, --exclusive also means --exact, which would leave each task one CPU. */
	if (!internals_get(arena, "exact") && !internals_get(arena, "cpus-per-task") &&
	    !internals_get(arena, "cpus-per-gpu"))
		internals_reset("exact");
	/* The clients worked this variable out before we filled its option. */
	if (variables_find(missing, "ntasks-per-node"))
		setenv("SLURM_NTASKS_PER_NODE", text_format(arena, "%ld", size->tasks_per_node), 1);
}

/* Without the option table we know neither what was asked for nor how to change it. */
static void advise(const struct slurm_options *options, struct verdict *verdict)
{
	struct variables missing = slurm_options_missing(options, verdict);
	struct arena *arena = options->arena;
	const char *what = " them yourself";

	if (verdict->size.nodes)
		what = as_options(arena, &missing);
	client_say(
		arena, SEVERITY_WARNING,
		text_format(arena,
			    "cannot read this Slurm's options, so the size is neither checked nor "
			    "filled in until the job starts; pass%s",
			    what));
}

/* If no rehearsal saw a trainer, the script's text decides whether it runs Megatron-LM. */
static bool is_for_another_trainer(struct arena *arena, const struct script_report *script)
{
	const char *text = script->script.text;

	if (script->saw_trainer || !text)
		return script->other_trainer;
	struct invocation invocation = command_inspect_script(arena, text);
	return (invocation.other_trainer || strstr(text, "SMOE_BRIDGE_ARGS")) &&
	       !invocation.starts_megatron && !strstr(text, "SMOE_MEGATRON_ARGS");
}

static void read_wrapped_command(struct arena *arena, struct job *job)
{
	const char *wrapped = internals_get(arena, "wrap");

	if (!wrapped)
		return;
	struct invocation *command = arena_alloc(arena, 1, sizeof(*command));
	*command = command_inspect_script(arena, wrapped);
	command->resized |= !command->has_srun;
	job->command = command;
}

struct request submit_request(const struct slurm_options *options, const struct frozen *frozen)
{
	struct request request = slurm_options_request(options);

	if (!request_states_size(&request))
		request.nodes = frozen->nodes;
	if (!slurm_options_name_gpus(options))
		request.gpus_per_node = frozen->gpus_per_node;
	return request;
}

/* A step knows only its partition, so a script's plan keeps the GPU that the request chose. */
static void note_gpu(struct arena *arena, const struct job *job, const struct verdict *verdict,
		     struct recipe *recipe)
{
	const struct gpu *gpu = verdict->plan.gpu;
	const char *type = job->request.gpu_type;
	struct error error;

	if (recipe_has(recipe, KEY_GPU) ||
	    (!type && job->partitions && strchr(job->partitions, ',')))
		return;
	if (gpu)
		recipe_assign(arena, recipe, KEY_GPU, gpu->name, NULL, &error);
	else if (type)
		recipe_assign(arena, recipe, KEY_GPU, "unspecified", NULL, &error);
}

struct verdict submit_job(spank_t spank, struct plugin *plugin, const struct site *site,
			  struct frozen *frozen, const struct script_report *script)
{
	struct arena *arena = &plugin->arena;
	struct slurm_options options = client_options(arena);
	struct job job = { .recipe = frozen->recipe,
			   .site = site,
			   .partitions = internals_get(arena, "partition"),
			   .identity = client_identity(arena, site),
			   .request = submit_request(&options, frozen),
			   .ties = script->ties,
			   .environment = client_exported_environment(arena) };
	bool is_scripts = recipe_is_scripts(frozen->recipe);
	struct verdict verdict;

	if (script->other_trainer)
		job.front_ends = OTHER_FRONT_ENDS;
	if (!script->saw_trainer)
		read_wrapped_command(arena, &job);
	bool ok = verdict_reach(arena, &job, &verdict);
	if (!ok && !job.front_ends && is_for_another_trainer(arena, script)) {
		job.front_ends = OTHER_FRONT_ENDS;
		ok = verdict_reach(arena, &job, &verdict);
	}
	explain_plan(arena, "the job", &verdict.plan, &verdict.env);
	*frozen = (struct frozen){ .recipe = frozen->recipe,
				   .bind = frozen->bind,
				   .rehearse = frozen->rehearse };
	if (is_scripts)
		note_gpu(arena, &job, &verdict, frozen->recipe);
	if (!internals_have_options()) {
		rehearse_report(arena, script);
		advise(&options, &verdict);
		client_freeze(spank, arena, frozen);
		return verdict;
	}
	if (!ok) {
		struct catalog catalog = site_catalog(site, plugin->install.data_dir, NULL);

		job.catalog = &catalog;
		report(arena, &job, &verdict);
		rehearse_report(arena, script);
		exit(1);
	}
	if (!verdict.size.nodes && !is_scripts)
		client_refuse(
			"neither the recipe nor the options give the job's size; add --nodes=N and "
			"--gpus-per-node=N [size-unknown]");

	rehearse_report(arena, script);
	struct variables missing = slurm_options_missing(&options, &verdict);
	fill_segment(&missing, &verdict);
	fill(arena, &missing, &verdict.size);
	report(arena, &job, &verdict);
	if (missing.count)
		client_say(arena, SEVERITY_NOTE,
			   text_format(arena, "%s: filled in%s", recipe_label(frozen->recipe),
				       as_options(arena, &missing)));
	if (!is_scripts || job.request.max_nodes <= job.request.nodes)
		frozen->nodes = verdict.size.nodes;
	if (!is_scripts || (slurm_options_name_gpus(&options) &&
			    verdict.size.gpus_per_node <= LIMIT_GPUS_PER_NODE))
		frozen->gpus_per_node = verdict.size.gpus_per_node;
	if (variables_find(&missing, "ntasks"))
		frozen->filled_tasks = verdict.size.nodes * verdict.size.tasks_per_node;
	client_freeze(spank, arena, frozen);
	return verdict;
}
