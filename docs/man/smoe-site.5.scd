smoe-site(5)

# NAME

smoe-site - the site file: partitions, variables and policy for smoe

# DESCRIPTION

The site file is _PREFIX/etc/smoe/site.yaml_, or the file that *site=* names in
_plugstack.conf_ and *site* in _job_submit.lua_. It is YAML or JSON. The file
and all its keys are optional. An edit counts from the next job.

Keys and switches take any letter case. A switch is yes or no, true or false, on
or off, 1 or 0. An unknown key is an error.

The plugin and the controller refuse a file that anyone but root or Slurm's user
could replace: through the file, a directory above it, or a link on the way.
Sticky directories are fine. The same holds for *recipe_dirs*.

# KEYS

*format*
	1.

*mode*
	*enforce* (the default), or *warn*: refuse nothing for policy's sake, and
	tell the user and the controller's log what would be refused.

*recipe_dirs*
	Directories of recipes, searched in order before the built-in catalogue.
	Model shapes go in their _models_ subdirectory. A relative path starts at
	the site file.

*env*
	Variables for every task of a recipe job. They beat the recipe's, and yield
	to the user's shell and *--moe-set*. Names and values are verbatim; *null*
	drops a variable.

*locked_env*
	The same, but these beat the user's too. A job's own code can still change
	them.

*default_partition*
	The partition that clients assume without *--partition*. The controller
	uses Slurm's own default.

*partitions*
	A map from partition names to the keys below. The entry *default* serves
	each partition that is not listed; a listed one takes nothing from it.

*policies*
	A list of policies. Every one that matches a job applies.

# PARTITIONS

*gpu*
	The GPU's name, such as gb200 or h100. A recipe for another is refused.

*gpus_per_node*
	GPUs in one node, or 0 for none. Policy counts an exclusive node as this
	many; without it, as the GPU's usual node, or else 8.

*gpu_request*
	The option that smoe fills in: *gpus-per-node* (the default), *gres*, or
	*none* where whole nodes come with their GPUs.

*whole_nodes*
	With *no*, smoe fills in neither *--exclusive* nor *--mem=0*.

*segment*
	Which safe *--segment* to fill in: *largest* (the default), *smallest*,
	which starts soonest, or *none*.

*max_segment*
	The largest segment to choose, unless one expert group needs more. The
	default is 16.

*nvlink_domains*
	One Slurm node list for each NVLink domain. Quote each inside brackets.

*env*, *locked_env*
	As above, on top of the site's.

# POLICIES

An absent key restricts nothing, and an empty list allows nothing. Lists hold
shell-style patterns. Policy applies to jobs that have a recipe or could get a
GPU. The controller never refuses root's.

*name*
	Shown in refusals and in the log.

*when*
	Conditions, all of which must hold: the lists *partition*, *user*,
	*account* and *qos* (the last two in any letter case), and *min_gpus*. A job
	counts as the most GPUs that it could get, and must pass on each partition
	that it names.

*require_recipe*
	With *yes*, refuse a job without *--moe-recipe*.

*allow_recipes*
	The site and built-in recipes that may be used.

*allow_user_recipes*
	Whether users may give a file of their own. The default is *no* beside
	*allow_recipes* or *allow_set*, and otherwise *yes*.

*allow_set*
	The keys that *--moe-set* may change; a variable is *env.*_NAME_.
	*deterministic=yes* and *routing=natural* are always allowed.

*allow_skip*
	The rules that *--moe-skip* may name. Policy itself cannot be skipped.

*max_gpus*
	The most GPUs for one job.

*require_deterministic*
	With *yes*, a recipe must be deterministic.

*allow_forced_routing*
	With *no*, refuse a recipe with forced-balance routing.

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

# SEE ALSO

*smoe*(1), *smoe-recipe*(5), *spank_smoe*(8)
