smoe(1)

# NAME

smoe - check, tune and launch mixture-of-experts training jobs on Slurm

# SYNOPSIS

*smoe* _COMMAND_ [_OPTIONS_]++
*smoe* *help* [_COMMAND_]++
*smoe* *--version*

# DESCRIPTION

*smoe* works on recipes. A recipe states a model, a parallel layout, a batch and
the environment that suits them (see *smoe-recipe*(5)). *smoe* checks it with
the same rules as the Slurm plugin, *spank_smoe*(8). Only *submit*, *doctor* and
*audit* need Slurm.

A _RECIPE_ is a name from the site's directories or the built-in catalogue, or a
path: anything with a slash, or ending in .yaml or .yml. Where it is optional,
*--set* alone can describe a layout. Variables in the caller's environment count
as the user's own values. A command that takes a recipe also takes a Megatron-LM
model_config.yaml.

# EXAMPLES

Find a recipe, move it to 512 GPUs, and submit it:

```
smoe list --model dsv3 --gpu gb200
smoe fit dsv3-gb200-256 --gpus 512
smoe submit dsv3-gb200-256 --gpus 512 \\
    --time 4:00:00 --args megatron -- python pretrain_gpt.py ...
```

# COMMON OPTIONS

A command takes all of these, unless its section says otherwise.

; generated: common-options

*--set* _KEY=VALUE,..._
	override recipe keys or env.NAME; repeatable

*--skip* _RULE,..._
	turn these errors into warnings

*--gpus* _N_
	ranks in the layout, instead of the recipe's

*-N*, *--nodes* _N_
	nodes to allocate, spares included

*--gpus-per-node* _N_
	GPUs used on each node

*-p*, *--partition* _P_
	the partition, for the site's settings

*--site* _FILE_
	use this site file

*--json*
	print JSON

*-h*, *--help*
	show this help

; end of generated text

In *--set*, env._NAME_=_VALUE_ sets a variable and env._NAME_= drops one.
*--skip* cannot skip the site's policy. *smoe-site*(5) describes the site file.

# COMMANDS

; generated: command list

## smoe list [OPTIONS]

Lists the site's recipes and the built-in ones.

*--model* _NAME_
	only this model, family or glob

*--gpu* _NAME_
	only recipes for this GPU

Of the common options it takes only *--site*, *--json*, *--help*.

; end of generated text

A throughput in the list is a published figure for planning, not a promise. The
column WITH names the routing that it is for. The built-in figures need
*--set routing=forced-balance*, which trains no useful model.

; generated: command show

## smoe show [RECIPE] [OPTIONS]

Shows every key and variable beside the file and line that set it, then the
recipe's caveats and sources. It names the Megatron-Bridge recipe that
$SMOE_BRIDGE_ARGS goes with. Inside a job, RECIPE defaults to the job's plan, at
the job's size; give none to start from nothing.

; end of generated text

; generated: command check

## smoe check [RECIPE] [OPTIONS] [SCRIPT [ARGUMENT...] | -- COMMAND...]

Checks a recipe, or the keys given with --set alone, against Megatron's rules,
your environment and the site's policy. A refusal comes with fixes that pass. A
job script is rehearsed in a sandbox, and each of its trainers is checked. Or
give a trainer's command line, or bare Megatron-LM flags, after --. With a
recipe, it also says how the two differ. RECIPE may be one of Megatron-Bridge's,
with its overrides or a YAML file of them after --, or a checkpoint's directory.
The data and the checkpoint of a job are checked too.

*--strict*
	exit with 1 on a warning too

*--show-output*
	show what a rehearsed script prints

*--user* _NAME_
	try the policy as this user

*-A*, *--account* _NAME_
	try the policy with this account

*-q*, *--qos* _NAME_
	try the policy with this QOS

*--reservation* _NAME_
	try the policy in this reservation

; end of generated text

A rehearsal is cut short past 45 seconds of CPU time for one run (or half of
*ulimit -t*), 180 seconds for all runs, 10 minutes on the clock, 512 processes
at once, 512 MiB of memory, 128 MiB of files written or 8 MiB of output.

In a rehearsal, as under Slurm, $0 is a copy of the script and the job's log
exists. These things differ from a job:

- Nodes have the names in --nodelist, or else made-up ones. If the script then
  reaches no trainer and Slurm can be asked, smoe tries the partition's names.
