/* The picture as SVG: a box for each rack, a column for each node, a cell for each rank. */
#include "core/base/number.h"
#include "launcher/picture/picture.h"
#include "launcher/report.h"

#define MAX_ROWS 64
#define MAX_LEGEND_STAGES 8
#define NAMES_WIDTH 12

/* In pixels. */
#define MARGIN 20
#define PADDING 10
#define LABEL_WIDTH 104
#define NODE_PITCH 48
#define NODE_GAP 4
#define RANK_PITCH 17
#define BAR_HEIGHT 18
#define LINE_HEIGHT 19
#define MIN_WIDTH 800

#define INK "#1f2933"
#define FAINT_INK "#52606d"
#define ALARM "#c81e1e"

/* Light enough for dark text, and free of the red that marks a split. */
static const char *const stage_colours[MAX_LEGEND_STAGES] = { "#a6cbee", "#a9dfb4", "#f8d887",
							      "#cdb9ec", "#8fdcd8", "#d9c3a5",
							      "#d5e58f", "#c3cad3" };

struct drawing {
	struct arena *arena;
	const struct job_map *map;
	struct text body;
	long top; /* of what comes next */
};

static const char *escaped(struct arena *arena, const char *string)
{
	struct text text = { .arena = arena };

	for (const char *at = text_printable(arena, string); *at; at++) {
		if (*at == '<' || *at == '>' || *at == '&')
			text_add(&text, "&#%d;", *at);
		else
			text_append(&text, at, 1);
	}
	return text_string(&text);
}

static void add_text(struct drawing *drawing, long x, long y, const char *look, const char *string)
{
	text_add(&drawing->body, "<text x=\"%ld\" y=\"%ld\" class=\"%s\">%s</text>\n", x, y, look,
		 escaped(drawing->arena, string));
}

struct box {
	long x, y, width, height;
};

static void add_box(struct drawing *drawing, struct box box, const char *look)
{
	text_add(&drawing->body,
		 "<rect x=\"%ld\" y=\"%ld\" width=\"%ld\" height=\"%ld\" rx=\"3\" class=\"%s\"/>\n",
		 box.x, box.y, box.width, box.height, look);
}

static const char *stage_look(struct arena *arena, long stage)
{
	return text_format(arena, "stage%ld", stage % MAX_LEGEND_STAGES);
}

static long node_left(const struct drawing *drawing, struct span row, long rank)
{
	return MARGIN + LABEL_WIDTH + (rank - row.first) / drawing->map->per_node * NODE_PITCH;
}

static void add_ranks(struct drawing *drawing, struct span row)
{
	const struct job_map *map = drawing->map;

	for (long rank = row.first; rank < row.end; rank++) {
		struct box cell = { node_left(drawing, row, rank),
				    drawing->top + PADDING + rank % map->per_node * RANK_PITCH,
				    NODE_PITCH - NODE_GAP, RANK_PITCH - 1 };

		add_box(drawing, cell,
			stage_look(drawing->arena, ranks_locate(map->plan, rank).pp));
		add_text(drawing, cell.x + cell.width / 2, cell.y + 12, "rank",
			 text_format(drawing->arena, "%ld", rank));
	}
}

static const char *group_label(struct arena *arena, const char *groups, long nodes, bool several,
			       bool split)
{
	if (nodes < 2 + several)
		return groups;
	const char *noun = several ? "groups" : "group";

	if (nodes > 3)
		noun = text_format(arena, "expert %s", noun);
	if (split)
		return text_format(arena, "%s %s, split", noun, groups);
	return text_format(arena, "%s %s", noun, groups);
}

/* A bar under the nodes of each expert group, or of each few that share nodes. */
static void add_groups(struct drawing *drawing, struct span row, long top)
{
	const struct job_map *map = drawing->map;
	long group = plan_expert_group(map->plan);
	long block = picture_block(map, map->per_node);

	for (long start = row.first - row.first % block; start < row.end; start += block) {
		bool split = picture_is_split(map, (struct span){ start, start + block });
		long first = number_max(start, row.first);
		long nodes = (number_min(start + block, row.end) - first) / map->per_node;
		struct box bar = { node_left(drawing, row, first), top,
				   nodes * NODE_PITCH - NODE_GAP, BAR_HEIGHT };
		const char *groups =
			picture_range(drawing->arena, start / group, (start + block) / group - 1);

		add_box(drawing, bar, split ? "split" : "whole");
		add_text(drawing, bar.x + bar.width / 2, top + 13, "group",
			 group_label(drawing->arena, groups, nodes, block > group, split));
	}
}

