#include <inttypes.h>

#include "core/base/limits.h"
#include "core/recipe/frozen.h"
#include "tests/unit/support.h"

static const char *freeze(struct recipe *recipe)
{
	struct error error;
	const char *text = frozen_write(arena, &(struct frozen){ .recipe = recipe }, &error);

	assert_non_null(text);
	return text;
}

static struct frozen thaw(const char *text)
{
	struct frozen frozen;
	struct error error;

	if (!frozen_read(arena, text, &frozen, &error))
		fail_msg("%s", error.message);
	return frozen;
}

static const char *complaint(const char *text)
{
	struct frozen frozen;
	struct error error;

	assert_false(frozen_read(arena, text, &frozen, &error));
	return arena_strdup(arena, error.message);
}

/* The complaint about fields that come with a correct digest. */
static const char *forged(const char *fields)
{
	const char *body = text_format(arena, "smoe1;%s;", fields);

	return complaint(
		text_format(arena, "%sdigest=%016" PRIx64, body, text_hash(body, strlen(body))));
}

static const char *stored(const char *name)
{
	return source_path(text_format(arena, "tests/fixtures/format-1/%s", name));
}

TEST(every_shipped_recipe_comes_back_the_same_without_a_path)
{
	struct catalog catalog = shipped_catalog();
	struct words names = catalog_names(arena, &catalog, CATALOG_RECIPES);

	for (size_t i = 0; i < names.count; i++) {
		struct recipe *recipe = recipe_with(names.items[i], "tp=2,env.A=b");
		const char *text = freeze(recipe);
		struct recipe *thawed = thaw(text).recipe;

		assert_null(recipe_difference(arena, recipe, thawed));
		assert_string_equal(freeze(thawed), text);
		assert_null(strstr(text, ".yaml"));
		assert_in_range(strlen(text), 1, LIMIT_FROZEN_BYTES / 8);
	}
}

TEST(any_value_travels_as_one_word_that_no_shell_or_list_splits)
{
	char value[256] = "";

	for (int byte = 1; byte < 256; byte++)
		value[byte - 1] = (char)byte;
	const char *text = freeze(recipe_with(NULL, text_format(arena, "env.A=%s", value)));
	assert_string_equal(thaw(text).recipe->set_env.items[0].value, value);
	assert_string_equal(text, text_printable(arena, text));
	assert_null(strpbrk(text, " ,'\"$`\\*|"));
}

TEST(a_plan_cut_or_edited_anywhere_is_refused)
{
	const char *text = freeze(recipe_with(NULL, "tp=2,env.A=b"));

	for (size_t at = 0; text[at]; at++) {
		char *edited = arena_strdup(arena, text);

		edited[at] ^= 1;
		assert_contains(complaint(edited), "damaged");
		assert_contains(complaint(arena_strndup(arena, text, at)), "submit again");
	}
}

TEST(a_later_plans_extra_fields_are_passed_over)
{
	const char *body = "smoe1;name=a;later=1;flag;later.x=%3B;key.tp=2;";
	const char *text =
		text_format(arena, "%sdigest=%016" PRIx64, body, text_hash(body, strlen(body)));
	struct frozen frozen;
	struct error error;

	assert_true(frozen_read(arena, text, &frozen, &error));
	assert_int_equal(recipe_number(frozen.recipe, KEY_TP), 2);
}

TEST(a_forged_plan_is_held_to_the_same_rules_as_a_file)
{
	assert_contains(forged("name=a;key.tp=0"), "key.tp: 0 is too small");
	assert_contains(forged("name=a;key.tp=2;key.TP=4"), "stands twice");
	assert_contains(forged("name=a;key.tp"), "has no value");
	assert_contains(forged("name=a;key.warp=1"), "older than the one that wrote it");
	assert_contains(forged("name=a;env.RANK=0"), "smoe or Slurm sets this");
	assert_contains(forged("name=a;set=env.SLURM_JOB_ID=1"), "smoe or Slurm sets this");
	assert_contains(forged("name=a;env.A%20B=1"), "not a variable name");
	assert_contains(forged("name=a;env.A=%00"), "bad encoding");
	assert_contains(forged("name=a;set=tp"), "not KEY=VALUE");
	assert_contains(forged("name=a;nodes=99999999999999999999"), "too large");
	assert_contains(forged("name=a;bind=%1B[2J"), "'\\x1b[2J'");
	assert_contains(forged("name=../a"), "names no recipe");
	assert_contains(forged("origin=site"), "names no recipe");
}

TEST(the_size_limit_holds_in_both_directions)
{
	struct recipe *recipe =
		recipe_with(NULL, text_format(arena, "env.A=%8000s,env.B=%8000s", "", ""));
	struct error error;

	assert_null(frozen_write(arena, &(struct frozen){ .recipe = recipe }, &error));
	assert_contains(error.message, "over the limit of 32768");
	assert_contains(complaint(text_format(arena, "smoe1;%40000s", "")), "over the limit");
}

