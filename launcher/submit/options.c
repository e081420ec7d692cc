#include "launcher/submit/options.h"

#include <stdlib.h>
#include <string.h>

#include "core/base/text.h"
#include "core/env/sbatch_variables.h"
#include "core/job/request.h"
#include "launcher/submit/sbatch.h"

/* Shorter names are not checked for typos: --net, short for --network, is one letter from --set. */
#define MIN_SLIP_LENGTH 4

#define SIZE_OPTIONS "give the size with --gpus, --nodes or --gpus-per-node"

enum arity {
	NO_VALUE,
	OPTIONAL_VALUE,
	NEEDS_VALUE
};

/*
 * The options of sbatch and its plugins that smoe must understand, as NAME or NAME/LETTER. Any
 * other is passed on. The start of a name counts as its abbreviation, so an option whose whole name
 * starts another's must be here too: cluster, container and extra.
 */
static const struct group {
	enum arity arity;
	enum option_use use;
	const char *names;
	const char *refusal;
} groups[] = {
	{ NEEDS_VALUE, USE_SMOE,
	  "ntasks/n ntasks-per-core ntasks-per-gpu ntasks-per-node ntasks-per-socket "
	  "ntasks-per-tres tasks-per-node",
	  "smoe starts one task for each GPU, or with --torchrun for each node; " SIZE_OPTIONS },
	{ NEEDS_VALUE, USE_SMOE, "gpus-per-socket gpus-per-task tres-per-task", SIZE_OPTIONS },
	{ NO_VALUE, USE_SMOE, "spread-job", SIZE_OPTIONS },
	{ NEEDS_VALUE, USE_SMOE, "distribution/m",
	  "groups need their ranks on consecutive nodes, which is the default" },
	{ NEEDS_VALUE, USE_SMOE, "nodefile/F", "name the nodes with --nodelist" },
	{ NEEDS_VALUE, USE_SMOE, "wrap", "put the command after --" },
	{ NEEDS_VALUE, USE_SMOE, "moe-recipe", "name the recipe without an option" },
	/* smoe's own options under other names. */
	{ NEEDS_VALUE, USE_SMOE, "gpus/G moe-bind moe-set moe-skip", NULL },
	{ NO_VALUE, USE_SMOE, "moe-deterministic", NULL },
	/* smoe reads these, or must know where they go. */
	{ NEEDS_VALUE, USE_JOB,
	  "container-id container-type cpus-per-gpu cpus-per-task/c export gpu-bind gres "
	  "job-name/J mem mem-per-cpu mem-per-gpu mincpus nodelist/w prefer tres-bind",
	  NULL },
	{ NEEDS_VALUE, USE_CONTAINER, "container-env container-mounts container-name", NULL },
	{ NO_VALUE, USE_CONTAINER,
	  "container-entrypoint container-entrypoint-log container-mount-home "
	  "container-readonly container-remap-root container-writable no-container-entrypoint "
	  "no-container-mount-home no-container-remap-root",
	  NULL },
	{ NEEDS_VALUE, USE_SUBMISSION, "export-file", NULL },
	{ NO_VALUE, USE_SUBMISSION,
	  "hold/H ignore-pbs parsable quiet/Q test-only usage verbose/v version/V wait/W", NULL },
	/* A letter may stand in a cluster such as -Ot5, and free text may start with a dash. */
	{ NO_VALUE, USE_JOB, "overcommit/O oversubscribe/s", NULL },
	{ NEEDS_VALUE, USE_JOB,
	  "array/a begin/b chdir/D cluster clusters/M comment constraint/C container core-spec/S "
	  "dependency/d error/e exclude/x extra extra-node-info/B input/i licenses/L output/o "
	  "time/t",
	  NULL },
	/* The word after one of these is not its value, and so may be the recipe. */
	{ OPTIONAL_VALUE, USE_JOB,
	  "consolidate-segments contiguous exclusive external get-user-env nice no-kill/k reboot "
	  "no-requeue oom-kill-step propagate requeue resv-ports spread-segments stepmgr "
	  "use-min-nodes",
	  NULL },
};

struct known {
	const char *name;
	char letter;
	struct group group;
};

struct parser {
	struct cli *cli;
	struct known *known;
	size_t count;
	char **next;	    /* the words not yet read, up to a NULL */
	size_t first_guess; /* counted from 1: the first option whose value is only a guess */
	struct error *error;
};

static void learn(struct parser *parser, const char *name, char letter, struct group group)
{
	APPEND(parser->cli->arena, parser->known, parser->count,
	       (struct known){ name, letter, group });
}

