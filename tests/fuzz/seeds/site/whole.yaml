format: 1
mode: enforce
recipe_dirs: [/etc/smoe/recipes]
env: {NCCL_IB_TIMEOUT: 22}
locked_env: {NCCL_NVLS_ENABLE: 0}
default_partition: batch
partitions:
  debug: {gpus_per_node: 0}
  default: {gpu: gb200, gpus_per_node: 4, gpu_request: gres, whole_nodes: yes, segment: smallest,
            max_segment: 16, nvlink_domains: ["n[1-18]", "n[19-36]"]}
policies:
  - name: production
    when: {partition: [batch], min_gpus: 16, user: ["u*"]}
    require_recipe: yes
    allow_recipes: ["nemotron3-*"]
    allow_set: [gbs, ep]
    allow_skip: []
    max_gpus: 512
    require_deterministic: yes
