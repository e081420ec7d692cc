/* The launcher's side of the rehearsal that sbatch asks for: see core/job/rehearsal_protocol.h. */
#ifndef SMOE_REHEARSE_SERVE_H
#define SMOE_REHEARSE_SERVE_H

#include "core/base/arena.h"

/* Reads the request on standard input, and answers on standard output. */
void rehearsal_serve(struct arena *arena);

#endif
