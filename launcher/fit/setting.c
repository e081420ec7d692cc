#include "launcher/fit/setting.h"

#include "core/plan/stages.h"
#include "core/recipe/overrides.h"
#include "core/recipe/recipe_args.h"

#define USUAL_SEQ 4096
#define USUAL_SEQUENCES_PER_GPU 16

/* More virtual stages shrink the bubble little, and add traffic. */
#define MAX_VPP 4
#define MIN_LAYERS_PER_STAGE 2

bool setting_is_bare(const struct recipe *recipe)
{
	static const enum key_id tuned[] = { KEY_GPUS, KEY_TP, KEY_PP, KEY_EP };

	for (size_t i = 0; i < COUNT_OF(tuned); i++)
		if (recipe_has(recipe, tuned[i]) && !overrides_include(recipe, tuned[i]))
			return false;
	return !recipe->from_flags && recipe->origin == ORIGIN_USER;
}

/* Whether the job's partitions may well give it this very GPU, and no stand-in for it. */
static bool may_get(struct arena *arena, struct job job, const struct gpu *gpu)
{
	struct recipe probe = { .skips = job.recipe->skips };
	struct verdict verdict;
	struct error error;

	recipe_assign(arena, &probe, KEY_GPU, gpu->name, NULL, &error);
	job.recipe = &probe;
	verdict_reach_only(arena, &job, 0, &verdict);
	for (size_t i = 0; i < verdict.findings.count; i++) {
		const struct finding *finding = &verdict.findings.items[i];

		if (finding->severity == SEVERITY_ERROR &&
		    (finding_is(finding, RULE_GPU_TYPE) ||
		     finding_is(finding, RULE_PARTITION_NO_GPUS)))
			return false;
	}
	return verdict.plan.gpu == gpu;
}

bool setting_move_to_gpu(struct arena *arena, struct job *job, const struct gpu *gpu)
{
	if (may_get(arena, *job, gpu))
		return false;
	for (size_t i = 0; i < job->site->partition_count; i++) {
		const struct partition *partition = &job->site->partitions[i];
		struct job moved = *job;

		moved.partitions = partition->name;
		if ((partition->gpu || partition->node_type_count) && may_get(arena, moved, gpu)) {
			*job = moved;
			return true;
		}
	}
	job->request.other_cluster = true;
	return true;
}

struct words setting_retarget(struct arena *arena, const struct job *job, const struct gpu *gpu)
{
	const struct recipe *recipe = job->recipe;
	const char *name = site_partition_names(arena, job->site, job->partitions).items[0];
	const struct partition *partition = site_partition(job->site, name);
	struct words pairs = { 0 };

	if (job->request.other_cluster)
		partition = hardware_unknown(arena, partition).partition;
	if (!gpu && recipe_has(recipe, KEY_GPU))
		gpu = request_gpu(&job->request, partition);
	if (!gpu || recipe_is(recipe, KEY_GPU, gpu->name))
		return pairs;
	long per_node =
		request_gpus_per_node((struct node_facts){ .partition = partition, .gpu = gpu });
	words_add(arena, &pairs, text_format(arena, "gpu=%s", gpu->name));
	if (recipe_number(recipe, KEY_GPUS_PER_NODE) != per_node)
		words_add(arena, &pairs, text_format(arena, "gpus_per_node=%ld", per_node));
	if (recipe_has(recipe, KEY_GPU) && recipe_has(recipe, KEY_GPU_MEMORY) &&
	    !overrides_include(recipe, KEY_GPU_MEMORY))
		words_add(arena, &pairs, "gpu_memory=none");
	if (recipe_has(recipe, KEY_SEGMENT) && !gpu->nvl72)
		words_add(arena, &pairs, "segment=none");
	if (!gpu->blackwell && (recipe_is(recipe, KEY_PRECISION, "mxfp8") ||
				recipe_is(recipe, KEY_PRECISION, "nvfp4")))
		words_add(arena, &pairs, "precision=bf16");
	if (gpu->ampere && recipe_has(recipe, KEY_PRECISION) &&
	    text_after(recipe_text(recipe, KEY_PRECISION), "fp8"))
		words_add(arena, &pairs, "precision=bf16");
	if (gpu->ampere && recipe_has(recipe, KEY_DISPATCHER) &&
	    !recipe_is(recipe, KEY_DISPATCHER, "alltoall"))
		words_add(arena, &pairs, "dispatcher=alltoall");
	if (gpu->nvl72 && recipe_is(recipe, KEY_DISPATCHER, "deepep"))
		words_add(arena, &pairs, "dispatcher=hybridep");
	return pairs;
}

static void assume(struct arena *arena, const struct recipe *recipe, enum key_id id,
		   const char *value, struct words *pairs)
{
	if (recipe->values[id].state == VALUE_UNSET)
		words_add(arena, pairs, text_format(arena, "%s=%s", keys[id].name, value));
}

struct words setting_assume(struct arena *arena, const struct recipe *recipe)
{
	long seq = number_min(first_of(recipe_number(recipe, KEY_MAX_POSITIONS), USUAL_SEQ),
			      USUAL_SEQ);
	struct words pairs = { 0 };

