#include "launcher/audit/replay.h"

#include <stdlib.h>
#include <string.h>

#include "core/base/limits.h"
#include "core/rules/policy.h"
#include "launcher/audit/recipes.h"

/* What one policy makes of one job. */
struct outcome {
	bool matched;
	bool doubted; /* it would refuse the job if what is unknown were at its worst */
	bool unsized;
	long gpus;
	struct words rules; /* that the job breaks for certain */
};

struct judge {
	struct arena *arena;
	struct arena *scratch; /* lasts for one job */
	const struct site *site;
	struct recipe_cache cache;
	struct identity identity; /* of the present user */
	struct replay replay;
};

/* By user, so that each one's groups are looked up once; then the newest job first. */
static int in_order(const void *first, const void *second)
{
	const struct audited_job *a = first;
	const struct audited_job *b = second;
	int order = strcmp(a->user, b->user);

	if (!order)
		order = (a->id < b->id) - (a->id > b->id);
	if (order)
		return order;
	return (a->component > b->component) - (a->component < b->component);
}

static void apply(const struct judge *judge, const struct policy *policy,
		  struct policy_subject subject, const struct past_recipe *recipe,
		  struct outcome *outcome)
{
	struct findings findings = { .arena = judge->scratch };

	subject.recipe = recipe->best;
	if ((!subject.gpus && !subject.recipe) || !policy_matches(policy, &subject))
		return;
	outcome->matched = true;
	outcome->gpus = number_max(outcome->gpus, subject.gpus);
	policy_apply(judge->site, policy, &subject, &findings);
	for (size_t i = 0; i < findings.count; i++) {
		const struct finding *finding = &findings.items[i];

		if (finding_is(finding, RULE_POLICY_RECIPE) && subject.recipe &&
		    !subject.recipe->name)
			outcome->doubted = true;
		else if (!words_contain(&outcome->rules, finding->rule))
			words_add(judge->scratch, &outcome->rules, finding->rule);
	}
	if (outcome->rules.count || recipe->worst == recipe->best)
		return;
	subject.recipe = recipe->worst;
	policy_apply(judge->site, policy, &subject, &findings);
	outcome->doubted |= findings.count > 0;
}

/* `earlier_gpus` are those of a heterogeneous job's earlier components. */
static void judge_record(const struct judge *judge, const struct audited_job *record,
			 long earlier_gpus, const struct past_recipe *recipe,
			 struct outcome *outcomes)
{
	/* As in the controller: each QOS of a list must pass, and no QOS at all is `normal`. */
	struct words levels = words_split(judge->scratch, text_or_else(record->qos, "normal"), ",");
	struct policy_subject subject = { .identity = judge->identity,
					  .partition = record->partition };

	subject.identity.account = record->account;
	subject.identity.reservation = record->reservation;
	subject.gpus = 0;
	if (record->gpus > 0)
		subject.gpus = record->gpus + earlier_gpus;
	for (size_t i = 0; i < levels.count; i++) {
		subject.identity.qos = levels.items[i];
		for (size_t j = 0; j < judge->site->policy_count; j++) {
			const struct policy *policy = &judge->site->policies[j];

			apply(judge, policy, subject, recipe, &outcomes[j]);
			if (record->gpus == GPUS_UNKNOWN && policy_covers(policy, &subject))
				outcomes[j].unsized = outcomes[j].doubted = true;
		}
	}
}

static void count_rule(struct arena *arena, struct user_tally *user, const char *rule)
{
	size_t at = 0;

	while (at < user->rule_count && !text_equal(user->rules[at].rule, rule))
		at++;
	if (at == user->rule_count)
		APPEND(arena, user->rules, user->rule_count, (struct rule_tally){ .rule = rule });
	user->rules[at].refused++;
}

static void count_outcome(struct arena *arena, struct policy_tally *tally,
			  const struct audited_job *job, const struct outcome *outcome)
{
	bool refused = outcome->rules.count > 0;

	tally->matched += outcome->matched;
	if (!refused && !outcome->doubted)
		return;
	if (!tally->user_count || !text_equal(tally->users[tally->user_count - 1].user, job->user))
		APPEND(arena, tally->users, tally->user_count,
		       (struct user_tally){ .user = job->user });
	struct user_tally *user = &tally->users[tally->user_count - 1];
	struct numbers *examples = &user->examples;

	if (refused) {
		tally->refused++;
		user->refused++;
	} else {
		tally->unsure++;
		user->unsure++;
		examples = &user->unsure_examples;
	}
	user->most_gpus = number_max(user->most_gpus, outcome->gpus);
	if (examples->count < MAX_EXAMPLES)
		numbers_add(arena, examples, job->id);
	for (size_t i = 0; i < outcome->rules.count; i++)
		count_rule(arena, user, outcome->rules.items[i]);
}

