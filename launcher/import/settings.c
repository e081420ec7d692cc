#include "launcher/import/settings.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "core/base/number.h"
#include "core/base/text.h"
#include "core/recipe/flag_keys.h"
#include "core/flags/topic.h"

/* In a release's own table, fewer than one setting in so many is named unlike its flag. */
#define TABLE_MISFITS 10

/* Where a setting is not named after its flag. */
static const struct {
	const char *name;
	const char *flag;
	bool inverted; /* the switch stands for False */
} renamed[] = {
	{ "add_bias_linear", "--disable-bias-linear", true },
	{ "apply_rope_fusion", "--no-rope-fusion", true },
	{ "average_in_collective", "--ddp-average-in-collective", false },
	{ "create_attention_mask", "--no-create-attention-mask-in-dataloader", true },
	{ "fp4", "--fp4-format", false },
	{ "fp4_param", "--fp4-param-gather", false },
	{ "fp8", "--fp8-format", false },
	{ "grad_reduce_in_fp32", "--grad-reduce-in-bf16", true },
	{ "layernorm_epsilon", "--norm-epsilon", false },
	{ "layernorm_zero_centered_gamma", "--apply-layernorm-1p", false },
	{ "microbatch_group_size_per_vp_stage",
	  "--microbatch-group-size-per-virtual-pipeline-stage", false },
	{ "nccl_ub", "--use-nccl-ub", false },
	{ "num_layers_in_first_pipeline_stage", "--decoder-first-pipeline-num-layers", false },
	{ "num_layers_in_last_pipeline_stage", "--decoder-last-pipeline-num-layers", false },
	{ "num_moe_experts", "--num-experts", false },
	{ "overlap_p2p_comm", "--no-overlap-p2p-communication", true },
	{ "share_embeddings_and_output_weights", "--untie-embeddings-and-output-weights", true },
	{ "use_layer_wise_distributed_optimizer", "--use-distributed-optimizer", false },
	{ "use_te_rng_tracker", "--te-rng-tracker", false },
	{ "virtual_pipeline_model_parallel_size", "--num-virtual-stages-per-pipeline-rank", false },
};

/* Besides the model's flags and those that have a key. */
static const char *const kept[] = {
	"--attention-backend",
	"--attention-softmax-in-fp32",
	"--ckpt-format",
	"--cpu-offloading-num-layers",
	"--cross-entropy-*",
	"--cuda-graph-warmup-steps",
	"--data-parallel-sharding-strategy",
	"--ddp-average-in-collective",
	"--decrease-batch-size-if-needed",
	"--defer-embedding-wgrad-compute",
	"--delay-wgrad-compute",
	"--distribute-saved-activations",
	"--exp-avg-*",
	"--fine-grained-*",
	"--first-last-layers-bf16",
	"--fp[48]-param-gather",
	"--grad-reduce-in-bf16",
	"--main-*-dtype",
	"--manual-gc*",
	"--megatron-fsdp-*",
	"--min-offloaded-tensor-size",
	"--activation-offload-fraction",
	"--moe-*",
	"--muon-*",
	"--no-bias-dropout-fusion",
	"--no-bias-swiglu-fusion",
	"--no-check-for-nan-in-loss-and-grad",
	"--no-create-attention-mask-in-dataloader",
	"--no-gradient-accumulation-fusion",
	"--no-masked-softmax-fusion",
	"--no-rope-fusion",
	"--num-layers-at-*-in-bf16",
	"--optimizer",
	"--optimizer-*offload*",
	"--outer-dp-sharding-strategy",
	"--overlap-*",
	"--reuse-grad-buf-for-mxfp8-param-ag",
	"--te-rng-tracker",
	"--transformer-impl",
	"--use-fused-weighted-squared-relu",
	"--use-precision-aware-optimizer",
	"--use-torch-fsdp2",
	"--use-transformer-engine-op-fuser",
	"--wgrad-deferral-limit",
};

/*
 * A setting that matches `patterns` is left out unless one of `others` is set. Without them it is
 * only a filled-in default, or has no effect.
 */
static const struct {
	const char *patterns;
	const char *others;
} dependent[] = {
	{ "overlap_p2p_comm microbatch_group_size_per_vp_stage",
	  "virtual_pipeline_model_parallel_size" },
	{ "*sharding_strategy megatron_fsdp_* ckpt_format", "use_megatron_fsdp" },
	{ "cuda_graph_scope cuda_graph_modules cuda_graph_warmup_steps",
	  "cuda_graph_impl enable_cuda_graph external_cuda_graph" },
	{ "recompute_modules recompute_method recompute_num_layers", "recompute_granularity" },
	{ "offload_modules", "fine_grained_activation_offloading" },
	{ "num_layers_at_*", "first_last_layers_bf16" },
	{ "moe_*", "num_experts num_moe_experts" },
	{ "optimizer_offload_fraction", "optimizer_cpu_offload" },
	{ "apply_rope_fusion *_lora_rank qk_head_dim qk_pos_emb_head_dim v_head_dim",
	  "multi_latent_attention" },
	{ "mamba_*", "hybrid_layer_pattern hybrid_override_pattern" },
	{ "num_query_groups", "group_query_attention" },
};

