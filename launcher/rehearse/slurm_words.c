#include "launcher/rehearse/slurm_words.h"

#include <string.h>

#include "core/base/text.h"
#include "core/command/program.h"

#define SWITCH_LETTERS "EHIKOQVWXZhklsuv"

/* The long options that never take the next word as their value. */
/* clang-format off */
static const char *const switches[] = {
	"async", "bcast", "compress", "consolidate-segments", "container-entrypoint",
	"container-entrypoint-log", "container-mount-home", "container-readonly",
	"container-remap-root", "container-writable", "contiguous", "disable-status", "exact",
	"exclusive", "external-launcher", "get-user-env", "hold", "ignore-pbs", "immediate",
	"interactive", "kill-on-bad-exit", "label", "moe-deterministic", "multi-prog", "nice",
	"oom-kill-step", "overcommit", "overlap", "oversubscribe", "parsable", "preserve-env",
	"propagate", "pty", "quiet", "quit-on-interrupt", "reboot", "requeue", "resv-ports",
	"spread-job", "spread-segments", "stepmgr", "test-only", "unbuffered", "use-min-nodes",
	"verbose", "wait", "whole", "x11", NULL
};
/* clang-format on */

/* These take the next word even if it is the name of a program, as in --job-name python. */
static const char *const free_text_options[] = { "job-name",  "comment",     "wrap",
						 "output",    "error",	     "prolog",
						 "epilog",    "task-prolog", "task-epilog",
						 "partition", "account",     NULL };

/* If one of these is repeated, its values are joined with commas. */
static const char *const cumulative_options[] = { "moe-set", "moe-skip", NULL };

/* The options that a rehearsal reads, and so must recognise by letter or abbreviation too. */
static const struct {
	char letter;
	const char *name;
} known[] = {
	{ 'A', "account" },	{ 'C', "constraint" },	  { 'D', "chdir" },
	{ 'G', "gpus" },	{ 'J', "job-name" },	  { 'M', "clusters" },
	{ 'N', "nodes" },	{ 'a', "array" },	  { 'c', "cpus-per-task" },
	{ 'n', "ntasks" },	{ 'p', "partition" },	  { 'q', "qos" },
	{ 'w', "nodelist" },	{ 0, "exclusive" },	  { 0, "gpus-per-node" },
	{ 0, "gpus-per-task" }, { 0, "ntasks-per-node" }, { 0, "ntasks-per-gpu" },
};

struct reader {
	struct arena *arena;
	struct words words; /* not yet read */
	struct variables *options;
};

static const char *next_word(struct reader *reader)
{
	if (!reader->words.count)
		return "";
	reader->words.count--;
	return *reader->words.items++;
}

static const char *in_full(const char *name)
{
	const char *match = name;
	int matches = 0;

	for (size_t i = 0; i < COUNT_OF(known); i++) {
		if (text_after(known[i].name, name)) {
			match = known[i].name;
			matches++;
		}
	}
	if (text_equal(name, "tasks-per-node"))
		return "ntasks-per-node";
	return matches == 1 ? match : name;
}

/* An unknown option is taken for a switch if another option or a known program follows it. */
static bool takes_next_word(const struct reader *reader, const char *name)
{
	if (is_one_of(name, switches) || text_after(name, "no-") || !reader->words.count)
		return false;
	const char *next = reader->words.items[0];
	return *next != '-' && (is_one_of(name, free_text_options) || !program_is_known(next));
}

static void read_long(struct reader *reader, const char *word)
{
	size_t length = strcspn(word, "=");
	const char *name = in_full(arena_strndup(reader->arena, word, length));
	const char *earlier = variables_value(reader->options, name);
	const char *value = "";

	if (word[length])
		value = word + length + 1;
	else if (takes_next_word(reader, name))
		value = next_word(reader);
	if (earlier && is_one_of(name, cumulative_options))
		value = text_format(reader->arena, "%s,%s", earlier, value);
	variables_set(reader->arena, reader->options, name, value);
}

static void read_letters(struct reader *reader, const char *letters)
{
	letters += strspn(letters, SWITCH_LETTERS "0123456789");
	if (!*letters)
		return;
	const char *value = letters[1] ? letters + 1 : next_word(reader);
	for (size_t i = 0; i < COUNT_OF(known); i++)
		if (known[i].letter == *letters)
			variables_set(reader->arena, reader->options, known[i].name, value);
}

struct words slurm_words_read(struct arena *arena, struct words words, struct variables *options)
{
	struct reader reader = { arena, words, options };

	while (reader.words.count && reader.words.items[0][0] == '-') {
		const char *word = next_word(&reader);

		if (text_equal(word, "--"))
			break;
		if (word[1] == '-')
			read_long(&reader, word + 2);
		else
			read_letters(&reader, word + 1);
	}
	return reader.words;
}
