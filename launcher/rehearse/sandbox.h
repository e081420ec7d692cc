/* Starting the supervisor under bubblewrap. */
#ifndef SMOE_REHEARSE_SANDBOX_H
#define SMOE_REHEARSE_SANDBOX_H

#include "core/base/error.h"
#include "core/base/install.h"
#include "core/base/record.h"

#define REHEARSAL_MILLISECONDS 2000

/* Gives it `orders`, and reads its records: see protocol.h. Fails if there is no sandbox. */
bool sandbox_run(struct arena *arena, const struct install *install, const char *orders,
		 struct records *records, struct error *error);

#endif
