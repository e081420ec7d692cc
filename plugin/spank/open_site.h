/* The site file, as both modules read it. */
#ifndef SMOE_SPANK_OPEN_SITE_H
#define SMOE_SPANK_OPEN_SITE_H

#include "core/step/site_source.h"
#include "spank/plugin.h"

/* A site file that other users could replace is a problem. A missing one has no settings. */
struct site_source plugin_open_site(struct plugin *plugin);

#endif
