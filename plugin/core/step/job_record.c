#include "core/step/job_record.h"

#include "core/base/hostlist.h"
#include "core/env/leave.h"
#include "core/recipe/redact.h"

static const char *changed_variables(struct arena *arena, const struct recipe *recipe,
				     const struct env *env)
{
	struct text text = { .arena = arena };

	for (size_t i = 0; i < env->count; i++) {
		const struct env_variable *variable = &env->items[i];

		if (text_equal(variable->value, variable->tuned))
			continue;
		const char *value = redact_variable(variable->name, variable->value);
		text_separate(&text, ", ");
		if (value)
			text_add(&text, "%s=%s", variable->name, text_shell_word(arena, value));
		else
			text_add(&text, "%s unset", variable->name);
		text_add(&text, " (%s)", env_source_names[variable->source]);
	}
	for (size_t i = 0; i < recipe->left_alone.count; i++) {
		text_separate(&text, ", ");
		text_add(&text, "%s (left to the script)", recipe->left_alone.items[i]);
	}
	return text.length ? text.data : "none";
}

struct words job_record(struct arena *arena, const struct frozen *frozen, const struct plan *plan,
			const struct env *env, const struct racks *racks)
{
	const struct recipe *recipe = frozen->recipe;
	struct text first = { .arena = arena };
	struct words lines = { 0 };

	text_add(&first, "version " PACKAGE_VERSION ", recipe %s (%s), digest %s",
		 recipe_label(recipe), origin_names[recipe->origin], frozen->digest);
	if (recipe->overrides.count)
		text_add(&first, ", set %s",
			 text_shell_word(arena, redact_overrides(arena, &recipe->overrides)));
	if (recipe->skips.count)
		text_add(&first, ", skip %s", words_join(arena, &recipe->skips, ","));
	words_add(arena, &lines, first.data);
	if (recipe_is_scripts(recipe)) {
		words_add(arena, &lines, "layout and variables: each trainer's step says its own");
	} else {
		words_add(arena, &lines,
			  text_format(arena, "layout: %ld GPU%s, %s", plan->gpus,
				      plural(plan->gpus), plan_describe(arena, plan)));
		words_add(arena, &lines,
			  text_format(arena, "variables that differ from the recipe: %s",
				      changed_variables(arena, recipe, env)));
	}
	if (racks)
		words_add(arena, &lines,
			  text_format(arena, "racks: %s", racks_describe(arena, racks)));
	for (size_t i = 0; i < lines.count; i++)
		lines.items[i] = text_printable(arena, lines.items[i]);
	return lines;
}

/* " on n[1-2], 4 each". A node is named again if its ranks are not all in a row. */
static void add_places(struct text *line, const struct step_record *record, long ranks_per_task)
{
	long tasks = record->step->size.tasks;
	struct words nodes = { 0 };
	long in_a_row = tasks;

	for (long task = 1; task < tasks; task++)
		if (record->node_of_task[task] != record->node_of_task[task - 1])
			in_a_row = number_gcd(in_a_row, task);
	for (long task = 0; task < tasks; task += in_a_row)
		words_add(line->arena, &nodes, record->nodes.items[record->node_of_task[task]]);
	text_add(line, " on %s, %ld each", hosts_compress(line->arena, &nodes),
		 in_a_row * ranks_per_task);
}

static const char *step_line(struct arena *arena, const struct step_record *record)
{
	const struct plan *plan = &record->verdict->plan;
	bool has_launcher = record->verdict->kind == STEP_LAUNCHER;
	unsigned release =
		plan->release ? plan->release : record->step->frozen->recipe->installed.release;
	long ranks = record->step->size.tasks;
	struct text line = { .arena = arena };

	/* A launcher starts more ranks, and spare nodes run none. */
	if (plan->gpus && (has_launcher || plan->gpus < ranks))
		ranks = plan->gpus;
	text_add(&line, "step %lu.%lu: %ld rank%s", record->job_id, record->step_id, ranks,
		 plural(ranks));
	/* A step cannot number ranks that it shares with other steps. */
	if (record->node_of_task && !record->verdict->is_part)
		add_places(&line, record, has_launcher ? number_max(plan->gpus_per_node, 1) : 1);
	if (has_launcher)
		text_add(&line, RECORD_LAUNCHER);
	if (plan->gpu)
		text_add(&line, RECORD_GPU "%s", plan->gpu->name);
	if (release)
		text_add(&line, RECORD_RELEASE "%s", releases_text(arena, release));
	if (record->image)
		text_add(&line, RECORD_IMAGE "%s", record->image);
	for (size_t i = 0; i < record->outputs.count; i++)
		text_add(&line, RECORD_OUTPUT "%s", record->outputs.items[i]);
	return line.data;
}

static void add_assignment(struct text *text, const char *name, const char *value)
{
	text_separate(text, " ");
	text_add(text, "%s=%s", name, text_shell_word(text->arena, redact_variable(name, value)));
}

struct words step_record_lines(struct arena *arena, const struct step_record *record)
{
	const struct step_verdict *verdict = record->verdict;
	const char *const *environment = record->step->environment;
	struct env env = env_to_set(arena, &verdict->plan, &verdict->env, environment);
	bool is_scripts = recipe_is_scripts(record->step->frozen->recipe);
	struct text set = { .arena = arena };
	struct text own = { .arena = arena };
	struct words names = { 0 };
	struct words lines = { 0 };

	/* A script's trainer has a line of its own for what smoe derives. */
	for (const struct env_variable *variable = env.items; env.count--; variable++) {
		if (variable->source == FROM_USER)
			continue;
		words_add(arena, &names, variable->name);
		if (variable->value && !(is_scripts && variable->source == FROM_DERIVED))
			add_assignment(&set, variable->name, variable->value);
	}
	struct words entries = words_from(arena, environment);

	/* Slurm sets this one anew for each task. */
	words_add(arena, &names, "CUDA_VISIBLE_DEVICES");
	words_sort_unique(&entries);
	for (size_t i = 0; i < entries.count; i++) {
		const char *name = text_before_equals(arena, entries.items[i]);
		const char *value = environ_get(environment, name);

		if (value && variable_is_public(name) && !words_contain(&names, name))
			add_assignment(&own, name, value);
	}
	words_add(arena, &lines, step_line(arena, record));
	if (set.length)
		words_add(arena, &lines, text_format(arena, RECORD_SET "%s", set.data));
	if (own.length)
		words_add(arena, &lines, text_format(arena, RECORD_OWN "%s", own.data));
	return lines;
}
