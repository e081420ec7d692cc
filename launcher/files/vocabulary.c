#include "launcher/files/vocabulary.h"

#include "core/base/limits.h"
#include "core/base/number.h"

struct vocabulary vocabulary_of(struct reading *reading)
{
	const struct run *run = reading->run;
	const struct arguments *arguments = &run->flags.arguments;
	struct vocabulary vocabulary = { .stated = plan_number(&run->plan, KEY_VOCAB) };

	/* Each pads in its own way. */
	if (run->resolved || arguments_get(arguments, FLAG_use_checkpoint_args) ||
	    arguments_get(arguments, FLAG_no_pad_vocab_size))
		return vocabulary;
	if (reading_flag(reading, FLAG_padded_vocab_size)) {
		vocabulary.padded = reading_number(reading, FLAG_padded_vocab_size);
		vocabulary.most_rows = vocabulary.padded;
		vocabulary.stated = first_of(vocabulary.stated, vocabulary.padded);
		return vocabulary;
	}
	long divisor = reading_number(reading, FLAG_make_vocab_size_divisible_by);

	vocabulary.multiple = number_min(divisor, LIMIT_SIZE) * plan_known_size(&run->plan, KEY_TP);
	vocabulary.is_exact =
		vocabulary.stated &&
		text_equal(arguments_value(arguments, FLAG_tokenizer_type), "NullTokenizer");
	if (!vocabulary.is_exact || !vocabulary.multiple)
		return vocabulary;
	/* Some releases add an id that ends a document, which may take another block of rows. */
	vocabulary.most_rows = (vocabulary.stated / vocabulary.multiple + 1) * vocabulary.multiple;
	if (!divides(vocabulary.multiple, vocabulary.stated))
		vocabulary.padded = vocabulary.most_rows;
	return vocabulary;
}
