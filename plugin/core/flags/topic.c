#include "core/flags/topic.h"

#include <fnmatch.h>

static const char *const model_flags[] = {
	"--activation-func-clamp-value",
	"--add-qkv-bias",
	"--apply-layernorm-1p",
	"--apply-residual-connection-post-layernorm",
	"--attention-output-gate",
	"--decoder-num-layers",
	"--dsa-indexer-*",
	"--enable-mhc-connections",
	"--experimental-attention-variant",
	"--gdp-num-householder",
	"--glu-linear-offset",
	"--heterogeneous-layers-*",
	"--hybrid-*-ratio",
	"--is-hybrid-model",
	"--linear-*",
	"--mhc-num-residual-streams",
	"--moe-apply-probs-on-input",
	"--moe-aux-loss-coeff",
	"--moe-router-bias-update-rate",
	"--moe-router-dtype",
	"--moe-router-enable-expert-bias",
	"--moe-router-load-balancing-type",
	"--moe-router-topk-scaling-factor",
	"--moe-shared-expert-gate",
	"--mrope-section",
	"--mscale*",
	"--mtp-hybrid-override-pattern",
	"--mtp-loss-scaling-factor",
	"--mtp-use-repeated-layer",
	"--no-dsa-indexer-*",
	"--no-rope-freq",
	"--norm-epsilon",
	"--normalization",
	"--openai-gelu",
	"--qk-l2-norm",
	"--qk-layernorm",
	"--relative-attention-*",
	"--rope-*",
	"--softmax-type",
	"--spec",
	"--squared-relu",
	"--use-rope-scaling",
	"--window-*",
	"--*-dropout",
	"--*init-method-*",
	"--*position-embedding*",
	"--*rotary-*",
	"--*vocab-size*",
	"--*yarn-*",
	NULL,
};

static const char *const job_flags[] = {
	"--*-dir",
	"--*-file",
	"--*-interval*",
	"--*-iters",
	"--*-path",
	"--*-samples",
	"--*weight-decay*",
	"--adam-*",
	"--app-tag-*",
	"--clip-grad",
	"--data-impl",
	"--exit-*",
	"--load",
	"--log-*",
	"--lr*",
	"--min-lr",
	"--num-workers",
	"--one-logger-*",
	"--pretrained-checkpoint",
	"--save",
	"--seed",
	"--split",
	"--tensorboard-*",
	"--tokenizer-model",
	"--wandb-*",
	NULL,
};

static bool matches(const char *const *patterns, enum flag_id id)
{
	for (; *patterns; patterns++)
		if (fnmatch(*patterns, flag_table[id].name, 0) == 0)
			return true;
	return false;
}

enum topic flag_topic(enum flag_id id)
{
	if (id == FLAG_COUNT)
		return TOPIC_RUN;
	if (matches(model_flags, id))
		return TOPIC_MODEL;
	if (matches(job_flags, id))
		return TOPIC_JOB;
	return TOPIC_RUN;
}
