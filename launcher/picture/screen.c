/* The picture in characters: one for each node, or in a small job for each GPU. */
#include "core/base/number.h"
#include "launcher/picture/picture.h"
#include "launcher/report.h"
#include "launcher/terminal.h"

#define MAX_ROWS 13
#define LAST_ROWS 2
#define NAMES_WIDTH 18
#define MAX_CELLS 16 /* GPUs on a line */

struct screen {
	struct arena *arena;
	const struct job_map *map;
	FILE *out;
	long cell; /* ranks that one character stands for */
	long block;
	bool mixed;
	bool split;
	struct table table;
};

static struct span stages_of(const struct plan *plan, struct span ranks)
{
	struct span stages = { plan->pp, 0 };

	for (long rank = ranks.first; rank < ranks.end; rank++) {
		long stage = ranks_locate(plan, rank).pp;

		stages.first = number_min(stages.first, stage);
		stages.end = number_max(stages.end, stage + 1);
	}
	return stages;
}

static char stage_symbol(struct screen *screen, long rank)
{
	static const char symbols[] = "0123456789abcdefghijklmnopqrstuvwxyz";
	struct span stages =
		stages_of(screen->map->plan, (struct span){ rank, rank + screen->cell });

	screen->mixed |= stages.end - stages.first > 1;
	if (stages.end - stages.first > 1)
		return '+';
	return symbols[stages.first % (long)(sizeof(symbols) - 1)];
}

static const char *draw(struct screen *screen, struct span row)
{
	static const char *const styles[] = { "36", "32", "33", "35", "34" };
	const struct plan *plan = screen->map->plan;
	struct text text = { .arena = screen->arena };

	for (long rank = row.first; rank < row.end; rank += screen->cell) {
		long start = rank - rank % screen->block;
		bool split = picture_is_split(screen->map,
					      (struct span){ start, start + screen->block });
		bool bracketed = split || screen->block > screen->cell;
		bool ends = rank + screen->cell == start + screen->block;
		const char *brackets = split ? "{}" : "[]";
		const char *cell = text_format(
			screen->arena, "%.*s%c%.*s", bracketed && rank == start, brackets,
			stage_symbol(screen, rank), bracketed && ends, brackets + 1);
		const char *style = styles[(size_t)ranks_locate(plan, rank).pp % COUNT_OF(styles)];

		if (split)
			style = STYLE_RED;

		screen->split |= split;
		text_add(&text, "%s", terminal_styled(screen->arena, screen->out, style, cell));
	}
	return text_string(&text);
}

static void add_row(struct screen *screen, struct span row)
{
	const struct job_map *map = screen->map;
	struct arena *arena = screen->arena;
	struct span stages = stages_of(map->plan, row);

	const char *rack = NULL;
	const char *nodes = NULL;

	if (picture_has_racks(map))
		rack = text_format(arena, "%ld", rank_map_rack(&map->ranks, row.first));
	if (map->plan->nodes)
		nodes = picture_nodes(arena, map, row, NAMES_WIDTH);
	table_row(&screen->table, rack, nodes, picture_range(arena, row.first, row.end - 1),
		  picture_range(arena, stages.first, stages.end - 1), "");
	/* The last column needs no width, and its colours are ours, not a user's text. */
	screen->table.cells.items[screen->table.cells.count - 1] = draw(screen, row);
}

static struct span row_at(const struct screen *screen, long first)
{
	if (screen->cell < screen->map->per_node)
		return (struct span){ first, first + screen->map->per_node };
	return picture_row(screen->map, first);
}

static void add_rows(struct screen *screen)
{
	long gpus = screen->map->plan->gpus;
	long count = 0;
	long index = 0;

	for (long rank = 0; rank < gpus; rank = row_at(screen, rank).end)
		count++;
	long hidden = 0;

	if (count > MAX_ROWS)
		hidden = count - MAX_ROWS + 1;
	long first_hidden = count - LAST_ROWS - hidden;
	for (long rank = 0; rank < gpus; rank = row_at(screen, rank).end, index++) {
		if (index < first_hidden || index >= first_hidden + hidden)
			add_row(screen, row_at(screen, rank));
		else if (index == first_hidden)
			table_row(&screen->table, "...", "", "", "",
				  text_format(screen->arena, "%ld more rows; --json has all",
					      hidden));
	}
}

static void print_legend(const struct screen *screen)
{
	const struct plan *plan = screen->map->plan;
	long groups = screen->block / plan_expert_group(plan);

	fprintf(screen->out, "Each character is a %s and shows its pipeline stage",
		screen->cell == 1 ? "GPU" : "node");
	if (plan->pp > 10)
		fputs(" (a is 10)", screen->out);
	if (screen->mixed)
		fputs("; + has several", screen->out);
	fputs(".\n", screen->out);
	if (plan_expert_group(plan) == 1 && !screen->split)
		return;
	const char *holder = screen->block > screen->cell ? "Each [ ]" : "Each of them";

	fprintf(screen->out, "%s holds %ld expert group%s of %ld ranks", holder, groups,
		plural(groups), plan_expert_group(plan));
	if (screen->split)
		fputs("; { } marks a split group", screen->out);
	fputs(".\n", screen->out);
}

void picture_print(struct arena *arena, const struct job_map *map, FILE *out)
{
	const struct plan *plan = map->plan;
	bool small = map->nodes <= MAX_ROWS && map->per_node <= MAX_CELLS;
	struct screen screen = { .arena = arena,
				 .map = map,
				 .out = out,
				 .cell = small ? 1 : map->per_node,
				 .table = { .arena = arena, .columns = 5, .headed = true } };
	struct words notes = picture_notes(arena, map);

	screen.block = picture_block(map, screen.cell);
	fprintf(out, "%s: %s\n%s\n\n", text_printable(arena, recipe_label(plan->recipe)),
		report_size(arena, plan), plan_describe(arena, plan));
	table_row(&screen.table, "RACK", "NODES", "RANKS", "STAGE", "EXPERT GROUPS");
	add_rows(&screen);
	table_print(&screen.table, out);
	fputc('\n', out);
	print_legend(&screen);
	fprintf(out, "%s\n", words_join(arena, &notes, "\n"));
}
