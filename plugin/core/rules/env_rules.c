#include "core/rules/env_rules.h"

#include <string.h>

#include "core/base/limits.h"
#include "core/base/number.h"
#include "core/env/allocator.h"

struct trial {
	const struct plan *plan;
	const struct env *env;
	struct findings *findings;
};

/* "NAME=VALUE (from whom)" */
static const char *state_of(const struct trial *trial, const char *name)
{
	struct arena *arena = trial->findings->arena;
	const struct env_variable *variable = env_find(trial->env, name);

	if (!variable || !variable->value)
		return text_format(arena, "%s is unset", name);
	return text_format(arena, "%s=%s (%s)", name, text_excerpt(arena, variable->value),
			   env_source_names[variable->source]);
}

static struct finding *object(const struct trial *trial, const char *rule, const char *name,
			      const char *reason, const char *wanted)
{
	struct finding *finding = findings_add(trial->findings, rule, "%s, but %s; use %s",
					       state_of(trial, name), reason, wanted);

	finding->variable = name;
	finding->cure = text_format(trial->findings->arena, "env.%s=%s", name, wanted);
	return finding;
}

static bool is(const struct trial *trial, const char *name, const char *value)
{
	return text_equal(env_value(trial->env, name), value);
}

static void judge_connections(const struct trial *trial)
{
	const struct plan *plan = trial->plan;
	bool one = is(trial, CONNECTIONS, "1");
	bool wants_one = plan->gpu && !plan->gpu->blackwell && (plan->tp > 1 || plan->cp > 1);
	bool fsdp = plan_on(plan, KEY_FSDP);
	bool overlap = plan_on(plan, KEY_EP_OVERLAP);
	const char *several = env_connections(plan) ? env_connections(plan) : "32";

	if (one && fsdp)
		object(trial, "env-connections-fsdp", CONNECTIONS, "FSDP refuses a single queue",
		       several);
	else if (!one && wants_one && !fsdp && !overlap)
		object(trial, "env-connections-tp", CONNECTIONS,
		       "before Blackwell, Megatron-LM refuses TP or CP with more than one queue",
		       "1");
	else if (one && overlap)
		object(trial, "env-connections-overlap", CONNECTIONS,
		       "a single queue holds back ep_overlap", several);
	else if (wants_one && !one)
		findings_add(
			trial->findings, "env-connections-tp",
			"%s suits %s, at some cost to TP and CP on this GPU; Megatron-LM will warn",
			state_of(trial, CONNECTIONS), fsdp ? "FSDP" : "ep_overlap")
			->severity = SEVERITY_NOTE;
}

static void judge_allocator(const struct trial *trial)
{
	const char *options = env_value(trial->env, ALLOCATOR);

	if (!text_equal(allocator_option(trial->findings->arena, options, "expandable_segments"),
			"True"))
		return;
	if (plan_on(trial->plan, KEY_NCCL_UB))
		object(trial, "env-nccl-ub", ALLOCATOR,
		       "NCCL user buffers fail with expandable segments before PyTorch 2.11",
		       "expandable_segments:False");
	else if (plan_is(trial->plan, KEY_CUDA_GRAPH, "transformer_engine") &&
		 !is(trial, GRAPH_REGISTER, "0"))
		object(trial, "env-graph-register", GRAPH_REGISTER,
		       "Transformer Engine graphs with expandable segments crash unless it is off",
		       "0");
}

static bool is_fixed_order(struct arena *arena, const char *algorithms)
{
	struct words names = words_split(arena, algorithms, ", ");

	for (size_t i = 0; i < names.count; i++)
		if (!comma_list_has("Ring,CollnetDirect,CollnetChain,^NVLS", names.items[i]))
			return false;
	return names.count > 0;
}

static bool keeps_determinism(const struct trial *trial, const struct variable *wanted,
			      const char *value)
{
	if (text_equal(wanted->name, "NCCL_ALGO"))
		return is_fixed_order(trial->findings->arena, value);
	if (text_equal(wanted->name, "CUBLAS_WORKSPACE_CONFIG") && text_equal(value, ":16:8"))
		return true;
	if (text_equal(wanted->name, "NCCL_EP_HT_EM_AG_SCAN_MODE") &&
	    !plan_is(trial->plan, KEY_DISPATCHER, "ncclep"))
		return true;
	return text_ends_with(wanted->name, "_DETERMINISTIC") ? value[0] == '1'
							      : text_equal(value, wanted->value);
}

