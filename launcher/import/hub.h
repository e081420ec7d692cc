/* A model from a Hugging Face config.json. */
#ifndef SMOE_HUB_H
#define SMOE_HUB_H

#include "core/base/document.h"
#include "core/recipe/recipe.h"

bool hub_recognised(const struct node *root);

/* A recipe that holds only the model; its notes say what was left out. NULL for an unknown type. */
struct recipe *hub_read(struct arena *arena, const struct node *root, struct error *error);

#endif
