/* Reads a JSON file without its quantization_config, which can list every tensor of a model. */
#ifndef SMOE_HUB_JSON_H
#define SMOE_HUB_JSON_H

#include "launcher/import/source.h"

/* The source has null for each such value, and keeps the file's line numbers. */
bool hub_json_read(struct arena *arena, const char *path, struct source *source,
		   struct error *error);

#endif
