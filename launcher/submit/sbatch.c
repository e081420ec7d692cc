#include "launcher/submit/sbatch.h"

#include <string.h>
#include <unistd.h>

#include "core/base/number.h"
#include "core/base/process.h"
#include "core/base/text.h"

#define FIRST_RELEASE_WITH_SEGMENTS 24

static struct process sbatch_with(struct arena *arena, const struct words *options)
{
	struct process process = { .environment = (const char *const *)environ };

	words_add(arena, &process.argv, "sbatch");
	words_add_all(arena, &process.argv, *options);
	return process;
}

/* Whatever is wrong with sbatch, it says so itself when the job is submitted. */
static const char *answer_to(struct arena *arena, const char *option)
{
	struct process process = sbatch_with(arena, &(struct words){ &option, 1 });
	const char *output = NULL;
	struct error error;

	process.output = STREAM_CAPTURED;
	process.errors = STREAM_DISCARDED;
	if (process_run(arena, &process, &output, &error) != 0)
		return NULL;
	return output;
}

const struct sbatch *sbatch_ask(struct arena *arena)
{
	static struct sbatch sbatch;
	static bool asked;

	if (asked)
		return &sbatch;
	asked = true;
	sbatch.help = answer_to(arena, "--help");
	/* The help of 24.11 does not list --segment. The version reads "slurm-wlm 22.05.8". */
	const char *version = NULL;

	if (sbatch.help)
		version = answer_to(arena, "--version");
	const char *digits = strpbrk(text_or_else(version, ""), "0123456789");

	sbatch.lacks_segments = digits && number_scan(&digits, FIRST_RELEASE_WITH_SEGMENTS) <
						  FIRST_RELEASE_WITH_SEGMENTS;
	return &sbatch;
}

/* Whether the help has this long option with one of the characters of `endings` after it. */
static bool help_has(const struct sbatch *sbatch, const char *name, const char *endings)
{
	for (const char *at = sbatch->help; at && (at = strstr(at, "--")); at += 2) {
		const char *rest = text_after(at + 2, name);

		if (rest && strchr(endings, *rest))
			return true;
	}
	return false;
}

bool sbatch_has(const struct sbatch *sbatch, const char *name)
{
	return help_has(sbatch, name, "=[ \t\n");
}

bool sbatch_wants_value(const struct sbatch *sbatch, const char *name)
{
	return help_has(sbatch, name, "=");
}

int sbatch_submit(struct arena *arena, const struct words *options, const char *script,
		  const char **output, struct error *error)
{
	struct process process = sbatch_with(arena, options);

	process.input = script;
	process.output = output ? STREAM_CAPTURED : STREAM_SHARED;
	int status = process_run(arena, &process, output, error);
	if (status < 0)
		error_format(error, "%s; --dry-run prints the script instead", error->message);
	return status;
}
