#include "core/rules/env_rules.h"

#include "core/base/limits.h"
#include "core/base/number.h"
#include "core/env/alloc_conf.h"
#include "core/recipe/redact.h"
#include "core/rules/phases.h"
#include "core/run/certainty.h"

struct trial {
	const struct run *run;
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
	return text_format(arena, "%s=%s (%s)", name,
			   text_excerpt(arena, redact_variable(name, variable->value)),
			   text_or_else(variable->whose, env_source_names[variable->source]));
}

/* False if there is nothing to say, since the variable or a key that the rule reads is unknown. */
static bool fault_of(const struct trial *trial, enum rule_id rule, const char *name,
		     struct fault *fault)
{
	const struct run *run = trial->run;
	struct arena *arena = trial->findings->arena;
	struct belief belief = run_variable_belief(arena, run, name);
	/* Whatever adds the rest of a command may well set its variables too. */
	bool is_part = run->command && run->plan.recipe->extent < EXTENT_LIKELY;

	if (belief.confidence == UNPROVEN || (is_part && !env_value(trial->env, name)) ||
	    !fault_of_keys(arena, run, rule, fault))
		return false;
	fault->doubt = text_or_else(fault->doubt, belief.doubt);
	fault->variable = name;
	fault->place = (struct place){ 0 };
	/* That is about where ranks are placed, which a command alone does not settle. */
	fault->likely = rule == RULE_ENV_HYBRIDEP_DOMAIN && !run->has_recipe;
	return true;
}

static void refuse(const struct trial *trial, enum rule_id rule, const char *name,
		   const char *reason, const char *wanted)
{
	struct fault fault;

	if (!fault_of(trial, rule, name, &fault))
		return;
	fault.cure = text_format(trial->findings->arena, "env.%s=%s", name, wanted);
	findings_raise(trial->findings, fault, "%s, but %s; use %s", state_of(trial, name), reason,
		       wanted);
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
	const char *wants_several = fsdp ? "FSDP" : "ep_overlap";
	const char *several =
		text_format(trial->findings->arena, "%ld", first_of(env_connections(plan), 32));

	if (one && fsdp)
		refuse(trial, RULE_ENV_CONNECTIONS_FSDP, CONNECTIONS, "FSDP refuses a single queue",
		       several);
	else if (!one && wants_one && !fsdp && !overlap)
		refuse(trial, RULE_ENV_CONNECTIONS_TP, CONNECTIONS,
		       "before Blackwell, Megatron-LM refuses TP or CP with more than one queue",
		       "1");
	else if (one && overlap)
		refuse(trial, RULE_ENV_CONNECTIONS_OVERLAP, CONNECTIONS,
		       "a single queue holds back ep_overlap", several);
	else if (wants_one && !one && trial->run->sets_variables)
		findings_add(
			trial->findings, RULE_ENV_CONNECTIONS_TP_TRADED,
			"%s suits %s, at some cost to TP and CP on this GPU; Megatron-LM will warn",
			state_of(trial, CONNECTIONS), wants_several);
}

static void judge_alloc_conf(const struct trial *trial)
{
	const char *options = env_value(trial->env, ALLOC_CONF);

	if (!text_equal(alloc_conf_option(trial->findings->arena, options, "expandable_segments"),
			"True"))
		return;
	if (plan_on(trial->plan, KEY_NCCL_UB))
		refuse(trial, RULE_ENV_NCCL_UB, ALLOC_CONF,
		       "NCCL user buffers fail with expandable segments before PyTorch 2.11",
		       "expandable_segments:False");
	/* That cure would settle this too. */
	if (findings_include(trial->findings, rules[RULE_ENV_NCCL_UB].name, SEVERITY_ERROR))
		return;
	if (plan_is(trial->plan, KEY_CUDA_GRAPH, "transformer_engine") &&
	    !is(trial, GRAPH_REGISTER, "0"))
		refuse(trial, RULE_ENV_GRAPH_REGISTER, GRAPH_REGISTER,
		       "Transformer Engine graphs with expandable segments crash unless it is off",
		       "0");
}

static bool is_fixed_order(struct arena *arena, const char *algorithms)
{
	static const char *const fixed[] = { "Ring", "CollnetDirect", "CollnetChain", "^NVLS",
					     NULL };
	struct words names = words_split(arena, algorithms, ", ");

	for (size_t i = 0; i < names.count; i++)
		if (!is_one_of(names.items[i], fixed))
			return false;
	return names.count > 0;
}

static bool keeps_determinism(const struct trial *trial, const struct derived *wanted,
			      const char *value)
{
	if (text_equal(wanted->name, "NCCL_ALGO"))
		return is_fixed_order(trial->findings->arena, value);
	if (text_equal(wanted->name, "CUBLAS_WORKSPACE_CONFIG") && text_equal(value, ":16:8"))
		return true;
	if (text_equal(wanted->name, "NCCL_EP_HT_EM_AG_SCAN_MODE") &&
	    !plan_is(trial->plan, KEY_DISPATCHER, "ncclep"))
		return true;
	if (text_ends_with(wanted->name, "_DETERMINISTIC"))
		return value[0] == '1';
	return text_equal(value, wanted->value);
}

