/* Whether the controller really runs smoe's check, and on the same site file. */
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "core/base/text.h"
#include "launcher/doctor/binary.h"
#include "launcher/doctor/exam.h"

#define OUR_MARK "luaopen_smoe"

/* A Lua script's lines, without comments. None if it cannot be read. */
static struct words code_in(struct arena *arena, const char *path)
{
	struct error absent;
	struct words lines = words_split(arena, file_read(arena, path, NULL, NULL, &absent), "\n");

	for (size_t i = 0; i < lines.count; i++) {
		const char *comment = strstr(lines.items[i], "--");

		if (comment)
			lines.items[i] = arena_strndup(arena, lines.items[i],
						       (size_t)(comment - lines.items[i]));
	}
	return lines;
}

/* The first line from `from` on that holds `part`; else the count. */
static size_t line_with(const struct words *lines, size_t from, const char *part)
{
	while (from < lines->count && !strstr(lines->items[from], part))
		from++;
	return from;
}

/* The string in `name = "..."` or `name("...")`. */
static const char *string_after(struct arena *arena, const char *line, const char *name)
{
	for (const char *at = strstr(line, name); at; at = strstr(at + 1, name)) {
		const char *quote = at + strlen(name);

		quote += strspn(quote, " \t=(");
		if ((at == line || strchr(" \t{,.", at[-1])) && (*quote == '"' || *quote == '\''))
			return arena_strndup(arena, quote + 1,
					     (size_t)(strchrnul(quote + 1, *quote) - quote - 1));
	}
	return NULL;
}

static const char *setting(struct arena *arena, const struct words *lines, const char *name)
{
	const char *value = NULL;

	for (size_t i = 0; !value && i < lines->count; i++)
		value = string_after(arena, lines->items[i], name);
	return value;
}

/* The site's lines from its `smoe` table on, then ours: so the first of a setting counts. */
static struct words settings_through(struct arena *arena, const struct words *script, size_t call,
				     const struct words *ours)
{
	struct words lines = { 0 };

	for (size_t i = line_with(script, 0, "smoe ="); i < call; i++)
		words_add(arena, &lines, script->items[i]);
	for (size_t i = 0; i < ours->count; i++)
		words_add(arena, &lines, ours->items[i]);
	return lines;
}

/* The lines that hold smoe's settings; none, with `why` filled in, if smoe is not called. */
static struct words our_lines(struct arena *arena, const char *path, const char **why)
{
	struct words script = code_in(arena, path);

	*why = script.count ? "does not call smoe" : "cannot be read on this machine";
	if (line_with(&script, 0, OUR_MARK) < script.count)
		return script;
	for (size_t i = 0; i < script.count; i++) {
		const char *called = string_after(arena, script.items[i], "dofile");
		struct words ours = called ? code_in(arena, called) : (struct words){ 0 };

		if (line_with(&ours, 0, OUR_MARK) == ours.count)
			continue;
		if (line_with(&script, i, "function slurm_job_") == script.count)
			return settings_through(arena, &script, i, &ours);
		*why = "defines its own hooks after calling smoe, and so replaces smoe's";
	}
	return (struct words){ 0 };
}

static void check_module(struct exam *exam, const char *module)
{
	const char *host = cluster_find_plugin(&exam->cluster, "job_submit_lua.so");
	uint32_t theirs = host ? binary_lua_version(host) : 0;
	uint32_t ours = binary_constant(module, "smoe_lua_version");

	if (!host && cluster_setting(&exam->cluster, "PluginDir"))
		exam_find(exam, "lua-plugin", SEVERITY_ERROR,
			  "on the controller, install a Slurm that was built with Lua",
			  "Slurm's PluginDir has no job_submit_lua.so");
	if (!ours)
		exam_find(exam, "lua-module", SEVERITY_ERROR,
			  "install smoe on the controller, configured with Lua's headers present",
			  "the Lua module %s is %s", module,
			  file_exists(module) ? "not smoe's" : "missing");
	else if (theirs && theirs != ours)
		exam_find(exam, "lua-version", SEVERITY_ERROR,
			  text_format(exam->arena, "rebuild smoe with ./configure --with-lua=%u.%u",
				      theirs / 100, theirs % 100),
			  "%s was built for Lua %u.%u, but Slurm runs Lua %u.%u", module,
			  ours / 100, ours % 100, theirs / 100, theirs % 100);
	else
		exam_find(exam, "lua-version", SEVERITY_NOTE, NULL, "%s is built for Lua %u.%u",
			  module, ours / 100, ours % 100);
}

