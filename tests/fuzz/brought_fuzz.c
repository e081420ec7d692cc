/* A config.json, a run_config.yaml or a log. */
#include <sys/mman.h>
#include <unistd.h>

#include "launcher/import/brought.h"
#include "tests/fuzz/support.h"

void fuzz(struct arena *arena, const char *bytes, size_t length)
{
	int file = memfd_create("brought", MFD_CLOEXEC);
	struct brought brought;
	struct error error;

	promise(file >= 0 && write(file, bytes, length) == (ssize_t)length);
	bool ok = brought_read(arena, text_format(arena, "/proc/self/fd/%d", file), NULL, &brought,
			       &error);
	close(file);
	if (!ok)
		fuzz_message(arena, error.message);
	else if (brought.kind != BROUGHT_RECIPE)
		fuzz_job(arena, &(struct job){ .recipe = brought.imported.run.flags.recipe,
					       .request.world = 16 });
}
