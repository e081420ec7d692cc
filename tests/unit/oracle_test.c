/*
 * The rules against Megatron itself. tests/fixtures/oracle holds its verdicts; first_failure()
 * restates its checks in its own order, is held to those verdicts, and then judges layouts that
 * the tables do not have.
 */
#include "core/base/number.h"
#include "tests/unit/support.h"

#define MUTATIONS 40000

static struct sheet oracle(const char *name)
{
	return sheet_read(source_path(text_format(arena, "tests/fixtures/oracle/%s.tsv", name)));
}

/* 0 for a cell without a number. */
static long number_in(const struct sheet *sheet, size_t row, const char *column)
{
	return number_or(sheet_cell(sheet, row, column), 0, 1L << 30, 0);
}

static struct recipe *as_flags(const struct sheet *sheet, size_t row)
{
	struct recipe *recipe = sheet_recipe(sheet, row, "tp", "ep_overlap");

	recipe->from_flags = true;
	return recipe;
}

/* `rule` is "-" for a layout that starts. */
static struct verdict assert_agrees(const struct recipe *recipe, long world, const char *rule,
				    const char *label)
{
	struct job job = job_of(recipe, world);
	struct verdict verdict = verdict_of(&job);
	const char *errors = rules_found(&verdict.findings, SEVERITY_ERROR);

	if (text_equal(rule, "-") ? *errors : !comma_list_has(errors, rule))
		fail_msg("%s: Megatron says '%s', smoe '%s'", label, rule, errors);
	return verdict;
}

static struct verdict assert_row_agrees(const struct recipe *recipe, long world,
					const struct sheet *sheet, size_t row)
{
	return assert_agrees(recipe, world, sheet_cell(sheet, row, "rule"),
			     text_format(arena, "line %zu", row + 2));
}

TEST(agrees_with_every_layout_on_verdict_rule_and_sizes)
{
	struct sheet sheet = oracle("layouts");
	size_t refused = 0;
	size_t by_several = 0;

	for (size_t row = 0; row < sheet.count; row++) {
		struct verdict verdict = assert_row_agrees(
			as_flags(&sheet, row), number_in(&sheet, row, "world"), &sheet, row);

		if (findings_refuse(&verdict.findings)) {
			refused++;
			by_several += !!strchr(rules_found(&verdict.findings, SEVERITY_ERROR), ',');
			continue;
		}
		assert_int_equal(verdict.plan.dp, number_in(&sheet, row, "dp"));
		assert_int_equal(verdict.plan.edp, number_in(&sheet, row, "edp"));
		assert_int_equal(verdict.plan.microbatches, number_in(&sheet, row, "microbatches"));
	}
	/* About one refused row in 25 was made to break several rules; the rest would be noise. */
	assert_in_range(by_several, 1, refused / 20);
}

TEST(agrees_with_every_layout_string_on_verdict_rule_stages_and_vpp)
{
	struct sheet sheet = oracle("pp-layouts");

	for (size_t row = 0; row < sheet.count; row++) {
		const struct recipe *recipe = sheet_recipe(&sheet, row, "layout", "mtp_layers");
		struct verdict verdict = assert_row_agrees(recipe, 0, &sheet, row);

		assert_int_equal(recipe->pp_layout->stages, number_in(&sheet, row, "stages"));
		if (!findings_refuse(&verdict.findings))
			assert_int_equal(verdict.plan.vpp, number_in(&sheet, row, "vpp"));
	}
}

TEST(agrees_with_every_hybrid_pattern_on_verdict_rule_layers_and_vpp)
{
	struct sheet sheet = oracle("hybrid-patterns");
	struct sheet inputs = sheet;

	inputs.header = words_split(
		arena, "hybrid_pattern pp vpp first_stage_layers last_stage_layers", " ");
	for (size_t row = 0; row < sheet.count; row++) {
		struct verdict verdict = assert_row_agrees(
			sheet_recipe(&inputs, row, "hybrid_pattern", "last_stage_layers"), 0,
			&sheet, row);

		if (findings_refuse(&verdict.findings))
			continue;
		assert_int_equal(verdict.plan.layers, number_in(&sheet, row, "layers"));
		assert_int_equal(verdict.plan.mtp_layers, number_in(&sheet, row, "mtp_layers"));
		assert_int_equal(verdict.plan.vpp, number_in(&sheet, row, "vpp"));
	}
}