static void count_job(struct judge *judge, const struct audited_job *job,
		      const struct outcome *outcomes)
{
	struct replay *replay = &judge->replay;
	bool refused = false;
	bool doubted = false;
	bool unsized = false;
	bool lacks_recipe = false;

	for (size_t i = 0; i < judge->site->policy_count; i++) {
		count_outcome(judge->arena, &replay->policies[i], job, &outcomes[i]);
		refused |= outcomes[i].rules.count > 0;
		doubted |= outcomes[i].doubted;
		unsized |= outcomes[i].unsized;
		lacks_recipe |=
			words_contain(&outcomes[i].rules, rules[RULE_POLICY_REQUIRE_RECIPE].name);
	}
	replay->refused += refused;
	replay->unsure += doubted && !refused;
	replay->unsized += unsized;
	replay->unrecorded +=
		lacks_recipe && (!replay->first_recorded || job->id < replay->first_recorded);
}

/* Only sacct has the submit line, and it gets the comment only when the job ends. */
static struct past_recipe recipe_of(struct judge *judge, struct audited_jobs job)
{
	const char *comment = NULL;
	const char *line = NULL;

	for (size_t i = 0; i < job.count; i++) {
		if (!comment && past_recipe_is_recorded(job.items[i].admin_comment))
			comment = job.items[i].admin_comment;
		if (!line)
			line = job.items[i].submit_line;
	}
	return past_recipe_read(judge->scratch, &judge->cache, comment, line);
}

static void judge_job(struct judge *judge, struct audited_jobs job)
{
	size_t unfinished = 0;

	for (size_t i = 0; i < job.count; i++)
		unfinished += job.items[i].is_unfinished;
	/* It came or went between the two listings, or is a runaway job in the database. */
	if (unfinished == job.count)
		return;
	judge->replay.jobs++;
	if (job.items[0].by_root)
		return;
	struct outcome *outcomes =
		arena_alloc(judge->scratch, judge->site->policy_count, sizeof(*outcomes));
	struct past_recipe recipe = recipe_of(judge, job);
	long earlier_gpus = 0;
	long component_gpus = 0;

	for (size_t i = 0; i < job.count; i++) {
		const struct audited_job *record = &job.items[i];

		if (i && record->component != record[-1].component) {
			earlier_gpus += component_gpus;
			component_gpus = 0;
		}
		if (record->is_unfinished)
			continue;
		judge_record(judge, record, earlier_gpus, &recipe, outcomes);
		component_gpus = number_max(component_gpus, record->gpus);
	}
	judge->replay.from_submit_line += recipe.is_from_submit_line;
	count_job(judge, job.items, outcomes);
}

static long first_recorded(const struct audited_jobs *records)
{
	long first = 0;

	for (size_t i = 0; i < records->count; i++)
		if ((!first || records->items[i].id < first) &&
		    past_recipe_is_recorded(records->items[i].admin_comment))
			first = records->items[i].id;
	return first;
}

static int most_refused_first(const void *first, const void *second)
{
	const struct user_tally *a = first;
	const struct user_tally *b = second;
	int order = (a->refused < b->refused) - (a->refused > b->refused);

	if (order)
		return order;
	return strcmp(a->user, b->user);
}

static size_t records_of_job(const struct audited_jobs *records, size_t start)
{
	const struct audited_job *first = &records->items[start];
	size_t count = 1;

	while (start + count < records->count && first[count].id == first->id &&
	       text_equal(first[count].user, first->user))
		count++;
	return count;
}

struct replay replay_run(struct arena *arena, const struct site *site, const char *data_dir,
			 struct audited_jobs *records)
{
	struct arena scratch = { 0 };
	struct arena user_arena = { 0 };
	struct policy_tally *tallies = arena_alloc(arena, site->policy_count, sizeof(*tallies));
	struct judge judge = {
		arena,
		&scratch,
		site,
		.cache = { .arena = arena, .catalog = site_catalog(site, data_dir, NULL) },
		.replay = { .policies = tallies, .first_recorded = first_recorded(records) },
	};

	if (records->count)
		qsort(records->items, records->count, sizeof(*records->items), in_order);
	for (size_t start = 0; start < records->count;) {
		struct audited_jobs job = { &records->items[start],
					    records_of_job(records, start) };

		if (!text_equal(judge.identity.user, job.items->user)) {
			arena_release(&user_arena);
			judge.identity = policy_identify(&user_arena, site, job.items->user);
			judge.identity.complete = true;
		}
		judge_job(&judge, job);
		arena_release(&scratch);
		start += job.count;
	}
	arena_release(&user_arena);
	for (size_t i = 0; i < site->policy_count; i++) {
		tallies[i].policy = &site->policies[i];
		if (tallies[i].user_count)
			qsort(tallies[i].users, tallies[i].user_count, sizeof(*tallies[i].users),
			      most_refused_first);
	}
	return judge.replay;
}
