format: 1
description: Qwen3-Next 80B-A3B on 64 B200, BF16, DeepEP, from a benchmark
model: qwen3-next-80b
hardware: {gpu: b200, gpus: 64, gpus_per_node: 8}
parallel:
  tp: 1
  pp: 1
  vpp: none
  cp: 1
  ep: 64
  etp: 1
  sp: auto
  layout: none
  embedding_in_split: no
  loss_in_split: no
  fsdp: no
  distributed_optimizer: yes
batch: {mbs: 1, gbs: 1024, seq: 4096}
runtime:
  precision: bf16
  dispatcher: deepep
  ep_overlap: no
  cuda_graph: none
  cuda_graph_scopes: none
  recompute: none
  offload: none
  routing: natural
  deterministic: no
  cross_entropy_fusion: auto
args: >-
  --grad-reduce-in-bf16 --overlap-grad-reduce --overlap-param-gather --ddp-average-in-collective
  --moe-grouped-gemm --moe-permute-fusion --moe-router-fusion --manual-gc --manual-gc-interval 100
  --cross-entropy-fusion-impl te
sources:
  - NVIDIA-NeMo/Megatron-Bridge@067f987df:src/megatron/bridge/perf_recipes/qwen/b200/qwen3_moe.py#qwen3_next_80b_a3b_pretrain_64gpu_b200_bf16_config
