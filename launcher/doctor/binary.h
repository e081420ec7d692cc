/* Reading shared objects without loading them: theirs are symbols that only a daemon has. */
#ifndef SMOE_DOCTOR_BINARY_H
#define SMOE_DOCTOR_BINARY_H

#include <stdint.h>

#include "core/base/arena.h"

/* The value of an exported 32-bit constant; 0 if the file cannot be read or has none. */
uint32_t binary_constant(const char *path, const char *symbol);

/* The version in the first name like "liblua5.4.so" in the file, as 504; else 0. */
uint32_t binary_lua_version(const char *path);

#endif
