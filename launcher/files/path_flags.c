#include "launcher/files/path_flags.h"

#include <stddef.h>

const struct path_flag path_flags[] = {
#define PATH(flag, field, kind, shared) { FLAG_##flag, field, PATH_##kind, shared },
#include "launcher/files/paths.def"
	{ .id = FLAG_COUNT }
};

const struct path_flag *path_flag_of(enum flag_id id)
{
	const struct path_flag *row = path_flags;

	while (row->id != id && row->id != FLAG_COUNT)
		row++;
	return row;
}
