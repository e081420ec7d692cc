#include "launcher/files/folder.h"

#include <errno.h>
#include <unistd.h>

#include "core/base/file.h"

#define MAX_SUBDIRECTORIES 32

struct folder folder_of(struct reading reading, enum flag_id id, long step)
{
	const char *path = reading_path(&reading, id);
	struct folder folder = { .is_given = path || reading.unknown, .reading = reading };

	folder.is_seen =
		path && spot_find(&reading, reading_name(&reading, id), path, &folder.spot);
	if (!folder.is_seen)
		return folder;
	struct checkpoint_request request = { folder.spot.here, step,
					      reading.run->resolved != NULL };

	/* Megatron-Bridge looks at the step only once it has found a tracker. */
	if (!file_exists(request.directory) ||
	    (request.by_bridge && !checkpoint_has_tracker(reading.arena, request.directory)))
		request.step = 0;
	folder.checkpoint = checkpoint_open(reading.arena, &request);
	return folder;
}

const char *folder_tracker(struct arena *arena, const struct folder *folder)
{
	return path_from(arena, folder->spot.here, TRACKER_FILE);
}

struct reading folder_trusted(const struct folder *folder)
{
	struct reading reading = spot_trust(folder->reading, &folder->spot,
					    folder_tracker(folder->reading.arena, folder));

	if (folder->checkpoint.directory)
		return spot_trust(reading, &folder->spot, folder->checkpoint.directory);
	return reading;
}

bool folders_are_one(struct arena *arena, const struct folder *a, const struct folder *b)
{
	if (!a->spot.written || !b->spot.written)
		return false;
	return text_equal(a->spot.written, b->spot.written) ||
	       (a->is_seen && b->is_seen &&
		text_equal(path_settled(arena, a->spot.here), path_settled(arena, b->spot.here)));
}

bool folder_has_hub_weights(struct arena *arena, const struct folder *folder)
{
	return access(path_from(arena, folder->spot.here, "config.json"), F_OK) == 0;
}

const char *folder_why_nothing(struct arena *arena, const struct folder *folder)
{
	const char *here = folder->spot.here;

	if (access(here, X_OK) != 0 && errno == EACCES)
		return "you may not enter it; ask its owner for access";
	if (checkpoint_is_a_step(arena, here))
		return "it is the directory of one step; name the one above it, and give an "
		       "earlier step with --ckpt-step";
	long step = checkpoint_last_whole_step(arena, here, -1);

	if (step >= 0)
		return text_format(arena, "it has no " TRACKER_FILE "; write %ld into that file",
				   step);
	if (folder_has_hub_weights(arena, folder))
		return "it holds a Hugging Face model; convert that with Megatron-Bridge first";
	struct words names = directory_names(arena, here);

	for (size_t i = 0; i < names.count && i < MAX_SUBDIRECTORIES; i++) {
		const char *inner = path_from(arena, here, names.items[i]);

		if (access(path_from(arena, inner, TRACKER_FILE), F_OK) == 0)
			return text_format(arena, "it has no " TRACKER_FILE "; did you mean %s/%s?",
					   folder->spot.written, names.items[i]);
	}
	return NULL;
}

void folder_judge_nothing(const struct folder *folder, const char *result, bool needed)
{
	struct reading reading = folder->reading;
	struct arena *arena = reading.arena;
	const struct spot *spot = &folder->spot;
	bool exists = file_exists(spot->here) || spot_is_made(&reading, spot);
	const char *why = exists ? folder_why_nothing(arena, folder) : NULL;

	if (why)
		reading = folder_trusted(folder);
	else if (!spot_is_lacking(&reading, spot, folder_tracker(arena, folder)))
		return;
	if (!exists)
		why = text_format(arena, "it does not exist%s", spot_suggest(arena, spot, ""));
	if (why || needed)
		reading_refuse(&reading, RULE_RESUME_MISSING, "%s has no checkpoint, so %s: %s",
			       spot_title(arena, spot), result, text_or_else(why, "it is empty"));
	else
		reading_warn(&reading, RULE_RESUME_MISSING,
			     "%s has no checkpoint, so %s; if you mean that, give it the directory "
			     "of %s",
			     spot_title(arena, spot), result, reading_name(&reading, FLAG_save));
}

bool folder_judge_state(struct reading reading, const struct folder *folder)
{
	const struct checkpoint *checkpoint = &folder->checkpoint;
	struct arena *arena = reading.arena;
	const char *title = spot_title(arena, &folder->spot);
	const char *format = reading_text(&reading, FLAG_ckpt_format);
	bool detects = reading_flag(&reading, FLAG_auto_detect_ckpt_format) != NULL;
	const char *damage = checkpoint->damage;

	if (!damage && checkpoint->format == FORMAT_BARE && text_equal(format, "torch_dist") &&
	    !detects && checkpoint->saved.arguments)
		damage = text_format(arena, "%s lacks metadata.json, so its save did not end",
				     path_base(checkpoint->directory));
	if (damage) {
		long step = checkpoint_last_whole_step(arena, folder->spot.here, checkpoint->step);
		const char *cure = "it has no other whole step, so copy it again or start anew";

		if (step >= 0 && reading.run->resolved)
			cure = text_format(
				arena, "checkpoint.ckpt_step=%ld goes back to a whole step", step);
		else if (step >= 0)
			cure = text_format(
				arena,
				"its last whole step is %ld, so write that into " TRACKER_FILE,
				step);
		reading_refuse(&reading, RULE_RESUME_DAMAGED, "%s cannot be loaded: %s; %s", title,
			       damage, cure);
		return false;
	}
	if (checkpoint->format == FORMAT_TORCH_DIST && text_equal(format, "torch") && !detects) {
		reading_refuse(&reading, RULE_RESUME_FORMAT,
			       "%s has the format torch_dist, which --ckpt-format torch cannot "
			       "load; remove that, or add --auto-detect-ckpt-format",
			       title);
		return false;
	}
	if (checkpoint->text_step >= 0 && checkpoint->step >= 0 &&
	    checkpoint->text_step != checkpoint->step)
		reading_warn(&reading, RULE_RESUME_DIFFERS,
			     "%s: Megatron-Bridge goes by " BRIDGE_TRACKER_FILE
			     ", at step %ld, and not by " TRACKER_FILE
			     ", at %ld; write checkpoint.ckpt_step=%ld for that one",
			     title, checkpoint->step, checkpoint->text_step, checkpoint->text_step);
	return true;
}
