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
unset, and freezes the plan into the job. *sbatch* also rehearses the job's
script under *bwrap*(1), and checks each trainer that it starts. Each step is
checked again at its own size. Every task gets the tuned environment, and each
rank is bound to the cores next to its GPU. Under *--moe-recipe=script* only a
trainer's step is tuned, from its own command. Other jobs are untouched.

The plugin refuses bad jobs whether the line says *optional* or *required*. With
*optional*, a plugin that no longer loads after a Slurm upgrade stops no job
that does not use it.

# ARGUMENTS

*site=*_FILE_
	The site file, instead of _PREFIX/etc/smoe/site.yaml_. It need not exist.
	See *smoe-site*(5). While it is invalid or unsafe, new recipe jobs are
	refused. Then, and if it is removed, a job that is queued or running goes
	on with its own copy of the settings and a warning. So do the jobs that it
	submits.

*topology=*_FILE_
	hwloc XML to take as this machine, for virtual machines that hide which
	cores are next to which GPU. Jobs' users must be able to read it.

For a job that asks for smoe, the plugin loads both files, and its modules
_client.so_, _node.so_ and _topology.so_ in _PREFIX/lib/smoe_. Each, and every
directory and link on the way to it, must belong to root or Slurm's user, and be
writable by no group and no others. If the topology or its module is not, ranks
run unbound with a warning. If another module is not, or is of another build,
that job fails.

# OPTIONS

These are added to *sbatch*(1), *salloc*(1) and *srun*(1).

; generated: plugin-options

*--moe-recipe=NAME|PATH*
	The recipe. A name is looked up among the site's recipes, then the
	built-in ones. A value that has a slash, or ends in *.yaml* or *.yml*,
	is your own file. With *script*, each trainer of the job's script is
	checked and tuned by its own flags. *none* turns smoe off for one step,
	but the site's locked variables still apply. Inside a job, *inherit*
	gives a new job this job's plan and size.

*--moe-set=KEY=VALUE,...*
	Overrides keys of the recipe, and so everything that is derived from
	them. *env.NAME=VALUE* sets a variable, and *env.NAME=* drops one. May
	be repeated.

*--moe-deterministic*
	The same as *--moe-set=deterministic=yes*.

*--moe-bind=cores|numa|none*
	With *cores*, the default, each rank gets its own share of the cores
	next to its GPU. With *numa* it gets all of those cores, and with *none*
	it is not bound. Your own *--cpu-bind* or *--mem-bind* is kept.

*--moe-skip=RULE,...*
	Turns these errors into warnings, for a Megatron release whose rules
	differ. The site's policy cannot be skipped.

*--moe-rehearse=yes|no*
	Whether *sbatch* rehearses the job's script and checks the trainers that
	it starts, and whether *srun* rehearses a step that hides its trainer.
	The default is *yes*, unless the site file says otherwise or there is no
	sandbox.

; end of generated text

# ENVIRONMENT

*sbatch* takes *SBATCH_MOE_RECIPE* as *--moe-recipe* and *SBATCH_MOE_SET* as
*--moe-set*. They beat #SBATCH lines, and the command line beats them. Neither
is passed on to the job, and *salloc* and *srun* ignore them. An empty one
counts as unset, and *SBATCH_MOE_SET* does nothing to a job without a recipe.

With a named recipe, every task gets the tuned variables that *smoe env*
prints, and *SMOE_RECIPE*,
*SMOE_TP*, *SMOE_PP*, *SMOE_CP*, *SMOE_EP*, *SMOE_ETP*, *SMOE_DP*,
*SMOE_PP_LAYOUT*, *SMOE_MEGATRON_ARGS*, *SMOE_MODEL_ARGS* and
*SMOE_BRIDGE_ARGS*.

A step with one task for each GPU, or a trainer on fewer, also gets *RANK*,
*WORLD_SIZE*, *LOCAL_RANK*, *MASTER_ADDR* and *MASTER_PORT*, and *SMOE_CPUS* if
it was bound. A step with one task on each node gets *NODE_RANK*, *MASTER_ADDR*
and *MASTER_PORT*. The user's own master address and port are kept. With the recipe
key *rank_variables* off, these six names have *SMOE\_* before them.

The tasks of a step get each of these again, with *APPTAINERENV\_* before the
name, so that they reach an Apptainer container.

# BINDING

Each rank gets an even share of the whole cores next to its GPU, and its memory
is bound to the NUMA nodes that have CPUs. With Slurm's own options:

*--cpu-bind*, *--mem-bind*
	smoe keeps the one that is given, and still does the other. With
	*--mem-bind=local*, memory is local to the cores that smoe gives the rank.

*--hint=nomultithread*, *--threads-per-core*
	Each rank gets that many threads of each core.

*--gpu-bind=closest*, *--gpu-bind=mask_gpu*
	Ranks that see the same GPUs each take a different one, which LOCAL_RANK
	names.

*--gpus-per-task=1*
	LOCAL_RANK is 0. smoe warns, because NCCL cannot see the other GPUs.

If CUDA_VISIBLE_DEVICES is changed, local rank _i_ is bound next to CUDA's
device _i_. *smoe-rank*(1) misses a change made after the step starts.

A rank with no usable core next to its GPU gets distant ones, with a warning. If
the machine hides which cores are near a GPU, and there is no *topology=*, the
cores are split evenly. If binding fails, smoe warns, and the rank runs on
without *SMOE_CPUS*.

# DIAGNOSTICS

With *-vv*, *sbatch* and *srun* say which files smoe read, what it decided and
why. With *SlurmdDebug=debug*, slurmd's log says what each task was bound to, or
why it was not. Neither shows the value of a variable.

# EXIT STATUS

A refused job or step exits with 1. No failure of the plugin drains a node.

# SEE ALSO

*smoe*(1), *smoe-rank*(1), *smoe-recipe*(5), *smoe-site*(5), *spank*(8)
