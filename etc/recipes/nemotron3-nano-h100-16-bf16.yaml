format: 1
description: Nemotron 3 Nano on 16 H100, BF16, HybridEP, from a benchmark
model: nemotron3-nano
hardware: {gpu: h100, gpus: 16, gpus_per_node: 8}
parallel:
  tp: 1
  pp: 1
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
batch: {mbs: 1, gbs: 1024, seq: 8192}
runtime:
  precision: bf16
  dispatcher: hybridep
  ep_overlap: no
  cuda_graph: transformer_engine
  cuda_graph_scopes: "attn,mamba"
  recompute: "selective:moe,layernorm"
  offload: none
  routing: natural
  deterministic: no
  cross_entropy_fusion: auto
args: >-
  --grad-reduce-in-bf16 --overlap-grad-reduce --overlap-param-gather --ddp-average-in-collective
  --moe-grouped-gemm --moe-permute-fusion --use-fused-weighted-squared-relu
  --attention-backend fused --moe-hybridep-num-sms 16 --te-rng-tracker --manual-gc
  --manual-gc-interval 100 --cross-entropy-fusion-impl te
env:
  NVTE_NORM_BWD_USE_CUDNN: 1
  NVTE_NORM_FWD_USE_CUDNN: 1
sources:
  - NVIDIA-NeMo/Megatron-Bridge@067f987df:src/megatron/bridge/perf_recipes/nemotronh/h100/nemotronh.py#nemotron_3_nano_pretrain_16gpu_h100_bf16_config
