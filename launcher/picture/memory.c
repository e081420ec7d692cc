#include "launcher/picture/memory.h"

#include <string.h>

#include "core/memory/floor.h"
#include "core/memory/model.h"

#define BAR_CELLS 56
#define INDENT "  "

static const struct {
	char symbol;
	const char *name;
	const char *key;
	const char *style;
} parts[PART_COUNT] = {
	[PART_WEIGHTS] = { 'W', "weights", "weight_bytes", "34" },
	[PART_GRADIENTS] = { 'G', "gradients", "gradient_bytes", "36" },
	[PART_OPTIMIZER] = { 'O', "optimizer", "optimizer_bytes", "35" },
	[PART_ACTIVATIONS] = { 'a', "activations", "activation_bytes", "32" },
	[PART_BUFFERS] = { 'b', "buffers", "buffer_bytes", "33" },
};

static const char *of_capacity(struct arena *arena, const struct plan *plan)
{
	if (!plan_gpu_gib(plan))
		return "";
	return text_format(arena, " of %ld", plan_gpu_gib(plan));
}

static void add_floor(struct table *table, const struct plan *plan, const struct floor *floor)
{
	struct arena *arena = table->arena;

	table_row(table, "memory",
		  text_format(arena,
			      "at least %.1f%s GiB: weights %.1f, gradients %.1f, optimizer %.1f",
			      floor_total(floor) / GIB, of_capacity(arena, plan),
			      floor->weights / GIB, floor->gradients / GIB,
			      floor->optimizer / GIB));
	const char *remark = "give mbs and seq to count activations";

	if (recipe_is_open(plan->recipe) || (plan_has(plan, KEY_MBS) && plan_has(plan, KEY_SEQ)))
		remark = "activations are not counted";
	table_row(table, "",
		  text_format(arena, "(a floor for pipeline rank %ld; %s)", floor->rank, remark));
}

static void add_peak(struct table *table, const struct plan *plan, const struct peak *peak)
{
	struct text text = { .arena = table->arena };

	text_add(&text, "about %.1f%s GiB at the peak", peak->total / GIB,
		 of_capacity(table->arena, plan));
	if (peak->lacks_vocab)
		text_add(&text, ", without the vocabulary; set vocab");
	table_row(table, "memory", text_string(&text));
}

void memory_add_rows(struct table *table, const struct verdict *verdict)
{
	const struct plan *plan = &verdict->plan;
	const struct peak *peak = &verdict->peak;
	struct arena *arena = table->arena;
	struct floor floor;

	if (model_parameters(plan) > 0)
		table_row(table, "model",
			  text_format(arena, "%.1fB parameters", model_parameters(plan) / 1e9));
	if (!floor_find(plan, FLOOR_OPTIMIZER, &floor))
		return;
	if (peak->ranks)
		add_peak(table, plan, peak);
	else
		add_floor(table, plan, &floor);
	if (!plan->recipe->from_flags && !recipe_is_open(plan->recipe) &&
	    !plan_on(plan, KEY_FSDP) && !plan_has(plan, KEY_DISTRIBUTED_OPTIMIZER) &&
	    !recipe_off(plan->recipe, KEY_DISTRIBUTED_OPTIMIZER))
		table_row(table, "",
			  "(if you pass --use-distributed-optimizer, or set "
			  "distributed_optimizer=yes)");
}

static size_t cells_for(double bytes, double scale)
{
	return (size_t)(BAR_CELLS * bytes / scale + 0.5);
}

/* `edge` is the cell before which the GPU ends, or 0 if that is unknown. */
static void print_bar(struct arena *arena, const struct rank_peak *rank, double scale, size_t edge,
		      FILE *out)
{
	enum peak_part part = 0;
	double end = rank->parts[0];

	for (size_t cell = 0; cell <= BAR_CELLS; cell++) {
		while (part < PART_COUNT && cell >= cells_for(end, scale)) {
			part++;
			if (part < PART_COUNT)
				end += rank->parts[part];
		}
		if (edge && cell == edge)
			fputc('|', out);
		if (cell == BAR_CELLS)
			break;
		if (part == PART_COUNT)
			fputc(cell < edge ? '.' : ' ', out);
		else
			fputs(terminal_styled(arena, out, parts[part].style,
					      arena_strndup(arena, &parts[part].symbol, 1)),
			      out);
	}
}

void memory_print_bars(struct arena *arena, const struct peak *peak, FILE *out)
{
	double scale = larger(peak->total, peak->capacity);
	size_t edge = 0;

	if (peak->capacity > 0)
		edge = (size_t)larger((double)cells_for(peak->capacity, scale), 1);

	if (!peak->ranks)
		return;
	int digits = (int)strlen(text_format(arena, "%ld", peak->count - 1));
	fputc('\n', out);
	for (long rank = 0; rank < peak->count; rank++) {
		fprintf(out, INDENT "stage %*ld  ", digits, rank);
		print_bar(arena, &peak->ranks[rank], scale, edge, out);
		fprintf(out, " %5.1f GiB\n", peak->ranks[rank].total / GIB);
	}
	fprintf(out, INDENT "stage %*ld:", digits, peak->heaviest);
	for (enum peak_part part = 0; part < PART_COUNT; part++) {
		if (part > 0)
			fputc(',', out);
		fprintf(out, " %s %s %.1f",
			terminal_styled(arena, out, parts[part].style,
					arena_strndup(arena, &parts[part].symbol, 1)),
			parts[part].name, peak->ranks[peak->heaviest].parts[part] / GIB);
	}
	fputs("\n\n", out);
}

static json_object *json_bytes(double bytes)
{
	return json_object_new_int64((int64_t)bytes);
}

static json_object *json_stages(const struct peak *peak)
{
	json_object *stages = json_object_new_array();

	for (long rank = 0; rank < peak->count; rank++) {
		json_object *stage =
			JSON_OBJECT({ "pipeline_rank", json_object_new_int64(rank) },
				    { "peak_bytes", json_bytes(peak->ranks[rank].total) });

		for (enum peak_part part = 0; part < PART_COUNT; part++)
			json_object_object_add(stage, parts[part].key,
					       json_bytes(peak->ranks[rank].parts[part]));
		json_object_array_add(stages, stage);
	}
	return stages;
}

json_object *memory_json(const struct verdict *verdict)
{
	const struct peak *peak = &verdict->peak;
	struct floor floor;

	if (!floor_find(&verdict->plan, FLOOR_OPTIMIZER, &floor))
		return NULL;
	return JSON_OBJECT({ "pipeline_rank", json_object_new_int64(floor.rank) },
			   { "weight_bytes", json_bytes(floor.weights) },
			   { "gradient_bytes", json_bytes(floor.gradients) },
			   { "optimizer_bytes", json_bytes(floor.optimizer) },
			   { "floor_bytes", json_bytes(floor_total(&floor)) },
			   { "gpu_bytes", json_known(plan_gpu_gib(&verdict->plan) << 30) },
			   { "peak_bytes", json_known((long)peak->total) },
			   { "stages", json_stages(peak) });
}