static void judge_determinism(const struct trial *trial)
{
	for (const struct derived *wanted = derived_variables; wanted->name; wanted++) {
		const char *value = env_value(trial->env, wanted->name);

		/* Megatron's deterministic mode supplies what is unset. */
		if (wanted->when != WITH_DETERMINISM || !value ||
		    keeps_determinism(trial, wanted, value))
			continue;
		refuse(trial, RULE_ENV_DETERMINISM, wanted->name, "that voids deterministic mode",
		       wanted->value);
	}
}

static void judge_hybridep(const struct trial *trial)
{
	struct arena *arena = trial->findings->arena;
	const struct env_variable *variable = env_find(trial->env, HYBRIDEP_RANKS);
	long group = plan_expert_group(trial->plan);

	if (!variable || !variable->value || variable->source == FROM_DERIVED)
		return;
	long ranks = number_or(variable->value, 1, LIMIT_GPUS, 0);
	long domain = plan_domain_ranks(trial->plan);
	const char *fitting = text_format(arena, "%ld", env_hybridep_ranks(trial->plan));

	if (!divides(ranks, group))
		refuse(trial, RULE_ENV_HYBRIDEP_DOMAIN, HYBRIDEP_RANKS,
		       text_format(arena, "it must divide the expert group of %ld", group),
		       fitting);
	else if (domain && ranks > domain)
		refuse(trial, RULE_ENV_NVLINK_DOMAIN, HYBRIDEP_RANKS,
		       text_format(arena, "only %ld ranks share an NVLink domain", domain),
		       fitting);
}

static void judge_ncclep(const struct trial *trial)
{
	if (trial->plan->gpu && is(trial, PULL_PUSH, "1") &&
	    !plan_experts_fit_a_domain(trial->plan))
		refuse(trial, RULE_ENV_NVLINK_DOMAIN, PULL_PUSH,
		       "that mode works only while each expert group is inside one NVLink domain",
		       "0");
}

static bool is_refused(const struct findings *findings, const char *name)
{
	for (size_t i = 0; i < findings->count; i++)
		if (text_equal(findings->items[i].variable, name) &&
		    findings->items[i].severity == SEVERITY_ERROR)
			return true;
	return false;
}

void env_report_replacements(const struct plan *plan, const struct env *env,
			     struct findings *findings)
{
	const struct trial trial = { .plan = plan, .env = env, .findings = findings };
	const struct variables *rederived = &plan->recipe->rederived;

	for (size_t i = 0; i < env->count; i++) {
		const struct env_variable *variable = &env->items[i];
		const char *name = variable->name;

		if (!variable->displaced || is_refused(findings, name))
			continue;
		const char *displaced =
			text_excerpt(findings->arena, redact_variable(name, variable->displaced));
		if (variable->source == FROM_USER && !recipe_is_scripts(plan->recipe))
			findings_add(findings, RULE_ENV_DIFFERS,
				     "%s stands in place of %s; unset it to get the tuned value",
				     state_of(&trial, name), displaced);
		else if (variable->source == FROM_LOCKED)
			findings_add(findings, RULE_ENV_LOCKED, "%s, so your value %s is not used",
				     state_of(&trial, name), displaced);
	}
	for (size_t i = 0; i < rederived->count; i++)
		findings_add(findings, RULE_ENV_YIELDS,
			     "the recipe's %s=%s would fail with these overrides, so it is derived "
			     "again",
			     rederived->items[i].name,
			     text_excerpt(findings->arena,
					  text_or_else(rederived->items[i].value, "(unset)")));
}

void env_rules_judge(const struct run *run, struct findings *findings)
{
	const struct plan *plan = &run->plan;
	const struct trial trial = { run, plan, run->env, findings };

	judge_connections(&trial);
	judge_alloc_conf(&trial);
	if (plan_has(plan, KEY_OFFLOAD) && !is(&trial, OFFLOAD_V1, "1"))
		refuse(&trial, RULE_ENV_OFFLOAD, OFFLOAD_V1,
		       "offload needs it from Transformer Engine 2.10 on", "1");
	if (plan_on(plan, KEY_DETERMINISTIC))
		judge_determinism(&trial);
	if (plan_is(plan, KEY_DISPATCHER, "hybridep"))
		judge_hybridep(&trial);
	if (plan_is(plan, KEY_DISPATCHER, "ncclep"))
		judge_ncclep(&trial);
}

struct words env_fatal_stored(struct arena *arena, const struct recipe *recipe)
{
	struct recipe stored = *recipe;
	struct words names = { 0 };

	if (!recipe->env.count)
		return names;
	stored.set_env = (struct variables){ 0 };
	struct plan plan = plan_resolve(&stored, NULL, 0, 0);
	struct env env = env_resolve(arena, &plan, NULL, site_partition(NULL, NULL), NULL);
	struct run run = run_with_variables(arena, &(struct run_context){ &plan, .env = &env });
	struct findings findings = findings_for_run(&run, &(struct findings){ .arena = arena });

	env_rules_judge(&run, &findings);
	for (size_t i = 0; i < recipe->env.count; i++) {
		const char *name = recipe->env.items[i].name;

		if (is_refused(&findings, name) ||
		    (text_equal(name, ALLOC_CONF_NEWER) && is_refused(&findings, ALLOC_CONF)))
			words_add(arena, &names, name);
	}
	return names;
}
