#include "core/env/leave.h"

#include <string.h>

#include "core/base/file.h"
#include "core/base/text.h"
#include "core/env/saved_env.h"

#define NCCL_SYSTEM_FILE "/etc/nccl.conf"

struct owners {
	const struct recipe *recipe;
	struct saved_env saved;
	struct variables nccl;
};

/* Lines of NAME=VALUE. NCCL takes each only where the environment has no value. */
static void read_nccl_file(struct arena *arena, const char *path, struct variables *settings)
{
	struct error error;
	struct words lines = words_split(arena, file_read(arena, path, NULL, NULL, &error), "\r\n");

	for (size_t i = 0; i < lines.count; i++) {
		char *value = arena_strdup(arena, lines.items[i]);
		const char *name = strsep(&value, "=");

		if (value && text_after(name, "NCCL_"))
			variables_set(arena, settings, name, text_trim(arena, value));
	}
}

static struct variables nccl_settings(struct arena *arena, const char *const *environment)
{
	const char *named = environ_get(environment, "NCCL_CONF_FILE");
	const char *home = environ_get(environment, "HOME");
	struct variables settings = { 0 };

	read_nccl_file(arena, NCCL_SYSTEM_FILE, &settings);
	if (named && *named)
		read_nccl_file(arena, named, &settings);
	else if (home)
		read_nccl_file(arena, text_format(arena, "%s/.nccl.conf", home), &settings);
	return settings;
}

static bool is_claimed_as(const struct owners *owners, const char *name)
{
	return words_contain(&owners->recipe->left_alone, name) ||
	       (recipe_is_scripts(owners->recipe) && saved_env_user_value(&owners->saved, name));
}

static bool is_alloc_conf(const char *name)
{
	return text_equal(name, ALLOC_CONF) || text_equal(name, ALLOC_CONF_NEWER);
}

static bool is_claimed(const struct owners *owners, const struct env_variable *variable)
{
	const char *filed = variables_value(&owners->nccl, variable->name);
	bool is_ours =
		variable->source == FROM_DERIVED ||
		(variable->source == FROM_RECIPE && owners->recipe->origin == ORIGIN_BUILTIN);

	if (variable->source > FROM_USER)
		return false;
	if (is_ours && filed && !text_equal(filed, variable->value))
		return true;
	if (is_alloc_conf(variable->name))
		return is_claimed_as(owners, ALLOC_CONF) || is_claimed_as(owners, ALLOC_CONF_NEWER);
	return is_claimed_as(owners, variable->name);
}

/* Megatron refuses CUDA graphs with expandable segments, unless that variable is 0. */
static bool forbids_expandable_segments(const struct owners *owners, const struct env *env)
{
	const struct env_variable *registers = env_find(env, GRAPH_REGISTER);

	if (!recipe_has(owners->recipe, KEY_CUDA_GRAPH) || !registers ||
	    !is_claimed(owners, registers))
		return false;
	return !text_equal(saved_env_user_value(&owners->saved, GRAPH_REGISTER), "0");
}

/* With `whole`, what smoe leaves to the job stays in, with the job's value where that is known. */
static struct env leave(struct arena *arena, const struct plan *plan, const struct env *env,
			const char *const *environment, bool whole)
{
	const struct owners owners = { plan->recipe, saved_env_read(arena, environment),
				       nccl_settings(arena, environment) };
	bool no_alloc_conf = forbids_expandable_segments(&owners, env);
	struct env kept = { 0 };

	for (size_t i = 0; i < env->count; i++) {
		struct env_variable variable = env->items[i];
		const char *own = saved_env_user_value(&owners.saved, variable.name);
		bool forbidden = no_alloc_conf && is_alloc_conf(variable.name) &&
				 variable.source <= FROM_USER;

		if (forbidden || is_claimed(&owners, &variable)) {
			/* A named recipe still carries the user's value into a container. */
			if (!whole && (!own || recipe_is_scripts(plan->recipe)))
				continue;
			if (own || is_alloc_conf(variable.name)) {
				variable.value = own;
				variable.source = FROM_USER;
			}
		}
		APPEND(arena, kept.items, kept.count, variable);
	}
	return kept;
}

struct env env_to_set(struct arena *arena, const struct plan *plan, const struct env *env,
		      const char *const *environment)
{
	return leave(arena, plan, env, environment, false);
}

struct env env_in_effect(struct arena *arena, const struct plan *plan, const struct env *env,
			 const char *const *environment)
{
	return leave(arena, plan, env, environment, true);
}
