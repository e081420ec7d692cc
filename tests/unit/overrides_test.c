#include "core/recipe/overrides.h"
#include "tests/unit/support.h"

/* The pairs with " | " between. */
static const char *split(const char *text)
{
	struct words pairs = { 0 };
	struct error error;

	assert_true(overrides_split(arena, text, &pairs, &error));
	return words_join(arena, &pairs, " | ");
}

static const char *spelled(const char *set)
{
	return words_join(arena, &recipe_with(NULL, set)->overrides, " | ");
}

static const char *expanded(const char *frequency)
{
	struct error error;
	const struct moe_layers *layers = moe_layers_parse(arena, frequency, &error);

	return layers ? layers->flags : "refused";
}

TEST(a_comma_starts_a_pair_only_before_a_key)
{
	assert_string_equal(split("tp=2, pp=4,"), "tp=2 | pp=4");
	assert_string_equal(split("layout=Et*1,2|L,pp=2"), "layout=Et*1,2|L | pp=2");
	assert_string_equal(split("recompute=selective:mlp,mla,ep=2"),
			    "recompute=selective:mlp,mla | ep=2");
	assert_string_equal(split("env.A=Ring,Tree,env.B=,tp=2"),
			    "env.A=Ring,Tree | env.B= | tp=2");
	assert_string_equal(split("env.A=color=red,size=2,"), "env.A=color=red,size=2,");
	assert_string_equal(split(""), "");
}

TEST(a_mistyped_key_after_a_variable_is_not_swallowed_by_it)
{
	assert_string_equal(split("env.A=1,gsb=64"), "env.A=1 | gsb=64");
}

TEST(each_override_is_remembered_in_one_spelling)
{
	assert_string_equal(spelled("EP-Overlap=ON,GPU=GB200,vpp=None,offload=A, b"),
			    "ep_overlap=yes | gpu=gb200 | vpp=none | offload=a,b");
	assert_string_equal(spelled("ENV.lower= Yes "), "env.lower= Yes ");
}

TEST(the_last_of_two_values_wins)
{
	assert_int_equal(recipe_number(recipe_with(NULL, "tp=2,tp=4"), KEY_TP), 4);
}

TEST(a_models_name_replaces_the_files_shape_but_not_other_overrides)
{
	const struct recipe *recipe =
		recipe_with("nemotron3-ultra-256", "layers=4,model=qwen3-30b");

	assert_null(recipe->hybrid);
	assert_false(recipe_has(recipe, KEY_MAMBA_HEADS));
	assert_int_equal(recipe_number(recipe, KEY_EXPERTS), 128);
	assert_int_equal(recipe_number(recipe, KEY_LAYERS), 4);
	assert_int_equal(recipe_number(recipe, KEY_TP), 4);
	assert_null(recipe_with(NULL, "hybrid_pattern=none,model=nemotron3-nano")->hybrid);
}

TEST(moe_layer_freq_is_worked_out_as_python_would)
{
	assert_string_equal(expanded("([0]*2+[1]*3)"), "00111");
	assert_string_equal(expanded("([1] + [0, 0,]) * 2 * 1 + []"), "100100");
	assert_string_equal(expanded("[0]*0+[1]"), "1");
	assert_string_equal(expanded("[2]"), "refused");
	assert_string_equal(expanded("[1]*3)"), "refused");
	assert_string_equal(expanded("(([1]*999)*999)*999"), "refused");
}

TEST_MAIN(CASE(a_comma_starts_a_pair_only_before_a_key),
	  CASE(a_mistyped_key_after_a_variable_is_not_swallowed_by_it),
	  CASE(each_override_is_remembered_in_one_spelling), CASE(the_last_of_two_values_wins),
	  CASE(a_models_name_replaces_the_files_shape_but_not_other_overrides),
	  CASE(moe_layer_freq_is_worked_out_as_python_would))
