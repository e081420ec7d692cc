/* The files that need only to be there: logs, images, mounts, the script and the tokenizer. */
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/base/number.h"
#include "launcher/files/checks.h"
#include "launcher/files/path_flags.h"
#include "launcher/files/spot.h"

#define FIRST_SLURM_TO_MAKE_DIRECTORIES 23

/* As the 22 of "slurm-wlm 22.05.8"; 0 if it is not known. */
static long slurm_year(const struct query *slurm)
{
	struct error error;
	const char *version = slurm ? QUERY(slurm, &error, "sbatch", "--version") : NULL;
	const char *digits = strpbrk(text_or_else(version, ""), "0123456789");

	if (!digits)
		return 0;
	return number_scan(&digits, FIRST_SLURM_TO_MAKE_DIRECTORIES);
}

static void judge_log(struct reading reading, const char *option)
{
	const struct file_context *context = reading.inspection->context;
	struct arena *arena = reading.arena;
	const char *pattern = variables_value(context->options, option);
	struct spot spot;

	if (!pattern || text_after(pattern, "/dev/") || strchr(pattern, '\\'))
		return;
	const char *directory = path_directory(arena, pattern);
	const char *name = text_format(arena, "--%s's directory", option);

	if (strchr(directory, '%') || !spot_find_outside(&reading, name, directory, &spot))
		return;
	const char *why = path_why_unwritable(arena, spot.here);

	if (why && !context->may_be_far) {
		reading_refuse(&reading, RULE_FILE_UNWRITABLE,
			       "%s cannot take the job's log, since %s; choose another",
			       spot_title(arena, &spot), why);
		return;
	}
	if (file_exists(spot.here) || spot_is_made(&reading, &spot))
		return;
	long year = slurm_year(context->slurm);

	if (!year)
		reading.doubt = "Slurm makes it from release 23.02 on";
	if (year < FIRST_SLURM_TO_MAKE_DIRECTORIES && spot_is_lacking(&reading, &spot, spot.here))
		reading_refuse(&reading, RULE_FILE_MISSING,
			       "%s does not exist, so the job would fail without a word; make it "
			       "before you submit%s",
			       spot_title(arena, &spot), spot_suggest(arena, &spot, ""));
}

void judge_logs(struct reading reading)
{
	const struct variables *options = reading.inspection->context->options;
	const char *output = text_or_else(variables_value(options, "output"), "");
	const char *error = text_or_else(variables_value(options, "error"), "");

	judge_log(reading, "output");
	if (!*output || !text_equal(path_directory(reading.arena, output),
				    path_directory(reading.arena, error)))
		judge_log(reading, "error");
}

void judge_container(struct reading reading)
{
	const struct file_context *context = reading.inspection->context;
	struct words mounts = words_split(reading.arena, context->mounts, ",");
	struct spot spot;

	if (context->image && *context->image == '/' &&
	    spot_find_outside(&reading, "the image", context->image, &spot))
		spot_is_readable(reading, &spot, "");
	for (size_t i = 0; i < mounts.count; i++) {
		const char *mount = mounts.items[i];
		const char *source = arena_strndup(reading.arena, mount, strcspn(mount, ":"));

		if (*source == '/' && !file_exists(source) &&
		    spot_find_outside(&reading, "the mount's source", source, &spot))
			spot_is_readable(reading, &spot, "");
	}
}

void judge_script(struct reading reading)
{
	const char *script = reading.inspection->context->script;
	struct spot spot;

	if (script && spot_find(&reading, "the trainer", script, &spot))
		spot_is_readable(reading, &spot, "");
}

static void judge_output(struct reading reading, const struct spot *spot)
{
	const char *why = path_why_unwritable(reading.arena, spot->here);

	if (!why || spot->may_be_in_image)
		return;
	if (reading.inspection->context->may_be_far && !file_exists(spot->here))
		reading.doubt = "the job may run on another machine";
	reading = spot_trust(reading, spot, spot->here);
	reading_refuse(&reading, RULE_FILE_UNWRITABLE,
		       "%s cannot be written, since %s, so the job would die at its first save; "
		       "choose another directory",
		       spot_title(reading.arena, spot), why);
}

