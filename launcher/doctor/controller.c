/*
 * Checks that the running controller calls smoe, with a module that loads and the same site file as
 * the clients. The script and the module say so themselves: see job_submit/probe.h.
 */
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "core/base/process.h"
#include "core/base/text.h"
#include "job_submit/probe.h"
#include "launcher/doctor/doctor.h"

#define TIMEOUT_SECONDS 15

/*
 * All that sbatch prints, or NULL. It gets no SBATCH_ variable, which could stop it before it asks.
 */
static const char *ask_controller(struct arena *arena, struct error *error)
{
	static const char comment[] = "--comment=" PROBE_COMMENT;
	struct words environment = { 0 };
	const char *output = NULL;

	for (char **entry = environ; *entry; entry++)
		if (!text_after(*entry, "SBATCH_"))
			words_add(arena, &environment, *entry);
	words_add(arena, &environment, NULL);
	struct process sbatch = { .argv = words_from(
					  arena, (const char *[]){ "sbatch", "--test-only", comment,
								   "--wrap=true", NULL }),
				  .environment = environment.items,
				  .output = STREAM_CAPTURED,
				  .errors = STREAM_CAPTURED,
				  .timeout_seconds = TIMEOUT_SECONDS };
	process_run(arena, &sbatch, &output, error);
	return output;
}

static const char *said(struct arena *arena, const char *answer, const char *name)
{
	const char *value = strstr(answer, text_format(arena, "smoe: %s=", name));

	if (!value)
		return NULL;
	value = strchr(value, '=') + 1;
	return arena_strndup(arena, value, strcspn(value, "\n"));
}

static void check_module(struct doctor *doctor, const char *answer)
{
	struct arena *arena = doctor->arena;
	const char *problem = said(arena, answer, "problem");
	const char *module = said(arena, answer, "module");
	const char *ours = said(arena, answer, "built_for");
	const char *theirs = said(arena, answer, "lua");
	const char *cure = text_format(
		arena, "install smoe on the controller, built with ./configure --with-lua=%s",
		theirs + strcspn(theirs, "5"));

	if (problem)
		DOCTOR_ERROR(doctor, CHECK_LUA_MODULE, cure,
			     "the Lua module %s is missing or does not load: %s", module, problem);
	else if (!ours || !text_equal(said(arena, answer, "version"), PACKAGE_VERSION))
		DOCTOR_WARN(
			doctor, CHECK_LUA_VERSION,
			"restart slurmctld, so that it loads the module that came with this smoe",
			"%s is from another version of smoe than " PACKAGE_VERSION, module);
	else if (!text_equal(theirs, ours))
		DOCTOR_ERROR(doctor, CHECK_LUA_VERSION, cure,
			     "%s was built for %s, but Slurm runs %s", module, ours, theirs);
	else
		DOCTOR_OK(doctor, CHECK_LUA_VERSION, "%s is built for %s", module, ours);
}

static bool same_file(const char *a, const char *b)
{
	char resolved[2][PATH_MAX];

	if (realpath(a, resolved[0]))
		a = resolved[0];
	if (realpath(b, resolved[1]))
		b = resolved[1];
	return text_equal(a, b);
}

static void check_settings(struct doctor *doctor, const char *answer, const char *path)
{
	struct arena *arena = doctor->arena;
	const char *site = said(arena, answer, "site");
	const char *user_problem = said(arena, answer, "user_problem");

	if (site && !doctor->plugin_site_is_guess && !same_file(site, doctor->plugin_site))
		DOCTOR_ERROR(
			doctor, CHECK_SITE_DIFFERS,
			text_format(arena, "set site = \"%s\" in %s", doctor->plugin_site, path),
			"clients read %s, but the controller reads %s", doctor->plugin_site, site);
	else if (said(arena, answer, "site_missing"))
		DOCTOR_ERROR(
			doctor, CHECK_SITE_FILE,
			"create it on the controller; an empty file means no policy",
			"the controller has no %s, so on_error decides on every GPU job, at the "
			"latest after its next restart",
			site);
	else
		DOCTOR_OK(doctor, CHECK_ENFORCEMENT, "the controller runs smoe from %s", path);
	if (user_problem)
		DOCTOR_ERROR(
			doctor, CHECK_USER_LOOKUP,
			"on the controller, see that `id USER` and `getent group GROUP` answer "
			"at once",
			"a policy goes by users or groups, so on_error decides on your GPU "
			"jobs: %s",
			user_problem);
	if (text_equal(said(arena, answer, "on_error"), "admit") && !doctor->site.warn_only &&
	    doctor->site.policy_count)
		DOCTOR_WARN(doctor, CHECK_ON_ERROR,
			    text_format(arena,
					"after the roll-out, set on_error = \"refuse\" in %s",
					path),
			    "on_error is admit, so a broken installation would lift the policy");
}

static void check_script(struct doctor *doctor, const char *path, const char *installed)
{
	struct arena *arena = doctor->arena;
	struct error error;
	const char *answer = ask_controller(arena, &error);

	if (!answer) {
		DOCTOR_WARN(doctor, CHECK_ENFORCEMENT, "run this where sbatch works",
			    "%s is not checked: %s", path, error.message);
	} else if (said(arena, answer, "lua") && said(arena, answer, "module")) {
		check_settings(doctor, answer, path);
		check_module(doctor, answer);
	} else if (doctor->site.policy_count) {
		DOCTOR_ERROR(doctor, CHECK_ENFORCEMENT,
			     text_format(arena,
					 "on the controller, end it with dofile(\"%s\"); after an "
					 "upgrade of smoe, restart slurmctld",
					 installed),
			     "%s does not call smoe, or then defines a hook that replaces smoe's, "
			     "so the controller may not enforce the policy; a trial job got: %s",
			     path, text_excerpt(arena, text_trim(arena, answer)));
	}
}

void doctor_controller(struct doctor *doctor)
{
	struct arena *arena = doctor->arena;
	const struct cluster *cluster = &doctor->cluster;
	const char *plugins = cluster_setting(cluster, "JobSubmitPlugins");
	const char *installed = text_format(arena, "%s/job_submit.lua", doctor->install.data_dir);
	bool runs_lua = comma_list_has(plugins, "lua") || comma_list_has(plugins, "job_submit/lua");

	if (!cluster->config_file)
		return;
	/*
	 * A running controller names its own slurm.conf, which may be elsewhere than this
	 * machine's.
	 */
	const char *own = cluster_setting(cluster, "SLURM_CONF");
	if (!own)
		own = cluster->config_file;
	const char *path = path_beside(arena, own, "job_submit.lua");
	if (runs_lua && cluster->running)
		check_script(doctor, path, installed);
	else if (!runs_lua && doctor->site.policy_count)
		DOCTOR_ERROR(
			doctor, CHECK_ENFORCEMENT,
			text_format(arena,
				    "link %s as %s, and set JobSubmitPlugins=lua in slurm.conf",
				    installed, path),
			"the controller does not enforce the policy, so any user can skip it");
	if (doctor->site.policy_count && cluster_setting(cluster, "PluginDir") &&
	    !cluster_find_plugin(cluster, "job_submit_lua.so"))
		DOCTOR_ERROR(doctor, CHECK_LUA_PLUGIN,
			     "on the controller, install a Slurm that was built with Lua",
			     "Slurm's PluginDir has no job_submit_lua.so");
}