/* One row of layouts.tsv as Megatron's arguments, with its defaults. */
struct layout_args {
	const struct recipe *recipe;
	long world, tp, pp, cp, ep, etp, vpp, layers, extra, heads, groups, experts, seq, mbs, gbs;
	long ends[2]; /* layers on the first and last rank; -1 if unset */
	bool uneven;
};

static long stated_or(const struct recipe *recipe, enum key_id id, long fallback)
{
	return recipe_has(recipe, id) ? recipe_number(recipe, id) : fallback;
}

static struct layout_args arguments_of(const struct recipe *recipe, long world)
{
	struct layout_args args = {
		.recipe = recipe,
		.world = world,
		.tp = stated_or(recipe, KEY_TP, 1),
		.pp = stated_or(recipe, KEY_PP, 1),
		.cp = stated_or(recipe, KEY_CP, 1),
		.ep = stated_or(recipe, KEY_EP, 1),
		.vpp = stated_or(recipe, KEY_VPP, 1),
		.layers = recipe_number(recipe, KEY_LAYERS),
		.extra = recipe_on(recipe, KEY_EMBEDDING_IN_SPLIT) +
			 recipe_on(recipe, KEY_LOSS_IN_SPLIT),
		.heads = stated_or(recipe, KEY_HEADS, 1),
		.experts = recipe_number(recipe, KEY_EXPERTS),
		.seq = recipe_number(recipe, KEY_SEQ),
		.mbs = stated_or(recipe, KEY_MBS, 1),
		.ends = { stated_or(recipe, KEY_FIRST_STAGE_LAYERS, -1),
			  stated_or(recipe, KEY_LAST_STAGE_LAYERS, -1) },
	};

	args.etp = stated_or(recipe, KEY_ETP, args.tp);
	args.groups = stated_or(recipe, KEY_QUERY_GROUPS, args.heads);
	args.gbs = stated_or(recipe, KEY_GBS, args.mbs * (world / (args.tp * args.cp * args.pp)));
	args.uneven = args.ends[0] >= 0 || args.ends[1] >= 0;
	if (recipe->pp_layout)
		args.vpp = number_max(recipe->pp_layout->stages / args.pp, 1);
	return args;
}

#define REQUIRE(rule, holds) \
	do { \
		if (!(holds)) \
			return rule; \
	} while (0)

static long step_samples(const struct layout_args *a)
{
	return a->mbs * (a->world / (a->tp * a->cp * a->pp));
}

static const char *validate_arguments(const struct layout_args *a)
{
	const struct pp_layout *layout = a->recipe->pp_layout;
	bool vpp_flag = recipe_has(a->recipe, KEY_VPP);

	REQUIRE("world-dense-grid", a->world % (a->tp * a->cp * a->pp) == 0);
	REQUIRE("gbs-divisible", a->gbs % step_samples(a) == 0);
	REQUIRE("vpp-flags-exclusive", !layout || !vpp_flag);
	REQUIRE("layout-syntax", !layout || !layout->problem);
	REQUIRE("layout-stages-pp", !layout || layout->stages % a->pp == 0);
	REQUIRE("layers-pp",
		layout || a->uneven || vpp_flag || (a->layers + a->extra) % a->pp == 0);
	REQUIRE("vpp-needs-pp", a->vpp == 1 || a->pp > 1);
	REQUIRE("hidden-heads", recipe_number(a->recipe, KEY_HIDDEN) % a->heads == 0);
	REQUIRE("seq-cp", a->cp == 1 || a->seq % (2 * a->cp) == 0);
	REQUIRE("ep-needs-experts", a->ep == 1 || a->experts);
	REQUIRE("experts-ep", a->experts % a->ep == 0);
	REQUIRE("heads-tp", a->heads % a->tp == 0);
	REQUIRE("query-groups-tp", a->groups % a->tp == 0 || a->tp % a->groups == 0);
	REQUIRE("moe-ffn-needs-experts", a->experts || !recipe_has(a->recipe, KEY_MOE_FFN));
	REQUIRE("uneven-with-split", !a->uneven || !a->extra);
	return NULL;
}

