/* The shipped recipes and models against the tables that they were written from. */
#include "core/recipe/recipe_args.h"
#include "core/step/step.h"
#include "tests/unit/support.h"

static struct sheet table(const char *name)
{
	return sheet_read(source_path(text_format(arena, "tests/fixtures/catalog/%s.tsv", name)));
}

static struct verdict verdict_for(const char *name)
{
	struct job job = job_of(recipe_with(name, ""), 0);

	return verdict_of(&job);
}

/* What a key comes to, where a recipe may say it in more than one way. */
static const char *effective(const struct plan *plan, enum key_id id)
{
	const char *text = plan->recipe->values[id].text;

	if (id == KEY_SP)
		return plan->sp ? "yes" : "no";
	if (id == KEY_VPP && plan->recipe->pp_layout)
		return plan->vpp > 1 ? text_format(arena, "%ld", plan->vpp) : "none";
	if (text_equal(text, "unspecified"))
		return "-";
	return text ? text : "-";
}

static void assert_columns_equal(const struct plan *plan, const struct sheet *sheet, size_t row)
{
	for (size_t column = 0; column < sheet->header.count; column++) {
		enum key_id id = key_find(sheet->header.items[column]);
		const char *cell = sheet->rows[row].items[column];

		if (id == KEY_COUNT || text_equal(effective(plan, id), cell))
			continue;
		/* These keys are off unless stated. */
		if (plan->recipe->values[id].state == VALUE_UNSET && comma_list_has("none,0", cell))
			continue;
		fail_msg("%s: %s is %s, not %s", sheet->rows[row].items[0], keys[id].name,
			 effective(plan, id), cell);
	}
}

static void assert_cites(const struct words *sources, const struct sheet *sheet, size_t row)
{
	struct words cited = words_split(arena, sheet_cell(sheet, row, "source"), "; ");

	for (size_t i = 0; i < cited.count; i++)
		assert_contains(words_join(arena, sources, " "), cited.items[i]);
}

TEST(ships_exactly_the_recipes_of_the_table_and_each_passes)
{
	struct sheet sheet = table("recipes");
	struct catalog catalog = shipped_catalog();

	assert_int_equal(catalog_names(arena, &catalog, CATALOG_RECIPES).count, sheet.count);
	for (size_t row = 0; row < sheet.count; row++) {
		const char *set =
			text_format(arena, "routing=%s", sheet_cell(&sheet, row, "routing"));
		struct job job = job_of(recipe_with(sheet_cell(&sheet, row, "name"), set), 0);
		struct verdict verdict = verdict_of(&job);
		const struct recipe *recipe = verdict.plan.recipe;

		assert_string_equal(rules_found(&verdict.findings, SEVERITY_ERROR), "");
		assert_null(findings_get(&verdict.findings, "memory-floor"));
		assert_columns_equal(&verdict.plan, &sheet, row);
		assert_cites(&recipe->sources, &sheet, row);
		assert_non_null(recipe->description);
		assert_string_equal(recipe->published_tflops ? recipe->published_tflops : "-",
				    sheet_cell(&sheet, row, "published_tflops"));
		assert_int_equal(findings_get(&verdict.findings, "forced-routing") != NULL,
				 text_equal(sheet_cell(&sheet, row, "routing"), "forced-balance"));
	}
}

static bool is_megatrons_fault(const struct finding *finding)
{
	return finding->row->kind == RULE_KIND_FAULT;
}

/* Megatron-LM runs a step again that overflows a rank's capacity, but not an expert's. */
TEST(a_recipe_routes_naturally_unless_that_would_drop_tokens)
{
	struct sheet sheet = table("recipes");

	for (size_t row = 0; row < sheet.count; row++) {
		struct verdict verdict = verdict_for(sheet_cell(&sheet, row, "name"));
		const struct recipe *recipe = verdict.plan.recipe;
		bool drops = recipe_uses_flag(recipe, FLAG_moe_expert_capacity_factor);

		findings_drop(&verdict.findings, is_megatrons_fault);
		assert_string_equal(recipe_text(recipe, KEY_ROUTING),
				    drops ? "forced-balance" : "natural");
		assert_string_equal(rules_found(&verdict.findings, SEVERITY_ERROR), "");
		assert_string_equal(rules_found(&verdict.findings, SEVERITY_WARNING),
				    drops ? "forced-routing" : "");
		if (recipe->published_tflops)
			assert_string_equal(recipe->published_routing,
					    sheet_cell(&sheet, row, "routing"));
	}
}

