/* Finds the step that a trainer would load from a directory, and tells whether its save ended. */
#ifndef SMOE_FILES_CHECKPOINT_H
#define SMOE_FILES_CHECKPOINT_H

#include "launcher/files/saved_state.h"

#define TRACKER_FILE "latest_checkpointed_iteration.txt"
#define BRIDGE_TRACKER_FILE "latest_train_state.pt"

enum checkpoint_format {
	FORMAT_OTHER,
	FORMAT_TORCH_DIST,
	FORMAT_TORCH, /* one directory for each model-parallel rank */
	FORMAT_BARE   /* PyTorch's own, as under FSDP; or torch_dist without its last mark */
};

/* What the trainer goes by. */
struct checkpoint_request {
	const char *directory;
	long step;	/* instead of the tracker's; 0 for none */
	bool by_bridge; /* prefers its own tracker, and also takes the directory of one step */
};

struct checkpoint {
	bool is_found;	       /* there is a tracker, or a step was named */
	const char *directory; /* of the step; NULL if the tracker names none */
	long step;	       /* -1 if it is not known */
	bool is_release;
	long text_step; /* of a text tracker that Megatron-Bridge passes over; else -1 */
	enum checkpoint_format format;
	const char *damage; /* why it cannot be loaded; else NULL */
	struct saved_state saved;
};

struct checkpoint checkpoint_open(struct arena *arena, const struct checkpoint_request *request);

/* Whether it has a random state for each replica, as Megatron-LM 0.16 saves with EP above 1. */
bool checkpoint_has_replica_states(struct arena *arena, const struct checkpoint *checkpoint);

/* Either of the two. */
bool checkpoint_has_tracker(struct arena *arena, const char *directory);

/* Whether the directory is that of one step, such as iter_0000500. */
bool checkpoint_is_a_step(struct arena *arena, const char *directory);

/* The last step whose save ended, whatever the tracker says, and other than `but`; else -1. */
long checkpoint_last_whole_step(struct arena *arena, const char *directory, long but);

#endif
