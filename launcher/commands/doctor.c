/* `smoe doctor`: runs the checks in launcher/doctor/, and prints their results as text or JSON. */
#include "core/base/text.h"
#include "launcher/commands.h"
#include "launcher/doctor/doctor.h"
#include "launcher/json.h"
#include "launcher/terminal.h"

static void print_text(const struct doctor *doctor)
{
	static const char *const labels[SEVERITY_COUNT] = { "error", "warning", "ok" };
	static const char *const styles[SEVERITY_COUNT] = { STYLE_RED, STYLE_YELLOW, STYLE_GREEN };

	for (size_t i = 0; i < doctor->result_count; i++) {
		const struct doctor_result *result = &doctor->results[i];

		printf("%s: %s",
		       terminal_styled(doctor->arena, stdout, styles[result->severity],
				       labels[result->severity]),
		       result->message);
		if (result->cure)
			printf(" [%s]\n  cure: %s", result->check, result->cure);
		putchar('\n');
	}
}

static void print_json(const struct doctor *doctor)
{
	json_object *faults = json_object_new_array();
	json_object *passed = json_object_new_array();

	for (size_t i = 0; i < doctor->result_count; i++) {
		const struct doctor_result *result = &doctor->results[i];
		json_object *object = JSON_OBJECT({ "rule", json_text(result->check) },
						  { "message", json_text(result->message) });

		if (!result->cure) {
			json_object_array_add(passed, object);
			continue;
		}
		JSON_ADD(object, { "severity", json_text(severity_names[result->severity]) },
			 { "cure", json_text(result->cure) });
		json_object_array_add(faults, object);
	}
	json_print(JSON_OBJECT({ "ok", json_object_new_boolean(!doctor->failed) },
			       { "findings", faults }, { "passed", passed }));
}

static int suggest(const struct cli *cli, const struct cluster *cluster)
{
	const char *site = doctor_suggest(cli->arena, cluster);

	if (cli_value(cli, "json"))
		json_print(JSON_OBJECT({ "site", json_text(site) }));
	else
		fputs(site, stdout);
	return EXIT_FINE;
}

static int run(struct cli *cli)
{
	struct doctor doctor = { .arena = cli->arena, .install = cli->install };
	const char *named = cli_value(cli, "site");
	struct error error;
	bool running = cluster_survey(cli->arena, &doctor.cluster, &error);

	if (cli_value(cli, "suggest") && !running)
		return cli_fail(&error);
	if (cli_value(cli, "suggest"))
		return suggest(cli, &doctor.cluster);
	if (!running)
		DOCTOR_ERROR(&doctor, CHECK_SLURM,
			     "run this where Slurm's commands work; if slurmctld is down, its log "
			     "says why",
			     "partitions and nodes are not checked: %s", error.message);
	doctor_plugstack(&doctor);
	doctor.site_file = text_or_else(named, doctor.plugin_site);
	doctor_site(&doctor, named != NULL);
	doctor_rehearsal(&doctor);
	doctor_controller(&doctor);
	doctor_accounts(&doctor);
	doctor_policy_names(&doctor);
	doctor_hardware(&doctor);
	if (cli_value(cli, "json"))
		print_json(&doctor);
	else
		print_text(&doctor);
	if (doctor.failed)
		return EXIT_REFUSED;
	return EXIT_FINE;
}

const struct command doctor_command = {
	.name = "doctor",
	.summary = "check an installation and its site file",
	.usage = "[OPTIONS]",
	.about = "Looks for what breaks installations, and gives each fault's cure. It sees only "
		 "this\n"
		 "machine's files, so run it on the controller, a login node and a compute node.\n",
	.examples = "  smoe doctor\n"
		    "  smoe doctor --site new-site.yaml\n"
		    "  smoe doctor --suggest > site.yaml\n",
	.groups = OPTIONS_SITE | OPTIONS_JSON,
	.options =
		(const struct cli_option[]){
			{ "suggest", 0, NULL,
			  "print a starting site file for the running cluster" },
			{ 0 },
		},
	.run = run,
};
