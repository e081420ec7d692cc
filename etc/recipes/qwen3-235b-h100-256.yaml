format: 1
description: Qwen3 235B-A22B on 256 H100, BF16, all-to-all, from a benchmark
model: qwen3-235b
hardware: {gpu: h100, gpus: 256, gpus_per_node: 8}
parallel:
  tp: 2
  pp: 8
  vpp: 4
  cp: 1
  ep: 32
  etp: 1
  sp: auto
  layout: none
  embedding_in_split: yes
  loss_in_split: yes
  fsdp: no
  distributed_optimizer: yes
batch: {mbs: 1, gbs: 8192, seq: 4096}
runtime:
  precision: bf16
  dispatcher: alltoall
  ep_overlap: yes
  cuda_graph: none
  cuda_graph_scopes: none
  recompute: none
  offload: none
  routing: natural
  deterministic: no
  cross_entropy_fusion: auto
args: >-
  --grad-reduce-in-bf16 --overlap-grad-reduce --overlap-param-gather --delay-wgrad-compute
  --ddp-average-in-collective --moe-grouped-gemm --moe-permute-fusion --moe-router-fusion
  --manual-gc --manual-gc-interval 100 --cross-entropy-fusion-impl te
notes:
  - Megatron-Bridge's recipe also overlaps the parameter gather with the optimizer step, which Megatron-LM allows only with --ckpt-format torch.
sources:
  - NVIDIA-NeMo/Megatron-Bridge@067f987df:src/megatron/bridge/perf_recipes/qwen/h100/qwen3_moe.py#qwen3_235b_a22b_pretrain_256gpu_h100_bf16_config
  - NVIDIA-NeMo/Megatron-Bridge@067f987df:skills/nemo-mbridge-perf-moe-hardware-configs/card.yaml#qwen3_235b_h100_256_current_recipe_seed
