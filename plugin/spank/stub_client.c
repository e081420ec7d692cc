/*
 * The stub in sbatch, salloc and srun. Whether a job asks for smoe is known only once its options
 * are parsed, so the stub first keeps what the client will have consumed or overwritten by then.
 */
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/base/limits.h"
#include "core/recipe/frozen.h"
#include "core/site/site_copy.h"
#include "core/step/step_config.h"
#include "spank/command_line.h"
#include "spank/options.h"
#include "spank/stub.h"

#define WRITER_MILLISECONDS 1000

static const struct module_kind kind = { CLIENT_MODULE, CLIENT_SYMBOL, PLUGIN_BUILD };

static const struct client_module *module;
static const char *problem; /* why the module could not be opened */

static bool open_module(struct plugin *plugin)
{
	struct error error;

	if (module || problem)
		return module != NULL;
	module = stub_open_module(plugin, &kind, &error);
	if (!module)
		problem = arena_strdup(&plugin->arena, error.message);
	return module != NULL;
}

static const char *keep_variable(struct plugin *plugin, const char *name)
{
	const char *value = getenv(name);

	if (!value)
		return NULL;
	return arena_strdup(&plugin->arena, value);
}

/* Whether a recipe is asked for, and sbatch itself will wait for the end of its input. */
static bool is_worth_waiting(struct arena *arena)
{
	struct words words = client_command_line(arena);
	bool asks = false;

	for (size_t i = 1; i < words.count; i++) {
		if (words.items[i][0] != '-' || text_after(words.items[i], "--wrap"))
			return false;
		asks |= text_after(words.items[i], "--moe-recipe") != NULL;
	}
	return asks;
}

static bool has_piped_input(struct arena *arena)
{
	struct pollfd input = { .fd = STDIN_FILENO };
	struct stat status;

	if (fstat(STDIN_FILENO, &status) != 0 || !S_ISFIFO(status.st_mode))
		return false;
	if (poll(&input, 1, 0) > 0)
		return true;
	return is_worth_waiting(arena) && poll(&input, 1, WRITER_MILLISECONDS) > 0;
}

/* tee() takes nothing from the pipe, which may be meant for the loop around this sbatch. */
static void keep_piped_script(struct plugin *plugin)
{
	int copy[2];

	if (!has_piped_input(&plugin->arena) || pipe2(copy, O_CLOEXEC) != 0)
		return;
	bool copied = tee(STDIN_FILENO, copy[1], LIMIT_FILE_BYTES, SPLICE_F_NONBLOCK) > 0;
	close(copy[1]);
	if (copied)
		plugin->piped_script = file_read_rest(&plugin->arena, copy[0]);
	close(copy[0]);
}

/* srun soon overwrites these variables with its own option. */
static void keep_reported_binding(struct plugin *plugin)
{
	if (!getenv("SLURM_CPU_BIND_TYPE"))
		return;
	plugin->reported_binding = keep_variable(plugin, "SLURM_CPU_BIND");
	plugin->reported_cpus = keep_variable(plugin, "SLURM_CPU_BIND_LIST");
}

void stub_client_init(struct plugin *plugin)
{
	bool allocates = spank_context() == S_CTX_ALLOCATOR;

	plugin->enclosing_plan = keep_variable(plugin, FROZEN_VARIABLE);
	plugin->enclosing_site = keep_variable(plugin, SITE_COPY_VARIABLE);
	if (allocates) {
		unsetenv(SITE_COPY_VARIABLE);
	} else {
		unsetenv(STEP_CONFIG_VARIABLE);
		keep_reported_binding(plugin);
	}
	/* A failure is reported after the options, so that --help still works. */
	if (plugin->enclosing_plan && open_module(plugin))
		module->init_in_job(plugin);
	if (allocates && client_is("sbatch")) {
		options_adopt_variables(plugin);
		keep_piped_script(plugin);
	}
}

/* Inside a job with a plan even --moe-recipe=none needs the module, to take that plan away. */
static bool needs_module(const struct plugin *plugin)
{
	if (plugin->enclosing_plan)
		return true;
	return options_given(&plugin->choices) && !text_equal(plugin->choices.recipe, "none");
}

void stub_client_post_opt(spank_t spank, struct plugin *plugin)
{
	plugin->components++;
	if (spank_context() == S_CTX_ALLOCATOR)
		plugin->used_variables = options_settle_variables(spank, plugin);
	if (!needs_module(plugin))
		return;
	if (!open_module(plugin)) {
		fprintf(stderr, "%s: error: smoe: %s\n", program_invocation_short_name, problem);
		exit(1);
	}
	module->post_opt(spank, plugin);
}

void stub_client_before_launch(spank_t spank, struct plugin *plugin)
{
	if (module)
		module->before_launch(spank, plugin);
}
