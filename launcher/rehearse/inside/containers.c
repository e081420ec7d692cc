#include "launcher/rehearse/inside/containers.h"

#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "core/base/file.h"
#include "core/command/shell.h"
#include "launcher/rehearse/inside/calls.h"
#include "launcher/rehearse/inside/mounts.h"
#include "launcher/rehearse/inside/wrappers.h"

/* Apptainer reads its variables under its old name too, and the new one wins. */
static const char *const apptainer_prefixes[] = { "SINGULARITY", "APPTAINER" };

/* Without . or a doubled or final slash. A relative path starts at `base`. */
static const char *plain_path(struct arena *arena, const char *base, const char *path)
{
	struct words names = words_split(arena, path, "/");

	if (*path != '/')
		names = words_split(arena, text_format(arena, "%s/%s", base, path), "/");
	words_remove(&names, ".");
	return text_format(arena, "/%s", words_join(arena, &names, "/"));
}

static void add_mount(struct arena *arena, struct container *container, const char *source,
		      const char *target)
{
	char here[PATH_MAX];

	if (!source || !target || !getcwd(here, sizeof(here)))
		return;
	/* A name without a slash may be a kind of mount, such as tmpfs. */
	bool may_be_no_path = container->makes_sources || !strchr(source, '/');

	source = plain_path(arena, here, source);
	target = plain_path(arena, "/", target);
	words_add(arena, &container->all_mounts,
		  text_format(arena, "%s:%s",
			      may_be_no_path && !file_exists(source) ? "new" : source, target));
	if (!text_equal(source, target))
		variables_set(arena, &container->mounts, target, source);
}

void container_add_mounts(struct arena *arena, struct container *container, const char *list)
{
	struct words each = words_split(arena, list, ",;");

	for (size_t i = 0; i < each.count; i++) {
		struct words parts = words_split(arena, each.items[i], ":");

		if (parts.count)
			add_mount(arena, container, parts.items[0], parts.items[parts.count > 1]);
	}
}

/* As in --mount type=bind,source=/a,target=/b. */
static void add_mount_by_fields(struct arena *arena, struct container *container, const char *text)
{
	static const char *const targets[] = { "target", "destination", "dst", NULL };
	struct words fields = words_split(arena, text, ",");
	const char *source = NULL;
	const char *target = NULL;

	for (size_t i = 0; i < fields.count; i++) {
		char *value = arena_strdup(arena, fields.items[i]);
		const char *name = strsep(&value, "=");

		if (text_equal(name, "source") || text_equal(name, "src"))
			source = value;
		if (is_one_of(name, targets))
			target = value;
	}
	add_mount(arena, container, source, target);
}

static const char *file_of(struct arena *arena, const char *name)
{
	return text_format(arena, OWN "/container-%s", path_base(name));
}

void container_keep(struct arena *arena, const char *name, const struct container *container)
{
	struct text text = { .arena = arena };
	struct words mounts = { 0 };

	for (size_t i = 0; i < container->mounts.count; i++) {
		words_add(arena, &mounts, container->mounts.items[i].value);
		words_add(arena, &mounts, container->mounts.items[i].name);
	}
	record_add_text(&text, "image", container->image);
	record_add_text(&text, "workdir", container->workdir);
	record_add(&text, "mounts", &mounts);
	record_add(&text, "variables", &container->variables);
	unlink(file_of(arena, name));
	append_to(file_of(arena, name), text_string(&text));
}

struct container container_recall(struct arena *arena, const char *name)
{
	struct records kept = records_parse(
		arena, file_read_rest(arena, open(file_of(arena, name), O_RDONLY | O_CLOEXEC)));
	struct words mounts = records_fields(&kept, "mounts");
	struct container container = { .image = records_text(&kept, "image"),
				       .workdir = records_text(&kept, "workdir"),
				       .variables = records_fields(&kept, "variables") };

	for (size_t i = 0; i + 1 < mounts.count; i += 2)
		add_mount(arena, &container, mounts.items[i], mounts.items[i + 1]);
	return container;
}

/* Any other may be a name in a registry. */
static bool is_relative_file(const char *image)
{
	if (!image || strchr(image, ':'))
		return false;
	return text_after(image, "./") || text_after(image, "../") || text_ends_with(image, ".sif");
}

