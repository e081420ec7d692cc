#include "launcher/files/spot.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/base/file.h"

#define MAX_SHOWN_BYTES 256
#define MAX_POINTER_BYTES 1024
#define ENROOT_MOUNTS "/etc/enroot/mounts.d"

/* Where an image has files of its own, and a compute node has others than a login node. */
static const char *const system_directories[] = { "/app", "/dev", "/etc", "/opt", "/proc",
						  "/run", "/sys", "/usr", "/var", "/workspace" };

static bool is_a_systems(const char *path)
{
	for (size_t i = 0; i < COUNT_OF(system_directories); i++)
		if (path_is_under(path, system_directories[i]))
			return !path_local_directory(path);
	return false;
}

/* The longest start of an absolute path that has an entry here, be that a broken link. */
static const char *existing_start(struct arena *arena, const char *path)
{
	struct stat status;

	while (lstat(path, &status) != 0 && strlen(path) > 1)
		path = path_directory(arena, path);
	return path;
}

static size_t depth_of(struct arena *arena, const char *path)
{
	return words_split(arena, path, "/").count;
}

const char *path_settled(struct arena *arena, const char *path)
{
	const char *start = existing_start(arena, path);
	struct words names = words_split(arena, text_or_else(path_real(arena, start), start), "/");

	words_add_all(arena, &names, words_split(arena, path + strlen(start), "/"));
	words_remove(&names, ".");
	return text_format(arena, "/%s", words_join(arena, &names, "/"));
}

const char *spot_title(struct arena *arena, const struct spot *spot)
{
	return text_format(arena, "%s %.*s", spot->name, text_cut(spot->written, MAX_SHOWN_BYTES),
			   spot->written);
}

bool spot_find_outside(const struct reading *reading, const char *name, const char *written,
		       struct spot *spot)
{
	const char *directory = reading->inspection->context->directory;

	*spot = (struct spot){ .name = name, .written = written };
	/* Megatron also reads from object stores. */
	if (!*written || word_is_unexpanded(written) || strstr(written, "://"))
		return false;
	if (*written != '/' && !directory) {
		reading_leave(reading, spot_title(reading->arena, spot),
			      "the trainer's directory is not known");
		return false;
	}
	spot->here = path_from(reading->arena, directory, written);
	return true;
}

/* Each line of these files starts with the source of a mount that every container gets. */
static bool site_mounts(struct arena *arena, const char *path)
{
	struct words names = directory_names(arena, ENROOT_MOUNTS);
	struct error error;

	for (size_t i = 0; i < names.count; i++) {
		const char *file = path_from(arena, ENROOT_MOUNTS, names.items[i]);
		struct words lines =
			words_split(arena, file_read(arena, file, NULL, NULL, &error), "\n");

		for (size_t j = 0; j < lines.count; j++) {
			struct words fields = words_split(arena, lines.items[j], " \t");

			if (fields.count && path_is_under(path, fields.items[0]))
				return true;
		}
	}
	return false;
}

/* Whether the path or its directory is here, where the container would not have it unasked. */
static bool needs_a_mount(const struct reading *reading, const char *path)
{
	const struct file_context *context = reading->inspection->context;
	struct arena *arena = reading->arena;
	const char *directory = path_directory(arena, path);

	if (context->container != CONTAINER_CLOSED || context->container_doubt ||
	    word_is_unexpanded(text_or_else(context->mounts, "")))
		return false;
	if (is_a_systems(path) || (context->home && path_is_under(path, context->home)))
		return false;
	if (depth_of(arena, directory) < 2 || text_equal(directory, path_local_directory(path)))
		return false;
	return access(directory, F_OK) == 0 && !site_mounts(arena, path);
}

/* A rehearsal has followed the mounts to the trainer's directory. */
static bool directory_is_mounted(struct arena *arena, const struct file_context *context)
{
	struct words mounts = words_split(arena, context->mounts, ",");

	for (size_t i = 0; i < mounts.count; i++) {
		const char *source =
			arena_strndup(arena, mounts.items[i], strcspn(mounts.items[i], ":"));

		if (path_is_under(context->directory,
				  text_or_else(path_real(arena, source), source)))
			return true;
	}
	return false;
}

bool spot_find(const struct reading *reading, const char *name, const char *written,
	       struct spot *spot)
{
	const struct file_context *context = reading->inspection->context;
	struct arena *arena = reading->arena;