/* A setting that only repeats another's value, or that follows from another. */
static const struct {
	const char *name;
	const char *other;
	bool if_equal;
} implied[] = {
	{ "tensor_parallel_num_weight_shards", "tensor_model_parallel_size", true },
	{ "expert_tensor_parallel_num_weight_shards", "expert_tensor_parallel_size", true },
	{ "microbatch_group_size_per_vp_stage", "pipeline_model_parallel_size", true },
	{ "embedding_init_method_std", "init_method_std", true },
	{ "encoder_num_layers", "num_layers", false },
	{ "encoder_seq_length", "seq_length", false },
	{ "hybrid_override_pattern", "hybrid_layer_pattern", false },
	{ "virtual_pipeline_model_parallel_size", "num_virtual_stages_per_pipeline_rank", false },
	{ "virtual_pipeline_model_parallel_size", "num_layers_per_virtual_pipeline_stage", false },
	{ "virtual_pipeline_model_parallel_size", "pipeline_model_parallel_layout", false },
	{ "virtual_pipeline_model_parallel_size", "hybrid_layer_pattern", false },
	{ "padded_vocab_size", "vocab_size", false },
};

const char *settings_get(const struct variables *settings, const char *name)
{
	static const char *const unset[] = { "", "None", "False", "none", "[]", NULL };
	const char *value = variables_value(settings, name);

	if (is_one_of(value, unset))
		return NULL;
	return value;
}

long settings_number(const struct variables *settings, const char *name, long max, long fallback)
{
	return number_or(settings_get(settings, name), 1, max, fallback);
}

static bool has_any(struct arena *arena, const struct variables *settings, const char *names)
{
	struct words words = words_split(arena, names, " ");

	for (size_t i = 0; i < words.count; i++)
		if (settings_get(settings, words.items[i]))
			return true;
	return false;
}

static bool is_implied(const struct variables *settings, const struct variable *setting)
{
	for (size_t i = 0; i < COUNT_OF(implied); i++) {
		if (!text_equal(implied[i].name, setting->name))
			continue;
		const char *other = settings_get(settings, implied[i].other);

		if (other && (!implied[i].if_equal || text_equal(other, setting->value)))
			return true;
	}
	return false;
}

static bool is_own(struct arena *arena, const struct variables *settings,
		   const struct variable *setting)
{
	const char *optimizer = settings_get(settings, "optimizer");

	if (text_after(setting->name, "muon_") && !(optimizer && strstr(optimizer, "muon")))
		return false;
	for (size_t i = 0; i < COUNT_OF(dependent); i++) {
		struct words patterns = words_split(arena, dependent[i].patterns, " ");

		if (words_match(&patterns, setting->name) &&
		    !has_any(arena, settings, dependent[i].others))
			return false;
	}
	return !is_implied(settings, setting);
}

static enum flag_id flag_named(const char *prefix, const char *name, bool *negated)
{
	char flag[FLAG_NAME_BYTES];

	if (strlen(prefix) + strlen(name) >= sizeof(flag))
		return FLAG_COUNT;
	stpcpy(stpcpy(flag, prefix), name);
	for (char *at = flag; (at = strchr(at, '_'));)
		*at = '-';
	return flag_find(flag, negated);
}

static enum flag_id flag_for(const char *name, bool *inverted)
{
	for (size_t i = 0; i < COUNT_OF(renamed); i++) {
		*inverted = renamed[i].inverted;
		if (*renamed[i].name == *name && text_equal(renamed[i].name, name))
			return flag_find(renamed[i].flag, NULL);
	}
	enum flag_id id = flag_named("--", name, inverted);

	if (id != FLAG_COUNT)
		return id;
	id = flag_named("--no-", name, inverted);
	*inverted = !*inverted;
	return id;
}

bool settings_have_flag(const char *name)
{
	bool inverted = false;

	return flag_for(name, &inverted) != FLAG_COUNT;
}

unsigned settings_release(const struct variables *settings)
{
	bool is_listed[FLAG_COUNT + 1] = { false };
	size_t fewest = settings->count / TABLE_MISFITS;
	unsigned nearest = 0;
	bool inverted = false;

	for (size_t i = 0; i < settings->count; i++)
		is_listed[flag_for(settings->items[i].name, &inverted)] = true;
	for (unsigned release = 1; release <= NEWEST_RELEASE; release *= 2) {
		size_t misfits = 0;

		for (enum flag_id id = 0; id < FLAG_COUNT; id++)
			misfits += is_listed[id] != ((flag_table[id].form.releases & release) != 0);
		if (misfits < fewest) {
			fewest = misfits;
			nearest = release;
		}
	}
	return nearest;
}

