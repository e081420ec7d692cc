/* speed-settings: what the nearest published recipe turns on for speed, and the job does not. */
#include "core/recipe/recipe_args.h"
#include "core/run/certainty.h"
#include "core/trainer/spelling.h"
#include "launcher/speed/nearest.h"
#include "launcher/speed/notes.h"

/* What a job must have for a setting to do it any good. */
enum trait {
	HAS_REPLICAS = 1 << 0,
	HAS_TP = 1 << 1,
	HAS_EP = 1 << 2,
	HAS_LOCAL_EXPERTS = 1 << 3, /* several on one GPU */
	HAS_SQUARED_RELU = 1 << 4,
	HAS_KNOWN_GPU = 1 << 5,
	MAY_VARY = 1 << 6,   /* it need not repeat bit for bit */
	MAY_REGROUP = 1 << 7 /* no checkpoint fixes how the optimizer's state is laid out */
};

struct speed_setting {
	enum flag_id flag; /* that turns it on */
	enum key_id key;   /* KEY_ARGS if it has none */
	unsigned needs;
	const char *values; /* of a key, those worth offering */
	const char *slower; /* the values that they may replace, besides none */
	const char *detail; /* a key or a flag that comes along, with the recipe's value */
};

/*
 * Each is tried on top of those before it. Left out are number formats, routing and padding, which
 * change the results, and the whole-step graphs and the op fuser, which the recipes use with those.
 */
static const struct speed_setting settings[] = {
	{ FLAG_moe_grouped_gemm, KEY_ARGS, .needs = HAS_LOCAL_EXPERTS | MAY_REGROUP },
	{ FLAG_moe_token_dispatcher_type, KEY_DISPATCHER, HAS_EP, "alltoall",
	  .slower = "allgather" },
	{ FLAG_moe_token_dispatcher_type, KEY_DISPATCHER, HAS_EP | HAS_KNOWN_GPU,
	  "deepep,hybridep,ncclep", .slower = "allgather,alltoall" },
	{ FLAG_moe_permute_fusion, KEY_ARGS, .needs = 0 },
	{ FLAG_moe_router_fusion, KEY_ARGS, .needs = MAY_VARY },
	{ FLAG_use_fused_weighted_squared_relu, KEY_ARGS, .needs = HAS_SQUARED_RELU },
	{ FLAG_cross_entropy_loss_fusion, KEY_CROSS_ENTROPY_FUSION, MAY_VARY, .values = "yes" },
	{ FLAG_overlap_grad_reduce, KEY_ARGS, .needs = HAS_REPLICAS | MAY_REGROUP },
	{ FLAG_overlap_param_gather, KEY_ARGS, .needs = HAS_REPLICAS },
	{ FLAG_tp_comm_overlap, KEY_TP_OVERLAP, HAS_TP | MAY_VARY, .values = "yes" },
	{ FLAG_overlap_moe_expert_parallel_comm, KEY_EP_OVERLAP, HAS_EP, .values = "yes" },
	{ FLAG_delay_wgrad_compute, KEY_ARGS, .needs = HAS_EP },
	{ FLAG_moe_shared_expert_overlap, KEY_SHARED_EXPERT_OVERLAP, HAS_EP, .values = "yes" },
	{ FLAG_cuda_graph_impl, KEY_CUDA_GRAPH, 0, "transformer_engine",
	  .detail = "cuda_graph_scopes" },
	{ FLAG_manual_gc, KEY_ARGS, .detail = "--manual-gc-interval" },
};

static unsigned traits_of(const struct subject *subject, const struct run *run)
{
	const struct plan *plan = &run->plan;
	const struct ties *ties = subject->job.ties;
	unsigned traits = 0;

	if (plan->dp * plan->cp > 1)
		traits |= HAS_REPLICAS;
	if (plan->tp > 1)
		traits |= HAS_TP;
	if (plan->ep > 1)
		traits |= HAS_EP;
	if (plan_number(plan, KEY_EXPERTS) > plan->ep)
		traits |= HAS_LOCAL_EXPERTS;
	if (arguments_get(&run->flags.arguments, FLAG_squared_relu))
		traits |= HAS_SQUARED_RELU;
	if (plan->gpu)
		traits |= HAS_KNOWN_GPU;
	if (!plan_on(plan, KEY_DETERMINISTIC))
		traits |= MAY_VARY;
	if (!subject->may_resume && !(ties && ties_bind(ties)))
		traits |= MAY_REGROUP;
	return traits;
}

