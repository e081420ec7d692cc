/* A save writes its shards, then .metadata, then metadata.json, and then the tracker. */
#include "launcher/files/checkpoint.h"

#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/base/limits.h"
#include "core/base/number.h"
#include "core/base/text.h"
#include "launcher/import/settings.h"

#define INDEX_FILE ".metadata"
#define INDEX_END "b." /* the opcodes that finish the pickle of an object */
#define FORMAT_FILE "metadata.json"
#define STEP_PREFIX "iter_"
#define MAX_STEP (LONG_MAX / 16)

#define SHARDS_SAMPLED 32
#define MAX_ABSENT_SOUGHT 4
#define ZIP_END "PK\5\6"
#define ZIP_END_BYTES 22

static bool has(struct arena *arena, const char *directory, const char *name)
{
	return access(path_from(arena, directory, name), F_OK) == 0;
}

/* As Python's int() reads it; else -1. */
static long step_in(const char *text)
{
	const char *start = text + (*text == '+');
	const char *end = start;
	long step = number_scan(&end, MAX_STEP);

	if (end == start || *end)
		return -1;
	return step;
}

static long step_of_directory(const char *name)
{
	return step_in(text_or_else(text_after(name, STEP_PREFIX), ""));
}

static const char *step_name(struct arena *arena, long step)
{
	return text_format(arena, STEP_PREFIX "%07ld", step);
}

static enum checkpoint_format format_of(struct arena *arena, const char *directory)
{
	static const char *const ranks[] = { "mp_rank_00", "mp_rank_00_000", "mp_rank_00_000_000" };
	struct error error;
	const char *mark =
		file_read(arena, path_from(arena, directory, FORMAT_FILE), NULL, NULL, &error);

	if (mark && strstr(mark, "\"torch_dist\""))
		return FORMAT_TORCH_DIST;
	if (mark)
		return FORMAT_OTHER;
	for (size_t i = 0; i < COUNT_OF(ranks); i++)
		if (has(arena, directory, ranks[i]))
			return FORMAT_TORCH;
	if (has(arena, directory, INDEX_FILE))
		return FORMAT_BARE;
	return FORMAT_OTHER;
}

bool checkpoint_has_tracker(struct arena *arena, const char *directory)
{
	return has(arena, directory, TRACKER_FILE) || has(arena, directory, BRIDGE_TRACKER_FILE);
}

bool checkpoint_is_a_step(struct arena *arena, const char *directory)
{
	return has(arena, directory, RUN_CONFIG_FILE) ||
	       format_of(arena, directory) != FORMAT_OTHER;
}

long checkpoint_last_whole_step(struct arena *arena, const char *directory, long but)
{
	struct words names = directory_names(arena, directory);

	words_sort_unique(&names);
	for (size_t i = names.count; i-- > 0;) {
		long step = step_of_directory(names.items[i]);
		const char *path = path_from(arena, directory, names.items[i]);

		if (step < 0 || step == but)
			continue;
		enum checkpoint_format format = format_of(arena, path);

		if (format == FORMAT_TORCH ||
		    (format == FORMAT_TORCH_DIST && has(arena, path, INDEX_FILE)))
			return step;
	}
	return -1;
}

/* Whether a file starts with `first`, but lacks the `mark` due `back` bytes from its end. */
static bool is_cut_short(const char *path, char first, const char *mark, size_t back)
{
	int file = open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
	char bytes[ZIP_END_BYTES] = "";
	struct stat status;

	if (file < 0)
		return false;
	bool is_short = fstat(file, &status) == 0 && pread(file, bytes, 1, 0) == 1 &&
			*bytes == first &&
			(status.st_size < (off_t)back ||
			 (pread(file, bytes, back, status.st_size - (off_t)back) > 0 &&
			  memcmp(bytes, mark, strlen(mark)) != 0));

	close(file);
	return is_short;
}

static bool index_has(struct arena *arena, const char *directory, const char *name)
{
	size_t length = 0;
	char *index = file_map(path_from(arena, directory, INDEX_FILE), &length);

	if (!index)
		return false;
	bool found = memmem(index, length, name, strlen(name)) != NULL;

	munmap(index, length);
	return found;
}

/* A rank that has nothing of its own to save writes no shard, so only the index can tell. */
static const char *absent_shard(struct arena *arena, const char *directory,
				const struct words *names, long ranks)
{
	bool *has_shard = arena_alloc(arena, (size_t)ranks + 1, sizeof(*has_shard));
	int sought = 0;

	for (size_t i = 0; i < names->count; i++) {
		const char *at = text_after(names->items[i], "__");
		long rank = at ? number_scan(&at, ranks - 1) : ranks;

		has_shard[rank] |= text_equal(at, "_0.distcp");
	}
	for (long rank = 0; rank < ranks && sought < MAX_ABSENT_SOUGHT; rank++) {
		if (has_shard[rank])
			continue;
		const char *name = text_format(arena, "__%ld_0.distcp", rank);

		sought++;
		if (index_has(arena, directory, name))
			return name;
	}
	return NULL;
}

