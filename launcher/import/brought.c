#include "launcher/import/brought.h"

#include "core/base/limits.h"
#include "core/base/number.h"
#include "core/base/text.h"
#include "core/recipe/recipe_args.h"
#include "core/recipe/recipe_file.h"
#include "launcher/files/checkpoint.h"
#include "launcher/import/config.h"
#include "launcher/import/hub.h"
#include "launcher/import/hub_json.h"
#include "launcher/import/log.h"
#include "launcher/import/run_config.h"
#include "launcher/import/settings.h"

#define TAKEN \
	"smoe takes a recipe, a job script, a Hugging Face config.json, Megatron-Bridge's " \
	"run_config.yaml, a checkpoint's directory, a Megatron-LM log with its table of " \
	"arguments, or the model_config.yaml of one of its tests"

static void name_after(struct arena *arena, const char *path, struct recipe *recipe)
{
	recipe->name = import_name(arena, path,
				   (const char *const[]){ "config.json", "run_config.yaml", NULL });
	words_add(arena, &recipe->files, path);
}

void brought_from_settings(struct arena *arena, const char *path, const struct variables *settings,
			   struct brought *brought)
{
	struct words words = settings_as_flags(arena, settings);
	struct error error;

	brought->imported = import_flags(arena, &words, NULL);
	struct recipe *recipe = brought->imported.run.flags.recipe;
	name_after(arena, path, recipe);
	enum extent extent = brought->kind == BROUGHT_LOG ? EXTENT_WHOLE : EXTENT_LIKELY;

	run_settle_extent(arena, &brought->imported.run, extent);
	long gpus = settings_number(settings, "world_size", LIMIT_GPUS, 0);
	long replicas = settings_number(settings, "data_parallel_size", LIMIT_GPUS, 0);
	struct plan plan = plan_resolve(recipe, NULL, 0, 0);
	/* A file that was written outside its job has the replicas of one process. */
	bool holds_experts = replicas && plan.dense_grid <= LIMIT_GPUS &&
			     divides(plan.expert_grid, replicas * plan.dense_grid);

	if (gpus || holds_experts)
		recipe_put_number(arena, recipe, KEY_GPUS,
				  first_of(gpus, replicas * plan.dense_grid));
	if (settings_get(settings, "frozen_weights") || settings_get(settings, "skip_train"))
		recipe_assign(arena, recipe, KEY_FROZEN_WEIGHTS, "yes", path, &error);
	words_add(arena, &recipe->notes,
		  "The data, the schedule, checkpoints and logging were left out.");
	if (!recipe_has(recipe, KEY_VOCAB) && !recipe_uses_flag(recipe, FLAG_padded_vocab_size))
		words_add(arena, &recipe->notes,
			  "The file does not say how large the vocabulary is; set vocab.");
	for (enum key_id id = 0; id < KEY_COUNT; id++)
		if (brought->imported.problems[id])
			brought->imported.problems[id] =
				text_format(arena, "%s: %s", path, brought->imported.problems[id]);
}

/* One key of a recipe is enough, so that a slip in another gets its own message. */
static bool looks_like_recipe(struct arena *arena, const struct node *root)
{
	struct words names = words_split(arena,
					 "format extends description sources notes "
					 "published_tflops env hardware parallel batch runtime",
					 " ");

	words_add_all(arena, &names, key_names(arena));
	for (size_t i = 0; root->kind == NODE_MAP && i < root->count; i++)
		if (words_contain(&names, text_lower(arena, root->entries[i].key->text)) ||
		    *words_suggest(arena, &names, root->entries[i].key->text))
			return true;
	return root->kind == NODE_MAP && !root->count;
}

static bool read_document(struct arena *arena, const struct source *source,
			  const char *const *environment, struct brought *brought,
			  struct error *error)
{
	const struct node *root = source->root;
	struct run_config saved;
	struct config config;

