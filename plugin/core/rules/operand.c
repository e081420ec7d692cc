#include "core/rules/operand.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "core/base/text.h"

#define MAX_NUMBER_BYTES 64
#define MAX_VALUES_SHOWN 6

bool word_is_number(const char *word, enum flag_kind kind, double *number)
{
	char plain[MAX_NUMBER_BYTES] = "";
	size_t length = 0;
	char *end = NULL;

	/* Python passes over spaces at the ends, and over an underscore between digits. */
	for (const char *at = word + strspn(word, " "); at[strspn(at, " ")]; at++) {
		if (length + 1 == sizeof(plain))
			return false;
		if (*at != '_' || !length || !strchr("0123456789", at[-1]) ||
		    !strspn(at + 1, "0123456789"))
			plain[length++] = *at;
	}
	if (strpbrk(plain, "xX(") || (kind != KIND_REAL && plain[strspn(plain, "+-0123456789")]))
		return false;
	*number = strtod(plain, &end);
	return length && !*end;
}

static struct operand believed(struct evaluation *evaluation, struct operand operand,
			       struct belief belief)
{
	operand.confidence = belief.confidence;
	operand.doubt = belief.doubt;
	evaluation->doubt = text_or_else(evaluation->doubt, belief.doubt);
	return operand;
}

static struct operand absent_flag(struct evaluation *evaluation, enum flag_id id)
{
	const struct situation *situation = evaluation->situation;
	struct belief belief = { .confidence = situation->absent[id] };
	struct operand operand = { .id = id };

	if (*form_fallback(&flag_table[id].form)) {
		const char **value = arena_alloc(situation->arena, 1, sizeof(*value));

		*value = flag_default(id, evaluation->release);
		evaluation->varies |= flag_form(id, ALL_RELEASES) != &flag_table[id].form;
		operand.values = value;
		operand.count = *value != NULL;
	}
	if (evaluation->explains && belief.confidence != CERTAIN && belief.confidence != UNPROVEN)
		belief.doubt = run_absence_doubt(situation->arena, situation->run, id);
	return believed(evaluation, operand, belief);
}

static struct operand flag_operand(struct evaluation *evaluation, enum flag_id id)
{
	const struct situation *situation = evaluation->situation;
	const struct argument *argument = arguments_get(&situation->run->flags.arguments, id);

	if (!argument)
		return absent_flag(evaluation, id);
	struct operand operand = { .given = true,
				   .values = argument->values.items,
				   .count = argument->values.count,
				   .id = id,
				   .argument = argument };
	return believed(evaluation, operand,
			run_flag_belief(situation->arena, situation->run, argument));
}

static struct operand variable_operand(struct evaluation *evaluation, const char *name)
{
	const struct run *run = evaluation->situation->run;
	struct belief belief = run_variable_belief(evaluation->situation->arena, run, name);
	struct operand operand = { .id = FLAG_COUNT };

	if (belief.confidence != UNPROVEN && env_value(run->env, name)) {
		operand.given = true;
		operand.values = &env_find(run->env, name)->value;
		operand.count = 1;
	}
	return believed(evaluation, operand, belief);
}

/* Without a resolved configuration, nothing is known of a field. */
static struct operand field_operand(struct evaluation *evaluation, const char *key)
{
	const struct run *run = evaluation->situation->run;
	struct operand operand = { .id = FLAG_COUNT, .is_field = true };

	if (!run->resolved)
		return operand;
	const struct variables *fields = &run->resolved->fields;
	struct words values = fields_items(evaluation->situation->arena, fields, key);

	operand.given = fields_on(fields, key);
	operand.values = values.items;
	operand.count = values.count;
	return believed(evaluation, operand, run_field_belief(run, key));
}

void operand_ignore_values(struct evaluation *evaluation, struct operand *operand)
{
	const struct run *run = evaluation->situation->run;

	if (!operand->given) {
		operand->count = 0;
		return;
	}
	if (!operand->argument)
		return;
	operand->doubt = run_presence_doubt(run, operand->argument->spelling);
	operand->confidence = operand->doubt ? PERHAPS : CERTAIN;
}

