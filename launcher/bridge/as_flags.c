#include "launcher/bridge/as_flags.h"

#include <string.h>

#include "core/base/text.h"
#include "launcher/import/settings.h"

/* Several sections repeat a setting. The first value stands. */
static const char *const sections[] = { "model.",
					"model.transformer.",
					"ddp.",
					"optimizer.",
					"dist.",
					"validation.",
					"train.",
					"scheduler.",
					"checkpoint.",
					"rng.",
					"mixed_precision.",
					"comm_overlap.data_" };

/* Settings that another field gives, or a field outside those sections. */
static const struct {
	const char *setting;
	const char *field;
	bool inverted;
} borrowed[] = {
	{ "bias_gelu_fusion", "model.bias_activation_fusion", false },
	{ "bias_swiglu_fusion", "model.bias_activation_fusion", false },
	{ "check_for_nan_in_loss_and_grad", "rerun_state_machine.check_for_nan_in_loss", false },
	{ "create_attention_mask", "dataset.skip_getting_attention_mask_from_dataset", true },
	{ "ddp_num_buckets", "ddp.num_buckets", false },
	{ "seq_length", "dataset.sequence_length", false },
	{ "vocab_size", "tokenizer.vocab_size", false },
};

static void put(struct arena *arena, struct variables *settings, struct variable setting)
{
	const char *known = fields_get(settings, setting.name);

	if (text_equal(setting.value, "null"))
		setting.value = "None";
	else if (text_equal(setting.value, "true"))
		setting.value = "True";
	else if (text_equal(setting.value, "false"))
		setting.value = "False";
	if (!known || text_equal(known, "None"))
		fields_put(arena, settings, setting);
}

/* Megatron-LM has one switch for a function and its gate. */
static void read_activation(struct arena *arena, struct variables *settings)
{
	const char *function = text_or_else(settings_get(settings, "activation_func"), "silu");

	if (!settings_get(settings, "gated_linear_unit")) {
		if (text_ends_with(function, "squared_relu"))
			fields_set(arena, settings, "squared_relu", "True");
	} else if (text_ends_with(function, "silu")) {
		fields_set(arena, settings, "swiglu", "True");
	} else {
		fields_set(arena, settings, "quick_geglu", "True");
	}
}

struct variables bridge_settings(struct arena *arena, const struct variables *fields)
{
	struct variables settings = { 0 };

	for (size_t i = 0; i < COUNT_OF(sections); i++) {
		struct variables section = fields_below(fields, sections[i]);

		for (size_t j = 0; j < section.count; j++) {
			const struct variable *field = &section.items[j];
			const char *name = strrchr(field->name, '.') + 1;

			if (name <= field->name + strlen(sections[i]))
				put(arena, &settings,
				    (struct variable){ name, field->value, field->name });
		}
	}
	for (size_t i = 0; i < COUNT_OF(borrowed); i++) {
		const char *value = fields_get(fields, borrowed[i].field);

		if (value && borrowed[i].inverted)
			value = text_equal(value, "true") ? "false" : "true";
		if (value)
			put(arena, &settings,
			    (struct variable){ borrowed[i].setting, value, borrowed[i].field });
	}
	read_activation(arena, &settings);
	const char *groups = settings_get(&settings, "num_query_groups");

	if (groups && !text_equal(groups, settings_get(&settings, "num_attention_heads")) &&
	    !settings_get(&settings, "multi_latent_attention"))
		fields_set(arena, &settings, "group_query_attention", "True");
	if (!settings_get(&settings, "cpu_offloading"))
		fields_set(arena, &settings, "cpu_offloading_num_layers", "None");
	/* Most recipes load from a folder of their own, which is empty unless a run resumes. */
	const struct variable *load = fields_find(fields, "checkpoint.load");

	if (load && !load->location)
		fields_set(arena, &settings, "load", "None");
	if (fields_on(fields, "_adapter_training"))
		fields_set(arena, &settings, "frozen_weights", "True");
	return settings;
}

/* DeepSeek-V4's recipes have an attention that the Megatron Core under Bridge's releases lacks. */
static bool needs_other_core(const struct variables *settings)
{
	const char *variant = settings_get(settings, "experimental_attention_variant");
	const struct flag *flag = &flag_table[FLAG_experimental_attention_variant];

	return variant && !comma_list_has(form_choices(&flag->form), variant);
}

struct resolved *bridge_as_resolved(struct arena *arena, const struct variables *fields)
{
	struct resolved *resolved = arena_alloc(arena, 1, sizeof(*resolved));
	struct variables settings = bridge_settings(arena, fields);
	struct variables variables = fields_below(fields, "env_vars.");

	resolved->fields = *fields;
	resolved->needs_other_core = needs_other_core(&settings);
	resolved->flags = settings_as_all_flags(arena, &settings, resolved->spellings);
	for (size_t i = 0; i < variables.count; i++)
		variables_put(arena, &resolved->variables,
			      (struct variable){ text_after(variables.items[i].name, "env_vars."),
						 variables.items[i].value,
						 "from Megatron-Bridge's recipe" });
	return resolved;
}
