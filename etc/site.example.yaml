# An example site file; smoe-site(5) explains every key, and all are optional.
# `smoe doctor --suggest` prints a start that fits your cluster.
format: 1
mode: warn                      # say what policy would refuse; then: enforce
recipe_dirs: [recipes]          # relative to this file
default_partition: batch

env:                            # defaults for every task of a recipe job
  NCCL_IB_TIMEOUT: 22
locked_env:                     # these beat the user's values too
  NCCL_NVLS_ENABLE: 0

partitions:
  cpu:
    gpus_per_node: 0
  default:                      # every partition not listed
    gpu: gb200
    gpus_per_node: 4
    gpu_request: gpus-per-node
    whole_nodes: yes
    mem: 0                      # all of it; give a size under MaxMemPerNode
    segment: largest
    max_segment: 16
    nvlink_domains: ["n[1-18]", "n[19-36]"]

policies:
  - name: production
    when:
      partition: [batch]
      min_gpus: 16
    unless:                     # any one of these exempts a job
      - reservation: [benchmark]
    require_recipe: yes
    allow_recipes: ["nemotron3-*"]
    allow_user_recipes: no
    allow_set: [gbs, mbs]
    allow_skip: []
    max_gpus: 512
    require_deterministic: no
    allow_forced_routing: no