static bool lacks(struct arena *arena, const struct run *run, const struct speed_setting *row)
{
	if (row->key == KEY_ARGS)
		return !arguments_get(&run->flags.arguments, row->flag);
	const char *value = flags_written_value(arena, &run->plan, row->key);

	return !value || text_equal(value, "no") || comma_list_has(row->slower, value);
}

static void add_key(struct arena *arena, const struct plan *published, enum key_id id,
		    struct words *pairs)
{
	const char *value = flags_written_value(arena, published, id);

	if (value)
		words_add(arena, pairs, text_format(arena, "%s=%s", keys[id].name, value));
}

static void add_flag(struct arena *arena, const struct plan *published, enum flag_id id,
		     struct words *pairs)
{
	struct words words = { 0 };

	if (!recipe_uses_flag(published->recipe, id))
		return;
	argument_write(arena, recipe_stored_flag(published->recipe, id), &words);
	words_add(arena, pairs, text_format(arena, "args=%s", words_join(arena, &words, " ")));
}

/* Adds the overrides that set it as the recipe does. False if the recipe does not have it. */
static bool borrow(struct arena *arena, const struct plan *published,
		   const struct speed_setting *row, struct words *pairs)
{
	if (row->key == KEY_ARGS) {
		if (!recipe_uses_flag(published->recipe, row->flag))
			return false;
		add_flag(arena, published, row->flag, pairs);
		if (row->detail)
			add_flag(arena, published, flag_find(row->detail, NULL), pairs);
		return true;
	}
	const char *value = flags_written_value(arena, published, row->key);

	if (!value || !comma_list_has(row->values, value))
		return false;
	add_key(arena, published, row->key, pairs);
	if (row->detail)
		add_key(arena, published, key_find(row->detail), pairs);
	return true;
}

static bool knows_all_flags(struct arena *arena, const struct run *run)
{
	const struct recipe *recipe = run->plan.recipe;

	if (!run->plan.dp || plan_is_a_forks(&run->plan) || run_any_doubt(arena, run))
		return false;
	if (run->command || recipe->from_flags)
		return recipe->extent >= EXTENT_LIKELY;
	/* A recipe of keys alone leaves the other flags to its job script. */
	return recipe_has(recipe, KEY_ARGS);
}

static bool applies(const struct run *run, unsigned traits, const unsigned char *absences,
		    const struct speed_setting *row)
{
	if (row->needs & ~traits || absences[row->flag] < IF_WHOLE)
		return false;
	return flag_table[row->flag].form.releases & spelling_release(&run->plan);
}

void note_settings(const struct subject *subject, struct findings *findings)
{
	struct arena *arena = findings->arena;
	const struct run *run = &subject->run;
	struct words pairs = { 0 };
	struct plan accepted;

	if (subject->trainer)
		run = &subject->trainer->run;
	/* The recipes train every weight, so none is near a job that trains an adapter. */
	if (!knows_all_flags(arena, run) || plan_on(&run->plan, KEY_FROZEN_WEIGHTS))
		return;
	const struct recipe *nearest =
		nearest_recipe(arena, subject->job.catalog, &subject->verdict.plan);
	if (!nearest)
		return;
	struct plan published = plan_resolve(nearest, NULL, 0, 0);
	unsigned traits = traits_of(subject, run);
	unsigned char absences[FLAG_COUNT];

	run_absences(run, absences);
	for (const struct speed_setting *row = settings; row < settings + COUNT_OF(settings);
	     row++) {
		struct words more = words_copy(arena, &pairs);
		struct plan after;

		/* A flag that smoe left out comes back by itself, with whatever it needs. */
		if (flag_set_has(&subject->job.recipe->left_out, row->flag))
			continue;
		if (!applies(run, traits, absences, row) || !lacks(arena, run, row))
			continue;
		if (borrow(arena, &published, row, &more) &&
		    subject_accepts(arena, subject, &more, &after)) {
			pairs = more;
			accepted = after;
		}
	}
	if (pairs.count)
		findings_add(findings, RULE_SPEED_SETTINGS,
			     "the nearest published recipe, %s, has speed settings that this job "
			     "lacks; time it with %s",
			     nearest->name, subject_spell(arena, subject, &pairs, &accepted));
}
