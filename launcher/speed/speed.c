/* Decides whether the notes are about a recipe, about its trainer's command, or about both. */
#include "launcher/speed/speed.h"

#include "launcher/speed/notes.h"

static bool wants(const struct subject *subject, enum rule_id rule)
{
	return !words_contain(&subject->job.recipe->skips, rules[rule].name);
}

static void note(const struct subject *subject, bool sees_flags, struct findings *findings)
{
	const struct recipe *recipe = subject->job.recipe;
	/* It is its own nearest. */
	bool is_published =
		recipe->origin == ORIGIN_BUILTIN && !recipe->overrides.count && !subject->trainer;

	if (wants(subject, RULE_SPEED_BUBBLE))
		note_bubble(subject, findings);
	if (wants(subject, RULE_SPEED_SETTINGS) && sees_flags && !is_published)
		note_settings(subject, findings);
}

/* A command that follows its recipe is changed through the recipe. */
static void note_both(struct subject *planned, const struct subject *trainer,
		      struct findings *findings)
{
	if (findings_include(findings, rules[RULE_COMMAND_DIFFERS].name, SEVERITY_NOTE)) {
		note(trainer, true, findings);
		return;
	}
	planned->may_resume |= trainer->may_resume;
	if (trainer->job.recipe->extent >= EXTENT_LIKELY)
		planned->trainer = trainer;
	note(planned, planned->trainer != NULL, findings);
}

/* The command beside a recipe, as a job of its own. */
static struct subject *trainer_of(struct arena *arena, const struct job *job,
				  const struct plan *plan)
{
	struct run *run = arena_alloc(arena, 1, sizeof(*run));
	struct run_context context = { plan, .environment = job->environment, .has_recipe = true };
	struct job alone = *job;

	*run = run_from_command(arena, &job->command->first, &context);
	alone.run = run;
	alone.recipe = run->plan.recipe;
	alone.request =
		(struct request){ .world = plan->gpus, .gpus_per_node = plan->gpus_per_node };
	return subject_of(arena, &alone, NULL);
}

void speed_note_job(const struct job *job, const struct bridge_place *place,
		    struct findings *findings)
{
	struct arena *arena = findings->arena;

	if (findings_refuse(findings))
		return;
	struct subject *subject = subject_of(arena, job, place);

	if (job->command && !job->run)
		note_both(subject, trainer_of(arena, job, &subject->verdict.plan), findings);
	else
		note(subject, true, findings);
}

void speed_note_script(const struct rehearsal *rehearsal, struct findings *findings)
{
	struct arena *arena = findings->arena;
	struct job job = rehearsal->job;

	if (findings_refuse(findings))
		return;
	const struct lone_start *lone = rehearsal_main_start(rehearsal);

	if (!lone) {
		if (!recipe_is_scripts(job.recipe))
			note(subject_of(arena, &job, NULL), false, findings);
		return;
	}
	const struct subject *trainer = subject_of(arena, &lone->job, &lone->place);

	job.ties = lone->job.ties;
	if (recipe_is_scripts(job.recipe))
		note(trainer, true, findings);
	else
		note_both(subject_of(arena, &job, NULL), trainer, findings);
}
