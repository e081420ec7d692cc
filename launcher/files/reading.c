#include "launcher/files/reading.h"

#include <stdlib.h>
#include <string.h>

#include "core/base/limits.h"
#include "core/base/number.h"
#include "core/run/certainty.h"
#include "launcher/files/path_flags.h"

/* Far more steps or samples than any run has, and small enough to multiply by a size. */
#define MAX_COUNT (1L << 40)
#define MAX_LISTED_BYTES 400

static void believe(struct reading *reading, struct belief belief)
{
	reading->unknown |= belief.confidence == UNPROVEN;
	reading->doubt = text_or_else(reading->doubt, belief.doubt);
}

static void doubt_absence(struct reading *reading, enum flag_id id)
{
	if (!reading->doubt)
		reading->doubt = run_absence_doubt(reading->arena, reading->run, id);
}

const struct argument *reading_flag(struct reading *reading, enum flag_id id)
{
	const struct run *run = reading->run;
	const struct argument *argument = arguments_get(&run->flags.arguments, id);
	const char *field = run->resolved ? run->resolved->spellings[id] : NULL;

	if (field)
		believe(reading, run_field_belief(run, text_before_equals(reading->arena, field)));
	if (argument)
		believe(reading, run_flag_belief(reading->arena, run, argument));
	else if (run->entry == ENTRY_LATER || run->loose || run->doubts.more_flags ||
		 run_presence_doubt(run, flag_table[id].name))
		doubt_absence(reading, id);
	return argument;
}

const char *reading_text(struct reading *reading, enum flag_id id)
{
	const struct argument *argument = reading_flag(reading, id);
	enum confidence absence = reading->inspection->absences[id];

	if (argument)
		return words_join(reading->arena, &argument->values, " ");
	reading->unknown |= absence == UNPROVEN;
	if (absence != CERTAIN)
		doubt_absence(reading, id);
	return flag_default(id, reading->run->plan.release);
}

double reading_real(struct reading *reading, enum flag_id id)
{
	return strtod(text_or_else(reading_text(reading, id), ""), NULL);
}

long reading_number(struct reading *reading, enum flag_id id)
{
	const char *text = reading_text(reading, id);

	if (!text)
		return 0;
	/* Python takes 20_000 too. */
	const char *digits = text_replace(reading->arena, text, "_", "");
	long number = number_scan(&digits, MAX_COUNT);

	reading->unknown |= *digits || number > MAX_COUNT;
	return number;
}

const char *reading_field(struct reading *reading, const char *key)
{
	const struct variables *fields = &reading->run->resolved->fields;

	believe(reading, run_field_belief(reading->run, key));
	if (reading->unknown || !fields_on(fields, key))
		return NULL;
	return fields_get(fields, key);
}

const char *reading_path(struct reading *reading, enum flag_id id)
{
	const char *field = path_flag_of(id)->field;

	if (reading->run->resolved)
		return field ? reading_field(reading, field) : NULL;
	const struct argument *argument = reading_flag(reading, id);

	if (!argument || reading->unknown)
		return NULL;
	return words_join(reading->arena, &argument->values, " ");
}

long reading_key(struct reading *reading, enum key_id id)
{
	const struct run *run = reading->run;

	reading->unknown |= recipe_key_is_unknown(run->plan.recipe, id);
	if (!reading->doubt)
		reading->doubt = run_key_doubt(reading->arena, run, id, true);
	return plan_number(&run->plan, id);
}

const char *reading_name(const struct reading *reading, enum flag_id id)
{
	const struct resolved *resolved = reading->run->resolved;
	const char *name = NULL;

	if (resolved)
		name = text_or_else(path_flag_of(id)->field, resolved->spellings[id]);
	return text_or_else(name, flag_table[id].name);
}

long reading_samples(struct reading *reading)
{
	if (!reading_flag(reading, FLAG_train_iters))
		return reading_number(reading, FLAG_train_samples);
	long steps = reading_number(reading, FLAG_train_iters);
	long batch = reading_key(reading, KEY_GBS);

	if (!batch || steps > MAX_COUNT / batch)
		return 0;
	return steps * batch;
}

long reading_steps(struct reading *reading)
{
	if (reading_flag(reading, FLAG_train_iters))
		return reading_number(reading, FLAG_train_iters);
	long batch = reading_key(reading, KEY_GBS);

	if (!batch || reading_flag(reading, FLAG_rampup_batch_size) ||
	    reading_flag(reading, FLAG_step_batch_size_schedule))
		return 0;
	return reading_number(reading, FLAG_train_samples) / batch;
}

void reading_refuse(const struct reading *reading, enum rule_id rule, const char *format, ...)
{
	struct fault fault = { .rule = rule,
			       .doubt = text_or_else(reading->doubt, reading->file_doubt) };
	struct text message = { .arena = reading->arena };

	if (reading->unknown)
		return;
	TEXT_ADD_ARGUMENTS(&message, format);
	findings_raise(&reading->inspection->findings, fault, "%s", text_string(&message));
}

void reading_warn(const struct reading *reading, enum rule_id rule, const char *format, ...)
{
	struct text message = { .arena = reading->arena };

	if (reading->unknown || reading->doubt)
		return;
	TEXT_ADD_ARGUMENTS(&message, format);
	findings_raise(&reading->inspection->findings,
		       (struct fault){ .rule = rule, .likely = true }, "%s", text_string(&message));
}

void reading_leave(const struct reading *reading, const char *what, const char *reason)
{
	struct variables *unchecked = &reading->inspection->unchecked;
	const char *listed = variables_value(unchecked, reason);

	if (listed && (strstr(listed, what) || strlen(listed) > MAX_LISTED_BYTES))
		return;
	if (listed)
		what = text_format(reading->arena, "%s, %s", listed, what);
	variables_set(reading->arena, unchecked, reason, what);
}

const char *number_grouped(struct arena *arena, long number)
{
	if (number < 1000)
		return text_format(arena, "%ld", number);
	return text_format(arena, "%s,%03ld", number_grouped(arena, number / 1000), number % 1000);
}

const char *reading_spelled(const struct reading *reading, enum flag_id id, const char *value)
{
	const char *name = reading_name(reading, id);

	if (!value)
		return text_format(reading->arena, "no %s", name);
	return text_format(reading->arena, "%s%s%s", name, *value ? " " : "",
			   text_excerpt(reading->arena, value));
}
