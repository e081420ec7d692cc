#include "launcher/speed/subject.h"

#include <string.h>

#include "core/job/amend.h"
#include "core/job/memory_cures.h"
#include "core/job/resume.h"
#include "core/recipe/recipe_args.h"
#include "core/trainer/spelling.h"

struct subject *subject_of(struct arena *arena, const struct job *job,
			   const struct bridge_place *place)
{
	struct subject *subject = arena_alloc(arena, 1, sizeof(*subject));
	struct run_context context = { &subject->verdict.plan, .environment = job->environment };

	subject->job = *job;
	subject->job.command = NULL;
	subject->place = place;
	subject->may_resume = resume_ties_layout(arena, job);
	verdict_reach(arena, &subject->job, &subject->verdict);
	if (job->run)
		subject->run = run_place(arena, job->run, &context);
	else
		subject->run = run_from_recipe(arena, &context);
	return subject;
}

static bool is_worse(const struct findings *before, const struct findings *after)
{
	for (size_t i = 0; i < after->count; i++) {
		const struct finding *finding = &after->items[i];

		if (finding->severity != SEVERITY_NOTE &&
		    !findings_include(before, finding->rule, finding->severity))
			return true;
	}
	return memory_is_short(after);
}

/* False if Bridge would refuse them. Any other job's fix gets no words. */
static bool spell_for_bridge(struct arena *arena, const struct subject *subject,
			     const struct words *pairs, struct fix *fix)
{
	const struct size *size = &subject->verdict.size;
	struct fixes fixes = { { { size->gpus, *size, .pairs = *pairs } }, 1 };

	if (subject->place)
		bridge_fixes_spell(arena, subject->place, &subject->job, &fixes);
	*fix = fixes.items[0];
	return fixes.count;
}

static bool passes(struct arena *arena, const struct subject *subject, const struct words *pairs,
		   struct plan *after)
{
	struct recipe *recipe = recipe_copy(arena, subject->job.recipe);
	struct job job = subject->job;
	struct verdict verdict;
	struct error error;
	struct fix fix;

	/* amend_recipe() would make room for one setting by leaving out another. */
	if (!amend_settings(arena, NULL, recipe, pairs, &error))
		return false;
	job.recipe = recipe;
	verdict_reach(arena, &job, &verdict);
	*after = verdict.plan;
	if (is_worse(&subject->verdict.findings, &verdict.findings) || ties_object(job.ties, after))
		return false;
	return spell_for_bridge(arena, subject, pairs, &fix);
}

bool subject_accepts(struct arena *arena, const struct subject *subject, const struct words *pairs,
		     struct plan *after)
{
	if (subject->trainer && !passes(arena, subject->trainer, pairs, after))
		return false;
	return passes(arena, subject, pairs, after);
}

/*
 * An override of `args` is spelled with all of the job's other flags, which change nothing. The
 * overlaps are the exception: once one is set, Bridge derives again those that are not.
 */
static const char *as_fields(struct arena *arena, const struct subject *subject, struct fix fix)
{
	struct words own = bridge_write_key(arena, &subject->verdict.plan, KEY_ARGS);
	struct words idle = bridge_spell(arena, subject->job.run->command, &own);
	struct words all = fix.words;
	bool sets_overlap = false;

	fix.words = (struct words){ 0 };
	for (size_t i = 0; i < all.count; i++)
		if (strstr(all.items[i], "overlap") && !words_contain(&idle, all.items[i]))
			sets_overlap = true;
	for (size_t i = 0; i < all.count; i++) {
		bool is_needed = sets_overlap && strstr(all.items[i], "comm_overlap");

		if (words_contain(&fix.words, all.items[i]))
			continue;
		if (is_needed || !words_contain(&idle, all.items[i]))
			words_add(arena, &fix.words, all.items[i]);
	}
	return fix_in_words(arena, &fix);
}

const char *overrides_as_flags(struct arena *arena, const struct plan *before,
			       const struct words *pairs, const struct plan *after)
{
	struct words added = { 0 };
	struct words dropped = { 0 };

	for (size_t i = 0; i < pairs->count; i++) {
		enum key_id id = key_find(text_before_equals(arena, pairs->items[i]));
		struct flag_list now = flags_of_key(arena, after, id);
		struct flag_list was = flags_of_key(arena, before, id);

		if (id == KEY_ARGS)
			words_add_all(
				arena, &added,
				words_split(arena, text_after(pairs->items[i], "args="), " "));
		words_add_all(arena, &added, spelling_write(arena, after, &now));
		if (was.count && !now.count)
			words_add(arena, &dropped, was.items[0].spelling);
	}
	for (size_t i = 0; i < added.count; i++)
		added.items[i] = text_shell_word(arena, added.items[i]);
	if (dropped.count)
		words_add(arena, &added, "in place of");
	words_add_all(arena, &added, dropped);
	return words_join(arena, &added, " ");
}

/* One args= holds all the flags. */
static const char *as_option(struct arena *arena, const struct words *pairs)
{
	struct words joined = { 0 };
	struct words flags = { 0 };

	for (size_t i = 0; i < pairs->count; i++) {
		if (text_after(pairs->items[i], "args="))
			words_add(arena, &flags, text_after(pairs->items[i], "args="));
		else
			words_add(arena, &joined, pairs->items[i]);
	}
	if (flags.count)
		words_add(arena, &joined,
			  text_format(arena, "args=%s", words_join(arena, &flags, " ")));
	return text_format(arena, "--set %s",
			   text_shell_word(arena, words_join(arena, &joined, ",")));
}

const char *subject_spell(struct arena *arena, const struct subject *subject,
			  const struct words *pairs, const struct plan *after)
{
	const struct recipe *recipe = subject->job.recipe;
	struct fix fix;

	if (spell_for_bridge(arena, subject, pairs, &fix) && fix.words.count)
		return as_fields(arena, subject, fix);
	if (recipe->from_flags && !recipe->front_ends)
		return overrides_as_flags(arena, &subject->verdict.plan, pairs, after);
	return as_option(arena, pairs);
}