void container_enter(struct arena *arena, const struct container *container)
{
	const char *image = stand_in_path_outside(arena, container->image);
	const char *mounts = words_join(arena, &container->all_mounts, ",");
	struct words targets = { 0 };

	/* Within another container, a source is a path of that one's. */
	if (getenv(CONTEXT_CONTAINER))
		mounts = NULL;
	if (!image && is_relative_file(container->image))
		image = plain_path(arena, text_or_else(path_real(arena, "."), ""),
				   container->image);
	for (size_t i = 0; i < container->mounts.count; i++)
		words_add(arena, &targets, container->mounts.items[i].name);
	stand_in_export(CONTEXT_MOUNTS, mounts);
	stand_in_export(CONTEXT_CLOSED, mounts && container->is_closed ? "yes" : NULL);
	stand_in_export(CONTEXT_ENTERED,
			container->workdir ? NULL : stand_in_path_outside(arena, "."));
	stand_in_export(CONTEXT_CONTAINER, words_join(arena, &targets, ","));
	stand_in_export(CONTEXT_IMAGE, text_or_else(image, container->image));
	stand_in_export(CONTEXT_WORKDIR, container->workdir);
	wrapper_export(arena, &container->variables);
	mounts_add(arena, &container->mounts);
	wrapper_enter_directory(arena, container->workdir);
}

static void read_apptainer_variables(struct arena *arena, struct container *container)
{
	for (size_t i = 0; i < COUNT_OF(apptainer_prefixes); i++) {
		const char *prefix = apptainer_prefixes[i];
		const char *passed = text_format(arena, "%sENV_", prefix);

		container_add_mounts(arena, container,
				     getenv(text_format(arena, "%s_BINDPATH", prefix)));
		container_add_mounts(arena, container,
				     getenv(text_format(arena, "%s_BIND", prefix)));
		for (char **entry = environ; *entry; entry++)
			if (text_after(*entry, passed))
				words_add(arena, &container->variables, text_after(*entry, passed));
	}
}

/* Apptainer's --env takes a list, unless only one = is in it. */
static struct words variables_in(struct arena *arena, const struct wrapped *runner)
{
	struct words given = command_options_values(&runner->options, "ENV");
	struct words variables = { 0 };

	for (size_t i = 0; i < given.count; i++) {
		const char *value = given.items[i];
		bool is_list = strchr(value, '=') != strrchr(value, '=');

		if (is_list && runner->wrapper->kind == WRAPPER_APPTAINER)
			words_add_all(arena, &variables, words_split(arena, value, ","));
		else if (strchr(value, '='))
			words_add(arena, &variables, value);
		else if (getenv(value))
			words_add(arena, &variables,
				  text_format(arena, "%s=%s", value, getenv(value)));
	}
	return variables;
}

static struct container container_of(struct arena *arena, const struct wrapped *runner)
{
	const struct command_options *options = &runner->options;
	const char *image = command_options_value(options, "IMAGE");
	struct container container = { 0 };
	struct words binds = command_options_values(options, "BIND");
	struct words mounts = command_options_values(options, "MOUNT");

	if (runner->operands.count)
		image = runner->operands.items[runner->operands.count - 1];
	/* `docker exec` and `enroot start` take the name of an earlier container. */
	if (image && runner->wrapper->kind == WRAPPER_DOCKER && !text_equal(runner->verb, "run"))
		container = container_recall(arena, image);
	container.makes_sources = runner->wrapper->kind == WRAPPER_DOCKER;
	container.is_closed = container.makes_sources && text_equal(runner->verb, "run");
	container.image = text_or_else(container.image, image);
	container.workdir = text_or_else(command_options_value(options, "CWD"), container.workdir);
	if (runner->wrapper->kind == WRAPPER_APPTAINER)
		read_apptainer_variables(arena, &container);
	container_add_mounts(arena, &container, words_join(arena, &binds, ","));
	for (size_t i = 0; i < mounts.count; i++)
		add_mount_by_fields(arena, &container, mounts.items[i]);
	words_add_all(arena, &container.variables, wrapper_read_variable_files(options));
	words_add_all(arena, &container.variables, variables_in(arena, runner));
	if (command_options_value(options, "NAME"))
		container_keep(arena, command_options_value(options, "NAME"), &container);
	return container;
}

static bool inherits_variables(const struct wrapped *runner)
{
	if (runner->wrapper->kind == WRAPPER_DOCKER)
		return command_options_value(&runner->options, "env-host") != NULL;
	return !command_options_value(&runner->options, "CLEAN");
}

int container_run(struct stand_in *self, const struct wrapped *runner)
{
	struct container container = container_of(self->arena, runner);
	const char *entry_point = command_options_value(&runner->options, "ENTRYPOINT");
	struct words command = { 0 };

	if (entry_point && *entry_point)
		words_add(self->arena, &command, entry_point);
	words_add_all(self->arena, &command, runner->command);
	if (command_options_value(&runner->options, "detach")) {
		if (fork() != 0) {
			/* So that its mounts come and go before the next command's. */
			calls_let_others_run();
			stand_in_answer(self);
			return 0;
		}
		dup2(open("/dev/null", O_WRONLY | O_CLOEXEC), STDOUT_FILENO);
	}
	if (!inherits_variables(runner))
		wrapper_doubt_inherited(self, &(struct words){ 0 });
	container_enter(self->arena, &container);
	if (!container.mounts.count)
		return stand_in_pass_on(self, command);
	int status = wrapper_run_child(self, command);

	mounts_remove(self->arena, &container.mounts);
	return status;
}