static bool same_file(const char *a, const char *b)
{
	char resolved[2][PATH_MAX];

	return text_equal(realpath(a, resolved[0]) ? resolved[0] : a,
			  realpath(b, resolved[1]) ? resolved[1] : b);
}

static void check_settings(struct exam *exam, const struct words *lines, const char *path)
{
	const char *named = setting(exam->arena, lines, "site");
	const char *site = named ? named : exam->install.site_file;

	if (!same_file(site, exam->plugin_site))
		exam_find(exam, "site-differs", SEVERITY_ERROR,
			  text_format(exam->arena, "set site = \"%s\" in %s", exam->plugin_site,
				      path),
			  "clients read %s, but the controller reads %s", exam->plugin_site, site);
	else if (named && !file_exists(named))
		exam_find(exam, "site-file", SEVERITY_ERROR, "create it, or set site = nil",
			  "%s names the site file %s, which does not exist", path, named);
	else
		exam_find(exam, "enforcement", SEVERITY_NOTE, NULL,
			  "the controller runs smoe from %s", path);
	if (text_equal(setting(exam->arena, lines, "on_error"), "admit") && !exam->site.warn_only &&
	    exam->site.policy_count)
		exam_find(exam, "on-error", SEVERITY_WARNING,
			  text_format(exam->arena,
				      "after the roll-out, set on_error = \"refuse\" in %s", path),
			  "on_error is admit, so a broken installation would lift the policy");
}

static void check_accounting(struct exam *exam)
{
	const char *enforced = cluster_setting(&exam->cluster, "AccountingStorageEnforce");

	for (size_t i = 0;
	     (!enforced || text_equal(enforced, "none")) && i < exam->site.policy_count; i++) {
		const struct policy *policy = &exam->site.policies[i];

		if (policy->when.account.stated || policy->when.qos.stated)
			exam_find(
				exam, "policy-accounting", SEVERITY_WARNING,
				"set AccountingStorageEnforce=associations,qos in slurm.conf",
				"policy '%s' goes by account or QOS, but Slurm lets users name any",
				policy->name);
	}
}

void exam_controller(struct exam *exam)
{
	struct arena *arena = exam->arena;
	const char *plugins = cluster_setting(&exam->cluster, "JobSubmitPlugins");
	const char *installed = text_format(arena, "%s/job_submit.lua", exam->install.data_dir);
	const char *module = text_format(arena, "%s/controller.so", exam->install.module_dir);
	bool runs_lua = comma_list_has(plugins, "lua") || comma_list_has(plugins, "job_submit/lua");
	const char *why = NULL;

	if (!exam->cluster.config_file)
		return;
	const char *path = path_beside(arena, exam->cluster.config_file, "job_submit.lua");
	struct words lines = our_lines(arena, path, &why);
	const char *named = setting(arena, &lines, "module");
	if (runs_lua && lines.count)
		check_settings(exam, &lines, path);
	else if (exam->site.policy_count && !runs_lua)
		exam_find(exam, "enforcement", SEVERITY_ERROR,
			  text_format(arena,
				      "link %s as %s, and set JobSubmitPlugins=lua in slurm.conf",
				      installed, path),
			  "the controller does not enforce the policy, so any user can skip it");
	else if (exam->site.policy_count)
		exam_find(exam, "enforcement", SEVERITY_ERROR,
			  text_format(arena, "on the controller, end it with dofile(\"%s\")",
				      installed),
			  "%s %s, so the controller may not enforce the policy", path, why);
	if (exam->site.policy_count || (runs_lua && lines.count))
		check_module(exam, named ? named : module);
	check_accounting(exam);
}
