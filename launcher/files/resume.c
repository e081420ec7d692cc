/* Which checkpoint a run loads, if any, and the one line that says what it will then do. */
#include "core/base/number.h"
#include "launcher/files/checks.h"
#include "launcher/files/folder.h"
#include "launcher/files/loading.h"

#define FROM_RANDOM "starts from random weights"
#define FROM_WEIGHTS "starts at step 0 with the weights"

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
		reading_warn(&length, RULE_RESUME_FINISHED,
			     "%s is at step %s of %s already, so the job would train nothing; to "
			     "go on, make the run longer and override its saved schedule",
			     loading->name, number_grouped(arena, step),
			     number_grouped(arena, steps));
	text_add(&line, "%s", loading->resumes ? "resumes" : FROM_WEIGHTS);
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
		reading_warn(&reading, RULE_RESUME_RESTARTS,
			     "%s is marked as a release, so the job would drop its optimizer and "
			     "start at step 0, but with its data where that run left off; add "
			     "--finetune to start the data anew too",
			     loading->name);
	if (loading->resumes && !loading->loads_optimizer && loading->checkpoint->step > 1 &&
	    !reading_flag(&reading, FLAG_skip_train) && !optimizer_is_unloadable(reading, loading))
		reading_warn(&reading, RULE_RESUME_RESTARTS,
			     "with %s the steps and the data go on from %s, but the optimizer and "
			     "the learning rate start again, with their warm-up; remove it to "
			     "resume exactly",
			     reading_name(&reading, FLAG_no_load_optim), loading->name);
}

static void judge_loading(const struct folder *folder, bool finetunes)
{
	struct reading reading = folder_trusted(folder);
	struct loading *loading = arena_alloc(reading.arena, 1, sizeof(*loading));

	if (reading.unknown || !folder_judge_state(reading, folder))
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
	else if (folder->reading.run->resolved &&
		 folder_has_hub_weights(folder->reading.arena, folder))
		reading_warn(&folder->reading, RULE_RESUME_START, FROM_WEIGHTS " from %s",
			     folder->spot.written);
	else
		folder_judge_nothing(folder, "the job would fail as it starts", true);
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
	struct reading reading = folder_trusted(save);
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
		folders_are_one(arena, load, save) && !checkpoint_is_a_step(arena, load->spot.here);
	bool exits = !reading.run->resolved &&
		     (reading_flag(&reading, FLAG_exit_on_missing_checkpoint) ||
		      reading_flag(&reading, FLAG_ckpt_step));
	bool needed = finetunes || reading_flag(&reading, FLAG_use_checkpoint_args);

	if (exits)
		folder_judge_nothing(load, "the job would end at once", true);
	else if (!is_first && (save->is_seen || !save->is_given || needed))
		folder_judge_nothing(load, "the job would start from random weights", needed);
	if (exits || !is_first ||
	    !spot_is_lacking(&reading, &load->spot, folder_tracker(arena, load)))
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
			       directory,
			       text_or_else(folder_why_nothing(arena, &folder), "it is empty"));
		return;
	}
	if (!folder_judge_state(reading, &folder) ||
	    !loading_read_saved(arena, reading.run, loading))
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

	return arguments_get_any(arguments, flags, COUNT_OF(flags)) != NULL;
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
	long step = 0;

	if (reading_flag(&reading, FLAG_ckpt_step))
		step = reading_number(&reading, FLAG_ckpt_step);
	bool finetunes = reading_flag(&reading, FLAG_finetune) != NULL;
	struct folder load = folder_of(reading, FLAG_load, step);
	struct folder save = { 0 };
	struct reading saving = reading;

	/* Most of Megatron-Bridge's recipes have a directory of their own, as a rule empty. */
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
	bool is_chain = folders_are_one(arena, &load, &save);

	if (is_chain && finetunes)
		reading_warn(&load.reading, RULE_RESUME_RESTARTS,
			     "with %s every job that loads %s starts at step 0 and overwrites it, "
			     "so a chain never advances; give the first weights to %s instead",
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
