/* The caps on every input. docs/recipes.md states them; all are far above real use. */
#ifndef SMOE_LIMITS_H
#define SMOE_LIMITS_H

/* The engine counts in `long`; any three sizes below multiply without overflow. */
_Static_assert(sizeof(long) >= 8, "smoe needs a 64-bit machine");

#define LIMIT_FILE_BYTES (1L << 20)
#define LIMIT_YAML_DEPTH 32
#define LIMIT_YAML_NODES 100000	    /* with every alias expanded, over all the files of a recipe */
#define LIMIT_YAML_BYTES (4L << 20) /* of text, counted likewise */
#define LIMIT_YAML_ANCHORS 256
#define LIMIT_YAML_KEYS 1024 /* in one map */
#define LIMIT_YAML_DIRECTIVES 64
#define LIMIT_RECIPE_FILES 64
#define LIMIT_EXTENDS_DEPTH 16
#define LIMIT_VALUE_BYTES 8192
#define LIMIT_VARIABLES 512 /* in one recipe or one map of the site file */
#define LIMIT_OVERRIDES 512
#define LIMIT_FLAGS 512		   /* in args, and in model_args */
#define LIMIT_FLAG_OVERRIDES 64	   /* of those two keys: each parses the stored flags again */
#define LIMIT_LAYOUT_SYMBOLS 65536 /* after expansion */
#define LIMIT_LAYERS 16384
#define LIMIT_SIZE (1L << 20) /* a parallel size, a width, a count of heads or experts */
#define LIMIT_GPUS (1L << 24)
#define LIMIT_GPUS_PER_NODE 1024
#define LIMIT_TOKENS (1L << 30) /* a global batch, a sequence, a vocabulary */
#define LIMIT_HOSTS (1L << 18)
#define LIMIT_PARTITIONS 256 /* named by one job */
#define LIMIT_FROZEN_BYTES 32768

#endif
