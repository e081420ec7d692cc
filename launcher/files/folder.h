/* A directory of checkpoints that a flag names: whether it has one, and whether that is whole. */
#ifndef SMOE_FILES_FOLDER_H
#define SMOE_FILES_FOLDER_H

#include "launcher/files/checkpoint.h"
#include "launcher/files/spot.h"

struct folder {
	bool is_given;
	bool is_seen; /* so the rest is known */
	struct spot spot;
	struct checkpoint checkpoint;
	struct reading reading; /* with the doubts about its flag */
};

/* `step` is 0, or takes the place of the tracker's. */
struct folder folder_of(struct reading reading, enum flag_id id, long step);

const char *folder_tracker(struct arena *arena, const struct folder *folder);

/* Its reading, with the doubts about its tracker and the step that this names. */
struct reading folder_trusted(const struct folder *folder);

bool folders_are_one(struct arena *arena, const struct folder *a, const struct folder *b);
bool folder_has_hub_weights(struct arena *arena, const struct folder *folder);

/* Why one that exists has nothing to load, and how to mend that. NULL if it is as good as empty. */
const char *folder_why_nothing(struct arena *arena, const struct folder *folder);

/*
 * For one without a checkpoint. `result` says what the job then does. If a checkpoint is `needed`,
 * even an empty directory is refused.
 */
void folder_judge_nothing(const struct folder *folder, const char *result, bool needed);

/* For one with a checkpoint. False if the job cannot load that, whatever it holds. */
bool folder_judge_state(struct reading reading, const struct folder *folder);

#endif
