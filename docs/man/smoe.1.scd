smoe(1)

# NAME

smoe - check, tune and launch mixture-of-experts training jobs on Slurm

# SYNOPSIS

*smoe* _COMMAND_ [_OPTIONS_]++
*smoe* *help* [_COMMAND_]++
*smoe* *--version*

# DESCRIPTION

*smoe* works on recipes, each a model, a parallel layout, a batch and the
environment that suits them (see *smoe-recipe*(5)). It uses the same engine as
the Slurm plugin, *spank_smoe*(8), so the two always agree. Only *submit* and
*doctor* need Slurm.

A _RECIPE_ is a name from the site's directories or the built-in catalogue, or a
path: anything with a slash, or ending in .yaml or .yml. Where it is optional,
*--set* alone can describe a layout. Variables in the caller's environment count
as the user's own values.

# COMMON OPTIONS

Commands that take a recipe take all of these.

*--set* _KEY_=_VALUE_[,...]
	Override recipe keys. env._NAME_=_VALUE_ sets a variable and env._NAME_=
	drops one. May be repeated.

*--skip* _RULE_[,...]
	Turn these errors into warnings. Policy cannot be skipped.

*--gpus* _N_
	The ranks in the layout, instead of the recipe's.

*-N*, *--nodes* _N_
	The nodes to allocate, spares included.

*--gpus-per-node* _N_
	The GPUs used on each node.

*-p*, *--partition* _P_
	The partition whose settings and policy apply.

*--site* _FILE_
	Use this site file (see *smoe-site*(5)).

*--json*
	Print JSON. Every command but *exec* takes this.

*-h*, *--help*
	Show the command's options and examples.

# COMMANDS

## smoe list

Lists the recipes. A throughput is a published planning figure, not a promise.

*--model* _NAME_
	Only this model, family or glob.

*--gpu* _NAME_
	Only recipes for this GPU.

## smoe show RECIPE

Shows every key and variable beside the file and line that set it, then the
recipe's caveats and sources.

## smoe check [RECIPE]

Checks the job against Megatron's rules, the environment and the site's policy.
A refusal comes with fixes that pass. _RECIPE_ may also be a Megatron-LM
model_config.yaml.

*--user* _NAME_, *-A*, *--account* _NAME_, *-q*, *--qos* _NAME_
	Try the policy as this user, with this account or with this QOS.

## smoe env [RECIPE]

Prints the tuned environment as shell exports.

## smoe args [RECIPE]

Prints the layout, batch and runtime keys as the trainer's flags. The model's
shape is not among them. Piped output is for an unquoted $(smoe args ...); on a
terminal the words are quoted for pasting.

*--for* *megatron*|*bridge*
	Megatron-LM flags (the default) or Megatron-Bridge overrides.

## smoe fit RECIPE

Lists layouts for another GPU count or type, nearest to the recipe first. That
order is no throughput prediction. The model and the global batch are kept, the
memory floor fits the GPU, and TP and expert groups stay inside one NVLink
domain if they can. Each layout passes when given back as *--gpus* and one more
*--set*. If nothing fits, it names the nearest counts that do and exits with 1.

*--gpu* _TYPE_
	Move to h100, b200, b300, gb200 or gb300, with that GPU's node size. The
	default is the partition's GPU, else the recipe's.

*--limit* _N_
	List up to _N_ layouts. The default is 10.

## smoe ranks [RECIPE]

Draws racks and nodes by pipeline stage and expert group, and marks the groups
that leave an NVLink domain. Racks follow the segment. Without one, the picture
shows one way in which groups could split.

*--svg* _FILE_
	Also write the picture as SVG. A lone dash prints only the SVG.

*-w*, *--nodelist* _NODES_
	The job's nodes in rank order. Racks then follow the partition's
	nvlink_domains.

## smoe submit RECIPE [SBATCH-OPTIONS] -- COMMAND...

Checks the job, writes a script that runs _COMMAND_ once for each GPU, and gives
it to *sbatch*(1). The script uses the plugin if sbatch has it, and *smoe exec*
if not. Either way the plan is frozen at submission. A policy with
require_recipe, and binding inside a container, need the plugin.

Other options go to sbatch as typed, except those that would change the
geometry, such as --ntasks, --gpus-per-task or --distribution, which are
refused. The options of pyxis go on the script's srun line.