- The script reads no named pipe, takes no lock and sees no extended attributes.
- Of a changed or copied file over 64 MiB it sees the first and the last 4 MiB.
  tar and gzip really run only on up to 4 MiB and 1,000 files.
- A loop that waits for a program which was not run ends after 12 turns. Under
  set -e, the script goes on without what such a program was to print or make.

In JSON, *script* has *name*, *has_plan*, *output* and *trainers*. Each trainer
has its *line*, its *command* and its *doubt*, which is null or gives one reason
why a value may differ in the job. For Megatron-Bridge, each of the *fixes* has
its overrides as *bridge*.

*memory* has *gpu_bytes*, *peak_bytes*, *stages*, and for the heaviest rank
*pipeline_rank*, *weight_bytes*, *gradient_bytes*, *optimizer_bytes* and
*floor_bytes*. Each stage has its rank, its peak, those three parts,
*activation_bytes* and *buffer_bytes*. The cures are in *fixes*.

; generated: command env

## smoe env [RECIPE] [OPTIONS]

Prints the tuned environment as shell exports, with the site's values and your
own taken into account. Warnings go to standard error. Inside a job, RECIPE
defaults to the job's plan, at the job's size; give none to start from nothing.

; end of generated text

; generated: command args

## smoe args [RECIPE] [--model] [--for megatron|bridge] [OPTIONS]

Prints the layout, batch and runtime settings as Megatron-LM flags or as
Megatron-Bridge overrides, and with --model the model's architecture. The
tokenizer, the data and the schedule are yours to add. Use it as $(smoe args
\...) without quotes; on a terminal the words are quoted for pasting instead.

*--for* _TRAINER_
	megatron (the default) or bridge

*--model*
	print the model's architecture instead

; end of generated text

; generated: command import

## smoe import [OPTIONS] FILE | SCRIPT [ARGUMENT...] | -- FLAGS...

Prints the recipe for a job script, a Hugging Face config.json,
Megatron-Bridge's run_config.yaml, a Megatron-LM log or model_config.yaml, a
checkpoint's directory, or the flags after --. Flags that no key stands for go
to its args, and its notes say what was left out. A layout that Megatron would
refuse is printed too, with exit status 1.

; end of generated text

JSON has *ok*, *recipe*, *plan* and *findings*.

A test configuration counts as Megatron-MoE-ModelZoo's if it is not named
model_config.yaml, and has ENV_VARS but no TEST_TYPE. In either kind:

- A variable is looked up in your environment, then in ENV_VARS. Without a
  value, a parallel size is an error and any other setting is *unspecified*.
  *--set* can supply it.
- A switch that is not true is an error, because the test runner would not turn
  it off. In a ModelZoo file, false drops the flag.
- --use-checkpoint-args skips the rules that need the missing sizes.
- ENV_VARS becomes the recipe's *env*, except values with a $ and variables that
  smoe or Slurm sets.
- MODEL_ARGS_2 and so on are read only by *smoe shrink*.
- In a checkpoint-consistency test, GPUS_PER_NODE in MODEL_ENV_VARS gives the
  ranks on each node.
- MODE: inference sets *frozen_weights*.

; generated: command shrink

## smoe shrink FILE --gpus N [OPTIONS] | DIR [--write] [OPTIONS]

Prints a model_config.yaml as it is if it fits, and otherwise with PP, then EP,
halved. TP, CP, the model and the global batch never change. For a Megatron-LM
tree, lists the two-node GB200 tests that have no one-node variant yet.

*--gpus* _N_
	the GPUs that one file must fit

*--write*
	create the tree's missing variants, and list them for CI

*--scope* _SCOPE,..._
	the tree's cases to take; default mr,mr-slim

*--skip* _RULE,..._
	do not hold a configuration to these rules

Of the common options it takes only *--json*, *--help*.

; end of generated text

For a file the outcome is *copy*, *adaptation* or *impossible*; the last has exit
status 1. EP is lowered only if no PP is low enough, and HybridEP's ranks per
domain follow it. At PP 1 the flags that need a pipeline are removed. Every other
byte stays. If a YAML anchor would carry an edit to another value, the status
is 2. UTF-16 files are not rewritten. JSON has *ok*, *gpus*, *outcome*, *reason*,
*config* and *changes*, each with *section*, *name*, *from* and *to*.