	assume(arena, recipe, KEY_SEQ, text_format(arena, "%ld", seq), &pairs);
	assume(arena, recipe, KEY_PRECISION, "bf16", &pairs);
	assume(arena, recipe, KEY_MBS, "1", &pairs);
	assume(arena, recipe, KEY_SP, "auto", &pairs);
	if (!recipe_on(recipe, KEY_FSDP))
		assume(arena, recipe, KEY_DISTRIBUTED_OPTIMIZER, "yes", &pairs);
	if (!recipe_has(recipe, KEY_EXPERTS))
		return pairs;
	assume(arena, recipe, KEY_ETP, "1", &pairs);
	if (!recipe_uses_flag(recipe, FLAG_moe_grouped_gemm))
		words_add(arena, &pairs, "args=--moe-grouped-gemm");
	/* Unlike SwiGLU's, this fusion is off unless it is asked for. */
	if (recipe_uses_flag(recipe, FLAG_squared_relu) &&
	    !recipe_uses_flag(recipe, FLAG_use_fused_weighted_squared_relu))
		words_add(arena, &pairs, "args=--use-fused-weighted-squared-relu");
	return pairs;
}

long setting_usual_batch(long gpus)
{
	return USUAL_SEQUENCES_PER_GPU * gpus;
}

long setting_max_vpp(const struct plan *plan)
{
	return number_min((plan->layers + 2) / plan->pp / MIN_LAYERS_PER_STAGE, MAX_VPP);
}

long setting_interleaving(const struct plan *plan)
{
	long most = setting_max_vpp(plan);

	if (plan->pp == 1 || plan->recipe->hybrid || !plan->microbatches ||
	    !divides(plan->pp, plan->microbatches))
		return 1;
	for (long vpp = most; vpp > 1; vpp--)
		if (divides(plan->pp * vpp, plan->layers))
			return vpp;
	return number_max(most, 1);
}

static bool states_stages(const struct recipe *recipe)
{
	return overrides_include(recipe, KEY_VPP) || recipe_has(recipe, KEY_VPP) ||
	       recipe_has(recipe, KEY_LAYOUT) || recipe_has(recipe, KEY_LAYERS_PER_VIRTUAL_STAGE) ||
	       recipe_has(recipe, KEY_FIRST_STAGE_LAYERS) ||
	       recipe_has(recipe, KEY_LAST_STAGE_LAYERS);
}

static void interleave(struct arena *arena, const struct plan *plan, struct recipe *recipe)
{
	long vpp = setting_interleaving(plan);
	struct error error;

	if (vpp == 1 || plan->split_extra || states_stages(recipe))
		return;
	if (divides(plan->pp * vpp, plan->layers)) {
		recipe_put_number(arena, recipe, KEY_VPP, vpp);
		return;
	}
	const char *layout =
		stages_balance_layout(arena, plan->layers, plan->mtp_layers, plan->pp * vpp);
	if (layout)
		recipe_assign(arena, recipe, KEY_LAYOUT, layout, NULL, &error);
}

/*
 * Follows the published recipes. The search may still fall back to alltoall at a dispatcher's
 * limits.
 */
static const char *dispatcher_for(const struct plan *plan)
{
	if (!plan->gpu || plan->gpu->ampere || plan_expert_group(plan) == 1)
		return "alltoall";
	bool fits_a_domain = plan_experts_fit_a_domain(plan);

	if (fits_a_domain && plan->gpu->blackwell)
		return "hybridep";
	if (!fits_a_domain && !plan->gpu->nvl72)
		return "deepep";
	return "alltoall";
}

struct recipe setting_for(struct arena *arena, const struct plan *own, const struct sizes *sizes)
{
	const struct {
		enum key_id id;
		long before;
		long after;
	} changes[] = {
		{ KEY_TP, own->tp, sizes->tp },
		{ KEY_CP, own->cp, sizes->cp },
		{ KEY_PP, own->pp, sizes->pp },
		{ KEY_EP, own->ep, sizes->ep },
		{ KEY_ETP, plan_has(own, KEY_ETP) ? own->etp : sizes->tp, sizes->etp },
		{ KEY_MBS, number_max(plan_number(own, KEY_MBS), 1), sizes->mbs },
	};
	struct recipe recipe = *own->recipe;
	struct error error;

	for (size_t i = 0; i < COUNT_OF(changes); i++)
		if (changes[i].before != changes[i].after)
			recipe_put_number(arena, &recipe, changes[i].id, changes[i].after);
	struct plan plan = plan_resolve(&recipe, own->gpu, own->gpus, own->gpus_per_node);
	if (own->pp == 1 || setting_is_bare(own->recipe))
		interleave(arena, &plan, &recipe);
	if (plan_has(&plan, KEY_EXPERTS) && recipe.values[KEY_DISPATCHER].state == VALUE_UNSET)
		recipe_assign(arena, &recipe, KEY_DISPATCHER, dispatcher_for(&plan), NULL, &error);
	return recipe;
}
