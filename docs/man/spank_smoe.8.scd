spank_smoe(8)

# NAME

spank_smoe - Slurm plugin that checks, tunes and binds mixture-of-experts jobs

# SYNOPSIS

In _plugstack.conf_, on every login and compute node, after pyxis:

	*optional* _PREFIX_*/lib/slurm/spank_smoe.so* [*site=*_FILE_] [*topology=*_FILE_]

Then:

	*sbatch --moe-recipe=*_NAME_ [_options_] _script_

# DESCRIPTION

For a job that names a recipe, the plugin checks nodes and GPUs against the
recipe's layout before the job queues, fills in the options that were left
unset, and freezes the plan into the job. Each step is checked again at its own
size. Every task gets the tuned environment, and each rank is bound to the cores
next to its GPU. Other jobs are untouched.

Refusals hold whether the line says *optional* or *required*. With *optional*, a
plugin left behind by a Slurm upgrade stops no job that does not use it.

# ARGUMENTS

*site=*_FILE_
	The site file, instead of _PREFIX/etc/smoe/site.yaml_. It need not exist.
	See *smoe-site*(5).

*topology=*_FILE_
	hwloc XML to take as this machine, for virtual machines that hide which
	cores are next to which GPU. Jobs' users must be able to read it.

# OPTIONS

These are added to *sbatch*(1), *salloc*(1) and *srun*(1).

*--moe-recipe=*_NAME_|_PATH_|*none*|*inherit*
	A site or built-in recipe, or a file if it has a slash or ends in .yaml
	or .yml. *none* turns smoe off for one step, apart from the site's locked
	variables. *inherit* gives a job submitted from a job the same plan.

*--moe-set=*_KEY_*=*_VALUE_[,...]
	Overrides keys of the recipe; see *smoe-recipe*(5). *env.*_NAME_*=*_VALUE_
	sets a variable, and an empty value drops it. Repeatable.

*--moe-deterministic*
	The same as *--moe-set=deterministic=yes*.

*--moe-bind=cores*|*numa*|*none*
	Gives each rank its own share of its GPU's cores (the default), all of
	them, or no binding. An explicit *--cpu-bind* or *--mem-bind* stands.

*--moe-skip=*_RULE_[,...]
	Turns these errors into warnings. Policy cannot be skipped.

# ENVIRONMENT

Every task gets the tuned variables that *smoe env* prints, and *SMOE_RECIPE*,
*SMOE_TP*, *SMOE_PP*, *SMOE_CP*, *SMOE_EP*, *SMOE_ETP*, *SMOE_DP*,
*SMOE_PP_LAYOUT* and *SMOE_MEGATRON_ARGS*.

A step with one task for each GPU also gets *RANK*, *WORLD_SIZE*, *LOCAL_RANK*,
*MASTER_ADDR* and *MASTER_PORT*, and *SMOE_CPUS* if it was bound. A step with
one task on each node gets *NODE_RANK*, *MASTER_ADDR* and *MASTER_PORT*. The
user's own master address and port stand.

# EXIT STATUS

A refused job or step exits with 1. No failure of the plugin drains a node.

# SEE ALSO

*smoe*(1), *smoe-recipe*(5), *smoe-site*(5), *spank*(8)