/* A number of the plan is as sure as the flags that it comes from, which FLAG_COUNT ends. */
static struct operand size_operand(struct evaluation *evaluation, long number,
				   const enum flag_id *from)
{
	struct operand size = {
		.confidence = CERTAIN, .is_number = true, .number = number, .id = FLAG_COUNT
	};

	for (const enum flag_id *id = from; *id != FLAG_COUNT; id++) {
		struct operand source = flag_operand(evaluation, *id);
		double value = 0;

		if (source.given && flag_table[*id].form.kind == KIND_INTEGER &&
		    (!operand_number(&source, &value) || value < 1))
			source.confidence = UNPROVEN;
		if (source.confidence < size.confidence) {
			size.confidence = source.confidence;
			size.doubt = source.doubt;
		}
		if (id == from)
			size.argument = source.argument;
	}
	if (!number)
		size.confidence = UNPROVEN;
	return size;
}

#define SIZE(number, ...) \
	size_operand(evaluation, number, (enum flag_id[]){ __VA_ARGS__, FLAG_COUNT })
#define TP FLAG_tensor_model_parallel_size
#define PP FLAG_pipeline_model_parallel_size
#define CP FLAG_context_parallel_size

static struct operand layers_operand(struct evaluation *evaluation)
{
	const struct plan *plan = &evaluation->situation->run->plan;

	if (plan->recipe->hybrid)
		return size_operand(evaluation, plan->layers, (enum flag_id[]){ FLAG_COUNT });
	return SIZE(plan->layers, FLAG_num_layers);
}

/* Megatron goes by --moe-layer-freq alone here, even in a hybrid model. */
static struct operand dense_operand(struct evaluation *evaluation)
{
	const struct moe_layers *listed = evaluation->situation->run->plan.recipe->moe_layers;
	struct operand dense = SIZE(1, FLAG_moe_layer_freq);

	if (!listed)
		dense.number = dense.argument != NULL;
	else if (listed->period)
		dense.number = listed->period > 1;
	else
		dense.number = strchr(listed->flags, '0') != NULL;
	return dense;
}

static struct operand replicas_operand(struct evaluation *evaluation)
{
	const struct run *run = evaluation->situation->run;
	struct operand replicas = SIZE(run->plan.dp, TP, PP, CP);

	if (run->size_doubt && replicas.confidence > PERHAPS)
		return believed(evaluation, replicas, (struct belief){ PERHAPS, run->size_doubt });
	return replicas;
}

static struct operand number_operand(struct evaluation *evaluation, const char *name)
{
	const struct plan *plan = &evaluation->situation->run->plan;
	struct operand fact = { .confidence = CERTAIN, .is_number = true, .id = FLAG_COUNT };

	if (text_equal(name, "TP"))
		return SIZE(plan->tp, TP);
	if (text_equal(name, "PP"))
		return SIZE(plan->pp, PP);
	if (text_equal(name, "CP"))
		return SIZE(plan->cp, CP);
	if (text_equal(name, "EP"))
		return SIZE(plan->ep, FLAG_expert_model_parallel_size);
	if (text_equal(name, "ETP"))
		return SIZE(plan->etp, FLAG_expert_tensor_parallel_size, TP);
	if (text_equal(name, "DP"))
		return replicas_operand(evaluation);
	if (text_equal(name, "VPP"))
		return SIZE(plan->vpp, FLAG_num_virtual_stages_per_pipeline_rank, PP,
			    FLAG_num_layers_per_virtual_pipeline_stage,
			    FLAG_pipeline_model_parallel_layout, FLAG_hybrid_layer_pattern);
	if (text_equal(name, "layers"))
		return layers_operand(evaluation);
	if (text_equal(name, "dense_layers"))
		return dense_operand(evaluation);
	if (text_equal(name, "blackwell")) {
		fact.confidence = plan->gpu ? CERTAIN : UNPROVEN;
		fact.number = plan->gpu && plan->gpu->blackwell;
	} else if (text_equal(name, "nvl72")) {
		fact.confidence = plan->gpu ? CERTAIN : UNPROVEN;
		fact.number = plan->gpu && plan->gpu->nvl72;
	} else if (text_equal(name, "release")) {
		evaluation->varies = true;
		fact.number = OLDEST_MINOR + __builtin_ctz(evaluation->release);
	} else {
		evaluation->malformed |= !strchr("0123456789", *name);
		fact.number = strtol(name, NULL, 10);
	}
	return fact;
}

