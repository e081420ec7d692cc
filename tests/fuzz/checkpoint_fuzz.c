/* A checkpoint's arguments, as far as the plan that they make; and Megatron-Bridge's tracker. */
#include "core/job/ties.h"
#include "launcher/files/loading.h"
#include "tests/fuzz/support.h"

void fuzz(struct arena *arena, const char *bytes, size_t length)
{
	struct loading *loading = arena_alloc(arena, 1, sizeof(*loading));
	struct checkpoint checkpoint = { 0 };

	promise(saved_state_bridge_step(bytes, length) >= -1);
	pickle_print(arena, pickle_read(arena, bytes, length));
	loading->checkpoint = &checkpoint;
	if (!saved_state_parse(arena, bytes, length, &checkpoint.saved) ||
	    !loading_read_saved(arena, &(struct run){ 0 }, loading))
		return;
	for (enum tie tie = 0; tie < TIE_COUNT; tie++)
		promise(tie_value(&loading->plan, tie) >= 0);
}