void judge_plain_files(struct reading reading)
{
	for (const struct path_flag *row = path_flags; row->id != FLAG_COUNT; row++) {
		struct reading own = reading;
		const char *path = row->kind <= PATH_OUTPUT ? reading_path(&own, row->id) : NULL;
		struct spot spot;

		if (!path || !spot_find(&own, reading_name(&own, row->id), path, &spot))
			continue;
		if (row->kind == PATH_OUTPUT)
			judge_output(own, &spot);
		else
			spot_is_readable(own, &spot, "");
	}
}

/* As in Qwen/Qwen3-30B-A3B. */
static bool may_be_on_the_hub(const char *name)
{
	return *name != '/' && *name != '.' && strchr(name, '/') == strrchr(name, '/') &&
	       !text_ends_with(name, "/");
}

static void judge_tokenizer_file(struct reading reading, enum flag_id id, bool from_hub)
{
	const char *path = reading_path(&reading, id);
	struct stat status;
	struct spot spot;

	if (!path || !spot_find(&reading, reading_name(&reading, id), path, &spot))
		return;
	if (from_hub && may_be_on_the_hub(path) && !file_exists(spot.here))
		return;
	if (!spot_is_readable(reading, &spot, "") || stat(spot.here, &status) != 0)
		return;
	const char *file = spot.here;
	const char *problem = NULL;

	if (S_ISDIR(status.st_mode))
		file = path_from(reading.arena, spot.here, "tokenizer.json");
	if (S_ISDIR(status.st_mode) && !directory_names(reading.arena, spot.here).count)
		problem = "is an empty directory; download the tokenizer there";
	else if (file_is_lfs_pointer(file))
		problem = LFS_PROBLEM;
	else if (S_ISREG(status.st_mode) && !status.st_size)
		problem = "is an empty file; download it again";
	if (!problem)
		return;
	reading = spot_trust(reading, &spot, spot.here);
	reading_refuse(&reading, RULE_FILE_UNUSABLE, "%s %s", spot_title(reading.arena, &spot),
		       problem);
}

static const struct {
	const char *types; /* with commas between */
	enum flag_id needs;
	bool from_hub;
} tokenizers[] = {
	{ "SentencePieceTokenizer,GPTSentencePieceTokenizer,Llama2Tokenizer,TikTokenizer",
	  FLAG_tokenizer_model, false },
	{ "HuggingFaceTokenizer,SFTTokenizer", FLAG_tokenizer_model, true },
	{ "NullTokenizer", FLAG_vocab_size, false },
};

void judge_tokenizer(struct reading reading)
{
	const char *type = NULL;

	/* That takes the checkpoint's tokenizer in place of the command's. */
	if (reading_flag(&reading, FLAG_use_checkpoint_args) &&
	    !reading_flag(&reading, FLAG_no_use_tokenizer_model_from_checkpoint_args))
		return;
	if (reading.run->resolved)
		type = reading_field(&reading, "tokenizer.tokenizer_type");
	else if (reading_flag(&reading, FLAG_tokenizer_type))
		type = reading_text(&reading, FLAG_tokenizer_type);
	if (text_equal(type, "GPT2BPETokenizer") ||
	    (!type && entry_adds_no_flags(reading.run->entry))) {
		judge_tokenizer_file(reading, FLAG_vocab_file, false);
		judge_tokenizer_file(reading, FLAG_merge_file, false);
	}
	for (size_t i = 0; type && i < COUNT_OF(tokenizers); i++) {
		enum flag_id needed = tokenizers[i].needs;

		if (!comma_list_has(tokenizers[i].types, type))
			continue;
		if (needed == FLAG_tokenizer_model)
			judge_tokenizer_file(reading, needed, tokenizers[i].from_hub);
		if (reading.run->entry == ENTRY_STOCK && !reading_text(&reading, needed) &&
		    !reading.doubt)
			reading_refuse(&reading, RULE_DATA_TOKENIZER,
				       "--tokenizer-type %s needs %s; add it", type,
				       flag_table[needed].name);
	}
}
