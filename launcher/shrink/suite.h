/*
 * The files under tests/test_utils/recipes that tell Megatron-LM's CI which cases to run, and
 * when. Megatron-LM calls them recipes; here that word is taken.
 */
#ifndef SMOE_SUITE_H
#define SMOE_SUITE_H

#include "launcher/import/source.h"

#define ONE_NODE_GPUS 4
#define SCOPE_GITHUB "mr-github"
#define SCOPE_GITHUB_SLIM "mr-github-slim"

struct suite_case {
	const char *name;
	struct words scopes; /* of all its entries together */
};

struct suite {
	struct source source;
	const char *model; /* the directory of its cases; NULL if the spec does not say */
	struct suite_case *cases;
	size_t count;
};

bool suite_from_source(struct arena *arena, const struct source *source, struct suite *suite,
		       struct error *error);

const struct suite_case *suite_find(const struct suite *suite, const char *name);

/* A tier such as L2 and its older name, nightly, are the same scope. */
bool suite_case_has_scope(const struct suite_case *test, const char *scope);

/* Whether a name is safe as a directory's and needs no quotes in YAML. */
bool suite_name_is_plain(const char *name);

/* Makes it the same suite on one GB200 node, without any case. */
bool suite_to_one_node(struct arena *arena, struct suite *suite, struct error *error);

/* Appends cases with plain names and scopes, for the dev environment on GB200. */
bool suite_add(struct arena *arena, struct suite *suite, const struct suite_case *cases,
	       size_t count, struct error *error);

#endif
