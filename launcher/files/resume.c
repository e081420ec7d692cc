/* Which checkpoint a run loads, if any, and the one line that says what it will then do. */
#include <errno.h>
#include <unistd.h>

#include "core/base/file.h"
#include "core/base/number.h"
#include "launcher/files/checks.h"
#include "launcher/files/loading.h"
#include "launcher/files/spot.h"

#define FROM_RANDOM "starts from random weights"
#define MAX_SUBDIRECTORIES 32

/* A directory of checkpoints that a flag names. */
struct folder {
	bool is_given;
	bool is_seen; /* so the rest is known */
	struct spot spot;
	struct checkpoint checkpoint;
	struct reading reading; /* with the doubts about its flag */
};

static struct folder folder_of(struct reading reading, enum flag_id id, long step)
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

static const char *tracker_of(struct arena *arena, const struct folder *folder)
{
	return path_from(arena, folder->spot.here, TRACKER_FILE);
}

/* Its reading, with the doubts about its tracker and the step that this names. */
static struct reading trusted(const struct folder *folder)
{
	struct reading reading = spot_trust(folder->reading, &folder->spot,
					    tracker_of(folder->reading.arena, folder));

	if (folder->checkpoint.directory)
		return spot_trust(reading, &folder->spot, folder->checkpoint.directory);
	return reading;
}

static bool are_the_same(struct arena *arena, const struct folder *a, const struct folder *b)
{
	if (!a->spot.written || !b->spot.written)
		return false;
	return text_equal(a->spot.written, b->spot.written) ||
	       (a->is_seen && b->is_seen &&
		text_equal(path_settled(arena, a->spot.here), path_settled(arena, b->spot.here)));
}

static bool has_hub_weights(struct arena *arena, const struct folder *folder)
{
	return access(path_from(arena, folder->spot.here, "config.json"), F_OK) == 0;
}

/* Says why a directory that exists has nothing to load, and how to mend that. NULL if it is empty.
 */
static const char *why_nothing(struct arena *arena, const struct folder *folder)
{
	const char *here = folder->spot.here;
	struct words names = directory_names(arena, here);

	if (access(here, X_OK) != 0 && errno == EACCES)
		return "you may not enter it; ask its owner for access";
	if (checkpoint_is_a_step(arena, here))
		return "it is the directory of one step; name the one above it, and give an "
		       "earlier "
		       "step with --ckpt-step";
	long step = checkpoint_last_whole_step(arena, here, -1);

	if (step >= 0)
		return text_format(arena, "it has no " TRACKER_FILE "; write %ld into that file",
				   step);
	if (has_hub_weights(arena, folder))
		return "it holds a Hugging Face model; convert that with Megatron-Bridge first";
	for (size_t i = 0; i < names.count && i < MAX_SUBDIRECTORIES; i++) {
		const char *inner = path_from(arena, here, names.items[i]);

		if (access(path_from(arena, inner, TRACKER_FILE), F_OK) == 0)
			return text_format(arena, "it has no " TRACKER_FILE "; did you mean %s/%s?",
					   folder->spot.written, names.items[i]);
	}
	return NULL;
}

/* `needed`: the job means to load something, so an empty directory is no first job either. */
static void judge_nothing_there(const struct folder *folder, const char *result, bool needed)
{
	struct reading reading = folder->reading;
	struct arena *arena = reading.arena;
	const struct spot *spot = &folder->spot;
	bool exists = file_exists(spot->here) || spot_is_made(&reading, spot);
	const char *why = exists ? why_nothing(arena, folder) : NULL;

	if (why)
		reading = trusted(folder);
	else if (!spot_is_lacking(&reading, spot, tracker_of(arena, folder)))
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

static bool judge_state(struct reading reading, const struct folder *folder)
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
		reading_refuse(
			&reading, RULE_RESUME_FORMAT,
			"%s has the format torch_dist, which --ckpt-format torch cannot load; "
			"remove that, or add --auto-detect-ckpt-format",
			title);
		return false;
	}
	if (checkpoint->text_step >= 0 && checkpoint->step >= 0 &&
	    checkpoint->text_step != checkpoint->step)
		reading_warn(
			&reading, RULE_RESUME_DIFFERS,
			"%s: Megatron-Bridge goes by " BRIDGE_TRACKER_FILE ", at step %ld, and not "
			"by " TRACKER_FILE ", at %ld; write checkpoint.ckpt_step=%ld for that one",
			title, checkpoint->step, checkpoint->text_step, checkpoint->text_step);
	return true;
}

