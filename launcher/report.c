#include "launcher/report.h"

#include "launcher/terminal.h"

static const char *prefix_for(FILE *out)
{
	return out == stderr ? "smoe: " : "";
}

void report_findings(const struct findings *findings, enum severity least, FILE *out)
{
	static const char *const styles[SEVERITY_COUNT] = { STYLE_RED, STYLE_YELLOW, STYLE_CYAN };

	for (enum severity severity = 0; severity <= least && severity < SEVERITY_COUNT; severity++)
		for (size_t i = 0; i < findings->count; i++)
			if (findings->items[i].severity == severity)
				fprintf(out, "%s%s: %s\n", prefix_for(out),
					terminal_styled(findings->arena, out, styles[severity],
							severity_names[severity]),
					finding_line(findings->arena, &findings->items[i]));
}

void report_fixes(struct arena *arena, const struct job *job, const struct verdict *verdict,
		  const struct fixes *fixes, FILE *out)
{
	for (size_t i = 0; i < fixes->count; i++) {
		const struct fix *fix = &fixes->items[i];
		struct text options = { .arena = arena };
		bool resized = fix->gpus != verdict->plan.gpus;

		if (resized && job->request.nodes)
			text_add(&options, " --nodes %ld", fix->size.nodes);
		if (resized && (!job->request.nodes || job->request.gpus))
			text_add(&options, " --gpus %ld", fix->gpus);
		if (fix->pairs.count)
			text_add(&options, " --set %s",
				 text_shell_word(arena, words_join(arena, &fix->pairs, ",")));
		fprintf(out, "%s%s%s\n", prefix_for(out),
			i ? " or:" : "try:", text_printable(arena, text_string(&options)));
	}
}

const char *report_size(struct arena *arena, const struct plan *plan)
{
	struct text text = { .arena = arena };
	long spare = plan_number(plan, KEY_SPARE_NODES);

	if (!plan->gpus)
		return "no GPU count given";
	text_add(&text, "%ld %s%sGPU%s", plan->gpus, plan->gpu ? plan->gpu->name : "",
		 plan->gpu ? " " : "", plan->gpus == 1 ? "" : "s");
	if (plan->nodes)
		text_add(&text, " on %ld node%s of %ld", plan->nodes - spare,
			 plan->nodes - spare == 1 ? "" : "s", plan->gpus_per_node);
	if (spare)
		text_add(&text, ", %ld more spare", spare);
	if (plan->segment)
		text_add(&text, ", segment %ld", plan->segment);
	return text_string(&text);
}

const char *report_throughput(struct arena *arena, const struct plan *plan)
{
	const struct recipe *recipe = plan->recipe;

	if (!recipe->published_tflops || recipe->overrides.count ||
	    plan->gpus != plan_number(plan, KEY_GPUS))
		return NULL;
	return text_format(arena, "%s model TFLOP/s per GPU%s: a planning figure, not a promise",
			   recipe->published_tflops,
			   plan_is(plan, KEY_ROUTING, "forced-balance") ? " with forced routing"
									: "");
}

bool report_gate(struct arena *arena, const struct job *job, struct verdict *verdict)
{
	bool ok = verdict_reach(arena, job, verdict);
	struct fixes fixes = fixes_find(arena, job, verdict);

	report_findings(&verdict->findings, SEVERITY_WARNING, stderr);
	report_fixes(arena, job, verdict, &fixes, stderr);
	return ok;
}
