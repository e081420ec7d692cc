/* A resumed job skips the samples that it has seen by their count, in whatever order it now has. */
#include "core/base/file.h"
#include "launcher/files/blend.h"
#include "launcher/files/loading.h"

/* A data set that has only moved keeps its order. */
static bool has_saved_blend(const struct pickled *saved, const struct words *own)
{
	for (size_t i = 0; saved->count == own->count && i < own->count; i++)
		if (saved->items[i]->text &&
		    !values_equal(path_base(saved->items[i]->text), path_base(own->items[i])))
			return false;
	return saved->count == own->count;
}

static bool has_saved_split(const char *saved, const char *own)
{
	double a[SPLIT_PARTS + 1];
	double b[SPLIT_PARTS + 1];

	if (!saved || !own || !split_parse(saved, a) || !split_parse(own, b))
		return true;
	return (a[1] - b[1]) * (a[1] - b[1]) < 1e-24;
}

/* How the job's samples come in another order; NULL if they do not. */
static const char *other_order(struct reading *reading, const struct loading *loading)
{
	static const enum flag_id numbers[] = { FLAG_seed, FLAG_seq_length };
	static const struct {
		enum flag_id id;
		const char *setting;
	} blends[] = { { FLAG_data_path, "data_path" },
		       { FLAG_train_data_path, "train_data_path" } };
	const struct pickled *arguments = loading->checkpoint->saved.arguments;
	struct arena *arena = reading->arena;

	for (size_t i = 0; i < COUNT_OF(numbers); i++) {
		const char *saved = loading_saved(arena, loading, numbers[i]);
		const char *own = reading_text(reading, numbers[i]);

		if (loading->spellings[numbers[i]] && saved && own && !values_equal(saved, own))
			return reading_spelled(reading, numbers[i], saved);
	}
	for (size_t i = 0; i < COUNT_OF(blends); i++) {
		const struct pickled *saved = pickle_get(arguments, blends[i].setting);
		const struct argument *own = reading_flag(reading, blends[i].id);

		if (saved && saved->kind == PICKLE_LIST && own &&
		    !has_saved_blend(saved, &own->values))
			return text_format(arena, "another %s", flag_table[blends[i].id].name);
	}
	const char *split = pickle_print(arena, pickle_get(arguments, "split"));

	if (reading_flag(reading, FLAG_split) &&
	    !has_saved_split(split, reading_text(reading, FLAG_split)))
		return reading_spelled(reading, FLAG_split, split);
	return NULL;
}

void judge_data_order(struct reading reading, const struct loading *loading)
{
	if (!loading->resumes || !loading->by_same_trainer || loading->checkpoint->step < 1 ||
	    arguments_get(&loading->arguments, FLAG_no_save_optim) ||
	    reading_flag(&reading, FLAG_mock_data) || reading_flag(&reading, FLAG_skip_train))
		return;
	const char *saved = other_order(&reading, loading);

	if (saved)
		reading_warn(&reading, RULE_RESUME_DIFFERS,
			     "%s was saved with %s, so the job would go on in another order of "
			     "samples, repeating some and skipping others; keep the saved value "
			     "unless you mean that",
			     loading->name, saved);
}
