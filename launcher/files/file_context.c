#include "launcher/files/file_context.h"

#include <string.h>

#include "core/base/text.h"
#include "core/command/wrapper.h"

bool words_name_a_container(const struct words *words)
{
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