/* From "torch.bfloat16", "AttnBackend.fused" or "<CudaGraphModule.attn". */
static const char *plain_word(const char *word)
{
	static const char *const types[][2] = { { "torch.float32", "fp32" },
						{ "torch.float16", "fp16" },
						{ "torch.bfloat16", "bf16" },
						{ "torch.uint8", "fp8" } };

	for (size_t i = 0; i < COUNT_OF(types); i++)
		if (text_equal(word, types[i][0]))
			return types[i][1];
	bool is_enum = *word == '<' || text_after(word, "AttnBackend.");

	if (is_enum && strchr(word, '.'))
		return strchr(word, '.') + 1;
	return word;
}

static struct words values_of(struct arena *arena, const struct flag_form *form, const char *text)
{
	struct words values = { 0 };

	if (form->kind == KIND_PATTERN || form->kind == KIND_PAIR) {
		const char *dropped = form->kind == KIND_PAIR ? " ()[]" : " ";
		struct words pieces = words_split(arena, text, dropped);

		words_add(arena, &values, words_join(arena, &pieces, ""));
		return values;
	}
	struct words items = words_split(arena, text, *text == '[' ? "[], '" : " ");
	for (size_t i = 0; i < items.count; i++) {
		const char *item = items.items[i];

		/* An enum prints as <Name.member: 2>. */
		if (*item == '<')
			item = arena_strndup(arena, item, strcspn(item, ":"));
		if (form->kind == KIND_INTEGER && text_ends_with(item, ".0"))
			item = arena_strndup(arena, item, strlen(item) - strlen(".0"));
		if (!text_ends_with(item, ">"))
			words_add(arena, &values, plain_word(item));
	}
	return values;
}

static bool is_default(const struct flag_form *form, const char *value)
{
	if (*form_fallback(form) && form->kind == KIND_REAL)
		return !(strtod(form_fallback(form), NULL) < strtod(value, NULL) ||
			 strtod(form_fallback(form), NULL) > strtod(value, NULL));
	return text_equal(form_fallback(form), value);
}

static bool is_kept(enum flag_id id)
{
	for (size_t i = 0; i < COUNT_OF(kept); i++)
		if (fnmatch(kept[i], flag_table[id].name, 0) == 0)
			return true;
	return flag_key(id) != KEY_COUNT || flag_topic(id) == TOPIC_MODEL;
}

static bool is_model_size(enum flag_id id)
{
	enum key_id key = flag_key(id);

	return key != KEY_COUNT && keys[key].section == SECTION_MODEL &&
	       flag_table[id].form.kind == KIND_INTEGER;
}

static void add_setting(struct arena *arena, const struct variable *setting, enum flag_id id,
			bool inverted, struct words *words)
{
	const struct flag_form *form = &flag_table[id].form;

	if (form->kind == KIND_SWITCH) {
		if (text_equal(setting->value, inverted ? "False" : "True"))
			words_add(arena, words, flag_table[id].name);
		return;
	}
	struct argument argument = { .spelling = flag_table[id].name,
				     .values = values_of(arena, form, setting->value) };
	/*
	 * Kept even at their defaults. The sharding strategy has another default before Megatron
	 * 0.18.
	 */
	bool always = id == FLAG_data_parallel_sharding_strategy || is_model_size(id);
	bool is_off = text_equal(setting->value, "None") || text_equal(setting->value, "False");

	if (!argument.values.count || is_off)
		return;
	if (!always && is_default(form, words_join(arena, &argument.values, " ")))
		return;
	argument.attached = argument.values.count == 1 && *argument.values.items[0] == '-';
	argument_write(arena, &argument, words);
}

struct words settings_as_flags(struct arena *arena, const struct variables *settings)
{
	struct words words = { 0 };

	for (const struct variable *setting = settings->items;
	     setting && setting < settings->items + settings->count; setting++) {
		bool inverted = false;
		enum flag_id id = flag_for(setting->name, &inverted);

		if (id != FLAG_COUNT && is_kept(id) && is_own(arena, settings, setting))
			add_setting(arena, setting, id, inverted, &words);
	}
	return words;
}

struct words settings_as_all_flags(struct arena *arena, const struct variables *settings,
				   const char *spellings[FLAG_COUNT])
{
	struct words words = { 0 };

	for (size_t i = 0; i < settings->count; i++) {
		const struct variable *setting = &settings->items[i];
		bool inverted = false;
		enum flag_id id = flag_for(setting->name, &inverted);

		if (id == FLAG_COUNT)
			continue;
		if (setting->location && !spellings[id])
			spellings[id] = text_format(arena, "%s%s", setting->location,
						    inverted ? "=false" : "");
		/* Only Megatron-LM refuses a count of virtual stages beside what implies it. */
		if (id == FLAG_num_virtual_stages_per_pipeline_rank ||
		    !is_implied(settings, setting))
			add_setting(arena, setting, id, inverted, &words);
	}
	return words;
}
