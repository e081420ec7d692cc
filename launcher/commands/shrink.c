/* smoe shrink: scales Megatron-LM's test configurations down to one node. */
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/base/limits.h"
#include "core/base/text.h"
#include "launcher/shrink/suite.h"
#include "launcher/shrink/tree.h"
#include "launcher/commands.h"
#include "launcher/json.h"
#include "launcher/save.h"
#include "launcher/terminal.h"
#include "core/job/amend.h"

static void json_add_shrunk(json_object *object, const struct shrunk *shrunk)
{
	json_object *list = json_object_new_array();

	for (size_t i = 0; i < shrunk->changes.count; i++) {
		const struct change *change = &shrunk->changes.items[i];

		json_object_array_add(list, JSON_OBJECT({ "section", json_text(change->section) },
							{ "name", json_text(change->name) },
							{ "from", json_text(change->from) },
							{ "to", json_text(change->to) }));
	}
	JSON_ADD(object, { "outcome", json_text(shrink_outcome_names[shrunk->outcome]) },
		 { "reason", json_text(shrunk->reason) }, { "changes", list });
}

static const char *explanation(struct arena *arena, const struct shrunk *shrunk)
{
	if (!shrunk->changes.count)
		return shrunk->reason;
	return text_format(arena, "%s: %s", changes_describe(arena, &shrunk->changes),
			   shrunk->reason);
}

static void print_file_json(const struct shrunk *shrunk, long gpus)
{
	const struct source *source = &shrunk->config.source;
	bool ok = shrunk->outcome != SHRINK_IMPOSSIBLE;
	const char *text = ok && source_is_utf8(source) ? source->bytes : NULL;
	json_object *root =
		JSON_OBJECT({ "ok", json_object_new_boolean(ok) }, { "gpus", json_known(gpus) });

	json_add_shrunk(root, shrunk);
	json_print(JSON_ADD(root, { "config", json_text(text) }));
}

static void print_file_text(struct arena *arena, const struct shrunk *shrunk, long gpus)
{
	if (shrunk->outcome != SHRINK_COPY)
		fprintf(stderr, "smoe: %s for %ld GPU%s: %s\n",
			shrink_outcome_names[shrunk->outcome], gpus, plural(gpus),
			explanation(arena, shrunk));
	if (shrunk->outcome != SHRINK_IMPOSSIBLE)
		fwrite(shrunk->config.source.bytes, 1, shrunk->config.source.length, stdout);
}

static int shrink_file(const struct cli *cli, const char *path, const struct shrink_target *target)
{
	struct arena *arena = cli->arena;
	struct source source;
	struct config config;
	struct shrunk shrunk;
	struct error error;

	if (!source_read(arena, path, &source, &error) ||
	    !config_from_source(arena, &source, (const char *const *)environ, &config, &error))
		return cli_fail(&error);
	if (cli_value(cli, "write") || cli_value(cli, "scope"))
		return cli_misuse(
			cli,
			"--write and --scope are for a tree; one file goes to standard output");
	if (!target->gpus)
		return cli_misuse(cli, "say how many GPUs it should fit, as in --gpus %d",
				  ONE_NODE_GPUS);
	if (!shrink_config(arena, &config, target, &shrunk, &error))
		return cli_fail(&error);
	bool ok = shrunk.outcome != SHRINK_IMPOSSIBLE;
	if (cli_value(cli, "json"))
		print_file_json(&shrunk, target->gpus);
	else
		print_file_text(arena, &shrunk, target->gpus);
	return ok ? EXIT_FINE : EXIT_REFUSED;
}

static void print_tree_json(const struct tree *tree, bool written)
{
	json_object *cases = json_object_new_array();
	json_object *files = json_object_new_array();

	for (size_t i = 0; i < tree->count; i++) {
		const struct tree_case *test = &tree->cases[i];
		json_object *item = JSON_OBJECT({ "model", json_text(test->model) },
						{ "case", json_text(test->name) });

		json_add_shrunk(item, &test->shrunk);
		JSON_ADD(item, { "exists", json_object_new_boolean(test->exists) },
			 { "slim", json_object_new_boolean(test->slim) });
		json_object_array_add(cases, item);
	}
	for (size_t i = 0; i < tree->file_count; i++)
		json_object_array_add(files, json_text(tree->files[i].path));
	json_print(JSON_OBJECT(
		{ "cases", cases }, { "covered", json_object_new_int64((int64_t)tree->covered) },
		{ "files", files }, { "written", json_object_new_boolean(written) }));
}

static void print_case(struct arena *arena, const struct tree_case *test)
{
	static const char *const styles[SHRINK_OUTCOME_COUNT] = { STYLE_GREEN, STYLE_YELLOW,
								  STYLE_RED };
	enum shrink_outcome outcome = test->shrunk.outcome;
	const char *word = shrink_outcome_names[outcome];

	if (test->exists && outcome == SHRINK_COPY)
		word = "kept";
	printf("%s  %s/%s%s: %s\n",
	       terminal_styled(arena, stdout, styles[outcome], text_format(arena, "%-10s", word)),
	       test->model, text_printable(arena, test->name), test->slim ? " (slim)" : "",
	       explanation(arena, &test->shrunk));
}