static void add_row(struct drawing *drawing, struct span row, long width)
{
	const struct job_map *map = drawing->map;
	struct arena *arena = drawing->arena;
	long bar_top = PADDING + map->per_node * RANK_PITCH + 3;
	long height = number_max(bar_top + BAR_HEIGHT, 3L * LINE_HEIGHT + PADDING) + PADDING;
	long line = drawing->top + PADDING + 13;

	add_box(drawing, (struct box){ MARGIN, drawing->top, width - 2L * MARGIN, height }, "rack");
	if (picture_has_racks(map)) {
		add_text(drawing, MARGIN + PADDING, line, "name",
			 text_format(arena, "rack %ld", rank_map_rack(&map->ranks, row.first)));
		line += LINE_HEIGHT;
	}
	if (map->plan->nodes) {
		add_text(drawing, MARGIN + PADDING, line, "note", "nodes");
		add_text(drawing, MARGIN + PADDING, line + LINE_HEIGHT - 3, "note",
			 picture_nodes(arena, map, row, NAMES_WIDTH));
	}
	add_ranks(drawing, row);
	add_groups(drawing, row, drawing->top + bar_top);
	drawing->top += height + PADDING;
}

static void add_line(struct drawing *drawing, const char *look, const char *string)
{
	drawing->top += LINE_HEIGHT;
	add_text(drawing, MARGIN, drawing->top - 4, look, string);
}

static void add_legend(struct drawing *drawing)
{
	long stages = drawing->map->plan->pp;
	long left = MARGIN + LABEL_WIDTH;

	add_text(drawing, MARGIN, drawing->top + 13, "note", "pipeline stage");
	for (long stage = 0; stage < number_min(stages, MAX_LEGEND_STAGES); stage++) {
		struct box swatch = { left, drawing->top, NODE_PITCH - NODE_GAP, BAR_HEIGHT };

		add_box(drawing, swatch, stage_look(drawing->arena, stage));
		add_text(drawing, left + swatch.width / 2, swatch.y + 13, "rank",
			 text_format(drawing->arena, "%ld", stage));
		left += NODE_PITCH;
	}
	const char *note = "A column is a node, and a cell one GPU with its rank.";

	if (stages > MAX_LEGEND_STAGES)
		note = "and so on. A column is a node, a cell a rank.";
	add_text(drawing, left + PADDING, drawing->top + 13, "note", note);
	drawing->top += BAR_HEIGHT + PADDING;
}

static long width_of(const struct job_map *map)
{
	struct span row = { 0 };
	long widest = 0;

	for (int i = 0; i < MAX_ROWS && row.end < map->plan->gpus; i++) {
		row = picture_row(map, row.end);
		widest = number_max(widest, (row.end - row.first) / map->per_node);
	}
	return number_max(2 * MARGIN + LABEL_WIDTH + widest * NODE_PITCH + PADDING - NODE_GAP,
			  MIN_WIDTH);
}

static const char *style_sheet(struct arena *arena)
{
	struct text text = { .arena = arena };

	text_add(&text, "text { font-family: Helvetica, Arial, sans-serif; fill: " INK " }\n"
			".title { font-size: 17px; font-weight: bold }\n"
			".name { font-size: 13px; font-weight: bold }\n"
			".note { font-size: 13px; fill: " FAINT_INK " }\n"
			".rank { font-size: 11px; text-anchor: middle }\n"
			".group { font-size: 11px; text-anchor: middle; fill: #fff }\n"
			".rack { fill: #f5f7fa; stroke: #cbd2d9 }\n"
			".whole { fill: " FAINT_INK " }\n"
			".split { fill: " ALARM " }\n");
	for (long stage = 0; stage < MAX_LEGEND_STAGES; stage++)
		text_add(&text, ".%s { fill: %s }\n", stage_look(arena, stage),
			 stage_colours[stage]);
	return text_string(&text);
}

const char *picture_svg(struct arena *arena, const struct job_map *map)
{
	const struct plan *plan = map->plan;
	struct drawing drawing = { arena, map, { .arena = arena }, MARGIN };
	const char *title =
		text_format(arena, "%s: %s", recipe_label(plan->recipe), report_size(arena, plan));
	struct words notes = picture_notes(arena, map);
	long width = width_of(map);
	struct span row = { 0 };

	add_line(&drawing, "title", title);
	add_line(&drawing, "note", plan_describe(arena, plan));
	drawing.top += PADDING;
	for (int i = 0; i < MAX_ROWS && row.end < plan->gpus; i++) {
		row = picture_row(map, row.end);
		add_row(&drawing, row, width);
	}
	add_legend(&drawing);
	if (row.end < plan->gpus)
		words_add(arena, &notes,
			  text_format(arena, "Ranks from %ld on are not drawn.", row.end));
	for (size_t i = 0; i < notes.count; i++)
		add_line(&drawing, "note", notes.items[i]);
	long height = drawing.top + MARGIN;
	return text_format(arena,
			   "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%ld\" height=\"%ld\" "
			   "viewBox=\"0 0 %ld %ld\" role=\"img\">\n<title>%s</title>\n"
			   "<style>\n%s</style>\n"
			   "<rect width=\"100%%\" height=\"100%%\" fill=\"#fff\"/>\n%s</svg>\n",
			   width, height, width, height, escaped(arena, title), style_sheet(arena),
			   text_string(&drawing.body));
}