static void judge_determinism(const struct trial *trial)
{
	for (const struct variable *wanted = env_determinism_set; wanted->name; wanted++) {
		const char *value = env_value(trial->env, wanted->name);

		/* Megatron's deterministic mode supplies what is unset. */
		if (value && !keeps_determinism(trial, wanted, value))
			object(trial, "env-determinism", wanted->name,
			       "that voids deterministic mode", wanted->value);
	}
}

static void judge_hybridep(const struct trial *trial)
{
	struct arena *arena = trial->findings->arena;
	const struct env_variable *variable = env_find(trial->env, HYBRIDEP_RANKS);
	long group = plan_expert_group(trial->plan);

	if (!variable || !variable->value || variable->source == FROM_DERIVED)
		return;
	if (divides(number_or(variable->value, 1, LIMIT_GPUS, 0), group))
		return;
	long domain = trial->plan->gpu ? trial->plan->gpu->domain_gpus : group;
	long fitting = number_min(group, domain);
	while (!divides(fitting, group))
		fitting--;
	object(trial, "env-hybridep-domain", HYBRIDEP_RANKS,
	       text_format(arena, "it must divide the expert group of %ld", group),
	       text_format(arena, "%ld", fitting));
}

static bool was_objected_to(const struct findings *findings, const char *name)
{
	for (size_t i = 0; i < findings->count; i++)
		if (text_equal(findings->items[i].variable, name) &&
		    findings->items[i].severity == SEVERITY_ERROR)
			return true;
	return false;
}

static void report_replacements(const struct trial *trial)
{
	struct findings *findings = trial->findings;
	const struct variables *yielded = &trial->plan->recipe->yielded;

	for (size_t i = 0; i < trial->env->count; i++) {
		const struct env_variable *variable = &trial->env->items[i];
		const char *name = variable->name;

		if (!variable->displaced || was_objected_to(findings, name))
			continue;
		const char *displaced = text_excerpt(findings->arena, variable->displaced);
		if (variable->source == FROM_USER)
			findings_add(findings, "env-differs",
				     "%s stands in place of %s; unset it to get the tuned value",
				     state_of(trial, name), displaced);
		else if (variable->source == FROM_LOCKED)
			findings_add(findings, "env-locked", "%s, so your value %s is not used",
				     state_of(trial, name), displaced);
	}
	for (size_t i = 0; i < yielded->count; i++)
		findings_add(findings, "env-yields",
			     "the recipe's %s=%s would fail with these overrides, so it is derived "
			     "again",
			     yielded->items[i].name,
			     yielded->items[i].value
				     ? text_excerpt(findings->arena, yielded->items[i].value)
				     : "(unset)");
}

void env_judge(const struct plan *plan, const struct env *env, struct findings *findings)
{
	const struct trial trial = { plan, env, findings };

	judge_connections(&trial);
	judge_allocator(&trial);
	if (plan_has(plan, KEY_OFFLOAD) && !is(&trial, OFFLOAD_V1, "1"))
		object(&trial, "env-offload", OFFLOAD_V1,
		       "offload needs it from Transformer Engine 2.10 on", "1");
	if (plan_on(plan, KEY_DETERMINISTIC))
		judge_determinism(&trial);
	if (plan_is(plan, KEY_DISPATCHER, "hybridep"))
		judge_hybridep(&trial);
	report_replacements(&trial);
}

struct words env_fatal_stored(struct arena *arena, const struct recipe *recipe)
{
	static const struct site no_site;
	struct recipe stored = *recipe;
	struct findings findings = findings_for(arena, NULL);
	struct words names = { 0 };

	if (!recipe->env.count)
		return names;
	stored.set_env = (struct variables){ 0 };
	struct plan plan = plan_resolve(&stored, NULL, 0, 0);
	struct env env = env_resolve(arena, &plan, &no_site, site_partition(&no_site, NULL), NULL);
	env_judge(&plan, &env, &findings);
	for (size_t i = 0; i < recipe->env.count; i++) {
		const char *name = recipe->env.items[i].name;

		if (was_objected_to(&findings,
				    text_equal(name, ALLOCATOR_NEWER) ? ALLOCATOR : name))
			words_add(arena, &names, name);
	}
	return names;
}
