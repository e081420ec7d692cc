/* The options among the words of an srun or sbatch line, where there is no Slurm to ask. */
#ifndef SMOE_REHEARSE_SLURM_WORDS_H
#define SMOE_REHEARSE_SLURM_WORDS_H

#include "core/base/variables.h"

/*
 * Puts each option into `options` under its long name, with "" for a switch. Returns the words that
 * follow the options. `words` does not have the program's name.
 */
struct words slurm_words_read(struct arena *arena, struct words words, struct variables *options);

#endif
