#include "launcher/rehearse/script.h"

#include <ctype.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "core/base/file.h"
#include "core/command/program.h"
#include "core/command/shell.h"
#include "launcher/rehearse/slurm_words.h"

#define DIRECTIVE "#SBATCH"
/* sbatch takes these from SBATCH_ variables, which beat the script's lines. */
#define FROM_VARIABLES \
	"partition account qos reservation constraint gres gpus gpus-per-node output error " \
	"moe-recipe signal"

bool script_recognised(struct arena *arena, const char *path)
{
	static const char *const yaml_endings[] = { ".yaml", ".yml", NULL };
	static const char *const script_endings[] = { ".sh",	".bash", ".sbatch",
						      ".slurm", ".sub",	 NULL };
	const char *ending = text_or_else(strrchr(path, '.'), "");
	char start[sizeof(BYTE_ORDER_MARK "#!")] = "";
	int file = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	bool read = file >= 0 && pread(file, start, sizeof(start) - 1, 0) > 0;

	if (file >= 0)
		close(file);
	if (is_one_of(ending, yaml_endings))
		return false;
	if (is_one_of(text_lower(arena, ending), script_endings))
		return true;
	return read && (text_after(start, "#!") || text_after(start, BYTE_ORDER_MARK "#!"));
}

static const char *line_after(const char *line)
{
	line += strcspn(line, "\n");
	return line + (*line == '\n');
}

static const char *first_command(const char *text)
{
	while (*text && strchr("#\n", text[strspn(text, " \t\r\v\f")]))
		text = line_after(text);
	return text;
}

struct variables script_directives(struct arena *arena, const char *text)
{
	struct variables options = { 0 };

	for (const char *end = first_command(text); text < end; text = line_after(text)) {
		const char *line = text_after(text, DIRECTIVE);
		struct words words = { 0 };

		/* sbatch quotes and comments as a shell does, but has no operators. */
		if (line)
			words = shell_words(arena, arena_strndup(arena, line, strcspn(line, "\n")));
		slurm_words_read(arena, words, &options);
	}
	return options;
}

static long line_number(const char *text, const char *at)
{
	long number = 1;

	while ((text = line_after(text)) <= at && *text)
		number++;
	return number;
}

void script_check_directives(const struct script *script, struct findings *findings)
{
	const char *command = first_command(script->text);
	const char *late = strstr(command, "\n" DIRECTIVE);

	/* A here-document or a string may hold another job's script. */
	if (!late || memmem(command, (size_t)(late - command), "<<", 2) ||
	    memmem(command, (size_t)(late - command), "#!", 2))
		return;
	late++;
	findings_add(findings, RULE_SBATCH_IGNORED,
		     "%s:%ld: Slurm ignores '%s' and any later " DIRECTIVE
		     " line, since line %ld is a command; move them above it",
		     script->name, line_number(script->text, late),
		     text_excerpt(findings->arena,
				  arena_strndup(findings->arena, late, strcspn(late, "=\n"))),
		     line_number(script->text, command));
}

const char *const *script_environ(struct arena *arena, const struct script *script)
{
	struct words entries = words_copy(arena, &script->environment);

	words_add(arena, &entries, NULL);
	return entries.items;
}

static void read_variables(struct arena *arena, struct variables *options)
{
	struct words names = words_split(arena, FROM_VARIABLES, " ");

	for (size_t i = 0; i < names.count; i++) {
		char *variable =
			arena_strdup(arena, text_format(arena, "SBATCH_%s", names.items[i]));

		for (char *at = variable; *at; at++)
			if (*at == '-')
				*at = '_';
			else
				*at = (char)toupper((unsigned char)*at);
		const char *value = getenv(variable);
		if (value && *value)
			variables_set(arena, options, names.items[i], value);
	}
	if (getenv("SBATCH_TIMELIMIT"))
		variables_set(arena, options, "time", getenv("SBATCH_TIMELIMIT"));
}

bool script_load(struct arena *arena, const char *path, struct script *script, struct error *error)
{
	char here[PATH_MAX];
	size_t length = 0;
	const char *text = file_read(arena, path, NULL, &length, error);

	if (!text)
		return false;
	if (!text[strspn(text, " \t\r\n")] || strlen(text) < length)
		return error_set(error,
				 "%s is empty, or is not text in UTF-8; sbatch would refuse it",
				 path);
	if (text_after(text, BYTE_ORDER_MARK) || strstr(text, "\r\n"))
		return error_set(error,
				 "%s has Windows line ends or a byte order mark, which sbatch "
				 "refuses; run dos2unix on it",
				 path);
	const char *directory = getcwd(here, sizeof(here));

	*script = (struct script){
		.name = path,
		.text = text,
		.options = script_directives(arena, text),
		.directory = arena_strdup(arena, text_or_else(directory, "/")),
		.environment = words_from(arena, (const char *const *)environ),
	};
	/* Without such lines it may be meant to be run where it is. */
	if (!script->options.count)
		script->path = path_from(arena, script->directory, path);
	read_variables(arena, &script->options);
	return true;
}
