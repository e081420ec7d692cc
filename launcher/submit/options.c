#include "launcher/submit/options.h"

#include <string.h>

#include "core/base/text.h"
#include "core/plan/request.h"

/* sbatch's options from 22.05 to 26.05 and those of pyxis, as NAME or NAME/LETTER. */
static const char with_value[] =
	"acctg-freq array/a batch bb bbf begin/b chdir/D cluster cluster-constraint clusters/M "
	"comment constraint/C container container-id container-type context core-spec/S "
	"cores-per-socket cpu-freq cpus-per-gpu cpus-per-task/c deadline delay-boot dependency/d "
	"distribution/m error/e exclude/x export export-file extra extra-node-info/B gid gpu-bind "
	"gpu-freq gpus/G gpus-per-socket gpus-per-task gres gres-flags hint input/i job-name/J "
	"kill-on-invalid-dep licenses/L mail-type mail-user mcs-label mem mem-bind mem-per-cpu "
	"mem-per-gpu mem-update mincpus network nodefile/F nodelist/w ntasks/n ntasks-per-core "
	"ntasks-per-gpu ntasks-per-node ntasks-per-socket ntasks-per-tres open-mode output/o power "
	"prefer priority profile reservation resources signal sockets-per-node switches "
	"tasks-per-node thread-spec threads-per-core time/t time-min tmp tres-bind tres-per-task "
	"uid wait-all-nodes wckey wrap moe-bind moe-recipe moe-set moe-skip container-env "
	"container-mounts container-name container-save container-unshare container-workdir";
static const char with_optional_value[] =
	"exclusive get-user-env nice no-kill/k oom-kill-step propagate requeue resv-ports";
static const char without_value[] =
	"consolidate-segments contiguous external hold/H ignore-pbs no-requeue overcommit/O "
	"oversubscribe/s parsable quiet/Q reboot spread-job spread-segments stepmgr test-only "
	"usage "
	"use-min-nodes verbose/v version/V wait/W moe-deterministic container-entrypoint "
	"container-entrypoint-log container-mount-home container-readonly container-remap-root "
	"container-writable no-container-entrypoint no-container-mount-home "
	"no-container-remap-root";

#define FOR_SUBMISSION \
	"export-file,hold,ignore-pbs,parsable,quiet,test-only,usage,verbose,version,wait"
#define SLURMS_OWN_CONTAINER "container-id,container-type"

#define SIZE_OPTIONS "give the size with --gpus, --nodes or --gpus-per-node"

static const struct {
	const char *names;
	const char *reason;
} refusals[] = {
	{ "ntasks,ntasks-per-core,ntasks-per-gpu,ntasks-per-node,ntasks-per-socket,ntasks-per-tres,"
	  "tasks-per-node",
	  "smoe starts one task for each GPU, or with --torchrun for each node; " SIZE_OPTIONS },
	{ "gpus-per-socket,gpus-per-task,tres-per-task,spread-job", SIZE_OPTIONS },
	{ "distribution", "groups need their ranks on consecutive nodes, which is the default" },
	{ "nodefile", "name the nodes with --nodelist" },
	{ "wrap", "put the command after --" },
	{ "moe-recipe", "name the recipe without an option" },
};

enum arity {
	NO_VALUE,
	OPTIONAL_VALUE,
	NEEDS_VALUE
};

struct known {
	const char *name;
	char letter;
	enum arity arity;
	bool own;
};

struct sifter {
	struct cli *cli;
	struct known *known;
	size_t count;
	const struct words *arguments;
	size_t next;
	struct words own;
	bool has_operand;
	struct error *error;
};

static const struct known *find_exact(const struct sifter *sifter, const char *name)
{
	for (size_t i = 0; i < sifter->count; i++)
		if (text_equal(sifter->known[i].name, name))
			return &sifter->known[i];
	return NULL;
}

static void learn(struct sifter *sifter, struct known option)
{
	sifter->known =
		arena_grow(sifter->cli->arena, sifter->known, sifter->count, sizeof(option));
	sifter->known[sifter->count++] = option;
}