static void learn_all(struct parser *parser, struct arena *arena)
{
	for (const struct cli_option *own = cli_options(arena, parser->cli->command); own->name;
	     own++) {
		struct group group = { .arity = NO_VALUE, .use = USE_SMOE };

		if (own->argument)
			group.arity = NEEDS_VALUE;
		learn(parser, own->name, own->letter, group);
	}
	for (size_t group = 0; group < COUNT_OF(groups); group++) {
		struct words entries = words_split(arena, groups[group].names, " ");

		for (size_t i = 0; i < entries.count; i++) {
			struct words parts = words_split(arena, entries.items[i], "/");
			const char *letter = parts.count > 1 ? parts.items[1] : "";

			learn(parser, parts.items[0], *letter, groups[group]);
		}
	}
}

const char *options_spelling(struct arena *arena, const char *name, const char *value)
{
	if (!value)
		return text_format(arena, "--%s", name);
	return text_format(arena, "--%s=%s", name, value);
}

static const char *refusal_of(struct arena *arena, const struct known *option, const char *value)
{
	const char *type = NULL;
	long gpus = 0;

	if (!text_equal(option->name, "gres"))
		return option->group.refusal;
	request_read_gpus(arena, value, false, &gpus, &type);
	if (gpus || text_equal(value, "none"))
		return SIZE_OPTIONS;
	return NULL;
}

/* `word` is the option as sbatch is to get it, and `value` what that word holds, if anything. */
static bool take(struct parser *parser, const struct known *option, const char *word,
		 const char *value)
{
	struct cli *cli = parser->cli;
	const char *name = option->name;
	struct words typed = { 0 };

	words_add(cli->arena, &typed, word);
	if (option->group.arity == NO_VALUE && value)
		return error_set(parser->error, "--%s takes no value", name);
	if (option->group.arity == NEEDS_VALUE && !value) {
		if (!*parser->next || text_equal(*parser->next, "--"))
			return error_set(parser->error, "--%s needs a value", name);
		value = *parser->next++;
		words_add(cli->arena, &typed, value);
	}
	const char *refusal = refusal_of(cli->arena, option, value);
	if (refusal)
		return error_set(parser->error, "--%s cannot be used here: %s", name, refusal);
	if (text_equal(name, "moe-deterministic")) {
		cli_give(cli, "set", "deterministic=yes");
	} else if (option->group.use == USE_SMOE) {
		cli_give(cli, text_or_else(text_after(name, "moe-"), name), value);
	} else {
		APPEND(cli->arena, cli->foreign, cli->foreign_count,
		       (struct cli_foreign){ name, value, typed });
	}
	return true;
}

/*
 * An option that is not in the table needs a value if sbatch's help says so. Otherwise a loose word
 * after it is guessed to be its value, since sbatch would take that word for a script. But after a
 * switch that the help lists, the first loose word is the recipe.
 */
static bool take_unlisted(struct parser *parser, const char *name, const char *value)
{
	struct arena *arena = parser->cli->arena;
	struct known option = { name, 0, { .arity = OPTIONAL_VALUE, .use = USE_JOB } };

	/* One keystroke from a known name is a typing slip, unless sbatch has the option. */
	for (size_t i = 0; i < parser->count && strlen(name) >= MIN_SLIP_LENGTH; i++)
		if (words_distance(name, parser->known[i].name) <= 1 &&
		    !text_ends_with(name, "-") && !sbatch_has(sbatch_ask(arena), name))
			return error_set(parser->error, "unknown option '--%s'; did you mean --%s?",
					 name, parser->known[i].name);
	if (!value && sbatch_wants_value(sbatch_ask(arena), name)) {
		option.group.arity = NEEDS_VALUE;
	} else if (!value && *parser->next && **parser->next != '-' &&
		   (parser->cli->operands.count || !sbatch_has(sbatch_ask(arena), name))) {
		value = *parser->next++;
		if (!parser->first_guess)
			parser->first_guess = parser->cli->foreign_count + 1;
	}
	return take(parser, &option, options_spelling(arena, name, value), value);
}

