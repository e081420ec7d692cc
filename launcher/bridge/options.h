/* Reads the arguments of one of Bridge's runners as its parser does, by the table's row for it. */
#ifndef SMOE_BRIDGE_OPTIONS_H
#define SMOE_BRIDGE_OPTIONS_H

#include "launcher/bridge/config.h"

enum parser_kind {
	PARSER_EXACT,
	PARSER_ABBREVIATING,
	PARSER_OWN /* the user's script, which may have any other options */
};

struct bridge_options {
	struct variables row;
	struct variables given; /* by full name; the location is the option as it is written */
	struct words overrides;
};

struct bridge_options options_read(struct bridge_config *config, const char *runner,
				   enum parser_kind kind, const struct words *arguments);

/* NULL if the option is absent, "true" for a switch, and true or false for a boolean. */
static inline const char *option_value(const struct bridge_options *options, const char *name)
{
	return variables_value(&options->given, name);
}

#endif
