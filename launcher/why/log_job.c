#include "launcher/why/log_job.h"

#include "core/job/advice.h"
#include "core/job/amend.h"
#include "core/recipe/recipe_file.h"
#include "launcher/import/settings.h"
#include "launcher/job.h"
#include "launcher/picture/ranks.h"
#include "launcher/report.h"
#include "launcher/speed/subject.h"

/* The job has run, so its variables and the site's policy no longer matter. */
#define PHASES (PHASE_LAYOUT | PHASE_FLAGS | PHASE_MEMORY)

/* Up to 6% of the settings in Megatron-LM's own tables are derived, and have no flag. */
#define MAX_PERCENT_WITHOUT_FLAG 8

static struct recipe *named_recipe(const struct cli *cli, const struct log_record *record)
{
	struct findings unsaid = { .arena = cli->arena };
	struct site_source source;
	struct words sets = { 0 };
	struct error error;

	if (!record->recipe || catalog_is_path(record->recipe) ||
	    !job_site_source(cli, true, &source, &unsaid, &error))
		return NULL;
	struct catalog catalog = job_catalog(cli, &source.site);
	struct recipe *recipe = recipe_load(cli->arena, &catalog, record->recipe, &error);

	if (record->overrides)
		words_add(cli->arena, &sets, record->overrides);
	if (!recipe || !amend_recipe_texts(cli->arena, &catalog, recipe, &sets, &error))
		return NULL;
	return recipe;
}

/* A fork or an old release may mean something else by a flag, and have others that save memory. */
static bool is_a_forks(const struct variables *settings)
{
	size_t unknown = 0;

	for (size_t i = 0; i < settings->count; i++)
		unknown += !settings_have_flag(settings->items[i].name);
	return 100 * unknown > MAX_PERCENT_WITHOUT_FLAG * settings->count;
}

static struct recipe *listed_recipe(struct arena *arena, const struct run_log *log, bool *is_whole)
{
	struct brought brought = { .kind = log->has_all_settings ? BROUGHT_LOG
								 : BROUGHT_RUN_CONFIG };
	unsigned release = release_find(log->release);
	struct error error;

	if (!log->settings.count)
		return NULL;
	brought_from_settings(arena, log->files.items[0], &log->settings, &brought);
	struct recipe *recipe = brought.imported.run.flags.recipe;

	*is_whole = log->has_all_settings && !is_a_forks(&log->settings) &&
		    import_unsettled(&brought.imported) == KEY_COUNT;
	if (release)
		recipe_assign(arena, recipe, KEY_MEGATRON, releases_text(arena, release), NULL,
			      &error);
	if (log->record.gpu)
		recipe_assign(arena, recipe, KEY_GPU, log->record.gpu, NULL, &error);
	return recipe;
}

/* A script may give its trainer other flags than its recipe's. */
static bool follows(const struct plan *listed, const struct plan *named)
{
	static const enum key_id compared[] = { KEY_LAYERS,    KEY_HIDDEN,     KEY_EXPERTS,
						KEY_MBS,       KEY_GBS,	       KEY_SEQ,
						KEY_PRECISION, KEY_DISPATCHER, KEY_CUDA_GRAPH };
	static const enum key_id sizes[] = { KEY_TP, KEY_PP, KEY_CP, KEY_EP, KEY_ETP };

	for (size_t i = 0; i < COUNT_OF(compared); i++)
		if (plan_has(listed, compared[i]) && plan_has(named, compared[i]) &&
		    !plan_is(listed, compared[i], recipe_text(named->recipe, compared[i])))
			return false;
	for (size_t i = 0; i < COUNT_OF(sizes); i++)
		if (plan_size(listed, sizes[i]) != plan_size(named, sizes[i]))
			return false;
	return plan_has(listed, KEY_RECOMPUTE) == plan_has(named, KEY_RECOMPUTE) &&
	       plan_is(listed, KEY_ROUTING, "forced-balance") ==
		       plan_is(named, KEY_ROUTING, "forced-balance");
}

static const char *published_for(struct arena *arena, const struct plan *plan,
				 const struct log_record *record)
{
	const char *routing = report_published_routing(plan->recipe);

	if (routing && !plan_is(plan, KEY_ROUTING, routing))
		return NULL;
	if (record->gpu && !plan_is(plan, KEY_GPU, record->gpu))
		return NULL;
	return report_published(arena, plan);
}

