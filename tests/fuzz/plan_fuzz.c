/* A frozen plan, which the controller and every node take from the user. */
#include <inttypes.h>

#include "core/recipe/frozen.h"
#include "tests/fuzz/support.h"

static void thaw(struct arena *arena, const char *text)
{
	struct frozen frozen;
	struct error error;

	if (frozen_read(arena, text, &frozen, &error))
		fuzz_verdict(arena, frozen.recipe,
			     (struct request){ .nodes = frozen.nodes,
					       .gpus_per_node = frozen.gpus_per_node });
	else
		fuzz_message(arena, error.message);
}

void fuzz(struct arena *arena, const char *bytes, __attribute__((unused)) size_t length)
{
	thaw(arena, bytes);
	/* Anyone can compute the digest, so it must not keep the fuzzer out either. */
	thaw(arena,
	     text_format(arena, "%sdigest=%016" PRIx64, bytes, text_hash(bytes, strlen(bytes))));
}
