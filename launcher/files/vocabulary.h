/* The size of a run's vocabulary, as far as its flags tell it. No tokenizer is opened. */
#ifndef SMOE_FILES_VOCABULARY_H
#define SMOE_FILES_VOCABULARY_H

#include "launcher/files/reading.h"

/* 0 stands for unknown. */
struct vocabulary {
	long stated;
	bool is_exact;	/* most tokenizers have a size of their own, and ignore the flag */
	long multiple;	/* that it is padded to */
	long padded;	/* the rows of the embedding */
	long most_rows; /* that it may have, even where those are not known */
};

struct vocabulary vocabulary_of(struct reading *reading);

#endif
