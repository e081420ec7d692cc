#include "job_submit/admin_comment.h"
#include "launcher/audit/replay.h"
#include "tests/unit/support.h"

#define ULTRA "nemotron3-ultra-256"

static struct replay replayed(const char *policy, struct audited_job *items, size_t count)
{
	const struct site *site =
		site_from(text_format(arena, "{mode: warn, policies: [{%s}]}", policy));

	return replay_run(arena, site, source_path("etc"), &(struct audited_jobs){ items, count });
}

/* The rules that one job breaks, or "unsure". */
static const char *outcome(const char *policy, struct audited_job record)
{
	struct text broken = { .arena = arena };

	record.id = 1;
	record.user = "ada";
	record.gpus = first_of(record.gpus, 8);
	struct replay replay = replayed(policy, &record, 1);
	for (size_t i = 0; replay.refused && i < replay.policies->users->rule_count; i++) {
		text_separate(&broken, ",");
		text_add(&broken, "%s", replay.policies->users->rules[i].rule);
	}
	return replay.unsure ? "unsure" : text_string(&broken);
}

static struct audited_job recorded(struct recipe *recipe)
{
	struct frozen frozen = { .recipe = recipe, .digest = "0" };

	return (struct audited_job){ .admin_comment = admin_comment_write(
					     arena, &frozen, (struct admin_comment){ 0 }) };
}

static struct audited_job commented(const char *comment)
{
	return (struct audited_job){ .admin_comment = comment };
}

static struct audited_job typed(const char *line)
{
	return (struct audited_job){ .submit_line = line };
}

TEST(reads_what_the_controller_records)
{
	struct recipe *recipe = recipe_with(ULTRA, "gbs=512,env.TOKEN=secret,routing=natural");

	words_add(arena, &recipe->skips, "memory-floor");
	struct audited_job record = recorded(recipe);
	assert_string_equal(outcome("allow_recipes: [nemo*], allow_set: [gbs, env.TOKEN], "
				    "allow_skip: [memory-floor], allow_forced_routing: no",
				    record),
			    "");
	assert_string_equal(outcome("allow_recipes: [dsv3*], allow_set: [gbs], allow_skip: [], "
				    "require_deterministic: yes",
				    record),
			    "policy-recipe,policy-set,policy-skip,policy-deterministic");
}

TEST(takes_the_last_word_and_ignores_unknown_fields)
{
	const char *comment = "smoe:recipe=forged;origin=site note smoe:ref=7;recipe=" ULTRA
			      ";origin=builtin;new;digest=0 ref=8";

	assert_string_equal(outcome("allow_recipes: [" ULTRA "]", commented(comment)), "");
	assert_string_equal(outcome("require_recipe: yes", commented("smoe:ref=7")),
			    "policy-require-recipe");
	assert_string_equal(outcome("require_recipe: yes", commented("nosmoe:recipe=a")),
			    "policy-require-recipe");
	assert_string_equal(
		outcome("allow_set: []", commented("smoe:recipe=%zz;origin=;set=%00,=;skip=")),
		"policy-set");
}

TEST(is_unsure_only_where_the_unknown_decides)
{
	struct audited_job own = commented("smoe:recipe=" ULTRA ";origin=user");
	struct audited_job removed = commented("smoe:recipe=gone;origin=site");
	struct audited_job cut =
		commented("smoe:recipe=" ULTRA ";origin=builtin;set=gbs%3D512,m...");

	assert_string_equal(outcome("require_recipe: yes", own), "");
	assert_string_equal(outcome("allow_user_recipes: no", own), "policy-user-recipe");
	assert_string_equal(outcome("require_deterministic: yes", own), "unsure");
	assert_string_equal(outcome("require_deterministic: yes",
				    commented("smoe:recipe=a;origin=user;set=deterministic=yes")),
			    "");
	assert_string_equal(outcome("allow_recipes: [gone]", removed), "");
	assert_string_equal(outcome("allow_forced_routing: no", removed), "unsure");
	assert_string_equal(outcome("allow_set: [gbs]", cut), "unsure");
	assert_string_equal(outcome("allow_set: ['*']", cut), "");
	assert_string_equal(outcome("allow_set: [mbs]", cut), "policy-set");
	assert_string_equal(outcome("max_gpus: 8", (struct audited_job){ .gpus = GPUS_UNKNOWN }),
			    "unsure");
	assert_string_equal(outcome("when: {user: [bob]}, max_gpus: 8",
				    (struct audited_job){ .gpus = GPUS_UNKNOWN }),
			    "");
}