/* A shard is a row of zip archives, so a whole one ends as an archive does. */
static const char *shard_damage(struct arena *arena, const struct checkpoint *checkpoint)
{
	const char *directory = checkpoint->directory;
	const char *world = settings_get(&checkpoint->saved.settings, "world_size");
	struct words names = directory_names(arena, directory);
	const char *absent =
		absent_shard(arena, directory, &names, number_or(world, 1, LIMIT_SIZE, 1));

	if (absent)
		return text_format(arena, "lacks its shard %s", absent);
	for (size_t i = 0; i < names.count; i += 1 + names.count / SHARDS_SAMPLED)
		if (text_ends_with(names.items[i], ".distcp") &&
		    is_cut_short(path_from(arena, directory, names.items[i]), 'P', ZIP_END,
				 ZIP_END_BYTES))
			return text_format(arena, "has a shard that is cut short, %s",
					   names.items[i]);
	return NULL;
}

static const char *step_damage(struct arena *arena, const struct checkpoint *checkpoint)
{
	const char *directory = checkpoint->directory;
	const char *index = path_from(arena, directory, INDEX_FILE);
	struct stat status;

	if (!file_exists(directory))
		return "does not exist";
	if (access(directory, R_OK | X_OK) != 0)
		return "cannot be read by you";
	if (checkpoint->format == FORMAT_OTHER && !has(arena, directory, FORMAT_FILE))
		return "has neither " FORMAT_FILE " nor " INDEX_FILE ", so its save did not end";
	if (checkpoint->format != FORMAT_TORCH_DIST)
		return NULL;
	if (stat(index, &status) != 0)
		return "lacks " INDEX_FILE ", which `cp DIR/*` leaves behind";
	if (access(index, R_OK) != 0)
		return "has a " INDEX_FILE " that you cannot read";
	if (!status.st_size || is_cut_short(index, '\x80', INDEX_END, strlen(INDEX_END)))
		return "has a " INDEX_FILE " that is cut short";
	return shard_damage(arena, checkpoint);
}

static void read_tracker(struct arena *arena, const char *directory, struct checkpoint *checkpoint)
{
	const char *path = path_from(arena, directory, TRACKER_FILE);
	size_t length = 0;
	struct error error;

	if (access(path, F_OK) != 0)
		return;
	const char *bytes = file_read(arena, path, NULL, &length, &error);
	const char *text = text_trim(arena, text_or_else(bytes, ""));

	checkpoint->is_found = true;
	checkpoint->is_release = text_equal(text, "release");
	checkpoint->step = checkpoint->is_release ? 0 : step_in(text);
	if (!bytes)
		checkpoint->damage = TRACKER_FILE " cannot be read by you";
	else if (!*text)
		checkpoint->damage = TRACKER_FILE " is empty, so the job would exit with 0 at once";
	else if (checkpoint->step < 0)
		checkpoint->damage = text_format(
			arena,
			TRACKER_FILE
			" holds '%s', which is no number, so the job would exit with 0 at once",
			text_excerpt(arena, text));
}

static void read_bridges_tracker(struct arena *arena, const char *directory,
				 struct checkpoint *checkpoint)
{
	const char *path = path_from(arena, directory, BRIDGE_TRACKER_FILE);
	size_t length = 0;
	struct error error;

	if (access(path, F_OK) != 0)
		return;
	const char *bytes = file_read(arena, path, NULL, &length, &error);

	*checkpoint =
		(struct checkpoint){ .is_found = true, .step = -1, .text_step = checkpoint->step };
	if (bytes)
		checkpoint->step = saved_state_bridge_step(bytes, length);
	if (bytes && !length)
		checkpoint->damage = BRIDGE_TRACKER_FILE " is empty";
}

static void find_step(struct arena *arena, const struct checkpoint_request *request,
		      struct checkpoint *checkpoint)
{
	const char *directory = request->directory;

	if (request->by_bridge && checkpoint_is_a_step(arena, directory)) {
		checkpoint->is_found = true;
		checkpoint->directory = directory;
		checkpoint->step = step_of_directory(
			path_base(text_or_else(path_real(arena, directory), directory)));
		return;
	}
	read_tracker(arena, directory, checkpoint);
	if (request->by_bridge)
		read_bridges_tracker(arena, directory, checkpoint);
	if (request->step) {
		if (request->by_bridge)
			checkpoint->damage = NULL;
		checkpoint->is_found = true;
		checkpoint->step = request->step;
		checkpoint->text_step = -1;
	}
	if (checkpoint->is_release)
		checkpoint->directory = path_from(arena, directory, "release");
	else if (checkpoint->step >= 0 && !checkpoint->damage)
		checkpoint->directory =
			path_from(arena, directory, step_name(arena, checkpoint->step));
}

struct checkpoint checkpoint_open(struct arena *arena, const struct checkpoint_request *request)
{
	struct checkpoint checkpoint = { .step = -1, .text_step = -1 };

	find_step(arena, request, &checkpoint);
	if (!checkpoint.directory)
		return checkpoint;
	checkpoint.format = format_of(arena, checkpoint.directory);
	saved_state_read(arena, checkpoint.directory, &checkpoint.saved);
	const char *damage = step_damage(arena, &checkpoint);
	const char *name = "it";

	if (checkpoint.directory != request->directory)
		name = path_base(checkpoint.directory);
	if (damage)
		checkpoint.damage = text_format(arena, "%s %s", name, damage);
	return checkpoint;
}

bool checkpoint_has_replica_states(struct arena *arena, const struct checkpoint *checkpoint)
{
	/* The index may be large, and a setting that came with 0.17 spares us the search. */
	return !variables_find(&checkpoint->saved.settings, "lion_beta1") &&
	       index_has(arena, checkpoint->directory, "rng_state/shard_0.0.0_");
}
