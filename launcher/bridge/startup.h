/* What Bridge changes in a configuration when training starts, whichever script made it. */
#ifndef SMOE_BRIDGE_STARTUP_H
#define SMOE_BRIDGE_STARTUP_H

#include "launcher/bridge/config.h"

void startup_follow(struct bridge_config *config);

#endif
