/* What a checkpoint says of the run that saved it: its arguments, schedule and optimizer. */
#ifndef SMOE_FILES_SAVED_STATE_H
#define SMOE_FILES_SAVED_STATE_H

#include "core/base/variables.h"
#include "launcher/files/pickle.h"

#define RUN_CONFIG_FILE "run_config.yaml"

/* A zeroed one says nothing. */
struct saved_state {
	struct variables settings;	 /* as import/settings.h takes them */
	const struct pickled *arguments; /* NULL if Megatron-Bridge saved it */
	const struct pickled *schedule;	 /* may be NULL */
	const char *sharding;		 /* of a distributed optimizer's state; may be NULL */
	bool is_since_019;
};

/* From the directory of one step. False if it has nothing that smoe can read. */
bool saved_state_read(struct arena *arena, const char *directory, struct saved_state *state);

/* The same from the bytes of a file that holds Megatron-LM's arguments somewhere near its start. */
bool saved_state_parse(struct arena *arena, const char *bytes, size_t length,
		       struct saved_state *state);

/* The step in the bytes of Megatron-Bridge's latest_train_state.pt; -1 if they have none. */
long saved_state_bridge_step(const char *bytes, size_t length);

#endif
