#include "launcher/rehearse/take.h"

#include <string.h>

#include "core/step/task.h"
#include "launcher/rehearse/slurm_words.h"

/* Slurm runs a copy of the script, so a $0 leads nowhere near the original. */
#define SPOOLED "/var/spool/slurmd/job/slurm_script"
#define MAX_STARTS 32

static const char *path_of(const struct script *script)
{
	return script->path ? script->path : SPOOLED;
}

static void order_tuning(struct text *orders, const struct verdict *verdict)
{
	struct words tuned = { 0 };
	struct words forced = { 0 };

	for (size_t i = 0; i < verdict->env.count; i++) {
		const struct env_variable *variable = &verdict->env.items[i];

		if (!variable->value)
			continue;
		const char *entry =
			text_format(orders->arena, "%s=%s", variable->name, variable->value);
		words_add(orders->arena, &tuned, entry);
		if (variable->source > FROM_USER)
			words_add(orders->arena, &forced, entry);
	}
	record_add(orders, "tuned", &tuned);
	record_add(orders, "forced", &forced);
}

static void order_ranks(struct text *orders, const struct recipe *recipe)
{
	record_add_text(orders, "rank-prefix", task_rank_prefix(recipe));
	record_add(orders, "left-alone", &recipe->left_alone);
	record_add_text(orders, "only-adds", recipe_is_scripts(recipe) ? "" : NULL);
}

static const char *orders_for(const struct take_setup *setup, const struct script *script,
			      enum take take, const struct words *spared)
{
	struct arena *arena = setup->arena;
	const struct allocation *allocation = &setup->allocation;
	const char *directory = variables_value(&allocation->options, "chdir");
	struct words environment = job_variables(arena, script, allocation, take);
	struct text orders = { .arena = arena };
	struct words argv = { 0 };

	if (!text_after(script->text, "#!"))
		words_add(arena, &argv, "/bin/bash");
	words_add(arena, &argv, path_of(script));
	words_add_all(arena, &argv, script->arguments);
	text_add(&orders, "take %u\ngpus %ld\nfailing %zu\n", take, allocation->size.gpus_per_node,
		 setup->failing_start);
	if (spared)
		record_add(&orders, "spared", spared);
	if (allocation->verdict)
		order_tuning(&orders, allocation->verdict);
	if (allocation->recipe)
		order_ranks(&orders, allocation->recipe);
	record_add_text(&orders, "modules", job_variables_are_fresh(arena, allocation) ? "" : NULL);
	if (directory && *directory != '/')
		directory = text_format(arena, "%s/%s", script->directory, directory);
	record_add_text(&orders, "directory", directory ? directory : script->directory);
	record_add_text(&orders, "path", path_of(script));
	record_add_text(&orders, "script", script->text);
	record_add(&orders, "argv", &argv);
	record_add(&orders, "environment", &environment);
	return text_string(&orders);
}

struct reader {
	struct arena *arena;
	const struct script *script;
	struct outcome *outcome;
	const char *doubt; /* so far */
	bool answered;
	const char *unwatched; /* shell */
};

void doubt_add(const char **doubt, const char *reason)
{
	if (!*doubt)
		*doubt = reason;
}

static struct variables variables_of(const struct reader *reader, const struct words *entries)
{
	struct variables variables = { 0 };

	for (size_t i = 0; i < entries->count && i < 2 * (size_t)LIMIT_VARIABLES; i++) {
		char *value = arena_strdup(reader->arena, entries->items[i]);
		const char *name = strsep(&value, "=");

		if (value)
			variables_set(reader->arena, &variables, name,
				      text_equal(name, CONTEXT_LINE)
					      ? text_replace(reader->arena, value,
							     path_of(reader->script),
							     reader->script->name)
					      : value);
	}
	return variables;
}

static void read_start(const struct reader *reader, const struct words *words,
		       const struct words *entries)
{
	struct outcome *outcome = reader->outcome;
	struct start start = { *words, variables_of(reader, entries), { 0 }, reader->doubt };

	if (!variables_value(&start.variables, CONTEXT_LAST)) {
		if (outcome->start_count < MAX_STARTS)
			APPEND(reader->arena, outcome->starts, outcome->start_count, start);
		return;
	}
	for (size_t i = 0; i < outcome->start_count; i++) {
		struct start *first = &outcome->starts[i];

		if (!first->last.count &&
		    text_equal(variables_value(&first->variables, CONTEXT_STEP),
			       variables_value(&start.variables, CONTEXT_STEP))) {
			first->last = start.variables;
			doubt_add(&first->doubt, start.doubt);
			return;
		}
	}
}

