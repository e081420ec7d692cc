/* The verdict on one start of a trainer that a rehearsal recorded. */
#ifndef SMOE_REHEARSE_START_VERDICT_H
#define SMOE_REHEARSE_START_VERDICT_H

#include "launcher/bridge/command.h"
#include "launcher/import/import.h"
#include "launcher/installed/search.h"
#include "launcher/rehearse/launch.h"

struct start_setting {
	struct arena *arena;
	const struct job *job; /* the allocation's */
	const struct verdict *verdict;
	const char *name; /* the script's */
	const char *directory;
	size_t start_count;
	bool binds;
	struct bridge_tables *bridge_tables;
	struct searches *searches;
	struct file_context files; /* the job's part */
};

/* The start as a job of its own, like `smoe check -- COMMAND`: for showing, and for its fixes. */
struct lone_start {
	struct job job;
	struct verdict verdict;
	struct bridge_place place;
};

/* Whether it is an evaluation, a conversion or the like, which is never judged. */
bool start_is_auxiliary(const struct start *start);

/* What its words show, where only UNKNOWN stands for a variable. */
struct invocation *start_command(struct arena *arena, const struct start *start);

/* The same, with what its words point to in files, but for Megatron-Bridge's recipe. */
struct invocation *start_resolve(const struct start_setting *setting, const struct start *start);

/* Where Megatron-Bridge would run it, under a plan. */
struct bridge_place start_place(const struct start_setting *setting, const struct start *start,
				const struct plan *plan);

/* Whether it trains, and its words say anything that a recipe can hold. */
bool start_states_a_job(struct arena *arena, const struct start *start);

/* Under --moe-recipe=script, the variables that a step would add for it. */
struct env start_additions(const struct start_setting *setting, const struct start *start);

/* A finding is an error only if the values that it read are certain. Sets the start's ties. */
struct findings start_judge(const struct start_setting *setting, struct start *start);

/* Only its checkpoint, for a step that is about to start. */
struct findings start_judge_checkpoint(const struct start_setting *setting,
				       const struct start *start);

struct lone_start *start_judge_alone(const struct start_setting *setting,
				     const struct start *start);

#endif
