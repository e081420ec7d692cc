#include "launcher/rehearse/take.h"

#include <string.h>

#include "core/base/file.h"
#include "core/step/task.h"
#include "launcher/rehearse/job_state.h"
#include "launcher/rehearse/slurm_words.h"

/* Slurm runs a copy of the script, so a $0 leads nowhere near the original. */
#define SPOOLED "/var/spool/slurmd/job/slurm_script"
#define MAX_STARTS 32

static const char *path_of(const struct script *script)
{
	return text_or_else(script->path, SPOOLED);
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
	if (recipe_is_scripts(recipe))
		record_add_text(orders, "only-adds", "");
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
	/* To the stand-ins, these two takes are the same. */
	if (take == TAKE_TRACING)
		take = TAKE_MARKED;
	text_add(&orders, "take %u\ngpus %ld\nfailing %zu\n", take, allocation->size.gpus_per_node,
		 setup->failing_start);
	if (setup->leaves_trail)
		record_add_text(&orders, "trail", "");
	if (spared)
		record_add(&orders, "spared", spared);
	if (allocation->verdict)
		order_tuning(&orders, allocation->verdict);
	if (allocation->recipe)
		order_ranks(&orders, allocation->recipe);
	if (job_variables_are_fresh(arena, allocation))
		record_add_text(&orders, "modules", "");
	if (directory)
		directory = path_from(arena, script->directory, directory);
	directory = text_or_else(directory, script->directory);
	if (!script->in_job)
		job_state_order(&orders, script, &environment, directory);
	record_add_text(&orders, "directory", directory);
	record_add_text(&orders, "path", path_of(script));
	record_add_text(&orders, "script", script->text);
	record_add(&orders, "argv", &argv);
	record_add(&orders, "environment", &environment);
	return text_string(&orders);
}

struct reader {
	struct arena *arena;
	const struct script *script;
	enum take take;
	struct outcome *outcome;
	struct guess *guesses;
	size_t guess_count;
	const char *doubt;	 /* the first so far */
	const char *untraceable; /* the first that may change more than variables */
	const char *sourced;	 /* the first about a file that may export anything */
	struct prior_work prior;
	bool answered;
	const char *unwatched; /* shell */
};

void doubt_add(const char **doubt, const char *reason)
{
	if (!*doubt)
		*doubt = reason;
}

void doubt_add_named(struct arena *arena, struct variables *doubts, const char *name,
		     const char *reason)
{
	if (!variables_find(doubts, name))
		variables_set(arena, doubts, name, reason);
}

void start_doubt_whole(struct start *start, const char *reason)
{
	doubt_add(&start->doubts.whole, reason);
	start->is_untraceable |= reason != NULL;
}

bool start_is_traceable(const struct start *start)
{
	return start->doubts.whole && !start->is_untraceable;
}

const char *start_any_doubt(const struct start *start)
{
	const struct doubts *doubts = &start->doubts;
	const char *reason = doubts->whole;

	if (doubts->flags.count)
		doubt_add(&reason, doubts->flags.items[0].value);
	doubt_add(&reason, doubts->more_flags);
	if (doubts->variables.count)
		doubt_add(&reason, doubts->variables.items[0].value);
	doubt_add(&reason, doubts->environment);
	return reason;
}

const char *start_by_stand_ins(struct arena *arena, const struct start *start)
{
	const char *line = variables_value(&start->variables, CONTEXT_LINE);

	if (!line)
		line = "the script";
	return text_format(arena, "what %s starts depends on another program's answer", line);
}

static struct variables variables_of(const struct reader *reader, const struct words *entries)
{
	struct variables variables = { 0 };

	for (size_t i = 0; i < entries->count && i < 2 * (size_t)LIMIT_VARIABLES; i++) {
		char *value = arena_strdup(reader->arena, entries->items[i]);
		const char *name = strsep(&value, "=");

		if (value && text_equal(name, CONTEXT_LINE))
			variables_set(reader->arena, &variables, name,
				      text_replace(reader->arena, value, path_of(reader->script),
						   reader->script->name));
		else if (value)
			variables_set(reader->arena, &variables, name, value);
	}
	return variables;
}

