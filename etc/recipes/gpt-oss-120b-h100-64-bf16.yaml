format: 1
description: GPT-OSS 120B on 64 H100, BF16, all-to-all, from a benchmark
model: gpt-oss-120b
hardware: {gpu: h100, gpus: 64, gpus_per_node: 8}
parallel:
  tp: 1
  pp: 4
  vpp: none
  cp: 1
  ep: 8
  etp: 1
  sp: auto
  layout: none
  embedding_in_split: no
  loss_in_split: no
  fsdp: no
  distributed_optimizer: yes
batch: {mbs: 1, gbs: 1280, seq: 4096}
runtime:
  precision: bf16
  dispatcher: alltoall
  ep_overlap: no
  cuda_graph: none
  cuda_graph_scopes: none
  recompute: "selective:layernorm,moe_act"
  offload: none
  routing: natural
  deterministic: no
  cross_entropy_fusion: auto
args: >-
  --grad-reduce-in-bf16 --overlap-grad-reduce --overlap-param-gather --moe-grouped-gemm
  --moe-permute-fusion --moe-router-fusion --manual-gc --manual-gc-interval 100
  --cross-entropy-fusion-impl te
env:
  CUDA_DEVICE_MAX_CONNECTIONS: 32
  NVTE_BWD_LAYERNORM_SM_MARGIN: 20
  NVTE_FWD_LAYERNORM_SM_MARGIN: 20
sources:
  - NVIDIA-NeMo/Megatron-Bridge@067f987df:src/megatron/bridge/perf_recipes/gpt_oss/h100/gpt_oss.py#gpt_oss_120b_pretrain_64gpu_h100_bf16_config