*--dry-run*
	Print the script and submit nothing.

*--args* *megatron*|*bridge*
	Append the output of *smoe args* to _COMMAND_.

*--torchrun*
	Start torchrun once on each node, and let it start _COMMAND_ for each GPU.
	A _COMMAND_ that is itself torchrun or ft_launcher runs as it is.

*--container-image* _IMAGE_
	Run in this image through pyxis, with smoe's variables in --container-env.

*--bind* *cores*|*numa*|*none*
	How to bind each rank. The default is *cores*.

*--segment* _N_
	The nodes to keep in one rack, instead of smoe's choice.

*--no-plugin*
	Use *smoe exec* even where the plugin is installed.

*-A*, *--account* _NAME_, *-q*, *--qos* _NAME_
	As for sbatch, and for the site's policy.

## smoe exec [RECIPE] -- COMMAND...

Gives one process its environment, rank variables and binding, then becomes
_COMMAND_. Use it under srun where the plugin is not installed, and under
torchrun. Without _RECIPE_ it follows the job's frozen plan.

*--bind* *cores*|*numa*|*none*
	Bind so, instead of as the plan says.

*--topology* _FILE_
	Take this hwloc XML as the machine.

## smoe bind

Shows the CPUs and memory nodes that each rank of a node would get. It binds
nothing.

*--topology* _FILE_
	Read this hwloc XML instead of the machine.

*--mode* *cores*|*numa*|*none*
	A disjoint share of each GPU's local cores (the default), all of them, or
	no binding.

*--cpus* _LIST_
	The CPUs that the job may use, as in 0-35,72.

*--visible* _LIST_
	The job's GPUs. The default is CUDA_VISIBLE_DEVICES, else all.

## smoe import FILE | -- FLAGS...

Prints the recipe for a Megatron-LM model_config.yaml, or for a trainer's flags.
A layout that Megatron would refuse is printed too, with status 1.

## smoe shrink FILE --gpus N | DIR

Prints a model_config.yaml for fewer GPUs: as it is if it fits, and otherwise
with PP, then EP, halved. TP, CP, the model and the global batch never change.
For a Megatron-LM tree, lists the two-node GB200 tests that have no one-node
variant.

*--write*
	Create the tree's missing variants, and list them for its CI.

*--scope* _SCOPE_[,...]
	The tree's cases to take. The default is mr,mr-slim.

## smoe doctor

Looks for what breaks an installation or its site file, and gives each fault's
cure. It sees only this machine's files, so run it on the controller, a login
node and a compute node.

*--suggest*
	Print a starting site file for the running cluster.

# EXIT STATUS

*0*
	Fine, perhaps with warnings.

*1*
	Refused, by smoe or by sbatch.

*2*
	Bad usage, or input that cannot be read.

*exec* has the status of its command, or 126 or 127 if that cannot be run or
found. *submit* with --wait has the job's.

# ENVIRONMENT

*SMOE_SITE*
	The site file, unless *--site* is given.

*SMOE_TOPOLOGY*
	For *exec*, hwloc XML to take as this machine.

*SBATCH_PARTITION*, *SBATCH_ACCOUNT*, *SBATCH_QOS*
	Defaults for *submit*, as for sbatch. Variables that would change the
	geometry, such as SBATCH_GPUS_PER_NODE, are ignored with a warning.

*NO_COLOR*
	If not empty, no colour. There is colour only on a terminal.

# FILES

_PREFIX_/etc/smoe/site.yaml
	The site file, which is optional.

_PREFIX_/share/smoe/recipes
	The built-in catalogue.

_PREFIX_/share/bash-completion/completions/smoe
	Completion of commands, options, recipes, keys and rules.

# EXAMPLES

Find a recipe, move it to 128 GPUs, and submit it:

```
smoe list --model dsv3 --gpu gb200
smoe fit dsv3-gb200-256 --gpus 128
smoe submit dsv3-gb200-256 --gpus 128 --set ep=32,routing=natural \\
    --time 4:00:00 --args megatron -- python pretrain_gpt.py ...
```

# SEE ALSO

*smoe-recipe*(5), *smoe-site*(5), *spank_smoe*(8), *sbatch*(1), *srun*(1)
