#include "launcher/model_path.h"

#include <string.h>
#include <sys/stat.h>

#include "core/base/text.h"
#include "core/base/variables.h"
#include "core/command/entry_script.h"
#include "core/trainer/foreign.h"

#define MAX_REF_BYTES 256

/* With - for _. */
static const char *const model_flags[] = {
	"--model",    "--model-path",  "--model-name-or-path", "--hf-path",
	"--hf-model", "--hf-model-id", "--hf-model-path",      NULL
};
static const char *const revision_flags[] = { "--model-revision", "--hf-revision", "--revision",
					      NULL };

/* A cache is under the first of these variables that is set. */
struct root {
	const char *variable;
	const char *below;
};

static const struct root hugging_face_roots[] = {
	{ "HF_HUB_CACHE", "" },
	{ "HUGGINGFACE_HUB_CACHE", "" },
	{ "HF_HOME", "/hub" },
	{ "XDG_CACHE_HOME", "/huggingface/hub" },
	{ "HOME", "/.cache/huggingface/hub" },
	{ 0 },
};

static const struct root modelscope_roots[] = {
	{ "MODELSCOPE_CACHE", "/models" },
	{ "HOME", "/.cache/modelscope/hub/models" },
	{ 0 },
};

struct search {
	struct arena *arena;
	const struct model_name *model;
	const char *directory;
	const char *const *environment;
};

struct model_name model_name_in(struct arena *arena, const struct words *command)
{
	struct model_name model = { .by_swift = entry_script_swift_options(command) > 0 };
	bool by_bridge = false;

	for (size_t i = 0; i < command->count; i++) {
		const char *word = command->items[i];
		const char *equals = strchrnul(word, '=');
		const char *written = text_before_equals(arena, word);
		const char *flag = text_replace(arena, written, "_", "-");
		const char *value = "";

		if (*equals)
			value = equals + 1;
		else if (i + 1 < command->count && !text_after(command->items[i + 1], "--"))
			value = command->items[i + 1];
		/* To these, --model is the name of a recipe. */
		by_bridge |= foreign_is_bridge_script(word);
		if (is_one_of(flag, model_flags) && !(by_bridge && text_equal(flag, "--model"))) {
			model.flag = written;
			model.name = value;
		}
		if (is_one_of(flag, revision_flags))
			model.revision = value;
		if (text_equal(flag, "--use-hf"))
			model.use_hf = value;
	}
	return model;
}

/* As the trainer would open it. NULL if that is not known. */
static const char *whole_path(const struct search *search, const char *path)
{
	const char *base = search->directory;

	if (!path || !*path || word_is_unexpanded(path))
		return NULL;
	if (*path == '/')
		return path;
	if (text_after(path, "~/")) {
		base = environ_get(search->environment, "HOME");
		path += strlen("~/");
	}
	if (!base || word_is_unexpanded(base))
		return NULL;
	return text_format(search->arena, "%s/%s", base, path);
}

static const char *config_in(const struct search *search, const char *directory)
{
	const char *path = text_format(search->arena, "%s/config.json", directory);
	struct stat status;

	if (stat(path, &status) != 0 || !S_ISREG(status.st_mode))
		return NULL;
	return path;
}

static const char *cache_of(const struct search *search, const struct root *roots)
{
	while (roots->variable && !environ_get(search->environment, roots->variable))
		roots++;
	if (!roots->variable)
		return NULL;
	const char *root = whole_path(search, environ_get(search->environment, roots->variable));

	if (!root)
		return NULL;
	return text_format(search->arena, "%s%s", root, roots->below);
}

/* A branch or a tag is a file that holds a commit, and each commit is a snapshot. */
static const char *in_hugging_face(const struct search *search)
{
	struct arena *arena = search->arena;
	const char *cache = cache_of(search, hugging_face_roots);
	const char *commit = text_or_else(search->model->revision, "main");
	struct error error;

	if (!cache)
		return NULL;
	const char *repository = text_format(arena, "%s/models--%s", cache,
					     text_replace(arena, search->model->name, "/", "--"));
	const char *ref =
		file_read_up_to(arena, text_format(arena, "%s/refs/%s", repository, commit),
				MAX_REF_BYTES, NULL, &error);

	if (ref)
		commit = text_trim(arena, ref);
	return config_in(search, text_format(arena, "%s/snapshots/%s", repository, commit));
}

/* This cache does not show which revision it holds. */
static const char *in_modelscope(const struct search *search)
{
	const char *cache = cache_of(search, modelscope_roots);

	if (!cache || !search->model->by_swift || search->model->revision)
		return NULL;
	return config_in(search, text_format(search->arena, "%s/%s", cache, search->model->name));
}

static bool prefers_modelscope(const struct search *search)
{
	static const char *const yes[] = { "", "1", "true", "yes", NULL };
	const char *use_hf =
		text_or_else(search->model->use_hf, environ_get(search->environment, "USE_HF"));

	return !use_hf || !is_one_of(text_lower(search->arena, use_hf), yes);
}

static bool is_hub_name(const char *name)
{
	const char *slash = strchr(name, '/');

	return slash && slash == strrchr(name, '/') && slash[1] && !strchr("/.~", *name);
}

const char *model_path_find(struct arena *arena, const struct model_name *model,
			    const char *directory, const char *const *environment)
{
	const struct search search = { arena, model, directory, environment };
	const char *local = whole_path(&search, model->name);
	const char *path = NULL;

	/* A directory hides a hub's model of the same name. */
	if (local && file_exists(local))
		return config_in(&search, local);
	if (!model->name || !is_hub_name(model->name))
		return NULL;
	/* Owners publish the same model on both hubs, so Hugging Face's copy will do for either. */
	if (prefers_modelscope(&search))
		path = in_modelscope(&search);
	if (!path)
		path = in_hugging_face(&search);
	return path;
}