static void say_start(struct reading reading, const struct loading *loading)
{
	struct arena *arena = reading.arena;
	long step = loading->checkpoint->step;
	struct reading length = reading;
	long steps = reading_steps(&length);
	struct text line = { .arena = arena };

	if (findings_refuse(&reading.inspection->findings))
		return;
	if (length.unknown)
		steps = 0;
	if (loading->resumes && steps && step >= steps && !reading_flag(&length, FLAG_skip_train))
		reading_warn(
			&length, RULE_RESUME_FINISHED,
			"%s is at step %s of %s already, so the job would train nothing; to go "
			"on, make the run longer and override its saved schedule",
			loading->name, number_grouped(arena, step), number_grouped(arena, steps));
	text_add(&line, loading->resumes ? "resumes" : "starts at step 0 with the weights");
	if (loading->resumes && step >= 0)
		text_add(&line, " step %s", number_grouped(arena, step));
	if (loading->resumes && step >= 0 && steps)
		text_add(&line, " of %s", number_grouped(arena, steps));
	text_add(&line, " from %s", loading->name);
	if (loading->resumes && !loading->loads_optimizer)
		text_add(&line, ", with a new optimizer and schedule");
	if (reading.file_doubt)
		text_add(&line, " (as of now; %s)", reading.file_doubt);
	reading.doubt = NULL;
	reading_warn(&reading, RULE_RESUME_START, "%s", text_string(&line));
}

static void judge_restart(struct reading reading, const struct loading *loading, bool finetunes)
{
	if (loading->checkpoint->is_release && !finetunes &&
	    loading_number(loading, "consumed_train_samples"))
		reading_warn(
			&reading, RULE_RESUME_RESTARTS,
			"%s is marked as a release, so the job would drop its optimizer and start "
			"at step 0, but with its data where that run left off; add --finetune to "
			"start the data anew too",
			loading->name);
	if (loading->resumes && !loading->loads_optimizer && loading->checkpoint->step > 1 &&
	    !reading_flag(&reading, FLAG_skip_train) && !optimizer_is_unloadable(reading, loading))
		reading_warn(
			&reading, RULE_RESUME_RESTARTS,
			"with %s the steps and the data go on from %s, but the optimizer and the "
			"learning rate start again, with their warm-up; remove it to resume "
			"exactly",
			reading_name(&reading, FLAG_no_load_optim), loading->name);
}

static void judge_loading(const struct folder *folder, bool finetunes)
{
	struct reading reading = trusted(folder);
	struct loading *loading = arena_alloc(reading.arena, 1, sizeof(*loading));

	if (reading.unknown || !judge_state(reading, folder))
		return;
	loading->name = folder->spot.written;
	loading->checkpoint = &folder->checkpoint;
	loading->resumes = !finetunes && !folder->checkpoint.is_release;
	loading->loads_optimizer = loading->resumes &&
				   !reading_flag(&reading, FLAG_no_load_optim) &&
				   !reading_flag(&reading, FLAG_skip_train);
	if (loading_read_saved(reading.arena, reading.run, loading)) {
		judge_layout_ties(reading, loading);
		if (judge_model(reading, loading))
			judge_optimizer(reading, loading);
		judge_schedule(reading, loading);
		judge_data_order(reading, loading);
		judge_restart(reading, loading, finetunes);
	} else {
		reading_leave(
			&reading,
			text_format(reading.arena, "the layout and the model of %s", loading->name),
			"smoe cannot read its arguments");
	}
	say_start(reading, loading);
}

static void judge_pretrained(const struct folder *folder)
{
	if (!folder->is_seen)
		return;
	if (folder->checkpoint.is_found)
		judge_loading(folder, true);
	else if (folder->reading.run->resolved && has_hub_weights(folder->reading.arena, folder))
		reading_warn(&folder->reading, RULE_RESUME_START,
			     "starts at step 0 with the weights from %s", folder->spot.written);
	else
		judge_nothing_there(folder, "the job would fail as it starts", true);
}

/* For a job that does not go on from what it finds in its own directory. */
static void judge_overwriting(const struct folder *save, const struct folder *load)
{
	if (!save->is_seen)
		return;
	long step = save->checkpoint.step;

	if (!save->checkpoint.is_found)
		step = checkpoint_last_whole_step(save->reading.arena, save->spot.here, -1);
	if (step <= 0 || (load && step <= load->checkpoint.step))
		return;
	struct reading reading = trusted(save);
	const char *cure = text_format(reading.arena, "give %s the same directory",
				       reading_name(&reading, FLAG_load));

	if (!save->checkpoint.is_found)
		cure = text_format(reading.arena, "write %ld into its " TRACKER_FILE ", and %s",
				   step, cure);
	reading_flag(&reading, FLAG_load);
	reading_warn(&reading, RULE_RESUME_OVERWRITES,
		     "%s has a run at step %s, which this job does not resume and would overwrite; "
		     "to resume it, %s, or else save elsewhere",
		     spot_title(reading.arena, &save->spot), number_grouped(reading.arena, step),
		     cure);
}

static void judge_absent_load(const struct folder *load, const struct folder *save, bool finetunes)
{
	struct reading reading = load->reading;
	struct arena *arena = reading.arena;
	bool is_first =
		are_the_same(arena, load, save) && !checkpoint_is_a_step(arena, load->spot.here);
	bool exits = !reading.run->resolved &&
		     (reading_flag(&reading, FLAG_exit_on_missing_checkpoint) ||
		      reading_flag(&reading, FLAG_ckpt_step));
	bool needed = finetunes || reading_flag(&reading, FLAG_use_checkpoint_args);

	if (exits)
		judge_nothing_there(load, "the job would end at once", true);
	else if (!is_first && (save->is_seen || !save->is_given || needed))
		judge_nothing_there(load, "the job would start from random weights", needed);
	if (exits || !is_first || !spot_is_lacking(&reading, &load->spot, tracker_of(arena, load)))
		return;
	reading_warn(&reading, RULE_RESUME_START, FROM_RANDOM ", since %s has no checkpoint yet",
		     load->spot.written);
}

