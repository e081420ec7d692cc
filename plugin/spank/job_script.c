#include "spank/job_script.h"

#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "core/base/file.h"
#include "core/job/rehearsal_protocol.h"
#include "spank/client.h"
#include "spank/internals.h"

/* sbatch looks here first, and then along PATH. */
static const char *read_named(struct arena *arena, const char *name)
{
	struct error error;
	const char *text = file_read(arena, name, NULL, NULL, &error);

	if (text || strchr(name, '/'))
		return text;
	struct words directories = words_split(arena, getenv("PATH"), ":");
	for (size_t i = 0; !text && i < directories.count; i++)
		text = file_read(arena, text_format(arena, "%s/%s", directories.items[i], name),
				 NULL, NULL, &error);
	return text;
}

static bool is_standard_input(const char *name)
{
	return text_equal(name, "/dev/stdin") || text_equal(name, "/dev/fd/0");
}

struct job_script job_script_find(struct plugin *plugin)
{
	struct arena *arena = &plugin->arena;
	const char *wrapped = internals_get(arena, "wrap");

	if (wrapped)
		return (struct job_script){ "--wrap",
					    text_format(arena, WRAPPED_SCRIPT, wrapped),
					    { 0 } };
	struct words rest = client_operands(arena);
	if (rest.count && !is_standard_input(rest.items[0]))
		return (struct job_script){ rest.items[0], read_named(arena, rest.items[0]),
					    words_after(rest, 1) };
	const char *text = plugin->piped_script;
	if (!text)
		text = read_named(arena, "/proc/self/fd/0");
	return (struct job_script){ "stdin", text, words_after(rest, 1) };
}

static const char *hash_of(struct arena *arena, const char *text)
{
	return text_format(arena, "%016" PRIx64, text_hash(text, strlen(text)));
}

struct words job_script_marks(struct arena *arena, const struct job_script *script)
{
	struct words marks = { 0 };
	char path[PATH_MAX];

	if (script->text)
		words_add(arena, &marks, hash_of(arena, script->text));
	if (realpath(script->name, path))
		words_add(arena, &marks, hash_of(arena, path));
	return marks;
}