static void read_step(struct outcome *outcome, const struct words *fields)
{
	long status = number_or(fields->items[0], 0, LIMIT_SIZE, 0);

	outcome->has_steps = true;
	outcome->step_status = first_of(status, outcome->step_status);
	outcome->container_fails |= status && fields->count > 1;
}

static void read_doubt(struct reader *reader, const char *kind, const char *detail)
{
	struct arena *arena = reader->arena;
	const char *guess = NULL;

	reader->answered |= text_equal(kind, "answered");
	if (text_equal(kind, "unwatched"))
		reader->unwatched = detail;
	if (text_equal(kind, "missed"))
		doubt_add(&reader->doubt,
			  text_format(arena, "the script reads %s, which is not here", detail));
	if (text_equal(kind, "guessed"))
		guess = text_format(arena, "%s depends on what only the job can know",
				    *detail ? text_replace(arena, detail, path_of(reader->script),
							   reader->script->name)
					    : "the script");
	else if (reader->answered && reader->unwatched && !reader->outcome->guessed)
		guess = text_format(arena,
				    "what %s makes of another program's answer cannot be followed",
				    reader->unwatched);
	reader->outcome->guessed |= guess != NULL;
	doubt_add(&reader->doubt, guess);
}

static struct script *read_submission(const struct reader *reader, const struct records *records)
{
	struct arena *arena = reader->arena;
	const char *text = records_text(records, "submit-script");
	const char *directory = records_text(records, "submit-directory");

	if (!text || !*text)
		return NULL;
	struct script *script = arena_alloc(arena, 1, sizeof(*script));
	*script = (struct script){ .text = text,
				   .options = script_directives(arena, text),
				   .directory = directory && *directory == '/'
							? directory
							: reader->script->directory,
				   .environment = records_fields(records, "submit-environment"),
				   .doubt = reader->doubt };
	struct words rest =
		slurm_words_read(arena, records_fields(records, "submit"), &script->options);
	script->name = rest.count ? rest.items[0]
				  : text_format(arena, "the job of %s", reader->script->name);
	script->arguments = words_after(rest, 1);
	return script;
}

static void read_events(struct reader *reader, const struct records *records)
{
	struct outcome *outcome = reader->outcome;

	for (size_t i = 0; i < records->count; i++) {
		const struct record *record = &records->items[i];

		if (!record->fields.count)
			continue;
		read_doubt(reader, record->kind, record->fields.items[0]);
		if (text_equal(record->kind, "ran"))
			words_add(reader->arena, &outcome->ran, record->fields.items[0]);
		if (text_equal(record->kind, "submit-script") && !outcome->submitted)
			outcome->submitted = read_submission(reader, records);
		if (text_equal(record->kind, "step"))
			read_step(outcome, &record->fields);
		if (text_equal(record->kind, "start") && i + 1 < records->count)
			read_start(reader, &record->fields, &record[1].fields);
	}
}

bool take_run(const struct take_setup *setup, enum take take, const struct words *spared,
	      struct outcome *outcome, struct error *error)
{
	const struct script *script = take == TAKE_MARKED && setup->script->marked
					      ? setup->script->marked
					      : setup->script;
	struct reader reader = {
		.arena = setup->arena, .script = script, .outcome = outcome, .doubt = script->doubt
	};
	struct records records;

	*outcome = (struct outcome){ .ending = ENDING_CUT, .limit = "time", .output = "" };
	if (!sandbox_run(setup->arena, setup->install, orders_for(setup, script, take, spared),
			 setup->budget, &records, error))
		return false;

	struct words end = records_fields(&records, "end");
	const char *output = records_text(&records, "output");
	outcome->limit = end.items[end.count - 1];
	outcome->status = number_or(outcome->limit, 0, LIMIT_SIZE, 0);
	if (!text_equal(end.items[0], "cut"))
		outcome->ending = text_equal(end.items[0], "stuck") ? ENDING_STUCK : ENDING_EXITED;
	outcome->output =
		text_replace(setup->arena, output ? output : "", path_of(script), script->name);
	read_events(&reader, &records);
	for (size_t i = 0; outcome->ending == ENDING_CUT && i < outcome->start_count; i++)
		doubt_add(&outcome->starts[i].doubt, CUT_SHORT);
	return true;
}
