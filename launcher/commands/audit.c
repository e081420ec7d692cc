/*
 * `smoe audit`: replays the site's policies over Slurm's jobs, and prints the tally as text or
 * JSON.
 */
#include "launcher/audit/gaps.h"
#include "launcher/audit/sources.h"
#include "launcher/commands.h"
#include "launcher/job.h"
#include "launcher/json.h"
#include "launcher/terminal.h"

#define DEFAULT_START "now-7days"

struct audit {
	struct arena *arena;
	const struct site *site;
	const char *start; /* NULL if only the queue was read */
	struct replay replay;
	struct gaps gaps;
};

static bool is_clean(const struct replay *replay)
{
	return !replay->refused && !replay->unsure;
}

static void add_user_row(struct table *table, const struct user_tally *user)
{
	struct arena *arena = table->arena;
	struct text broken = { .arena = arena };
	struct text examples = { .arena = arena };

	for (size_t i = 0; i < user->rule_count; i++) {
		text_separate(&broken, ", ");
		text_add(&broken, "%s (%ld)", user->rules[i].rule, user->rules[i].refused);
	}
	for (size_t i = 0; i < user->examples.count; i++) {
		text_separate(&examples, " ");
		text_add(&examples, "%ld", user->examples.items[i]);
	}
	for (size_t i = 0;
	     i < user->unsure_examples.count && i + user->examples.count < MAX_EXAMPLES; i++) {
		text_separate(&examples, " ");
		text_add(&examples, "%ld?", user->unsure_examples.items[i]);
	}
	const char *most_gpus = NULL;

	if (user->most_gpus)
		most_gpus = text_format(arena, "%ld", user->most_gpus);
	table_row(table, user->user, text_format(arena, "%ld", user->refused),
		  text_format(arena, "%ld", user->unsure), most_gpus, examples.data, broken.data);
}

static void print_policy(struct arena *arena, const struct policy_tally *tally)
{
	struct table table = { .arena = arena,
			       .columns = 6,
			       .right_aligned = 1 << 1 | 1 << 2 | 1 << 3,
			       .headed = true,
			       .indent = "  " };

	printf("policy '%s' matches %ld job%s and would refuse %ld",
	       text_printable(arena, tally->policy->name), tally->matched, plural(tally->matched),
	       tally->refused);
	if (tally->unsure)
		printf("; unsure of %ld", tally->unsure);
	putchar('\n');
	table_row(&table, "USER", "REFUSED", "UNSURE", "MOST GPUS", "NEWEST JOBS", "RULES");
	for (size_t i = 0; i < tally->user_count; i++)
		add_user_row(&table, &tally->users[i]);
	if (tally->user_count)
		table_print(&table, stdout);
	putchar('\n');
}

static void print_text(const struct audit *audit)
{
	struct arena *arena = audit->arena;
	const struct replay *replay = &audit->replay;

	for (size_t i = 0; i < audit->site->policy_count; i++)
		print_policy(arena, &replay->policies[i]);
	for (size_t i = 0; i < audit->gaps.count; i++)
		printf("%s: %s [%s]\n", terminal_styled(arena, stdout, STYLE_YELLOW, "note"),
		       audit->gaps.items[i].message, audit->gaps.items[i].name);
	printf("Of %ld job%s in the queue", replay->jobs, plural(replay->jobs));
	if (audit->start)
		printf(" and in sacct since %s", text_printable(arena, audit->start));
	printf(", %ld would be refused", replay->refused);
	if (replay->unsure)
		printf(" and %ld could not be judged", replay->unsure);
	puts(".");
}

static json_object *json_ids(const struct numbers *ids)
{
	json_object *array = json_object_new_array();

	for (size_t i = 0; i < ids->count; i++)
		json_object_array_add(array, json_object_new_int64(ids->items[i]));
	return array;
}

