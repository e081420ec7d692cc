/* A checkpoint beside the run that loads it. */
#ifndef SMOE_FILES_LOADING_H
#define SMOE_FILES_LOADING_H

#include "launcher/files/checkpoint.h"
#include "launcher/files/reading.h"

struct loading {
	const char *name; /* of its directory, as the job writes it */
	const struct checkpoint *checkpoint;
	bool resumes; /* the step and the data go on, and it is not only the weights */
	bool loads_optimizer;

	/* The run that saved it. */
	struct arguments arguments;
	const char *spellings[FLAG_COUNT]; /* NULL for a flag of which it says nothing */
	struct plan plan;
	bool by_same_trainer;
};

/* Fills in the run that saved it. False if the checkpoint does not tell. */
bool loading_read_saved(struct arena *arena, const struct run *run, struct loading *loading);

/* A flag's values there, "" for a switch, else its default; NULL if it has neither. */
const char *loading_saved(struct arena *arena, const struct loading *loading, enum flag_id id);

/* A setting by its name in Python; 0 if it is no number. */
long loading_number(const struct loading *loading, const char *setting);

/* Whether two values are the same text or the same number. Either may be NULL. */
bool values_equal(const char *a, const char *b);

/* resume_model.c: false if the weights cannot be loaded. */
bool judge_model(struct reading reading, const struct loading *loading);

/* resume_order.c */
void judge_data_order(struct reading reading, const struct loading *loading);

/* resume_layout.c: the first also sets the inspection's ties. */
void judge_layout_ties(struct reading reading, const struct loading *loading);
bool layout_fits_optimizer(const struct run *run, const struct loading *loading);

/* Whether its state is a row of buffers, which fit only the layout that saved them. */
bool optimizer_is_fixed(const struct loading *loading);

/* resume_optimizer.c */
void judge_optimizer(struct reading reading, const struct loading *loading);

/* Whether the optimizer's state could not be loaded even if the job asked for it. */
bool optimizer_is_unloadable(struct reading reading, const struct loading *loading);

/* resume_schedule.c */
void judge_schedule(struct reading reading, const struct loading *loading);

#endif