/* In TAKE_TRACING, a guess that the trainer's shell has not traced may be in its very words. */
static const char *untraced_guess(const struct reader *reader, const struct start *start)
{
	const char *traced = variables_value(&start->variables, CONTEXT_TRACED);
	size_t count = (size_t)number_or(traced, 0, LIMIT_SIZE, 0);

	if (reader->take != TAKE_TRACING || count >= reader->guess_count)
		return NULL;
	return reader->guesses[count].reason;
}

static void read_start(const struct reader *reader, const struct words *words,
		       const struct words *entries)
{
	struct outcome *outcome = reader->outcome;
	struct start start = { .words = *words,
			       .seen_words = *words,
			       .variables = variables_of(reader, entries),
			       .prior = reader->prior,
			       .guesses = reader->guesses,
			       .guess_count = reader->guess_count,
			       .doubts.environment = reader->sourced };

	start_doubt_whole(&start, reader->untraceable);
	start_doubt_whole(&start, untraced_guess(reader, &start));
	doubt_add(&start.doubts.whole, reader->doubt);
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
			first->guesses = start.guesses;
			first->guess_count = start.guess_count;
			first->is_untraceable |= start.is_untraceable;
			doubt_add(&first->doubts.whole, start.doubts.whole);
			doubt_add(&first->doubts.environment, start.doubts.environment);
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

/* `place` is a FILE:LINE or a path. */
static void add_guess(struct reader *reader, const char *place, const char *reason)
{
	struct guess guess = { .reason = reason };

	if (*place == '/' && !strchr(place, ':'))
		guess.path = place;
	APPEND(reader->arena, reader->guesses, reader->guess_count, guess);
	doubt_add(&reader->doubt, reason);
}

static void read_guess(struct reader *reader, const char *kind, const char *detail)
{
	struct arena *arena = reader->arena;
	const struct script *script = reader->script;

	if (text_equal(kind, "missed"))
		add_guess(reader, detail,
			  text_format(arena, "the script reads %s, which is not here", detail));
	if (!text_equal(kind, "guessed"))
		return;
	const char *place = text_replace(arena, detail, path_of(script), script->name);

	if (!*place)
		place = script->name;
	add_guess(reader, detail,
		  text_format(arena, "%s depends on what only the job can know", place));
	reader->outcome->guessed = true;
}

/*
 * Only bash reports its tests and traces guesses. So once another shell has run, any answer from a
 * stand-in is a doubt that cannot be narrowed.
 */
static void read_shell(struct reader *reader, const char *kind, const char *detail)
{
	reader->answered |= text_equal(kind, "answered");
	if (text_equal(kind, "unwatched"))
		reader->unwatched = detail;
	if (!reader->unwatched)
		return;
	if (reader->answered && !reader->outcome->guessed) {
		doubt_add(
			&reader->doubt,
			text_format(reader->arena,
				    "what %s makes of another program's answer cannot be followed",
				    reader->unwatched));
		reader->outcome->guessed = true;
	}
	doubt_add(&reader->untraceable, reader->doubt);
}

/* The events of TAKE_TRACING start with the number of a guess. */
static void read_trace(struct reader *reader, const struct record *record)
{
	size_t number = (size_t)number_or(record->fields.items[0], 0, LIMIT_SIZE, 0);

	if (reader->take != TAKE_TRACING || !reader->guess_count)
		return;
	/* A number of the script's own may look like a mark. */
	if (number >= reader->guess_count)
		number = 0;
	struct guess *guess = &reader->guesses[number];

	if (text_equal(record->kind, "unbounded"))
		doubt_add(&reader->untraceable, guess->reason);
	if (text_equal(record->kind, "sourced"))
		doubt_add(&reader->sourced, guess->reason);
	if (text_equal(record->kind, "marked") || text_equal(record->kind, "sourced")) {
		guess->marks = true;
		words_add_all(reader->arena, &guess->flags, words_after(record->fields, 1));
	}
}

static struct prior_work copy_of(struct arena *arena, const struct prior_work *prior)
{
	return (struct prior_work){ words_copy(arena, &prior->changed),
				    words_copy(arena, &prior->made),
				    words_copy(arena, &prior->programs),
				    words_copy(arena, &prior->arguments) };
}

static struct script *read_submission(const struct reader *reader, const struct records *records)
{
	struct arena *arena = reader->arena;
	const char *text = records_text(records, "submit-script");
	const char *directory = records_text(records, "submit-directory");

	if (!text || !*text)
		return NULL;
	if (!directory || *directory != '/')
		directory = reader->script->directory;
	struct script *script = arena_alloc(arena, 1, sizeof(*script));
	*script = (struct script){ .text = text,
				   .options = script_directives(arena, text),
				   .directory = directory,
				   .environment = records_fields(records, "submit-environment"),
				   .doubt = reader->doubt,
				   .prior = copy_of(arena, &reader->prior) };
	struct words rest =
		slurm_words_read(arena, records_fields(records, "submit"), &script->options);
	script->name = text_format(arena, "the job of %s", reader->script->name);
	if (rest.count)
		script->name = rest.items[0];
	script->arguments = words_after(rest, 1);
	return script;
}

/* A trainer too may write what a later one reads. */
static void read_work(struct reader *reader, const struct record *record)
{
	struct prior_work *prior = &reader->prior;
	const struct words *fields = &record->fields;

	if (text_equal(record->kind, "changed"))
		words_add(reader->arena, &prior->changed, fields->items[0]);
	if (text_equal(record->kind, "made"))
		words_add(reader->arena, &prior->made, fields->items[0]);
	if (!text_equal(record->kind, "may-write") && !text_equal(record->kind, "start"))
		return;
	size_t script = flags_script_place(fields);

	words_add(reader->arena, &prior->programs,
		  path_base(fields->items[script % fields->count]));
	words_add_all(reader->arena, &prior->arguments, words_after(*fields, 1));
}

static void read_events(struct reader *reader, const struct records *records)
{
	struct outcome *outcome = reader->outcome;

	for (size_t i = 0; i < records->count; i++) {
		const struct record *record = &records->items[i];

		if (!record->fields.count)
			continue;
		read_guess(reader, record->kind, record->fields.items[0]);
		read_shell(reader, record->kind, record->fields.items[0]);
		read_trace(reader, record);
		if (text_equal(record->kind, "ran"))
			words_add(reader->arena, &outcome->ran, record->fields.items[0]);
		if (text_equal(record->kind, "submit-script") && !outcome->submitted)
			outcome->submitted = read_submission(reader, records);
		if (text_equal(record->kind, "step"))
			read_step(outcome, &record->fields);
		if (text_equal(record->kind, "start") && i + 1 < records->count)
			read_start(reader, &record->fields, &record[1].fields);
		read_work(reader, record);
	}
}

bool take_run(const struct take_setup *setup, enum take take, const struct words *spared,
	      struct outcome *outcome, struct error *error)
{
	const struct script *script = setup->script;
	struct records records;

	if (script->marked && (take == TAKE_MARKED || take == TAKE_TRACING))
		script = script->marked;
	struct reader reader = { .arena = setup->arena,
				 .script = script,
				 .take = take,
				 .outcome = outcome,
				 .prior = copy_of(setup->arena, &script->prior),
				 .doubt = script->doubt,
				 .untraceable = script->doubt };

	*outcome = (struct outcome){ .ending = ENDING_CUT, .limit = "time", .output = "" };
	if (!sandbox_run(setup->arena, setup->install, orders_for(setup, script, take, spared),
			 setup->budget, &records, error))
		return false;

	struct words end = records_fields(&records, "end");
	const char *output = records_text(&records, "output");
	outcome->limit = end.items[end.count - 1];
	outcome->status = number_or(outcome->limit, 0, LIMIT_SIZE, 0);
	if (text_equal(end.items[0], "stuck"))
		outcome->ending = ENDING_STUCK;
	else if (!text_equal(end.items[0], "cut"))
		outcome->ending = ENDING_EXITED;
	outcome->output =
		text_replace(setup->arena, text_or_else(output, ""), path_of(script), script->name);
	outcome->trail_end = records_fields(&records, "stop");
	if (outcome->trail_end.count > 1)
		outcome->trail_end.items[1] = text_replace(
			setup->arena, outcome->trail_end.items[1], path_of(script), script->name);
	read_events(&reader, &records);
	for (size_t i = 0; outcome->ending == ENDING_CUT && i < outcome->start_count; i++)
		start_doubt_whole(&outcome->starts[i], CUT_SHORT);
	return true;
}