	if (!spot_find_outside(reading, name, written, spot))
		return false;
	if (context->container == CONTAINER_NONE)
		return true;
	if (*written != '/') {
		spot->may_be_in_image = !context->has_workdir || strstr(written, "..") ||
					!directory_is_mounted(arena, context);
		return true;
	}
	const char *outside = mounts_follow(arena, context->mounts, written);

	spot->may_be_in_image = !outside || strstr(written, "..");
	if (outside)
		spot->here = outside;
	if (outside)
		return *outside == '/' && !word_is_unexpanded(outside);
	if (!needs_a_mount(reading, written))
		return true;
	const char *directory = path_directory(arena, written);

	if (!findings_include(&reading->inspection->findings, rules[RULE_FILE_UNMOUNTED].name,
			      SEVERITY_WARNING))
		reading_warn(reading, RULE_FILE_UNMOUNTED,
			     "%s is outside the container's mounts, so the trainer would not see "
			     "it unless the site mounts it; add the mount %s:%s",
			     spot_title(arena, spot), directory, directory);
	return false;
}

static bool script_changes(const struct reading *reading, const char *file)
{
	const struct words *changed = &reading->inspection->context->prior.changed;

	if (!changed->count)
		return false;
	const char *real = path_settled(reading->arena, file);

	for (size_t i = 0; i < changed->count; i++)
		if (path_is_under(real, changed->items[i]) ||
		    path_is_under(changed->items[i], real) ||
		    path_is_under(file, changed->items[i]))
			return true;
	return false;
}

/* Whether an earlier program was given the path, a start of it, or something in it. */
static bool was_an_argument(const struct reading *reading, const struct spot *spot)
{
	const struct words *arguments = &reading->inspection->context->prior.arguments;

	for (size_t i = 0; i < arguments->count; i++) {
		const char *equals = strchr(arguments->items[i], '=');
		const char *word = equals ? equals + 1 : arguments->items[i];

		if (strlen(word) > 1 &&
		    (text_after(spot->written, word) || text_after(spot->here, word) ||
		     path_is_under(word, spot->written)))
			return true;
	}
	return false;
}

static const char *dependency_of(const struct file_context *context)
{
	if (!context->options)
		return NULL;
	return variables_value(context->options, "dependency");
}

/* Who may write files between now and the trainer's start; NULL if nobody does. */
static const char *writer_before(const struct reading *reading)
{
	const struct file_context *context = reading->inspection->context;
	const struct words *programs = &context->prior.programs;

	if (programs->count)
		return text_format(
			reading->arena, "%s, which runs first,",
			text_excerpt(reading->arena, programs->items[programs->count - 1]));
	if (dependency_of(context))
		return "the job that this one depends on";
	return NULL;
}

struct reading spot_trust(struct reading reading, const struct spot *spot, const char *file)
{
	const struct file_context *context = reading.inspection->context;
	const char *doubt = context->container_doubt;

	if (reading.unknown)
		return reading;
	if (script_changes(&reading, file) || was_an_argument(&reading, spot)) {
		reading_leave(&reading, spot_title(reading.arena, spot),
			      "the job may write there first");
		reading.unknown = true;
	}
	if (!doubt && spot->may_be_in_image)
		doubt = "the container may have another file there";
	if (!doubt && writer_before(&reading))
		doubt = text_format(reading.arena, "%s may change it", writer_before(&reading));
	reading.file_doubt = text_or_else(reading.file_doubt, doubt);
	return reading;
}

bool spot_is_made(const struct reading *reading, const struct spot *spot)
{
	const struct words *made = &reading->inspection->context->prior.made;
	const char *real = path_settled(reading->arena, spot->here);

	for (size_t i = 0; i < made->count; i++)
		if (path_is_under(made->items[i], real))
			return true;
	return false;
}

const char *spot_suggest(struct arena *arena, const struct spot *spot, const char *suffix)
{
	const char *start = existing_start(arena, spot->here);
	const char *rest = spot->here + strlen(start);
	struct words names = directory_names(arena, start);
	struct words candidates = { 0 };

	rest += strspn(rest, "/");
	const char *typo = arena_strndup(arena, rest, strcspn(rest, "/"));
	const char *after = rest + strlen(typo);

	if (*after)
		suffix = "";
	for (size_t i = 0; i < names.count; i++)
		if (text_ends_with(names.items[i], suffix))
			words_add(arena, &candidates,
				  arena_strndup(arena, names.items[i],
						strlen(names.items[i]) - strlen(suffix)));
	words_sort_unique(&candidates);
	const char *nearest = words_closest(&candidates, typo);

	if (!*typo || !nearest || text_equal(start, "/") || text_equal(nearest, typo) ||
	    !text_ends_with(spot->written, rest))
		return "";
	if (*after && access(text_format(arena, "%s/%s/.", start, nearest), F_OK) != 0)
		return "";
	return text_format(arena, "; did you mean %.*s%s%s?",
			   (int)(strlen(spot->written) - strlen(rest)), spot->written, nearest,
			   after);
}

