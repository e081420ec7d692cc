smoe-site(5)

# NAME

smoe-site - the site file: partitions, variables and policy for smoe

# DESCRIPTION

The site file is _PREFIX/etc/smoe/site.yaml_, or the file that *site=* names in
_plugstack.conf_ and *site* in _job_submit.lua_. It is YAML or JSON. Only the
controller's check needs it to exist. All its keys are optional, so an empty file
means no policy. An edit counts from the next job.

Keys and switches take any letter case. A switch is yes or no, true or false, on
or off, 1 or 0. _Patterns_ are a list of shell-style patterns. An unknown key is
an error.

The plugin and the controller refuse the file if anyone but root or Slurm's user
could replace it: by writing to it, to a directory above it, or to a link on the
way. Sticky directories are fine. The same holds for *recipe_dirs*.

# EXAMPLE

```
mode: enforce
recipe_dirs: [recipes]
locked_env: {NCCL_NVLS_ENABLE: 0}
partitions:
  cpu: {gpus_per_node: 0}
  default:
    gpu: gb200
    gpus_per_node: 4
    nvlink_domains: ["n[1-18]", "n[19-36]"]
policies:
  - name: production
    when: {partition: [batch], min_gpus: 16}
    require_recipe: yes
    allow_recipes: ["nemotron3-*"]
    allow_set: [gbs, mbs]
    max_gpus: 512
```

*smoe doctor --suggest* prints a first file for the running cluster, *smoe
doctor --site* _FILE_ checks one, and *smoe check* _RECIPE_ *--site* _FILE_
*--user* _NAME_ tries its policy.

# KEYS

; generated: site-keys site

*format*: 1
	The version of the format.

*mode*: enforce or warn
	*enforce* is the default. With *warn*, policy refuses nothing: the user
	and the controller's log are told what it would refuse.

*recipe_dirs*: list
	Directories of recipes, searched in order before the built-in ones.
	Model shapes go in their *models* subdirectory. A relative path starts
	at the site file.

*env*: map
	Variables for every task of a recipe job. They replace the recipe's
	values, but not the user's shell or *--moe-set*. Names and values are
	taken as written, and *null* drops a variable.

*locked_env*: map
	Like *env*, but these replace the user's values too. A job's own code
	can still change them.

*rehearse*: switch
	With *no*, *sbatch* rehearses no job script unless the user gives
	*--moe-rehearse=yes*. The default is *yes*.

*default_partition*: text
	The partition that clients assume without *--partition*. The controller
	uses Slurm's own default.

*partitions*: map
	Each partition's settings, under its name. The entry *default* serves
	every partition that is not listed. A listed one inherits nothing from
	it.

*policies*: list
	The policies. Every one that matches a job applies.

; end of generated text

# PARTITIONS

; generated: site-keys partition

*gpu*: text
	The GPU's name, such as gb200 or h100. A recipe for another GPU is
	refused.

*gpus_per_node*: number
	The GPUs in one node, or 0 for none. Policy counts an exclusive node as
	this many GPUs. Without the key it takes the usual node size for the
	GPU, or else 8.

*gpu_request*: gpus-per-node, gres or none
	The option with which smoe asks for GPUs. The default is
	*gpus-per-node*. Use *none* where whole nodes come with their GPUs.

*whole_nodes*: switch
	With *no*, smoe fills in neither *--exclusive* nor *--mem*.

*mem*: size or none
	The *--mem* to fill in on whole nodes, such as 900G. The default is 0,
	which means all of it. Set it where MaxMemPerNode or MaxMemPerCPU allows
	a job less, or such jobs never start.

*segment*: largest, smallest or none
	Which of the safe *--segment* sizes to fill in. The default is
	*largest*; *smallest* starts soonest.

*max_segment*: number
	The largest segment to choose, unless one expert group needs more. The
	default is 16.

*nvlink_domains*: list
	One Slurm node list for each NVLink domain. Inside a bracketed YAML
	list, quote each one.

*megatron*: 0.16, 0.17, 0.18, 0.19 or 0.20
	The release of Megatron-LM that jobs here run, to judge by and to write
	flags for. A recipe's own *megatron* wins.

*bridge*: 0.6 or 0.7
	The release of Megatron-Bridge that jobs here run, to judge its commands
	by. A recipe's own *bridge* wins.

*env*: map
	Like the top-level *env*, and applied after it.

*locked_env*: map
	Like the top-level *locked_env*, and applied after it.

*node_types*: map
	For a partition of unlike nodes: each kind of node, under its GPU's
	name, or under any other name if it has no GPUs. List them all.

; end of generated text

## Keys of a node type

; generated: site-keys node_type

*gpus_per_node*: number
	The GPUs in one such node, or 0 for none. Required.

*gres_type*: text
	The type in these nodes' GRES, as in *gpu:TYPE:4*, which smoe asks for
	in a recipe's job. State it for every kind of node that has it.

*feature*: text
	A feature of these nodes. Without a *gres_type*, smoe adds it to a
	recipe job's *--constraint*. State it for every kind of node that has
	it.

*nodes*: node list
	These nodes, as a Slurm node list, so that policy knows what
	*--nodelist* and *--exclude* leave.

; end of generated text

# POLICIES

Policy applies to jobs that have a recipe or could get a GPU, and the controller
never refuses root's. A key that is left out restricts nothing, while an empty
list allows nothing. A job counts as the most GPUs that it could get. The
controller refuses a job with more than 32 reservations, or whose partitions,
account, QOS, features or GRES exceed 1024 bytes.

; generated: site-keys policy

*name*: text
	Shown in refusals and in the log.

*when*: map
	The conditions under which the policy applies. All of them must hold.

*unless*: map or list
	Conditions that exempt a job from this policy. All of them must hold.
	For several separate exemptions, write a list of such maps.

*require_recipe*: switch
	With *yes*, a job without *--moe-recipe* is refused.

*allow_recipes*: patterns
	The site and built-in recipes that may be used.

*allow_user_recipes*: switch
	Whether users may give a file of their own. The default is *no* if the
	policy has *allow_recipes* or *allow_set*, and otherwise *yes*.

*allow_set*: patterns
	The keys that *--moe-set* may change. Write a variable as *env.NAME*.
	*deterministic=yes*, *routing=natural* and *rank_variables* are always
	allowed.

*allow_skip*: patterns
	The rules that *--moe-skip* may name. Policy itself cannot be skipped.

*max_gpus*: number
	The most GPUs for one job.

*require_deterministic*: switch
	With *yes*, a recipe must be deterministic.

*allow_forced_routing*: switch
	With *no*, a recipe with forced-balance routing is refused.

; end of generated text

## Conditions under when and unless

; generated: site-keys conditions

*partition*: patterns
	The job's partition. A job that names several must pass on each of them.

*account*: patterns
	The job's account, in any letter case.

*qos*: patterns
	The job's QOS, in any letter case.

*user*: patterns
	The user's name.

*group*: patterns
	Any Unix group that the user belongs to, on the machine that checks.

*reservation*: patterns
	The reservation that the job names. A job that names several must pass
	in each of them.

*min_gpus*: number
	The job could get at least this many GPUs. Only under *when*.

; end of generated text

# SEE ALSO

*smoe*(1), *smoe-recipe*(5), *spank_smoe*(8)