static const char *validate_layout(const struct layout_args *a)
{
	const struct pp_layout *layout = a->recipe->pp_layout;

	if (!layout)
		return NULL;
	REQUIRE("layout-exclusive", !a->uneven && !a->extra);
	REQUIRE("layout-embedding-first", layout->first == 'E');
	REQUIRE("layout-loss-last", layout->last == 'L');
	REQUIRE("layout-embedding-once", layout->embeddings == 1);
	REQUIRE("layout-loss-once", layout->losses == 1);
	REQUIRE("layout-layer-count", layout->decoders == a->layers);
	return NULL;
}

static const char *validate_ends(const struct layout_args *a)
{
	long rest = a->layers;
	long ranks = a->pp;

	for (int i = 0; i < 2; i++) {
		if (a->ends[i] < 0)
			continue;
		REQUIRE("uneven-positive", a->ends[i] > 0);
		REQUIRE("uneven-vpp", a->ends[i] % a->vpp == 0);
		rest -= a->ends[i];
		ranks--;
	}
	if (!a->uneven)
		return NULL;
	REQUIRE("uneven-middle-mismatch", !rest == !ranks);
	REQUIRE("uneven-middle-pp", !ranks || rest % ranks == 0);
	REQUIRE("uneven-middle-vpp", !ranks || rest / ranks % a->vpp == 0);
	/* Megatron goes on here, with the wrong model. */
	REQUIRE("uneven-needs-pp", ranks >= 0);
	REQUIRE("uneven-exceeds-layers", rest >= 0);
	return NULL;
}

static const char *split_layers(const struct layout_args *a)
{
	bool by_count = !a->recipe->pp_layout && !a->uneven;

	REQUIRE("layers-pp", !by_count || (a->layers + a->extra) % a->pp == 0);
	REQUIRE("layers-vpp", !by_count || (a->layers + a->extra) / a->pp % a->vpp == 0);
	return NULL;
}

static const char *start_groups(const struct layout_args *a)
{
	bool overlap = recipe_on(a->recipe, KEY_EP_OVERLAP);

	if (a->extra && split_layers(a))
		return split_layers(a);
	REQUIRE("ep-overlap-needs-vpp", !overlap || a->pp == 1 || a->vpp > 1);
	REQUIRE("ep-overlap-needs-ep", !overlap || a->ep > 1);
	REQUIRE("ep-overlap-dispatcher",
		!overlap || !recipe_is(a->recipe, KEY_DISPATCHER, "allgather"));
	REQUIRE("world-expert-grid", a->world % (a->etp * a->ep * a->pp) == 0);
	return split_layers(a);
}

static const char *build_model(const struct layout_args *a)
{
	long head_size = recipe_number(a->recipe, KEY_HIDDEN) / a->heads;
	long ffn = recipe_number(a->recipe, KEY_FFN);

	REQUIRE("uneven-vpp-no-middle",
		a->pp != 2 || a->ends[0] < 0 || a->ends[1] < 0 || a->vpp == 1);
	REQUIRE("heads-query-groups", a->groups >= a->tp || a->heads % a->groups == 0);
	REQUIRE("qkv-width-tp", head_size * (a->heads + 2 * a->groups) % a->tp == 0);
	REQUIRE("ffn-tp", a->experts || ffn % a->tp == 0);
	REQUIRE("deepep-needs-ranks", !a->experts || a->etp * a->ep > 1 ||
					      !recipe_is(a->recipe, KEY_DISPATCHER, "deepep"));
	REQUIRE("moe-ffn-etp", !a->experts || stated_or(a->recipe, KEY_MOE_FFN, ffn) % a->etp == 0);
	return NULL;
}

