#include "core/controller/admission.h"

#include "core/base/limits.h"
#include "core/base/number.h"
#include "core/base/text.h"
#include "core/plan/verdict.h"
#include "core/recipe/overrides.h"
#include "core/controller/stamp.h"

bool admission_concerns(struct arena *arena, const struct submission *job)
{
	for (size_t i = 0; i < job->seat.count; i++)
		if (job->seat.placements[i].exclusive)
			return true;
	return job->plan || job->demand.exclusive || demand_names_gpus(arena, &job->demand);
}

struct decision admission_open(struct arena *arena, const struct submission *job)
{
	struct decision decision = { .findings = findings_for(arena, NULL) };
	struct frozen *frozen = arena_alloc(arena, 1, sizeof(*frozen));
	struct error error;

	if (!job->plan)
		return decision;
	if (frozen_read(arena, job->plan, frozen, &error))
		decision.frozen = frozen;
	else
		findings_add(&decision.findings, "plan-damaged", "%s", error.message);
	return decision;
}

/* Each `model` reads a file and replaces the whole shape, so only the last is worth applying. */
static struct words without_replaced_models(struct arena *arena, const struct words *pairs)
{
	struct words kept = { 0 };
	size_t last = 0;

	for (size_t i = 0; i < pairs->count; i++)
		if (key_find(override_key(arena, pairs->items[i])) == KEY_MODEL)
			last = i;
	for (size_t i = 0; i < pairs->count; i++)
		if (i >= last || key_find(override_key(arena, pairs->items[i])) != KEY_MODEL)
			words_add(arena, &kept, pairs->items[i]);
	return kept;
}

/* Policy goes by the listed overrides, so they must be spelled as the engine spells them. */
static bool same_words(const struct words *a, const struct words *b)
{
	for (size_t i = 0; i < a->count && i < b->count; i++)
		if (!text_equal(a->items[i], b->items[i]))
			return false;
	return a->count == b->count;
}

static bool is_as_claimed(struct arena *arena, struct shelf *shelf, const struct recipe *claim,
			  struct error *error)
{
	const struct recipe *shelved = shelf_recipe(shelf, claim->name, error);

	if (!shelved)
		return false;
	struct catalog catalog = shelf_catalog(shelf);
	struct recipe *expected = recipe_copy(arena, shelved);
	struct words pairs = without_replaced_models(arena, &claim->overrides);
	if (!overrides_apply(arena, &catalog, expected, &pairs, error))
		return false;
	const char *difference = recipe_difference(arena, expected, claim);
	if (difference)
		return error_set(error, "%s differs", difference);
	if (expected->origin != claim->origin)
		return error_set(error, "here that is a %s recipe", origin_names[expected->origin]);
	return same_words(&pairs, &expected->overrides) ||
	       error_set(error, "its overrides were rewritten");
}

/* A plan that is not what it claims to be goes on as the user's own. */
static void judge_claim(struct shelf *shelf, struct decision *decision)
{
	struct arena *arena = decision->findings.arena;
	struct recipe *claim = decision->frozen->recipe;
	bool warn = shelf->site->warn_only;
	struct error error;

	if (claim->origin == ORIGIN_USER || is_as_claimed(arena, shelf, claim, &error))
		return;
	findings_add(&decision->findings, "policy-plan",
		     "the controller %s this job: its plan is not the %s recipe %s with the listed "
		     "overrides (%s); submit again with --moe-recipe=NAME",
		     warn ? "would refuse" : "refuses", origin_names[claim->origin],
		     text_excerpt(arena, claim->name), error.message)
		->severity = warn ? SEVERITY_WARNING : SEVERITY_ERROR;
	claim->origin = ORIGIN_USER;
}

static const char *partition_list(struct arena *arena, const struct seat *seat)
{
	struct words names = { 0 };

	for (size_t i = 0; i < seat->count; i++)
		if (seat->placements[i].partition)
			words_add(arena, &names, seat->placements[i].partition);
	return words_join(arena, &names, ",");
}

void admission_judge_layout(const struct site *site, const struct submission *job,
			    struct decision *decision)
{
	struct arena *arena = decision->findings.arena;
	struct site without_policies = *site;
	struct verdict verdict;
	struct job sized = { .recipe = decision->frozen->recipe,
			     .site = &without_policies,
			     .partitions = partition_list(arena, &job->seat),
			     .request = demand_as_request(arena, &job->demand) };

