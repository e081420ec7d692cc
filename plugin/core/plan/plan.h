/* A recipe at one size, with every default and derived number worked out. 0 means unknown. */
#ifndef SMOE_PLAN_H
#define SMOE_PLAN_H

#include "core/plan/gpu.h"
#include "core/recipe/recipe.h"

struct plan {
	const struct recipe *recipe;
	const struct gpu *gpu; /* NULL if unknown */
	long gpus;	       /* the world size: spare nodes are not counted */
	long gpus_per_node;
	long nodes; /* allocated: spare nodes are counted */
	long segment;

	long tp, pp, cp, ep, etp; /* never 0 */
	long vpp;		  /* 1 without interleaving; 0 if the split that implies it fails */
	bool sp;
	long dense_grid;  /* TP x CP x PP, with weight shards standing for TP */
	long expert_grid; /* ETP x EP x PP, likewise */
	long dp;	  /* 0 if the grid does not divide the world */
	long edp;
	long microbatches;

	long layers;
	long mtp_layers;
	long split_extra; /* how many of embedding and loss count as layers */
};

/* Allocates nothing; the plan points to the recipe. `gpu` stands in where the recipe has none. */
struct plan plan_resolve(const struct recipe *recipe, const struct gpu *gpu, long gpus,
			 long gpus_per_node);

static inline long plan_number(const struct plan *plan, enum key_id id)
{
	return recipe_number(plan->recipe, id);
}

static inline bool plan_has(const struct plan *plan, enum key_id id)
{
	return recipe_has(plan->recipe, id);
}

static inline bool plan_on(const struct plan *plan, enum key_id id)
{
	return recipe_on(plan->recipe, id);
}

static inline bool plan_is(const struct plan *plan, enum key_id id, const char *text)
{
	return recipe_is(plan->recipe, id, text);
}

/* Whether first_stage_layers or last_stage_layers is given. */
bool plan_is_uneven(const struct plan *plan);

/* Known to have no experts, as opposed to not saying. */
bool plan_is_dense(const struct plan *plan);

bool plan_uses_mla(const struct plan *plan);

/* The hybrid symbol for a layer's MLP in a plain transformer: 'E' or '-'. */
char plan_mlp_symbol(const struct plan *plan, long layer);

bool plan_has_dense_mlp(const struct plan *plan);

/* The consecutive ranks of one token exchange: ETP x EP. */
long plan_expert_group(const struct plan *plan);

/* "TP 4 x PP 4 ...", for people. */
const char *plan_describe(struct arena *arena, const struct plan *plan);

#endif
