/*
 * load_checkpoint() stops at a change of TP or PP if it reads a distributed optimizer's state in
 * the default format, dp_reshardable. That format is meant for a change of DP alone.
 */
#include "core/job/resume.h"

#include "core/recipe/recipe_args.h"

static bool loads_optimizer_state(struct arena *arena, const struct recipe *recipe,
				  struct words command)
{
	static const enum flag_id lifting[] = { FLAG_finetune, FLAG_no_load_optim,
						FLAG_dist_ckpt_optim_fully_reshardable };
	struct words words = recipe_args(arena, recipe, KEY_ARGS);

	words_add_all(arena, &words, command);
	struct arguments arguments = arguments_parse(arena, &words, NEWEST_RELEASE);
	if (arguments_get_any(&arguments, lifting, COUNT_OF(lifting)))
		return false;
	if (recipe_on(recipe, KEY_FSDP) ||
	    text_equal(arguments_value(&arguments, FLAG_ckpt_format), "fsdp_dtensor"))
		return false;
	return arguments_get(&arguments, FLAG_load) &&
	       (!recipe_off(recipe, KEY_DISTRIBUTED_OPTIMIZER) ||
		arguments_get(&arguments, FLAG_use_distributed_optimizer));
}

bool resume_ties_layout(struct arena *arena, const struct job *job)
{
	const struct invocation *command = job->command;

	if (job->ties)
		return false;
	if (!command)
		return loads_optimizer_state(arena, job->recipe, (struct words){ 0 });
	for (size_t i = 0; i < command->command_count; i++)
		if (loads_optimizer_state(arena, job->recipe, command->commands[i].words))
			return true;
	return loads_optimizer_state(arena, job->recipe, command->first.words);
}