For a tree it takes the cases of gpt.yaml and moe.yaml in
tests/test_utils/recipes/gb200, and the status is 0 whatever their outcomes.
*--write* creates _CASE_\_1node/model_config.yaml unless that exists (*kept*), and
lists it in gpt-1node.yaml or moe-1node.yaml with the scope mr-github. Up to two
cases in each list also get mr-github-slim. Running it again finishes an
interrupted run. JSON has *covered*, *files*, *written* and *cases*, each with
*model*, *case*, *outcome*, *reason*, *changes*, *exists* and *slim*.

; generated: command fit

## smoe fit [RECIPE | config.json | CHECKPOINT] [--gpus N] [OPTIONS]

Lists layouts whose peak memory fits, with recomputation where they need it. The
model and the global batch are kept. Give what --row prints to any command as
\--set. Without --gpus it names the fewest GPUs that hold the model, and if
nothing fits, the nearest counts that do. Nearest to the recipe first, by how
much TP, PP, EP, MBS, CP and ETP change. For a model that has no recipe:
Cheapest first, by a cost that adds 15% for each doubling of TP, the pipeline's
bubble, up to 20% for expert traffic between NVLink domains, and up to a third
for recomputation. That order is no throughput prediction, and the peak is an
estimate.

*--gpu* _TYPE_
	another GPU, such as h100 or gb300

*--limit* _N_
	list up to N layouts (10)

*--row* _N_
	print only row N, as overrides for --set

; end of generated text

Without *--gpu*, it takes the partition's GPU, or else the recipe's. Another GPU
brings its own node size. If nothing fits, it exits with 1.

; generated: command ranks

## smoe ranks [RECIPE] [--svg FILE] [OPTIONS]

Draws the job's racks and nodes by pipeline stage and expert group, and marks
the groups that leave an NVLink domain. Racks follow the segment, or with
\--nodelist the site's nvlink_domains. With neither, it shows how groups could
split. Inside a job, RECIPE defaults to the job's plan, at the job's size; give
none to start from nothing.

*--svg* _FILE_
	also write a picture; - for standard output

*-w*, *--nodelist* _NODES_
	the job's nodes, in rank order

; end of generated text

The SVG file is replaced whole or not at all.

; generated: command bind

## smoe bind [--topology FILE] [OPTIONS]

Shows how a node's cores are shared out, one rank for each GPU. Binds nothing.

*--topology* _FILE_
	hwloc XML to read instead of this machine

*--mode* _MODE_
	cores (the default), numa or none

*--cpus* _LIST_
	the CPUs that the job may use, as in 0-35,72

*--visible* _LIST_
	the job's GPUs; default CUDA_VISIBLE_DEVICES, else all

Of the common options it takes only *--json*, *--help*.

; end of generated text

With *cores*, each rank has its own share of the cores next to its GPU. With
*numa* it has all of them, and with *none* it is not bound.

; generated: command exec

## smoe exec [RECIPE] [OPTIONS] -- COMMAND...

Does for one process what the plugin does for a task, then becomes COMMAND. Use
it under srun where the plugin is not installed, and under torchrun, whose ranks
the plugin never sees. Without RECIPE it follows the job's frozen plan.

*--bind* _MODE_
	cores, numa or none, instead of the plan's

*--topology* _FILE_
	hwloc XML to take as this machine

Of the common options it takes only *--set*, *--skip*, *--gpus*, *--nodes*,
*--gpus-per-node*, *--partition*, *--site*, *--help*.

; end of generated text

Without the plugin, each task asks the controller for the master's address, so
in a very large job export MASTER_ADDR first. Only task 0 checks the racks, so
give srun --kill-on-bad-exit. Your own --cpu-bind=mask_cpu is replaced, since it
looks like Slurm's default.

; generated: command submit

## smoe submit RECIPE [OPTIONS] [SBATCH-OPTIONS] -- COMMAND...

Checks the job, writes a script that runs COMMAND once for each GPU, and gives
it to sbatch. It uses the plugin if sbatch has it and *smoe exec* if not; either
way the plan is frozen now. Other options go to sbatch as they are, except those
that would change the geometry. Every --container-\* option goes to pyxis.

*--dry-run*
	print the script and submit nothing

*--args* _TRAINER_
	append the flags for megatron or bridge

*--torchrun*
	start torchrun once on each node

*--container-image* _IMAGE_
	run in this image, through pyxis

*--bind* _MODE_
	cores (the default), numa or none

*--segment* _N_
	nodes to keep in one rack

*--no-plugin*
	use smoe exec even if the plugin is there

*-A*, *--account* _NAME_
	the account

*-q*, *--qos* _NAME_
	the QOS

*--reservation* _NAME_
	the reservation

