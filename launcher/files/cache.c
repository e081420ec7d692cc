#include "launcher/files/cache.h"

#include <endian.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/base/file.h"
#include "core/base/number.h"

#define DEFAULT_CACHE "/cache/GPTDataset_indices"
#define DESCRIPTION "description.txt"
#define TRAIN_DESCRIPTION "-GPTDataset-train-" DESCRIPTION
#define MAX_DESCRIPTIONS 64
#define ARRAY_HEADER_BYTES 128
#define ENTRIES_SAMPLED 1024
#define MAX_ENTRIES (1L << 48)

struct array {
	long entries; /* 0 if its header cannot be read */
	long largest; /* of its first entries, if those are the numbers of documents */
	bool is_short;
};

/* A .npy file starts with a line such as {'descr': '<i4', ..., 'shape': (360, 2), }. */
static struct array array_read(const char *path)
{
	int file = open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
	char header[ARRAY_HEADER_BYTES + 1] = "";
	uint32_t entries[ENTRIES_SAMPLED];
	struct array array = { 0 };
	struct stat status;

	if (file < 0)
		return array;
	bool is_read = fstat(file, &status) == 0 && read(file, header, ARRAY_HEADER_BYTES) >= 0;
	ssize_t sampled = read(file, entries, sizeof(entries)) / (ssize_t)sizeof(*entries);
	const char *type = memmem(header, sizeof(header), "': '<", strlen("': '<"));
	const char *shape = memmem(header, sizeof(header), "': (", strlen("': ("));

	close(file);
	array.is_short = is_read && status.st_size < ARRAY_HEADER_BYTES;
	if (!is_read || !type || !shape || array.is_short)
		return array;
	for (ssize_t i = 0; header[ARRAY_HEADER_BYTES - 1] == '\n' && i < sampled; i++)
		array.largest = number_max(array.largest, le32toh(entries[i]));
	type += strcspn(type, "1248");
	shape = strchr(shape, '(') + 1;
	array.entries = number_scan(&shape, MAX_ENTRIES);
	long entry_bytes = number_scan(&type, sizeof(long)) * (text_after(shape, ", 2") ? 2 : 1);

	array.is_short = status.st_size < ARRAY_HEADER_BYTES + array.entries * entry_bytes;
	return array;
}

static void judge_arrays(const struct reading *reading, const struct cached_set *set,
			 const char *stem)
{
	static const char *const names[] = { "document_index.npy", "sample_index.npy",
					     "shuffle_index.npy" };

	for (size_t i = 0; i < COUNT_OF(names); i++) {
		const char *path = text_format(reading->arena, "%s%s", stem, names[i]);
		struct array array = array_read(path);

		if (array.is_short)
			reading_refuse(reading, RULE_DATA_CACHE,
				       "the cached index %s is cut short; delete it, and the job "
				       "builds it again",
				       path);
		/* It lists each document once for each epoch. */
		else if (!i && (array.entries % set->train_documents ||
				array.largest >= set->train_documents))
			reading_refuse(
				reading, RULE_DATA_CACHE,
				"%s has changed since its indices were cached, so the job would "
				"draw documents that are gone, or miss new ones; delete %s*",
				spot_title(reading->arena, set->spot), stem);
	}
}

/* What the description of the job's own indices holds, besides its tokenizer. */
static struct words key_of(struct reading *reading, const struct cached_set *set)
{
	struct arena *arena = reading->arena;
	struct words lines = { 0 };

	words_add(arena, &lines,
		  text_format(arena, "\"dataset_path\": \"%s\",", set->spot->written));
	if (!set->samples)
		return lines;
	words_add(arena, &lines, text_format(arena, "\"num_samples\": %ld,", set->samples));
	words_add(arena, &lines,
		  text_format(arena, "\"random_seed\": %ld,", reading_number(reading, FLAG_seed)));
	words_add(arena, &lines,
		  text_format(arena, "\"sequence_length\": %ld,", reading_key(reading, KEY_SEQ)));
	if (reading_flag(reading, FLAG_split))
		words_add(arena, &lines,
			  text_format(arena, "\"split\": \"%s\",",
				      reading_text(reading, FLAG_split)));
	else
		words_add(arena, &lines, "\"split\": null,");
	return lines;
}

/* Releases word this in several ways, so a description that lacks it may still be the job's. */
static void add_tokenizer(struct reading *reading, struct words *key)
{
	const char *name = reading_path(reading, FLAG_tokenizer_model);

	if (!name)
		name = reading_path(reading, FLAG_vocab_file);
	if (!name)
		name = reading_text(reading, FLAG_vocab_size);
	words_add(reading->arena, key,
		  text_format(reading->arena, "\"%s\"", text_or_else(name, "")));
}

/* What the paths of the job's files start with, or NULL. Sets `may_have` if some were not read. */
static const char *find_stem(struct arena *arena, const char *directory, const struct words *key,
			     bool *may_have)
{
	struct words names = directory_names(arena, directory);
	size_t opened = 0;
	struct error error;

	for (size_t i = 0; i < names.count; i++) {
		if (!text_ends_with(names.items[i], TRAIN_DESCRIPTION))
			continue;
		const char *path = path_from(arena, directory, names.items[i]);
		const char *text = NULL;
		size_t matched = 0;

		if (opened++ < MAX_DESCRIPTIONS)
			text = file_read(arena, path, NULL, NULL, &error);
		*may_have |= !text;
		while (text && matched < key->count && strstr(text, key->items[matched]))
			matched++;
		if (matched == key->count)
			return arena_strndup(arena, path, strlen(path) - strlen(DESCRIPTION));
	}
	return NULL;
}

/* Python escapes anything else in its description. */
static bool is_plain_ascii(const char *text)
{
	while (*text >= ' ' && *text <= '~' && *text != '"' && *text != '\\')
		text++;
	return !*text;
}

void cache_judge(struct reading reading, const struct cached_set *set)
{
	struct arena *arena = reading.arena;
	const char *flag = reading_name(&reading, FLAG_data_cache_path);
	const char *given = reading_path(&reading, FLAG_data_cache_path);
	struct spot spot = *set->spot;

	if (reading.unknown || (given && !spot_find(&reading, flag, given, &spot)))
		return;
	if (!given)
		spot.here = text_format(arena, "%s" DEFAULT_CACHE, spot.here);
	if (spot.may_be_in_image)
		return;
	struct words key = key_of(&reading, set);
	bool may_have = !is_plain_ascii(set->spot->written) ||
			(file_exists(spot.here) && !reading_flag(&reading, FLAG_split));
	const char *stem = find_stem(arena, spot.here, &key, &may_have);
	const char *why = path_why_unwritable(arena, spot.here);

	if (stem && set->samples && set->train_documents) {
		add_tokenizer(&reading, &key);
		stem = find_stem(arena, spot.here, &key, &may_have);
		reading = spot_trust(reading, &spot, spot.here);
		if (stem)
			judge_arrays(&reading, set, stem);
	} else if (why && !stem && !may_have) {
		reading = spot_trust(reading, &spot, spot.here);
		reading_refuse(&reading, RULE_FILE_UNWRITABLE,
			       "the job must write its data's indices to %s, but %s; give %s a "
			       "directory of your own",
			       spot.here, why, flag);
	}
}
