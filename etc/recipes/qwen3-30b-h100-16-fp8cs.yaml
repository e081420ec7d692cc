format: 1
description: Qwen3 30B-A3B on 16 H100, tensorwise FP8, HybridEP, from a benchmark
model: qwen3-30b
hardware: {gpu: h100, gpus: 16, gpus_per_node: 8}
parallel:
  tp: 1
  pp: 1
  vpp: none
  cp: 1
  ep: 16
  etp: 1
  sp: auto
  layout: none
  embedding_in_split: no
  loss_in_split: no
  fsdp: no
  distributed_optimizer: yes
batch: {mbs: 1, gbs: 1024, seq: 4096}
runtime:
  precision: fp8cs
  dispatcher: hybridep
  ep_overlap: no
  cuda_graph: transformer_engine
  cuda_graph_scopes: "attn,moe_router,moe_preprocess"
  recompute: none
  offload: none
  routing: natural
  deterministic: no
  cross_entropy_fusion: auto
args: >-
  --grad-reduce-in-bf16 --fp8-param-gather --overlap-grad-reduce --overlap-param-gather
  --ddp-average-in-collective --moe-grouped-gemm --moe-permute-fusion --moe-router-fusion
  --moe-hybridep-num-sms 32 --te-rng-tracker --manual-gc --manual-gc-interval 100
  --cross-entropy-fusion-impl te
env:
  NVTE_NORM_BWD_USE_CUDNN: 1
  NVTE_NORM_FWD_USE_CUDNN: 1
sources:
  - NVIDIA-NeMo/Megatron-Bridge@067f987df:src/megatron/bridge/perf_recipes/qwen/h100/qwen3_moe.py#qwen3_30b_a3b_pretrain_16gpu_h100_fp8cs_config
