/* Lines that stand for one command: --set, --skip, --nodes, --gres, then the user's variables. */
#include "core/base/limits.h"
#include "core/base/number.h"
#include "tests/fuzz/support.h"
#include "core/job/amend.h"

static const char *next_line(char **rest)
{
	return *rest ? strsep(rest, "\n") : "";
}

void fuzz(struct arena *arena, const char *bytes, size_t length)
{
	static const char *const bases[] = { NULL, "nemotron3-ultra-256", "dsv3-h100-1024",
					     "qwen3-235b-gb200-128" };
	char *rest = arena_strdup(arena, bytes);
	struct recipe *recipe =
		fuzz_recipe(arena, bases[length % COUNT_OF(bases)], next_line(&rest));
	struct job job = { .recipe = recipe };
	struct error error;

	if (!recipe)
		return;
	if (!amend_skips(arena, recipe, next_line(&rest), &error))
		fuzz_message(arena, error.message);
	job.request.nodes = number_or(next_line(&rest), 1, LIMIT_GPUS, 0);
	request_read_gpus(arena, next_line(&rest), false, &job.request.gpus_per_node,
			  &job.request.gpu_type);
	struct words environment = words_split(arena, rest, "\n");
	words_add(arena, &environment, NULL);
	job.environment = environment.items;
	fuzz_job(arena, &job);
}
