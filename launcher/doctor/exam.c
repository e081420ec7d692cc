#include "launcher/doctor/exam.h"

void exam_find(struct exam *exam, const char *check, enum severity severity, const char *cure,
	       const char *format, ...)
{
	struct rule rule = { .name = check,
			     .severity = severity,
			     .cure = cure ? text_printable(exam->arena, cure) : NULL };
	struct text message = { .arena = exam->arena };
	va_list args;

	va_start(args, format);
	text_addv(&message, format, args);
	va_end(args);
	findings_add_rule(&exam->findings, &rule, text_string(&message));
}

bool exam_matches_any(const struct words *patterns, const struct words *names)
{
	for (size_t i = 0; i < names->count; i++)
		if (words_match(patterns, names->items[i]))
			return true;
	return false;
}
