/* The variables that stand for --moe-recipe and --moe-set, to sbatch and to `smoe submit`. */
#ifndef SMOE_SBATCH_VARIABLES_H
#define SMOE_SBATCH_VARIABLES_H

#define SBATCH_RECIPE_VARIABLE "SBATCH_MOE_RECIPE"
#define SBATCH_SET_VARIABLE "SBATCH_MOE_SET"

#endif