static bool take_long(struct parser *parser, const char *word)
{
	struct arena *arena = parser->cli->arena;
	const char *name = text_before_equals(arena, word + 2);
	const char *value = text_after(word + 2 + strlen(name), "=");
	const struct known *match = NULL;
	struct words matches = { 0 };

	for (const struct known *at = parser->known; at < parser->known + parser->count; at++) {
		if (text_equal(at->name, name))
			return take(parser, at, word, value);
		if (text_after(at->name, name) && !words_contain(&matches, at->name)) {
			words_add(arena, &matches, at->name);
			match = at;
		}
	}
	if (matches.count > 1)
		return error_set(parser->error, "--%s is ambiguous: it could be %s", name,
				 text_excerpt(arena, words_alternatives(arena, &matches)));
	if (!match)
		return take_unlisted(parser, name, value);
	return take(parser, match, word, value);
}

static bool take_letters(struct parser *parser, const char *word)
{
	struct arena *arena = parser->cli->arena;

	for (const char *at = word + 1; *at; at++) {
		const struct known *option = parser->known;

		while (option->letter != *at)
			if (++option == parser->known + parser->count)
				return error_set(parser->error, "unknown option '-%c'", *at);
		if (option->group.arity != NO_VALUE)
			return take(parser, option, text_format(arena, "-%s", at),
				    at[1] ? at + 1 : NULL);
		if (!take(parser, option, text_format(arena, "-%c", *at), NULL))
			return false;
	}
	return true;
}

static bool take_option(struct parser *parser, const char *word)
{
	if (word[1] == '-')
		return take_long(parser, word);
	return take_letters(parser, word);
}

bool options_parse(struct cli *cli, char **arguments, struct error *error)
{
	struct parser parser = { .cli = cli, .next = arguments, .error = error };
	const char *inherited = getenv(SBATCH_SET_VARIABLE);

	learn_all(&parser, cli->arena);
	/* First, so that the command line beats it. */
	if (inherited && *inherited)
		cli_give(cli, "set", inherited);
	for (const char *word; (word = *parser.next) && !text_equal(*parser.next++, "--");) {
		if (word[0] == '-' && word[1]) {
			if (!take_option(&parser, word))
				return false;
		} else if (cli->operands.count) {
			return error_set(error,
					 "unexpected argument '%s'; the command goes after --",
					 text_excerpt(cli->arena, word));
		} else {
			words_add(cli->arena, &cli->operands, word);
		}
	}
	cli->words = words_from(cli->arena, (const char *const *)parser.next);
	/* With no other word left to be the recipe, the first guess was wrong: --switch RECIPE. */
	if (!cli->operands.count && parser.first_guess) {
		struct cli_foreign *option = &cli->foreign[parser.first_guess - 1];

		words_add(cli->arena, &cli->operands, option->value);
		option->value = NULL;
		option->words.items[0] = options_spelling(cli->arena, option->name, NULL);
	}
	return true;
}

enum option_use options_use(const char *name)
{
	for (size_t i = 0; i < COUNT_OF(groups); i++)
		for (const char *at = groups[i].names; *at;
		     at += strcspn(at, " "), at += *at == ' ')
			if (text_after(at, name) && strcspn(at, " /") == strlen(name))
				return groups[i].use;
	if (text_after(name, "container-") || text_after(name, "no-container-"))
		return USE_CONTAINER;
	return USE_JOB;
}

const struct cli_foreign *options_find_foreign(const struct cli *cli, const char *name)
{
	for (size_t i = cli->foreign_count; i > 0; i--)
		if (text_equal(name, cli->foreign[i - 1].name))
			return &cli->foreign[i - 1];
	return NULL;
}

static const char *get_for_sbatch(const struct slurm_options *options, const char *name)
{
	static const char *const variables[][2] = {
		{ "exclusive", "SBATCH_EXCLUSIVE" },
		{ "oversubscribe", "SBATCH_OVERSUBSCRIBE" },
		{ "mem", "SBATCH_MEM_PER_NODE" },
		{ "mem-per-cpu", "SBATCH_MEM_PER_CPU" },
		{ "mem-per-gpu", "SBATCH_MEM_PER_GPU" },
		{ "cpus-per-gpu", "SBATCH_CPUS_PER_GPU" },
		{ "constraint", "SBATCH_CONSTRAINT" },
		{ "clusters", "SBATCH_CLUSTERS" },
		{ "clusters", "SLURM_CLUSTERS" },
	};
	const struct cli_foreign *given = options_find_foreign(options->source, name);

	if (given)
		return text_or_else(given->value, "");
	for (size_t i = 0; i < COUNT_OF(variables); i++)
		if (text_equal(variables[i][0], name) && getenv(variables[i][1]))
			return getenv(variables[i][1]);
	return NULL;
}

struct slurm_options options_for_sbatch(const struct cli *cli)
{
	return (struct slurm_options){ cli->arena, get_for_sbatch, cli };
}
