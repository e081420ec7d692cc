/* A run's data sets beside its flags: what fails or hangs while Megatron builds and reads them. */
#include <limits.h>
#include <string.h>

#include "core/base/file.h"
#include "core/base/number.h"
#include "launcher/files/blend.h"
#include "launcher/files/cache.h"
#include "launcher/files/checks.h"
#include "launcher/files/index.h"
#include "launcher/files/vocabulary.h"

/* Only so many data sets of a blend have their ids and their caches read. */
#define SETS_SAMPLED 8
#define NARROW_IDS 65536

static const char *const part_names[SPLIT_PARTS] = { "training", "validation", "test" };

/* One blend, and what its data sets come to. */
struct mixture {
	const struct blend *blend;
	const char *split; /* NULL if all its documents are for one part */
	double bounds[SPLIT_PARTS + 1];
	bool trains;
	long samples; /* that the run needs; 0 if that is not known */
	long seq;

	long held_samples;
	double held_tokens;
	double most_epochs;
	const char *most_seen;
};

/* Megatron takes one epoch of each data set of a blend that has no weights. */
static bool takes_one_epoch(const struct blend *blend)
{
	return !blend->weights && blend->prefixes.count > 1;
}

/* Whether it is known that the trainer opens PREFIX.idx and PREFIX.bin, and nothing else. */
static bool reads_only_indices(const struct run *run)
{
	return run->entry != ENTRY_OWN && !plan_is_a_forks(&run->plan);
}

static void judge_unopened(struct reading reading, const struct spot *spot, const char *suffix)
{
	struct arena *arena = reading.arena;
	const char *title = spot_title(arena, spot);
	const char *written = spot->written;
	bool has_index = file_exists(text_format(arena, "%s.idx", spot->here));

	if ((text_ends_with(written, ".bin") || text_ends_with(written, ".idx")) && !has_index &&
	    file_exists(spot->here)) {
		reading_refuse(
			&reading, RULE_DATA_BLEND,
			"%s names a file, and Megatron adds .bin and .idx itself; write %.*s",
			title, (int)(strlen(written) - strlen(".bin")), written);
	} else if (strpbrk(written, ", ") && strchr("0123456789.", *written) && !has_index &&
		   strcspn(written, ", ") == strspn(written, "0123456789.")) {
		reading_refuse(&reading, RULE_DATA_BLEND,
			       "%s is one word, which Megatron takes for one prefix; give each "
			       "weight and each prefix as a word of its own",
			       title);
	} else if (reads_only_indices(reading.run) || has_index || !file_exists(spot->here)) {
		spot_is_readable(reading, spot, suffix);
	}
}

static bool judge_split(struct reading reading, const struct mixture *mixture,
			const struct spot *spot, const struct index *index)
{
	if (!mixture->split || takes_one_epoch(mixture->blend))
		return true;
	for (enum split_part part = 0; part < SPLIT_PARTS; part++) {
		const double *bounds = mixture->bounds + part;

		if (bounds[1] <= bounds[0] ||
		    index_boundary(index, bounds[0]) < index_boundary(index, bounds[1]))
			continue;
		if (part == SPLIT_VALID && reading_flag(&reading, FLAG_full_validation))
			continue;
		reading =
			spot_trust(reading, spot, text_format(reading.arena, "%s.idx", spot->here));
		reading_refuse(
			&reading, RULE_DATA_SPLIT,
			"the split %s leaves no %s document among the %s of %s, so the job would "
			"hang while it builds its data; give that part a larger share, or 0",
			text_excerpt(reading.arena, mixture->split), part_names[part],
			number_grouped(reading.arena, index->documents),
			spot_title(reading.arena, spot));
		return false;
	}
	return true;
}

static void judge_ids(struct reading reading, const struct spot *spot, const struct index *index)
{
	struct vocabulary vocabulary = vocabulary_of(&reading);
	struct arena *arena = reading.arena;
	long largest = vocabulary.most_rows ? index_sample_ids(arena, spot->here, index) : 0;
	bool is_narrow = index->id_bytes <= 2 && vocabulary.stated > NARROW_IDS;
	bool is_beyond = vocabulary.most_rows && largest >= vocabulary.most_rows;

	if (!is_narrow && !is_beyond && (!vocabulary.is_exact || largest <= vocabulary.stated))
		return;
	reading = spot_trust(reading, spot, text_format(arena, "%s.bin", spot->here));
	if (is_beyond)
		reading_refuse(&reading, RULE_DATA_VOCABULARY,
			       "%s has the id %ld, beyond the %ld rows of the embedding, so it was "
			       "made with another tokenizer; use that one",
			       spot_title(arena, spot), largest, vocabulary.most_rows);
	else
		reading_warn(&reading, RULE_DATA_VOCABULARY,
			     "%s has %s, and the vocabulary has %s, so it was likely made with "
			     "another tokenizer; use that one, or make the data again",
			     spot_title(arena, spot),
			     is_narrow ? "ids of 16 bits"
				       : text_format(arena, "the id %ld", largest),
			     number_grouped(arena, vocabulary.stated));
}

