#include "core/bind/mode.h"

#include "core/base/text.h"

const char *const bind_mode_names[BIND_MODE_COUNT] = { "cores", "numa", "none" };

bool bind_mode_parse(const char *text, enum bind_mode *mode, struct error *error)
{
	*mode = text_index(bind_mode_names, BIND_MODE_COUNT, text);
	return *mode < BIND_MODE_COUNT ||
	       error_set(error, "'%.40s' is not cores, numa or none", text);
}