static void print_tree(struct arena *arena, const struct tree_options *options,
		       const struct tree *tree, bool written)
{
	const char *scopes = text_printable(arena, words_alternatives(arena, &options->scopes));
	long files = (long)tree->file_count;

	for (size_t i = 0; i < tree->count; i++)
		print_case(arena, &tree->cases[i]);
	if (tree->count || tree->covered)
		printf("%zu of %zu cases with scope %s %s no one-node variant.\n", tree->count,
		       tree->count + tree->covered, scopes, written ? "had" : "have");
	else
		printf("No case has the scope %s. This tree uses: %s\n", scopes,
		       text_printable(arena, words_join(arena, &tree->scopes, ", ")));
	if (written)
		printf("Wrote %ld file%s. New cases need golden values from a first run.\n", files,
		       plural(files));
	else if (files)
		printf("With --write, smoe writes %ld file%s.\n", files, plural(files));
}

static bool write_file(struct arena *arena, const struct tree_file *file, struct error *error)
{
	if (file->replaces)
		return save_over(arena, file->path, file->source.bytes, file->source.length, error);
	return save_new(arena, file->path, file->source.bytes, file->source.length, error);
}

static bool write_tree(struct arena *arena, const struct tree *tree, struct error *error)
{
	for (size_t i = 0; i < tree->file_count; i++) {
		const struct tree_file *file = &tree->files[i];

		if (!write_file(arena, file, error))
			return error_set(error,
					 "%s; mend that and run this again to write the rest",
					 error->message);
	}
	return true;
}

static int shrink_tree(const struct cli *cli, const char *root, const struct shrink_target *target)
{
	struct arena *arena = cli->arena;
	struct words named = cli_values(cli, "scope");
	const char *scopes = TREE_SCOPES;

	if (named.count)
		scopes = words_join(arena, &named, ",");
	const struct tree_options options = { root, words_split(arena, scopes, ", "), target->skips,
					      (const char *const *)environ };
	bool write = cli_value(cli, "write") != NULL;
	struct error error;
	struct tree tree;

	if (target->gpus && target->gpus != ONE_NODE_GPUS)
		return cli_misuse(cli,
				  "a tree's one-node tests have %d GPUs; --gpus is for one file",
				  ONE_NODE_GPUS);
	if (!options.scopes.count)
		return cli_misuse(cli, "--scope needs a name, such as nightly");
	/* Two runs at once would each append to the same old list. Not every filesystem locks. */
	int lock = -1;

	if (write)
		lock = open(root, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (lock >= 0)
		flock(lock, LOCK_EX);
	bool ok = tree_survey(arena, &options, &tree, &error) &&
		  (!write || write_tree(arena, &tree, &error));
	if (lock >= 0)
		close(lock);
	if (!ok)
		return cli_fail(&error);
	if (cli_value(cli, "json"))
		print_tree_json(&tree, write && tree.file_count);
	else
		print_tree(arena, &options, &tree, write && tree.file_count);
	return EXIT_FINE;
}

static int run(struct cli *cli)
{
	const char *path = cli->operands.items[0];
	struct words skips = cli_values(cli, "skip");
	struct shrink_target target = { 0 };
	struct recipe skipping = { 0 };
	struct error error;
	struct stat status;

	if (!cli_number(cli, "gpus", LIMIT_GPUS, &target.gpus, &error))
		return cli_fail(&error);
	if (!amend_skips(cli->arena, &skipping, words_join(cli->arena, &skips, ","), &error))
		return cli_misuse(cli, "--skip: %s", error.message);
	target.skips = skipping.skips;
	if (stat(path, &status) == 0 && S_ISDIR(status.st_mode))
		return shrink_tree(cli, path, &target);
	return shrink_file(cli, path, &target);
}

const struct command shrink_command = {
	.name = "shrink",
	.summary = "fit Megatron-LM's test configurations on fewer GPUs",
	.usage = "FILE --gpus N [OPTIONS] | DIR [--write] [OPTIONS]",
	.about = "Prints a model_config.yaml as it is if it fits, and otherwise with PP, then EP,\n"
		 "halved. TP, CP, the model and the global batch never change. For a Megatron-LM\n"
		 "tree, lists the two-node GB200 tests that have no one-node variant yet.\n",
	.examples = "  smoe shrink model_config.yaml --gpus 4 >smaller.yaml\n"
		    "  smoe shrink ~/Megatron-LM\n"
		    "  smoe shrink ~/Megatron-LM --scope mr,nightly --write\n",
	.groups = OPTIONS_JSON,
	.options =
		(const struct cli_option[]){
			{ "gpus", 0, "N", "the GPUs that one file must fit" },
			{ "write", 0, NULL,
			  "create the tree's missing variants, and list them for CI" },
			{ "scope", 0, "SCOPE,...",
			  "the tree's cases to take; default " TREE_SCOPES },
			{ "skip", 0, "RULE,...", "do not hold a configuration to these rules" },
			{ 0 },
		},
	.min_operands = 1,
	.max_operands = 1,
	.run = run,
};