static const char *take_first_step(const struct layout_args *a)
{
	long microbatches = a->gbs / step_samples(a);
	bool sp = recipe_on(a->recipe, KEY_SP);

	REQUIRE("vpp-microbatches-min", a->vpp == 1 || microbatches >= a->pp);
	REQUIRE("vpp-microbatches-multiple", a->vpp == 1 || microbatches % a->pp == 0);
	REQUIRE("seq-sp", !sp || a->seq / a->cp % a->tp == 0);
	REQUIRE("heads-query-groups", a->heads % a->groups == 0);
	REQUIRE("moe-tp-needs-sp", !a->experts || a->tp == 1 || sp);
	REQUIRE("topk-experts", !a->experts || recipe_number(a->recipe, KEY_TOPK) <= a->experts);
	return NULL;
}

static const char *first_failure(const struct recipe *recipe, long world)
{
	static const char *(*const phases[])(const struct layout_args *) = {
		validate_arguments, validate_layout, validate_ends,
		start_groups,	    build_model,     take_first_step,
	};
	struct layout_args args = arguments_of(recipe, world);
	const char *rule = NULL;

	for (size_t i = 0; i < COUNT_OF(phases) && !rule; i++)
		rule = phases[i](&args);
	return rule ? rule : "-";
}

TEST(the_restated_checks_fail_first_where_megatron_does)
{
	struct sheet sheet = oracle("layouts");

	for (size_t row = 0; row < sheet.count; row++)
		assert_string_equal(
			first_failure(as_flags(&sheet, row), number_in(&sheet, row, "world")),
			sheet_cell(&sheet, row, "rule"));
}

/* Rows with a few cells taken from other rows, so that most break several rules at once. */
TEST(never_hides_the_rule_that_megatron_would_hit_first)
{
	skip_if_emulated();
	struct sheet sheet = oracle("layouts");
	const struct recipe **rows = arena_alloc(arena, sheet.count, sizeof(struct recipe *));
	uint64_t seed = 1;

	for (size_t row = 0; row < sheet.count; row++)
		rows[row] = as_flags(&sheet, row);
	for (int mutation = 0; mutation < MUTATIONS; mutation++) {
		struct arena scratch = { 0 };
		size_t row = random_below(&seed, sheet.count);
		struct recipe recipe = *rows[row];
		long world = number_in(&sheet, row, "world");
		struct verdict verdict;

		for (size_t cells = 1 + random_below(&seed, 12); cells; cells--) {
			size_t donor = random_below(&seed, sheet.count);
			enum key_id id = (enum key_id)random_below(&seed, KEY_COUNT);

			recipe_put(&scratch, &recipe, id, rows[donor]->values[id]);
			world = id == KEY_GPUS ? number_in(&sheet, donor, "world") : world;
		}
		const char *rule = first_failure(&recipe, world);
		struct job job = job_of(&recipe, world);
		bool ok = verdict_reach(&scratch, &job, &verdict);
		if (text_equal(rule, "-") ? !ok : !findings_get(&verdict.findings, rule))
			assert_agrees(&recipe, world, rule,
				      text_format(arena, "mutation %d", mutation));
		arena_release(&scratch);
	}
}

TEST_MAIN(CASE(agrees_with_every_layout_on_verdict_rule_and_sizes),
	  CASE(agrees_with_every_layout_string_on_verdict_rule_stages_and_vpp),
	  CASE(agrees_with_every_hybrid_pattern_on_verdict_rule_layers_and_vpp),
	  CASE(the_restated_checks_fail_first_where_megatron_does),
	  CASE(never_hides_the_rule_that_megatron_would_hit_first))