TEST(still_reads_a_plan_of_format_1)
{
	struct error error;
	struct frozen frozen =
		thaw(text_trim(arena, file_read(arena, stored("plan"), NULL, NULL, &error)));
	struct job job = job_of(frozen.recipe, frozen.nodes * frozen.gpus_per_node);
	struct verdict verdict = verdict_of(&job);

	assert_string_equal(frozen.recipe->name, "small moe");
	assert_int_equal(frozen.recipe->origin, ORIGIN_SITE);
	assert_int_equal(frozen.bind, BIND_NUMA);
	assert_int_equal(frozen.filled_tasks, 32);
	assert_true(words_contain(&frozen.recipe->skips, "seq-cp"));
	assert_false(findings_refuse(&verdict.findings));
	assert_non_null(findings_get(&verdict.findings, "env-yields"));
	assert_string_equal(plan_describe(arena, &verdict.plan),
			    "TP 2, PP 2, VPP 2, CP 1, EP 8, ETP 1, DP 8, EDP 2, 8 micro-batches");
	assert_string_equal(env_value(&verdict.env, "NOTE"), "a;b,c");
	assert_string_equal(env_value(&verdict.env, "NCCL_DEBUG"), "WARN");
	assert_null(env_value(&verdict.env, "NCCL_NVLS_ENABLE"));
	assert_null(env_value(&verdict.env, "TORCH_NCCL_HIGH_PRIORITY"));
}

TEST(still_reads_a_recipe_of_format_1)
{
	struct job job = job_of(recipe_with(stored("recipe.yaml"), ""), 0);
	struct verdict verdict = verdict_of(&job);

	assert_false(findings_refuse(&verdict.findings));
	assert_string_equal(
		plan_describe(arena, &verdict.plan),
		"TP 4, PP 4, VPP unspecified, CP 1, EP 32, ETP 1, DP 8, EDP 1, 64 micro-batches");
	assert_int_equal(verdict.plan.nodes, 40);
	assert_int_equal(verdict.plan.segment, 8);
	assert_int_equal(verdict.plan.layers, 108);
	assert_int_equal(verdict.plan.mtp_layers, 1);
	assert_string_equal(recipe_text(job.recipe, KEY_OFFLOAD), "mlp_norm,moe_act");
	assert_string_equal(env_value(&verdict.env, "NCCL_DEBUG"), "WARN");
	assert_null(env_value(&verdict.env, "NCCL_NVLS_ENABLE"));
}

TEST(still_reads_a_site_file_of_format_1)
{
	struct job job = job_of(recipe_with("dsv3-gb200-256", "tp=2,routing=forced-balance"), 1024);
	struct site site;
	struct error error;

	assert_true(site_load(arena, stored("site.yaml"), NULL, &site, &error));
	job.site = &site;
	struct verdict verdict = verdict_of(&job);
	assert_string_equal(rules_found(&verdict.findings, SEVERITY_ERROR),
			    "policy-max-gpus,policy-recipe,policy-set,policy-forced-routing");
	assert_string_equal(env_value(&verdict.env, "NCCL_IB_TIMEOUT"), "22");
	assert_int_equal(env_find(&verdict.env, "NCCL_CROSS_NIC")->source, FROM_LOCKED);
	assert_int_equal(verdict.partition->gpu_request, GPU_REQUEST_GRES);
	assert_int_equal(verdict.partition->segment, SEGMENT_SMALLEST);
	assert_int_equal(verdict.partition->nvlink_domains.count, 2);
	assert_true(verdict.partition->shared_nodes && site_partition(&site, "cpu")->no_gpus);
}

TEST(a_plan_of_the_first_release_keeps_the_variables_that_followed_its_model)
{
	struct error error;
	struct frozen old =
		thaw(text_trim(arena, file_read(arena, stored("plan-dsv3"), NULL, NULL, &error)));
	struct recipe *own = recipe_with(NULL, "model=nemotron3-nano");
	struct job job = job_of(old.recipe, 0);
	struct verdict verdict = verdict_of(&job);

	assert_string_equal(env_value(&verdict.env, "NVTE_NORM_FWD_USE_CUDNN"), "1");
	assert_string_equal(env_value(&verdict.env, "NVTE_NORM_BWD_USE_CUDNN"), "1");
	assert_string_equal(env_value(&verdict.env, "NVTE_ALLOW_NONDETERMINISTIC_ALGO"), "0");
	/* A plan of today's is left as it was checked. */
	assert_int_equal(thaw(frozen_write(arena, &(struct frozen){ .recipe = own }, &error))
				 .recipe->env.count,
			 0);
}

TEST_MAIN(CASE(every_shipped_recipe_comes_back_the_same_without_a_path),
	  CASE(any_value_travels_as_one_word_that_no_shell_or_list_splits),
	  CASE(a_plan_cut_or_edited_anywhere_is_refused),
	  CASE(a_later_plans_extra_fields_are_passed_over),
	  CASE(a_forged_plan_is_held_to_the_same_rules_as_a_file),
	  CASE(the_size_limit_holds_in_both_directions), CASE(still_reads_a_plan_of_format_1),
	  CASE(still_reads_a_recipe_of_format_1), CASE(still_reads_a_site_file_of_format_1),
	  CASE(a_plan_of_the_first_release_keeps_the_variables_that_followed_its_model))