static json_object *json_user(const struct user_tally *user)
{
	json_object *broken = json_object_new_object();

	for (size_t i = 0; i < user->rule_count; i++)
		JSON_ADD(broken,
			 { user->rules[i].rule, json_object_new_int64(user->rules[i].refused) });
	return JSON_OBJECT({ "user", json_text(user->user) },
			   { "refused", json_object_new_int64(user->refused) },
			   { "unsure", json_object_new_int64(user->unsure) },
			   { "most_gpus", json_known(user->most_gpus) }, { "rules", broken },
			   { "examples", json_ids(&user->examples) },
			   { "unsure_examples", json_ids(&user->unsure_examples) });
}

static json_object *json_policy(const struct policy_tally *tally)
{
	json_object *users = json_object_new_array();

	for (size_t i = 0; i < tally->user_count; i++)
		json_object_array_add(users, json_user(&tally->users[i]));
	return JSON_OBJECT({ "name", json_text(tally->policy->name) },
			   { "matched", json_object_new_int64(tally->matched) },
			   { "refused", json_object_new_int64(tally->refused) },
			   { "unsure", json_object_new_int64(tally->unsure) }, { "users", users });
}

static void print_json(const struct audit *audit)
{
	const struct replay *replay = &audit->replay;
	json_object *policies = json_object_new_array();
	json_object *notes = json_object_new_array();

	for (size_t i = 0; i < audit->site->policy_count; i++)
		json_object_array_add(policies, json_policy(&replay->policies[i]));
	for (size_t i = 0; i < audit->gaps.count; i++)
		json_object_array_add(
			notes, JSON_OBJECT({ "name", json_text(audit->gaps.items[i].name) },
					   { "message", json_text(audit->gaps.items[i].message) }));
	json_print(JSON_OBJECT({ "ok", json_object_new_boolean(is_clean(replay)) },
			       { "starttime", json_text(audit->start) },
			       { "jobs", json_object_new_int64(replay->jobs) },
			       { "refused", json_object_new_int64(replay->refused) },
			       { "unsure", json_object_new_int64(replay->unsure) },
			       { "policies", policies }, { "notes", notes }));
}

static int run(struct cli *cli)
{
	struct error error;
	struct audit audit = { .arena = cli->arena, .site = job_site(cli, &error) };
	const char *start = cli_value(cli, "starttime");
	struct audited_jobs records = { 0 };
	struct cluster cluster;

	if (!audit.site)
		return cli_fail(&error);
	if (!audit.site->path)
		return cli_misuse(cli, "there is no site file; name one with --site");
	if (!audit.site->policy_count)
		return cli_misuse(cli, "%s has no policies to replay", audit.site->path);
	if (!cluster_survey(cli->arena, &cluster, &error) ||
	    !queue_read(&cluster, &records, &error))
		return cli_fail(&error);
	if (cluster_has_database(&cluster))
		audit.start = text_or_else(start, DEFAULT_START);
	if (audit.start && !history_read(&cluster, audit.start, &records, &error))
		return cli_fail(&error);
	audit.replay = replay_run(cli->arena, audit.site, cli->install.data_dir, &records);
	audit.gaps = gaps_find(&cluster, &audit.replay);
	if (cli_value(cli, "json"))
		print_json(&audit);
	else
		print_text(&audit);
	if (is_clean(&audit.replay))
		return EXIT_FINE;
	return EXIT_REFUSED;
}

const struct command audit_command = {
	.name = "audit",
	.summary = "show which queued and past jobs a policy would refuse",
	.usage = "[OPTIONS]",
	.about = "Replays the site file's policies over the queue and sacct, and counts what each "
		 "would\n"
		 "refuse, by user. It changes nothing, and the file's mode makes no difference.\n",
	.examples = "  smoe audit --site new-site.yaml\n"
		    "  smoe audit --site new-site.yaml --starttime now-90days --json\n",
	.groups = OPTIONS_SITE | OPTIONS_JSON,
	.options =
		(const struct cli_option[]){
			{ "starttime", 'S', "TIME",
			  "how far back to go, as for sacct; by default " DEFAULT_START },
			{ 0 },
		},
	.run = run,
};