	/* Megatron-Bridge's files may have env_vars too, but only they name a class. */
	if (config_recognised(root) && !node_get(root, "_target_")) {
		if (!config_from_source(arena, source, environment, &config, error))
			return false;
		*brought = (struct brought){ BROUGHT_CONFIG, config.runs[0].imported,
					     .gpus_per_node = config.runs[0].gpus_per_node };
	} else if (run_config_recognised(root)) {
		if (!run_config_read(arena, root, &saved, error))
			return false;
		*brought = (struct brought){ BROUGHT_RUN_CONFIG, .resolved = saved.resolved };
		brought_from_settings(arena, root->path, &saved.settings, brought);
		brought->imported.problems[KEY_MODEL] = saved.problem;
	} else if (hub_recognised(root)) {
		brought->kind = BROUGHT_MODEL;
		brought->imported.run.flags.recipe = hub_read(arena, root, error);
		if (!brought->imported.run.flags.recipe)
			return false;
		name_after(arena, root->path, brought->imported.run.flags.recipe);
	} else if (!looks_like_recipe(arena, root)) {
		/* As a recipe, it fails at its first key. */
		recipe_from_document(arena, &(struct catalog){ 0 }, root, error);
		return error_set(error, "%s. " TAKEN, error->message);
	}
	return true;
}

static bool read_source(struct arena *arena, const char *path, struct source *source,
			struct error *error)
{
	if (text_ends_with(path, ".json"))
		return hub_json_read(arena, path, source, error);
	return source_read(arena, path, source, error);
}

bool brought_is_checkpoint(struct arena *arena, const char *path)
{
	return checkpoint_has_tracker(arena, path) || checkpoint_is_a_step(arena, path) ||
	       checkpoint_last_whole_step(arena, path, -1) >= 0;
}

/* Where the tracker leads nowhere, another step still tells the run. */
static struct checkpoint open_checkpoint(struct arena *arena, const char *path)
{
	struct checkpoint_request request = { path, 0, true };
	struct checkpoint named = checkpoint_open(arena, &request);

	if (named.saved.settings.count)
		return named;
	request.step = checkpoint_last_whole_step(arena, path, named.step);
	if (request.step <= 0)
		return named;
	return checkpoint_open(arena, &request);
}

static bool read_checkpoint(struct arena *arena, const char *path, struct brought *brought,
			    struct error *error)
{
	struct checkpoint checkpoint = open_checkpoint(arena, path);
	struct variables *settings = &checkpoint.saved.settings;

	if (!settings->count)
		return error_set(error, "%s: %s; give the job's log or its run_config.yaml instead",
				 path,
				 text_or_else(checkpoint.damage,
					      "smoe cannot read this checkpoint's arguments"));
	if (!checkpoint.saved.arguments)
		return brought_read(arena, path_from(arena, checkpoint.directory, RUN_CONFIG_FILE),
				    NULL, brought, error);
	/* A pickle has only numbers for what graphs capture, and those differ by release. */
	bool loses_graphs = settings_get(settings, "cuda_graph_impl") &&
			    !variables_find(settings, "cuda_graph_modules") &&
			    !variables_find(settings, "cuda_graph_scope");

	if (loses_graphs)
		variables_remove(settings, "cuda_graph_impl");
	brought->kind = BROUGHT_LOG;
	brought_from_settings(arena, text_or_else(path_real(arena, path), path), settings, brought);
	words_add(arena, &brought->imported.run.flags.recipe->notes,
		  text_format(arena, "The attention's backend %s not read from the checkpoint.",
			      loses_graphs ? "and the CUDA graphs were" : "was"));
	return true;
}

bool brought_read(struct arena *arena, const char *path, const char *const *environment,
		  struct brought *brought, struct error *error)
{
	bool is_yaml = text_ends_with(path, ".yaml") || text_ends_with(path, ".yml");
	struct variables settings = { 0 };
	struct source source;

	*brought = (struct brought){ .kind = BROUGHT_RECIPE };
	if (brought_is_checkpoint(arena, path))
		return read_checkpoint(arena, path, brought, error);
	if (!is_yaml && !log_read_settings(arena, path, &settings, error))
		return false;
	if (settings.count) {
		brought->kind = BROUGHT_LOG;
		brought_from_settings(arena, path, &settings, brought);
		return true;
	}
	if (read_source(arena, path, &source, error))
		return read_document(arena, &source, environment, brought, error);
	if (is_yaml || text_ends_with(path, ".json") || !file_exists(path))
		return false;
	return error_set(error, "%s. " TAKEN, error->message);
}
