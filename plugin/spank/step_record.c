#include "spank/step_record.h"

#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "core/base/file.h"
#include "spank/client.h"
#include "spank/internals.h"

/* Slurm hands another plugin's options to the nodes in such variables. */
#define IMAGE_OPTION "*_SLURM_SPANK_OPTION_*_container_image=*"

static pid_t watcher;
static unsigned long watched_job;

static const char *image_of(struct arena *arena, const struct words *command)
{
	const char *inherited = getenv("PYXIS_CONTAINER_IMAGE");

	for (char **entry = environ; *entry; entry++) {
		if (fnmatch(IMAGE_OPTION, *entry, 0) != 0)
			continue;
		if (**entry == '_')
			return strchr(*entry, '=') + 1;
		inherited = strchr(*entry, '=') + 1;
	}
	/* Apptainer's image, unless the word could hold more than a path, such as a password. */
	for (size_t i = 0; i < command->count; i++)
		if (text_ends_with(command->items[i], ".sif") && !strpbrk(command->items[i], " =@"))
			return command->items[i];
	return text_or_else(internals_get(arena, "container"), inherited);
}

static void add_output(struct arena *arena, const char *option, struct words *outputs)
{
	const char *pattern = internals_get(arena, option);
	const char *directory = text_or_else(internals_get(arena, "chdir"), ".");

	if (!pattern ||
	    is_one_of(pattern, (const char *const[]){ "all", "none", "/dev/null", NULL }))
		return;
	pattern = path_from(arena, text_or_else(path_real(arena, directory), directory), pattern);
	if (!words_contain(outputs, pattern))
		words_add(arena, outputs, pattern);
}

void step_record_print(struct arena *arena, struct step_record record, const struct words *command)
{
	record.image = image_of(arena, command);
	add_output(arena, "output", &record.outputs);
	add_output(arena, "error", &record.outputs);
	struct words lines = step_record_lines(arena, &record);

	for (size_t i = 0; i < lines.count; i++)
		client_say(arena, SEVERITY_NOTE, lines.items[i]);
}

/* No hook of SPANK's tells srun's status. The stub never closes this module, so it is still here.
 */
static void point_to_why(int status, void *unused)
{
	(void)unused;
	if (!status || getpid() != watcher)
		return;
	/* Only a batch job has a log that Slurm knows of. */
	if (text_equal(getenv("ENVIRONMENT"), "BATCH"))
		fprintf(stderr,
			"srun: smoe: the trainer failed; `smoe why %lu` finds the first cause\n",
			watched_job);
	else
		fputs("srun: smoe: the trainer failed; `smoe why LOG` finds the first cause in its "
		      "output\n",
		      stderr);
}

void step_record_watch(unsigned long job_id)
{
	if (!watcher)
		on_exit(point_to_why, NULL);
	watcher = getpid();
	watched_job = job_id;
}
