/* The fields of a YAML file: one of overrides, or a configuration that Bridge saved. */
#ifndef SMOE_BRIDGE_SAVED_H
#define SMOE_BRIDGE_SAVED_H

#include "core/base/document.h"
#include "core/run/fields.h"

/* Twice what the largest configuration has. */
#define MAX_SAVED_FIELDS 4096

/* Leaves out what is past that limit, or nested deeper than anything that smoe reads. */
struct variables saved_fields(struct arena *arena, const struct node *root);

#endif
