#include "launcher/rehearse/inside/usage.h"

#include <string.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "core/base/file.h"
#include "core/base/limits.h"
#include "core/base/number.h"
#include "core/base/text.h"

/* In /proc/PID/stat, counted from the field after the name. */
#define STATE_FIELD 0
#define RESIDENT_FIELD 21

/* What the kernel keeps for even an empty file. */
#define BYTES_PER_FILE 1024

static long bytes_in(const char *mount)
{
	struct statvfs status;

	if (statvfs(mount, &status) != 0)
		return 0;
	return (long)((status.f_blocks - status.f_bfree) * status.f_frsize +
		      (status.f_files - status.f_ffree) * BYTES_PER_FILE);
}

struct usage usage_measure(void)
{
	struct usage usage = { .written_bytes = bytes_in("/") + bytes_in("/dev") };
	struct arena scratch = { 0 };
	struct words names = directory_names(&scratch, "/proc");
	struct error error;

	for (size_t i = 0; i < names.count; i++) {
		if (number_or(names.items[i], 2, LIMIT_TOKENS, 0) == 0)
			continue;
		const char *line =
			file_read(&scratch, text_format(&scratch, "/proc/%s/stat", names.items[i]),
				  NULL, NULL, &error);
		struct words fields = words_split(&scratch, line ? strrchr(line, ')') : NULL, ") ");

		if (fields.count <= RESIDENT_FIELD)
			continue;
		usage.processes++;
		usage.busy |= !comma_list_has("S,T,Z", fields.items[STATE_FIELD]);
		usage.resident_bytes +=
			number_or(fields.items[RESIDENT_FIELD], 0, LIMIT_TOKENS, 0) * getpagesize();
	}
	arena_release(&scratch);
	return usage;
}