TEST(every_model_has_the_shape_of_its_row)
{
	struct sheet sheet = table("models");

	for (size_t row = 0; row < sheet.count; row++) {
		const char *set = text_format(arena, "model=%s", sheet_cell(&sheet, row, "model"));
		struct plan plan = plan_resolve(recipe_with(NULL, set), NULL, 0, 0);

		assert_columns_equal(&plan, &sheet, row);
		assert_cites(&plan.recipe->model_sources, &sheet, row);
	}
}

TEST(every_recipe_yields_its_published_variables)
{
	struct sheet sheet = table("recipe-env");
	struct verdict verdict = { 0 };

	for (size_t row = 0; row < sheet.count; row++) {
		const char *name = sheet_cell(&sheet, row, "recipe");
		const char *variable = sheet_cell(&sheet, row, "variable");

		if (!verdict.plan.recipe || !text_equal(verdict.plan.recipe->name, name))
			verdict = verdict_for(name);
		if (!text_equal(env_value(&verdict.env, variable),
				sheet_cell(&sheet, row, "value")))
			fail_msg("%s: %s is not %s", name, variable,
				 sheet_cell(&sheet, row, "value"));
	}
}

static struct env env_of_step(const struct verdict *job, const char *flags)
{
	const struct frozen frozen = { .recipe = recipe_copy(arena, job->plan.recipe) };
	struct words argv = words_split(arena, "bash -c", " ");
	struct step step = { .frozen = &frozen,
			     .site = site_from(""),
			     .size = { job->size.nodes, job->size.gpus, job->size.gpus_per_node,
				       false } };

	words_add(arena, &argv, text_format(arena, "python pretrain_gpt.py %s", flags));
	step_read_command(arena, &step, &argv);
	return step_judge(arena, &step).env;
}

TEST(a_trainer_with_its_recipes_flags_keeps_its_recipes_variables)
{
	struct sheet sheet = table("recipes");

	for (size_t row = 0; row < sheet.count; row++) {
		struct verdict job = verdict_for(sheet_cell(&sheet, row, "name"));
		struct env env = env_of_step(&job, "$SMOE_MODEL_ARGS $SMOE_MEGATRON_ARGS");

		assert_int_equal(env.count, job.env.count);
		for (size_t i = 0; i < env.count; i++)
			if (!text_equal(env.items[i].value, env_value(&job.env, env.items[i].name)))
				fail_msg("%s: %s changes", job.plan.recipe->name,
					 env.items[i].name);
	}
}

/* A stored copy of a derived value would stay behind when an override moves it. */
TEST(no_recipe_stores_what_would_be_derived)
{
	struct sheet sheet = table("recipes");

	for (size_t row = 0; row < sheet.count; row++) {
		struct plan plan = verdict_for(sheet_cell(&sheet, row, "name")).plan;
		struct variables derived = env_derive(arena, &plan);
		const char *file = text_format(arena, "%s:", plan.recipe->files.items[0]);

		for (size_t i = 0; i < plan.recipe->env.count; i++) {
			const struct variable *stored = &plan.recipe->env.items[i];
			const struct variable *twin = variables_find(&derived, stored->name);

			if (text_equal(stored->value, twin ? twin->value : NULL))
				fail_msg("%s needs no %s (%s)", file, stored->name,
					 stored->location);
		}
	}
}

TEST(overriding_tp_or_pp_needs_no_second_override)
{
	struct job tp = job_of(recipe_with("qwen3-235b-gb200-128", "tp=2"), 0);
	struct job pp = job_of(recipe_with("dsv3-gb200-256", "pp=2"), 0);
	struct verdict with_tp = verdict_of(&tp);
	struct verdict with_pp = verdict_of(&pp);

	assert_false(findings_refuse(&with_tp.findings) || findings_refuse(&with_pp.findings));
	assert_true(with_tp.plan.sp);
	assert_int_equal(with_pp.plan.vpp, 8);
}

TEST_MAIN(CASE(ships_exactly_the_recipes_of_the_table_and_each_passes),
	  CASE(a_recipe_routes_naturally_unless_that_would_drop_tokens),
	  CASE(every_model_has_the_shape_of_its_row),
	  CASE(every_recipe_yields_its_published_variables),
	  CASE(a_trainer_with_its_recipes_flags_keeps_its_recipes_variables),
	  CASE(no_recipe_stores_what_would_be_derived),
	  CASE(overriding_tp_or_pp_needs_no_second_override))