static void judge_damage(struct reading reading, const struct spot *spot, const struct index *index)
{
	struct arena *arena = reading.arena;
	const char *idx = text_format(arena, "%s.idx", spot->here);
	const char *bin = text_format(arena, "%s.bin", spot->here);
	const char *title = spot_title(arena, spot);

	reading = spot_trust(spot_trust(reading, spot, idx), spot, bin);
	if (file_is_lfs_pointer(idx) || file_is_lfs_pointer(bin))
		reading_refuse(&reading, RULE_DATA_DAMAGED, "%s " LFS_PROBLEM, title);
	else if (index->damage)
		reading_refuse(&reading, RULE_DATA_DAMAGED, "%s %s; copy it or make it again",
			       title, index->damage);
	else
		reading_warn(&reading, RULE_DATA_DAMAGED,
			     "%s has a .bin file that is longer than its index says, so the two "
			     "are likely of different data sets; copy it or make it again",
			     title);
}

static void count_set(struct mixture *mixture, size_t place, const struct index *index)
{
	const struct blend *blend = mixture->blend;

	if (!mixture->seq || !index->train_tokens)
		return;
	mixture->held_tokens += (double)index->train_tokens;
	mixture->held_samples = number_min(
		mixture->held_samples + (index->train_tokens - 1) / mixture->seq, LONG_MAX / 2);
	if (!blend->weights)
		return;
	double epochs = blend->weights[place] * (double)mixture->samples * (double)mixture->seq /
			(double)index->train_tokens;

	if (epochs > mixture->most_epochs) {
		mixture->most_epochs = epochs;
		mixture->most_seen = blend->prefixes.items[place];
	}
}

/* False ends the blend's check, since its other data sets would as a rule repeat the finding. */
static bool judge_set(const struct reading *reading, struct mixture *mixture, size_t place)
{
	const struct blend *blend = mixture->blend;
	struct spot spot;

	if (!spot_find(reading, blend->name, blend->prefixes.items[place], &spot))
		return false;
	struct index index = index_read(reading->arena, spot.here, mixture->bounds[1]);

	if (index.unopened)
		judge_unopened(*reading, &spot, index.unopened);
	else if (index.damage || index.has_other_bin)
		judge_damage(*reading, &spot, &index);
	if (!index.documents || index.damage || !judge_split(*reading, mixture, &spot, &index))
		return false;
	count_set(mixture, place, &index);
	if (place >= SETS_SAMPLED || !mixture->trains || reading->inspection->findings.count)
		return !index.has_other_bin;
	struct cached_set cached = { &spot, index_boundary(&index, mixture->bounds[1]), 0 };

	if (blend->prefixes.count == 1 && !blend->weights)
		cached.samples = mixture->samples;
	cache_judge(*reading, &cached);
	judge_ids(*reading, &spot, &index);
	return true;
}

static const char *tokens_text(struct arena *arena, double tokens)
{
	static const char units[] = "MBT";
	size_t unit = 0;

	if (tokens < 1e6)
		return number_grouped(arena, (long)tokens);
	for (tokens /= 1e6; tokens >= 1e3 && units[unit + 1]; unit++)
		tokens /= 1e3;
	return text_format(arena, "%.1f%c", tokens, units[unit]);
}

static void judge_size(struct reading reading, const struct mixture *mixture)
{
	struct arena *arena = reading.arena;
	const struct blend *blend = mixture->blend;
	double tokens = (double)mixture->samples * (double)mixture->seq;
	struct spot spot;

	if (!mixture->samples || mixture->held_tokens <= 0 ||
	    !spot_find(&reading, blend->name, blend->prefixes.items[0], &spot))
		return;
	reading = spot_trust(reading, &spot, text_format(arena, "%s.idx", spot.here));
	if (takes_one_epoch(blend) && mixture->held_samples < mixture->samples) {
		reading_refuse(
			&reading, RULE_DATA_RUNS_OUT,
			"%s has no weights, so Megatron reads it once, and its %s samples run out "
			"before the job has its %s; give each prefix a weight, or train less",
			blend->name, number_grouped(arena, mixture->held_samples),
			number_grouped(arena, mixture->samples));
		return;
	}
	const char *most = "";

	if (blend->prefixes.count > 1 && mixture->most_seen)
		most = text_format(arena, ", and at most %.2f of %s", mixture->most_epochs,
				   mixture->most_seen);
	reading_warn(&reading, RULE_DATA_SIZE,
		     "trains on %s tokens in all: %.2f epochs of its data%s",
		     tokens_text(arena, tokens), tokens / mixture->held_tokens, most);
}