struct operand operand_find(struct evaluation *evaluation, const char *name)
{
	const struct arguments *arguments = &evaluation->situation->run->flags.arguments;
	enum flag_id id = FLAG_COUNT;

	if (*name == '$')
		return variable_operand(evaluation, name + 1);
	if (*name == '_' || strchr(name, '.'))
		return field_operand(evaluation, name);
	if (*name == '-')
		id = flag_find(name, NULL);
	else if (text_equal(name, "scopes") && arguments_get(arguments, FLAG_cuda_graph_scope))
		id = FLAG_cuda_graph_scope;
	else if (text_equal(name, "scopes"))
		id = FLAG_cuda_graph_modules;
	if (id == FLAG_COUNT)
		return number_operand(evaluation, name);
	return flag_operand(evaluation, id);
}

bool operand_number(const struct operand *operand, double *number)
{
	bool real = operand->id == FLAG_COUNT || flag_table[operand->id].form.kind == KIND_REAL;

	*number = operand->is_number ? (double)operand->number : NAN;
	return !operand->count ||
	       word_is_number(operand->values[0], real ? KIND_REAL : KIND_INTEGER, number);
}

bool operand_count(struct arena *arena, const struct operand *operand, double *count)
{
	struct error error;

	*count = (double)operand->count;
	if (!operand->count || operand->id == FLAG_COUNT)
		return true;
	if (operand->id == FLAG_hybrid_override_pattern)
		*count = (double)strlen(operand->values[0]);
	if (flag_table[operand->id].form.kind != KIND_PATTERN)
		return true;
	const struct moe_layers *list = moe_layers_parse(arena, operand->values[0], &error);
	*count = list ? (double)list->count : 0;
	return list && !list->period;
}

static const char *shown_values(struct arena *arena, const struct operand *operand,
				const char *only)
{
	struct text text = { .arena = arena };
	size_t shown = 0;

	for (size_t i = 0; i < operand->count && shown <= MAX_VALUES_SHOWN; i++)
		if (!only || comma_list_has(only, operand->values[i]))
			text_add(&text, " %s",
				 shown++ < MAX_VALUES_SHOWN
					 ? text_excerpt(arena, operand->values[i])
					 : "...");
	return text_string(&text);
}

struct clue operand_clue(struct arena *arena, const struct operand *operand, const char *name,
			 const char *only)
{
	struct clue clue = { .doubt = operand->doubt };

	if (operand->argument)
		clue.flag = operand->argument->spelling;
	if (*name == '$') {
		clue.phrase = clue.variable = arena_strdup(arena, name + 1);
		clue.missing = !operand->given;
		if (operand->given)
			clue.phrase = text_format(arena, "%s=%s", clue.variable,
						  text_excerpt(arena, operand->values[0]));
	} else if (operand->is_field) {
		clue.missing = !operand->given && !operand->count;
		clue.phrase = arena_strdup(arena, name);
		if (*name == '_')
			clue.phrase = text_replace(arena, name + 1, "_", " ");
		else if (operand->count && !text_equal(operand->values[0], "true"))
			clue.phrase = text_format(arena, "%s%s", name,
						  shown_values(arena, operand, only));
	} else if (operand->id != FLAG_COUNT) {
		clue.missing = !operand->given && !operand->count;
		clue.phrase = text_format(arena, "%s%s",
					  text_or_else(clue.flag, flag_table[operand->id].name),
					  shown_values(arena, operand, only));
		if (!operand->given && !clue.missing)
			clue.phrase = text_format(arena, "%s (the default)", clue.phrase);
	} else if (text_equal(name, "layers")) {
		clue.phrase = text_format(arena, "%ld layers", operand->number);
	} else if (*name >= 'A' && *name <= 'Z') {
		clue.phrase = text_format(arena, "%s %ld", name, operand->number);
	}
	return clue;
}
