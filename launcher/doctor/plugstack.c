/* The SPANK plugin: whether Slurm will load it, and in the right order. */
#include <glob.h>
#include <string.h>
#include <strings.h>

#include "core/base/text.h"
#include "launcher/doctor/binary.h"
#include "launcher/doctor/exam.h"

#define PLUGIN_NAME "spank_smoe.so"
#define MOST_INCLUDE_DEPTH 8

struct listing {
	const char *place;  /* FILE:LINE */
	struct words words; /* required or optional, the plugin, its arguments */
};

struct stack {
	struct listing *items;
	size_t count;
};

static void read_stack(struct arena *arena, const char *path, int depth, struct stack *stack);

static void read_included(struct arena *arena, const char *pattern, int depth, struct stack *stack)
{
	glob_t found = { 0 };

	if (depth < MOST_INCLUDE_DEPTH && glob(pattern, 0, NULL, &found) == 0)
		for (size_t i = 0; i < found.gl_pathc; i++)
			read_stack(arena, found.gl_pathv[i], depth + 1, stack);
	globfree(&found);
}

static void read_stack(struct arena *arena, const char *path, int depth, struct stack *stack)
{
	struct error absent;
	const char *text = file_read(arena, path, NULL, NULL, &absent);

	for (size_t line = 1; text && *text; line++) {
		struct words words =
			words_split(arena, arena_strndup(arena, text, strcspn(text, "#\n")), " \t");

		text = strchrnul(text, '\n');
		text += *text == '\n';
		if (words.count < 2)
			continue;
		if (strcasecmp(words.items[0], "include") == 0) {
			read_included(arena, path_beside(arena, path, words.items[1]), depth,
				      stack);
			continue;
		}
		stack->items = arena_grow(arena, stack->items, stack->count, sizeof(*stack->items));
		stack->items[stack->count++] =
			(struct listing){ text_format(arena, "%s:%zu", path, line), words };
	}
}

static bool is_plugin(const struct listing *listing, const char *part)
{
	return strstr(path_base(listing->words.items[1]), part) != NULL;
}

static void check_build(struct exam *exam, const struct listing *ours)
{
	const char *named = ours->words.items[1];
	const char *path = cluster_find_plugin(&exam->cluster, named);
	uint32_t version = path ? binary_constant(path, "plugin_version") : 0;
	const char *release =
		text_format(exam->arena, "%u.%02u", version >> 16 & 0xff, version >> 8 & 0xff);

	if (!version)
		exam_find(exam, "plugin-file", SEVERITY_ERROR,
			  text_format(exam->arena,
				      "install smoe's plugin, and name %s/" PLUGIN_NAME " there",
				      exam->install.plugin_dir),
			  "%s names %s, which is %s", ours->place, named,
			  path ? "not a Slurm plugin" : "missing");
	else if (exam->cluster.release && !text_equal(release, exam->cluster.release))
		exam_find(exam, "plugin-release", SEVERITY_ERROR,
			  text_format(exam->arena,
				      "rebuild smoe against the headers of Slurm %s, and install "
				      "it on every machine",
				      exam->cluster.release),
			  "%s was built for Slurm %s, so Slurm %s will not load it", path, release,
			  exam->cluster.release);
	else
		exam_find(exam, "plugin-release", SEVERITY_NOTE, NULL, "%s is built for Slurm %s",
			  path, release);
}

static void check_arguments(struct exam *exam, const struct listing *ours)
{
	const char *module = text_format(exam->arena, "%s/topology.so", exam->install.module_dir);

	for (size_t i = 2; i < ours->words.count; i++) {
		const char *argument = ours->words.items[i];
		const char *site = text_after(argument, "site=");
		const char *topology = text_after(argument, "topology=");

		if (site)
			exam->plugin_site = site;
		if (!site && !topology)
			exam_find(exam, "plugstack-argument", SEVERITY_ERROR,
				  "use only site=FILE and topology=FILE",
				  "%s has the unknown argument '%s'", ours->place, argument);
		else if (!file_exists(site ? site : topology))
			exam_find(exam, "plugstack-argument", SEVERITY_WARNING,
				  "create the file, or correct the path",
				  "%s has %s, but this machine has no such file", ours->place,
				  argument);
	}
	if (!file_exists(module))
		exam_find(exam, "topology-module", SEVERITY_WARNING,
			  "install all of smoe on the compute nodes",
			  "%s is missing; on a node without it, ranks are not bound", module);
}

static void check_order(struct exam *exam, const struct stack *stack, const struct listing *ours)
{
	if (strcasecmp(ours->words.items[0], "optional") != 0)
		exam_find(exam, "plugstack-optional", SEVERITY_WARNING,
			  "write `optional`; smoe's refusals hold either way",
			  "%s says %s, so a plugin left behind by a Slurm upgrade would stop every "
			  "job",
			  ours->place, ours->words.items[0]);
	for (const struct listing *later = ours + 1; later < stack->items + stack->count; later++) {
		if (is_plugin(later, "pyxis"))
			exam_find(exam, "plugstack-order", SEVERITY_ERROR,
				  "move smoe's line below pyxis's; included files load in the "
				  "order of their names",
				  "smoe (%s) comes before pyxis (%s), so a container's variables "
				  "replace the recipe's",
				  ours->place, later->place);
		if (is_plugin(later, "spank_smoe"))
			exam_find(exam, "plugstack-order", SEVERITY_ERROR, "keep only the last",
				  "smoe is listed twice, at %s and %s", ours->place, later->place);
	}
}

void exam_plugstack(struct exam *exam)
{
	const char *named = cluster_setting(&exam->cluster, "PlugStackConfig");
	struct stack stack = { 0 };

	exam->plugin_site = exam->install.site_file;
	if (!exam->cluster.config_file)
		return;
	const char *path = path_beside(exam->arena, exam->cluster.config_file,
				       named ? named : "plugstack.conf");
	read_stack(exam->arena, path, 0, &stack);
	for (size_t i = 0; i < stack.count; i++) {
		if (is_plugin(&stack.items[i], "spank_smoe")) {
			check_build(exam, &stack.items[i]);
			check_order(exam, &stack, &stack.items[i]);
			check_arguments(exam, &stack.items[i]);
			return;
		}
	}
	exam_find(exam, "plugstack-listed", SEVERITY_ERROR,
		  text_format(exam->arena, "end it with the line: optional %s/" PLUGIN_NAME,
			      exam->install.plugin_dir),
		  "%s does not load smoe, so Slurm has no --moe-recipe", path);
}