static void judge_mixture(struct reading reading, struct mixture *mixture)
{
	struct reading sized = reading;

	if (mixture->trains && !reading_flag(&sized, FLAG_phase_transition_iterations)) {
		mixture->samples = reading_samples(&sized);
		mixture->seq = reading_key(&sized, KEY_SEQ);
	}
	if (sized.unknown)
		mixture->samples = 0;
	for (size_t i = 0; i < mixture->blend->prefixes.count; i++)
		if (!judge_set(&reading, mixture, i))
			return;
	judge_size(sized, mixture);
}

static void judge_parts(struct reading reading, const bool has_part[SPLIT_PARTS], bool is_split)
{
	if (!reads_only_indices(reading.run) || reading.run->resolved)
		return;
	if (!has_part[SPLIT_TRAIN] && !reading_flag(&reading, FLAG_skip_train))
		reading_warn(&reading, RULE_DATA_NO_TRAINING,
			     "the job has no training data, so it would only evaluate and exit "
			     "with 0; %s",
			     is_split ? "give --split's first part a share"
				      : "add --train-data-path");
	if (!has_part[SPLIT_VALID] && reading_number(&reading, FLAG_eval_iters))
		reading_refuse(&reading, RULE_DATA_NO_VALIDATION,
			       "the job has no validation data, so it would die at its first "
			       "evaluation or after its last step; write --eval-iters 0, or %s",
			       is_split ? "give --split's second part a share"
					: "add --valid-data-path");
}

static void judge_split_blend(struct reading reading, const struct blend *blend)
{
	struct mixture mixture = { .blend = blend, .bounds = { 0, 1 }, .trains = true };
	struct reading split = reading;
	bool has_part[SPLIT_PARTS];

	if (reading.run->resolved)
		mixture.split = reading_field(&split, "dataset.split");
	else if (reading_flag(&split, FLAG_split))
		mixture.split = reading_text(&split, FLAG_split);
	else if (reading_flag(&split, FLAG_data_path))
		mixture.split = text_or_else(reading_text(&split, FLAG_split), DEFAULT_SPLIT);
	else
		reading_refuse(&split, RULE_DATA_SPLIT, "--data-args-path needs --split; add it");
	if (split.unknown || !mixture.split) {
		mixture = (struct mixture){ .blend = blend };
		judge_mixture(reading, &mixture);
		return;
	}
	if (!split_parse(mixture.split, mixture.bounds)) {
		reading_refuse(&split, RULE_DATA_SPLIT,
			       "the split %s is not up to three shares, as in 99,1,0; correct it",
			       text_excerpt(reading.arena, mixture.split));
		return;
	}
	for (enum split_part part = 0; part < SPLIT_PARTS; part++)
		has_part[part] = mixture.bounds[part + 1] > mixture.bounds[part];
	judge_mixture(split, &mixture);
	judge_parts(split, has_part, true);
}

static void judge_blends_by_part(struct reading reading, const struct blends *blends)
{
	bool has_part[SPLIT_PARTS];
	struct reading split = reading;

	if (reading_flag(&split, FLAG_split))
		reading_refuse(
			&split, RULE_DATA_SPLIT,
			"--split does not go with data that is given for each part; remove it");
	for (enum split_part part = 0; part < SPLIT_PARTS; part++) {
		struct mixture mixture = { .blend = &blends->parts[part],
					   .bounds = { 0, 1 },
					   .trains = part == SPLIT_TRAIN };

		has_part[part] = mixture.blend->prefixes.count > 0;
		judge_mixture(reading, &mixture);
	}
	judge_parts(reading, has_part, false);
}

static void judge_absence(struct reading reading)
{
	static const enum flag_id sources[] = {
		FLAG_data_path,	      FLAG_data_args_path, FLAG_train_data_path,
		FLAG_valid_data_path, FLAG_test_data_path, FLAG_per_split_data_args_path
	};

	for (size_t i = 0; i < COUNT_OF(sources); i++)
		if (reading_flag(&reading, sources[i]))
			return;
	/* A command by itself may be the part that its user wants checked. */
	if (reading.run->entry == ENTRY_STOCK && reads_only_indices(reading.run) &&
	    !reading.doubt && arguments_are_whole(&reading.run->flags.arguments) &&
	    !reading.inspection->context->may_be_far)
		reading_refuse(&reading, RULE_DATA_BLEND,
			       "the trainer has no data; add --data-path, or --mock-data");
}

void judge_data(struct reading reading)
{
	/* Each has other files than indexed data sets, or does not open them. */
	static const enum flag_id others[] = { FLAG_mock_data, FLAG_sft, FLAG_perform_rl_step,
					       FLAG_dataloader_fast_cache_load };
	const struct run *run = reading.run;
	struct blends blends;

	if (arguments_get_any(&run->flags.arguments, others, COUNT_OF(others)))
		return;
	judge_absence(reading);
	if (run->entry == ENTRY_OWN)
		reading.file_doubt = "the trainer's script may read its data in its own way";
	if (!blends_read(&reading, &blends))
		return;
	if (blends.is_split)
		judge_split_blend(reading, blends.parts);
	else
		judge_blends_by_part(reading, &blends);
}
