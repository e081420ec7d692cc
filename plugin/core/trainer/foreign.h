/* The settings in a command that are spelled as Megatron-Bridge, NeMo or ms-swift spell them. */
#ifndef SMOE_FOREIGN_H
#define SMOE_FOREIGN_H

#include "core/trainer/flags.h"

struct setting {
	const char *name;    /* as it is written */
	enum key_id id;	     /* the key that takes the value as it is, or KEY_COUNT */
	enum flag_id flag;   /* Megatron-LM's flag for it, or FLAG_COUNT */
	struct words values; /* without Hydra's quotes and brackets */
	bool off;	     /* null, an empty list, or false for a switch */
};

struct foreign {
	struct setting *settings;
	size_t count;
	enum front_end front_end; /* FRONT_END_MEGATRON if nothing points to another */
	bool named;		  /* by its program, and not only by a spelling */
};

bool foreign_is_bridge_script(const char *path);

struct foreign foreign_read(struct arena *arena, const struct words *words);

/* The settings as Megatron-LM's flags, leaving out those that its parser would not take. */
struct words foreign_translate(struct arena *arena, const struct foreign *foreign);

#endif
