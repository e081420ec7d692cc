#include "core/step/step_config.h"

#include "core/base/limits.h"
#include "core/base/number.h"

struct step_config step_config_for(const struct step *step, const struct step_verdict *verdict)
{
	struct step_config config = { .kind = verdict->kind,
				      .trains = step->sight.invocation.trains != RUNS_NEVER,
				      .world = verdict->plan.gpus,
				      .gpus_per_node = verdict->plan.gpus_per_node };

	if (step_spares(step) == SPARES_IDLE)
		config.active_nodes =
			step->size.nodes - plan_number(&verdict->plan, KEY_SPARE_NODES);
	return config;
}

const char *step_config_write(struct arena *arena, const struct step_config *config)
{
	struct text text = { .arena = arena };

	text_add(&text, "%s", step_kind_names[config->kind]);
	if (config->cpus)
		text_add(&text, ",cpus");
	if (config->memory)
		text_add(&text, ",memory");
	if (config->verbose)
		text_add(&text, ",verbose");
	if (config->trains)
		text_add(&text, ",trains");
	if (config->site_warned)
		text_add(&text, ",site-warned");
	if (config->master)
		text_add(&text, ",master=%s", config->master);
	/* A node with an earlier smoe reads the number after gpus= to the end of the text. */
	text_add(&text, ",world=%ld,active=%ld,gpus=%ld", config->world, config->active_nodes,
		 config->gpus_per_node);
	return text.data;
}

static const char *value_of(const struct words *words, const char *prefix)
{
	for (size_t i = 0; i < words->count; i++)
		if (text_after(words->items[i], prefix))
			return text_after(words->items[i], prefix);
	return NULL;
}

struct step_config step_config_read(struct arena *arena, const char *text)
{
	struct words words = words_split(arena, text, ",");
	struct step_config config = {
		.off = words_contain(&words, STEP_CONFIG_OFF),
		.refused = words_contain(&words, STEP_CONFIG_REFUSED),
		.cpus = words_contain(&words, "cpus"),
		.memory = words_contain(&words, "memory"),
		.verbose = words_contain(&words, "verbose"),
		.trains = words_contain(&words, "trains"),
		.site_warned = words_contain(&words, "site-warned"),
		.world = number_or(value_of(&words, "world="), 0, LIMIT_GPUS, 0),
		.gpus_per_node = number_or(value_of(&words, "gpus="), 0, LIMIT_GPUS_PER_NODE, 0),
		.active_nodes = number_or(value_of(&words, "active="), 0, LIMIT_GPUS, 0),
		.master = value_of(&words, "master="),
	};

	for (enum step_kind kind = 0; kind < STEP_KIND_COUNT; kind++)
		if (words_contain(&words, step_kind_names[kind]))
			config.kind = kind;
	return config;
}
