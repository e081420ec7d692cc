#include "tests/unit/megatron_support.h"

bool config_try(const char *yaml, const char *const *environment, struct config *config,
		struct error *error)
{
	struct source source;

	return source_parse(arena, "t.yaml", yaml, strlen(yaml), &source, error) &&
	       config_from_source(arena, &source, environment, config, error);
}

struct config config_of(const char *yaml)
{
	struct config config = { 0 };
	struct error error;

	if (!config_try(yaml, NULL, &config, &error))
		fail_msg("%s", error.message);
	return config;
}

struct recipe *recipe_of(const char *yaml)
{
	struct config config = config_of(yaml);

	return config.runs ? config.runs[0].imported.run.flags.recipe : NULL;
}
