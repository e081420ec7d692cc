/* What all the checks of `smoe doctor` share. */
#include "launcher/doctor/doctor.h"

#include <string.h>
#include <sys/mman.h>

#include "core/base/file.h"
#include "core/base/text.h"

#define MAX_NAMES_SHOWN 20

static const char *const check_names[] = {
#define CHECK(id, name) name,
#include "launcher/doctor/checks.def"
};

void doctor_add(struct doctor *doctor, enum doctor_check check, enum severity severity,
		const char *cure, const char *format, ...)
{
	struct arena *arena = doctor->arena;
	struct text message = { .arena = arena };

	TEXT_ADD_ARGUMENTS(&message, format);
	if (cure)
		cure = text_printable(arena, cure);
	APPEND(arena, doctor->results, doctor->result_count,
	       (struct doctor_result){ check_names[check], severity,
				       text_printable(arena, text_string(&message)), cure });
	doctor->failed |= severity == SEVERITY_ERROR;
}

const char *doctor_string_in(struct arena *arena, const char *path, const char *prefix)
{
	size_t size = 0;
	char *bytes = file_map(path, &size);

	if (!bytes)
		return NULL;
	const char *found = memmem(bytes, size, prefix, strlen(prefix));
	if (found)
		found = arena_strndup(arena, found,
				      strnlen(found, size - (size_t)(found - bytes))) +
			strlen(prefix);
	munmap(bytes, size);
	return found;
}

const char *doctor_some_of(struct arena *arena, struct words names)
{
	words_sort_unique(&names);
	if (names.count <= MAX_NAMES_SHOWN)
		return words_join(arena, &names, ", ");
	return text_format(arena, "%s and %zu more",
			   words_join(arena, &(struct words){ names.items, MAX_NAMES_SHOWN }, ", "),
			   names.count - MAX_NAMES_SHOWN);
}

bool doctor_matches_any(const struct words *patterns, const struct words *names)
{
	for (size_t i = 0; i < names->count; i++)
		if (words_match(patterns, names->items[i]))
			return true;
	return false;
}
