/* What sbatch is asked for. */
#include <stdlib.h>
#include <string.h>

#include "core/recipe/catalog.h"
#include "launcher/submit/options.h"
#include "launcher/submit/submission.h"

struct writer {
	struct arena *arena;
	const struct submission *submission;
	struct directives directives;
};

const char *submission_path(struct arena *arena, const char *path)
{
	/* A recipe is named after its file, so only the directory is resolved. */
	char *directory = realpath(path_directory(arena, path), NULL);
	const char *whole =
		directory ? text_format(arena, "%s/%s", directory, path_base(path)) : path;

	free(directory);
	return whole;
}

/* No quoting lets a #SBATCH line hold a line break, and no other control character belongs. */
static bool fits_a_line(struct arena *arena, const char *value)
{
	return !value || text_equal(text_printable(arena, value), value);
}

/* sbatch takes a backslash as an escape even within quotes, and expands nothing. */
static void add_line(struct writer *writer, const char *name, const char *value)
{
	struct text quoted = { .arena = writer->arena };

	if (value && strpbrk(value, " \"'#\\")) {
		text_add(&quoted, "\"");
		for (const char *at = value; *at; at++)
			text_add(&quoted, "%s%c", *at == '"' || *at == '\\' ? "\\" : "", *at);
		text_add(&quoted, "\"");
		value = quoted.data;
	}
	words_add(writer->arena, &writer->directives.lines,
		  options_spelling(writer->arena, name, value));
}

static void add_number(struct writer *writer, const char *name, long number)
{
	add_line(writer, name, text_format(writer->arena, "%ld", number));
}

static void pass(struct writer *writer, const char *word, bool has_line)
{
	words_add(writer->arena, &writer->directives.command_line, word);
	if (!has_line)
		words_add(writer->arena, &writer->directives.left_out, word);
}

static void add_text(struct writer *writer, const char *name, const char *value)
{
	if (fits_a_line(writer->arena, value))
		add_line(writer, name, value);
	else
		pass(writer, options_spelling(writer->arena, name, value), false);
}

static bool is_asked(const struct writer *writer, const char *options, const char *variables)
{
	struct words names = words_split(writer->arena, variables, ",");

	for (size_t i = 0; i < names.count; i++)
		if (getenv(names.items[i]))
			return true;
	return options_given(writer->submission->cli, options) != NULL;
}

static bool asks_by_gres(const struct writer *writer)
{
	return writer->submission->verdict->partition->gpu_request == GPU_REQUEST_GRES;
}

static void add_gpus(struct writer *writer)
{
	const struct verdict *verdict = writer->submission->verdict;
	const struct cli_foreign *others = options_given(writer->submission->cli, "gres");

	if (verdict->partition->gpu_request == GPU_REQUEST_PER_NODE)
		add_number(writer, "gpus-per-node", verdict->size.gpus_per_node);
	if (asks_by_gres(writer))
		add_text(writer, "gres",
			 text_format(writer->arena, "gpu:%ld%s%s", verdict->size.gpus_per_node,
				     others ? "," : "", others ? others->value : ""));
}

static void add_resources(struct writer *writer)
{
	const struct submission *submission = writer->submission;
	const struct verdict *verdict = submission->verdict;
	const struct size *size = &verdict->size;
	bool whole_nodes = !verdict->partition->shared_nodes &&
			   (size->gpus_per_node == size->node_gpus ||
			    verdict->partition->gpu_request == GPU_REQUEST_NONE);

	add_number(writer, "nodes", size->nodes);
	add_number(writer, "ntasks", size->nodes * size->tasks_per_node);
	add_number(writer, "ntasks-per-node", size->tasks_per_node);
	add_gpus(writer);
	if (verdict->plan.segment && submission->has_segments)
		add_number(writer, "segment", verdict->plan.segment);
	if (whole_nodes &&
	    !is_asked(writer, "exclusive,oversubscribe", "SBATCH_EXCLUSIVE,SBATCH_OVERSUBSCRIBE"))
		add_line(writer, "exclusive", NULL);
	if (whole_nodes && !is_asked(writer, "mem,mem-per-cpu,mem-per-gpu",
				     "SBATCH_MEM_PER_NODE,SBATCH_MEM_PER_CPU,SBATCH_MEM_PER_GPU"))
		add_line(writer, "mem", "0");
}

/* These are on the command line as well, since sbatch lets the environment beat a #SBATCH line. */
static void add_users_options(struct writer *writer)
{
	static const char *const understood[] = { "partition", "account", "qos" };
	const struct cli *cli = writer->submission->cli;

	for (size_t i = 0; i < COUNT_OF(understood); i++) {
		const char *value = cli_value(cli, understood[i]);
		bool has_line = fits_a_line(writer->arena, value);

		if (value && has_line)
			add_line(writer, understood[i], value);
		if (value)
			pass(writer, options_spelling(writer->arena, understood[i], value),
			     has_line);
	}
	for (size_t i = 0; i < cli->foreign_count; i++) {
		const struct cli_foreign *option = &cli->foreign[i];
		enum option_use use = options_use(option->name);
		bool has_line = use == USE_JOB && fits_a_line(writer->arena, option->value);

		if (use == USE_CONTAINER ||
		    (text_equal(option->name, "gres") && asks_by_gres(writer)))
			continue;
		if (has_line)
			add_line(writer, option->name, option->value);
		for (size_t word = 0; word < option->words.count; word++)
			pass(writer, option->words.items[word], has_line);
	}
}

static void add_plugin_options(struct writer *writer)
{
	const struct submission *submission = writer->submission;
	const struct recipe *recipe = submission->job->recipe;
	const char *reference = submission->cli->operands.items[0];
	struct words sets = cli_values(submission->cli, "set");
	/* sbatch reads the lines first, so the overrides go together to stay in order. */
	bool have_lines = fits_a_line(writer->arena, words_join(writer->arena, &sets, ","));

	add_text(writer, "moe-recipe",
		 catalog_is_path(reference) ? submission_path(writer->arena, reference)
					    : reference);
	for (size_t i = 0; i < sets.count; i++) {
		if (*sets.items[i] && have_lines)
			add_line(writer, "moe-set", sets.items[i]);
		else if (*sets.items[i])
			pass(writer, options_spelling(writer->arena, "moe-set", sets.items[i]),
			     false);
	}
	if (recipe->skips.count)
		add_line(writer, "moe-skip", words_join(writer->arena, &recipe->skips, ","));
	if (submission->bind != BIND_CORES)
		add_line(writer, "moe-bind", bind_mode_names[submission->bind]);
}

struct directives submission_directives(const struct submission *submission)
{
	struct writer writer = { .arena = submission->cli->arena, .submission = submission };

	if (!options_given(submission->cli, "job-name"))
		add_line(&writer, "job-name",
			 text_printable(writer.arena, recipe_label(submission->job->recipe)));
	add_resources(&writer);
	add_users_options(&writer);
	if (!submission->frozen)
		add_plugin_options(&writer);
	return writer.directives;
}
