/*
 * A finished run's settings as Megatron-LM's flags. A log and Megatron-Bridge both list them by
 * their names in Python, after defaults and derived values have been filled in.
 */
#ifndef SMOE_SETTINGS_H
#define SMOE_SETTINGS_H

#include "core/base/variables.h"
#include "core/flags/flag.h"

/*
 * Each value is as Python prints it: True, None, torch.bfloat16, ['a', 'b']. Keeps those about the
 * model, the layout, memory and speed that are not the default.
 */
struct words settings_as_flags(struct arena *arena, const struct variables *settings);

/*
 * The same with every setting that has a flag, for the rules. Each flag's spelling becomes its
 * setting's location.
 */
struct words settings_as_all_flags(struct arena *arena, const struct variables *settings,
				   const char *spellings[FLAG_COUNT]);

/* Whether some release of Megatron-LM has a flag for the setting. */
bool settings_have_flag(const char *name);

/* The release that has just the flags that a whole table lists; 0 if none nearly does. */
unsigned settings_release(const struct variables *settings);

/* NULL if it is absent, None or False. */
const char *settings_get(const struct variables *settings, const char *name);

/* `fallback` unless it is a number from 1 to `max`. */
long settings_number(const struct variables *settings, const char *name, long max, long fallback);

#endif
