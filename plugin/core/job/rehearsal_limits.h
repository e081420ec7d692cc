/* How long a rehearsal may take. Whoever starts one must wait longer than this. */
#ifndef SMOE_REHEARSAL_LIMITS_H
#define SMOE_REHEARSAL_LIMITS_H

/* For all its takes together. CPU time ends most rehearsals long before, whatever the load. */
#define REHEARSAL_WALL_SECONDS 600

#endif
