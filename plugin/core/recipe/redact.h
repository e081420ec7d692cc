/*
 * Which values smoe may show or copy. A variable or a flag may hold a token, and no name says so
 * for sure. So a value is public only if smoe knows its name: a tuning variable, a flag of
 * Megatron-LM or a recipe key. What a job needs, such as its plan and the output of `smoe env`, is
 * never redacted.
 */
#ifndef SMOE_REDACT_H
#define SMOE_REDACT_H

#include "core/flags/arguments.h"
#include "core/recipe/recipe.h"

#define REDACTED "***"

bool variable_is_public(const char *name);

/* A switch is public whatever its name, since it has no value. */
bool argument_is_public(const struct argument *argument);

/* The value if it is public or NULL, else REDACTED. */
const char *redact_variable(const char *name, const char *value);

/* A word that follows no flag: NAME=VALUE by its name, and any other by its kind. */
const char *redact_word(struct arena *arena, const char *word);

/* A command's arguments, word for word. */
struct words redact_arguments(struct arena *arena, const struct words *words);

/* The same for a Python command, whose script or module is shown. */
struct words redact_command(struct arena *arena, const struct words *command);

/* The same for words with spaces between them, as `args` has. */
const char *redact_args(struct arena *arena, const char *text);

/* A sentence: its assignments, and the word after each unknown flag. */
const char *redact_sentence(struct arena *arena, const char *text);

/* Keeps only the name of each flag whose value is not public, for a recipe that is only judged. */
void redact_recipe_flags(struct arena *arena, struct recipe *recipe);

/* One KEY=VALUE of --set, and all of them with commas between. */
const char *redact_override(struct arena *arena, const char *pair);
const char *redact_overrides(struct arena *arena, const struct words *pairs);

#endif
