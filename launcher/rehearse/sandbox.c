#include "launcher/rehearse/sandbox.h"

#include <limits.h>
#include <string.h>
#include <unistd.h>

#include "core/base/file.h"
#include "core/base/process.h"
#include "launcher/rehearse/protocol.h"

#define REHEARSAL_MILLISECONDS 2000

/* The supervisor keeps the time itself, unless a file server leaves it waiting. */
#define TIMEOUT_SECONDS (REHEARSAL_MILLISECONDS / 1000 + 1)

#define ISOLATION \
	"bwrap --unshare-all --die-with-parent --new-session --as-pid-1 --cap-drop ALL " \
	"--ro-bind / " HOST " --tmpfs " HOST "/proc --remount-ro " HOST "/proc --proc /proc " \
	"--dev /dev --chdir /"

static void add(struct arena *arena, struct words *argv, const char *option, const char *from,
		const char *to)
{
	words_add_all(arena, argv, (struct words){ (const char *[]){ option, from, to }, 3 });
}

/* The top of the tree that inside/shadow.h describes. */
static void link_root(struct arena *arena, struct words *argv)
{
	struct words names = directory_names(arena, "/");
	char target[PATH_MAX];

	for (size_t i = 0; i < names.count; i++) {
		const char *path = text_format(arena, "/%s", names.items[i]);
		ssize_t length = readlink(path, target, sizeof(target));

		if (!comma_list_has("/.,/..,/proc,/dev," HOST "," OWN, path))
			add(arena, argv, "--symlink",
			    length > 0 ? arena_strndup(arena, target, (size_t)length)
				       : text_format(arena, HOST "%s", path),
			    path);
	}
}

static bool supervise(struct arena *arena, const struct install *install, const char *orders,
		      struct records *records, struct error *error)
{
	struct process process = { .argv = words_split(arena, ISOLATION, " "),
				   .environment = (const char *[]){ NULL },
				   .input = orders,
				   .output = STREAM_CAPTURED,
				   .errors = STREAM_CAPTURED,
				   .timeout_seconds = TIMEOUT_SECONDS };
	const char *answer = "";

	link_root(arena, &process.argv);
	add(arena, &process.argv, "--ro-bind",
	    text_format(arena, "%s/" STAND_IN_FILE, install->module_dir), STAND_IN);
	add(arena, &process.argv, "--ro-bind",
	    text_format(arena, "%s/" PRELUDE_FILE, install->data_dir), PRELUDE);
	words_add(arena, &process.argv, STAND_IN);
	words_add(arena, &process.argv, SUPERVISE_OPTION);
	if (process_run(arena, &process, &answer, error) < 0)
		return false;
	*records = records_parse(arena, answer);

	struct words end = records_fields(records, "end");
	if (end.count == 2 && text_equal(end.items[0], "failed"))
		return error_set(error, "%s", end.items[1]);
	return end.count || error_set(error, "the sandbox does not start: %.*s",
				      (int)strcspn(answer, "\n"), answer);
}

bool sandbox_run(struct arena *arena, const struct install *install, const char *orders,
		 struct budget *budget, struct records *records, struct error *error)
{
	if (!budget->deadline)
		budget->deadline = process_milliseconds() + REHEARSAL_MILLISECONDS;
	long left = budget->deadline - process_milliseconds();

	if (left > 0 &&
	    supervise(arena, install, text_format(arena, "milliseconds %ld\n%s", left, orders),
		      records, error))
		return true;
	/* Where the time runs out even for the supervisor, the sandbox is not at fault. */
	*records = records_parse(arena, "end cut time\n");
	return process_milliseconds() >= budget->deadline;
}