; end of generated text

The options --ntasks\*, --gpus-per-task, --gpus-per-socket, --tres-per-task, --gres=gpu,
\--distribution, --spread-job, --nodefile and --wrap are refused, since they would
change where the ranks run. The options that go to sbatch also become
\#SBATCH lines, except those that only say how to submit, such as --hold, which a
comment names. Write an option as --name=value if it comes before _RECIPE_, or
if its value starts with a dash.

With *--torchrun*, torchrun starts _COMMAND_ for each GPU. A _COMMAND_ that is
itself torchrun or ft_launcher runs unchanged. With *--container-image*, smoe
adds its variables to --container-env. *--account* and *--qos* count for the
site's policy as well as for sbatch.

A policy with require_recipe, and binding inside a container, need the plugin.

; generated: command why

## smoe why JOBID | LOG... [OPTIONS]

Finds the first cause of a failure, the rank and node behind it, the last step
and checkpoint, and what to do next. It reads any log of Megatron-LM or
Megatron-Bridge, and says unknown rather than guess. Several logs must be of one
job, and - is standard input. The status is 0 whenever the log could be read.

Of the common options it takes only *--site*, *--json*, *--help*.

; end of generated text

For a job's id, smoe asks the controller for its output files, and then
accounting, which knows them from Slurm 24.05. Failing that, it takes the
_.out_, _.err_ and _.log_ files that have the id in their name, in the job's
directory or in a folder of logs there. It also reads the files that a trainer's
*srun* recorded as its own *--output*.

If a log holds several attempts, the last counts. An error counts only if the
job did not train on after it. A line is read up to 8 KiB, and ranks are told
apart up to 262,144.

A job has hung if it is silent for four of its longest gaps between steps and 30
seconds more. Its first save or evaluation, and its end, get another 10 minutes.
A silence that could be a difference of time zones does not count.

