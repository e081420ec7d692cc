#include "launcher/rehearse/running_step.h"

#include "core/base/record.h"
#include "core/run/run.h"
#include "launcher/rehearse/certainty.h"

/* Its words, behind the launcher that the stand-ins took off. */
static struct words command_of(struct arena *arena, const struct start *start)
{
	const char *spawner = variables_value(&start->variables, CONTEXT_SPAWNER);
	const char *processes = variables_value(&start->variables, CONTEXT_NPROC);
	const char *nodes = variables_value(&start->variables, CONTEXT_NNODES);
	struct words command = { 0 };

	if (processes && !variables_value(&start->variables, CONTEXT_SWIFT)) {
		words_add(arena, &command, "torchrun");
		words_add(arena, &command,
			  text_format(arena, "--nnodes=%s", text_or_else(nodes, UNKNOWN)));
		words_add(arena, &command, text_format(arena, "--nproc-per-node=%s", processes));
		words_add(arena, &command, "--no-python");
	} else if (spawner) {
		words_add(arena, &command, spawner);
	}
	words_add_all(arena, &command, start->words);
	return command;
}

static void add_start(struct text *answer, const struct start *start,
		      const char *const *environment, struct words *set)
{
	struct words command = command_of(answer->arena, start);

	record_add(answer, "command", &command);
	record_add_text(answer, "doubtful", start_any_doubt(start));
	record_add_text(answer, "binds", variables_value(&start->variables, CONTEXT_BINDER));
	for (size_t i = 0; i < start->variables.count; i++) {
		const char *name = start->variables.items[i].name;

		if (variable_is_judged(name) && !environ_get(environment, name))
			words_add(answer->arena, set, name);
	}
}

static bool is_conclusive(const struct outcome *outcome)
{
	if (outcome->start_count)
		return true;
	return outcome->ending == ENDING_EXITED && !outcome->guessed && !outcome->container_fails;
}

bool running_step_take(struct arena *arena, const struct install *install, struct script *script,
		       const struct recipe *recipe, long gpus_per_node, struct outcome *outcome)
{
	struct budget budget = { 0 };
	struct take_setup setup = { .arena = arena,
				    .install = install,
				    .script = script,
				    .allocation = { .size.gpus_per_node = gpus_per_node,
						    .recipe = recipe },
				    .budget = &budget };
	struct error error;

	script->in_job = true;
	if (!take_run(&setup, TAKE_PLAUSIBLE, NULL, outcome, &error))
		return false;
	/* What the first take shows may have come from a stand-in. */
	certainty_settle(&setup, outcome);
	return true;
}

const char *running_step_rehearse(struct arena *arena, const struct install *install,
				  struct script *script, const struct recipe *recipe,
				  long gpus_per_node)
{
	const char *const *environment = script_environ(arena, script);
	struct text answer = { .arena = arena };
	struct words set = { 0 };
	struct outcome outcome;

	if (!running_step_take(arena, install, script, recipe, gpus_per_node, &outcome) ||
	    !is_conclusive(&outcome))
		return "";
	text_add(&answer, "starts %zu\n", outcome.start_count);
	for (size_t i = 0; i < outcome.start_count; i++)
		add_start(&answer, &outcome.starts[i], environment, &set);
	record_add(&answer, "sets", &set);
	return text_string(&answer);
}