/* As where /raid or /scratch is only on the compute nodes, or a link leads there. */
static bool may_lack_file_system(struct arena *arena, const char *file, bool has_near_name)
{
	const char *start = existing_start(arena, file);
	size_t depth = depth_of(arena, start);

	if (!depth || (access(start, F_OK) != 0 && errno == ENOENT))
		return true;
	if (is_a_systems(start))
		return true;
	if (depth == 1 || text_equal(start, path_local_directory(start)))
		return !has_near_name || !text_equal(start, path_directory(arena, file));
	return depth == 2 && !directory_names(arena, start).count;
}

/* Why the job may have a file that this machine lacks; NULL if it cannot. */
static const char *why_unknown(const struct reading *reading, const struct spot *spot,
			       const char *file, bool has_near_name)
{
	const struct file_context *context = reading->inspection->context;
	const char *dependency = dependency_of(context);

	if (context->may_be_far)
		return "this machine has no such path";
	if (spot->may_be_in_image)
		return "only the container may have it";
	if (may_lack_file_system(reading->arena, file, has_near_name))
		return "only the compute nodes may have it";
	/* What a singleton waits for is as a rule the same script, which would lack it too. */
	if (context->prior.programs.count || (dependency && !text_equal(dependency, "singleton")))
		return text_format(reading->arena, "%s may make it", writer_before(reading));
	return NULL;
}

bool spot_is_lacking(struct reading *reading, const struct spot *spot, const char *file)
{
	const char *suffix = text_or_else(text_after(file, spot->here), "");
	const char *suggestion = spot_suggest(reading->arena, spot, *suffix == '/' ? "" : suffix);
	const char *title = spot_title(reading->arena, spot);

	*reading = spot_trust(*reading, spot, file);
	if (reading->unknown)
		return false;
	const char *reason = why_unknown(reading, spot, file, *suggestion);

	if (*suggestion)
		title = text_format(reading->arena, "%s (%s)", title, text_after(suggestion, "; "));
	if (reason)
		reading_leave(reading, title, reason);
	return !reason;
}

bool spot_is_readable(struct reading reading, const struct spot *spot, const char *suffix)
{
	struct arena *arena = reading.arena;
	const char *file = text_format(arena, "%s%s", spot->here, suffix);
	const char *subject = spot_title(arena, spot);

	if (access(file, R_OK) == 0)
		return true;
	bool is_denied = errno == EACCES;

	if (*suffix)
		subject = text_format(arena, "%s: its %s file", subject, suffix);
	if (is_denied) {
		reading = spot_trust(reading, spot, file);
		reading_refuse(&reading, RULE_FILE_UNUSABLE,
			       "%s cannot be read by you; ask its owner for access", subject);
	} else if (!spot_is_made(&reading, spot) && spot_is_lacking(&reading, spot, file)) {
		const char *suggestion = spot_suggest(arena, spot, suffix);

		reading_refuse(&reading, RULE_FILE_MISSING, "%s does not exist%s", subject,
			       *suggestion ? suggestion : "; correct the path");
	}
	return false;
}

const char *path_why_unwritable(struct arena *arena, const char *directory)
{
	const char *start = existing_start(arena, directory);
	struct stat status;

	if (stat(start, &status) != 0)
		return NULL;
	if (!S_ISDIR(status.st_mode))
		return text_format(arena, "%s is a file", start);
	if (start != directory && may_lack_file_system(arena, directory, false))
		return NULL;
	/* A login node may mount read-only what the compute nodes can write. */
	if (access(start, W_OK | X_OK) != 0 && errno == EACCES)
		return text_format(arena, "you may not write in %s", start);
	return NULL;
}

bool file_is_lfs_pointer(const char *path)
{
	struct arena scratch = { 0 };
	struct error error;
	const char *text = file_read_up_to(&scratch, path, MAX_POINTER_BYTES, NULL, &error);
	bool is_pointer = text && text_after(text, "version https://git-lfs");

	arena_release(&scratch);
	return is_pointer;
}
