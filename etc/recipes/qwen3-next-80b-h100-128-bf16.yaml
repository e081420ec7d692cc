format: 1
description: Qwen3-Next 80B-A3B on 128 H100, BF16, all-to-all, from a benchmark
model: qwen3-next-80b
hardware: {gpu: h100, gpus: 128, gpus_per_node: 8}
parallel:
  tp: 1
  pp: 1
  vpp: none
  cp: 1
  ep: 128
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
  dispatcher: alltoall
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
env:
  CUDA_DEVICE_MAX_CONNECTIONS: 32
  NVTE_BWD_LAYERNORM_SM_MARGIN: 20
  NVTE_FWD_LAYERNORM_SM_MARGIN: 20
sources:
  - NVIDIA-NeMo/Megatron-Bridge@067f987df:src/megatron/bridge/perf_recipes/qwen/h100/qwen3_moe.py#qwen3_next_80b_a3b_pretrain_128gpu_h100_bf16_config