static void learn_list(struct sifter *sifter, const char *list, enum arity arity)
{
	struct words entries = words_split(sifter->cli->arena, list, " ");

	for (size_t i = 0; i < entries.count; i++) {
		struct words parts = words_split(sifter->cli->arena, entries.items[i], "/");
		const char *letter = parts.count > 1 ? parts.items[1] : "";

		learn(sifter, (struct known){ parts.items[0], *letter, arity,
					      find_exact(sifter, parts.items[0]) != NULL });
	}
}

static void learn_all(struct sifter *sifter)
{
	for (const struct cli_option *own = cli_options(sifter->cli->arena, sifter->cli->command);
	     own->name; own++)
		learn(sifter, (struct known){ own->name, own->letter,
					      own->argument ? NEEDS_VALUE : NO_VALUE, true });
	learn_list(sifter, with_value, NEEDS_VALUE);
	learn_list(sifter, with_optional_value, OPTIONAL_VALUE);
	learn_list(sifter, without_value, NO_VALUE);
}

const char *options_spelling(struct arena *arena, const char *name, const char *value)
{
	return text_format(arena, "--%s%s%s", name, value ? "=" : "", value ? value : "");
}

static const char *refusal_of(struct arena *arena, const char *name, const char *value)
{
	const char *type = NULL;
	long gpus = 0;

	for (size_t i = 0; i < COUNT_OF(refusals); i++)
		if (comma_list_has(refusals[i].names, name))
			return refusals[i].reason;
	if (text_equal(name, "gres"))
		request_read_gpus(arena, value, false, &gpus, &type);
	return gpus || (text_equal(name, "gres") && text_equal(value, "none")) ? SIZE_OPTIONS
									       : NULL;
}

/* `typed` is the option as sbatch is to get it. */
static bool take(struct sifter *sifter, const struct known *option, const char *value,
		 struct words typed)
{
	struct cli *cli = sifter->cli;
	const char *refusal = refusal_of(cli->arena, option->name, value);
	/* The plugin's options are ours under other names. */
	const char *ours = option->own ? option->name : text_after(option->name, "moe-");

	if (refusal)
		return error_set(sifter->error, "--%s cannot be used here: %s", option->name,
				 refusal);
	if (text_equal(ours, "deterministic")) {
		words_add(cli->arena, &sifter->own, "--set=deterministic=yes");
	} else if (ours) {
		words_add(cli->arena, &sifter->own, options_spelling(cli->arena, ours, value));
	} else {
		cli->foreign = arena_grow(cli->arena, cli->foreign, cli->foreign_count,
					  sizeof(*cli->foreign));
		cli->foreign[cli->foreign_count++] =
			(struct cli_foreign){ option->name, value, typed };
	}
	return true;
}

/* `attached` is the value within the option's own word, if there is one. */
static bool take_with_value(struct sifter *sifter, const struct known *option, const char *word,
			    const char *attached)
{
	struct words typed = { 0 };

	words_add(sifter->cli->arena, &typed, word);
	if (option->arity == NO_VALUE && attached)
		return error_set(sifter->error, "--%s takes no value", option->name);
	if (option->arity != NEEDS_VALUE || attached)
		return take(sifter, option, attached, typed);
	if (sifter->next == sifter->arguments->count ||
	    text_equal(sifter->arguments->items[sifter->next], "--"))
		return error_set(sifter->error, "--%s needs a value", option->name);
	words_add(sifter->cli->arena, &typed, sifter->arguments->items[sifter->next++]);
	return take(sifter, option, typed.items[1], typed);
}

/* After the recipe, a loose word can only be a value. Alone, sbatch would take it for a script. */
static bool take_unknown(struct sifter *sifter, const char *name, const char *value)
{
	const struct words *arguments = sifter->arguments;
	struct arena *arena = sifter->cli->arena;

	if (!value && sifter->has_operand && sifter->next < arguments->count &&
	    arguments->items[sifter->next][0] != '-')
		value = arguments->items[sifter->next++];
	return take_with_value(sifter, &(struct known){ .name = name, .arity = OPTIONAL_VALUE },
			       options_spelling(arena, name, value), value);
}

