/* Checks the site file and the site's recipes, reading them as the controller and clients do. */
#include "core/base/text.h"
#include "core/job/verdict.h"
#include "core/recipe/recipe_file.h"
#include "launcher/doctor/doctor.h"

static bool check_recipe(struct doctor *doctor, const struct catalog *catalog, const char *name)
{
	struct error error;
	struct verdict verdict;
	const struct recipe *recipe = recipe_load(doctor->arena, catalog, name, &error);

	if (!recipe) {
		DOCTOR_ERROR(doctor, CHECK_SITE_RECIPE, "mend or remove the file", "%s",
			     error.message);
		return false;
	}
	if (verdict_reach(doctor->arena, &(struct job){ .recipe = recipe }, &verdict))
		return true;
	const struct finding *first = findings_first_error(&verdict.findings);
	DOCTOR_ERROR(doctor, CHECK_SITE_RECIPE,
		     text_format(doctor->arena, "`smoe check %s` offers fixes",
				 text_shell_word(doctor->arena, name)),
		     "%s cannot run as it is written: %s", recipe->files.items[0],
		     finding_line(doctor->arena, first));
	return false;
}

static void check_recipes(struct doctor *doctor, const struct trust *trust)
{
	struct catalog catalog = site_catalog(&doctor->site, doctor->install.data_dir, trust);
	struct words names = catalog_names(doctor->arena, &catalog, CATALOG_RECIPES);
	size_t sound = 0;

	for (size_t i = 0; i < catalog.site_dirs.count; i++)
		if (!file_exists(catalog.site_dirs.items[i]))
			DOCTOR_WARN(
				doctor, CHECK_SITE_RECIPE,
				"create it on the controller and the login nodes, or take it out",
				"recipe_dirs names %s, which does not exist",
				catalog.site_dirs.items[i]);
	for (size_t i = 0; i < names.count; i++) {
		size_t place = 0;

		catalog_find(doctor->arena, &catalog, CATALOG_RECIPES, names.items[i], &place);
		if (place < catalog.site_dirs.count)
			sound += check_recipe(doctor, &catalog, names.items[i]);
	}
	if (sound)
		DOCTOR_OK(doctor, CHECK_SITE_RECIPE, "site recipes that can run: %zu", sound);
}

void doctor_site(struct doctor *doctor, bool required)
{
	struct trust trust = cluster_trust(&doctor->cluster);
	struct error error;
	struct site safe;

	if (!required && !file_exists(doctor->site_file)) {
		DOCTOR_OK(doctor, CHECK_SITE_FILE,
			  "this machine has no %s; `smoe doctor --suggest` prints one",
			  doctor->site_file);
		return;
	}
	if (!site_load(doctor->arena, doctor->site_file, NULL, &doctor->site, &error)) {
		doctor->site = (struct site){ 0 };
		DOCTOR_ERROR(
			doctor, CHECK_SITE_FILE,
			"mend it; smoe-site(5) lists the keys. Until then clients refuse recipe "
			"jobs",
			"%s", error.message);
		return;
	}
	bool is_safe = site_load(doctor->arena, doctor->site_file, &trust, &safe, &error);
	if (is_safe)
		DOCTOR_OK(doctor, CHECK_SITE_FILE, "%s is valid: mode %s, policies: %zu",
			  doctor->site_file, safe.warn_only ? "warn" : "enforce",
			  safe.policy_count);
	else
		DOCTOR_ERROR(
			doctor, CHECK_SITE_UNSAFE,
			"let only root or Slurm's user own and write the file and each directory "
			"above it",
			"%s", error.message);
	check_recipes(doctor, is_safe ? &trust : NULL);
	if (doctor->site.policy_count && !file_is_trusted(doctor->install.data_dir, &trust, &error))
		DOCTOR_ERROR(doctor, CHECK_SITE_UNSAFE,
			     "install smoe where only root can write; the controller will not read "
			     "these recipes",
			     "%s", error.message);
}
