#include "launcher/files/file_context.h"

#include <string.h>

#include "core/base/text.h"
#include "core/command/program.h"
#include "core/command/wrapper.h"
#include "core/trainer/flags.h"

const char *words_python_script(const struct words *words, bool by_torchrun)
{
	size_t place = flags_script_place(words);

	if (place == words->count)
		return NULL;
	const char *script = words->items[place];

	/* Any other program may be on the PATH, or look for the file elsewhere. */
	if (place == 0)
		return by_torchrun || strchr(script, '/') ? script : NULL;
	for (size_t i = place; i-- > 0 && !text_equal(words->items[i], "-m");)
		if (program_is_python(words->items[i]) ||
		    program_kind_of(words->items[i]) == PROGRAM_TORCHRUN)
			return script;
	return NULL;
}

/* Any other program before the script may run it on another machine, or in a container. */
static bool is_known_start(const char *word)
{
	return *word == '-' || strchr(word, '=') || text_ends_with(word, ".py") ||
	       program_is_python(word) || program_is_wrapper(word);
}

bool words_may_hide_files(const struct words *words)
{
	if (words->count && !is_known_start(words->items[0]))
		return true;
	for (size_t i = 0; i < words->count; i++) {
		const char *word = words->items[i];
		const struct wrapper *wrapper = wrapper_find(word);

		if (text_after(word, "--container") || text_after(word, "--environment") ||
		    text_after(word, "--uenv"))
			return true;
		if (wrapper && wrapper->kind >= WRAPPER_APPTAINER &&
		    wrapper->kind <= WRAPPER_CONTAINER)
			return true;
	}
	return false;
}

bool path_is_under(const char *path, const char *directory)
{
	const char *rest = text_after(path, directory);

	return rest && (!*rest || *rest == '/' || text_ends_with(directory, "/"));
}

const char *mounts_follow(struct arena *arena, const char *mounts, const char *path)
{
	struct words each = words_split(arena, mounts, ",");
	const char *outside = NULL;
	size_t longest = 0;

	for (size_t i = 0; i < each.count; i++) {
		struct words parts = words_split(arena, each.items[i], ":");

		if (!parts.count)
			continue;
		const char *target = parts.items[parts.count > 1];

		if (!path_is_under(path, target) || strlen(target) < longest)
			continue;
		longest = strlen(target);
		outside = text_format(arena, "%s%s", parts.items[0],
				      path + longest - text_ends_with(target, "/"));
	}
	return outside;
}

const char *path_local_directory(const char *path)
{
	static const char *const local[] = { "/tmp", "/var/tmp", "/dev/shm" };

	for (size_t i = 0; i < COUNT_OF(local); i++)
		if (path_is_under(path, local[i]))
			return local[i];
	return NULL;
}
