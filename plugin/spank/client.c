#include "spank/client.h"

#include <errno.h>
#include <pwd.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "core/env/ledger.h"
#include "core/recipe/overrides.h"
#include "core/recipe/recipe_file.h"
#include "spank/internals.h"

void client_refuse(const char *format, ...)
{
	struct arena scratch = { 0 };
	struct text message = { .arena = &scratch };
	va_list args;

	va_start(args, format);
	text_addv(&message, format, args);
	va_end(args);
	client_say(&scratch, SEVERITY_ERROR, text_string(&message));
	arena_release(&scratch);
	exit(1);
}

void client_say(struct arena *arena, enum severity severity, const char *message)
{
	if (severity == SEVERITY_NOTE && internals_get(arena, "quiet"))
		return;
	fprintf(stderr, "%s: %s%ssmoe: %s\n", program_invocation_short_name,
		severity == SEVERITY_NOTE ? "" : severity_names[severity],
		severity == SEVERITY_NOTE ? "" : ": ", text_printable(arena, message));
}

void client_report(const struct findings *findings)
{
	enum severity least = findings_refuse(findings) ? SEVERITY_WARNING : SEVERITY_NOTE;

	for (enum severity severity = 0; severity <= least; severity++)
		for (size_t i = 0; i < findings->count; i++)
			if (findings->items[i].severity == severity)
				client_say(findings->arena, severity,
					   finding_line(findings->arena, &findings->items[i]));
}

void client_warn_of_nested_job(struct arena *arena)
{
	client_say(arena, SEVERITY_WARNING,
		   "the new job gets neither this job's recipe nor its variables; "
		   "--moe-recipe=inherit passes them on [nested-job]");
}

void client_change_environment(const struct variables *changes)
{
	for (size_t i = 0; i < changes->count; i++) {
		if (changes->items[i].value)
			setenv(changes->items[i].name, changes->items[i].value, 1);
		else
			unsetenv(changes->items[i].name);
	}
}

void client_restore_environment(struct arena *arena)
{
	if (!getenv(LEDGER_VARIABLE))
		return;
	struct ledger ledger = ledger_read(arena, (const char *const *)environ);
	struct variables changes = ledger_changes(arena, &ledger, &(struct variables){ 0 });
	client_change_environment(&changes);
}

/* Slurm splits --export at commas that are outside quotes, and drops the quotes. */
static struct words export_items(struct arena *arena, const char *list)
{
	struct words items = { 0 };

	while (*list) {
		struct text item = { .arena = arena };

		for (char quote = '\0'; *list && (quote || *list != ','); list++) {
			if (*list == quote)
				quote = '\0';
			else if (!quote && (*list == '"' || *list == '\''))
				quote = *list;
			else
				text_append(&item, list, 1);
		}
		words_add(arena, &items, text_string(&item));
		list += *list == ',';
	}
	return items;
}

const char *const *client_exported_environment(struct arena *arena)
{
	const char *option = internals_get(arena, "export");
	struct words items = export_items(arena, option ? option : "ALL");
	struct words exported = { 0 };
	bool all = false;

	for (size_t i = 0; i < items.count; i++) {
		const char *item = items.items[i];

		all |= strcasecmp(item, "ALL") == 0;
		if (strchr(item, '='))
			words_add(arena, &exported, item);
		else if (*item && getenv(item))
			words_add(arena, &exported,
				  text_format(arena, "%s=%s", item, getenv(item)));
	}
	for (char **entry = environ; all && *entry; entry++)
		words_add(arena, &exported, arena_strdup(arena, *entry));
	words_add(arena, &exported, NULL);
	return exported.items;
}

struct identity client_identity(struct arena *arena, const struct site *site)
{
	const struct passwd *user = site->policy_count ? getpwuid(getuid()) : NULL;
	const char *account = internals_get(arena, "account");
	const char *qos = internals_get(arena, "qos");

	return (struct identity){ user ? arena_strdup(arena, user->pw_name) : NULL,
				  account ? text_lower(arena, account) : NULL,
				  qos ? text_lower(arena, qos) : NULL };
}

const struct site *client_site(struct plugin *plugin)
{
	struct site *site = arena_alloc(&plugin->arena, 1, sizeof(*site));
	struct error error;

	if (!plugin_load_site(plugin, site, &error))
		client_refuse("%s", error.message);
	return site;
}

static struct frozen starting_plan(struct arena *arena, const char *reference,
				   const struct catalog *catalog, const char *enclosing)
{
	bool inherits = !reference || text_equal(reference, "inherit");
	struct frozen frozen = { 0 };
	struct error error;

	if (inherits && !enclosing)
		client_refuse("%s", reference ? "--moe-recipe=inherit works only inside a job that "
						"has a recipe; name one instead"
					      : "the other --moe options need a recipe; add "
						"--moe-recipe=NAME");
	if (inherits ? !frozen_read(arena, enclosing, &frozen, &error)
		     : !(frozen.recipe = recipe_load(arena, catalog, reference, &error)))
		client_refuse("%s", error.message);
	return frozen;
}

struct frozen client_plan(struct plugin *plugin, const struct site *site, const char *enclosing)
{
	struct arena *arena = &plugin->arena;
	const struct choices *choices = &plugin->choices;
	struct catalog catalog = site_catalog(site, plugin_install(plugin).data_dir, NULL);
	struct frozen frozen = starting_plan(arena, choices->recipe, &catalog, enclosing);
	size_t inherited = frozen.recipe->overrides.count;
	struct error error;

	if (!overrides_apply_texts(arena, &catalog, frozen.recipe, &choices->sets, &error))
		client_refuse("--moe-set: %s", error.message);
	for (size_t i = inherited; i < frozen.recipe->overrides.count; i++)
		if (comma_list_has("gpus,gpus_per_node,spare_nodes",
				   override_key(arena, frozen.recipe->overrides.items[i])))
			frozen.nodes = frozen.gpus_per_node = 0;
	if (!overrides_skip(arena, frozen.recipe, words_join(arena, &choices->skips, ","), &error))
		client_refuse("--moe-skip: %s", error.message);
	if (choices->bind && !bind_mode_parse(choices->bind, &frozen.bind, &error))
		client_refuse("--moe-bind: %s", error.message);
	return frozen;
}

void client_freeze(spank_t spank, struct arena *arena, struct frozen *frozen)
{
	struct error error;
	const char *text = frozen_write(arena, frozen, &error);

	if (!text)
		client_refuse("%s", error.message);
	/* The first reaches the controller; a lone srun passes only the second to its tasks. */
	if (spank_job_control_setenv(spank, FROZEN_NAME, text, 1) != ESPANK_SUCCESS ||
	    setenv(FROZEN_VARIABLE, text, 1) != 0)
		client_refuse("cannot store the plan in the job");
}
