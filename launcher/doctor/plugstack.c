/* Checks that plugstack.conf loads the SPANK plugin: the right build, arguments and order. */
#include <glob.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "core/base/text.h"
#include "launcher/doctor/doctor.h"
#include "launcher/submit/sbatch.h"

#define PLUGIN_NAME "spank_smoe.so"
#define MAX_INCLUDE_DEPTH 8
#define TRUST_CURE \
	"let only root or Slurm's user own and write the file and each directory above it"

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

	if (depth < MAX_INCLUDE_DEPTH && glob(pattern, 0, NULL, &found) == 0)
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
		APPEND(arena, stack->items, stack->count,
		       (struct listing){ text_format(arena, "%s:%zu", path, line), words });
	}
}

static bool is_plugin(const struct listing *listing, const char *part)
{
	return strstr(path_base(listing->words.items[1]), part) != NULL;
}

/* Checks what the plugin checks before it opens a module. */
static void check_module(struct doctor *doctor, const char *plugin, const char *name)
{
	struct arena *arena = doctor->arena;
	const char *wanted = doctor_string_in(arena, plugin, PLUGIN_BUILD_PREFIX);
	struct trust trust = cluster_trust(&doctor->cluster);
	struct error error;

	/* The plugin of an earlier smoe is one file. */
	if (!wanted)
		return;
	const char *directory = install_around(arena, INSTALL_PLUGIN, plugin).module_dir;
	const char *path = text_format(arena, "%s/%s", directory, name);
	if (!file_exists(path))
		DOCTOR_ERROR(doctor, CHECK_PLUGIN_FILE, "install all of smoe on this machine",
			     "%s is missing, so jobs with a recipe fail", path);
	else if (!file_is_trusted(path, &trust, &error))
		DOCTOR_ERROR(doctor, CHECK_PLUGIN_FILE, TRUST_CURE,
			     "the plugin will not load %s, so jobs with a recipe fail: %s", path,
			     error.message);
	else if (!text_equal(doctor_string_in(arena, path, PLUGIN_BUILD_PREFIX), wanted) ||
		 install_module_is_cut_short(path))
		DOCTOR_ERROR(doctor, CHECK_PLUGIN_FILE, "reinstall smoe on this machine",
			     "%s is damaged or not from the same build as %s, so jobs with a "
			     "recipe fail",
			     path, plugin);
	else
		DOCTOR_OK(doctor, CHECK_PLUGIN_FILE, "%s matches the plugin", path);
}

static void report_no_plugin(struct doctor *doctor, const struct listing *ours, const char *what)
{
	DOCTOR_ERROR(doctor, CHECK_PLUGIN_FILE,
		     text_format(doctor->arena,
				 "install smoe's plugin, and name %s/" PLUGIN_NAME " there",
				 doctor->install.plugin_dir),
		     "%s names %s, which is %s", ours->place, ours->words.items[1], what);
}

static void check_build(struct doctor *doctor, const struct listing *ours)
{
	const char *path = cluster_find_plugin(&doctor->cluster, ours->words.items[1]);

	if (!path) {
		report_no_plugin(doctor, ours, "missing");
		return;
	}
	const char *built = doctor_string_in(doctor->arena, path, "smoe: built for Slurm ");
	if (!built) {
		report_no_plugin(doctor, ours, "not a Slurm plugin from this smoe");
		return;
	}
	unsigned long version = strtoul(built, NULL, 16); /* SLURM_VERSION_NUMBER */
	const char *release =
		text_format(doctor->arena, "%lu.%02lu", version >> 16 & 0xff, version >> 8 & 0xff);
	if (doctor->cluster.release && !text_equal(release, doctor->cluster.release)) {
		DOCTOR_ERROR(
			doctor, CHECK_PLUGIN_RELEASE,
			text_format(doctor->arena,
				    "rebuild smoe against the headers of Slurm %s, and install "
				    "it on every machine",
				    doctor->cluster.release),
			"%s was built for Slurm %s, so Slurm %s will not load it", path, release,
			doctor->cluster.release);
		return;
	}
	DOCTOR_OK(doctor, CHECK_PLUGIN_RELEASE, "%s is built for Slurm %s", path, release);
	check_module(doctor, path, CLIENT_MODULE);
	check_module(doctor, path, NODE_MODULE);
}

/* slurmstepd reads both as root, so the plugin takes neither from a place that others can write. */
static void check_trusted(struct doctor *doctor, const char *path)
{
	struct trust trust = cluster_trust(&doctor->cluster);
	struct error error;

	if (!file_is_trusted(path, &trust, &error))
		DOCTOR_ERROR(doctor, CHECK_TOPOLOGY_UNSAFE, TRUST_CURE,
			     "the plugin will not load %s, so ranks are not bound: %s", path,
			     error.message);
}

