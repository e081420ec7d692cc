/* The one-node GB200 tests that a Megatron-LM tree lacks. Reads the tree, and writes nothing. */
#ifndef SMOE_TREE_H
#define SMOE_TREE_H

#include "launcher/shrink/shrink.h"

#define TREE_SCOPES "mr,mr-slim"

struct tree_options {
	const char *root;
	struct words scopes;
	struct words skips;
	const char *const *environment; /* for ${VAR} in a size; may be NULL */
};

struct tree_case {
	const char *model;
	const char *name;     /* the two-node case's */
	struct shrunk shrunk; /* impossible too if a file cannot be read */
	bool exists;	      /* its one-node file is there already, and is only to be listed */
	bool slim;
};

struct tree_file {
	const char *path;
	struct source source;
	bool replaces; /* else it must not exist yet */
};

struct tree {
	struct tree_case *cases;
	size_t count;
	size_t covered;		 /* cases in scope that have a one-node variant */
	struct words scopes;	 /* all that the two-node suites use */
	struct tree_file *files; /* in the order to write them: no suite before its cases */
	size_t file_count;
};

bool tree_survey(struct arena *arena, const struct tree_options *options, struct tree *tree,
		 struct error *error);

#endif
