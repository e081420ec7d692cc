#include "launcher/bridge/runners.h"

#include "core/base/number.h"

void runner_scale_batch(struct bridge_config *config, const struct bridge_config *base, long gpus)
{
	long before = config_replicas(base, recipe_name_gpus(base->name));
	long replicas = config_replicas(config, gpus);
	long batch = config_size(base, GBS_FIELD);

	if (!before || !replicas)
		return;
	if (divides(before, batch * replicas))
		config_set(config, GBS_FIELD "=%ld", batch * replicas / before);
	else
		config_object(
			config, RULE_BRIDGE_WEAK_SCALING, NULL,
			"this benchmark scales its global batch of %ld from DP %ld to DP %ld, "
			"which gives no whole number; give --global_batch_size",
			batch, before, replicas);
}

bool runner_rebuild_layout(struct bridge_config *config)
{
	const char *layout = config_get(config, text_format(config->arena, "_layout.%ldx%ld",
							    config_size(config, PP_FIELD),
							    config_size(config, VPP_FIELD)));

	if (layout)
		config_set(config, LAYOUT_FIELD "=%s", layout);
	return layout != NULL;
}

void runner_make_deterministic(struct bridge_config *config)
{
	config_set(config, "model.deterministic_mode=true model.cross_entropy_loss_fusion=false "
			   "comm_overlap.tp_comm_overlap=false");
	config_export(config, "CUBLAS_WORKSPACE_CONFIG", ":4096:8");
	config_export(config, "NCCL_ALGO", "Ring");
	config_export(config, "NVTE_ALLOW_NONDETERMINISTIC_ALGO", "0");
}