TEST(falls_back_on_the_command_line)
{
	const char *policy = "require_recipe: yes, allow_recipes: [" ULTRA "], allow_set: [gbs]";

	assert_string_equal(
		outcome(policy, typed("sbatch --moe-recipe " ULTRA " --moe-set GBS=512 a.sh")), "");
	assert_string_equal(
		outcome(policy, typed("srun --moe-recipe=" ULTRA " --moe-set=model=/x/y.yaml a")),
		"policy-set");
	assert_string_equal(outcome(policy, typed("sbatch --moe-recipe=./mine.yaml a.sh")),
			    "policy-user-recipe");
	assert_string_equal(outcome(policy, typed("sbatch --moe-recipe=inherit a.sh")), "unsure");
	assert_string_equal(outcome(policy, typed("sbatch --moe-recipe=none a.sh")),
			    "policy-require-recipe");
	assert_string_equal(outcome(policy, typed("sbatch --wrap srun --moe-recipe=" ULTRA)),
			    "policy-require-recipe");
	assert_string_equal(outcome(policy, typed("sbatch --moe-recipe")), "policy-require-recipe");
}

TEST(takes_an_unknown_account_as_the_controller_would)
{
	assert_string_equal(outcome("unless: {account: [ops]}, max_gpus: 0", typed(NULL)),
			    "policy-max-gpus");
	assert_string_equal(outcome("when: {qos: [normal]}, max_gpus: 0", typed(NULL)),
			    "policy-max-gpus");
	assert_string_equal(outcome("unless: {qos: [high]}, max_gpus: 0",
				    (struct audited_job){ .qos = "high,low" }),
			    "policy-max-gpus");
}

TEST(counts_a_submission_once_and_adds_up_only_its_components)
{
	struct audited_job records[] = {
		{ 1, 0, "ada", .gpus = 8 },
		{ 1, 0, "ada", .gpus = 8 },
		{ 2, 1, "ada", .gpus = 4 },
		{ 2, 0, "ada", .gpus = 8 },
		{ 3, 0, "ada", .gpus = 9 },
		{ 3, 0, "ada", .gpus = 9 },
		{ 4, 0, "root", .by_root = true, .gpus = 99 },
		{ 5, 0, "ada", .gpus = 99, .is_unfinished = true },
	};
	struct replay replay = replayed("max_gpus: 8", records, COUNT_OF(records));

	assert_int_equal(replay.jobs, 4);
	assert_int_equal(replay.policies->matched, 3);
	assert_int_equal(replay.refused, 2);
	assert_int_equal(replay.policies->users->most_gpus, 12);
	assert_string_equal(numbers_alternatives(arena, &replay.policies->users->examples),
			    "3 or 2");
}

TEST(tallies_a_hundred_thousand_jobs_by_user)
{
	const long count = 100000;
	struct audited_job *records = arena_alloc(arena, count, sizeof(*records));

	for (long i = 0; i < count; i++)
		records[i] =
			(struct audited_job){ i + 1, .user = text_format(arena, "u%ld", i % 1000),
					      .gpus = i % 16 };
	struct replay replay = replayed("max_gpus: 14", records, count);
	assert_int_equal(replay.jobs, count);
	assert_int_equal(replay.refused, count / 16);
	assert_int_equal(replay.policies->user_count, 125);
	assert_int_equal(replay.policies->users->refused, 50);
}

TEST_MAIN(CASE(reads_what_the_controller_records),
	  CASE(takes_the_last_word_and_ignores_unknown_fields),
	  CASE(is_unsure_only_where_the_unknown_decides), CASE(falls_back_on_the_command_line),
	  CASE(takes_an_unknown_account_as_the_controller_would),
	  CASE(counts_a_submission_once_and_adds_up_only_its_components),
	  CASE(tallies_a_hundred_thousand_jobs_by_user))
