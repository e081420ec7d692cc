#include "core/memory/formats.h"

#include "core/memory/bytes.h"
#include "core/recipe/recipe_args.h"

static const struct {
	const char *precision;
	double bytes;
	bool scaled_by_tensor;
} quantizations[] = {
	{ "fp8cs", 1, true },
	{ "fp8ds", 1, true },
	{ "fp8block", 1 + FP32_BYTES / 128, false }, /* an FP32 scale for 128 numbers */
	{ "mxfp8", 1 + 1.0 / 32, false },	     /* a byte of scale for 32 */
	{ "nvfp4", 0.5 + 1.0 / 16, false },	     /* and for 16 */
};

/* Without --bf16 or --fp16, Megatron-LM computes in FP32 even around FP8. */
static bool is_fp32(const struct recipe *recipe)
{
	const struct argument *bf16 = recipe_stored_flag(recipe, FLAG_bf16);

	if (recipe_is(recipe, KEY_PRECISION, "fp32"))
		return true;
	/* A recipe leaves the precision to its script. */
	if (recipe->values[KEY_PRECISION].state == VALUE_UNSET)
		return recipe->from_flags && !recipe_is_open(recipe);
	return bf16 && argument_drops(bf16) && !recipe_uses_flag(recipe, FLAG_fp16);
}

struct formats formats_read(const struct plan *plan)
{
	const struct recipe *recipe = plan->recipe;
	struct formats formats = { .plain = is_fp32(recipe) ? FP32_BYTES : BF16_BYTES,
				   .last_quantized = plan->layers - 1 };

	formats.bf16 = !is_fp32(recipe) && !plan_is(plan, KEY_PRECISION, "fp16") &&
		       !recipe_uses_flag(recipe, FLAG_fp16);
	formats.gemm_input = formats.plain;
	for (size_t i = 0; i < COUNT_OF(quantizations); i++) {
		if (!plan_is(plan, KEY_PRECISION, quantizations[i].precision))
			continue;
		formats.quantized = true;
		formats.scaled_by_tensor = quantizations[i].scaled_by_tensor;
		formats.gemm_input = quantizations[i].bytes;
		/* One copy by rows and one by columns, unless the GPU can transpose as it reads. */
		formats.weight_copies = 2 * quantizations[i].bytes;
		if (formats.scaled_by_tensor && plan->gpu && plan->gpu->blackwell)
			formats.weight_copies = quantizations[i].bytes;
	}
	if (recipe_uses_flag(recipe, FLAG_first_last_layers_bf16)) {
		formats.first_quantized =
			(long)recipe_flag_number(recipe, FLAG_num_layers_at_start_in_bf16);
		formats.last_quantized -=
			(long)recipe_flag_number(recipe, FLAG_num_layers_at_end_in_bf16);
	}
	return formats;
}
