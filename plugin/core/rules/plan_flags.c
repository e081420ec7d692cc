/* The rules about what a recipe's flags become in a trainer's command. */
#include <string.h>

#include "core/rules/phases.h"
#include "core/run/certainty.h"

/* The flag of the first data source, or NULL unless the model would be useless and saved. */
static const struct argument *forced_training_data(const struct arguments *arguments)
{
	const char *save = arguments_value(arguments, FLAG_save);

	if (!arguments_get(arguments, FLAG_moe_router_force_load_balancing) ||
	    !arguments_get(arguments, FLAG_num_experts) || !save || !*save)
		return NULL;
	if (arguments_get(arguments, FLAG_mock_data) || arguments_get(arguments, FLAG_skip_train))
		return NULL;
	return arguments_training_data(arguments);
}

static void judge_routing(const struct run *run, struct findings *findings)
{
	const char *flag = flag_table[FLAG_moe_router_force_load_balancing].name;
	const struct argument *data = forced_training_data(&run->flags.arguments);
	struct fault fault = { .rule = RULE_FORCED_ROUTING_SAVES };
	const char *way = text_format(findings->arena, "drop %s", flag);

	/* Short of that, the rule forced-routing warns. */
	if (!data || run->entry == ENTRY_LATER || findings->under.admitted || run->doubts.whole)
		return;
	fault.doubt =
		text_or_else(run_presence_doubt(run, flag), run_presence_doubt(run, "--save"));
	if (!run->command || words_contain(&run->planned, flag)) {
		fault.cure = "routing=natural";
		way = "set routing=natural";
	}
	findings_raise(findings, fault,
		       "forced routing picks experts at random, so the model that this job trains "
		       "on real data and saves is useless; to train, %s; to benchmark, drop --save "
		       "or use --mock-data",
		       way);
}

/* The variable quotes such a value, so its first piece starts with the quote. */
static void judge_splitting(const struct run *run, struct findings *findings)
{
	struct arena *arena = findings->arena;

	for (size_t i = 1; run->command && i < run->planned.count; i++) {
		const char *word = run->planned.items[i];

		if (!strchr(word, ' '))
			continue;
		const char *quoted = text_shell_word(arena, word);
		if (!words_contain(&run->flags.words,
				   arena_strndup(arena, quoted, strcspn(quoted, " "))))
			continue;
		findings_add(findings, RULE_ARGS_SPLIT,
			     "a value in the recipe's args holds a space, at which the shell cuts "
			     "it in two; start the trainer with eval, as in eval \"python "
			     "pretrain_gpt.py $SMOE_MEGATRON_ARGS\"");
		return;
	}
}

void plan_flags_judge(const struct run *run, struct findings *findings)
{
	judge_splitting(run, findings);
	judge_routing(run, findings);
}