	if (job->heterogeneous) {
		findings_add(&decision->findings, "heterogeneous-job",
			     "a recipe describes one allocation; submit it as a job of its own");
		return;
	}
	without_policies.policy_count = 0;
	if (!demand_names_gpus(arena, &job->demand))
		sized.request.gpus_per_node = decision->frozen->gpus_per_node;
	verdict_reach(arena, &sized, &verdict);
	/* The client has shown the warnings, and only it knows the user's variables. */
	for (size_t i = 0; i < verdict.findings.count; i++) {
		const struct finding *finding = &verdict.findings.items[i];

		if (finding->severity == SEVERITY_ERROR && !text_after(finding->rule, "env-"))
			findings_add(&decision->findings, finding->rule, "%s", finding->message);
	}
}

static long node_gpus(const struct partition *partition, const struct recipe *recipe)
{
	const struct gpu *gpu = gpu_of_type(partition->gpu);

	if (partition->gpus_per_node || partition->no_gpus)
		return partition->gpus_per_node;
	/* A user's own recipe could name whichever GPU comes in the smallest node. */
	if (!gpu && recipe && recipe->origin != ORIGIN_USER)
		gpu = gpu_find(recipe_text(recipe, KEY_GPU));
	return gpu ? gpu->usual_per_node : ASSUMED_NODE_GPUS;
}

static long largest_node(const struct site *site)
{
	long most = node_gpus(site_partition(site, NULL), NULL);

	for (size_t i = 0; i < site->partition_count; i++)
		most = number_max(most, node_gpus(&site->partitions[i], NULL));
	return most;
}

static long most_gpus(struct arena *arena, const struct site *site, struct demand demand,
		      const struct placement *placement, const struct applicant *applicant)
{
	const struct partition *partition = site_partition(site, placement->partition);

	demand.exclusive |= placement->exclusive;
	demand.earlier_nodes = number_max(demand.earlier_nodes, placement->min_nodes);
	return demand_most_gpus(arena, &demand,
				applicant->any_partition ? largest_node(site)
							 : node_gpus(partition, applicant->recipe));
}

void admission_judge_policy(const struct site *site, const struct submission *job,
			    struct applicant applicant, struct decision *decision)
{
	struct arena *arena = decision->findings.arena;
	struct words levels = words_split(arena, job->seat.identity.qos, ",");
	struct findings objections = findings_for(arena, NULL);

	words_sort_unique(&levels);
	applicant.recipe = decision->frozen ? decision->frozen->recipe : NULL;
	applicant.identity = job->seat.identity;
	applicant.any_account |= job->seat.unsure;
	for (size_t i = 0; i < job->seat.count; i++) {
		long gpus =
			most_gpus(arena, site, job->demand, &job->seat.placements[i], &applicant);

		decision->gpus = number_max(decision->gpus, gpus);
		applicant.partition = job->seat.placements[i].partition;
		applicant.gpus = gpus + job->sibling_gpus;
		for (size_t j = 0; (gpus || applicant.recipe) && j < levels.count; j++) {
			objections.count = 0;
			applicant.identity.qos = levels.items[j];
			policy_judge(site, &applicant, &objections);
			findings_take(&decision->findings, &objections, SEVERITY_WARNING);
		}
	}
}

/* Whether the job could get more nodes than it says, and more GPUs with them. */
static bool is_open(struct arena *arena, const struct demand *demand)
{
	long most = demand_most_gpus(arena, demand, LIMIT_GPUS_PER_NODE);
	struct demand fewest = *demand;

	fewest.max_nodes = number_max(demand_as_request(arena, demand).listed_nodes,
				      number_max(demand->min_nodes, 1));
	return !demand->max_nodes &&
	       (most == LIMIT_GPUS || most > demand_most_gpus(arena, &fewest, LIMIT_GPUS_PER_NODE));
}

static struct stamp stamp_for(struct arena *arena, const struct site *site,
			      const struct submission *job)
{
	const struct demand *demand = &job->demand;

	if (!site->policy_count)
		return (struct stamp){ 0 };
	return (struct stamp){ .whole_nodes = demand->exclusive || demand->tasks_per_gpu,
			       .most_nodes =
				       demand->max_nodes ? 0 : demand_most_nodes(arena, demand) };
}

struct decision admission_of_job(struct arena *arena, struct shelf *shelf,
				 const struct submission *job)
{
	struct decision decision = admission_open(arena, job);
	struct applicant applicant = { .how_to_bound = is_open(arena, &job->demand)
							       ? "add --nodes=N"
							       : NULL };

	if (findings_refuse(&decision.findings))
		return decision;
	if (decision.frozen) {
		judge_claim(shelf, &decision);
		if (findings_refuse(&decision.findings))
			return decision;
		admission_judge_layout(shelf->site, job, &decision);
	}
	admission_judge_policy(shelf->site, job, applicant, &decision);
	decision.stamp = stamp_write(arena, decision.frozen, stamp_for(arena, shelf->site, job));
	return decision;
}