In JSON, *cause* is *none*, *unknown*, *gpu-memory*, *host-memory*, *gpu-fault*,
*cuda-error*, *network*, *hang*, *nan*, *exception*, *signal*, *file*,
*container*, *rendezvous*, *time-limit*, *cancelled* or *node-failure*. These
are null where the log does not tell: *rank*, *node*, *gpu*, *stage*,
*expert_group*, *ranks* (how many failed alike), *file*, *line*, *text*,
*last_step*, *seconds_since_step*, *checkpoint*, *state* (Slurm's), *retry*,
*exclude*, *next* and *memory*. *summary* is the first line, and *findings* and
*fixes* are as for *smoe check*.

; generated: command compare

## smoe compare JOBID|LOG... [OPTIONS]

Gives each run's median step time and its spread, its tokens a second and
TFLOP/s for each GPU, and its peak memory beside smoe's estimate. The warm-up
and the steps after a save or an evaluation are left out. Then it lists what
differs in flags, variables, image and nodes.

Of the common options it takes only *--site*, *--json*, *--help*.

; end of generated text

The warm-up is the first line, the first five steps, a batch that is still
growing, and any further steps, up to half the run, that are over 10% slower
than its second half. Of a run with over 65,536 lines of progress, an even
sample counts. Paths of checkpoints and logs are not listed as differences.

JSON has *runs*, *differences*, and *fastest*, which is a run's number from 1. A
run that failed is never the fastest.

; generated: command doctor

## smoe doctor [OPTIONS]

Looks for what breaks installations, and gives each fault's cure. It sees only
this machine's files, so run it on the controller, a login node and a compute
node.

*--suggest*
	print a starting site file for the running cluster

Of the common options it takes only *--site*, *--json*, *--help*.

; end of generated text

It asks the running controller whether it enforces the policy, with a job that
is never queued (*sbatch --test-only --comment=smoe-doctor-probe*). That part
works from any machine. Its findings are:

*slurm*
	Slurm's commands fail. The files are still checked.

*plugstack-listed*, *plugin-file*, *plugin-release*
	The plugin is not listed, it or a module is missing or unsafe, or it was
	built for another Slurm.

*plugstack-order*, *plugstack-optional*, *plugstack-argument*
	It is listed before pyxis or twice, is required, or has a wrong argument.

*topology-module*, *topology-unsafe*
	The hwloc module is missing, or others could replace it or the topology.

*site-file*, *site-unsafe*, *site-recipe*
	The site file is invalid, missing or unsafe, or a site recipe cannot run.

*rehearsal*
	Job scripts cannot be rehearsed here. It names the cause: the build, the
	kernel, bubblewrap, namespaces, AppArmor or /proc.

*enforcement*, *site-differs*, *on-error*
	The controller does not run smoe, reads another site file, or admits jobs
	on an error.

*user-lookup*
	A policy goes by users or groups, and the controller cannot look up yours.

*lua-plugin*, *lua-module*, *lua-version*
	Slurm has no Lua, or the module is missing or for another Lua or smoe.

*gpus-per-node*, *default-partition*, *partition-names*, *node-types*
	The site file disagrees with Slurm. Too low a gpus_per_node would let
	jobs pass a cap.

*node-memory*
	Slurm allows less memory than smoe asks for. Set the partition's mem.

*policy-names*
	A name in a policy matches nothing. Under a directory service, a pattern
	is checked only for users, against Slurm's database.

*policy-accounting*, *policy-child-accounts*, *policy-default-qos*
	Slurm does not enforce the accounts or QOS of a policy, the policy misses
	an account's children, or users lack a DefaultQOS.

*domains-interleave*
	Node names alternate between NVLink domains, so groups would span racks.

; generated: command audit

## smoe audit [OPTIONS]

Replays the site file's policies over the queue and sacct, and counts what each
would refuse, by user. It changes nothing, and the file's mode makes no
difference.

*-S*, *--starttime* _TIME_
	how far back to go, as for sacct; by default now-7days

Of the common options it takes only *--site*, *--json*, *--help*.

; end of generated text

A job that has started counts with the GPUs that it got, and any other with
those that it asked for. An array or a heterogeneous job counts once. A job is
*unsure* if its outcome depends on something that Slurm did not keep, and a note
says what. Without slurmdbd only the queue is read. The exit status is 1 if any
job would be refused or is unsure. Groups and recipes are taken as they are
today. The notes are:

*no-accounting*, *private-jobs*
	There is no slurmdbd, or PrivateData may hide other users' jobs.

*gpus-untracked*, *shards-untracked*
	AccountingStorageTRES lacks gres/gpu, or gres/shard or gres/mps. Jobs from
	before you add one count as having none.

*recipe-unrecorded*, *recipe-from-submit-line*
	Some jobs are older than the controller's record, so a recipe or an
	override in an #SBATCH line is not seen.

*recipe-unknown*
	A policy goes by the contents of a recipe that can no longer be read.

JSON has *ok*, *starttime*, *jobs*, *refused*, *unsure*, *notes* and *policies*.
Each policy has *name*, *matched*, *refused*, *unsure* and *users*, and each user
has *user*, *refused*, *unsure*, *most_gpus*, *rules*, *examples* and
*unsure_examples*.

# EXIT STATUS

*0*
	Fine, perhaps with warnings.

*1*
	Refused, by smoe or by sbatch. With *check --strict*, also a warning.

*2*
	Bad usage, or input that cannot be read.

*3*
	*check* refused nothing, but did not reach the script's trainer.

*exec* has the status of its command, or 126 or 127 if that cannot be run or
found. *submit* with --wait has the status of the job.

# ENVIRONMENT

*SMOE_SITE*
	The site file, unless *--site* is given. It must exist. Inside a job with a
	recipe, smoe goes on with the job's copy of the settings and a warning if
	the file is invalid, or if smoe named it and it has gone.

*SMOE_TOPOLOGY*
	For *exec*, hwloc XML to take as this machine.

*SBATCH_PARTITION*, *SBATCH_ACCOUNT*, *SBATCH_QOS*, *SBATCH_RESERVATION*
	Defaults for *submit*, as for sbatch. Variables that would change the job's
	size, such as SBATCH_GPUS_PER_NODE, are ignored with a warning.

*SBATCH_MOE_SET*
	For *submit*, a *--set* before those of the command line.
	*SBATCH_MOE_RECIPE* yields to the recipe that is named.

*NO_COLOR*
	If not empty, no colour. There is colour only on a terminal.

# FILES

_PREFIX_/etc/smoe/site.yaml
	The site file, which is optional.

_PREFIX_/share/smoe/recipes
	The built-in catalogue.

_PREFIX_/share/bash-completion/completions/smoe
	Completion of commands, options, recipes, keys and rules. Source it, unless
	_PREFIX_/share is in XDG_DATA_DIRS.

# SEE ALSO

*smoe-rank*(1), *smoe-recipe*(5), *smoe-site*(5), *spank_smoe*(8), *sbatch*(1),
*srun*(1)
