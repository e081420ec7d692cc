#include "launcher/rehearse/inside/prior.h"

#include <string.h>

#include "core/base/file.h"
#include "core/command/program.h"
#include "launcher/rehearse/inside/events.h"

#define MAX_PATHS 512
#define MAX_WORDS 256

void prior_note_path(const char *kind, const char *path)
{
	static uint64_t noted[MAX_PATHS];
	static size_t count;

	if (count > MAX_PATHS)
		return;
	uint64_t hash = text_hash(path, strlen(path)) + (unsigned char)*kind;

	for (size_t i = 0; i < count; i++)
		if (noted[i] == hash)
			return;
	if (count < MAX_PATHS) {
		noted[count] = hash;
		event_add(kind, path);
	} else {
		event_add("may-write", "the script");
	}
	count++;
}

/* As scripts ask for a free port or a version. */
static bool only_prints(const struct words *command)
{
	static const char *const writing[] = { "download", "dump",   "from_",  "load",	  "main",
					       "mkdir",	   "open",   "prep",   "process", "run",
					       "save",	   "shutil", "system", "write",	  NULL };

	return command->count == 3 && program_is_python(command->items[0]) &&
	       text_equal(command->items[1], "-c") && strstr(command->items[2], "print(") &&
	       !text_has_any(command->items[2], writing);
}

static bool only_looks(const struct words *command)
{
	static const char *const programs[] = {
		"dig",	    "getent",	"host",	 "ibdev2netdev", "ibv_devinfo", "id",
		"ifconfig", "ip",	"lspci", "netstat",	 "nproc",	"nslookup",
		"ps",	    "rocm-smi", "sacct", "scontrol",	 "sinfo",	"squeue",
		"ss",	    "uuidgen",	NULL
	};
	static const char *const questions[] = { "--version", "describe",  "diff", "freeze", "list",
						 "log",	      "rev-parse", "show", "status", NULL };
	const char *name = path_base(command->items[0]);
	const char *first = command->count > 1 ? command->items[1] : NULL;

	if (program_kind_of(name) == PROGRAM_NODE_TOOL || is_one_of(name, programs))
		return true;
	if (text_equal(name, "git") || text_after(name, "pip") || text_equal(first, "--version"))
		return is_one_of(first, questions);
	return only_prints(command);
}

void prior_note_program(struct arena *arena, const struct words *command)
{
	struct words words = { command->items,
			       command->count < MAX_WORDS ? command->count : MAX_WORDS };
	struct text line = { .arena = arena };

	if (only_looks(command))
		return;
	record_add(&line, "may-write", &words);
	append_to(EVENTS, text_string(&line));
}
