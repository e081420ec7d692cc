#include "launcher/rehearse/ending.h"

#include <string.h>

#define LAST_LINES 2
#define MAX_LINE_BYTES 200

/* Without the lines of `set -x`, which show variables' values, and without rules of ===. */
static const char *last_words(struct arena *arena, const char *output)
{
	struct words lines = words_split(arena, output, "\n");
	const char *words = NULL;

	for (size_t i = lines.count, taken = 0; i-- > 0 && taken < LAST_LINES;) {
		const char *line = text_trim(arena, lines.items[i]);

		if (*line == '+' || !line[strspn(line, "=-*#_ ")])
			continue;
		words = text_format(arena, "'%.*s'%s%s", text_cut(line, MAX_LINE_BYTES), line,
				    words ? ", " : "", words ? words : "");
		taken++;
		if (strcasestr(line, "error") || strstr(line, ": line "))
			break;
	}
	return words;
}

/* A script that succeeds without a trainer is at fault only if it was to start one. */
static bool has_stopped(const struct script *script, const struct outcome *outcome)
{
	if (outcome->ending != ENDING_EXITED || outcome->guessed || outcome->container_fails ||
	    script->doubt)
		return false;
	if (outcome->status || outcome->step_status)
		return true;
	return !outcome->has_steps && !outcome->submitted && strstr(script->text, "exit") &&
	       (strstr(script->text, "srun") || strstr(script->text, "torchrun") ||
		strstr(script->text, "pretrain"));
}

void ending_judge(const struct script *script, const struct outcome *outcome,
		  struct findings *findings)
{
	if (outcome->ending == ENDING_CUT)
		findings_add(findings, RULE_SCRIPT_UNSEEN,
			     "the rehearsal of %s was cut short at its limit on %s, so it refuses "
			     "nothing",
			     script->name, outcome->limit)
			->severity = SEVERITY_NOTE;
	if (outcome->start_count || !has_stopped(script, outcome))
		return;
	const char *words = last_words(findings->arena, outcome->output);
	findings_add(findings, RULE_SCRIPT_STOPS,
		     "%s ends with status %ld before it starts a trainer, %s%s; if it does so only "
		     "here, add --moe-rehearse=no",
		     script->name, first_of(outcome->status, outcome->step_status),
		     words ? "saying " : "and says nothing", words ? words : "");
}
