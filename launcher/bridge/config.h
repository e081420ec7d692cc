/* A configuration of Megatron-Bridge while smoe follows what one release does to it. */
#ifndef SMOE_BRIDGE_CONFIG_H
#define SMOE_BRIDGE_CONFIG_H

#include "core/plan/gpu.h"
#include "core/rules/rule.h"
#include "core/run/resolved.h"
#include "launcher/bridge/table.h"

#define TP_FIELD "model.tensor_model_parallel_size"
#define PP_FIELD "model.pipeline_model_parallel_size"
#define VPP_FIELD "model.virtual_pipeline_model_parallel_size"
#define CP_FIELD "model.context_parallel_size"
#define EP_FIELD "model.expert_model_parallel_size"
#define ETP_FIELD "model.expert_tensor_parallel_size"
#define LAYOUT_FIELD "model.pipeline_model_parallel_layout"
#define GBS_FIELD "train.global_batch_size"

/* Some models keep most of their fields under this, and only there can an override reach them. */
#define NESTED_MODEL "model.transformer."

struct bridge_config {
	struct arena *arena;
	const struct bridge_table *table;
	const struct gpu *gpu; /* NULL if it is not known */
	long gpus;	       /* 0 likewise */
	bool is_release_stated;
	bool takes_named_size; /* without a GPU or a size, those in the recipe's name will do */

	const char *name; /* of the recipe, once it is loaded */
	struct variables fields;
	struct objections objections;
	bool is_lost;	  /* something happened to it that smoe cannot follow */
	bool is_misspelt; /* the release lacks the recipe, or one of the keys or options */
};

/* `word` is the option or the key at fault, and may be NULL. */
void config_object(struct bridge_config *config, enum rule_id rule, const char *word,
		   const char *format, ...) PRINTF_LIKE(4, 5);

/* The count of GPUs in a name such as qwen3_30b_a3b_pretrain_8gpu_b200_bf16_config, or 0. */
long recipe_name_gpus(const char *name);

/* False, and the configuration lost, if the table lacks the recipe or its fields. */
bool config_load(struct bridge_config *config, const char *name);

/* Puts a row of the table in place of a section. False if there is no such row. */
bool config_load_section(struct bridge_config *config, const char *section, const char *row);

/* The same for a preset of data, which gets the model's sequence length. */
void config_load_dataset(struct bridge_config *config, const char *preset);

/* Moves the fields under NESTED_MODEL up into the model, where everything else looks for them. */
void config_unnest(struct bridge_config *config);

/* Changes the fields that exist, from pairs such as "a.b=1 c.d=null". */
void config_set(struct bridge_config *config, const char *format, ...) PRINTF_LIKE(2, 3);

/* Changes one, and warns if that discards what the user gave it. `cause` is the key that wins. */
void config_overwrite(struct bridge_config *config, const char *key, const char *value,
		      const char *cause);

/* Sets one of the recipe's variables, unless the user has overridden it. */
void config_export(struct bridge_config *config, const char *name, const char *value);

bool config_is_overridden(const struct bridge_config *config, const char *key);

/* Its data-parallel size on so many GPUs; 0 if they do not divide, or are not known. */
long config_replicas(const struct bridge_config *config, long gpus);

/* Whether Bridge refuses DeepEP on the GPU. */
bool config_lacks_deepep(const struct bridge_config *config);

static inline const char *config_get(const struct bridge_config *config, const char *key)
{
	return fields_get(&config->fields, key);
}

static inline bool config_is(const struct bridge_config *config, const char *key, const char *value)
{
	return fields_is(&config->fields, key, value);
}

static inline bool config_on(const struct bridge_config *config, const char *key)
{
	return fields_on(&config->fields, key);
}

/* A parallel size, which is 1 where it is null. */
static inline long config_size(const struct bridge_config *config, const char *key)
{
	return fields_number(&config->fields, key, 1);
}

#endif
