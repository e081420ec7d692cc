#include "launcher/trainer.h"

#include "core/base/text.h"
#include "core/trainer/flags.h"

static const struct trainer trainers[] = {
	{ "megatron", FRONT_END_MEGATRON, flags_write_megatron },
	{ "bridge", FRONT_END_BRIDGE, flags_write_bridge },
};

const struct trainer *trainer_find(struct arena *arena, const char *name, struct error *error)
{
	struct words names = { 0 };

	for (size_t i = 0; i < COUNT_OF(trainers); i++) {
		if (text_equal(trainers[i].name, text_lower(arena, name)))
			return &trainers[i];
		words_add(arena, &names, trainers[i].name);
	}
	error_format(error, "'%s' is not %s%s", text_excerpt(arena, name),
		     words_alternatives(arena, &names), words_suggest(arena, &names, name));
	return NULL;
}
