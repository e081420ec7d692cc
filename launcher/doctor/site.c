/* The site file and the site's recipes, read as the controller and the clients will read them. */
#include <pwd.h>
#include <string.h>

#include "core/base/number.h"
#include "core/base/text.h"
#include "core/plan/verdict.h"
#include "core/recipe/recipe_file.h"
#include "launcher/doctor/exam.h"

/* scontrol says "slurm(64030)", and slurm.conf just the name. */
static struct trust slurm_trust(const struct exam *exam)
{
	const char *user = cluster_setting(&exam->cluster, "SlurmUser");
	const char *digits = user ? strchr(user, '(') : NULL;

	if (digits++)
		return (struct trust){ (uid_t)number_scan(&digits, UINT32_MAX - 1) };
	const struct passwd *entry = user ? getpwnam(user) : NULL;
	return (struct trust){ entry ? entry->pw_uid : 0 };
}

static bool check_recipe(struct exam *exam, const struct catalog *catalog, const char *name)
{
	static const struct site bare;
	struct error error;
	struct verdict verdict;
	const struct recipe *recipe = recipe_load(exam->arena, catalog, name, &error);

	if (!recipe) {
		exam_find(exam, "site-recipe", SEVERITY_ERROR, "mend or remove the file", "%s",
			  error.message);
		return false;
	}
	if (verdict_reach(exam->arena, &(struct job){ .recipe = recipe, .site = &bare }, &verdict))
		return true;
	const struct finding *first = verdict.findings.items;
	while (first->severity != SEVERITY_ERROR)
		first++;
	exam_find(exam, "site-recipe", SEVERITY_ERROR,
		  text_format(exam->arena, "`smoe check %s` offers fixes",
			      text_shell_word(exam->arena, name)),
		  "%s cannot run as it is written: %s", recipe->files.items[0],
		  finding_line(exam->arena, first));
	return false;
}

static void check_recipes(struct exam *exam, const struct trust *trust)
{
	struct catalog catalog = site_catalog(&exam->site, exam->install.data_dir, trust);
	struct words names = catalog_names(exam->arena, &catalog, CATALOG_RECIPES);
	size_t sound = 0;

	for (size_t i = 0; i < catalog.site_dirs.count; i++)
		if (!file_exists(catalog.site_dirs.items[i]))
			exam_find(exam, "site-recipe", SEVERITY_WARNING,
				  "create it on the controller and the login nodes, or take it out",
				  "recipe_dirs names %s, which does not exist",
				  catalog.site_dirs.items[i]);
	for (size_t i = 0; i < names.count; i++) {
		size_t place = 0;

		catalog_find(exam->arena, &catalog, CATALOG_RECIPES, names.items[i], &place);
		if (place < catalog.site_dirs.count)
			sound += check_recipe(exam, &catalog, names.items[i]);
	}
	if (sound)
		exam_find(exam, "site-recipe", SEVERITY_NOTE, NULL,
			  "site recipes that can run: %zu", sound);
	for (size_t i = 0; i < exam->site.policy_count; i++) {
		const struct policy *policy = &exam->site.policies[i];

		for (size_t j = 0; j < policy->allow_recipes.patterns.count; j++) {
			struct words pattern = { &policy->allow_recipes.patterns.items[j], 1 };

			if (!exam_matches_any(&pattern, &names))
				exam_find(exam, "policy-names", SEVERITY_WARNING,
					  "`smoe list` shows the names",
					  "policy '%s' allows '%s', which matches no recipe",
					  policy->name, pattern.items[0]);
		}
	}
}

void exam_site(struct exam *exam, bool required)
{
	struct trust trust = slurm_trust(exam);
	struct error error;
	struct site safe;

	if (!required && !file_exists(exam->site_file)) {
		exam_find(exam, "site-file", SEVERITY_NOTE, NULL,
			  "there is no %s, and so no policy; `smoe doctor --suggest` prints one",
			  exam->site_file);
		return;
	}
	if (!site_load(exam->arena, exam->site_file, NULL, &exam->site, &error)) {
		exam->site = (struct site){ 0 };
		exam_find(exam, "site-file", SEVERITY_ERROR,
			  "mend it; smoe-site(5) lists the keys. Until then clients refuse recipe "
			  "jobs",
			  "%s", error.message);
		return;
	}
	bool is_safe = site_load(exam->arena, exam->site_file, &trust, &safe, &error);
	if (is_safe)
		exam_find(exam, "site-file", SEVERITY_NOTE, NULL,
			  "%s is valid: mode %s, policies: %zu", exam->site_file,
			  safe.warn_only ? "warn" : "enforce", safe.policy_count);
	else
		exam_find(exam, "site-unsafe", SEVERITY_ERROR,
			  "let only root or Slurm's user own and write the file and each directory "
			  "above it",
			  "%s", error.message);
	check_recipes(exam, is_safe ? &trust : NULL);
	if (exam->site.policy_count && !file_is_trusted(exam->install.data_dir, &trust, &error))
		exam_find(exam, "site-unsafe", SEVERITY_ERROR,
			  "install smoe where only root can write; the controller will not read "
			  "these recipes",
			  "%s", error.message);
}