static void check_arguments(struct doctor *doctor, const struct listing *ours)
{
	const char *module =
		text_format(doctor->arena, "%s/topology.so", doctor->install.module_dir);

	for (size_t i = 2; i < ours->words.count; i++) {
		const char *argument = ours->words.items[i];
		const char *site = text_after(argument, "site=");
		const char *topology = text_after(argument, "topology=");
		const char *file = topology;

		if (site)
			file = doctor->plugin_site = site;
		if (!file)
			DOCTOR_ERROR(doctor, CHECK_PLUGSTACK_ARGUMENT,
				     "use only site=FILE and topology=FILE",
				     "%s has the unknown argument '%s'", ours->place, argument);
		else if (!file_exists(file))
			DOCTOR_WARN(doctor, CHECK_PLUGSTACK_ARGUMENT,
				    "create the file, or correct the path",
				    "%s has %s, but this machine has no such file", ours->place,
				    argument);
		else if (topology)
			check_trusted(doctor, topology);
	}
	if (!file_exists(module))
		DOCTOR_WARN(doctor, CHECK_TOPOLOGY_MODULE,
			    "install all of smoe on the compute nodes",
			    "%s is missing; on a node without it, ranks are not bound", module);
	else
		check_trusted(doctor, module);
}

static void check_order(struct doctor *doctor, const struct stack *stack,
			const struct listing *ours)
{
	if (strcasecmp(ours->words.items[0], "optional") != 0)
		DOCTOR_WARN(
			doctor, CHECK_PLUGSTACK_OPTIONAL,
			"write `optional`; smoe's refusals hold either way",
			"%s says %s, so a plugin left behind by a Slurm upgrade would stop every "
			"job",
			ours->place, ours->words.items[0]);
	for (const struct listing *later = ours + 1; later < stack->items + stack->count; later++) {
		if (is_plugin(later, "pyxis"))
			DOCTOR_ERROR(
				doctor, CHECK_PLUGSTACK_ORDER,
				"move smoe's line below pyxis's; included files load in the "
				"order of their names",
				"smoe (%s) comes before pyxis (%s), so a container's variables "
				"replace the recipe's",
				ours->place, later->place);
		if (is_plugin(later, "spank_smoe"))
			DOCTOR_ERROR(doctor, CHECK_PLUGSTACK_ORDER, "keep only the last",
				     "smoe is listed twice, at %s and %s", ours->place,
				     later->place);
	}
}

/* Without the file, only sbatch can tell whether the plugin loads. */
static void check_fetched(struct doctor *doctor, const char *path)
{
	if (sbatch_has(sbatch_ask(doctor->arena), "moe-recipe"))
		DOCTOR_OK(doctor, CHECK_PLUGSTACK_LISTED,
			  "sbatch loads smoe; its line in the controller's %s cannot be checked "
			  "from here, so give any site= as --site",
			  path);
	else
		DOCTOR_ERROR(doctor, CHECK_PLUGSTACK_LISTED,
			     "install smoe's plugin on this machine, leave PlugStackConfig unset, "
			     "and list the plugin in that file itself, since Slurm does not send "
			     "the files that it includes",
			     "sbatch does not load smoe from the controller's %s, so it has no "
			     "--moe-recipe",
			     path);
}

void doctor_plugstack(struct doctor *doctor)
{
	const char *named = cluster_setting(&doctor->cluster, "PlugStackConfig");
	struct stack stack = { 0 };

	doctor->plugin_site = doctor->install.site_file;
	if (!doctor->cluster.config_file)
		return;
	if (!named)
		named = "plugstack.conf";
	const char *path = path_beside(doctor->arena, doctor->cluster.config_file, named);
	if (doctor->cluster.fetches_config && !file_exists(path)) {
		doctor->plugin_site_is_guess = true;
		check_fetched(doctor, path);
		return;
	}
	read_stack(doctor->arena, path, 0, &stack);
	for (size_t i = 0; i < stack.count; i++) {
		if (is_plugin(&stack.items[i], "spank_smoe")) {
			check_build(doctor, &stack.items[i]);
			check_order(doctor, &stack, &stack.items[i]);
			check_arguments(doctor, &stack.items[i]);
			return;
		}
	}
	DOCTOR_ERROR(doctor, CHECK_PLUGSTACK_LISTED,
		     text_format(doctor->arena, "end it with the line: optional %s/" PLUGIN_NAME,
				 doctor->install.plugin_dir),
		     "%s does not load smoe, so Slurm has no --moe-recipe", path);
}