/* Most layouts cannot load the optimizer's state that another one saved. */
static const struct ties *ties_of(struct arena *arena, const struct run_log *log,
				  const struct plan *plan)
{
	struct ties *ties = arena_alloc(arena, 1, sizeof(*ties));

	if (log->progress.checkpoint == UNKNOWN ||
	    settings_get(&log->settings, "dist_ckpt_optim_fully_reshardable"))
		return ties;
	for (enum tie tie = TIE_TP; tie <= TIE_SPLIT; tie++)
		ties->values[tie] = tie_value(plan, tie);
	return ties;
}

static void settle(struct arena *arena, const struct run_log *log, const struct recipe *recipe,
		   struct log_job *job)
{
	struct job own = { .recipe = recipe, .request.world = log->world };

	if (log->record.ranks_each > 1 && divides(log->record.ranks_each, log->world))
		own.request.gpus_per_node = log->record.ranks_each;
	verdict_reach_only(arena, &own, job->is_whole ? PHASES : 0, &job->verdict);
	own.ties = ties_of(arena, log, &job->verdict.plan);
	job->job = own;
}

struct log_job log_job_read(const struct cli *cli, const struct run_log *log)
{
	struct arena *arena = cli->arena;
	struct log_job listed = { 0 };
	struct log_job named = { .is_whole = true, .follows_recipe = true };
	const struct recipe *own = listed_recipe(arena, log, &listed.is_whole);
	const struct recipe *recipe = named_recipe(cli, &log->record);

	settle(arena, log, own ? own : arena_alloc(arena, 1, sizeof(*own)), &listed);
	if (!recipe)
		return listed;
	settle(arena, log, recipe, &named);
	if (own && !follows(&listed.verdict.plan, &named.verdict.plan))
		return listed;
	named.published = published_for(arena, &named.verdict.plan, &log->record);
	return named;
}

bool log_job_places(const struct log_job *job, long rank)
{
	const struct plan *plan = &job->verdict.plan;

	return plan->layers && plan->dp && plan->edp && rank >= 0 && rank < plan->gpus;
}

double log_job_estimate(const struct log_job *job, long rank)
{
	const struct peak *peak = &job->verdict.peak;

	if (!job->is_whole || !peak->ranks)
		return 0;
	if (!log_job_places(job, rank))
		return peak->total;
	return peak->ranks[ranks_locate(&job->verdict.plan, rank).pp].total;
}

/* The job did not fit, so a GPU counts as no larger than its estimate, however large it is. */
struct fixes log_job_cures(struct arena *arena, const struct log_job *job, double capacity)
{
	double estimate = log_job_estimate(job, UNKNOWN);
	struct recipe *recipe = recipe_copy(arena, job->job.recipe);
	struct job smaller_gpus = job->job;
	struct verdict verdict;

	if (capacity <= 0)
		capacity = job->verdict.peak.capacity;
	if (capacity <= 0 || estimate < capacity)
		capacity = estimate;
	if (estimate <= 0 || capacity < GIB)
		return (struct fixes){ 0 };
	recipe_put_number(arena, recipe, KEY_GPU_MEMORY, (long)(capacity / GIB));
	smaller_gpus.recipe = recipe;
	verdict_reach_only(arena, &smaller_gpus, PHASES, &verdict);
	return advice_give(arena, &smaller_gpus, &verdict);
}

static const char *as_flags(struct arena *arena, const struct plan *before, const struct fix *fix)
{
	struct recipe *recipe = recipe_copy(arena, before->recipe);
	struct error error;

	amend_settings(arena, NULL, recipe, &fix->pairs, &error);
	struct plan after = plan_resolve(recipe, before->gpu, fix->gpus, before->gpus_per_node);

	return overrides_as_flags(arena, before, &fix->pairs, &after);
}

const char *log_job_fix_text(struct arena *arena, const struct log_job *job, const struct fix *fix)
{
	struct text text = { .arena = arena };

	if (job->follows_recipe && fix->pairs.count)
		text_add(&text, "--moe-set=%s",
			 text_shell_word(arena, words_join(arena, &fix->pairs, ",")));
	else
		text_add(&text, "%s", as_flags(arena, &job->verdict.plan, fix));
	if (fix->gpus != job->verdict.plan.gpus) {
		text_separate(&text, ", on ");
		text_add(&text, "%ld GPUs", fix->gpus);
	}
	return text_string(&text);
}