static bool sift_long(struct sifter *sifter, const char *word)
{
	struct arena *arena = sifter->cli->arena;
	const char *equals = strchr(word, '=');
	const char *name = arena_strndup(arena, word + 2, strcspn(word + 2, "="));
	const struct known *option = find_exact(sifter, name);
	struct words matches = { 0 };

	for (size_t i = 0; !option && i < sifter->count; i++)
		if (text_after(sifter->known[i].name, name) &&
		    !words_contain(&matches, sifter->known[i].name))
			words_add(arena, &matches, sifter->known[i].name);
	if (matches.count > 1)
		return error_set(sifter->error, "--%s is ambiguous: it could be %s", name,
				 text_excerpt(arena, words_alternatives(arena, &matches)));
	if (matches.count)
		option = find_exact(sifter, matches.items[0]);
	return option ? take_with_value(sifter, option, word, equals ? equals + 1 : NULL)
		      : take_unknown(sifter, name, equals ? equals + 1 : NULL);
}

static bool sift_short(struct sifter *sifter, const char *word)
{
	struct arena *arena = sifter->cli->arena;

	for (const char *at = word + 1; *at; at++) {
		const struct known *option = NULL;

		for (size_t i = 0; !option && i < sifter->count; i++)
			option = sifter->known[i].letter == *at ? &sifter->known[i] : NULL;
		if (!option)
			return error_set(sifter->error, "unknown option '-%c'", *at);
		if (option->arity != NO_VALUE)
			return take_with_value(sifter, option, text_format(arena, "-%s", at),
					       at[1] ? at + 1 : NULL);
		if (!take_with_value(sifter, option, text_format(arena, "-%c", *at), NULL))
			return false;
	}
	return true;
}

bool options_sift(struct cli *cli, struct words *arguments, struct error *error)
{
	struct sifter sifter = { .cli = cli, .arguments = arguments, .error = error };
	bool in_command = false;

	learn_all(&sifter);
	while (sifter.next < arguments->count) {
		const char *word = arguments->items[sifter.next++];

		in_command |= text_equal(word, "--");
		if (in_command || word[0] != '-' || !word[1]) {
			if (!in_command && sifter.has_operand)
				return error_set(
					error,
					"unexpected argument '%s'; the command goes after --",
					text_excerpt(cli->arena, word));
			sifter.has_operand = true;
			words_add(cli->arena, &sifter.own, word);
		} else if (!(word[1] == '-' ? sift_long : sift_short)(&sifter, word)) {
			return false;
		}
	}
	*arguments = sifter.own;
	return true;
}

static bool is_listed(const char *list, const char *name)
{
	size_t length = strlen(name);

	for (const char *at = list; *at; at += strcspn(at, " "), at += *at == ' ')
		if (strcspn(at, " /") == length && strncmp(at, name, length) == 0)
			return true;
	return false;
}

enum option_use options_use(const char *name)
{
	if ((text_after(name, "container-") || text_after(name, "no-container-")) &&
	    !comma_list_has(SLURMS_OWN_CONTAINER, name))
		return USE_CONTAINER;
	if (comma_list_has(FOR_SUBMISSION, name))
		return USE_SUBMISSION;
	return is_listed(with_value, name) || is_listed(with_optional_value, name) ||
			       is_listed(without_value, name)
		       ? USE_JOB
		       : USE_UNKNOWN;
}

const struct cli_foreign *options_given(const struct cli *cli, const char *names)
{
	for (size_t i = cli->foreign_count; i > 0; i--)
		if (comma_list_has(names, cli->foreign[i - 1].name))
			return &cli->foreign[i - 1];
	return NULL;
}

const char *options_suggest(const struct cli *cli, const char *name)
{
	struct cli copy = *cli;
	struct sifter sifter = { .cli = &copy };
	struct words names = { 0 };

	learn_all(&sifter);
	for (size_t i = 0; i < sifter.count; i++)
		words_add(cli->arena, &names,
			  options_spelling(cli->arena, sifter.known[i].name, NULL));
	return words_suggest(cli->arena, &names, options_spelling(cli->arena, name, NULL));
}
