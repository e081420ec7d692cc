#include "launcher/commands.h"
#include "launcher/doctor/exam.h"
#include "launcher/json.h"
#include "launcher/terminal.h"

static void print_text(const struct findings *findings)
{
	static const char *const labels[SEVERITY_COUNT] = { "error", "warning", "ok" };
	static const char *const styles[SEVERITY_COUNT] = { STYLE_RED, STYLE_YELLOW, STYLE_GREEN };

	for (size_t i = 0; i < findings->count; i++) {
		const struct finding *finding = &findings->items[i];

		printf("%s: %s\n",
		       terminal_styled(findings->arena, stdout, styles[finding->severity],
				       labels[finding->severity]),
		       finding->cure ? finding_line(findings->arena, finding) : finding->message);
		if (finding->cure)
			printf("  cure: %s\n", finding->cure);
	}
}

static void print_json(const struct findings *findings)
{
	json_object *root = json_object_new_object();
	json_object *faults = json_object_new_array();
	json_object *passed = json_object_new_array();

	for (size_t i = 0; i < findings->count; i++) {
		const struct finding *finding = &findings->items[i];
		json_object *object = json_object_new_object();

		json_put(object, "rule", json_text(finding->rule));
		json_put(object, "message", json_text(finding->message));
		if (finding->cure) {
			json_put(object, "severity", json_text(severity_names[finding->severity]));
			json_put(object, "cure", json_text(finding->cure));
		}
		json_object_array_add(finding->cure ? faults : passed, object);
	}
	json_put(root, "ok", json_object_new_boolean(!findings_refuse(findings)));
	json_put(root, "findings", faults);
	json_put(root, "passed", passed);
	json_print(root);
}

static int suggest(const struct cli *cli, const struct cluster *cluster)
{
	const char *site = exam_suggest(cli->arena, cluster);

	if (cli_value(cli, "json")) {
		json_object *root = json_object_new_object();

		json_put(root, "site", json_text(site));
		json_print(root);
	} else {
		fputs(site, stdout);
	}
	return EXIT_FINE;
}

static int run(struct cli *cli)
{
	struct exam exam = { .arena = cli->arena,
			     .install = cli->install,
			     .findings = findings_for(cli->arena, NULL) };
	const char *named = cli_value(cli, "site");
	struct error error;
	bool running = cluster_survey(cli->arena, &exam.cluster, &error);

	if (cli_value(cli, "suggest"))
		return running ? suggest(cli, &exam.cluster) : cli_fail(&error);
	if (!running)
		exam_find(&exam, "slurm", SEVERITY_ERROR,
			  "run this where Slurm's commands work; if slurmctld is down, its log "
			  "says why",
			  "partitions and nodes are not checked: %s", error.message);
	exam_plugstack(&exam);
	exam.site_file = named ? named : exam.plugin_site;
	exam_site(&exam, named != NULL);
	exam_controller(&exam);
	exam_hardware(&exam);
	if (cli_value(cli, "json"))
		print_json(&exam.findings);
	else
		print_text(&exam.findings);
	return findings_refuse(&exam.findings) ? EXIT_REFUSED : EXIT_FINE;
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
