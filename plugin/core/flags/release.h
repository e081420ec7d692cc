/* The releases of Megatron that smoe knows. A set of them is an unsigned of bits. */
#ifndef SMOE_RELEASE_H
#define SMOE_RELEASE_H

/* Each is 0.MINOR, and the minors follow one another. */
#define RELEASE_NAMES "0.16", "0.17", "0.18", "0.19", "0.20"
#define OLDEST_MINOR 16
#define NEWEST_MINOR 20

#define RELEASE(minor) (1U << ((minor)-OLDEST_MINOR))
#define BETWEEN(first, last) (2 * RELEASE(last) - RELEASE(first))
#define SINCE(minor) BETWEEN(minor, NEWEST_MINOR)
#define UNTIL(minor) BETWEEN(OLDEST_MINOR, minor)
#define ALL_RELEASES SINCE(OLDEST_MINOR)
#define NEWEST_RELEASE RELEASE(NEWEST_MINOR)

/* Each release of Megatron-Bridge is known by the bit of the Megatron-LM that it is built on. */
#define BRIDGE_NAMES "0.6", "0.7"
#define BRIDGE_RELEASE(minor) RELEASE((minor) + 13)
#define OLDEST_BRIDGE BRIDGE_RELEASE(6)
#define NEWEST_BRIDGE BRIDGE_RELEASE(7)
#define ALL_BRIDGES (2 * NEWEST_BRIDGE - OLDEST_BRIDGE)

#include "core/base/arena.h"

/* The set of the one release named as 0.18, 0.18.2 or core_v0.18.2; 0 for NULL or any other. */
unsigned release_find(const char *name);

/* The same for Megatron-Bridge's, named as 0.6, 0.6.0 or v0.6.0. */
unsigned bridge_release_find(const char *name);

const char *bridge_release_name(unsigned release);

/* "0.18", "0.16 and 0.17" or "0.17 to 0.20", for a set without gaps. */
const char *releases_text(struct arena *arena, unsigned releases);

#endif