/* The run is the one that saved it, but for the user's changes to its size and layout. */
static void judge_by_itself(struct reading reading, const char *directory)
{
	struct arena *arena = reading.arena;
	struct loading *loading = arena_alloc(arena, 1, sizeof(*loading));
	struct folder folder = { .spot = { "the checkpoint", directory, directory, false } };
	const char *loads = "has no optimizer's state, so it serves only for its weights";

	folder.checkpoint =
		checkpoint_open(arena, &(struct checkpoint_request){ directory, 0, true });
	*loading = (struct loading){ .name = directory, .checkpoint = &folder.checkpoint };
	if (!folder.checkpoint.is_found) {
		reading_refuse(&reading, RULE_RESUME_MISSING, "%s would not be loaded: %s",
			       directory, text_or_else(why_nothing(arena, &folder), "it is empty"));
		return;
	}
	if (!judge_state(reading, &folder) || !loading_read_saved(arena, reading.run, loading))
		return;
	loading->resumes = loading->loads_optimizer =
		!folder.checkpoint.is_release &&
		!arguments_get(&loading->arguments, FLAG_no_save_optim);
	judge_layout_ties(reading, loading);
	if (loading->loads_optimizer &&
	    (optimizer_is_fixed(loading) || folder.checkpoint.format == FORMAT_TORCH))
		loads = "resumes only with its own TP, PP, EP and ETP";
	else if (loading->loads_optimizer)
		loads = "resumes with other parallel sizes too";
	reading_warn(&reading, RULE_RESUME_START, "%s is at step %s, and %s", directory,
		     number_grouped(arena, number_max(folder.checkpoint.step, 0)), loads);
}

/* Each finds its checkpoint, or changes it, in a way of its own. */
static bool loads_otherwise(const struct arguments *arguments)
{
	static const enum flag_id flags[] = { FLAG_moe_use_upcycling, FLAG_non_persistent_ckpt_type,
					      FLAG_freeze_all_layers, FLAG_override_ckpt_iteration,
					      FLAG_perform_rl_step };

	for (size_t i = 0; i < COUNT_OF(flags); i++)
		if (arguments_get(arguments, flags[i]))
			return true;
	return false;
}

void judge_resume(struct reading reading)
{
	static const struct ties none;
	struct arena *arena = reading.arena;

	if (reading.inspection->context->checkpoint) {
		judge_by_itself(reading, reading.inspection->context->checkpoint);
		return;
	}
	if (loads_otherwise(&reading.run->flags.arguments)) {
		reading_leave(&reading, "the checkpoint",
			      "the job loads it in a way that smoe does not follow");
		return;
	}
	long step = reading_flag(&reading, FLAG_ckpt_step)
			    ? reading_number(&reading, FLAG_ckpt_step)
			    : 0;
	bool finetunes = reading_flag(&reading, FLAG_finetune) != NULL;
	struct folder load = folder_of(reading, FLAG_load, step);
	struct folder save = { 0 };
	struct reading saving = reading;

	/* Most of Megatron-Bridge's recipes load from a directory of their own, should it have
	 * anything. */
	if (load.is_seen && !load.checkpoint.is_found && reading.run->resolved &&
	    !fields_find(&reading.run->resolved->fields, "checkpoint.load")->location)
		load = (struct folder){ .reading = load.reading };
	if (load.is_given && !load.is_seen)
		return;
	/* The same directory is not read twice. */
	if (load.is_seen && text_equal(load.spot.written, reading_path(&saving, FLAG_save)))
		save = load;
	else
		save = folder_of(reading, FLAG_save, 0);
	bool is_chain = are_the_same(arena, &load, &save);

	if (is_chain && finetunes)
		reading_warn(
			&load.reading, RULE_RESUME_RESTARTS,
			"with %s every job that loads %s starts at step 0 and overwrites it, so a "
			"chain never advances; give the first weights to %s instead",
			reading_name(&reading, FLAG_finetune), load.spot.written,
			reading_name(&reading, FLAG_pretrained_checkpoint));
	if (load.checkpoint.is_found) {
		judge_loading(&load, finetunes);
		if (!is_chain)
			judge_overwriting(&save, finetunes ? NULL : &load);
		return;
	}
	struct folder pretrained = folder_of(load.reading, FLAG_pretrained_checkpoint, 0);

	if (!load.is_given || !reading.inspection->context->may_be_far)
		reading.inspection->ties = &none;
	if (pretrained.is_given)
		judge_pretrained(&pretrained);
	else if (load.is_given)
		judge_absent_load(&load, &save, finetunes);
	else if (reading.run->resolved || !reading_text(&pretrained.reading, FLAG_load))
		reading_warn(&pretrained.reading, RULE_RESUME_START, FROM_RANDOM);
	judge_overwriting(&save, NULL);
}
